//! Makes the suite from what the build captured, and checks that against what cargo says it built.

use std::{collections::HashMap, fs};

use camino::Utf8Path;
use model::TestName;
use rayon::prelude::*;
use sandbox::{Purpose, Tree};

use super::{
    doctests::{self, Example},
    suite::{Kind, Program, Suite, Test},
};
use crate::{
    cargo::{artifacts::Built, command::Cargo, test_args},
    error::{At, Error},
    runtime::layout::MAP_VARIABLE,
    shim::capture::{self, Capture},
};

pub(super) fn gather(
    cargo: &Cargo,
    tree: &Tree,
    built: &Built,
    captures: &Utf8Path,
) -> Result<Suite, Error> {
    let mut suite = Suite { programs: programs(cargo, tree, built, captures)?, ..Suite::default() };
    let lists = suite.programs.par_iter().map(|program| list(cargo, tree, program));
    for (at, names) in lists.collect::<Result<Vec<_>, _>>()?.into_iter().enumerate() {
        let program = &mut suite.programs[at];
        let Some(names) = names else {
            program.kind = Kind::Custom;
            suite.tests.push(Test::whole(TestName::program(&program.label), at));
            continue;
        };
        program.arguments.retain(|argument| test_args::is_about_ignored(argument));
        let test = |name: String| Test {
            filters: vec![name.clone()],
            ..Test::whole(TestName::function(&program.label, name), at)
        };
        suite.tests.extend(names.into_iter().map(test));
    }
    let mut chosen = suite.tests.len();
    if let Some(new) = &cargo.packages.only_tests {
        suite.tests.retain(|test| new.names.contains(&test.name));
    } else if cargo.job.settings.doctests {
        for package in &cargo.packages.tested {
            chosen += add_doctests(&mut suite, cargo, package, &captures.join(package))?;
        }
    }
    note_runtimes(&mut suite, tree);
    if chosen == 0 && cargo.packages.tested == cargo.packages.built && !cargo.job.version.is_base {
        test_args::check_none_expected(&cargo.job.settings.test_args)?;
    }
    Ok(suite)
}

/// In the order in which cargo ran them.
fn programs(
    cargo: &Cargo,
    tree: &Tree,
    built: &Built,
    captures: &Utf8Path,
) -> Result<Vec<Program>, Error> {
    let mut expected: Vec<_> = built.test_programs(cargo.job.version.project, tree).collect();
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
        if cargo.packages.tested.contains(known.package) {
            let has_harness = cargo.job.version.project.has_harness(known.package, known.target);
            let kind = if has_harness { Kind::Harness } else { Kind::Custom };
            programs.push(program(cargo, capture, known.package, known.label, kind));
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
    cargo: &Cargo,
    package: &str,
    folder: &Utf8Path,
) -> Result<usize, Error> {
    let Some(doctests) = doctests::read(package, folder)? else {
        // An older cargo runs none for another target.
        if cargo.job.version.project.has_doctests(package) && !cargo.job.version.toolchain.is_cross
        {
            return Err(Error::SelfCheck(format!(
                "the doctests of `{package}` were not seen to run. Use `--no-doctests` or `--engine rebuild`"
            )));
        }
        return Ok(0);
    };
    suite.broken.extend(doctests.broken.into_iter().map(|name| (name, package.to_owned())));
    if !doctests.compile_fail.is_empty() {
        suite.compile_fail.insert(package.to_owned(), doctests.compile_fail);
    }
    suite.has_auto_trait_error |= doctests.has_auto_trait_error;
    for Example { name, capture, should_panic } in doctests.examples {
        let program =
            program(cargo, capture, package, name.file.clone(), Kind::Doctest { should_panic });
        suite.tests.push(Test::whole(name, suite.programs.len()));
        suite.programs.push(program);
    }
    Ok(doctests.count)
}

/// Merged doctests, and the tests that nextest runs, are one file under many names.
pub(super) fn note_runtimes(suite: &mut Suite, tree: &Tree) {
    let mut known = HashMap::new();
    for program in &mut suite.programs {
        program.has_runtime = *known.entry(program.path.clone()).or_insert_with(|| {
            let stored = Utf8Path::from_path(&program.path).map(|path| tree.stored_at(path));
            let bytes = stored.and_then(|path| fs::read(path).ok()).unwrap_or_default();
            memchr::memmem::find(&bytes, MAP_VARIABLE.as_bytes()).is_some()
        });
    }
}

pub(super) fn program(
    cargo: &Cargo,
    capture: Capture,
    package: &str,
    label: String,
    kind: Kind,
) -> Program {
    let Capture { program: path, arguments, directory, mut variables, .. } = capture;
    let runner = cargo.job.version.toolchain.runner_variable();
    let is_for_capture = |name: &str| {
        name == runner || (matches!(kind, Kind::Doctest { .. }) && name == "RUST_TEST_THREADS")
    };
    variables.retain(|(name, value)| {
        !is_for_capture(name) && std::env::var(name).ok().as_ref() != Some(value)
    });
    Program {
        package: package.to_owned(),
        label,
        kind,
        path,
        arguments,
        directory,
        variables,
        has_runtime: false,
        is_retried: false,
        for_cargo: Default::default(),
        seen: Default::default(),
    }
}

/// The names of a program's tests. `None` if it is one test, or does not list them all.
fn list(cargo: &Cargo, tree: &Tree, program: &Program) -> Result<Option<Vec<String>>, Error> {
    if program.kind != Kind::Harness {
        return Ok(None);
    }
    let mut lister =
        program.command(cargo.job.version.toolchain, &cargo.sandbox.temporary().new_folder()?);
    lister.args(&program.arguments).arg("--list");
    Ok(cargo.answer(tree, &lister, Purpose::Try)?.as_deref().and_then(names_in))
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
    if counts.sum::<usize>() == names.len() { Some(names) } else { None }
}

#[test]
fn a_list_counts_only_if_it_is_whole() {
    let listed = "a: test\nb::c: benchmark\n\n1 test, 1 benchmark\n";
    assert_eq!(names_in(listed).unwrap(), ["a", "b::c"]);
    assert_eq!(names_in("0 tests, 0 benchmarks\n"), Some(Vec::new()));
    assert_eq!(names_in(&listed.replace("a: test", "a (test)")), None);
    assert_eq!(names_in(""), None);
}
