//! Runs tests of the build with every mutant in it, one process at a time, with one mutant on or none.

use std::{
    cell::Cell,
    collections::{HashSet, VecDeque},
    path::Path,
    process::Command,
};

use sandbox::{
    Access, Doubt, End, Finished, Hooks, Limits, Observed, Overrun, Permit, Pool, Progress,
    Purpose, Request, Sandbox, Server, SharedFile, Slot, Tree, locked,
};

use crate::{
    build::{
        suite::{Kind, Program, Test, Threads},
        switched::Switched,
        variant::Variant,
    },
    cache::inputs::Reader,
    cargo::test_args,
    error::{Error, check_disk},
    job::Job,
    policy::{judge::LARGEST_BATCH, runs::FailureKind},
    runtime::{
        layout::{CAME_BACK, CANNOT_VOUCH, MAP_DESCRIPTOR, OVER_STEP_LIMIT, TRIED_TO_WRITE},
        map::{Setup, SharedMap},
    },
    shim::role::Role,
    stack::Stack,
};

/// Shared among the workers that are made first, which do most of the work.
const MOST_SERVERS: usize = 400;
/// For each of the other workers.
const FEWEST_SERVERS: usize = 4;

pub(crate) struct Worker<'w> {
    job: &'w Job<'w>,
    sandbox: &'w Sandbox,
    switched: &'w Switched<'w>,
    variant: Option<&'w Variant>,
    pub map: SharedMap,
    pub slot: Slot,
    /// No other worker of its pool has it.
    pub number: usize,
    /// The last used comes first.
    servers: VecDeque<Served<'w>>,
    most_servers: usize,
}

struct Served<'w> {
    program: usize,
    is_of_variant: bool,
    server: Server<'w>,
    observes: bool,
}

/// What to run, and within which limits. A run that is `observing` also notes what it reads.
#[derive(Clone, Copy)]
pub(crate) struct Order<'o> {
    /// Of one program.
    pub tests: &'o [&'o Test],
    pub setup: Setup,
    pub limits: Limits,
    pub permit: &'o Permit<'o>,
    /// Whether to make sure that no other run has caused a failure.
    pub doubts_failure: bool,
    pub binary: Binary<'o>,
}

/// Which build of their program the tests run in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binary<'b> {
    Usual,
    /// That of the worker's [`Variant`].
    Variant,
    /// One that was compiled from the same text, with a macro's mutant on.
    Recompiled(&'b Path),
}

impl Order<'_> {
    /// With the stack that its tests need anyway. A variant has no guards, or smaller frames.
    fn whole_setup(&self) -> Setup {
        let own = if self.binary == Binary::Variant { Stack::USUAL } else { self.tests[0].stack };
        Setup { stack: self.setup.stack * own, ..self.setup }
    }
}

