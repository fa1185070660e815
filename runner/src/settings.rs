//! How a job builds and tests.

use std::time::Duration;

use camino::Utf8PathBuf;
use model::Engine;
use sandbox::{BackendChoice, Mode, Service};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub cargo: CargoOptions,
    /// How many processors to keep busy.
    pub jobs: usize,
    /// No run starts while another waits.
    pub is_serial: bool,
    pub engine: Engine,
    /// A rebuild takes no code for left out by `cfg`: it makes every edit, and runs the tests.
    pub tries_every_edit: bool,
    pub optimise: Optimise,
    pub sandbox: Mode,
    /// Those that tests may reach.
    pub services: Vec<Service>,
    pub backend: BackendChoice,
    pub doctests: bool,
    pub targets: Targets,
    pub test_tool: TestTool,
    /// For one test.
    pub timeout: Option<Duration>,
    pub test_args: Vec<String>,
    /// The members whose tests count. Empty for every dependent of a mutated one.
    pub test_packages: Vec<String>,
    /// The user named the job's packages, or asked for all, so each of them has to build.
    pub names_packages: bool,
    /// Builds every dependent, also one that turns on more features of the chosen packages.
    pub unifies_features: bool,
    /// Use no earlier verdict.
    pub fresh: bool,
    /// Files and folders in the workspace that only the tool reads or writes.
    pub own_files: Vec<Utf8PathBuf>,
    /// Where plain cargo builds, and may have built the dependencies already.
    pub users_target: Option<Utf8PathBuf>,
}

/// When to make an optimised build, in which tests that pass take less time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Optimise {
    /// If a sample of the mutants shows that it saves more than it costs.
    #[default]
    Auto,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestTool {
    #[default]
    Cargo,
    Nextest,
}

/// The targets whose tests judge, as cargo's options name them. With none, cargo chooses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Targets {
    pub lib: bool,
    pub bins: bool,
    /// Programs, by name.
    pub programs: Vec<String>,
    pub tests: bool,
    /// Integration tests.
    pub named: Vec<String>,
    pub examples: bool,
    /// Every target, and no doctest.
    pub all: bool,
    pub doc: bool,
}

impl Targets {
    pub fn arguments(&self) -> Vec<String> {
        let flags = [
            ("--lib", self.lib),
            ("--bins", self.bins),
            ("--tests", self.tests),
            ("--examples", self.examples),
            ("--all-targets", self.all),
            ("--doc", self.doc),
        ];
        let flags = flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned());
        let programs = self.programs.iter().map(|name| format!("--bin={name}"));
        flags
            .chain(programs)
            .chain(self.named.iter().map(|name| format!("--test={name}")))
            .collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct CargoOptions {
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub profile: Option<String>,
    pub locked: bool,
    pub offline: bool,
}
