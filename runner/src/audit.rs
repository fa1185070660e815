//! The questions that go beyond a verdict: which tests are hollow, and who kills what. Their runs may
//! set tests aside, so [`judge_again`](crate::judge_again) has to follow.

use std::collections::{HashMap, HashSet};

use model::{Operator, Stage, Status, TestName};
use mutator::{Catalog, MutantKey, Switch, with_slashes};
use sandbox::Permit;

use crate::{
    error::Error,
    judge::switched::Judge,
    policy::{
        confirm::{Suspicion, confirm_kill},
        judge::{Judgement, judge as judge_by_policy},
        runs::{Failure, FailureKind, Subject, TestId, TestRunner},
    },
    record::{Recording, recorded::Recorded, worker::Worker},
    session::Event,
    verdicts::Verdicts,
};

/// A test none of whose own checks failed under any mutant that it reaches.
#[derive(Debug)]
pub struct HollowTest {
    pub name: TestName,
    pub mutants: usize,
    /// How many of those made it crash or hang inside the code under test.
    pub crashes: usize,
}

/// A mutant that can be switched on.
#[derive(Clone, Copy)]
struct Switched {
    key: MutantKey,
    switch: Switch,
    status: Status,
}

struct Audit<'r, 'j> {
    judge: Judge<'r, 'j>,
    mutants: Vec<Switched>,
}

/// For each detected mutant, every test that detects it.
pub fn killers(
    recording: &Recording,
    verdicts: &Verdicts,
) -> Result<Vec<(MutantKey, TestName)>, Error> {
    let audit = Audit::of(recording, verdicts)?;
    let with_tests =
        |mutant: Switched| audit.witnesses(mutant).into_iter().map(move |test| (mutant, test));
    let pairs: Vec<_> = audit.detected().flat_map(with_tests).collect();
    audit.each(&pairs, |worker, permit, &(mutant, test)| {
        let kills = audit.detects(worker, permit, mutant, &[test])?;
        Ok(if kills { Some((mutant.key, recording.health.name(test))) } else { None })
    })
}

/// The mutants that this test detects, and no other.
pub fn only_killed_by(
    recording: &Recording,
    verdicts: &Verdicts,
    name: &TestName,
) -> Result<Vec<MutantKey>, Error> {
    let audit = Audit::of(recording, verdicts)?;
    audit.each(&Vec::from_iter(audit.detected()), |worker, permit, &mutant| {
        let is_named = |test: &TestId| audit.judge.coverage.test(*test).test.name == *name;
        let (it, others): (Vec<_>, Vec<_>) =
            audit.witnesses(mutant).into_iter().partition(is_named);
        let is_alone = audit.detects(worker, permit, mutant, &it)?
            && !audit.detects(worker, permit, mutant, &others)?;
        Ok(if is_alone { Some(mutant.key) } else { None })
    })
}

/// Among the tests named in `only`, or else among all.
pub fn hollow_tests(
    recording: &Recording,
    verdicts: &Verdicts,
    only: Option<&[TestName]>,
) -> Result<Vec<HollowTest>, Error> {
    let audit = Audit::of(recording, verdicts)?;
    let (catalog, coverage) = (recording.job().version.catalog, audit.judge.coverage);
    let count = coverage.tests().count();
    let (mut reached, mut suspects) = (vec![0; count], vec![Vec::new(); count]);
    for mutant in &audit.mutants {
        coverage.reaching(mutant.switch.reach).for_each(|test| reached[test.0] += 1);
    }
    for mutant in audit.detected() {
        audit.witnesses(mutant).iter().for_each(|test| suspects[test.0].push(mutant));
    }
    let mut failures: HashMap<&TestName, Vec<&String>> = HashMap::new();
    for (killer, output) in
        verdicts.all.iter().filter_map(|it| it.killed_by.as_ref().zip(it.output.as_ref()))
    {
        failures.entry(killer).or_default().push(output);
    }
    let only = only.map(HashSet::<&TestName>::from_iter);
    let is_wanted = |(test, recorded): &(TestId, &Recorded)| {
        let is_asked_for = only.as_ref().is_none_or(|only| only.contains(&recorded.test.name));
        reached[test.0] > 0 && audit.is_stable_and_single(*test) && is_asked_for
    };
    audit.each(
        &Vec::from_iter(coverage.tests().filter(is_wanted)),
        |worker, permit, &(test, recorded)| {
            let name = &recorded.test.name;
            if failures.get(name).into_iter().flatten().any(|output| has_own_panic(catalog, output))
            {
                return Ok(None);
            }
            let crashes =
                audit.crashes_if_hollow(worker, permit, test, suspects[test.0].clone())?;
            Ok(crashes.map(|crashes| HollowTest {
                name: name.clone(),
                mutants: reached[test.0],
                crashes,
            }))
        },
    )
}