/// Where a test finds the workspace.
#[derive(Clone, Copy)]
pub(crate) enum Place<'p> {
    Tree,
    /// The same, and what it writes there stays.
    LastingTree,
    /// As [`Place::Tree`], with these variables too.
    TreeWith(&'p [(String, String)]),
    /// In the user's own folder, though the tree is a copy. With the program to start.
    RealPath(&'p Path),
}

pub(crate) struct Ended {
    pub failure: Option<FailureKind>,
    pub finished: Finished,
}

impl<'w> Worker<'w> {
    pub fn pool(
        job: &'w Job,
        switched: &'w Switched,
        variant: Option<&'w Variant>,
    ) -> Result<Pool<'w, Worker<'w>, Error>, Error> {
        let sandbox = job.sandbox()?;
        Ok(Pool::new(job.capacity()?, move |number| {
            let (slot, busy) = (sandbox.slot()?, job.settings.jobs + 1);
            let map = SharedMap::create(
                &slot.folder.join("map"),
                switched.site_count(),
                switched.mailbox_bytes,
            )?;
            let most_servers =
                if number < busy { MOST_SERVERS / busy } else { 0 }.max(FEWEST_SERVERS);
            Ok(Worker {
                job,
                sandbox,
                switched,
                variant,
                map,
                slot,
                number,
                servers: VecDeque::new(),
                most_servers,
            })
        }))
    }

    /// In a process that can change nothing outside itself. `None` if the tests need more.
    pub fn run_forked(&mut self, order: Order) -> Result<Option<Ended>, Error> {
        let (Order { tests, limits, permit, binary, .. }, setup) = (order, order.whole_setup());
        let (at, program) = (tests[0].program, self.program(tests[0].program));
        // The main thread of a server has its stack already. The harness runs no test on it.
        let gets_its_stack = setup.stack == Stack::USUAL
            || (program.kind == Kind::Harness && self.job.version.toolchain.scales_stacks());
        if tests[0].is_group() || !gets_its_stack || matches!(binary, Binary::Recompiled(_)) {
            return Ok(None);
        }
        let is_of_variant = binary == Binary::Variant;
        let running = self
            .servers
            .iter()
            .position(|it| (it.program, it.is_of_variant) == (at, is_of_variant));
        let served = match running.and_then(|position| self.servers.remove(position)) {
            None => self.serve(at, is_of_variant, setup.observing)?,
            served => served,
        };
        let Some(mut served) = served else { return Ok(None) };
        let arguments = match program.kind {
            Kind::Harness => self.arguments(tests),
            _ => Vec::new(),
        };
        self.map.reset(setup, true);
        let mut finished = None;
        if self.map.set_arguments(&arguments) {
            finished = served.server.run(limits, permit, &|| self.map.progress())?;
        }
        if served.server.is_alive() {
            self.servers.push_front(served);
            self.keep_servers(self.most_servers)?;
        } else {
            self.stop(served)?;
        }
        match finished {
            Some(finished) if !self.map.happened(TRIED_TO_WRITE) => {
                tracing::debug!(
                    "forked {arguments:?}: {:?} after {:?}",
                    finished.end,
                    finished.elapsed
                );
                Ok(Some(Ended { failure: failure(&self.map, program, &finished), finished }))
            }
            _ => Ok(None),
        }
    }

    /// In the cheapest way that gives a recorded test the `access` that it had.
    pub fn run(&mut self, order: Order, access: Option<&Access>) -> Result<Ended, Error> {
        let forked = if access.is_none() { self.run_forked(order)? } else { None };
        let access = access.unwrap_or(const { &Access::LEAST });
        forked.map_or_else(|| self.run_in_sandbox(order, access, Place::Tree), Ok)
    }

    pub fn run_in_sandbox(
        &mut self,
        order: Order,
        access: &Access,
        place: Place,
    ) -> Result<Ended, Error> {
        let Order { tests, mut limits, permit, doubts_failure, binary, .. } = order;
        let (program, tree) = self.as_built(tests[0].program, binary == Binary::Variant);
        let finder = self.job.session.finder();
        let mut command = self.command(program, binary, place);
        command.args(self.arguments(tests));
        // It may be waiting for something outside its own memory.
        let setup = Setup { cycle_limit: None, ..order.whole_setup() };
        if let Some((of_main, of_others)) = setup.stack.sizes() {
            limits.stack = Some(of_main);
            if !self.job.version.toolchain.scales_stacks() {
                command.env("RUST_MIN_STACK", of_others.to_string());
            }
        }
        let map = SharedFile { path: &self.map.path, descriptor: Some(MAP_DESCRIPTOR) };
        let finders = finder.map(|it| SharedFile { path: &it.path, descriptor: None });
        let hooks = RunHooks {
            map: &self.map,
            finder,
            setup,
            program,
            doubts_failure,
            state: Cell::default(),
        };
        let purpose =
            if matches!(place, Place::LastingTree) { Purpose::Build } else { Purpose::Try };
        let request = Request {
            access,
            limits,
            permit: Some(permit),
            is_trusted: setup.observing,
            shared: &Vec::from_iter([map].into_iter().chain(finders)),
            names: &Vec::from_iter(tests.iter().flat_map(|test| test.members())),
            hooks: &hooks,
            ..Request::new(&command, tree, purpose)
        };
        let finished = self.sandbox.run(&self.slot, request)?;
        let failure = failure(&self.map, program, &finished);
        if matches!(failure, Some(FailureKind::Failed | FailureKind::Crashed(_))) {
            check_disk(&finished)?;
        }
        Ok(Ended { failure, finished })
    }

    /// For a run with no mutant.
    pub fn note_reads(&self, program: usize, seen: &Observed) -> Result<(), Error> {
        self.program(program).note_seen(seen);
        self.job.note_reads(Reader::Test, &self.switched.tree, seen)
    }

    /// Stops the others. Only then does a server tell what its runs have read.
    pub fn keep_servers(&mut self, count: usize) -> Result<(), Error> {
        let stopped = self.servers.split_off(count.min(self.servers.len()));
        stopped.into_iter().try_for_each(|served| self.stop(served))
    }

    fn stop(&self, Served { server, observes, program, .. }: Served) -> Result<(), Error> {
        let seen = server.stop();
        if observes {
            self.note_reads(program, &seen)?;
            let (read, looked_at) = &mut locked(&self.program(program).seen).by_read_only;
            read.extend(seen.read);
            looked_at.extend(seen.looked_at);
        }
        Ok(())
    }

    fn program(&self, at: usize) -> &'w Program {
        &self.switched.suite.programs[at]
    }

    pub fn as_built(&self, at: usize, is_of_variant: bool) -> (&'w Program, &'w Tree) {
        match self.variant {
            Some(it) if is_of_variant && let Some(program) = &it.programs[at] => {
                (program, &it.tree)
            }
            _ => (self.program(at), &self.switched.tree),
        }
    }

    fn command(&self, program: &Program, binary: Binary, place: Place) -> Command {
        let (version, tree) = (self.job.version, &self.switched.tree);
        let shim =
            if program.is_retried { Some(self.job.session.shim(Role::Attempts)) } else { None };
        let path = match (binary, place) {
            (Binary::Recompiled(other), _) | (_, Place::RealPath(other)) => other,
            _ => &program.path,
        };
        let mut command =
            program.command_behind(shim.as_deref(), path, version.toolchain, &self.slot.temporary);
        if matches!(place, Place::RealPath(_)) {
            program.move_to(&mut command, &tree.root, &version.project.root);
        }
        if let Place::TreeWith(variables) = place {
            command.envs(variables.iter().cloned());
        }
        command.envs([self.map.variable()]);
        command
    }

    fn arguments<'t>(&self, tests: &[&'t Test]) -> Vec<&'t str>
    where
        'w: 't,
    {
        let (first, program) = (tests[0], self.program(tests[0].program));
        let mut arguments: Vec<&str> = program.arguments.iter().map(String::as_str).collect();
        if program.kind != Kind::Harness {
            return arguments;
        }
        arguments.push("--exact");
        if first.threads == Threads::One {
            arguments.push("--test-threads=1");
        }
        let names = tests.iter().flat_map(|test| &test.filters).map(String::as_str);
        if first.is_group() && test_args::for_choosing(&self.job.settings.test_args).is_empty() {
            // A group is often nearly all of a program's tests, which may be too many to name.
            let members: HashSet<&str> = names.collect();
            let all = self.switched.suite.tests.iter().filter(|test| test.program == first.program);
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

    fn serve(
        &mut self,
        at: usize,
        is_of_variant: bool,
        observes: bool,
    ) -> Result<Option<Served<'w>>, Error> {
        let (program, tree) = self.as_built(at, is_of_variant);
        // With no server in it, a program would just run its tests.
        let can_serve = self.job.version.toolchain.can_be_served() && program.has_runtime;
        let (Some(filters), true) = (self.sandbox.read_only_filters(), can_serve) else {
            return Ok(None);
        };
        let mut command = program.command(self.job.version.toolchain, &self.slot.temporary);
        command.envs([self.map.variable()]).args(&program.arguments);
        if program.kind == Kind::Harness {
            // Places for each run's own arguments.
            command.args(["--list"; LARGEST_BATCH + 3]);
        }
        self.map.reset(Setup::PLAIN, true);
        self.map.set_filters(filters);
        let server = self.sandbox.serve(&self.slot, &command, tree, observes);
        self.map.set_filters(&Default::default());
        Ok(server?.map(|server| Served { program: at, is_of_variant, server, observes }))
    }
}

