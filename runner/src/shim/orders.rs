//! What the shims of one build need to know. It reaches them in a variable.

use std::{ffi::OsString, path::PathBuf, process::Command};

use serde::{Deserialize, Serialize};

pub(super) const ORDERS_VARIABLE: &str = "CARGO_MUTATE_ORDERS";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Orders {
    pub wrapper: Option<PathBuf>,
    pub workspace_wrapper: Option<PathBuf>,
    pub rustdoc: PathBuf,
    /// The packages whose doctests are wanted.
    pub documented: Vec<String>,
    /// Asks rustdoc for one program for all of a crate's doctests, in any edition.
    pub merges_doctests: bool,
    /// With lints capped, the compiler would evaluate an endless loop in a constant for ever.
    pub ends_long_evaluation: bool,
    /// Cargo asks for it, so that the dependencies stay as the user has built them.
    pub drops_debug_information: bool,
    /// For a switchable text that is known to compile, and so needs no `switch`.
    pub runtime: Option<PathBuf>,
    /// Programs get fixed addresses, which spares each start its relocations.
    pub has_fixed_addresses: bool,
    /// The root files of the only test programs to compile. Cargo cannot choose one library's tests
    /// without a change of features.
    pub only_tests: Option<Vec<PathBuf>>,
    /// The folders of the only packages to treat. A test's cargo may also build other workspaces.
    pub only_packages: Option<Vec<PathBuf>>,
    /// The lints that are to warn, though all are capped.
    pub warnings: Vec<String>,
    /// Where each doctest is to be noted, in place of being compiled. It needs the `runtime`.
    pub doctest_notes: Option<PathBuf>,
    pub switch: Option<SwitchOrders>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SwitchOrders {
    /// Where the compiler's errors go to be blamed.
    pub socket: PathBuf,
    pub runtime: PathBuf,
    /// The front for the standard harness, if one is wanted. It may have failed to compile.
    pub harness: Option<PathBuf>,
    /// Where each test program is noted, and each doctest kept.
    pub captures: PathBuf,
    /// Where it is noted how each crate is compiled.
    pub compilations: PathBuf,
    /// The shim that notes test programs.
    pub runner: PathBuf,
    /// With nextest, which has each test program list its tests: the user's own runner, if any.
    pub lister: Option<Vec<OsString>>,
    /// Of the toolchain, such as 95 for Rust 1.95.
    pub minor_version: u32,
    /// A first build is often the only one, and is quicker if it keeps nothing for a second.
    pub is_incremental: bool,
}

impl Orders {
    pub fn give(&self, command: &mut Command) {
        command.envs([self.as_variable()]);
    }

    pub fn as_variable(&self) -> (String, String) {
        (ORDERS_VARIABLE.into(), serde_json::to_string(self).unwrap_or_default())
    }

    pub(super) fn received() -> Orders {
        serde_json::from_str(&std::env::var(ORDERS_VARIABLE).unwrap_or_default())
            .unwrap_or_default()
    }
}
