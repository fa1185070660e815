//! Reads a command line, and hands it on.

use std::{
    ffi::OsString,
    io,
    process::{Command, ExitCode, ExitStatus},
};

use crate::os::family::hand_over;

pub(super) fn command(words: impl IntoIterator<Item = OsString>) -> Command {
    let mut words = words.into_iter();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

pub(super) fn become_(words: impl IntoIterator<Item = OsString>) -> io::Result<ExitCode> {
    hand_over(&mut command(words)).map(exit_like)
}

pub(super) fn exit_like(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(101))
}

pub(super) fn has_flag(arguments: &[OsString], start: &str) -> bool {
    arguments.iter().any(|argument| argument.as_encoded_bytes().starts_with(start.as_bytes()))
}

pub(super) fn value_of<'a>(arguments: &'a [OsString], flag: &str) -> Option<&'a OsString> {
    arguments.iter().skip_while(|argument| *argument != flag).nth(1)
}
