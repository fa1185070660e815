//! The gate as a coding agent's stop hook.
//!
//! Exit 2 sends the agent back to work with what is on stderr. Any other code lets it stop.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Context;
use camino::Utf8PathBuf;
use serde::Deserialize;

use super::{arguments::Arguments, base, check_in, code_of, worktree};
use crate::{git::Repository, paths::current_directory};

const GATE_FAILED: u8 = 2;

const INSTRUCTION: &str = "\
The mutation gate failed on your changes. Each edit below is a bug that no test notices. `cargo mutate \
suggest ID` looks for a test; judge whether the value that it pins is right. Add or strengthen tests \
until `cargo mutate --id ID` reports it killed. Do not add skip markers, narrow \
the config or widen the baseline: that fails the gate too. If no test can tell an edit from the \
original, tell the user why.";

/// What the agent writes to the hook's standard input.
#[derive(Default, Deserialize)]
struct StopEvent {
    /// The agent is still at work only because a stop hook sent it back.
    #[serde(default)]
    stop_hook_active: bool,
    /// Where the agent stands, which may be in another worktree than the hook.
    cwd: Option<Utf8PathBuf>,
}

pub fn run(since: Option<&str>, check_args: &[OsString]) -> anyhow::Result<ExitCode> {
    let (event, start) = (read_event()?, current_directory()?);
    let names_manifest = Arguments::split(check_args).manifest_path.is_some();
    let directory = match event.cwd.filter(|cwd| !cwd.as_str().is_empty()) {
        Some(cwd) => worktree::of_agent(&start, &cwd, names_manifest)?,
        None => start,
    };
    let since = match (since, Repository::find(&directory)) {
        (Some(since), _) => since.to_owned(),
        (None, Ok(repository)) => base::nearest_trunk(&repository),
        (None, Err(_)) => "HEAD".to_owned(),
    };
    let check = check_in(&directory)?
        .args(["--color=never", &format!("--since={since}")])
        .args(check_args)
        .output()
        .with_context(|| format!("could not run `cargo mutate check` in {directory}"))?;
    let verdict = String::from_utf8_lossy(&check.stdout);

    // The exit code must not depend on whether anybody listens, so a failed write is let go.
    match code_of(check.status) {
        0 => Ok(ExitCode::SUCCESS),
        // Sending the agent back only once is what keeps it from looping for ever.
        GATE_FAILED if event.stop_hook_active => {
            let message = format!("The mutation gate still fails.\n\n{verdict}");
            let _ = writeln!(io::stdout(), "{}", serde_json::json!({ "systemMessage": message }));
            Ok(ExitCode::SUCCESS)
        }
        GATE_FAILED => {
            let _ = write!(io::stderr(), "{INSTRUCTION}\n\n{verdict}");
            Ok(ExitCode::from(GATE_FAILED))
        }
        other => {
            let _ = write!(io::stderr(), "{}{verdict}", String::from_utf8_lossy(&check.stderr));
            Ok(ExitCode::from(other))
        }
    }
}

/// Input that cannot be read is an error: with no word on the last stop, blocking could loop.
fn read_event() -> anyhow::Result<StopEvent> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return Ok(StopEvent::default());
    }
    serde_json::from_reader(stdin.lock())
        .context(r#"expected a stop event on standard input, such as {"stop_hook_active": false}"#)
}
