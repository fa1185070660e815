//! Everything that can keep a run from its verdicts.

use std::{io, path::Path};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line or the manifest is at fault.
    #[error("{0}")]
    Usage(String),
    #[error("the project does not build, with no mutant in it:\n\n{0}")]
    DoesNotBuild(String),
    #[error("{}, with no mutant:\n\n{output}", failing(.names))]
    TestsFail { names: Vec<String>, output: String },
    #[error("{0} changed while it was being read; run again")]
    Changed(String),
    #[error(
        "something else, such as `cargo clean`, removed or changed {0} during the run; run again"
    )]
    StateRemoved(String),
    /// A check of the tool's own work has failed, so its verdicts could be wrong.
    #[error("no verdict can be trusted here, since {0}")]
    SelfCheck(String),
    #[error("the disk is full; free some space and run again ({0})")]
    DiskFull(String),
    #[error("{path}: {source}")]
    Io { path: String, source: io::Error },
    #[error("interrupted")]
    Interrupted,
    #[error("the time allowed by --max-time ran out")]
    OutOfTime,
    #[error("{0}")]
    Internal(String),
}

fn failing(names: &[String]) -> String {
    match names {
        [] => "the tests fail".to_owned(),
        [only] => format!("the test `{only}` fails"),
        [first, rest @ ..] => format!("the test `{first}` and {} more fail", rest.len()),
    }
}

impl Error {
    /// The failure of a tool that should not fail.
    pub(crate) fn from_tool(what: &str, output: &str) -> Error {
        let full = check_disk(output).err();
        full.unwrap_or_else(|| Error::Internal(format!("{what}:\n{output}")))
    }
}

/// Fails if a tool's output says that the disk is full.
pub(crate) fn check_disk(output: &str) -> Result<(), Error> {
    let says_full = |line: &&str| {
        let words =
            ["No space left on device", "Disk quota exceeded", "not enough space on the disk"];
        words.iter().any(|words| line.contains(words))
    };
    output.lines().find(says_full).map_or(Ok(()), |line| Err(Error::DiskFull(line.trim().into())))
}

/// Names the file that an operation failed on.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|source| {
            let path = path.as_ref().display().to_string();
            match source.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::DiskFull(path),
                _ => Error::Io { path, source },
            }
        })
    }
}
