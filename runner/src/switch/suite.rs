//! The tests that `cargo test` would run, each in a form that can be run on its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
};

use camino::Utf8Path;

use crate::{cargo::command::prepare_test, runtime::layout::MAP_VARIABLE, toolchain::Toolchain};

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
    pub path: PathBuf,
    /// For the standard harness, only those that say which tests are ignored.
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    /// Those that differ from the tool's own.
    pub variables: Vec<(String, String)>,
    pub has_runtime: OnceLock<bool>,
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
    pub fn command(&self, toolchain: &Toolchain, temporary: &Utf8Path) -> Command {
        let mut words = toolchain.runner.iter().map(Path::new).chain([&*self.path]);
        let mut command = Command::new(words.next().unwrap_or(&self.path));
        command.args(words).current_dir(&self.directory).envs(self.variables.iter().cloned());
        prepare_test(&mut command, temporary);
        command
    }

    pub fn has_runtime(&self) -> bool {
        let is_in =
            |bytes: Vec<u8>| memchr::memmem::find(&bytes, MAP_VARIABLE.as_bytes()).is_some();
        *self.has_runtime.get_or_init(|| fs::read(&self.path).is_ok_and(is_in))
    }
}
