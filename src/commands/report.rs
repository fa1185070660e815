//! `cargo mutate report`: prints a saved report.

use anyhow::bail;
use camino::{Utf8Path, Utf8PathBuf};
use report::{Format, Report, View};

use crate::{
    displaced::{BEFORE_REPLAY, LAST_COMPLETE, REPORT_FILE},
    exit::Exit,
    options::Common,
    output, paths, stored, workspace,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A report.json [default: that of the last run here]
    #[arg(conflicts_with = "last_complete")]
    report: Option<Utf8PathBuf>,

    #[arg(long, value_name = "FORMAT", default_value = "text", help = Format::names())]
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

    /// Take the last complete report, if the last run ended early
    #[arg(long)]
    pub last_complete: bool,

    #[command(flatten)]
    pub common: Common,
}

impl Saved {
    /// The report at `path`, or else the last run's, with how to show it from here.
    pub fn open(&self, path: Option<&Utf8PathBuf>) -> anyhow::Result<(Report, View)> {
        let project = workspace::find_project(&self.common);
        let path_prefix =
            project.as_ref().map(|project| paths::path_prefix(&project.root)).unwrap_or_default();
        let report = match (path, &self.out) {
            (Some(path), _) => stored::report(path)?,
            (None, Some(folder)) => self.open_in(folder)?,
            (None, None) => self.open_in(&output::default_folder(&project?))?,
        };
        Ok((report, View { path_prefix, ..View::default() }))
    }

    fn open_in(&self, folder: &Utf8Path) -> anyhow::Result<Report> {
        let latest = stored::report(&folder.join(REPORT_FILE))?;
        if !self.last_complete {
            output::point_to_last_complete(folder, &latest);
            return Ok(latest);
        }
        // A replay is complete too, but the report that it displaced is the one that is meant.
        let replaced = stored::report(&folder.join(BEFORE_REPLAY)).ok();
        match replaced.unwrap_or(latest) {
            report if report.complete => Ok(report),
            _ if folder.join(LAST_COMPLETE).exists() => stored::report(&folder.join(LAST_COMPLETE)),
            _ => bail!("{folder} has no complete report; run `cargo mutate` to its end"),
        }
    }

    /// The reports that replays and incomplete runs have displaced, the latest first.
    pub fn displaced(&self) -> impl Iterator<Item = Report> {
        let default = || Some(output::default_folder(&workspace::find_project(&self.common).ok()?));
        let folder = self.out.clone().or_else(default);
        let open = move |name| stored::report(&folder.as_ref()?.join(name)).ok();
        [BEFORE_REPLAY, LAST_COMPLETE].into_iter().filter_map(open)
    }
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (report, view) = args.saved.open(args.report.as_ref())?;
    output::show(&report, args.format, &View { all: args.all, ..view })?;
    Ok(Exit::Passed)
}
