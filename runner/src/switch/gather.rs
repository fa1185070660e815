//! Makes the suite from what the build captured, and checks that against what cargo says it built.

use std::{collections::HashMap, sync::OnceLock};

use camino::Utf8Path;
use rayon::prelude::*;

use super::{
    doctests::{self, Example},
    suite::{Kind, Program, Suite, Test, Threads},
};
use crate::{
    cargo::{artifacts::Built, command, test_args},
    error::{At, Error},
    sandbox::unwatched::Sharing,
    shim::capture::{self, Capture},
    task::Task,
    tree::scratch::Tree,
};

pub(super) fn gather(
    task: Task,
    tree: &Tree,
    built: &Built,
    captures: &Utf8Path,
) -> Result<Suite, Error> {
    let mut suite = Suite { programs: programs(task, tree, built, captures)?, ..Suite::default() };
    let lists = suite.programs.par_iter().map(|program| list(task, program));
    for (at, names) in lists.collect::<Result<Vec<_>, _>>()?.into_iter().enumerate() {
        let program = &mut suite.programs[at];
        let Some(names) = names else {
            program.kind = Kind::Custom;
            suite.tests.push(whole(program.label.clone(), at));
            continue;
        };
        program.arguments.retain(|argument| test_args::is_about_ignored(argument));
        let test = |name: String| Test {
            name: format!("{}: {name}", program.label),
            filters: vec![name],
            ..whole(String::new(), at)
        };
        suite.tests.extend(names.into_iter().map(test));
    }
    let mut chosen = suite.tests.len();
    for package in task.packages.tested.iter().filter(|_| task.job.settings.doctests) {
        chosen += add_doctests(&mut suite, task, package, &captures.join(package))?;
    }
    if chosen == 0 && task.packages.tested == task.packages.built && !task.job.tolerates_failures {
        test_args::check_none_expected(&task.job.settings.test_args)?;
    }
    Ok(suite)
}

/// In the order in which cargo ran them.
fn programs(
    task: Task,
    tree: &Tree,
    built: &Built,
    captures: &Utf8Path,
) -> Result<Vec<Program>, Error> {
    let mut expected: Vec<_> = built.test_programs(task.job.project, tree).collect();
    let mut programs = Vec::new();
    for capture in capture::read_all(captures.as_ref()).at(captures)? {
        let path = &capture.program;
        let Some(at) =
            expected.iter().position(|it| it.path.as_std_path().file_name() == path.file_name())
        else {
            return Err(Error::SelfCheck(format!(
                "cargo ran {path:?}, and did not say what that is"
            )));
        };
        let known = expected.swap_remove(at);
        if task.packages.tested.contains(known.package) {
            let has_harness = task.job.project.has_harness(known.package, known.target);
            let kind = if has_harness { Kind::Harness } else { Kind::Custom };
            programs.push(program(task, capture, known.package, known.label, kind));
        }
    }
    match expected.first() {
        None => Ok(programs),
        Some(missed) => Err(Error::SelfCheck(format!(
            "cargo built the tests of {}, and they were not seen to run. Try `--engine rebuild`",
            missed.label
        ))),
    }
}

/// Gives how many rustdoc chose.
fn add_doctests(
    suite: &mut Suite,
    task: Task,
    package: &str,
    folder: &Utf8Path,
) -> Result<usize, Error> {
    let Some(doctests) = doctests::read(package, folder)? else {
        // An older cargo runs none for another target.
        if task.job.project.has_doctests(package) && !task.job.toolchain.is_cross {
            return Err(Error::SelfCheck(format!(
                "the doctests of `{package}` were not seen to run. Use `--no-doctests` or `--engine rebuild`"
            )));
        }
        return Ok(0);
    };
    suite.broken.extend(doctests.broken);
    // Merged doctests are one file under many names.
    let mut has_runtime = HashMap::new();
    for Example { name, capture, should_panic } in doctests.examples {
        let label = name.split(": ").next().unwrap_or_default().to_owned();
        let mut program = program(task, capture, package, label, Kind::Doctest { should_panic });
        let known = has_runtime.entry(program.path.clone());
        program.has_runtime = (*known.or_insert_with(|| program.has_runtime())).into();
        suite.tests.push(whole(name, suite.programs.len()));
        suite.programs.push(program);
    }
    Ok(doctests.count)
}

pub(super) fn whole(name: String, program: usize) -> Test {
    Test { name, program, filters: Vec::new(), threads: Threads::One, clock: None }
}

pub(super) fn program(
    task: Task,
    capture: Capture,
    package: &str,
    label: String,
    kind: Kind,
) -> Program {
    let Capture { program: path, arguments, directory, mut variables, .. } = capture;
    let runner = task.job.toolchain.runner_variable();
    let is_for_capture = |name: &str| {
        name == runner || (matches!(kind, Kind::Doctest { .. }) && name == "RUST_TEST_THREADS")
    };
    variables.retain(|(name, value)| {
        !is_for_capture(name) && std::env::var(name).ok().as_ref() != Some(value)
    });
    let (package, has_runtime) = (package.to_owned(), OnceLock::new());
    Program {
        package,
        label,
        kind,
        path,
        arguments,
        directory,
        variables,
        has_runtime,
        is_retried: false,
        sharing: Sharing::Possible,
        seen: Default::default(),
    }
}

/// The names of a program's tests. `None` if it is one test, or does not list them all.
fn list(task: Task, program: &Program) -> Result<Option<Vec<String>>, Error> {
    if program.kind != Kind::Harness {
        return Ok(None);
    }
    let mut lister = program.command(task.job.toolchain, &task.session.new_folder()?);
    lister.args(&program.arguments).arg("--list");
    Ok(command::answer(task, &lister)?.as_deref().and_then(names_in))
}

/// The harness ends its list with its own count.
fn names_in(listed: &str) -> Option<Vec<String>> {
    let names = listed
        .lines()
        .filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
    let names: Vec<String> = names.map(str::to_owned).collect();
    let summary =
        listed.lines().rfind(|line| line.contains(" benchmark") && line.contains(" test"))?;
    let counts = summary.split(' ').filter_map(|word| word.parse::<usize>().ok());
    (counts.sum::<usize>() == names.len()).then_some(names)
}

#[test]
fn a_list_counts_only_if_it_is_whole() {
    let listed = "a: test\nb::c: benchmark\n\n1 test, 1 benchmark\n";
    assert_eq!(names_in(listed).unwrap(), ["a", "b::c"]);
    assert_eq!(names_in("0 tests, 0 benchmarks\n"), Some(Vec::new()));
    assert_eq!(names_in(&listed.replace("a: test", "a (test)")), None);
    assert_eq!(names_in(""), None);
}
