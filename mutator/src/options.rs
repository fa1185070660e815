//! What to search for mutants, and which to make.

use camino::Utf8PathBuf;
use model::Operator;
use regex::RegexSet;
use serde::{Deserialize, Serialize};

use crate::Skip;

/// The root file of one cargo target.
#[derive(Clone, Debug)]
pub struct CrateRoot {
    pub package: String,
    pub package_dir: Utf8PathBuf,
    pub path: Utf8PathBuf,
    pub kind: RootKind,
    pub edition_2015: bool,
    pub compile_time: CompileTime,
}

/// Whether code runs during a build. Of several ways, the last counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CompileTime {
    #[default]
    Never,
    /// It is part of a proc-macro, or of a dependency of one.
    InMacros,
    /// The same for a build script.
    InBuildScripts,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RootKind {
    Library,
    /// With its name, which keeps the ids of two programs in one package apart.
    Program(String),
    Test,
    BuildScript,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub families: Vec<Operator>,
    pub filters: Filters,
}

impl Default for Options {
    fn default() -> Self {
        Options { families: Operator::ALL.to_vec(), filters: Filters::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Filters {
    /// The default filters that are turned off, by the names of their settings.
    pub off: Vec<&'static str>,
    /// The functions and methods whose calls are skipped.
    pub calls: Vec<String>,
    /// These skip a mutant by the name that cargo-mutants would give it.
    pub cargo_mutants_patterns: RegexSet,
}

impl Filters {
    pub(crate) fn is_off(&self, skip: &Skip) -> bool {
        matches!(skip, Skip::Filter { setting, .. } if self.off.contains(setting))
    }
}
