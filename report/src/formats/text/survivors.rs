//! The best findings, in the order of their rank.

use super::diff;
use super::page::{BAD, Page, STRONG, WARN, place};
use crate::Report;
use crate::findings::{Finding, Kind};
use crate::formats::wording::{self, count, visible};
use crate::formats::{source_of, suggestion};
use crate::suggestions::Suggested;

const FINDINGS: usize = 15;
/// Folded mutants named under their finding.
const OTHERS: usize = 3;
/// Functions named under the finding of a whole file or type.
const FUNCTIONS: usize = 8;

pub(super) fn write(page: &mut Page, report: &Report, ranked: &[Finding]) {
    let (shown, hidden) = ranked.split_at(page.shown(ranked.len(), FINDINGS));
    for group in shown.chunk_by(|a, b| (a.is_new, &a.lead.file) == (b.is_new, &b.lead.file)) {
        let file = format!("{}{}", page.view.path_prefix, group[0].lead.file);
        let heading = if group[0].is_new { "New in" } else { "In" };
        page.line(format_args!("{STRONG}{heading} {}:{STRONG:#}\n", visible(&file)));
        for finding in group {
            write_finding(page, report, finding);
        }
    }
    if !hidden.is_empty() {
        let survivors = count(hidden.iter().map(Finding::len).sum(), "survivor");
        page.left_out(&format!("{} with {survivors}", count(hidden.len(), "more finding")));
        page.end_paragraph();
    }
}

fn write_finding(page: &mut Page, report: &Report, finding: &Finding) {
    let lead = finding.lead;
    let style = if finding.is_new { BAD } else { WARN };
    page.line(format_args!(
        "{style}{}[{}]{style:#}{STRONG}: {}{STRONG:#}",
        lead.verdict.status.name(),
        visible(&lead.id),
        visible(&wording::title(finding)),
    ));
    let width = diff::write_placed(page, source_of(report, lead), lead);
    // The title of an unreached function is its reason already.
    if let Some(reason) = &lead.verdict.reason
        && !finding.kind.is_uncalled()
    {
        page.footnote(width, "why", reason);
    }
    if matches!(finding.kind, Kind::UnreachedType | Kind::UnreachedFile) {
        let mut names = finding.functions();
        let hidden = names.split_off(page.shown(names.len(), FUNCTIONS)).len();
        let rest = if hidden > 0 { format!(", and {hidden} more") } else { String::new() };
        page.footnote(width, "functions", &format!("`{}`{rest}", names.join("`, `")));
    }
    if let Some(caught) = wording::caught_before(report, lead) {
        page.footnote(width, "note", &caught);
    }
    if let Some(noise) = finding.noise {
        page.footnote(width, "likely noise", noise.explanation());
    }
    if let Some(test) = wording::nearest_test(report, lead) {
        page.footnote(width, "nearest test", &test.to_string());
    }
    if let Some(Suggested { test, kill }) = finding.suggested {
        let (name, id, caveat) = (&test.name, &kill.id, suggestion::CAVEAT);
        let text = format!("`{name}` {caveat}: `cargo mutate explain {id}`");
        page.footnote(width, "suggested test", &text);
    }

    // The title counts the mutants of the other kinds, and which they are matters little.
    let named =
        page.shown(finding.others.len(), if finding.kind == Kind::Statement { OTHERS } else { 0 });
    for other in &finding.others[..named] {
        let mut text = format!("{} [{}]", wording::edit(other), other.id);
        if other.line != lead.line {
            text = format!("{}: {text}", place(page.view, other));
        }
        page.footnote(width, "also", &text);
    }
    if named > 0 && named < finding.others.len() {
        page.footnote(width, "also", &format!("{} more", finding.others.len() - named));
    }
    page.end_paragraph();
}
