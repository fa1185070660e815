//! The options that several commands share.

use camino::Utf8PathBuf;
use clap::{Args, builder::TypedValueParser};
use report::{Format, Shard};

use crate::config::Config;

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

    /// Start from the build that `prepare` left in this folder, and split shards by its costs
    #[arg(long, value_name = "DIR", help_heading = "Running")]
    pub prepared: Option<Utf8PathBuf>,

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

    #[arg(long, value_name = "FORMAT", default_value = "text", help = Format::names())]
    pub format: Format,

    /// Do not shorten long lists
    #[arg(long)]
    pub all: bool,

    /// The run is of the mutants that `--id` names, so the report that it displaces is kept.
    #[arg(skip)]
    pub is_replay: bool,
}

fn shard(text: &str) -> Result<Shard, String> {
    let parsed = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
    let (index, count) =
        parsed.filter(|(k, n)| k < n).ok_or("write K/N, with K from 0 to N - 1")?;
    Ok(Shard { index, count })
}
