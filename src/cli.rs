//! The command line.

use camino::Utf8PathBuf;
use clap::{Args, Parser, Subcommand, builder::TypedValueParser};
use report::{Format, Shard};

use crate::{commands, config::Config};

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
    run: commands::run::Args,
}

#[derive(Subcommand)]
pub enum Command {
    /// Test the mutants, and show the survivors (the default)
    Run(commands::run::Args),
    /// The same as a gate, which fails on a new survivor
    Check(commands::check::Args),
    /// Write today's survivors to .cargo/mutate-baseline.json, for `check` to accept
    Baseline(commands::baseline::Args),
    /// List the mutants, with no build
    List(commands::list::Args),
    /// Show one mutant of the last run: its diff, its tests, and why it lived or died
    Explain(commands::explain::Args),
    /// Judge the last run's mutants again by plain rebuilds, and compare
    Verify(commands::verify::Args),
    /// Find tests that catch nothing, and functions whose body can go unnoticed
    Audit(commands::audit::Args),
    /// Join the reports of shards into one
    Merge(commands::merge::Args),
    /// Print a saved report, with no run
    Report(commands::report::Args),
    /// Write a config file, CI jobs or a hook
    Init {
        #[command(flatten)]
        args: commands::init::Args,
        #[command(flatten)]
        common: Common,
    },
    /// Run the gate as a coding agent's stop hook
    Hook(commands::hook::Args),
    /// Remove the scratch trees, builds and caches
    Clean(Common),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// What every command that looks at a project takes.
#[derive(Args, Clone, Default)]
pub struct Common {
    /// The Cargo.toml of the project
    #[arg(long, value_name = "PATH", help_heading = "Cargo")]
    pub manifest_path: Option<Utf8PathBuf>,

    /// Where the tool builds and keeps its state, below `mutate` [default: cargo's own]
    #[arg(long, value_name = "DIR", help_heading = "Cargo")]
    pub target_dir: Option<Utf8PathBuf>,

    /// Print the debug log, which a run also writes to debug.log beside its report
    #[arg(short, long, help_heading = "Output")]
    pub verbose: bool,

    /// When to use colour
    #[arg(long, value_name = "WHEN", help_heading = "Output", value_parser = colour())]
    pub color: Option<clap::ColorChoice>,
}

/// Takes effect as it is parsed, so that every later message obeys it.
fn colour() -> impl TypedValueParser<Value = clap::ColorChoice> {
    clap::builder::EnumValueParser::new().map(|choice| {
        match choice {
            clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
            clap::ColorChoice::Always => anstream::ColorChoice::Always,
            clap::ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
        choice
    })
}

/// Which mutants, and how to judge them.
#[derive(Args, Clone, Default)]
pub struct Scope {
    #[command(flatten)]
    pub config: Config,

    /// Only this mutant: its id, the start of its id, or FILE:LINE
    #[arg(long, value_name = "ID", help_heading = "Selection")]
    pub id: Vec<String>,

    /// Only mutants on the lines that this unified diff changes (`-` reads standard input)
    #[arg(long, value_name = "FILE", help_heading = "Selection")]
    pub in_diff: Option<Utf8PathBuf>,

    /// Only part K of N, counted from 0; `merge` joins the parts
    #[arg(long, value_name = "K/N", value_parser = shard, help_heading = "Selection")]
    pub shard: Option<Shard>,

    /// Use no verdict of an earlier run
    #[arg(long, help_heading = "Running")]
    pub fresh: bool,

    #[command(flatten)]
    pub common: Common,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct Printing {
    /// Where report.json and report.html go [default: target/mutate/report]
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<Utf8PathBuf>,

    /// text, json, html, markdown, github, sarif, gitlab or stryker
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub format: Format,

    /// Do not shorten long lists
    #[arg(long)]
    pub all: bool,
}

fn shard(text: &str) -> Result<Shard, String> {
    let parsed = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
    let (index, count) =
        parsed.filter(|(k, n)| k < n).ok_or("write K/N, with K from 0 to N - 1")?;
    Ok(Shard { index, count })
}

pub fn parse() -> Result<Command, clap::Error> {
    // Cargo passes the subcommand's name on.
    let arguments =
        std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "mutate");
    let Cli { command, run } = Cli::try_parse_from(arguments.map(|(_, word)| word))?;
    Ok(command.unwrap_or(Command::Run(run)))
}
