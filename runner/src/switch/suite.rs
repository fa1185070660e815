//! The tests that `cargo test` would run, each in a form that can be run on its own.

use std::{
    collections::HashMap,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
};

use camino::Utf8Path;

use super::doctests::{self, Example};
use crate::{
    Error,
    cargo::{self, Built},
    context::Context,
    error::At,
    os::{self, Limits},
    runtime::layout::MAP_VARIABLE,
    shim::capture::{self, Capture},
    tree::Tree,
    workers,
};

#[derive(Default)]
pub(super) struct Suite {
    pub programs: Vec<Program>,
    pub tests: Vec<Test>,
    /// Doctests that do not compile against the switchable text.
    pub broken: Vec<String>,
}

pub(super) struct Program {
    pub package: String,
    /// Its root file, from the workspace root.
    pub label: String,
    pub kind: Kind,
    path: PathBuf,
    /// For the standard harness, only those that say which tests are ignored.
    pub arguments: Vec<String>,
    directory: PathBuf,
    /// Those that differ from the tool's own.
    variables: Vec<(String, String)>,
    has_runtime: OnceLock<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Under the standard harness, which can run any of its tests by name.
    Harness,
    /// A `main` of its own: one test.
    Custom,
    Doctest {
        should_panic: bool,
    },
}

#[derive(Clone)]
pub(super) struct Test {
    pub name: String,
    pub program: usize,
    /// What to ask the harness for: one name, or several that are to share a process.
    pub filters: Vec<String>,
    pub threads: Threads,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Threads {
    One,
    AsCargoHasIt,
}

impl Test {
    pub fn is_group(&self) -> bool {
        self.filters.len() > 1
    }
}

impl Program {
    /// With no arguments, behind the user's runner if there is one.
    pub fn command(&self, context: &Context, temporary: &Utf8Path) -> Command {
        let mut words = context.job.toolchain.runner.iter().map(Path::new).chain([&*self.path]);
        let mut command = Command::new(words.next().unwrap_or(&self.path));
        command.args(words).current_dir(&self.directory).envs(self.variables.iter().cloned());
        cargo::prepare_test(&mut command, temporary);
        context.session.mark(&mut command);
        command
    }

    pub fn has_runtime(&self) -> bool {
        let is_in =
            |bytes: Vec<u8>| memchr::memmem::find(&bytes, MAP_VARIABLE.as_bytes()).is_some();
        *self.has_runtime.get_or_init(|| fs::read(&self.path).is_ok_and(is_in))
    }
}

impl Suite {
    pub fn gather(
        context: &Context,
        tree: &Tree,
        built: &Built,
        captures: &Utf8Path,
    ) -> Result<Suite, Error> {
        let mut suite = Suite::default();
        for capture in capture::read_all(captures.as_ref()).at(captures)? {
            let Some((package, artifact)) = built.test_program(context, tree, &capture.program)
            else {
                return Err(Error::Internal(format!(
                    "cargo ran {:?}, which it did not build",
                    capture.program
                )));
            };
            if context.tested.contains(package) {
                let root = &artifact.target.src_path;
                let has_harness = context.job.project.has_harness(package, &artifact.target);
                let kind = if has_harness { Kind::Harness } else { Kind::Custom };
                let label = root.strip_prefix(&tree.root).unwrap_or(root).to_string();
                suite.programs.push(program(context, capture, package, label, kind));
            }
        }
        let lists =
            workers::map(&mut vec![(); context.job.settings.jobs], &suite.programs, |(), p| {
                list(context, p)
            })?;
        for (at, names) in lists.into_iter().enumerate() {
            let program = &mut suite.programs[at];
            let Some(names) = names else {
                program.kind = Kind::Custom;
                suite.tests.push(whole(program.label.clone(), at));
                continue;
            };
            program
                .arguments
                .retain(|argument| argument == "--ignored" || argument == "--include-ignored");
            let test = |name: String| Test {
                name: format!("{}: {name}", program.label),
                filters: vec![name],
                ..whole(String::new(), at)
            };
            suite.tests.extend(names.into_iter().map(test));
        }
        for package in &context.tested {
            suite.add_doctests(context, package, &captures.join(package))?;
        }
        Ok(suite)
    }

    fn add_doctests(
        &mut self,
        context: &Context,
        package: &str,
        folder: &Utf8Path,
    ) -> Result<(), Error> {
        let (examples, broken) = doctests::read(package, folder)?;
        self.broken.extend(broken);
        // Merged doctests are one file under many names.
        let mut has_runtime = HashMap::new();
        for Example { name, capture, should_panic } in examples {
            let label = name.split(": ").next().unwrap_or_default().to_owned();
            let mut program =
                program(context, capture, package, label, Kind::Doctest { should_panic });
            let known = has_runtime.entry(program.path.clone());
            program.has_runtime = (*known.or_insert_with(|| program.has_runtime())).into();
            self.tests.push(whole(name, self.programs.len()));
            self.programs.push(program);
        }
        Ok(())
    }
}

fn whole(name: String, program: usize) -> Test {
    Test { name, program, filters: Vec::new(), threads: Threads::One }
}

fn program(
    context: &Context,
    capture: Capture,
    package: &str,
    label: String,
    kind: Kind,
) -> Program {
    let Capture { program: path, arguments, directory, mut variables, .. } = capture;
    let runner = context.job.toolchain.runner_variable();
    let is_for_capture = |name: &str| {
        name == runner
            || (matches!(kind, Kind::Doctest { .. })
                && ["RUSTC_BOOTSTRAP", "RUST_TEST_THREADS"].contains(&name))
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
        has_runtime: OnceLock::new(),
    }
}

/// The names of a program's tests. `None` if it is one test, or will not say.
fn list(context: &Context, program: &Program) -> Result<Option<Vec<String>>, Error> {
    if program.kind != Kind::Harness {
        return Ok(None);
    }
    let folder = context.session.new_folder()?;
    let path = folder.join("list");
    let mut command = program.command(context, &folder);
    command.args(&program.arguments).arg("--list");
    let stdout = File::create(&path).at(&path)?;
    let finished = os::run(command, Some(stdout.into()), Limits::default(), &context.session.stop)?;
    let listed = String::from_utf8_lossy(&fs::read(&path).at(&path)?).into_owned();
    let names = listed
        .lines()
        .filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
    Ok(finished.succeeded().then(|| names.map(str::to_owned).collect()))
}
