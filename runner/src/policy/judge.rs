//! One mutant's verdict: its tests in the order given, up to the first that it makes fail.

use std::time::Duration;

use sandbox::Overrun;

use super::{
    confirm::{Suspicion, confirm_kill, is_beyond_chance},
    runs::{Failure, FailureKind, Subject, TestId, TestRunner},
    stability::{Health, Stability},
};
use crate::error::Error;

/// The most tests that are asked for in one run.
pub(crate) const LARGEST_BATCH: usize = 64;
/// A test that is set aside has to fail this often in a row to be worth a mention.
const UNSTABLE_TRIES: u32 = 12;
/// The same for failures that take a whole timeout, and for runs that such a test cuts short.
const SLOW_TRIES: u32 = 3;
/// The first run that exceeds its step limit is let run on, once the others that do have taken this long.
const STEP_LIMIT_TIME: Duration = Duration::from_millis(100);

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
    /// No test detects it, and the sandbox has refused this one something.
    Refused(TestId),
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
            Basis::Killer(test) => health.is_stable(*test),
            Basis::Witnesses(tests) => tests.iter().any(|test| health.is_witness(*test)),
        }
    }
}

/// What the tests that gave no clear answer leave to be done, if no other detects the mutant.
#[derive(Default)]
struct Later {
    set_aside: Vec<TestId>,
    over_step_limit: Vec<Suspicion>,
    refused: Option<TestId>,
    needs_rebuild: bool,
}

/// `candidates` are those of the `reaching` tests that could notice the mutant.
pub(crate) fn judge(
    runner: &mut impl TestRunner,
    health: &Health,
    candidates: &[TestId],
    reaching: &[TestId],
) -> Result<Judgement, Error> {
    let (stable, set_aside): (Vec<_>, Vec<_>) =
        candidates.iter().partition(|test| health.is_stable(**test));
    let (mut rest, mut most, mut later) = (&stable[..], 1, Later { set_aside, ..Later::default() });
    while !rest.is_empty() {
        let batch;
        (batch, rest) = rest.split_at(runner.batch_length(rest, most));
        most = (4 * most).min(LARGEST_BATCH);
        let mut judgement = try_batch(runner, health, batch, &mut later)?;
        let spent: Duration = later.over_step_limit.iter().skip(1).map(|it| it.elapsed).sum();
        if judgement.is_none() && (rest.is_empty() || spent > STEP_LIMIT_TIME || runner.has_hung())
        {
            judgement = let_run_on(runner, health, &mut later)?;
        }
        if let Some(judgement) = judgement {
            return Ok(judgement);
        }
    }
    let Later { mut set_aside, refused, needs_rebuild, .. } = later;
    if needs_rebuild {
        return Ok(Judgement::CannotVouch);
    } else if let Some(test) = refused {
        return Ok(Judgement::Refused(test));
    }
    set_aside.sort();
    set_aside.dedup();
    set_aside.retain(|it| {
        matches!(health.stability(*it), Stability::Unstable | Stability::SeedDependent)
    });
    for test in set_aside {
        if always_fails(runner, test)? {
            return Ok(Judgement::OnlyUnstableFails(test));
        }
    }
    Ok(of_passing(health, reaching))
}

/// For a mutant with which every test passes.
pub(super) fn of_passing(health: &Health, reaching: &[TestId]) -> Judgement {
    match reaching.first() {
        Some(test) if !reaching.iter().any(|test| health.is_witness(*test)) => {
            Judgement::OnlyUnstableReaches(*test)
        }
        _ => Judgement::Survived,
    }
}

/// `None` if no stable test of the batch detects the mutant so far.
fn try_batch(
    runner: &mut impl TestRunner,
    health: &Health,
    batch: &[TestId],
    later: &mut Later,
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
            if suspicion.failure.kind == FailureKind::OverStepLimit && health.is_stable(blocker) {
                later.over_step_limit.push(suspicion);
            } else if let Some(kill) = confirmed(runner, health, suspicion, later)? {
                return Ok(Some(judgement_of(kill)));
            }
        }
        if !run.is_cut_short {
            return Ok(None);
        }
        if batch.len() > 1 {
            let mut singly = batch.chunks(1).map(|one| try_batch(runner, health, one, later));
            return singly.find_map(Result::transpose).transpose();
        }
    }
    // Each time, a test that does not count kept the others from running.
    Ok(Some(match later.refused {
        _ if later.needs_rebuild => Judgement::CannotVouch,
        Some(test) => Judgement::Refused(test),
        None => Judgement::OnlyUnstableFails(blocker),
    }))
}

/// A test that has exceeded its step limit may only be slow, and still pass.
fn let_run_on(
    runner: &mut impl TestRunner,
    health: &Health,
    later: &mut Later,
) -> Result<Option<Judgement>, Error> {
    let mut waiting = std::mem::take(&mut later.over_step_limit).into_iter();
    for Suspicion { failure: Failure { test, .. }, was_alone, .. } in waiting.by_ref() {
        if !health.is_stable(test) {
            later.set_aside.push(test);
            continue;
        }
        runner.lift_step_limit();
        let run = runner.run(&[test], Subject::Mutant, 0)?;
        let elapsed = run.elapsed;
        let Some(failure) = run.failure_of(test) else { break };
        let kill = match failure.kind {
            FailureKind::Overran(Overrun::Timeout(limit)) => {
                Failure { kind: FailureKind::RanOn(limit), ..failure }
            }
            FailureKind::CannotVouch => failure,
            _ => match confirmed(
                runner,
                health,
                Suspicion { failure, elapsed, was_alone: true },
                later,
            )? {
                Some(kill) => return Ok(Some(judgement_of(kill))),
                None => break,
            },
        };
        // With the run that exceeded the limit, it has failed twice.
        if (runner.traits(test).is_exact() && was_alone)
            || is_beyond_chance(runner, health, test, 2, false)?
        {
            return Ok(Some(judgement_of(kill)));
        }
        later.set_aside.push(test);
        break;
    }
    let mut others = waiting.map(|it| try_batch(runner, health, &[it.failure.test], later));
    others.find_map(Result::transpose).transpose()
}

/// `None` if the failure is not the mutant's doing, or says nothing.
fn confirmed(
    runner: &mut impl TestRunner,
    health: &Health,
    suspicion: Suspicion,
    later: &mut Later,
) -> Result<Option<Failure>, Error> {
    let test = suspicion.failure.test;
    let kill = if health.is_stable(test) { confirm_kill(runner, health, suspicion)? } else { None };
    match kill {
        Some(failure) if failure.kind == FailureKind::Refused => {
            later.refused = later.refused.or(Some(test))
        }
        Some(failure) if failure.kind == FailureKind::DependsOnStack => later.needs_rebuild = true,
        Some(failure) => return Ok(Some(failure)),
        None if health.is_stable(test) => {}
        None => later.set_aside.push(test),
    }
    Ok(None)
}

fn judgement_of(kill: Failure) -> Judgement {
    if kill.kind == FailureKind::CannotVouch {
        Judgement::CannotVouch
    } else {
        Judgement::Detected(kill)
    }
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
