//! Runs tests, one process at a time, with one mutant on or none.

use std::collections::{HashSet, VecDeque};

use super::suite::{Kind, Program, Suite, Test, Threads};
use crate::{
    cache::inputs::Reader,
    cargo::test_args,
    error::{At, Error},
    limits::Limits,
    os::{
        backend::{Server, Servers},
        map::{Setup, SharedMap},
        process::{End, Finished, Watch},
    },
    policy::{judge::LARGEST_BATCH, runs::FailureKind},
    runtime::layout::{CAME_BACK, CANNOT_VOUCH, OVER_BUDGET},
    sandbox::{
        access::Access,
        run::{Enclosure, Purpose, Request},
    },
    schedule::Permit,
    shim::role::Role,
    task::Task,
    tree::{restore::TreeRestorer, scratch::Tree},
};

/// Shared among the workers that are made first, which do most of the work.
const MOST_SERVERS: usize = 400;
/// For each of the other workers.
const FEWEST_SERVERS: usize = 4;

pub(super) struct Worker<'a> {
    task: Task<'a>,
    suite: &'a Suite,
    tree: &'a TreeRestorer<'a>,
    pub map: SharedMap,
    enclosure: Enclosure,
    number: usize,
    /// Made for the first test that needs a tree of its own.
    copy: Option<Tree<'a>>,
    /// `None` if no program can be served.
    starter: Option<Box<dyn Servers>>,
    /// The last used comes first.
    servers: VecDeque<Served>,
    most_servers: usize,
}

struct Served {
    program: usize,
    server: Box<dyn Server>,
    observes: bool,
}

/// What to run, and within which limits. A run that is `observing` also notes what it reads.
#[derive(Clone, Copy)]
pub(super) struct Order<'o> {
    /// Of one program.
    pub tests: &'o [&'o Test],
    pub setup: Setup,
    pub limits: Limits,
    pub permit: &'o Permit<'o>,
    /// Whether to make sure that no other run has caused a failure.
    pub doubts_failure: bool,
}

pub(super) struct Ended {
    pub failure: Option<FailureKind>,
    pub finished: Finished,
}

