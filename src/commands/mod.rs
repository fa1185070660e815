//! The command line, with a file for each subcommand.

mod audit;
mod baseline;
mod check;
mod clean;
mod explain;
mod hook;
mod init;
mod list;
mod merge;
mod prepare;
mod report;
mod rerun;
mod run;
mod suggest;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{exit::Exit, options::Common, output, workspace};

const EXIT_CODES: &str = "\
Exit codes: 0 finished, and any gate passed; 1 bad usage; 2 the gate failed; 3 no full answer;
4 the project fails with no mutant; 70 internal error; 130 interrupted.";

/// Plants small bugs in a Rust project, and shows those that no test notices
#[derive(Parser)]
#[command(name = "cargo-mutate", bin_name = "cargo mutate", version, after_help = EXIT_CODES)]
#[command(args_conflicts_with_subcommands = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    run: run::Args,
}

#[derive(Subcommand)]
pub enum Command {
    /// Test the mutants, and show the survivors (the default)
    Run(run::Args),
    /// The same as a gate, which fails on a new survivor
    Check(check::Args),
    /// Write today's survivors to .cargo/mutate-baseline.json, for `check` to accept
    Baseline(baseline::Args),
    /// List the mutants, with no build
    List(list::Args),
    /// Show one mutant of the last run: its diff, its tests, and why it lived or died
    Explain(explain::Args),
    /// Find tests that kill the last run's survivors
    Suggest(suggest::Args),
    /// Judge the last run's mutants again by plain rebuilds, and compare
    Verify(verify::Args),
    /// Find tests that catch nothing, and functions whose body can go unnoticed
    Audit(audit::Args),
    /// Build and record once, for all the shards of a run to start from
    Prepare(prepare::Args),
    /// Join the reports of shards into one
    Merge(merge::Args),
    /// Print a saved report, with no run
    Report(report::Args),
    /// Write a config file, CI jobs, a hook, or notes for coding agents
    Init {
        #[command(flatten)]
        args: init::Args,
        #[command(flatten)]
        common: Common,
    },
    /// Run the gate as a coding agent's stop hook, or as a git hook
    Hook(hook::Args),
    /// Remove the scratch trees, builds and caches
    Clean(Common),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn parse() -> Result<Command, clap::Error> {
    // Cargo passes the subcommand's name on.
    let arguments =
        std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "mutate");
    let Cli { command, run } = Cli::try_parse_from(arguments.map(|(_, word)| word))?;
    Ok(command.unwrap_or(Command::Run(run)))
}

pub fn dispatch(command: Command) -> anyhow::Result<ExitCode> {
    let exit = match command {
        Command::Run(args) => run::run(&args)?,
        Command::Check(args) => check::run(&args)?,
        Command::Baseline(args) => baseline::run(&args)?,
        Command::List(args) => list::run(&args)?,
        Command::Explain(args) => explain::run(&args)?,
        Command::Suggest(args) => suggest::run(&args)?,
        Command::Verify(args) => verify::run(&args)?,
        Command::Audit(args) => audit::run(&args)?,
        Command::Prepare(args) => prepare::run(&args)?,
        Command::Merge(args) => merge::run(&args)?,
        Command::Report(args) => report::run(&args)?,
        Command::Clean(common) => clean::run(&common)?,
        Command::Hook(args) => return hook::run(args),
        Command::Init { args, common } => {
            init::run(args, &workspace::find_project(&common)?)?;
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
