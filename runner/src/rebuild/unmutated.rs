//! Plain `cargo test` with no mutant: it has to pass, and it sets the terms for those with one.

use std::{collections::BTreeSet, time::Duration};

use super::{
    failures::ALL_TESTS,
    pins,
    slot::{ONE_THREAD, Slot, TestOrder, TestRun},
};
use crate::{
    cache::inputs::Reader,
    cargo::{test_args, transcript::announced_counts},
    error::{Error, check_disk},
    limits::{DEAR, Limits, Overrun, PATIENCE},
    nextest,
    os::{plan::Observed, process::End},
    policy::health::{Health, Stability},
    sandbox::{access::Access, fit::Attempt},
    schedule::Permit,
    task::Task,
    tree::{restore::TreeRestorer, scratch::Tree},
    verdicts::excerpt,
};

/// A suite that is quicker than this is run several times, to find its flaky tests.
const QUICK: Duration = Duration::from_secs(5);
const TRIES: usize = 3;

pub(crate) struct UnmutatedRun {
    pub access: Access,
    /// The tests that keep it from being any stronger.
    pub needing_the_access: Vec<String>,
    pub elapsed: Duration,
    pub peak_memory: u64,
    /// A test builds something of its own in the build folder.
    pub needs_warm_up: bool,
}

pub(super) fn prove(
    task: Task,
    health: &Health,
    slot: &mut Slot,
    permit: &Permit,
) -> Result<UnmutatedRun, Error> {
    let programs = slot.programs(&slot.build_unmutated()?);
    let clock = task.job.settings.timeout.unwrap_or(PATIENCE);
    let limits = Limits { clock: Some(clock), is_clock_for_each: true, ..Limits::default() };
    let arguments = test_args::for_running(&task.job.settings.test_args);
    let for_cargo = [task.job.settings.targets.arguments(), vec!["--no-fail-fast".into()]].concat();
    let test = |slot: &Slot, access: &Access, arguments: &[String]| {
        let arguments = (&for_cargo[..], arguments);
        let run = slot.test(TestOrder {
            programs: &programs,
            arguments,
            access,
            limits,
            observes: true,
            permit,
        })?;
        task.cache.inputs.add(Reader::Test, &slot.tree, &run.finished.seen);
        Ok::<_, Error>(run)
    };

    // A flaky test must not cost the others their sandbox, so only one that always fails counts.
    let mut always_failing: Option<Vec<String>> = None;
    let fit = task.sandbox.fit(
        task.sandbox.strongest(),
        &TreeRestorer::of_own(&slot.tree),
        |access| {
            let run = test(slot, access, &arguments)?;
            let mut always = always_failing.clone().unwrap_or_else(|| run.failed.clone());
            always.retain(|name| run.failed.contains(name));
            let has_passed = always.is_empty();
            if !has_passed {
                always_failing = Some(always);
            }
            let is_dear = run.finished.elapsed > DEAR || has_hung(&run);
            Ok(Attempt { has_passed, is_dear, seen: run.finished.seen.clone(), result: run })
        },
    )?;
    let (access, mut runs, mut needing_the_access) = (fit.access, fit.failed, Vec::new());
    let mut needs_warm_up = false;
    if let Some(passed) = fit.passed {
        if !fit.is_flaky {
            needing_the_access = failing_in_all(&std::mem::take(&mut runs));
        }
        needs_warm_up = builds_in(&slot.tree, &passed.finished.seen);
        // The switch engine has already looked for flaky tests, if it has recorded any.
        let is_first_look = health.listed().is_empty() && passed.finished.elapsed < QUICK;
        let repeats = if is_first_look || !passed.failed.is_empty() { TRIES - 1 } else { 0 };
        runs.push(passed);
        for _ in 0..repeats {
            runs.push(test(slot, &access, &arguments)?);
        }
    }
    task.cache.inputs.keep()?;

    let Some(usual) = runs.last() else {
        return Err(Error::Internal("no test run could be set up".into()));
    };
    let broken = failing_in_all(&runs);
    if !broken.is_empty() && !task.job.tolerates_failures {
        slot.tree.check_whole()?;
        check_disk(&usual.finished.output)?;
        if has_hung(usual) {
            let serial = [test_args::for_choosing(&arguments), vec![ONE_THREAD.into()]].concat();
            let names =
                Some(test(slot, &access, &serial)?.failed).filter(|names| !names.is_empty());
            let output =
                format!("It did not end, and has a clock of {clock:?}, which `--timeout` sets.");
            return Err(Error::TestsFail { names: names.unwrap_or(broken), output });
        }
        return Err(Error::TestsFail {
            names: broken,
            output: why_tests_failed(&usual.finished.output),
        });
    }
    let counts: Vec<usize> = announced_counts(&usual.finished.output).collect();
    let is_all_listed =
        counts.len() >= programs.len() && task.packages.tested == task.packages.built;
    let has_run_none = (is_all_listed && counts.iter().all(|count| *count == 0))
        || nextest::transcript::announced_count(&usual.finished.output) == Some(0);
    if has_run_none && !task.job.tolerates_failures {
        test_args::check_none_expected(&arguments)?;
    }
    for name in runs.iter().flat_map(|run| &run.failed).collect::<BTreeSet<_>>() {
        let stability = if broken.contains(name) { Stability::Broken } else { Stability::Unstable };
        health.set_aside(health.named(name), stability);
    }
    runs.iter().for_each(|_| health.note_control(health.named(ALL_TESTS)));
    pins::set_aside(task, health, slot, |slot| test(slot, &access, &arguments))?;
    if needing_the_access.is_empty() {
        needing_the_access.push(ALL_TESTS.to_owned());
    }
    let (elapsed, peak_memory) = (usual.finished.elapsed, usual.finished.peak_memory);
    Ok(UnmutatedRun { access, needing_the_access, elapsed, peak_memory, needs_warm_up })
}

fn has_hung(run: &TestRun) -> bool {
    matches!(run.finished.end, End::Overran(Overrun::Clock(_) | Overrun::Deadlock))
}

fn failing_in_all(runs: &[TestRun]) -> Vec<String> {
    let first = runs.first().into_iter().flat_map(|run| &run.failed);
    first.filter(|name| runs.iter().all(|run| run.failed.contains(name))).cloned().collect()
}

fn builds_in(tree: &Tree, seen: &Observed) -> bool {
    let mut in_target = seen.created_in.iter().filter(|folder| folder.starts_with(tree.target()));
    let for_tests = tree.test_folders();
    !seen.compiled.is_empty()
        && in_target.any(|folder| !for_tests.iter().any(|it| folder.starts_with(it)))
}

/// The first failing test's own words, or else the end of all that was printed.
fn why_tests_failed(output: &str) -> String {
    let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(1500))..];
    excerpt(output).filter(|_| output.contains("\n---- ")).unwrap_or_else(|| tail.trim().to_owned())
}
