//! In place of each test program: notes how cargo or rustdoc would have run it, and does not.
//!
//! A doctest arrives with no name. So it fails here with a token, which rustdoc then prints under
//! that name. One that should panic passes instead, and is known by that.

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use serde::{Deserialize, Serialize};

use super::{
    orders::{ORDERS_VARIABLE, Orders, SwitchOrders},
    words::{become_, exit_like},
};

pub(crate) const TRANSCRIPT: &str = "transcript";
/// The compiler's diagnostics on the doctests that do not compile, one to a line.
pub(crate) const ERRORS: &str = "errors";
/// One [`Capture`] to a line.
pub(crate) const LIST: &str = "captured";
pub(super) const DOCTEST_FOLDER: &str = "CARGO_MUTATE_DOCTESTS";
/// Unlocks unstable options. Rustdoc may need it, and no doctest may see that.
pub(super) const BOOTSTRAP: &str = "RUSTC_BOOTSTRAP";
/// Holds the value that it had before, if it has been replaced.
pub(super) const USERS_BOOTSTRAP: &str = "CARGO_MUTATE_BOOTSTRAP";
const MERGED_PROGRAM: &str = "CARGO_MUTATE_MERGED";
/// Makes a program of merged doctests start this one for each of them.
const MERGED_CHILD: &str = "RUSTDOC_DOCTEST_BIN_PATH";

#[derive(Serialize, Deserialize)]
pub(crate) struct Capture {
    pub token: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    /// What differs from the tool's own environment is all text.
    pub variables: Vec<(String, String)>,
    pub is_merged: bool,
}

pub(super) fn instead_of_running(
    orders: &Orders,
    arguments: Vec<OsString>,
) -> io::Result<ExitCode> {
    let SwitchOrders { captures, lister, .. } =
        orders.switch.as_ref().ok_or(io::ErrorKind::InvalidInput)?;
    if let Some(runner) = lister
        && arguments.iter().any(|it| it == "--list")
    {
        return become_(runner.iter().cloned().chain(arguments));
    }
    let given = || arguments.first().map(PathBuf::from).ok_or(io::ErrorKind::InvalidInput);
    let token = format!("mutate-capture-{}", std::process::id());
    let Some(folder) = env::var_os(DOCTEST_FOLDER).map(PathBuf::from) else {
        note(captures, token, given()?, &arguments[1..], false)?;
        return Ok(ExitCode::SUCCESS);
    };
    let token = unique(&folder, &token)?;
    if let Some(merged) = env::var_os(MERGED_PROGRAM) {
        note(&folder, token.clone(), merged.into(), &[], true)?;
    } else {
        let kept = folder.join(format!("{token}.program"));
        fs::hard_link(given()?, &kept).or_else(|_| fs::copy(given()?, &kept).map(drop))?;
        if memchr::memmem::find(&fs::read(&kept)?, MERGED_CHILD.as_bytes()).is_some() {
            // With one thread, its doctests come here in the order in which it prints them.
            let mut merged = Command::new(&kept);
            merged.env(MERGED_CHILD, env::args_os().next().unwrap_or_default());
            merged.env(MERGED_PROGRAM, &kept).env("RUST_TEST_THREADS", "1");
            return merged.status().map(exit_like);
        }
        note(&folder, token.clone(), kept, &arguments[1..], false)?;
    }
    eprintln!("{token}");
    Ok(ExitCode::from(101))
}

/// Process ids can come round again within one crate's doctests.
pub(super) fn unique(folder: &Path, start: &str) -> io::Result<String> {
    let path = tempfile::Builder::new().prefix(start).tempfile_in(folder)?.keep()?.1;
    Ok(path.file_name().unwrap_or_default().to_string_lossy().into_owned())
}

fn note(
    folder: &Path,
    token: String,
    program: PathBuf,
    arguments: &[OsString],
    is_merged: bool,
) -> io::Result<()> {
    let is_ours = |name: &str| {
        [ORDERS_VARIABLE, DOCTEST_FOLDER, MERGED_PROGRAM, MERGED_CHILD, BOOTSTRAP, USERS_BOOTSTRAP]
            .contains(&name)
    };
    let as_text =
        |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
    let variables = env::vars_os().filter_map(as_text).filter(|(name, _)| !is_ours(name));
    let capture = Capture {
        token,
        program: std::path::absolute(program)?,
        arguments: arguments.iter().map(|argument| argument.to_string_lossy().into()).collect(),
        directory: env::current_dir()?,
        variables: variables
            .chain(users_bootstrap().map(|value| (BOOTSTRAP.into(), value)))
            .collect(),
        is_merged,
    };
    let line = serde_json::to_string(&capture)? + "\n";
    File::options().create(true).append(true).open(folder.join(LIST))?.write_all(line.as_bytes())
}

pub(super) fn users_bootstrap() -> Option<String> {
    env::var(USERS_BOOTSTRAP)
        .or_else(|_| env::var(BOOTSTRAP))
        .ok()
        .filter(|value| !value.is_empty())
}

/// In the order in which they were noted.
pub(crate) fn read_all(folder: &Path) -> io::Result<Vec<Capture>> {
    let list = fs::read_to_string(folder.join(LIST)).unwrap_or_default();
    list.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}
