//! Around a test that nextest would try again. Its attempts share one sandbox, as they would share
//! the machine.

use std::{ffi::OsString, io, process::ExitCode};

use super::words::{command, exit_like};

pub(super) fn run(words: &[OsString]) -> io::Result<ExitCode> {
    let total = std::env::var("NEXTEST_TOTAL_ATTEMPTS").ok().and_then(|it| it.parse().ok());
    let mut attempt = 1;
    loop {
        let status =
            command(words.iter().cloned()).env("NEXTEST_ATTEMPT", attempt.to_string()).status()?;
        if status.success() || attempt >= total.unwrap_or(1u32) {
            return Ok(exit_like(status));
        }
        attempt += 1;
    }
}
