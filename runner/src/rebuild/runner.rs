//! Runs `cargo test` for the verdict policy, with one edit in the tree or none.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use super::{
    failures::{ALL_TESTS, Program},
    selection,
    slot::{Builds, Slot, TestOrder, TestRun},
    unmutated::UnmutatedRun,
};
use crate::{
    cargo::{artifacts::Built, test_args},
    error::Error,
    limits::Limits,
    os::process::End,
    policy::{
        health::Health,
        runs::{Failure, FailureKind, Run, Subject, TestId, TestRunner, Traits},
    },
    schedule::{Permit, locked},
    task::Task,
};

const CLOCK_FLOOR: Duration = Duration::from_secs(3);
const CLOCK_FACTOR: u32 = 4;
/// What it is taken to cost to run one test through cargo, until that has been measured.
const ONE_TEST: Duration = Duration::from_millis(100);

/// What all slots know of the tests.
pub(super) struct Tests {
    pub unmutated: UnmutatedRun,
    /// Stands for the whole of `cargo test`.
    pub all: TestId,
    alone: Mutex<HashMap<TestId, Alone>>,
}

/// How a test does on its own with no mutant.
#[derive(Clone, Copy, PartialEq)]
enum Alone {
    Passes(Duration),
    NeedsTheOthers,
}

impl Tests {
    pub fn new(unmutated: UnmutatedRun, health: &Health) -> Tests {
        Tests { unmutated, all: health.named(ALL_TESTS), alone: Mutex::default() }
    }
}

pub(super) struct RebuildRunner<'r, 'a> {
    task: Task<'r>,
    health: &'r Health,
    tests: &'r Tests,
    builds: &'r Builds,
    slot: &'r mut Slot<'a>,
    permit: &'r Permit<'r>,
    /// Its position in the job.
    mutant: usize,
    programs: Vec<Program>,
    build_time: Duration,
    /// What the slot has built.
    built: Subject,
    has_run: bool,
    /// Tests that this mutant fails only among the others.
    only_together: Vec<TestId>,
    /// Tests that came to their end among the others, though with a failure.
    ended_together: Vec<TestId>,
}

impl<'r, 'a> RebuildRunner<'r, 'a> {
    /// The slot has `built` the mutant.
    #[expect(clippy::too_many_arguments, reason = "they are its fields")]
    pub fn new(
        task: Task<'r>,
        health: &'r Health,
        tests: &'r Tests,
        builds: &'r Builds,
        slot: &'r mut Slot<'a>,
        permit: &'r Permit<'r>,
        mutant: usize,
        built: Built,
    ) -> Self {
        let (programs, build_time) = (slot.programs(&built), built.finished.elapsed);
        let (built, has_run, only_together) = (Subject::Mutant, false, Vec::new());
        Self {
            task,
            health,
            tests,
            builds,
            slot,
            permit,
            mutant,
            programs,
            build_time,
            built,
            has_run,
            only_together,
            ended_together: Vec::new(),
        }
    }

    fn build(&mut self, subject: Subject) -> Result<(), Error> {
        if std::mem::replace(&mut self.built, subject) == subject {
            return Ok(());
        }
        let built = match subject {
            Subject::Mutant => self.slot.build_mutant(self.mutant, self.builds, self.permit)?,
            Subject::Unmutated => {
                self.slot.leave(self.mutant).and_then(|()| self.slot.build_unmutated())?
            }
        };
        match built.compiled {
            true => Ok(()),
            false => {
                Err(Error::from_tool("a mutant that built once no longer does", &built.complaint()))
            }
        }
    }

    fn cargo_test(&self, for_cargo: &[String], for_harness: &[String]) -> Result<TestRun, Error> {
        let UnmutatedRun { access, elapsed, peak_memory, .. } = &self.tests.unmutated;
        let timeout = self.task.job.settings.timeout;
        let clock = timeout.unwrap_or(CLOCK_FLOOR + CLOCK_FACTOR * *elapsed);
        let limits = Limits {
            is_clock_for_each: timeout.is_some(),
            ..Limits::for_test(clock, *peak_memory)
        };
        let (programs, arguments, permit) = (&self.programs, (for_cargo, for_harness), self.permit);
        self.slot.test(TestOrder { programs, arguments, access, limits, observes: false, permit })
    }

