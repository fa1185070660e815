//! Runs `cargo test` for the verdict policy, with one edit in the tree or none.

use std::{
    collections::{BTreeSet, HashMap},
    slice::from_ref,
    sync::Mutex,
    time::Duration,
};

use model::{TestName, TestPart};
use mutator::MutantKey;
use sandbox::{End, Finished, Limits, Need, Overrun, Permit, locked};

use super::{
    failures::{Program, all_tests},
    part::Part,
    selection,
    slot::{Compiled, Slot, TestOrder, TestRun},
    suspect::{Suspect, Symptom},
    terms::UnmutatedRun,
};
use crate::{
    cargo::{
        artifacts::Built,
        transcript::{announced_counts, overflowed_thread},
    },
    error::Error,
    limits,
    policy::{
        runs::{Failure, FailureKind, Run, Subject, TestId, TestRunner, Traits},
        stability::Health,
    },
};

const TIMEOUT_FLOOR: Duration = Duration::from_secs(3);
const TIMEOUT_FACTOR: u32 = 4;
/// A second for the test, and one for cargo to start it.
const SLOW_TEST_FLOOR: Duration = Duration::from_secs(2);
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
        Tests { unmutated, all: health.named(&all_tests()), alone: Mutex::default() }
    }
}

pub(super) struct RebuildRunner<'r, 'a> {
    health: &'r Health,
    tests: &'r Tests,
    slot: &'r mut Slot<'a>,
    permit: &'r Permit<'r>,
    mutant: MutantKey,
    programs: Vec<Program>,
    /// If it is not all of `cargo test` that is built and run.
    part: Option<&'r Part>,
    /// Stands for all the tests that run.
    pub all: TestId,
    build_time: Duration,
    /// What the slot has built.
    built: Subject,
    has_run: bool,
    /// Tests that this mutant fails only among the others.
    only_together: Vec<TestId>,
    /// Tests that came to their end among the others, though with a failure.
    ended_together: Vec<TestId>,
    /// For each run of all the tests with the mutant, those that failed.
    failed_of_all: Vec<Vec<TestId>>,
    /// Tests that it has made fail on their own.
    pub failed_alone: Vec<TestId>,
    /// What the mutant has led a test to, and the sandbox has refused.
    pub refused: BTreeSet<Need>,
}

impl<'r, 'a> RebuildRunner<'r, 'a> {
    /// The slot has `built` the mutant.
    pub fn new(
        health: &'r Health,
        tests: &'r Tests,
        slot: &'r mut Slot<'a>,
        permit: &'r Permit<'r>,
        mutant: MutantKey,
        built: &Built,
    ) -> Self {
        Self {
            programs: slot.programs(built),
            build_time: built.finished.elapsed,
            part: None,
            all: tests.all,
            health,
            tests,
            slot,
            permit,
            mutant,
            built: Subject::Mutant,
            has_run: false,
            only_together: Vec::new(),
            ended_together: Vec::new(),
            failed_of_all: Vec::new(),
            failed_alone: Vec::new(),
            refused: BTreeSet::new(),
        }
    }

    /// For a slot that has built only that.
    pub fn within(self, part: &'r Part) -> Self {
        let all = self.health.named(&TestName::program(format!("cargo test {}", part.run)));
        Self { part: Some(part), all, ..self }
    }

    /// The selection of a test's program. `None` for a doctest.
    pub fn selection_of(&self, test: TestId) -> Option<String> {
        let name = self.health.name(test);
        let program = self.programs.iter().find(|it| it.label == name.file && !name.is_doctest());
        Some(program?.selection.clone())
    }

    /// Runs that test alone, and briefly. The switch engine has shown that the mutant is to blame, so
    /// one run is enough. `None` if it does not show its symptom, or cannot be asked for.
    pub fn failure_of(&mut self, suspect: &Suspect) -> Result<Option<Failure>, Error> {
        let Suspect { test, symptom, usual, .. } = *suspect;
        let (name, settings) = (self.health.name(test), &self.slot.cargo.job.settings);
        let is_single = matches!(name.part, TestPart::Function(_) | TestPart::Doctest { .. });
        let is_plain = is_single && self.health.is_stable(test);
        let (Some((for_cargo, for_harness)), true) =
            (selection::of(&name, &self.programs, settings), is_plain)
        else {
            return Ok(None);
        };
        let timeout = SLOW_TEST_FLOOR + 2 * TIMEOUT_FACTOR * usual;
        let (run, was_refused) = self.cargo_test(&for_cargo, &for_harness, Some(timeout))?;
        let Finished { end, output, .. } = run.finished;
        let kind = match (symptom, end) {
            _ if was_refused => return Ok(None),
            (Symptom::Hang, End::Overran(Overrun::Timeout(limit))) if limit == timeout => {
                FailureKind::RanOn(timeout)
            }
            (Symptom::Overflow, End::Exited(1..)) if overflowed_thread(&output).is_some() => {
                FailureKind::Failed
            }
            _ => return Ok(None),
        };
        Ok(Some(Failure { test, kind, output }))
    }

