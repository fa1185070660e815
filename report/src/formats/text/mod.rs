//! The terminal format: findings in rustc's manner, the scores, then the verdict.
//!
//! No line starts with a user's text, which a CI runner could take for a command.

mod audit;
mod diff;
mod explain;
mod page;
mod replay;
mod scores;
mod survivors;

use std::collections::HashSet;

pub use diff::diff;
pub use explain::explain;

use super::View;
use super::wording::{self, Outcome, visible};
use crate::findings::{findings, fixed};
use model::Status;

use crate::{Mutant, Report};
use page::{BAD, GOOD, Page, STRONG, WARN};

pub(super) fn render(report: &Report, view: &View) -> String {
    if view.is_replay && !report.gate.enforced && report.gate.below_floor.is_empty() {
        return replay::render(report, view);
    }
    let mut page = Page::new(view);
    let mut findings = findings(report);
    if report.gate.enforced {
        findings.retain(|finding| finding.is_new);
    }
    match &report.audit {
        Some(audit) => audit::write(&mut page, audit),
        None => survivors::write(&mut page, report, &findings),
    }
    scores::write(&mut page, report);
    write_lists(&mut page, report);
    for note in wording::notes(report) {
        page.labelled(STRONG, "note", &note);
    }
    page.end_paragraph();
    if view.is_replay {
        replay::write_answers(&mut page, report);
    }
    write_verdict(&mut page, report, findings.first().map(|finding| finding.lead));
    page.finish()
}

fn write_lists(page: &mut Page, report: &Report) {
    let gate = &report.gate;
    let view = page.view;
    let line = |m: &Mutant| format!("{}: {} [{}]", page::place(view, m), wording::edit(m), m.id);

    page.list(GOOD, "Fixed", fixed(report).into_iter().map(line).collect());
    if gate.enforced {
        // These pass the gate, but are not in the baseline, so nobody has accepted them yet.
        for (heading, ids) in [
            ("Not in the baseline, but they survive at the merge base too", &gate.inherited),
            ("Survivors of a kind newer than the baseline", &gate.unbaselined),
        ] {
            let ids: HashSet<&String> = ids.iter().collect();
            let listed = report.mutants.iter().filter(|mutant| ids.contains(&mutant.id));
            page.list(WARN, heading, listed.map(line).collect());
        }
    }
    let flaky_tests = report.tests.iter().filter(|test| test.flaky);
    page.list(
        WARN,
        "Flaky tests, set aside",
        flaky_tests.map(|test| test.name.to_string()).collect(),
    );
    let flaky = report.mutants.iter().filter(|mutant| mutant.verdict.status == Status::Flaky);
    page.list(WARN, "Not scored, as only a flaky test failed", flaky.map(line).collect());

    if !gate.enforced {
        page.list(WARN, wording::UNMUTATED, wording::places(&report.unmutated));
    }

    let (style, heading) = match gate.loosening_allowed {
        true => (WARN, "This change loosened the gate, which was allowed"),
        false => (BAD, "This change loosened the gate"),
    };
    // A reviewer signs off on these, so none is left out.
    page.whole_list(style, heading, &gate.loosened);
    let style = if gate.fails_on_unjudged { BAD } else { WARN };
    page.list(style, "Changed, and judged by no mutant", wording::places(&gate.unjudged));
    page.list(BAD, "Under a floor", gate.below_floor.clone());
}

fn write_verdict(page: &mut Page, report: &Report, top: Option<&Mutant>) {
    let outcome = Outcome::of(report);
    let style = match outcome {
        Outcome::Failed => BAD,
        Outcome::Incomplete | Outcome::PassedInPart => WARN,
        Outcome::Passed => GOOD,
        Outcome::Advisory => STRONG,
    };
    let headline = wording::headline(report);
    let score = wording::score_sentence(report).map(|score| format!(" {score}"));
    page.line(format_args!("{style}{headline}.{style:#}{}", score.unwrap_or_default()));
    if let Some(comparison) = wording::comparison(report) {
        page.line(visible(&comparison));
    }
    let top = if report.audit.is_none() { top.map(|mutant| mutant.id.as_str()) } else { None };
    if outcome == Outcome::Failed {
        for step in wording::next_steps(report, top) {
            page.labelled(STRONG, "help", &step);
        }
    } else if let Some(id) = top {
        let help = format!(
            "`cargo mutate explain {id}` shows one in full, and `--id {id}` tries a new test on it"
        );
        page.labelled(STRONG, "help", &help);
        let help = format!("`cargo mutate suggest {id}` searches for a test that kills it");
        page.labelled(STRONG, "help", &help);
    }
    if let Some(path) = &page.view.full_report
        && !report.mutants.is_empty()
    {
        page.labelled(STRONG, "report", path);
    }
}
