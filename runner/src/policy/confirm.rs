//! Whether a failure is the mutant's doing.

use std::time::Duration;

use super::{
    chance::{self, Passes},
    runs::{Failure, FailureKind, Subject, TestId, TestRunner},
    stability::{Health, Stability},
};
use crate::error::Error;
use sandbox::Overrun;

/// About how long to spend on each kind of run, for a test that failed and then passed.
const DOUBT_TIME: Duration = Duration::from_secs(3);

/// A failure with the mutant that has not been confirmed.
pub(crate) struct Suspicion {
    pub failure: Failure,
    pub elapsed: Duration,
    /// No other test was in that run.
    pub was_alone: bool,
}

/// `None` if the test passes after all, or is set aside.
pub(crate) fn confirm_kill(
    runner: &mut impl TestRunner,
    health: &Health,
    Suspicion { mut failure, elapsed, was_alone }: Suspicion,
) -> Result<Option<Failure>, Error> {
    let (test, traits) = (failure.test, runner.traits(failure.test));
    let repeat = match failure.kind {
        kind if kind.says_nothing() => return Ok(Some(failure)),
        // Counted, and not timed, so a repeat would only do the same again.
        FailureKind::OverStepLimit
        | FailureKind::Loops
        | FailureKind::Overran(Overrun::Memory(_))
            if traits.is_exact() && was_alone =>
        {
            return Ok(if health.is_stable(test) { Some(failure) } else { None });
        }
        FailureKind::Failed | FailureKind::Crashed(_) if !was_alone => traits.cost,
        _ => elapsed,
    };
    // Passes with no mutant also serve the test's later kills. It is taken to have as many again.
    let shares = 2 + health.note_suspected_kill(test);
    let cost_of_passes = |count| (traits.unmutated_setup + traits.cost * count) / shares;
    let wanted = chance::failures_wanted(passes(runner, health, test), repeat, cost_of_passes);
    for failures in 1..wanted {
        match runner.run(&[test], Subject::Mutant, failures)?.failure_of(test) {
            Some(again) if again.kind.says_nothing() => {
                return Ok(Some(again));
            }
            // Its output is then that of this test alone.
            Some(again) if failures == 1 && !was_alone => failure = again,
            Some(_) => {}
            None => return settle_doubt(runner, health, failure, failures),
        }
    }
    let is_timed = matches!(failure.kind, FailureKind::Overran(Overrun::Timeout(_)));
    let stands = is_beyond_chance(runner, health, test, wanted, is_timed)?;
    Ok(if stands { Some(failure) } else { None })
}

/// Runs the test with no mutant until that many `failures` with it are no chance. With `is_timed`,
/// the machine may have stalled, so one of the passes has to come after them.
pub(super) fn is_beyond_chance(
    runner: &mut impl TestRunner,
    health: &Health,
    test: TestId,
    failures: u32,
    is_timed: bool,
) -> Result<bool, Error> {
    let mut needs_fresh_pass = runner.traits(test).depends_on_the_moment || is_timed;
    // Other workers may be adding passes too.
    while std::mem::take(&mut needs_fresh_pass)
        || chance::passes_needed(failures, passes(runner, health, test)) > 0
    {
        if !passes_unmutated(runner, health, test)? {
            return Ok(false);
        }
    }
    tracing::debug!("a kill by `{}` stands on {failures} failures", health.name(test));
    Ok(health.is_stable(test))
}

/// The test failed with the mutant, and then passed. Either it is flaky, or the mutant makes it
/// fail by chance.
fn settle_doubt(
    runner: &mut impl TestRunner,
    health: &Health,
    failure: Failure,
    mut failures: u32,
) -> Result<Option<Failure>, Error> {
    let (test, traits) = (failure.test, runner.traits(failure.test));
    tracing::debug!("`{}` failed with a mutant, and then passed", health.name(test));
    [test].into_iter().chain(traits.part_of).for_each(|test| health.note_doubt(test));
    let affordable = DOUBT_TIME.div_duration_f64(traits.cost) as u32;
    let tries = affordable.clamp(6, 20);
    // With one seed a failure repeats whatever its cause, so only runs with no mutant can tell.
    let enough = if traits.is_seeded { affordable.clamp(2 * tries, 400) } else { 2 * tries };
    // Its earlier passes count in full only where nothing but the seed tells one run from another.
    let fresh = if traits.is_seeded { 0 } else { tries };
    let wanted = enough.max(health.passes(test).unmutated + fresh);
    // Other workers may be adding passes too.
    while health.passes(test).unmutated < wanted {
        if !passes_unmutated(runner, health, test)? {
            return Ok(None);
        }
    }
    if traits.is_seeded {
        return Ok(runner.run(&[test], Subject::Mutant, 0)?.failure_of(test));
    }
    let runs = failures + 1 + tries;
    for _ in 0..tries {
        failures += u32::from(runner.run(&[test], Subject::Mutant, 0)?.failure_of(test).is_some());
    }
    let chance = chance::of_some_failures(failures, runs, passes(runner, health, test));
    tracing::debug!("it failed {failures} of {runs} runs, which has a chance of {chance:.6}");
    Ok(if failures > 2 && chance <= chance::IF_OFTEN_FAILING { Some(failure) } else { None })
}

fn passes(runner: &impl TestRunner, health: &Health, test: TestId) -> Passes {
    let own = health.passes(test);
    let whole = runner.traits(test).part_of.map(|whole| health.passes(whole)).unwrap_or_default();
    Passes {
        unmutated: own.unmutated + whole.unmutated,
        with_mutants: own.with_mutants + whole.with_mutants,
    }
}

/// Runs the test with no mutant. False if it has been set aside, by this run or another.
fn passes_unmutated(
    runner: &mut impl TestRunner,
    health: &Health,
    test: TestId,
) -> Result<bool, Error> {
    if !health.is_stable(test) {
        return Ok(false);
    }
    let (seed, is_seeded) = (health.next_seed(test), runner.traits(test).is_seeded);
    let mut fails =
        |seed| runner.run(&[test], Subject::Unmutated, seed).map(|run| run.failure_of(test));
    let Some(failure) = fails(seed)? else {
        health.note_unmutated_pass(test);
        return Ok(true);
    };
    let Failure { kind, output, .. } = failure;
    tracing::debug!("`{}` fails with no mutant ({kind:?}):\n{output}", health.name(test));
    if is_seeded && !follows_seed(0, seed, |seed| Ok(fails(seed)?.is_some()))? {
        health.set_aside(test, Stability::Unstable);
    } else if is_seeded {
        health.set_aside(test, Stability::SeedDependent);
    } else {
        health.set_aside_by_chance(test);
    }
    Ok(false)
}

/// Whether the seed alone decides if a test fails.
pub(crate) fn follows_seed(
    passing: u32,
    failing: u32,
    mut fails: impl FnMut(u32) -> Result<bool, Error>,
) -> Result<bool, Error> {
    for _ in 0..4 {
        if !fails(failing)? || fails(passing)? {
            return Ok(false);
        }
    }
    Ok(true)
}