    /// A few others run too.
    pub fn doctests_pass(&mut self, names: &[&TestName]) -> Result<bool, Error> {
        let job = self.slot.cargo.job;
        let edited = &job.version.catalog.get(self.mutant).0.name;
        let filter = |name: &&TestName| match name.part {
            // The end of its name, unless the edit may have moved it to another line.
            TestPart::Doctest { line, .. } if name.file != *edited => {
                Some(vec![format!("{line})")])
            }
            _ => Some(selection::of(name, &[], &job.settings)?.1),
        };
        let Some(filters) = names.iter().map(filter).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        let (run, was_refused) = self.cargo_test(&["--doc".into()], &filters.concat(), None)?;
        let has_run_them = announced_counts(&run.finished.output).sum::<usize>() >= names.len();
        Ok(run.finished.succeeded() && has_run_them && !was_refused)
    }

    /// A stable test that has failed with the mutant, if `cargo test` has had one such in every run.
    pub fn failing_in_turn(&self) -> Option<TestId> {
        let stable = |run: &Vec<TestId>| run.iter().copied().find(|it| self.health.is_stable(*it));
        self.failed_of_all.iter().map(stable).collect::<Option<Vec<_>>>()?.pop()
    }

    fn build(&mut self, subject: Subject) -> Result<(), Error> {
        if std::mem::replace(&mut self.built, subject) == subject {
            return Ok(());
        } else if subject == Subject::Unmutated {
            self.slot.leave(self.mutant)?;
            return match self.part {
                Some(part) if self.slot.build_unmutated_part(from_ref(&part.run))?.compiled => {
                    Ok(())
                }
                _ => self.slot.build_unmutated().map(drop),
            };
        } else if let Some(part) = self.part
            && self.slot.build_part(self.mutant, from_ref(&part.run), self.permit)?.is_some()
        {
            return Ok(());
        }
        match self.slot.build_mutant(self.mutant, self.permit)? {
            Compiled::Yes(_) => Ok(()),
            Compiled::No(verdict) => {
                let why = verdict.output.or(verdict.reason).unwrap_or_default();
                Err(Error::SelfCheck(format!("a mutant that built once no longer does:\n{why}")))
            }
        }
    }

    /// With whether the sandbox has refused it anything that it does not refuse with no mutant.
    fn cargo_test(
        &mut self,
        for_cargo: &[String],
        for_harness: &[String],
        short: Option<Duration>,
    ) -> Result<(TestRun, bool), Error> {
        let UnmutatedRun { access, elapsed, peak_memory, of_withheld, refused, .. } =
            &self.tests.unmutated;
        let given = self.slot.cargo.job.settings.timeout;
        let timeout = given.or(short).unwrap_or(TIMEOUT_FLOOR + TIMEOUT_FACTOR * *elapsed);
        let limits = Limits {
            // A doctest is compiled within its run.
            is_timeout_for_each: given.is_some()
                || (short.is_some() && for_cargo.iter().any(|it| it == "--doc")),
            ..limits::for_test(timeout, *peak_memory)
        };
        let (programs, arguments, permit) = (&self.programs, (for_cargo, for_harness), self.permit);
        let run = self.slot.test(TestOrder {
            programs,
            arguments,
            access,
            limits,
            is_unmutated: false,
            permit,
        })?;
        let new = &(&run.finished.needs - of_withheld) - refused;
        self.refused.extend(new.iter().cloned());
        Ok((run, !new.is_empty()))
    }

