//! Everything that a report knows of one mutant.

use model::Cause;

use super::diff;
use super::page::{GOOD, GUTTER, Page, STRONG, WARN};
use crate::formats::wording::{self, count, visible, visible_except};
use crate::formats::{View, source_of, suggestion};
use crate::suggestions::Suggested;
use crate::{Mutant, Report, patch};

/// The mutant's diff, verdict, suggested test, tests and patch, and the command that replays it.
pub fn explain(report: &Report, mutant: &Mutant, view: &View) -> String {
    let mut page = Page::new(view);
    write_verdict(&mut page, report, mutant);
    if let Some(suggested) = report.suggested().get(&*mutant.id) {
        write_suggestion(&mut page, suggested);
    }
    write_tests(&mut page, report, mutant);

    if let Some(output) = mutant.verdict.output.as_ref().filter(|text| !text.trim().is_empty()) {
        page.line(format_args!("{STRONG}Output:{STRONG:#}"));
        for line in output.trim_matches('\n').lines() {
            page.line(format_args!("  {GUTTER}|{GUTTER:#} {}", visible_except(line, &['\t'])));
        }
        page.end_paragraph();
    }

    let patch = patch(&mutant.file, source_of(report, mutant), mutant);
    if !patch.is_empty() {
        page.line(format_args!("{STRONG}Patch, for `git apply` in the workspace root:{STRONG:#}"));
        for line in patch.split_terminator('\n') {
            // The patch of a CRLF file needs its line ends, and there they overwrite nothing.
            let (line, end) = line.strip_suffix('\r').map_or((line, ""), |line| (line, "\r"));
            page.line(format_args!("{}{end}", visible_except(line, &['\t'])));
        }
        page.end_paragraph();
    }
    page.labelled(STRONG, "Replay", &wording::replay(report, &mutant.id));
    page.finish()
}

pub(super) fn write_verdict(page: &mut Page, report: &Report, mutant: &Mutant) {
    let verdict = &mutant.verdict;
    let style = if verdict.status.is_detected() { GOOD } else { WARN };
    page.line(format_args!(
        "{style}{}[{}]{style:#}{STRONG}: {}{STRONG:#}",
        verdict.status.name(),
        visible(&mutant.id),
        visible(&wording::edit(mutant)),
    ));
    let width = diff::write_placed(page, source_of(report, mutant), mutant);
    let caught_before = wording::caught_before(report, mutant);
    let killer = verdict.killed_by.as_ref().map(ToString::to_string);
    let engine = verdict.engine.map(<&str>::from);
    for (label, text) in [
        ("why", verdict.reason.as_deref()),
        ("caught by", killer.as_deref()),
        ("note", caught_before.as_deref()),
        ("help", verdict.cause.and_then(advice)),
        ("operator", Some(mutant.operator.name())),
        ("engine", engine),
    ] {
        if let Some(text) = text {
            page.footnote(width, label, text);
        }
    }
    page.end_paragraph();
}

fn advice(cause: Cause) -> Option<&'static str> {
    match cause {
        Cause::FunctionUnreached => Some("write a test that calls this function"),
        Cause::BranchUnreached => Some("add a test with an input that takes this branch"),
        Cause::MissingInput => Some("add a test with an input on which the two versions differ"),
        Cause::MissingAssertion => Some(
            "assert on the result or the effect; if the tests below already do, add an input on \
             which the change gets that far",
        ),
        Cause::Unmeasured => {
            Some("look for an input on which the two versions differ, and assert on it")
        }
        Cause::Equivalent => Some("it is proved that no test can kill it, so it fails no gate"),
        Cause::SameValue => {
            Some("no test on this target can tell; mark it `// mutate: skip REASON`")
        }
    }
}

fn write_suggestion(page: &mut Page, Suggested { test, kill }: &Suggested) {
    let place = suggestion::place(test, &page.view.path_prefix);
    page.line(format_args!("{STRONG}Suggested test, for {}:{STRONG:#}\n", visible(&place)));
    for line in suggestion::lines(test) {
        page.line(format!("    {line}").trim_end());
    }
    page.end_paragraph();
    for (label, value) in suggestion::values(kill) {
        page.footnote(1, label, &value);
    }
    if test.kills.len() > 1 {
        page.footnote(1, "also kills", &count(test.kills.len() - 1, "other survivor"));
    }
    page.footnote(1, "note", &format!("the test {}", suggestion::CAVEAT));
    page.end_paragraph();
}

fn write_tests(page: &mut Page, report: &Report, mutant: &Mutant) {
    let mut tests: Vec<String> =
        wording::tests_of(report, mutant).map(ToString::to_string).collect();
    let known = tests.len();
    let reached_by = mutant.verdict.reached_by.unwrap_or(0).max(known);
    if known > 0 && reached_by > known {
        tests.push(format!("… and {} more", reached_by - known));
    }
    let heading = format!("Reached by {}, nearest first", count(reached_by, "test"));
    page.whole_list(STRONG, &heading, &tests);
}
