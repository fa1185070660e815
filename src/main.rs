//! `cargo mutate`: the command line, the settings, git, and what is printed.

mod builds;
mod catalog_cache;
mod checkout;
mod commands;
mod config;
mod displaced;
mod exit;
mod feature_sets;
mod git;
mod history;
mod idle_filters;
mod in_diff;
mod invocation;
mod jobs;
mod join;
mod log;
mod name;
mod options;
mod order;
mod output;
mod paths;
mod patterns;
mod prepared;
mod progress;
mod proofs;
mod selection;
mod since;
mod split;
mod stages;
mod stored;
mod workspace;

use std::process::ExitCode;

use crate::exit::Exit;

fn main() -> ExitCode {
    if let Some(code) = runner::act_as_shim() {
        return code;
    }
    let outcome = std::panic::catch_unwind(|| match commands::parse() {
        Ok(command) => {
            commands::dispatch(command).unwrap_or_else(|error| exit::report(&error).into())
        }
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Exit::Usage } else { Exit::Passed }.into()
        }
    });
    outcome.unwrap_or(Exit::Internal.into())
}
