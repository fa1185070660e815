//! Plain `cargo test` with no mutant. It has to pass.

use std::{collections::BTreeSet, time::Duration};

use model::TestName;
use sandbox::{Access, End, Fit, Level, Limits, Observed, Overrun, Permit, Tree};

use super::{
    failures::all_tests,
    pins, selection,
    slot::{ONE_THREAD, Slot, TestOrder, TestRun},
    terms::UnmutatedRun,
};
use crate::{
    cache::inputs::Reader,
    cargo::{command::Cargo, test_args, transcript::announced_counts},
    error::Error,
    limits::{self, MAX_WAIT, SLOW_TEST},
    nextest,
    policy::stability::{Health, Stability},
    withheld::Withheld,
    wording::excerpt,
};

/// A suite that is quicker than this is run several times, to find its flaky tests.
const QUICK: Duration = Duration::from_secs(5);
const TRIES: usize = 3;

pub(super) fn prove(
    cargo: &Cargo,
    health: &Health,
    withheld: &[Withheld],
    slot: &mut Slot,
    permit: &Permit,
) -> Result<UnmutatedRun, Error> {
    let (job, programs) = (cargo.job, slot.programs(&slot.build_unmutated()?));
    let (mut terms, timeout) =
        (UnmutatedRun::without(job, withheld), job.settings.timeout.unwrap_or(MAX_WAIT));
    let limits = Limits { is_timeout_for_each: true, ..limits::only(timeout) };
    let for_cargo = [job.settings.targets.arguments(), vec!["--no-fail-fast".into()]].concat();
    let test = |slot: &Slot, access: &Access, for_harness: &[String]| {
        let arguments = (&for_cargo[..], for_harness);
        let mut run = slot.test(TestOrder {
            programs: &programs,
            arguments,
            access,
            limits,
            is_unmutated: true,
            permit,
        })?;
        job.note_reads(Reader::Test, &slot.tree, &run.finished.seen)?;
        run.failed.retain(|name| withheld.iter().all(|test| test.name != *name));
        Ok::<_, Error>(run)
    };

    // A flaky test must not cost the others their set-up, so only one that always fails counts.
    let mut always_failing: Option<Vec<TestName>> = None;
    let fit = cargo.sandbox.fit(Access::LEAST, |access| {
        let mut run = test(slot, access, &terms.arguments)?;
        terms.refused.extend(&std::mem::take(&mut run.finished.needs) - &terms.of_withheld);
        let mut always = always_failing.clone().unwrap_or_else(|| run.failed.clone());
        always.retain(|name| run.failed.contains(name));
        // A test that is refused something fails for that reason, for all that is known.
        let has_passed = always.is_empty() || !terms.refused.is_empty();
        if !has_passed {
            always_failing = Some(always);
        }
        let mut attempt = cargo.sandbox.attempt(&slot.tree, &run.finished, has_passed, ());
        attempt.is_slow = run.finished.elapsed > SLOW_TEST || has_hung(&run);
        Ok::<_, Error>(attempt.with(run))
    })?;
    let mut runs = Vec::new();
    match fit {
        Fit::Passes { access, result, is_flaky } => {
            // The record has already looked for flaky tests, if it has any.
            let is_first_look = health.listed().is_empty() && result.finished.elapsed < QUICK;
            let repeats = if is_first_look || !result.failed.is_empty() { TRIES - 1 } else { 0 };
            terms.needs_warm_up = builds_in(&slot.tree, &result.finished.seen);
            for name in always_failing.iter().flatten() {
                if is_flaky {
                    health.set_aside_by_chance(health.named(name));
                }
            }
            terms.access = access;
            runs.push(result);
            for _ in 0..repeats {
                runs.push(test(slot, &terms.access, &terms.arguments)?);
            }
        }
        Fit::Fails { results, .. } => runs = results,
        Fit::Needs(_) => {}
    }
    job.cache.inputs.keep()?;

    let Some(usual) = runs.last() else {
        return Err(Error::Internal("no test run could be set up".into()));
    };
    let broken = failing_in_all(&runs);
    if !broken.is_empty() && !job.version.is_base && terms.refused.is_empty() {
        slot.tree.check_whole()?;
        if has_hung(usual) {
            let serial =
                [test_args::for_choosing(&terms.arguments), vec![ONE_THREAD.into()]].concat();
            let named = test(slot, &terms.access, &serial)?.failed;
            let output = format!("It did not end within {timeout:?}, which `--timeout` sets.");
            return Err(Error::TestsFail {
                names: if named.is_empty() { broken } else { named },
                output,
            });
        }
        let mut output = why_tests_failed(&usual.finished.output);
        if cargo.sandbox.level() != Level::None {
            output += "\n\nIf it passes under plain `cargo test`, it needs more than the sandbox gives. `-- --skip NAME` leaves it out.";
        }
        return Err(Error::TestsFail { names: broken, output });
    }
    let counts: Vec<usize> = announced_counts(&usual.finished.output).collect();
    let is_all_listed =
        counts.len() >= programs.len() && cargo.packages.tested == cargo.packages.built;
    let has_run_none = (is_all_listed && counts.iter().all(|count| *count == 0))
        || nextest::transcript::announced_count(&usual.finished.output) == Some(0);
    if has_run_none && !job.version.is_base && withheld.is_empty() {
        test_args::check_none_expected(&terms.arguments)?;
    }
    let always = if terms.refused.is_empty() { Stability::Broken } else { Stability::Withheld };
    for name in runs.iter().flat_map(|run| &run.failed).collect::<BTreeSet<_>>() {
        if broken.contains(name) {
            health.set_aside(health.named(name), always);
        } else {
            health.set_aside_by_chance(health.named(name));
        }
    }
    runs.iter().for_each(|_| health.note_unmutated_pass(health.named(&all_tests())));
    pins::set_aside(job, health, slot, |slot| test(slot, &terms.access, &terms.arguments))?;
    Ok(UnmutatedRun {
        elapsed: usual.finished.elapsed,
        peak_memory: usual.finished.peak_memory,
        ..terms
    })
}

