//! Runs tests, one process at a time, with one mutant on or none.

use std::{
    collections::{HashSet, VecDeque},
    fs,
    os::unix::process::ExitStatusExt,
    time::Duration,
};

use camino::Utf8PathBuf;

use super::suite::{Kind, Program, Suite, Test, Threads};
use crate::{
    Error,
    context::Context,
    error::At,
    os::{self, Board, End, Finished, Limits, Output, Server, Setup},
    runtime::layout::{CANNOT_VOUCH, OVER_BUDGET},
    tree,
};

/// The most tests that one sealed run can be asked for.
pub(super) const LARGEST_BATCH: usize = 32;
/// Shared among the workers. Each is a process and an open file.
const MOST_SERVERS: usize = 400;

pub(super) struct Worker<'a> {
    context: &'a Context<'a>,
    suite: &'a Suite,
    pub board: Board,
    temporary: Utf8PathBuf,
    output: Output,
    can_serve: bool,
    /// By program, the last used first.
    servers: VecDeque<(usize, Server)>,
}

pub(super) struct Trial {
    pub failure: Option<Failure>,
    pub output: String,
    pub elapsed: Duration,
    pub peak_memory: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Failure {
    Failed,
    Crashed {
        signal: i32,
    },
    OverBudget,
    /// The guard could not do what the plain edit would.
    CannotVouch,
    Limit(End),
}

impl<'a> Worker<'a> {
    pub fn new(context: &'a Context, suite: &'a Suite, sites: usize) -> Result<Worker<'a>, Error> {
        let folder = context.session.new_folder()?;
        let temporary = folder.join("t");
        fs::create_dir(&temporary).at(&temporary)?;
        let board = Board::create(folder.join("map").as_ref(), sites)?;
        let output = Output::new().at("a pipe")?;
        let can_serve = Server::is_possible() && context.job.toolchain.runner.is_empty();
        Ok(Worker { context, suite, board, temporary, output, can_serve, servers: VecDeque::new() })
    }

    /// Runs tests of one program in a process that cannot disturb another. `None` if they need more
    /// than such a process can do.
    pub fn run_sealed(
        &mut self,
        tests: &[&Test],
        setup: Setup,
        limits: Limits,
    ) -> Result<Option<Trial>, Error> {
        let (at, program) = (tests[0].program, &self.suite.programs[tests[0].program]);
        if !self.can_serve || tests[0].is_group() || !program.has_runtime() {
            return Ok(None);
        }
        let running = self.servers.iter().position(|(of, _)| *of == at);
        let Some(mut server) = running
            .and_then(|at| self.servers.remove(at))
            .map(|(_, s)| s)
            .or_else(|| self.serve(program))
        else {
            return Ok(None);
        };
        // The last argument fills the places that are left, so it is one that names no test.
        let arguments = match program.kind {
            Kind::Harness => [self.arguments(tests), vec!["_"]].concat(),
            _ => Vec::new(),
        };
        self.board.reset(setup);
        let finished = server.run(
            &arguments,
            &self.board,
            &mut self.output,
            limits,
            &self.context.session.stop,
        )?;
        if server.is_alive() {
            self.servers.push_front((at, server));
            self.servers.truncate((MOST_SERVERS / self.context.job.settings.jobs).max(2));
        }
        Ok(finished.map(|finished| self.assess(program, finished)))
    }

    pub fn run_open(&mut self, test: &Test, setup: Setup, limits: Limits) -> Result<Trial, Error> {
        let program = &self.suite.programs[test.program];
        let mut command = program.command(self.context, &self.temporary);
        let (name, map) = self.board.variable();
        command.args(self.arguments(&[test])).env(name, map).env(WORKER_VARIABLE, &self.temporary);
        self.board.hand_down(&mut command);
        self.board.reset(setup);
        let finished = os::run(command, None, limits, &self.context.session.stop);
        // A daemon has left the process group, and would go on to see the next mutant.
        os::end_marked(WORKER_VARIABLE, self.temporary.as_os_str());
        tree::make_empty(self.temporary.as_ref())?;
        Ok(self.assess(program, finished?))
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
        if first.is_group() && self.context.job.settings.test_args.is_empty() {
            // A group is nearly all of a program's tests, which may be too many to name.
            let members: HashSet<&str> = names.collect();
            let all = self.suite.tests.iter().filter(|test| test.program == first.program);
            let others =
                all.flat_map(|test| &test.filters).filter(|name| !members.contains(name.as_str()));
            arguments.extend(others.flat_map(|name| ["--skip", name]));
        } else {
            arguments.extend(names);
        }
        arguments
    }

    fn serve(&mut self, program: &Program) -> Option<Server> {
        let mut command = program.command(self.context, &self.temporary);
        let (name, map) = self.board.variable();
        command.env(name, map).args(&program.arguments);
        if program.kind == Kind::Harness {
            // Places for each run's own arguments.
            command.args(["--list"; LARGEST_BATCH + 3]);
        }
        self.board.reset(Setup { mutant: None, budget: u64::MAX, observing: false, seed: 0 });
        Server::start(command, &self.board, &self.output)
    }

    fn assess(&self, program: &Program, finished: Finished) -> Trial {
        let should_fail = program.kind == Kind::Doctest { should_panic: true };
        let failure = match finished.end {
            _ if self.board.happened(CANNOT_VOUCH) => Some(Failure::CannotVouch),
            _ if self.board.happened(OVER_BUDGET) => Some(Failure::OverBudget),
            End::Exited(status) if status.success() != should_fail => None,
            End::Exited(status) => {
                Some(status.signal().map_or(Failure::Failed, |signal| Failure::Crashed { signal }))
            }
            limit => Some(Failure::Limit(limit)),
        };
        Trial {
            failure,
            output: finished.output,
            elapsed: finished.elapsed,
            peak_memory: finished.peak_memory,
        }
    }
}

/// Marks the processes of one worker's unsealed runs.
const WORKER_VARIABLE: &str = "CARGO_MUTATE_WORKER";
