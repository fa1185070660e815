//! GitLab's Code Quality report.

use serde_json::json;

use super::wording;
use crate::Report;
use crate::findings::ranked_survivors;

pub(super) fn render(report: &Report) -> String {
    let entries = ranked_survivors(report).into_iter().map(|(mutant, is_new)| {
        json!({
            "description": wording::survivor_message(report, mutant),
            "check_name": format!("mutate/{}", mutant.operator),
            // GitLab collapses equal fingerprints, and `Mutant::fingerprint` is not unique.
            "fingerprint": mutant.id,
            "severity": if is_new { "major" } else { "minor" },
            "location": {
                "path": wording::repository_path(report, &mutant.file),
                "lines": { "begin": mutant.line.max(1) },
            },
        })
    });
    let unjudged = report.gate.unjudged.iter().map(|place| {
        json!({
            "description": format!("No mutant judged this change: {}", place.reason),
            "check_name": "mutate/unjudged",
            "fingerprint": format!("unjudged {}:{} {}", place.file, place.line, place.reason),
            "severity": if report.gate.fails_on_unjudged { "major" } else { "info" },
            "location": {
                "path": wording::repository_path(report, &place.file),
                "lines": { "begin": place.line, "end": place.end_line },
            },
        })
    });
    super::json(&entries.chain(unjudged).collect::<Vec<_>>())
}