/// One test, to be run with no other.
pub(crate) struct Single<'t> {
    pub name: &'t TestName,
    pub access: &'t Access,
    /// The argument that has cargo build its program.
    pub selection: String,
}

pub(super) fn pass_alone(slot: &Slot, permit: &Permit, tests: &[Single]) -> Result<bool, Error> {
    for Single { name, access, selection } in tests {
        let built = slot.build_unmutated_part(std::slice::from_ref(selection))?;
        let programs = &slot.programs(&built);
        let Some((for_cargo, for_harness)) =
            selection::of(name, programs, &slot.cargo.job.settings)
        else {
            return Ok(false);
        };
        let (arguments, limits) = ((&for_cargo[..], &for_harness[..]), limits::only(MAX_WAIT));
        let order = TestOrder { programs, arguments, access, limits, is_unmutated: true, permit };
        if !slot.test(order)?.finished.succeeded() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_hung(run: &TestRun) -> bool {
    matches!(run.finished.end, End::Overran(Overrun::Timeout(_) | Overrun::Deadlock))
}

fn failing_in_all(runs: &[TestRun]) -> Vec<TestName> {
    let first = runs.first().into_iter().flat_map(|run| &run.failed);
    first.filter(|name| runs.iter().all(|run| run.failed.contains(name))).cloned().collect()
}

/// `tmp` is for the tests' own files.
fn builds_in(tree: &Tree, seen: &Observed) -> bool {
    let outputs = [&tree.output, &tree.own_output];
    let mut made =
        seen.created.iter().flat_map(|path| outputs.map(|it| path.strip_prefix(it).ok())).flatten();
    !seen.compiled.is_empty() && made.any(|below| !below.iter().take(2).any(|name| name == "tmp"))
}

/// The first failing test's own words, or else the end of what its program printed.
fn why_tests_failed(output: &str) -> String {
    let output = output.split("\nerror: test failed").next().unwrap_or(output);
    let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(1500))..];
    let own_words = if output.contains("\n---- ") { excerpt(output) } else { None };
    own_words.unwrap_or_else(|| tail.trim().to_owned())
}