impl<'r, 'j> Audit<'r, 'j> {
    fn of(recording: &'r Recording<'j>, verdicts: &Verdicts) -> Result<Audit<'r, 'j>, Error> {
        let failed = || {
            Error::SelfCheck(
                "an audit needs the build with every mutant in it, which failed".into(),
            )
        };
        let judge = Judge::of(recording).ok_or_else(failed)?;
        let switched = |(key, verdict): (&MutantKey, &model::Verdict)| {
            let switch = judge.switched.boards[key.file].switch(key.index)?;
            let is_built =
                !matches!(verdict.status, Status::Skipped | Status::NotCompiled | Status::Unviable);
            if is_built {
                Some(Switched { key: *key, switch, status: verdict.status })
            } else {
                None
            }
        };
        Ok(Audit {
            mutants: verdicts.mutants.iter().zip(&verdicts.all).filter_map(switched).collect(),
            judge,
        })
    }

    fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&mut Worker, &Permit, &I) -> Result<Option<T>, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let job = self.judge.recording.job();
        job.session.begin(Stage::Audit, Some(items.len()));
        let found =
            Worker::pool(job, self.judge.switched, None)?.map(items, |worker, permit, item| {
                job.session.tell(Event::Advanced(None));
                work(worker, permit, item)
            });
        Ok(found?.into_iter().flatten().collect())
    }

    fn detected(&self) -> impl Iterator<Item = Switched> {
        self.mutants.iter().copied().filter(|mutant| mutant.status.is_detected())
    }

    fn is_stable_and_single(&self, test: TestId) -> bool {
        self.judge.recording.health.is_stable(test)
            && !self.judge.coverage.test(test).test.is_group()
    }

    /// The stable, single tests that could notice a mutant.
    fn witnesses(&self, mutant: Switched) -> Vec<TestId> {
        let mut tests = self.judge.coverage.candidates(mutant.key, mutant.switch);
        tests.retain(|test| self.is_stable_and_single(*test));
        tests
    }

    fn detects(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        mutant: Switched,
        tests: &[TestId],
    ) -> Result<bool, Error> {
        let runner = &mut self.judge.runner(worker, permit, mutant.switch);
        Ok(matches!(
            judge_by_policy(runner, &self.judge.recording.health, tests, &[])?,
            Judgement::Detected(_)
        ))
    }

    /// `None` if one of the mutants makes a check of the test's own fail.
    fn crashes_if_hollow(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        test: TestId,
        mut mutants: Vec<Switched>,
    ) -> Result<Option<usize>, Error> {
        let (catalog, health) =
            (self.judge.recording.job().version.catalog, &self.judge.recording.health);
        // A lost body is the likeliest to fail a check, and a hang is the slowest to try.
        mutants.sort_by_key(|it| {
            (it.status == Status::Timeout, catalog.get(it.key).1.family != Operator::Body)
        });
        let mut crashes = 0;
        for mutant in mutants {
            let runner = &mut self.judge.runner(worker, permit, mutant.switch);
            // A run that is only slow may still fail a check at its end.
            if mutant.status != Status::Timeout {
                runner.lift_step_limit();
            }
            let run = runner.run(&[test], Subject::Mutant, 0)?;
            let elapsed = run.elapsed;
            let Some(failure) = run.failure_of(test) else { continue };
            if !is_own_check(catalog, &failure) {
                crashes += 1;
            } else if confirm_kill(runner, health, Suspicion { failure, elapsed, was_alone: true })?
                .is_some()
            {
                return Ok(None);
            }
        }
        Ok(if health.is_stable(test) { Some(crashes) } else { None })
    }
}

/// A failure with no panic is a returned `Err`, or a panic that should have come.
fn is_own_check(catalog: &Catalog, Failure { kind, output, .. }: &Failure) -> bool {
    *kind == FailureKind::Failed
        && (!output.contains("panicked at")
            || output.contains("panic did not contain expected")
            || has_own_panic(catalog, output))
}

/// Whether anything panicked outside the code under test and the standard library.
fn has_own_panic(catalog: &Catalog, output: &str) -> bool {
    output.split("panicked at ").skip(1).any(|panic| {
        let (place, message) = panic.split_once(":\n").unwrap_or((panic, ""));
        let mut parts = place.rsplitn(3, ':').skip(1);
        let (line, path) =
            (parts.next().and_then(|line| line.parse().ok()), parts.next().unwrap_or_default());
        let Some((file, line)) = catalog.file(&with_slashes(path)).zip(line) else {
            return !path.starts_with("/rustc/") && !path.starts_with("library/");
        };
        let holds_line = |unit: &mutator::Unit| {
            (file.line_of(unit.body.start)..=file.line_of(unit.body.end)).contains(&line)
        };
        // A doctest's lines are not always the file's, and can seem to lie in a function.
        let text = file.text_of_line(line).unwrap_or_default();
        let is_misplaced = message.starts_with("assertion") && !text.contains("assert");
        is_misplaced
            || !file.units.iter().enumerate().any(|(at, unit)| {
                (file.entry_of(at).is_some() || unit.is_macro) && holds_line(unit)
            })
    })
}
