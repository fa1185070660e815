//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::wording;
use crate::findings::findings;
use crate::{Report, Unjudged};

pub(super) fn render(report: &Report) -> String {
    let entries = findings(report).into_iter().map(|finding| {
        let mutant = finding.lead;
        json!({
            "description": wording::finding_message(report, &finding),
            "check_name": format!("mutate/{}", mutant.operator),
            // GitLab collapses equal fingerprints, and `Mutant::fingerprint` is not unique.
            "fingerprint": mutant.id,
            "severity": if finding.is_new { "major" } else { "minor" },
            "location": {
                "path": wording::repository_path(report, &mutant.file),
                "lines": { "begin": mutant.line.max(1) },
            },
        })
    });
    let unjudged = report.gate.unjudged.iter().map(|place| {
        let severity = if report.gate.fails_on_unjudged { "major" } else { "info" };
        let description = format!("No mutant judged this change: {}", place.reason);
        entry(report, place, "unjudged", &description, severity)
    });
    let share = wording::unmutated_sentence(report).unwrap_or_default();
    let unmutated = report.unmutated.iter().map(|place| {
        let description = format!("{}: {}. {share}", wording::UNMUTATED, place.reason);
        entry(report, place, "unmutated", &description, "info")
    });
    super::json(&entries.chain(unjudged).chain(unmutated).collect::<Vec<_>>())
}

fn entry(
    report: &Report,
    place: &Unjudged,
    check: &str,
    description: &str,
    severity: &str,
) -> Value {
    json!({
        "description": description,
        "check_name": format!("mutate/{check}"),
        "fingerprint": format!("{check} {}:{} {}", place.file, place.line, place.reason),
        "severity": severity,
        "location": {
            "path": wording::repository_path(report, &place.file),
            "lines": { "begin": place.line, "end": place.end_line },
        },
    })
}
