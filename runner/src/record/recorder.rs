//! Runs each test with no mutant, to learn what it reaches and what it needs of the sandbox.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::Mutex,
};

use model::Stage;
use sandbox::{Access, Attempt, Fit, Level, Limits, Need, Overrun, Permit, Pool, Sandbox, locked};

use super::{
    groups,
    leftovers::{FileUsers, User},
    own_builds, real_path,
    recorded::{Files, Recorded},
    worker::{Binary, Ended, Order, Place, Worker},
};
use crate::{
    build::{
        suite::{Kind, Test, Threads},
        switched::Switched,
    },
    cargo::{
        command::Cargo,
        test_args,
        transcript::{announced_counts, overflowed_thread},
    },
    error::Error,
    job::Job,
    limits::{self, MAX_WAIT, SLOW_TEST},
    policy::{confirm::follows_seed, runs::FailureKind, stability::Stability},
    runtime::{
        layout::{
            DREW_ON_MAIN_THREAD, DREW_ON_OTHER_THREAD, ENTERED_BY_TEST_PROCESS, TEST_PROCESS_TAKEN,
        },
        map::Setup,
    },
    session::Event,
    settings::TestTool,
    stack::Stack,
    withheld::{Why, Withheld},
};

/// How many seeds a read-only test fails on before it is tried in the sandbox.
const SEEDS: u32 = 5;

#[derive(Default)]
pub(super) struct Record {
    pub tests: Vec<Recorded>,
    /// The tests that fail here, alone or among the others of their program.
    pub failing: Vec<Test>,
    /// What the first of those printed.
    pub first_failure: Option<String>,
    pub withheld: Vec<Withheld>,
    pub file_users: FileUsers,
    /// The tests that find a file which another leaves, and that no group shows so.
    pub using_leftovers: BTreeSet<User>,
}

struct Recorder<'r> {
    job: &'r Job<'r>,
    sandbox: &'r Sandbox,
    switched: &'r Switched<'r>,
    /// `Some` where tests run in a copy: see [`real_path::programs`].
    at_real_path: Option<HashMap<PathBuf, PathBuf>>,
    /// See [`own_builds::variables`].
    for_cargo: Vec<(String, String)>,
    naming_cargo: BTreeSet<&'r str>,
    /// The labels of the programs that have a test which compiles the project.
    found_running_cargo: Mutex<BTreeSet<&'r str>>,
}

enum Outcome {
    Passed(Box<Recorded>),
    Ignored,
    /// It has compiled the project, and its program is not yet set up for that.
    RunsCargo,
    /// With what it printed.
    Failed(String),
    /// With the sites that it reaches, if those are known.
    Withheld(Why, Option<Vec<u32>>),
}

