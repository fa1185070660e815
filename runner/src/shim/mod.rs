//! This same program, in the roles in which cargo and rustdoc call it. Its name tells which.

pub(crate) mod capture;
pub(crate) mod rustc;
mod rustdoc;

use std::{
    ffi::OsString,
    io,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, ExitCode, ExitStatus},
};

use serde::{Deserialize, Serialize};

use crate::context::Context;

const ORDERS_VARIABLE: &str = "CARGO_MUTATE_ORDERS";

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
    Warden,
}

impl Role {
    pub const LINKED: [Role; 5] =
        [Role::Rustc, Role::Wrapper, Role::Rustdoc, Role::Examples, Role::Runner];

    pub fn name(self) -> &'static str {
        match self {
            Role::Rustc => "cargo-mutate-rustc",
            Role::Wrapper => "cargo-mutate-wrapper",
            Role::Rustdoc => "cargo-mutate-rustdoc",
            Role::Examples => "cargo-mutate-examples",
            Role::Runner => "cargo-mutate-runner",
            Role::Warden => "cargo-mutate-warden",
        }
    }

    fn of(program: &OsString) -> Option<Role> {
        let name = Path::new(program).file_name()?;
        Role::LINKED.into_iter().chain([Role::Warden]).find(|role| name == role.name())
    }
}

/// What the shims of one build need to know.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Orders {
    wrapper: Option<PathBuf>,
    workspace_wrapper: Option<PathBuf>,
    rustdoc: PathBuf,
    /// The packages whose doctests are wanted.
    documented: Vec<String>,
    /// With lints capped, the compiler would evaluate an endless loop in a constant for ever.
    pub ends_long_evaluation: bool,
    pub switch: Option<SwitchOrders>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SwitchOrders {
    /// Where the compiler's errors go to be blamed.
    pub socket: PathBuf,
    pub runtime: PathBuf,
    /// Where each test program is noted, and each doctest kept.
    pub captures: PathBuf,
    /// Asks rustdoc for one program for all of a crate's doctests, in any edition.
    pub merges_doctests: bool,
    /// A first build is often the only one, and is quicker if it keeps nothing for a second.
    pub is_incremental: bool,
}

impl Orders {
    pub fn new(context: &Context) -> Orders {
        let (toolchain, has_doctests) = (context.job.toolchain, context.job.settings.doctests);
        let sources = &context.job.catalog.files;
        Orders {
            wrapper: toolchain.wrapper.clone(),
            workspace_wrapper: toolchain.workspace_wrapper.clone(),
            rustdoc: toolchain.rustdoc.clone(),
            documented: context.tested.iter().filter(|_| has_doctests).cloned().collect(),
            // A project that names the lint has a constant that is meant to take long.
            ends_long_evaluation: !sources
                .iter()
                .any(|file| file.text.contains(rustc::LONG_EVALUATION)),
            switch: None,
        }
    }

    pub fn give(&self, command: &mut Command) {
        command.env(ORDERS_VARIABLE, serde_json::to_string(self).unwrap_or_default());
    }
}

/// Does a shim's work if this process was started as one. Call it first in `main`.
pub fn act_as_shim() -> Option<ExitCode> {
    let mut arguments = std::env::args_os();
    let role = Role::of(&arguments.next()?)?;
    let arguments: Vec<OsString> = arguments.collect();
    let orders =
        std::env::var(ORDERS_VARIABLE).ok().and_then(|json| serde_json::from_str(&json).ok());
    let orders: Orders = orders.unwrap_or_default();
    let done = match role {
        Role::Rustc => rustc::wrap(&orders, arguments),
        // A cache in front of our wrapper would key the result on a text that is then rewritten.
        Role::Wrapper if arguments.first().and_then(Role::of).is_some() => {
            rustc::wrap(&orders, arguments[1..].into())
        }
        Role::Wrapper => become_(orders.wrapper.iter().map(Into::into).chain(arguments)),
        Role::Rustdoc => rustdoc::wrap(&orders, arguments),
        Role::Examples => rustdoc::compile_examples(arguments),
        Role::Runner => capture::instead_of_running(&orders, arguments),
        Role::Warden => {
            crate::os::keep_watch(Path::new(arguments.first()?));
            Ok(ExitCode::SUCCESS)
        }
    };
    Some(done.unwrap_or_else(|error| {
        eprintln!("error: {}: {error}", role.name());
        ExitCode::from(70)
    }))
}

fn command(words: impl IntoIterator<Item = OsString>) -> Command {
    let mut words = words.into_iter();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

fn become_(words: impl IntoIterator<Item = OsString>) -> io::Result<ExitCode> {
    Err(command(words).exec())
}

fn exit_like(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(101))
}

fn has_flag(arguments: &[OsString], start: &str) -> bool {
    arguments.iter().any(|argument| argument.as_encoded_bytes().starts_with(start.as_bytes()))
}

fn value_of<'a>(arguments: &'a [OsString], flag: &str) -> Option<&'a OsString> {
    arguments.iter().skip_while(|argument| *argument != flag).nth(1)
}
