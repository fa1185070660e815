//! The names under which cargo and rustdoc call this program.

use std::{ffi::OsString, path::Path};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Around the compiler, for the workspace's crates.
    Rustc,
    /// In place of the user's wrapper for all crates, such as a compiler cache.
    Wrapper,
    Rustdoc,
    /// Around the compiler, for rustdoc.
    Examples,
    /// In place of each test program.
    Runner,
    /// Around a test that nextest would try again.
    Attempts,
}

impl Role {
    pub const ALL: [Role; 6] =
        [Role::Rustc, Role::Wrapper, Role::Rustdoc, Role::Examples, Role::Runner, Role::Attempts];

    pub fn file_name(self) -> String {
        format!("{}{}", self.name(), std::env::consts::EXE_SUFFIX)
    }

    fn name(self) -> &'static str {
        match self {
            Role::Rustc => "cargo-mutate-rustc",
            Role::Wrapper => "cargo-mutate-wrapper",
            Role::Rustdoc => "cargo-mutate-rustdoc",
            Role::Examples => "cargo-mutate-examples",
            Role::Runner => "cargo-mutate-runner",
            Role::Attempts => "cargo-mutate-attempts",
        }
    }

    pub(super) fn of(program: &OsString) -> Option<Role> {
        let name = Path::new(program).file_stem()?;
        Role::ALL.into_iter().find(|role| name == role.name())
    }
}
