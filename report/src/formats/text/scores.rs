//! The tables of scores: by file, and by package.

use model::Status;

use super::page::{BAD, GOOD, Page, STRONG};
use crate::formats::wording::{self, count, percent, visible};
use crate::{Report, Summary};

const FILES: usize = 30;
const PACKAGES: usize = 30;

pub(super) fn write(page: &mut Page, report: &Report) {
    write_files(page, report);
    write_packages(page, report);
}

fn write_files(page: &mut Page, report: &Report) {
    let mut files = wording::files_by_interest(report);
    if files.is_empty() {
        return;
    }
    let hidden = files.split_off(page.shown(files.len(), FILES)).len();
    files.sort_by_key(|file| &file.path);
    let compared = report.gate.previous_score.is_some()
        || files.iter().any(|file| file.previous_score.is_some());

    // The path comes last, so that no path is too long or too wide for the columns.
    let change = if compared { "  Change" } else { "" };
    page.line(format_args!(
        "{STRONG} Score{change}  Detected  Survived  Unreached  File{STRONG:#}"
    ));
    for file in &files {
        let figures = figures(&file.summary, file.previous_score, compared);
        let path = format!("{}{}", page.view.path_prefix, file.path);
        page.line(format_args!("{figures}  {}", visible(&path)));
    }
    if hidden > 0 {
        page.left_out(&count(hidden, "more file"));
    }
    if files.len() > 1 {
        let figures = figures(&report.summary, report.gate.previous_score, compared);
        page.line(format_args!("{figures}  {STRONG}total{STRONG:#}"));
    }
    page.end_paragraph();
}

fn write_packages(page: &mut Page, report: &Report) {
    let mut packages = wording::packages_by_interest(report);
    if packages.is_empty() {
        return;
    }
    let hidden = packages.split_off(page.shown(packages.len(), PACKAGES)).len();
    packages.sort_by_key(|package| &package.name);
    page.line(format_args!("{STRONG} Score  Detected  Survived  Unreached  Package{STRONG:#}"));
    for package in packages {
        let figures = figures(&package.summary, None, false);
        page.line(format_args!("{figures}  {}", visible(&package.name)));
    }
    if hidden > 0 {
        page.left_out(&count(hidden, "more package"));
    }
    page.end_paragraph();
}

fn figures(summary: &Summary, previous: Option<f64>, compared: bool) -> String {
    let change = match wording::change(summary.score, previous) {
        _ if !compared => String::new(),
        Some(change) if change.starts_with('-') => format!("{BAD}{change:>8}{BAD:#}"),
        Some(change) => format!("{GOOD}{change:>8}{GOOD:#}"),
        None => " ".repeat(8),
    };
    format!(
        "{:>6}{change}  {:>8}  {:>8}  {:>9}",
        percent(summary.score),
        summary.counts.detected(),
        summary.counts.of(Status::Survived),
        summary.counts.of(Status::Unreached),
    )
}
