//! The tests that `cargo test` would run, each in a form that can be run on its own.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    process::Command,
    sync::{Mutex, OnceLock},
    time::Duration,
};

use camino::{Utf8Path, Utf8PathBuf};
use model::TestName;
use sandbox::{Observed, locked};

use crate::{cargo::command::prepare_test, stack::Stack, toolchain::Toolchain};

#[derive(Default)]
pub(crate) struct Suite {
    pub programs: Vec<Program>,
    pub tests: Vec<Test>,
    /// Doctests that do not compile against the switchable text, each with its package.
    pub broken: Vec<(TestName, String)>,
    /// The doctests that must not compile, for each package that has any.
    pub compile_fail: BTreeMap<String, Vec<TestName>>,
    /// One of those fails for want of `Send` or its like, which a function's body can decide.
    pub has_auto_trait_error: bool,
}

pub(crate) struct Program {
    pub package: String,
    /// Its root file, from the workspace root.
    pub label: String,
    pub kind: Kind,
    pub path: PathBuf,
    /// For the standard harness, only those that say which tests are ignored.
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    /// Those that differ from the tool's own.
    pub variables: Vec<(String, String)>,
    /// More variables, once one of its tests has been seen to compile the project.
    pub for_cargo: OnceLock<Vec<(String, String)>>,
    pub has_runtime: bool,
    /// nextest runs it again if it fails.
    pub is_retried: bool,
    pub seen: Mutex<Seen>,
}

/// What a program's tests have read with no mutant, together.
#[derive(Default)]
pub(crate) struct Seen {
    pub read: BTreeSet<Utf8PathBuf>,
    pub compiled: BTreeSet<Utf8PathBuf>,
    pub looked_at: BTreeSet<Utf8PathBuf>,
    pub is_partial: bool,
    /// What its read-only tests have read, and what they have asked about.
    pub by_read_only: (BTreeSet<Utf8PathBuf>, BTreeSet<Utf8PathBuf>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Under the standard harness, which can run any of its tests by name.
    Harness,
    /// A `main` of its own: one test.
    Custom,
    Doctest {
        should_panic: bool,
    },
}

#[derive(Clone)]
pub(crate) struct Test {
    pub name: TestName,
    pub program: usize,
    /// What to ask the harness for: one name, or several that are to share a process.
    pub filters: Vec<String>,
    pub threads: Threads,
    /// After this long, nextest would end it.
    pub timeout: Option<Duration>,
    /// What it needs among guards.
    pub stack: Stack,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Threads {
    One,
    AsCargoHasIt,
}

/// The one name for them all, since no run with a mutant tells them apart.
pub(crate) fn compile_fail_doctests(package: &str) -> TestName {
    TestName::program(format!("the `compile_fail` doctests of {package}"))
}

impl Suite {
    /// The position of the program with this label, if it has the standard harness.
    pub fn harness_at(&self, label: &str) -> Option<usize> {
        self.programs.iter().position(|it| it.label == label && it.kind == Kind::Harness)
    }
}

impl Test {
    /// All that its program runs.
    pub fn whole(name: TestName, program: usize) -> Test {
        let (threads, stack) = (Threads::One, Stack::USUAL);
        Test { name, program, filters: Vec::new(), threads, timeout: None, stack }
    }

    pub fn is_group(&self) -> bool {
        self.filters.len() > 1
    }

    /// A key for each test that it runs, the same alone and in a group.
    pub fn members(&self) -> Vec<String> {
        match &self.filters[..] {
            [] => vec![self.name.to_string()],
            filters => filters.iter().map(|it| format!("{}: {it}", self.program)).collect(),
        }
    }
}

impl Program {
    pub fn runs_cargo(&self) -> bool {
        self.for_cargo.get().is_some()
    }

    /// With no arguments, behind the user's runner if there is one.
    pub fn command(&self, toolchain: &Toolchain, temporary: &Utf8Path) -> Command {
        self.command_behind(None, &self.path, toolchain, temporary)
    }

    /// `path` is the program to start in its place.
    pub fn command_behind(
        &self,
        shim: Option<&Utf8Path>,
        path: &Path,
        toolchain: &Toolchain,
        temporary: &Utf8Path,
    ) -> Command {
        let runner = toolchain.runner.iter().map(Path::new);
        let mut words = shim.map(Utf8Path::as_std_path).into_iter().chain(runner).chain([path]);
        let mut command = Command::new(words.next().unwrap_or(path));
        command.args(words).current_dir(&self.directory).envs(self.variables.iter().cloned());
        command.envs(self.for_cargo.get().into_iter().flatten().cloned());
        prepare_test(&mut command, temporary);
        command
    }

    /// Has its command start below `to` in place of `from`, and look there for all but what was built.
    pub fn move_to(&self, command: &mut Command, from: &Utf8Path, to: &Utf8Path) {
        let moved = |path: &Path| {
            let below = path.strip_prefix(from).ok().filter(|it| !it.starts_with("target"))?;
            Some(to.as_std_path().components().chain(below.components()).collect::<PathBuf>())
        };
        moved(&self.directory).map(|directory| command.current_dir(directory));
        let paths = self.variables.iter().map(|(name, value)| (name, moved(value.as_ref())));
        command.envs(paths.filter_map(|(name, path)| Some((name, path?))));
    }

    pub fn note_seen(&self, more: &Observed) {
        let mut seen = locked(&self.seen);
        seen.read.extend(more.read.iter().cloned());
        seen.compiled.extend(more.compiled.iter().cloned());
        seen.looked_at.extend(more.looked_at.iter().cloned());
        seen.is_partial |= !more.is_complete;
    }
}