pub(super) fn record(cargo: &Cargo, switched: &Switched) -> Result<Record, Error> {
    let (Cargo { job, sandbox, .. }, suite, tree) = (cargo, &switched.suite, &switched.tree);
    job.session.begin(Stage::Record, Some(suite.tests.len()));
    let mut recorder = Recorder {
        job,
        sandbox,
        switched,
        at_real_path: None,
        for_cargo: own_builds::variables(cargo, tree),
        naming_cargo: own_builds::naming_cargo(job.version.catalog),
        found_running_cargo: Mutex::default(),
    };
    if tree.is_copy() && sandbox.level() != Level::None {
        recorder.at_real_path =
            Some(real_path::programs(suite, tree, job.version.project.root.as_str())?);
    }
    let pool = Worker::pool(job, switched, None)?;
    let mut outcomes = pool.map(&suite.tests, |worker, permit, test| {
        if recorder.is_found_running_cargo(test) {
            return Ok(Outcome::RunsCargo);
        }
        let outcome = recorder.alone(worker, permit, test)?;
        job.session.tell(Event::Advanced(None));
        Ok(outcome)
    })?;
    let all = suite.tests.iter().zip(&mut outcomes);
    let (tests, places): (Vec<_>, Vec<_>) =
        all.filter(|(test, _)| recorder.is_found_running_cargo(test)).unzip();
    if !tests.is_empty() {
        let again = recorder.with_cargo(&pool, &tests)?;
        places.into_iter().zip(again).for_each(|(place, outcome)| *place = outcome);
    }
    pool.idle_workers().iter_mut().try_for_each(|worker| worker.keep_servers(0))?;
    let (mut record, mut outputs) = (Record::default(), HashMap::new());
    for (test, outcome) in suite.tests.iter().zip(outcomes) {
        match outcome {
            Outcome::Passed(recorded) => record.tests.push(*recorded),
            Outcome::Failed(output) => {
                record.failing.push(test.clone());
                outputs.insert(&test.name, output);
            }
            Outcome::Withheld(why, sites) => {
                record.withheld.push(recorder.withheld(test, why, sites))
            }
            Outcome::Ignored | Outcome::RunsCargo => {}
        }
    }
    let sharing_files = recorder.note_file_users(&mut record);
    let groups = groups::of(job, switched, (&record.tests, &record.failing), &sharing_files);
    let groups = pool.map(&groups, |worker, permit, (group, access)| {
        recorder.together(worker, permit, group, access)
    })?;
    for group in groups.into_iter().flatten() {
        record.failing.retain(|test| test.program != group.test.program);
        record.tests.push(group);
    }
    let has_group =
        |at: &usize| record.tests.iter().any(|it| it.test.is_group() && it.test.program == *at);
    let ungrouped = sharing_files.into_iter().filter(|at| sandbox.can_observe() && !has_group(at));
    record
        .using_leftovers
        .extend(Vec::from_iter(ungrouped.map(|program| User { program, test: None })));
    record.first_failure = record.failing.first().and_then(|test| outputs.remove(&test.name));
    job.cache.inputs.keep()?;
    Ok(record)
}

