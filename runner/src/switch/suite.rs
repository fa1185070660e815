//! The tests that `cargo test` would run, each in a form that can be run on its own.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Mutex, OnceLock},
    time::Duration,
};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    cargo::command::prepare_test, os::plan::Observed, runtime::layout::MAP_VARIABLE,
    sandbox::unwatched::Sharing, schedule::locked, toolchain::Toolchain, tree::scratch::Tree,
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
    pub path: PathBuf,
    /// For the standard harness, only those that say which tests are ignored.
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    /// Those that differ from the tool's own.
    pub variables: Vec<(String, String)>,
    pub has_runtime: OnceLock<bool>,
    /// nextest runs it again if it fails.
    pub is_retried: bool,
    /// As far as its sources tell. It counts where runs are unwatched.
    pub sharing: Sharing,
    pub seen: Mutex<Seen>,
}

/// What a program's tests have read with no mutant, together.
#[derive(Default)]
pub(super) struct Seen {
    pub read: BTreeSet<Utf8PathBuf>,
    pub compiled: BTreeSet<Utf8PathBuf>,
    pub looked_at: BTreeSet<Utf8PathBuf>,
    pub is_partial: bool,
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
    /// After this long, nextest would end it.
    pub clock: Option<Duration>,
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

    /// A key for each test that it runs, the same alone and in a group.
    pub fn members(&self) -> Vec<String> {
        match &self.filters[..] {
            [] => vec![self.name.clone()],
            filters => filters.iter().map(|it| format!("{}: {it}", self.program)).collect(),
        }
    }
}

impl Program {
    /// With no arguments, behind the user's runner if there is one.
    pub fn command(&self, toolchain: &Toolchain, temporary: &Utf8Path) -> Command {
        self.command_behind(None, toolchain, temporary)
    }

    pub fn command_behind(
        &self,
        shim: Option<&Utf8Path>,
        toolchain: &Toolchain,
        temporary: &Utf8Path,
    ) -> Command {
        let runner = toolchain.runner.iter().map(Path::new);
        let mut words =
            shim.map(Utf8Path::as_std_path).into_iter().chain(runner).chain([&*self.path]);
        let mut command = Command::new(words.next().unwrap_or(&self.path));
        command.args(words).current_dir(&self.directory).envs(self.variables.iter().cloned());
        prepare_test(&mut command, temporary);
        command
    }

    /// Has its command start in `copy`, and look there for all but what was built.
    pub fn move_to(&self, command: &mut Command, tree: &Tree, copy: &Tree) {
        let moved = |path: &Path| {
            let below =
                path.strip_prefix(&tree.root).ok().filter(|it| !it.starts_with("target"))?;
            Some(
                copy.root.as_std_path().components().chain(below.components()).collect::<PathBuf>(),
            )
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

    pub fn has_runtime(&self) -> bool {
        let is_in =
            |bytes: Vec<u8>| memchr::memmem::find(&bytes, MAP_VARIABLE.as_bytes()).is_some();
        *self.has_runtime.get_or_init(|| fs::read(&self.path).is_ok_and(is_in))
    }
}
