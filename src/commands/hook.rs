//! `cargo mutate hook`: the gate as a coding agent's stop hook.
//!
//! Exit 2 sends the agent back to work with what is on stderr. Any other code lets it stop.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, ExitCode, Stdio};

use anyhow::Context;
use serde::Deserialize;

use crate::git;

const GATE_FAILED: u8 = 2;

const INSTRUCTION: &str = "\
The mutation gate failed on your changes. Each edit below is a bug that no test notices. Add or \
strengthen tests until `cargo mutate --id ID` reports it killed. Do not add skip markers, narrow \
the config or widen the baseline: that fails the gate too. If no test can tell an edit from the \
original, tell the user why.";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Judge the changes since the merge base with this
    /// [default: the first of origin/HEAD, main, master and HEAD that exists]
    #[arg(long, value_name = "REF")]
    since: Option<String>,

    /// More arguments for `check`
    #[arg(last = true, value_name = "CHECK_ARGS")]
    check_args: Vec<OsString>,
}

/// What the agent writes to the hook's standard input.
#[derive(Default, Deserialize)]
struct StopEvent {
    /// The agent is still at work only because a stop hook sent it back.
    #[serde(default)]
    stop_hook_active: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let event = read_event()?;
    let since = args.since.as_deref().unwrap_or_else(|| trunk());
    let check = Command::new(std::env::current_exe().context("could not find this program")?)
        .args(["mutate", "check", "--color=never", &format!("--since={since}")])
        .args(&args.check_args)
        .stdin(Stdio::null())
        .output()
        .context("could not run `cargo mutate check`")?;
    let verdict = String::from_utf8_lossy(&check.stdout);

    // The exit code must not depend on whether anybody listens, so a failed write is let go.
    match check.status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(0) => Ok(ExitCode::SUCCESS),
        // Sending the agent back only once is what keeps it from looping for ever.
        Some(GATE_FAILED) if event.stop_hook_active => {
            let message = format!("The mutation gate still fails.\n\n{verdict}");
            let _ = writeln!(io::stdout(), "{}", serde_json::json!({ "systemMessage": message }));
            Ok(ExitCode::SUCCESS)
        }
        Some(GATE_FAILED) => {
            let _ = write!(io::stderr(), "{INSTRUCTION}\n\n{verdict}");
            Ok(ExitCode::from(GATE_FAILED))
        }
        other => {
            let _ = write!(io::stderr(), "{}{verdict}", String::from_utf8_lossy(&check.stderr));
            Ok(other.map_or(ExitCode::FAILURE, ExitCode::from))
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

/// The branch that work is merged into, so that what the agent has committed is judged too.
fn trunk() -> &'static str {
    ["origin/HEAD", "main", "master"]
        .into_iter()
        .find(|name| git::is_known_here(name))
        .unwrap_or("HEAD")
}
