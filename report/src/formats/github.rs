//! Workflow commands, which GitHub Actions shows as annotations beside the code.

use super::snippet::{self, Position};
use super::source_of;
use super::wording::{self, Outcome, clip, count, visible};
use crate::Report;
use crate::findings::{Finding, findings};

/// GitHub keeps this many annotations of each level from one step.
const PER_LEVEL: usize = 10;
/// The runner cuts a message at 4,096 UTF-16 units, of which a character may take two.
const MESSAGE_CHARACTERS: usize = 2_000;

pub(super) fn render(report: &Report) -> String {
    let gate = &report.gate;
    let findings = findings(report);
    let (new, old) = findings.split_at(findings.partition_point(|finding| finding.is_new));
    let fault = if gate.enforced { "error" } else { "warning" };

    let mut general = Vec::new();
    if !gate.loosened.is_empty() {
        let level = if gate.loosening_allowed { "warning" } else { fault };
        general.push((level, "This change loosened the mutation gate", lines(&gate.loosened)));
    }
    if !gate.unjudged.is_empty() {
        let level = if gate.fails_on_unjudged { fault } else { "warning" };
        general.push((
            level,
            "No mutant judged some changed code",
            lines(&wording::places(&gate.unjudged)),
        ));
    }
    if !gate.below_floor.is_empty() {
        general.push((fault, "A mutation score is under its floor", lines(&gate.below_floor)));
    }
    if Outcome::of(report) == Outcome::Incomplete {
        general.push((fault, "The mutation run is incomplete", lines(&wording::notes(report))));
    }

    if !report.unmutated.is_empty() {
        let said =
            wording::score_sentence(report).into_iter().chain(wording::places(&report.unmutated));
        general.push(("notice", wording::UNMUTATED, lines(&said.collect::<Vec<_>>())));
    }

    let room = PER_LEVEL - general.iter().filter(|(level, ..)| *level == fault).count();
    let (new, hidden_new) = new.split_at(new.len().min(room));
    // One notice is kept for saying what was left out.
    let (old, hidden_old) =
        old.split_at(old.len().min(PER_LEVEL - 1 - report.unmutated.len().min(1)));
    let survivors = |findings: &[Finding]| findings.iter().map(Finding::len).sum::<usize>();
    let hidden = survivors(hidden_new) + survivors(hidden_old);
    if hidden > 0 {
        let message = format!(
            "No room to annotate {} ({} new). The report has them all.",
            count(hidden, "more survivor"),
            survivors(hidden_new)
        );
        general.push(("notice", "More surviving mutants", message));
    }

    let new = new.iter().map(|finding| annotation(report, fault, finding));
    let old = old.iter().map(|finding| annotation(report, "notice", finding));
    let general = general
        .into_iter()
        .map(|(level, title, message)| command(level, &[("title", title.to_owned())], &message));
    new.chain(old).chain(general).collect()
}

fn annotation(report: &Report, level: &str, finding: &Finding) -> String {
    let lead = finding.lead;
    let start = Position::of(lead);
    let end = start.past(&lead.original, snippet::characters);
    let mut properties = vec![
        ("file", wording::repository_path(report, &lead.file)),
        ("line", start.line.to_string()),
        ("endLine", end.line.to_string()),
    ];
    // GitHub takes columns only within one line.
    if start.line == end.line {
        properties.push(("col", start.column.to_string()));
        properties.push(("endColumn", end.column.to_string()));
    }
    let label = if finding.is_new { "New survivor" } else { "Survivor" };
    properties.push(("title", format!("{label}: {}", clip(&wording::title(finding), 120))));

    let mut message = vec![wording::survivor_message(report, lead)];
    for row in snippet::rows(source_of(report, lead), lead) {
        message.push(format!("{} {}{}{}", row.side.sign(), row.before, row.changed, row.after));
    }
    message.extend(wording::nearest_test(report, lead).map(|t| format!("Nearest test: {t}")));
    message.extend(finding.noise.map(|noise| format!("Likely noise: {}", noise.explanation())));
    if !finding.others.is_empty() {
        message.push(format!("Same cause: {}", count(finding.others.len(), "more survivor")));
    }
    message.push(format!("Replay: {}", wording::replay(report, &lead.id)));
    command(level, &properties, &lines(&message))
}

fn lines(lines: &[String]) -> String {
    lines.iter().map(|line| visible(line)).collect::<Vec<_>>().join("\n")
}

fn command(level: &str, properties: &[(&str, String)], message: &str) -> String {
    let property = |(key, value): &(&str, String)| {
        format!("{key}={}", escape(value).replace(':', "%3A").replace(',', "%2C"))
    };
    let properties = properties.iter().map(property).collect::<Vec<_>>().join(",");
    format!("::{level} {properties}::{}\n", escape(&clip(message, MESSAGE_CHARACTERS)))
}

fn escape(text: &str) -> String {
    visible(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}
