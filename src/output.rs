//! Results go to stdout and to the report's folder. Everything else goes to stderr.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use report::{Format, Report, View};
use runner::{Project, write_atomically};

use crate::{
    displaced::{self, BEFORE_REPLAY, LAST_COMPLETE, REPORT_FILE},
    log,
    options::Printing,
    paths,
};

const PAGE_FILE: &str = "report.html";
/// All that is ever written into the report's folder.
pub const FILES: [&str; 5] = [REPORT_FILE, PAGE_FILE, BEFORE_REPLAY, LAST_COMPLETE, log::FILE];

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
    let folder = match (&printing.out, project) {
        (Some(folder), _) => folder.clone(),
        (None, Some(project)) => default_folder(project),
        (None, None) => "target/mutate/report".into(),
    };
    displaced::keep(&folder, report, printing.is_replay)?;
    write_files(report, &folder)?;
    if let (None, Some(project)) = (&printing.out, project)
        && common_folder(project) != folder
    {
        write_files(report, &common_folder(project))?;
    }
    let view = View {
        path_prefix: project.map(|it| paths::path_prefix(&it.root)).unwrap_or_default(),
        full_report: Some(paths::from_here(&folder.join(PAGE_FILE))),
        all: printing.all,
        is_replay: printing.is_replay,
    };
    show(report, printing.format, &view)?;
    if printing.format == Format::Text
        && std::env::var("GITHUB_ACTIONS").is_ok_and(|is_so| is_so == "true")
    {
        show(report, Format::Github, &view)?;
    }
    point_to_last_complete(&folder, report);
    Ok(())
}

/// Says where the last complete report is, if the `latest` one in `folder` is not complete.
pub fn point_to_last_complete(folder: &Utf8Path, latest: &Report) {
    if let Some(path) = displaced::last_complete(folder, latest) {
        let note = format!(
            "the last complete report is {}; `report`, `explain` and `verify` read it with \
             `--last-complete`, and `baseline` with `--from`",
            paths::from_here(&path)
        );
        complain("note", &note);
    }
}

/// Writes the report's files, and prints nothing.
pub fn save(report: &Report, folder: &Utf8Path) -> anyhow::Result<()> {
    displaced::keep(folder, report, false)?;
    write_files(report, folder)
}

/// Writes the last run's report again, with more in it.
pub fn replace(report: &Report, out: Option<&Utf8Path>, project: &Project) -> anyhow::Result<()> {
    let mut folders =
        out.map_or(vec![default_folder(project), common_folder(project)], |it| vec![it.into()]);
    folders.dedup();
    folders.iter().try_for_each(|folder| write_files(report, folder))
}

fn write_files(report: &Report, folder: &Utf8Path) -> anyhow::Result<()> {
    let write = |path: &Utf8Path, format| {
        write_atomically(path, report::render(report, format, &View::default()).as_bytes())
    };
    let (json, html) = rayon::join(
        || write(&folder.join(REPORT_FILE), Format::Json),
        || write(&folder.join(PAGE_FILE), Format::Html),
    );
    Ok(json.and(html)?)
}

pub fn show(report: &Report, format: Format, view: &View) -> anyhow::Result<()> {
    let text = report::render(report, format, view);
    if format == Format::Text { print(&text) } else { print_verbatim(&text) }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