    /// The first run ends with the first program that fails, as `cargo test` does.
    fn run_all(&mut self) -> Result<Run, Error> {
        let to_the_end =
            std::mem::replace(&mut self.has_run, true).then(|| "--no-fail-fast".to_owned());
        let arguments = test_args::for_running(&self.task.job.settings.test_args);
        let targets = self.task.job.settings.targets.arguments();
        let run = self.cargo_test(&[&targets, to_the_end.as_slice()].concat(), &arguments)?;
        let has_stopped_early = to_the_end.is_none() && !run.finished.succeeded();
        let run = self.account_for(run);
        let ended = run.failures.iter().filter(|failure| failure.kind == FailureKind::Failed);
        self.ended_together.extend(ended.map(|failure| failure.test));
        Ok(Run { is_cut_short: run.is_cut_short || has_stopped_early, ..run })
    }

    /// `None` if it cannot be asked for by name, or if only all the tests together can tell.
    fn run_alone(&mut self, test: TestId, subject: Subject) -> Result<Option<Run>, Error> {
        let known = locked(&self.tests.alone).get(&test).copied();
        let is_possible =
            known != Some(Alone::NeedsTheOthers) && !self.only_together.contains(&test);
        let Some((for_cargo, for_harness)) =
            selection::of(&self.health.name(test), &self.programs, self.task.job.settings)
                .filter(|_| is_possible)
        else {
            return Ok(None);
        };
        let mut run = self.account_for(self.cargo_test(&for_cargo, &for_harness)?);
        // A program that hangs or crashes does not say in which test.
        if let Some(failure) = run.failures.first_mut().filter(|it| it.kind != FailureKind::Failed)
        {
            failure.test = test;
        }
        let has_failed = run.failures.iter().any(|failure| failure.test == test);
        let has_passed_before = known.is_some() || self.health.is_recorded(test);
        let may_wait_for_another =
            run.is_cut_short && !has_passed_before && self.ended_together.contains(&test);
        match (subject, has_failed) {
            (Subject::Mutant, true) if may_wait_for_another => self.only_together.push(test),
            (Subject::Mutant, false) => self.only_together.push(test),
            (Subject::Unmutated, true) if !has_passed_before => {
                locked(&self.tests.alone).insert(test, Alone::NeedsTheOthers);
            }
            (Subject::Unmutated, false) => {
                locked(&self.tests.alone).insert(test, Alone::Passes(run.elapsed));
                return Ok(Some(run));
            }
            _ => return Ok(Some(run)),
        }
        Ok(None)
    }

    fn account_for(&self, TestRun { finished, failed }: TestRun) -> Run {
        let overrun = match finished.end {
            End::Overran(overrun) => Some(FailureKind::Overran(overrun)),
            _ => None,
        };
        let failure = |(at, name): (usize, &String)| Failure {
            test: self.health.named(name),
            kind: overrun.filter(|_| at + 1 == failed.len()).unwrap_or(FailureKind::Failed),
            output: finished.output.clone(),
        };
        let failures = failed.iter().enumerate().map(failure).collect();
        Run { failures, is_cut_short: overrun.is_some(), elapsed: finished.elapsed }
    }
}

impl TestRunner for RebuildRunner<'_, '_> {
    fn run(&mut self, tests: &[TestId], subject: Subject, _seed: u32) -> Result<Run, Error> {
        self.build(subject)?;
        self.run_alone(tests[0], subject)?.map_or_else(|| self.run_all(), Ok)
    }

    fn traits(&self, test: TestId) -> Traits {
        let unmutated = &self.tests.unmutated;
        let cost = match locked(&self.tests.alone).get(&test) {
            Some(Alone::Passes(cost)) => *cost,
            None if self.health.name(test).contains(": ") => ONE_TEST.max(unmutated.elapsed / 20),
            _ => unmutated.elapsed,
        };
        Traits {
            cost,
            control_setup: self.build_time,
            depends_on_the_moment: unmutated.access.shares_anything(),
            part_of: Some(self.tests.all).filter(|all| *all != test),
            ..Traits::default()
        }
    }
}
