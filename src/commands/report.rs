//! `cargo mutate report`: prints a saved report.

use camino::Utf8PathBuf;
use report::{Format, Report, View};

use crate::{exit::Exit, options::Common, output, paths, stored, workspace};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A report.json [default: that of the last run here]
    report: Option<Utf8PathBuf>,

    /// text, json, html, markdown, github, sarif, gitlab, stryker or cargo-json
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,

    /// Do not shorten long lists
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    saved: Saved,
}

/// Where to find the last run's report.
#[derive(clap::Args)]
pub struct Saved {
    /// The folder that the run wrote its report to [default: target/mutate/report]
    #[arg(long, short, value_name = "DIR")]
    pub out: Option<Utf8PathBuf>,

    #[command(flatten)]
    pub common: Common,
}

impl Saved {
    /// The report at `path`, or else the last run's, with how to show it from here.
    pub fn open(&self, path: Option<&Utf8PathBuf>) -> anyhow::Result<(Report, View)> {
        let project = workspace::find_project(&self.common);
        let path_prefix =
            project.as_ref().map(|project| paths::path_prefix(&project.root)).unwrap_or_default();
        let path = match (path, &self.out) {
            (Some(path), _) => path.clone(),
            (None, Some(folder)) => folder.join(output::REPORT_FILE),
            (None, None) => output::default_folder(&project?).join(output::REPORT_FILE),
        };
        Ok((stored::report(&path)?, View { path_prefix, ..View::default() }))
    }

    /// The report that was the last one until `--id` replayed some mutant.
    pub fn before_replay(&self) -> Option<Report> {
        let default = || Some(output::default_folder(&workspace::find_project(&self.common).ok()?));
        stored::report(&self.out.clone().or_else(default)?.join(output::BEFORE_REPLAY)).ok()
    }
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (report, view) = args.saved.open(args.report.as_ref())?;
    output::show(&report, args.format, &View { all: args.all, ..view })?;
    Ok(Exit::Passed)
}
