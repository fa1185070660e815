//! Runs one test with no mutant, in as little of a sandbox as it passes in.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::Mutex,
};

use sandbox::{Access, Attempt, Fit, Limits, Need, Overrun, Permit, Sandbox, locked};

use super::{
    own_builds, real_path,
    recorded::{Files, Recorded},
    worker::{Binary, Ended, Order, Place, Worker},
};
use crate::{
    build::{
        suite::{Kind, Test},
        switched::Switched,
    },
    cargo::transcript::{announced_counts, overflowed_thread},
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
    settings::TestTool,
    stack::Stack,
    withheld::Why,
};

/// How many seeds a read-only test fails on before it is tried in the sandbox.
const SEEDS: u32 = 5;
/// What the standard library draws for the first hash map of each thread.
const KEY_BYTES: u32 = 16;

pub(super) struct Recorder<'r> {
    pub job: &'r Job<'r>,
    pub sandbox: &'r Sandbox,
    pub switched: &'r Switched<'r>,
    /// `Some` where tests run in a copy: see [`real_path::programs`].
    pub at_real_path: Option<HashMap<PathBuf, PathBuf>>,
    /// See [`own_builds::variables`].
    pub for_cargo: Vec<(String, String)>,
    pub naming_cargo: BTreeSet<&'r str>,
    /// The labels of the programs that have a test which compiles the project.
    pub found_running_cargo: Mutex<BTreeSet<&'r str>>,
}

pub(super) enum Outcome {
    Passed(Box<Recorded>),
    Ignored,
    /// It has compiled the project, and its program is not yet set up for that.
    RunsCargo,
    /// With what it printed.
    Failed(String),
    /// With the sites that it reaches, if those are known.
    Withheld(Why, Option<Vec<u32>>),
}

impl Recorder<'_> {
    pub fn is_found_running_cargo(&self, test: &Test) -> bool {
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

    pub fn alone(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        test: &Test,
    ) -> Result<Outcome, Error> {
        let mut outcome = self.with_its_stack(worker, permit, test)?;
        if outcome.has_overflowed() {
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
                outcome if outcome.has_overflowed() => return Ok(Some(outcome)),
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

    pub fn attempt(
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
        // More rights would not mend an overflow.
        let is_final = ended.failure.is_none() || (result.has_overflowed() && !test.is_group());
        let mut attempt = self.sandbox.attempt(tree, &ended.finished, is_final, result);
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

    pub fn order<'o>(&self, tests: &'o [&'o Test], seed: u32, permit: &'o Permit) -> Order<'o> {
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
            draws_only_keys: program.kind == Kind::Harness
                && map.drawn_by_test() == Some(KEY_BYTES),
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
}

impl Outcome {
    fn has_overflowed(&self) -> bool {
        matches!(self, Outcome::Failed(output) if overflowed_thread(output).is_some())
    }

    pub fn settled(mut self, access: Access, is_flaky: bool) -> Outcome {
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