impl Recorder<'_> {
    fn is_found_running_cargo(&self, test: &Test) -> bool {
        locked(&self.found_running_cargo)
            .contains(&*self.switched.suite.programs[test.program].label)
    }

    /// Its usual first run would show that too, but only after building all the dependencies anew.
    fn is_quickly_found_running_cargo(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        test: &Test,
    ) -> Result<bool, Error> {
        let program = &self.switched.suite.programs[test.program];
        if program.runs_cargo()
            || !self.naming_cargo.contains(&*program.package)
            || !self.sandbox.can_observe()
        {
            return Ok(false);
        }
        let place = Place::TreeWith(&self.for_cargo);
        let ended = worker.run_in_sandbox(self.order(&[test], 0, permit), &Access::LEAST, place)?;
        let does =
            own_builds::builds_the_project(self.job, &self.switched.tree, &ended.finished.seen);
        if does {
            locked(&self.found_running_cargo).insert(&program.label);
        }
        Ok(does)
    }

    /// Records all the tests of the programs that run cargo: see [`own_builds`].
    fn with_cargo(
        &self,
        pool: &Pool<Worker, Error>,
        tests: &[&Test],
    ) -> Result<Vec<Outcome>, Error> {
        let Recorder { job, switched, .. } = self;
        job.session.begin(Stage::Record, Some(tests.len()));
        pool.idle_workers().iter_mut().try_for_each(|worker| worker.keep_servers(0))?;
        for test in tests {
            switched.suite.programs[test.program].for_cargo.get_or_init(|| self.for_cargo.clone());
            // No other run may go on while the tree changes.
            pool.once(|worker, permit| {
                own_builds::keep_build(job, switched, |place, access| {
                    worker.run_in_sandbox(self.order(&[test], 0, permit), access, place)
                })
            })?;
        }
        pool.map(tests, |worker, permit, test| {
            job.session.tell(Event::Advanced(None));
            self.alone(worker, permit, test)
        })
    }

    fn alone(&self, worker: &mut Worker, permit: &Permit, test: &Test) -> Result<Outcome, Error> {
        let mut outcome = self.with_its_stack(worker, permit, test)?;
        if matches!(&outcome, Outcome::Failed(output) if overflowed_thread(output).is_some()) {
            let passes = |stack| {
                let test = Test { stack, ..test.clone() };
                Ok::<_, Error>(worker.run(self.order(&[&test], 0, permit), None)?.failure.is_none())
            };
            if let Some(stack) = Stack::just_enough(passes)? {
                tracing::debug!("`{}` needs {stack:?} among guards", test.name);
                outcome = self.with_its_stack(worker, permit, &Test { stack, ..test.clone() })?;
            }
        }
        let Outcome::Passed(recorded) = &outcome else { return Ok(outcome) };
        let test = &recorded.test;
        let Some(there) = self.sites_at_real_path(worker, permit, test)? else {
            return Ok(outcome);
        };
        let again = || {
            let access = recorded.access.as_ref().unwrap_or(&Access::LEAST).clone();
            let here = self.attempt(worker, permit, test, &access)?.result.reached();
            Ok::<_, Error>(here.zip(self.sites_at_real_path(worker, permit, test)?).map(Into::into))
        };
        if real_path::differ([recorded.reached(), there.clone()], again)? {
            return Ok(Outcome::Withheld(Why::DiffersInCopy, Some(there)));
        }
        Ok(outcome)
    }

    fn with_its_stack(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        test: &Test,
    ) -> Result<Outcome, Error> {
        Ok(match self.read_only(worker, permit, test)? {
            Some(outcome) => outcome,
            None if self.is_quickly_found_running_cargo(worker, permit, test)? => {
                Outcome::RunsCargo
            }
            None => self.in_sandbox(worker, permit, test)?,
        })
    }

    /// `None` if it is not read-only, or never passes so.
    fn read_only(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        test: &Test,
    ) -> Result<Option<Outcome>, Error> {
        let tests = [test];
        for seed in 0..SEEDS {
            let Some(ended) = worker.run_forked(self.order(&tests, seed, permit))? else { break };
            if matches!(ended.failure, Some(FailureKind::Overran(Overrun::Timeout(_)))) {
                return Ok(Some(Outcome::Failed(ended.finished.output)));
            }
            let is_slow = is_slow(&ended);
            match self.outcome(worker, test, &ended, None)? {
                Outcome::Failed(_) if is_slow => break,
                Outcome::Failed(_) => {}
                Outcome::Passed(mut recorded) if seed > 0 => {
                    let fails = |seed| {
                        let ended = worker.run_forked(self.order(&tests, seed, permit))?;
                        Ok(ended.is_none_or(|ended| ended.failure.is_some()))
                    };
                    let follows_seed = recorded.is_seeded && follows_seed(seed, 0, fails)?;
                    recorded.stability =
                        if follows_seed { Stability::SeedDependent } else { Stability::Unstable };
                    return Ok(Some(Outcome::Passed(recorded)));
                }
                outcome => return Ok(Some(outcome)),
            }
        }
        Ok(None)
    }

    fn in_sandbox(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        test: &Test,
    ) -> Result<Outcome, Error> {
        let (needs, failure) = match self
            .sandbox
            .fit(Access::LEAST, |it| self.attempt(worker, permit, test, it))?
        {
            Fit::Passes { access, result, is_flaky } => return Ok(result.settled(access, is_flaky)),
            Fit::Needs(needs) => (needs, None),
            Fit::Fails { mut results, is_harmful } => {
                if let Some(sites) = self.sites_at_real_path(worker, permit, test)? {
                    return Ok(Outcome::Withheld(Why::DiffersInCopy, Some(sites)));
                } else if is_harmful {
                    return Ok(results.swap_remove(0));
                }
                (BTreeSet::new(), Some(results.swap_remove(0)))
            }
        };
        let (mut needs, outside) =
            self.sandbox.try_outside(needs, |it| self.attempt(worker, permit, test, it))?;
        match (outside, failure) {
            (None, Some(failure)) => Ok(failure),
            (outside, _) => {
                if needs.is_empty() {
                    needs.insert(Need::Unknown);
                }
                Ok(Outcome::Withheld(Why::Needs(needs), outside.and_then(Outcome::reached)))
            }
        }
    }

    fn together(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        group: &Test,
        access: &Access,
    ) -> Result<Option<Recorded>, Error> {
        for threads in [Threads::One, Threads::AsCargoHasIt] {
            let group = Test { threads, ..group.clone() };
            let fit =
                self.sandbox.fit(access.clone(), |it| self.attempt(worker, permit, &group, it))?;
            if let Fit::Passes { access, result, is_flaky } = fit
                && let Outcome::Passed(recorded) = result.settled(access, is_flaky)
            {
                return Ok(Some(*recorded));
            }
        }
        Ok(None)
    }

    fn attempt(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        test: &Test,
        access: &Access,
    ) -> Result<Attempt<Outcome>, Error> {
        let ended = worker.run_in_sandbox(self.order(&[test], 0, permit), access, Place::Tree)?;
        let (program, tree) = (&self.switched.suite.programs[test.program], &self.switched.tree);
        if !program.runs_cargo()
            && own_builds::compiles_the_project(self.job, tree, &ended.finished.seen)
        {
            locked(&self.found_running_cargo).insert(&program.label);
            return Ok(self.sandbox.attempt(tree, &ended.finished, true, Outcome::RunsCargo));
        }
        worker.note_reads(test.program, &ended.finished.seen)?;
        let result = self.outcome(worker, test, &ended, Some(access.clone()))?;
        let mut attempt =
            self.sandbox.attempt(tree, &ended.finished, ended.failure.is_none(), result);
        attempt.is_slow = is_slow(&ended);
        Ok(attempt)
    }

    /// `None` unless tests run in a copy, and this one passes in the user's own folder as it is.
    fn sites_at_real_path(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        test: &Test,
    ) -> Result<Option<Vec<u32>>, Error> {
        let Some(others) = &self.at_real_path else { return Ok(None) };
        let path = &self.switched.suite.programs[test.program].path;
        let place = Place::RealPath(others.get(path).unwrap_or(path));
        let Ended { failure, finished } =
            worker.run_in_sandbox(self.order(&[test], 0, permit), &Access::LEAST, place)?;
        // There the sources have no guards in them, which is no fault of the copy's.
        let mut read = finished.seen.read.iter().chain(&finished.seen.compiled);
        let reads_sources = read.any(|it| {
            self.switched.tree.real_of(it).is_some_and(|it| self.job.cache.is_source(&it))
        });
        if failure.is_some() || !finished.needs.is_empty() || reads_sources {
            return Ok(None);
        }
        Ok(Some(worker.map.reached().into_iter().map(|(site, _)| site).collect()))
    }

    fn order<'o>(&self, tests: &'o [&'o Test], seed: u32, permit: &'o Permit) -> Order<'o> {
        let (settings, count) = (&self.job.settings, tests[0].filters.len().max(1) as u32);
        let timeout = settings.timeout.map_or(MAX_WAIT, |each| each * count);
        // It may be waiting for another test, and then gets all of its time among those.
        let has_others =
            self.switched.suite.tests.iter().filter(|it| it.program == tests[0].program);
        let may_wait = !self.sandbox.can_observe()
            && settings.test_tool == TestTool::Cargo
            && !tests[0].is_group()
            && has_others.take(2).count() == 2;
        let limits = Limits {
            idleness: if may_wait { Some(SLOW_TEST) } else { None },
            ..limits::only(timeout)
        };
        Order {
            tests,
            setup: Setup { observing: true, seed, ..Setup::PLAIN },
            limits,
            permit,
            doubts_failure: true,
            binary: Binary::Usual,
        }
    }

    /// Of the run that has just ended on `worker`.
    fn outcome(
        &self,
        worker: &Worker,
        test: &Test,
        ended: &Ended,
        access: Option<Access>,
    ) -> Result<Outcome, Error> {
        let (Ended { failure, finished }, map) = (ended, &worker.map);
        let (program, name) = (&self.switched.suite.programs[test.program], &test.name);
        if let Some(failure) = failure {
            tracing::debug!("`{name}` fails with no mutant ({failure:?}):\n{}", finished.output);
            return Ok(Outcome::Failed(finished.output.clone()));
        }
        let announced = announced_counts(&finished.output).next();
        if program.kind == Kind::Harness
            && announced.is_some_and(|count| count != test.filters.len())
        {
            let why = format!("`{name}` was asked for, and its program ran something else");
            return Err(Error::SelfCheck(why + ". Try `--engine rebuild`"));
        } else if !map.happened(TEST_PROCESS_TAKEN) {
            let why = format!("`{name}` ran where no mutant can be switched on for it");
            return Err(Error::SelfCheck(why + ". Try `--engine rebuild`"));
        }
        // A test may print the summaries of other harnesses before its own.
        let summary = finished.output.rsplit_once("test result: ");
        if summary.is_some_and(|(_, counts)| counts.contains(" 0 passed; 0 failed; 1 ignored;")) {
            return Ok(Outcome::Ignored);
        }
        // The harness draws on the main thread, and runs the test on another.
        let of_main = if program.kind == Kind::Harness { 0 } else { DREW_ON_MAIN_THREAD };
        let seen = &finished.seen;
        Ok(Outcome::Passed(Box::new(Recorded {
            test: test.clone(),
            is_seeded: access.is_none() && map.happened(DREW_ON_OTHER_THREAD | of_main),
            access,
            stability: Stability::Stable,
            is_in_process: map.happened(ENTERED_BY_TEST_PROCESS),
            steps: map.steps(),
            elapsed: finished.elapsed,
            processor_time: finished.processor_time,
            peak_memory: finished.peak_memory,
            sites: map.reached(),
            files: Files {
                read: seen.read.clone(),
                looked_at: seen.looked_at.clone(),
                written: &seen.created | &seen.changed,
                left: seen.left.clone(),
            },
        })))
    }

    fn withheld(&self, test: &Test, why: Why, sites: Option<Vec<u32>>) -> Withheld {
        let suite = &self.switched.suite;
        // `--skip` is exact only if the user's filters are too, and it holds for every program.
        let can_be_skipped = !test.filters.is_empty()
            && test_args::for_choosing(&self.job.settings.test_args).is_empty()
            && suite.tests.iter().filter(|other| other.filters == test.filters).count() == 1
            && suite.programs.iter().all(|program| program.kind != Kind::Custom);
        let package = suite.programs[test.program].package.clone();
        Withheld { name: test.name.clone(), package, why, sites, can_be_skipped }
    }

    /// Gives the programs in which one test may find a file that another leaves.
    fn note_file_users(&self, record: &mut Record) -> BTreeSet<usize> {
        let Record { tests, failing, file_users, using_leftovers, .. } = record;
        let user = |at: usize| User { program: tests[at].test.program, test: Some(at) };
        (0..tests.len()).for_each(|at| file_users.add(user(at), &tests[at].files));
        let read_only = tests.iter().filter(|it| it.access.is_none()).map(|it| it.test.program);
        let with_read_only =
            BTreeSet::from_iter(read_only.chain(failing.iter().map(|it| it.program)));
        for (at, program) in self.switched.suite.programs.iter().enumerate() {
            let seen = locked(&program.seen);
            // It also has what the other tests did before they turned out to need the sandbox.
            let (read, looked_at) = seen.by_read_only.clone();
            if with_read_only.contains(&at) {
                let files = Files { read, looked_at, ..Files::default() };
                file_users.add(User { program: at, test: None }, &files);
            }
            file_users.is_partial |= seen.is_partial && tests.len() > 1;
        }
        let mut sharing = BTreeSet::new();
        for (at, Recorded { test, files, .. }) in tests.iter().enumerate() {
            let finding = file_users.that_find(user(at), &files.left);
            // Programs run one after the other, in this order.
            using_leftovers.extend(finding.iter().filter(|user| user.program > test.program));
            if finding.iter().any(|user| user.program == test.program)
                || !self.sandbox.can_observe()
            {
                sharing.insert(test.program);
            }
        }
        sharing
    }
}

impl Outcome {
    fn settled(mut self, access: Access, is_flaky: bool) -> Outcome {
        if let Outcome::Passed(recorded) = &mut self {
            recorded.access = Some(access);
            recorded.stability = if is_flaky { Stability::Unstable } else { Stability::Stable };
        }
        self
    }

    fn reached(self) -> Option<Vec<u32>> {
        match self {
            Outcome::Passed(recorded) => Some(recorded.reached()),
            _ => None,
        }
    }
}

fn is_slow(ended: &Ended) -> bool {
    ended.finished.elapsed > SLOW_TEST
        || matches!(ended.failure, Some(FailureKind::Overran(Overrun::Timeout(_))))
}
