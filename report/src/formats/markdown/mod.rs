//! Markdown for a comment, an issue or a job summary: the verdict, what moved, then the files.

mod inline;

use inline::{cell, code, prose};
use model::Status;

use super::wording::{self, Outcome, count, percent};
use super::{View, snippet, source_of, suggestion};
use crate::findings::{Finding, Kind, findings, fixed};
use crate::suggestions::Suggested;
use crate::{Audit, FileReport, Mutant, PackageReport, Report};

/// A GitHub comment holds 65,536 characters. The rest is for headings, and the poster's lines.
const COMMENT_BYTES: usize = 55_000;
/// A job summary holds 1 MiB.
const SUMMARY_BYTES: usize = 1_000_000;
/// Items that a section shows without `--all`.
const ITEMS: usize = 25;
/// A longer suggested test could crowd its own finding out of the section.
const TEST_BYTES: usize = 3_000;

pub(super) fn render(report: &Report, view: &View) -> String {
    let gate = &report.gate;
    let findings = findings(report);
    let (new, old) = findings.split_at(findings.partition_point(|finding| finding.is_new));
    let mut page = Page { view, text: verdict(report) };

    // The shares add up to 100, so that a long section cannot crowd out a later one.
    page.section("### New survivors\n", 32, new, |finding| finding_item(report, finding));
    page.section("### Fixed\n", 6, &fixed(report), |mutant| mutant_item(report, mutant));
    let loosened = match gate.loosening_allowed {
        true => "### Loosened, and allowed\n",
        false => "### Loosened\n",
    };
    page.section(loosened, 10, &gate.loosened, |sentence| bullet(sentence));
    page.section(
        "### Changed, and judged by no mutant\n",
        4,
        &wording::places(&gate.unjudged),
        |it| bullet(it),
    );
    page.section("### Under a floor\n", 4, &gate.below_floor, |sentence| bullet(sentence));
    if Outcome::of(report) == Outcome::Failed {
        let steps = wording::next_steps(report, new.first().map(|f| f.lead.id.as_str()));
        page.section("### What to do\n", 4, &steps, |step| bullet(step));
    }
    page.section(PACKAGES_HEAD, 3, &wording::packages_by_interest(report), |it| package_row(it));
    page.section(FILES_HEAD, 7, &wording::files_by_interest(report), |f| file_row(report, f));

    match &report.audit {
        Some(audit) => audit_sections(&mut page, report, audit),
        None if old.is_empty() => {}
        None => {
            let label = if new.is_empty() { "survivor" } else { "older survivor" };
            let survivors = count(old.iter().map(Finding::len).sum(), label);
            let head = format!("<details><summary>{survivors}</summary>\n");
            page.section(&head, 20, old, |finding| finding_item(report, finding));
            page.text += "\n</details>\n";
        }
    }
    let flaky_tests: Vec<_> = report.tests.iter().filter(|test| test.flaky).collect();
    page.section("### Flaky tests\n", 2, &flaky_tests, |test| {
        format!("- {}\n", code(&test.name.to_string()))
    });
    let flaky: Vec<_> =
        report.mutants.iter().filter(|mutant| mutant.verdict.status == Status::Flaky).collect();
    page.section("### Caught only by flaky tests\n", 2, &flaky, |m| mutant_item(report, m));
    let unmutated = wording::places(&report.unmutated);
    page.section(&format!("### {}\n", wording::UNMUTATED), 2, &unmutated, |it| bullet(it));
    page.section("### Notes\n", 4, &wording::notes(report), |note| bullet(note));
    page.text
}

struct Page<'a> {
    view: &'a View,
    text: String,
}

impl Page<'_> {
    /// Writes as many items as fit in `share` percent of the page, and says how many did not.
    fn section<T>(&mut self, head: &str, share: usize, items: &[T], write: impl Fn(&T) -> String) {
        if items.is_empty() {
            return;
        }
        let (bytes, limit) =
            if self.view.all { (SUMMARY_BYTES, usize::MAX) } else { (COMMENT_BYTES, ITEMS) };
        self.text += &format!("\n{head}\n");
        let end = self.text.len() + bytes * share / 100;
        let mut hidden = items.len();
        for item in items.iter().take(limit).map(write) {
            if self.text.len() + item.len() > end {
                break;
            }
            self.text += &item;
            hidden -= 1;
        }
        if hidden > 0 {
            let report =
                self.view.full_report.as_deref().map(|path| code(&wording::clip(path, 80)));
            let report = report.unwrap_or_else(|| "the HTML report".to_owned());
            self.text += &format!("\n… and {hidden} more, cut for length: see {report}.\n");
        }
    }
}

