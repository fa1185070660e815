//! One mutant's verdict: its tests in the order given, up to the first that it makes fail.

use super::{
    confirm::{Suspicion, confirm_kill},
    health::{Health, Stability},
    runs::{Failure, FailureKind, Subject, TestId, TestRunner},
};
use crate::error::Error;

/// The most tests that are asked for in one run.
pub(crate) const LARGEST_BATCH: usize = 32;
/// A test that is set aside has to fail this often in a row to be worth a mention.
const UNSTABLE_TRIES: u32 = 12;
/// The same for failures that take a whole clock, and for runs that such a test cuts short.
const SLOW_TRIES: u32 = 3;

#[derive(Debug, PartialEq)]
pub(crate) enum Judgement {
    Detected(Failure),
    Survived,
    /// This test is set aside, and no other test failed.
    OnlyUnstableFails(TestId),
    /// This test is set aside, and so is every other that reaches the mutant.
    OnlyUnstableReaches(TestId),
    /// Only a rebuild can tell.
    CannotVouch,
}

/// The tests that a verdict rests on. It falls if they are set aside.
#[derive(Clone, Debug, Default)]
pub(crate) enum Basis {
    #[default]
    None,
    Killer(TestId),
    /// Any one of them is enough.
    Witnesses(Vec<TestId>),
}

impl Basis {
    pub fn of(judgement: &Judgement, reaching: &[TestId], health: &Health) -> Basis {
        match judgement {
            Judgement::Detected(failure) => Basis::Killer(failure.test),
            Judgement::Survived if !reaching.is_empty() => {
                let witnesses = reaching.iter().copied().filter(|test| health.is_witness(*test));
                Basis::Witnesses(witnesses.take(4).collect())
            }
            _ => Basis::None,
        }
    }

    pub fn holds(&self, health: &Health) -> bool {
        match self {
            Basis::None => true,
            Basis::Killer(test) => health.is_steady(*test),
            Basis::Witnesses(tests) => tests.iter().any(|test| health.is_witness(*test)),
        }
    }
}

/// `candidates` are those of the `reaching` tests that could notice the mutant.
pub(crate) fn judge(
    runner: &mut impl TestRunner,
    health: &Health,
    candidates: &[TestId],
    reaching: &[TestId],
) -> Result<Judgement, Error> {
    let (steady, mut set_aside): (Vec<_>, Vec<_>) =
        candidates.iter().partition(|test| health.is_steady(**test));
    let (mut rest, mut most) = (&steady[..], 1);
    while !rest.is_empty() {
        let (batch, later) = rest.split_at(runner.batch_length(rest, most));
        (rest, most) = (later, (4 * most).min(LARGEST_BATCH));
        if let Some(judgement) = try_batch(runner, health, batch, &mut set_aside)? {
            return Ok(judgement);
        }
    }
    set_aside.sort();
    set_aside.dedup();
    set_aside
        .retain(|it| !matches!(health.stability(*it), Stability::Broken | Stability::PinsText));
    for test in set_aside {
        if always_fails(runner, test)? {
            return Ok(Judgement::OnlyUnstableFails(test));
        }
    }
    Ok(match reaching.first() {
        Some(test) if !reaching.iter().any(|test| health.is_witness(*test)) => {
            Judgement::OnlyUnstableReaches(*test)
        }
        _ => Judgement::Survived,
    })
}

/// `None` if every steady test of the batch passes. Others that fail are added to `set_aside`.
fn try_batch(
    runner: &mut impl TestRunner,
    health: &Health,
    batch: &[TestId],
    set_aside: &mut Vec<TestId>,
) -> Result<Option<Judgement>, Error> {
    let mut blocker = batch[0];
    for _ in 0..SLOW_TRIES {
        let run = runner.run(batch, Subject::Mutant, 0)?;
        if run.failures.is_empty() && !run.is_cut_short {
            let unseeded = batch.iter().filter(|test| !runner.traits(**test).is_seeded);
            unseeded.for_each(|test| health.note_pass_with_mutant(*test));
            return Ok(None);
        }
        for failure in run.failures {
            blocker = failure.test;
            let suspicion =
                Suspicion { was_alone: batch == [blocker], failure, elapsed: run.elapsed };
            let is_steady = health.is_steady(blocker);
            match is_steady.then(|| confirm_kill(runner, health, suspicion)).transpose()?.flatten()
            {
                Some(kill) if kill.kind == FailureKind::CannotVouch => {
                    return Ok(Some(Judgement::CannotVouch));
                }
                Some(kill) => return Ok(Some(Judgement::Detected(kill))),
                None => set_aside.extend(Some(blocker).filter(|test| !health.is_steady(*test))),
            }
        }
        if !run.is_cut_short {
            return Ok(None);
        }
        if batch.len() > 1 {
            let mut singly = batch.chunks(1).map(|one| try_batch(runner, health, one, set_aside));
            return singly.find_map(Result::transpose).transpose();
        }
    }
    // Each time, a test that does not count kept the others from running.
    Ok(Some(Judgement::OnlyUnstableFails(blocker)))
}

fn always_fails(runner: &mut impl TestRunner, test: TestId) -> Result<bool, Error> {
    for seed in 0..UNSTABLE_TRIES {
        match runner.run(&[test], Subject::Mutant, seed)?.failure_of(test).map(|f| f.kind) {
            None => return Ok(false),
            Some(FailureKind::Overran(_)) if seed + 1 >= SLOW_TRIES => break,
            Some(_) => {}
        }
    }
    Ok(true)
}
