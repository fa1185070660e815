//! A file for each subcommand.

pub mod audit;
pub mod baseline;
pub mod check;
mod clean;
pub mod explain;
pub mod hook;
pub mod init;
pub mod list;
pub mod merge;
pub mod report;
pub mod run;
pub mod verify;

use std::process::ExitCode;

use clap::CommandFactory;

use crate::{
    cli::{Cli, Command},
    exit::Exit,
    output, workspace,
};

pub fn dispatch(command: Command) -> anyhow::Result<ExitCode> {
    let exit = match command {
        Command::Run(args) => run::run(&args)?,
        Command::Check(args) => check::run(&args)?,
        Command::Baseline(args) => baseline::run(&args)?,
        Command::List(args) => list::run(&args)?,
        Command::Explain(args) => explain::run(&args)?,
        Command::Verify(args) => verify::run(&args)?,
        Command::Audit(args) => audit::run(&args)?,
        Command::Merge(args) => merge::run(&args)?,
        Command::Report(args) => report::run(&args)?,
        Command::Clean(common) => clean::run(&common)?,
        Command::Hook(args) => return hook::run(args),
        Command::Init { args, common } => {
            init::run(args, &workspace::find_project(&common)?.root)?;
            Exit::Passed
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cargo-mutate", &mut script);
            output::print_verbatim(&String::from_utf8_lossy(&script))?;
            Exit::Passed
        }
    };
    Ok(exit.into())
}