    /// The first run ends with the first program that fails, as `cargo test` does.
    fn run_all(&mut self, test: TestId) -> Result<Run, Error> {
        let is_first = !std::mem::replace(&mut self.has_run, true);
        let mut for_cargo = match self.part {
            Some(part) => vec![part.run.clone()],
            None => self.slot.cargo.job.settings.targets.arguments(),
        };
        if !is_first {
            for_cargo.push("--no-fail-fast".into());
        }
        let (run, was_refused) =
            self.cargo_test(&for_cargo, &self.tests.unmutated.arguments, None)?;
        let has_stopped_early = is_first && !run.finished.succeeded();
        let mut run = self.account_for(run, test);
        if self.built == Subject::Mutant {
            self.failed_of_all.push(run.failures.iter().map(|failure| failure.test).collect());
        }
        // A test that fails may not be the one that was refused, which its run alone then shows.
        if was_refused && test != self.all {
            run.failures.clear();
        }
        if was_refused {
            run.failures.push(refusal(test));
        }
        let ended = run.failures.iter().filter(|failure| failure.kind == FailureKind::Failed);
        self.ended_together.extend(ended.map(|failure| failure.test));
        Ok(Run { is_cut_short: run.is_cut_short || has_stopped_early, ..run })
    }

    /// `None` if it cannot be asked for by name, or if only all the tests together can tell.
    fn run_alone(&mut self, test: TestId, subject: Subject) -> Result<Option<Run>, Error> {
        let known = locked(&self.tests.alone).get(&test).copied();
        let is_possible =
            known != Some(Alone::NeedsTheOthers) && !self.only_together.contains(&test);
        let selected =
            selection::of(&self.health.name(test), &self.programs, &self.slot.cargo.job.settings);
        let (Some((for_cargo, for_harness)), true) = (selected, is_possible) else {
            return Ok(None);
        };
        let (run, was_refused) = self.cargo_test(&for_cargo, &for_harness, None)?;
        let mut run = self.account_for(run, test);
        if was_refused {
            return Ok(Some(Run { failures: vec![refusal(test)], ..run }));
        }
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
            (Subject::Mutant, true) => {
                self.failed_alone.push(test);
                return Ok(Some(run));
            }
            (Subject::Unmutated, true) => return Ok(Some(run)),
        }
        Ok(None)
    }

    fn account_for(&self, TestRun { finished, failed }: TestRun, asked_for: TestId) -> Run {
        let overrun = match finished.end {
            End::Overran(overrun) => Some(FailureKind::Overran(overrun)),
            _ => None,
        };
        let failure = |(at, name): (usize, &TestName)| Failure {
            test: self.health.named(name),
            kind: match overrun {
                Some(kind) if at + 1 == failed.len() => kind,
                _ => FailureKind::Failed,
            },
            output: finished.output.clone(),
        };
        let mut failures = Vec::from_iter(failed.iter().enumerate().map(failure));
        let TestName { file, part } = self.health.name(asked_for);
        if part == TestPart::Together {
            let is_of_it = |it: &&mut Failure| {
                self.health.is_stable(it.test) && self.health.name(it.test).file == file
            };
            failures.iter_mut().filter(is_of_it).for_each(|it| it.test = asked_for);
            failures.retain(|it| it.test == asked_for);
            failures.truncate(1);
        }
        Run { failures, is_cut_short: overrun.is_some(), elapsed: finished.elapsed }
    }
}

fn refusal(test: TestId) -> Failure {
    Failure { test, kind: FailureKind::Refused, output: String::new() }
}

impl TestRunner for RebuildRunner<'_, '_> {
    fn run(&mut self, tests: &[TestId], subject: Subject, _seed: u32) -> Result<Run, Error> {
        self.build(subject)?;
        self.run_alone(tests[0], subject)?.map_or_else(|| self.run_all(tests[0]), Ok)
    }

    fn traits(&self, test: TestId) -> Traits {
        let unmutated = &self.tests.unmutated;
        let cost = match locked(&self.tests.alone).get(&test) {
            Some(Alone::Passes(cost)) => *cost,
            None if !matches!(
                self.health.name(test).part,
                TestPart::Program | TestPart::Together
            ) =>
            {
                ONE_TEST.max(unmutated.elapsed / 20)
            }
            _ => unmutated.elapsed,
        };
        Traits {
            cost,
            unmutated_setup: self.build_time,
            depends_on_the_moment: self.slot.cargo.sandbox.may_share(&unmutated.access),
            part_of: if test == self.tests.all { None } else { Some(self.tests.all) },
            ..Traits::default()
        }
    }
}