fn verdict(report: &Report) -> String {
    let mark = match Outcome::of(report) {
        Outcome::Failed => "❌ ",
        Outcome::Incomplete | Outcome::PassedInPart => "⚠️ ",
        Outcome::Passed => "✅ ",
        Outcome::Advisory => "",
    };
    let mut text = format!("## {mark}Mutation testing · {}\n", wording::headline(report));
    let comparison = wording::comparison(report).map(|sentence| prose(&sentence));
    for sentence in wording::score_sentence(report).into_iter().chain(comparison) {
        text += &format!("\n{sentence}\n");
    }
    text
}

fn bullet(sentence: &str) -> String {
    format!("- {}\n", prose(sentence))
}

fn place(report: &Report, file: &str, line: usize) -> String {
    code(&format!("{}:{line}", wording::repository_path(report, file)))
}

fn mutant_item(report: &Report, mutant: &Mutant) -> String {
    format!("- {}: {}\n", place(report, &mutant.file, mutant.line), prose(&wording::edit(mutant)))
}

fn finding_item(report: &Report, finding: &Finding) -> String {
    let lead = finding.lead;
    let diff: String = snippet::rows(source_of(report, lead), lead)
        .iter()
        .map(|row| format!("{} {}{}{}\n", row.side.sign(), row.before, row.changed, row.after))
        .collect();
    let fence = inline::fence(&diff, 3);
    let mut item = format!(
        "**{}** {}\n\n{fence}diff\n{diff}{fence}\n\n",
        place(report, &lead.file, lead.line),
        prose(&wording::title(finding)),
    );
    for sentence in lead.verdict.reason.iter().chain(&wording::caught_before(report, lead)) {
        item += &bullet(sentence);
    }
    if let Some(noise) = finding.noise {
        item += &format!("- likely noise: {}\n", noise.explanation());
    }
    if let Some(test) = wording::nearest_test(report, lead) {
        item += &format!("- nearest test: {}\n", code(&test.to_string()));
    }
    if finding.kind == Kind::Statement && finding.len() > 1 {
        item += &format!("- same cause: {}\n", count(finding.others.len(), "more survivor"));
    }
    item += &format!("- replay: {}\n\n", code(&wording::replay(report, &lead.id)));
    item + &finding.suggested.map(|it| suggested_test(report, it)).unwrap_or_default()
}

fn suggested_test(report: &Report, Suggested { test, kill }: Suggested) -> String {
    let place = prose(&suggestion::place(test, &report.run.prefix));
    let mut text = format!("Suggested test, for {place}. It {}.\n\n", suggestion::CAVEAT);
    let lines: String = suggestion::lines(test).map(|line| line + "\n").collect();
    if lines.len() <= TEST_BYTES {
        let fence = inline::fence(&lines, 3);
        text += &format!("{fence}rust\n{lines}{fence}\n\n");
    }
    for (label, value) in suggestion::values(kill) {
        text += &format!("- {label}: {}\n", code(&value));
    }
    text + &format!(
        "- to add it: {}\n\n",
        code(&format!("cargo mutate suggest --apply {}", kill.id))
    )
}

const PACKAGES_HEAD: &str = "### Packages\n\n\
    | Package | Score | Detected | Survived | Unreached |\n\
    | --- | ---: | ---: | ---: | ---: |";

fn package_row(PackageReport { name, summary }: &PackageReport) -> String {
    format!(
        "| {} | {} | {} | {} | {} |\n",
        cell(name),
        percent(summary.score),
        summary.counts.detected(),
        summary.counts.of(Status::Survived),
        summary.counts.of(Status::Unreached),
    )
}

const FILES_HEAD: &str = "### Files\n\n\
    | File | Score | Change | Detected | Survived | Unreached |\n\
    | --- | ---: | ---: | ---: | ---: | ---: |";

fn file_row(report: &Report, file: &FileReport) -> String {
    let counts = &file.summary.counts;
    format!(
        "| {} | {} | {} | {} | {} | {} |\n",
        cell(&wording::repository_path(report, &file.path)),
        percent(file.summary.score),
        wording::change(file.summary.score, file.previous_score).unwrap_or_default(),
        counts.detected(),
        counts.of(Status::Survived),
        counts.of(Status::Unreached),
    )
}

fn audit_sections(page: &mut Page, report: &Report, audit: &Audit) {
    page.section("### Hollow tests\n", 12, &audit.hollow_tests, |test| {
        let label = wording::hollowness(test.label);
        format!("- {} {label}: {}\n", code(&test.name), prose(&test.reason))
    });
    page.section("### Pseudo-tested functions\n", 8, &audit.pseudo_tested, |function| {
        format!("- {}: {}\n", place(report, &function.file, function.line), code(&function.name))
    });
}