impl<'a> Worker<'a> {
    pub fn new(
        task: Task<'a>,
        suite: &'a Suite,
        tree: &'a TreeRestorer<'a>,
        sites: usize,
        number: usize,
    ) -> Result<Worker<'a>, Error> {
        let (enclosure, starter) =
            (task.sandbox.enclosure()?, task.sandbox.backend.servers().at("a pipe")?);
        let map = SharedMap::create(&enclosure.folder.join("map"), sites)?;
        let busy = task.job.settings.jobs + 1;
        let most_servers = if number < busy { MOST_SERVERS / busy } else { 0 }.max(FEWEST_SERVERS);
        Ok(Worker {
            task,
            suite,
            tree,
            map,
            enclosure,
            number,
            copy: None,
            starter: starter.filter(|_| task.job.toolchain.can_be_served()),
            servers: VecDeque::new(),
            most_servers,
        })
    }

    /// In a process that can change nothing outside itself. `None` if the tests need more.
    pub fn run_sealed(&mut self, order: Order) -> Result<Option<Ended>, Error> {
        let Order { tests, setup, limits, permit, .. } = order;
        let (at, program) = (tests[0].program, &self.suite.programs[tests[0].program]);
        if self.starter.is_none() || tests[0].is_group() || !program.has_runtime() {
            return Ok(None);
        }
        let _turn = self.task.sandbox.turn_to_read(permit);
        let running = self.servers.iter().position(|served| served.program == at);
        let running = running.and_then(|position| self.servers.remove(position));
        let Some(mut served) = running.or_else(|| self.serve(at, setup.observing)) else {
            return Ok(None);
        };
        // The last argument fills the places that are left, so it is one that names no test.
        let arguments = match program.kind {
            Kind::Harness => [self.arguments(tests), vec!["_"]].concat(),
            _ => Vec::new(),
        };
        self.map.reset(setup, true);
        let stop = &self.task.session.stop;
        let (permit, map) = (Some(permit), Some(&self.map));
        let watch = Watch { limits, stop, permit, map, has_outside_peers: false };
        let finished = served.server.run(&arguments, &self.map, watch)?;
        if self.map.happened(CAME_BACK) {
            tracing::debug!("the run came back to the same state");
        }
        if served.server.is_alive() {
            self.servers.push_front(served);
            self.keep_servers(self.most_servers);
        } else {
            self.stop(served);
        }
        Ok(finished.map(|finished| self.assess(program, finished)))
    }

    pub fn run_in_sandbox(&mut self, order: Order, access: &Access) -> Result<Ended, Error> {
        let Order { tests, setup, limits, permit, .. } = order;
        // It may be waiting for something outside its own memory.
        let setup = Setup { cycle_budget: None, ..setup };
        let program = &self.suite.programs[tests[0].program];
        let shim = program.is_retried.then(|| self.task.session.shim(Role::Attempts));
        let mut command = program.command_behind(
            shim.as_deref(),
            self.task.job.toolchain,
            &self.enclosure.temporary,
        );
        command.args(self.arguments(tests)).envs([self.map.variable()]);
        if access.uses_own_tree() && self.copy.is_none() {
            self.copy = Some(self.tree.tree.copy(self.number)?);
        }
        let copy = self.copy.as_ref().filter(|_| access.uses_own_tree());
        copy.inspect(|copy| program.move_to(&mut command, self.tree.tree, copy));
        let names: Vec<String> = tests.iter().flat_map(|test| test.members()).collect();
        let copy = copy.map(TreeRestorer::of_own);
        let request = Request {
            command: &command,
            access,
            tree: self.tree,
            limits,
            permit,
            purpose: Purpose::Test,
            observes: setup.observing,
            map: Some(&self.map),
            prepare: &|| self.map.reset(setup, program.has_runtime()),
            copy: copy.as_ref(),
            tests: &names,
            is_suspect: &|it| order.doubts_failure && self.failure(program, it).is_some(),
        };
        let finished = self.task.sandbox.run(&self.enclosure, request)?;
        if setup.observing {
            self.task.cache.inputs.add(Reader::Test, self.tree.tree, &finished.seen);
            program.note_seen(&finished.seen);
        }
        Ok(self.assess(program, finished))
    }

    /// Stops the others. Only then does a server tell what its runs have read.
    pub fn keep_servers(&mut self, count: usize) {
        let stopped = self.servers.split_off(count.min(self.servers.len()));
        stopped.into_iter().for_each(|served| self.stop(served));
    }

    fn stop(&self, Served { server, observes, program }: Served) {
        let seen = server.stop();
        if observes {
            self.task.cache.inputs.add(Reader::Test, self.tree.tree, &seen);
            self.suite.programs[program].note_seen(&seen);
        }
    }

    fn arguments<'t>(&self, tests: &[&'t Test]) -> Vec<&'t str>
    where
        'a: 't,
    {
        let (first, program) = (tests[0], &self.suite.programs[tests[0].program]);
        let mut arguments: Vec<&str> = program.arguments.iter().map(String::as_str).collect();
        if program.kind != Kind::Harness {
            return arguments;
        }
        arguments.push("--exact");
        arguments.extend((first.threads == Threads::One).then_some("--test-threads=1"));
        let names = tests.iter().flat_map(|test| &test.filters).map(String::as_str);
        if first.is_group() && test_args::for_choosing(&self.task.job.settings.test_args).is_empty()
        {
            // A group is often nearly all of a program's tests, which may be too many to name.
            let members: HashSet<&str> = names.collect();
            let all = self.suite.tests.iter().filter(|test| test.program == first.program);
            let others =
                all.flat_map(|test| &test.filters).filter(|name| !members.contains(name.as_str()));
            let skipped: Vec<&str> = others.flat_map(|name| ["--skip", name]).collect();
            let named = first.filters.iter().map(String::as_str);
            arguments.extend(if skipped.len() < members.len() { skipped } else { named.collect() });
        } else {
            arguments.extend(names);
        }
        arguments
    }

    fn serve(&mut self, at: usize, observes: bool) -> Option<Served> {
        let program = &self.suite.programs[at];
        let mut command = program.command(self.task.job.toolchain, &self.enclosure.temporary);
        command.envs([self.map.variable()]).args(&program.arguments);
        if program.kind == Kind::Harness {
            // Places for each run's own arguments.
            command.args(["--list"; LARGEST_BATCH + 3]);
        }
        self.map.reset(Setup::PLAIN, true);
        let server = self.starter.as_ref()?.start(&command, &self.map, observes)?;
        Some(Served { program: at, server, observes })
    }

    fn assess(&self, program: &Program, finished: Finished) -> Ended {
        Ended { failure: self.failure(program, &finished), finished }
    }

    fn failure(&self, program: &Program, finished: &Finished) -> Option<FailureKind> {
        let should_fail = program.kind == Kind::Doctest { should_panic: true };
        match finished.end {
            _ if self.map.happened(CANNOT_VOUCH) => Some(FailureKind::CannotVouch),
            _ if self.map.happened(OVER_BUDGET) => Some(FailureKind::OverBudget),
            End::Overran(overrun) => Some(FailureKind::Overran(overrun)),
            _ if finished.succeeded() != should_fail => None,
            End::Signalled(signal) => Some(FailureKind::Crashed(signal)),
            End::Exited(_) => Some(FailureKind::Failed),
        }
    }
}
