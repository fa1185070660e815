//! Results go to stdout and to the report's folder. Everything else goes to stderr.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use report::{Format, Report, View};
use runner::{Project, write_atomically};

use crate::{log, options::Printing, paths};

pub const REPORT_FILE: &str = "report.json";
const PAGE_FILE: &str = "report.html";
/// The report that replays of single mutants have displaced, for `explain` to fall back on.
pub const BEFORE_REPLAY: &str = "before-replay.json";
/// All that is ever written into the report's folder.
pub const FILES: [&str; 4] = [REPORT_FILE, PAGE_FILE, BEFORE_REPLAY, log::FILE];

/// A reader that has gone, as `head` does, is no failure.
fn unless_closed(written: io::Result<()>) -> anyhow::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("could not write to standard output"),
    }
}

/// Takes text with styles, and drops them where they are not wanted.
pub fn print(text: &str) -> anyhow::Result<()> {
    let mut stdout = anstream::stdout().lock();
    unless_closed(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

pub fn print_verbatim(text: &str) -> anyhow::Result<()> {
    unless_closed(io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()))
}

pub fn complain(label: &str, message: &str) {
    let colour = if label == "error" { AnsiColor::Red } else { AnsiColor::Yellow };
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // A CI runner takes a line that starts so for a command, and a test can print anything.
    let message = message.lines().map(|line| {
        if line.trim_start().starts_with("::") { format!("| {line}") } else { line.into() }
    });
    let _ = writeln!(
        anstream::stderr(),
        "{style}{label}{style:#}: {}",
        message.collect::<Vec<_>>().join("\n")
    );
}

/// Where the project's last report is, unless `--out` has put it elsewhere.
pub fn default_folder(project: &Project) -> Utf8PathBuf {
    project.state_directory().join("report")
}

/// Where scripts look. It is another folder only if projects may share the target folder, and
/// then has a copy of the last report of any of them.
pub fn common_folder(project: &Project) -> Utf8PathBuf {
    project.target_directory.join("mutate/report")
}

/// Writes the report's files, and prints it.
pub fn publish(
    report: &mut Report,
    printing: &Printing,
    project: Option<&Project>,
) -> anyhow::Result<()> {
    report.note_findings();
    let page = match (&printing.out, project) {
        (Some(folder), _) => save(report, folder)?,
        (None, None) => save(report, "target/mutate/report".as_ref())?,
        (None, Some(project)) => {
            if common_folder(project) != default_folder(project) {
                save(report, &common_folder(project))?;
            }
            save(report, &default_folder(project))?
        }
    };
    let here = paths::current_directory()?;
    let view = View {
        path_prefix: project.map(|it| paths::path_prefix(&it.root)).unwrap_or_default(),
        full_report: Some(page.strip_prefix(here).unwrap_or(&page).to_string()),
        all: printing.all,
        is_replay: printing.is_replay,
    };
    show(report, printing.format, &view)?;
    if printing.format == Format::Text
        && std::env::var("GITHUB_ACTIONS").is_ok_and(|is_so| is_so == "true")
    {
        show(report, Format::Github, &view)?;
    }
    Ok(())
}

/// Gives the path of the page.
pub fn save(report: &Report, folder: &Utf8Path) -> anyhow::Result<Utf8PathBuf> {
    let _ = std::fs::remove_file(folder.join(BEFORE_REPLAY));
    let page = folder.join(PAGE_FILE);
    let write = |path: &Utf8Path, format| {
        write_atomically(path, report::render(report, format, &View::default()).as_bytes())
    };
    let (json, html) = rayon::join(
        || write(&folder.join(REPORT_FILE), Format::Json),
        || write(&page, Format::Html),
    );
    json.and(html)?;
    Ok(page)
}

pub fn show(report: &Report, format: Format, view: &View) -> anyhow::Result<()> {
    let text = report::render(report, format, view);
    if format == Format::Text { print(&text) } else { print_verbatim(&text) }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
