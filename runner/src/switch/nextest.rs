//! The suite as nextest would run it. It is run once with a stand-in for each test, so its own
//! filters, setup scripts and variables decide, and each test is then a program of its own.

use std::{collections::HashMap, process::Command};

use camino::Utf8Path;

use super::{
    gather::{program, whole},
    suite::{Kind, Suite, Test},
};
use crate::{
    cargo::{artifacts::Built, command, test_args},
    error::{At, Error},
    nextest::{time_limits::TimeLimits, transcript},
    os::process::{Finished, set_temporary},
    shim::{
        capture::{self, Capture},
        orders::Orders,
    },
    task::Task,
    tree::scratch::Tree,
};

/// What the setup scripts leave in their temporary folder has to stay for the tests.
pub(super) fn capture(task: Task, mut nextest: Command) -> Result<Finished, Error> {
    let folder = task.session.new_folder()?;
    command::run_unconfined(
        task,
        set_temporary(&mut nextest, &folder),
        &folder.join("stdout"),
        true,
    )
}

/// Why its tests cannot be run one by one in this build, if they cannot.
pub(super) fn obstacle(built: &Built, run: &Finished, captures: &[Capture]) -> Option<String> {
    let programs = built.artifacts.iter().filter(|it| it.target.is_bin() && !it.profile.test);
    let mut programs = programs.filter_map(|it| it.executable.as_ref());
    if !run.succeeded() {
        let error = run.output.lines().find(|line| line.starts_with("error"));
        Some(format!("nextest says: {}", error.unwrap_or("nothing")))
    } else if transcript::announced_count(&run.output) != Some(captures.len()) {
        Some(
            "nextest runs a test behind a wrapper script, where no mutant can be switched on"
                .into(),
        )
    } else if programs.any(|path| run.seen.read.contains(path)) {
        Some(
            "a setup script runs the project's own program, which has to have the mutant too"
                .into(),
        )
    } else {
        None
    }
}

pub(super) fn read(captures: &Utf8Path) -> Result<Vec<Capture>, Error> {
    let mut all = capture::read_all(captures.as_ref()).at(captures)?;
    all.sort_by(|a, b| (&a.program, &a.arguments).cmp(&(&b.program, &b.arguments)));
    Ok(all)
}

pub(super) fn gather(
    task: Task,
    tree: &Tree,
    orders: &Orders,
    built: &Built,
    captures: Vec<Capture>,
) -> Result<Suite, Error> {
    if captures.is_empty() && !task.job.tolerates_failures {
        test_args::check_none_expected(&task.job.settings.test_args)?;
    }
    let profile = captures.first().and_then(|it| variable(it, "NEXTEST_PROFILE"));
    let limits = TimeLimits::read(task, tree, orders, profile.unwrap_or("default"))?;
    let known: Vec<_> = built.test_programs(task.job.project, tree).collect();
    let (mut suite, mut facts) = (Suite::default(), HashMap::new());
    for mut capture in captures {
        let path = capture.program.clone();
        let of = known.iter().find(|it| it.path.as_std_path().file_name() == path.file_name());
        let name = capture.arguments.iter().skip_while(|it| *it != "--exact").nth(1).cloned();
        let Some((of, name)) = of.zip(name) else {
            return Err(Error::SelfCheck(format!(
                "nextest ran {path:?}, and what that is is not known"
            )));
        };
        if !task.packages.tested.contains(of.package) {
            continue;
        }
        let attempts = variable(&capture, "NEXTEST_TOTAL_ATTEMPTS").and_then(|it| it.parse().ok());
        let has_harness = facts
            .get(&path)
            .map_or_else(|| task.job.project.has_harness(of.package, of.target), |(it, _)| *it);
        if has_harness {
            capture.arguments = test_args::for_choosing(&capture.arguments);
            capture.arguments.retain(|it| *it != "--exact" && *it != name);
        }
        let kind = if has_harness { Kind::Harness } else { Kind::Custom };
        let mut program = program(task, capture, of.package, of.label.clone(), kind);
        let has_runtime =
            facts.entry(path).or_insert_with(|| (has_harness, program.has_runtime())).1;
        (program.has_runtime, program.is_retried) = (has_runtime.into(), attempts.unwrap_or(1) > 1);
        suite.tests.push(Test {
            clock: limits.of(&transcript::binary_id(of.package, of.target), &name),
            filters: vec![name.clone()],
            ..whole(format!("{}: {name}", of.label), suite.programs.len())
        });
        suite.programs.push(program);
    }
    Ok(suite)
}

fn variable<'c>(capture: &'c Capture, name: &str) -> Option<&'c str> {
    capture.variables.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
}