fn failure(map: &SharedMap, program: &Program, finished: &Finished) -> Option<FailureKind> {
    let should_fail = program.kind == Kind::Doctest { should_panic: true };
    match finished.end {
        _ if map.happened(CANNOT_VOUCH) => Some(FailureKind::CannotVouch),
        _ if map.happened(CAME_BACK) => Some(FailureKind::Loops),
        _ if map.happened(OVER_STEP_LIMIT) => Some(FailureKind::OverStepLimit),
        End::Overran(Overrun::Loop) => Some(FailureKind::OverStepLimit),
        End::Overran(overrun) => Some(FailureKind::Overran(overrun)),
        _ if finished.succeeded() != should_fail => None,
        End::Signalled(signal) => Some(FailureKind::Crashed(signal)),
        End::Exited(_) => Some(FailureKind::Failed),
    }
}

struct RunHooks<'h> {
    map: &'h SharedMap,
    finder: Option<&'h SharedMap>,
    setup: Setup,
    program: &'h Program,
    doubts_failure: bool,
    /// Whether the run is alone, and how many processes had asked the finder before it.
    state: Cell<(bool, Option<u64>)>,
}

impl Hooks for RunHooks<'_> {
    fn before(&self, is_alone: bool) {
        self.map.reset(self.setup, self.program.has_runtime);
        self.state.set((is_alone, self.finder.map(SharedMap::steps)));
        // Only a run that is alone can be the one that a process with no environment belongs to.
        if let Some(finder) = self.finder {
            let own = [self.map.path.as_str()];
            finder.set_arguments(if is_alone { &own } else { &[] });
        }
    }

    fn progress(&self) -> Progress {
        self.map.progress()
    }

    fn after(&self, finished: &Finished) -> Doubt {
        let (is_alone, asked_before) = self.state.get();
        self.finder.inspect(|finder| _ = finder.set_arguments(&[]));
        if self.finder.map(SharedMap::steps) != asked_before {
            if is_alone { Doubt::EachTime } else { Doubt::ThisTime }
        } else if self.doubts_failure && failure(self.map, self.program, finished).is_some() {
            Doubt::ThisTime
        } else {
            Doubt::None
        }
    }
}
