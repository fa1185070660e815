//! SARIF 2.1.0, as GitHub's code scanning reads it: a rule per operator, a result per survivor.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::snippet::{self, Position};
use super::wording::{self, count};
use crate::findings::ranked_survivors;
use crate::{Mutant, Report, Unjudged};

/// The identifier of the format's schema. Nothing fetches it.
const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a run with more.
const RESULTS: usize = 25_000;
const UNJUDGED: &str = "mutate/unjudged";

pub(super) fn render(report: &Report) -> String {
    let mut survivors = ranked_survivors(report);
    let hidden = survivors
        .split_off(survivors.len().min(RESULTS.saturating_sub(report.gate.unjudged.len())))
        .len();
    let operators: BTreeSet<&str> = survivors.iter().map(|(m, _)| m.operator.as_str()).collect();

    let mut notes = wording::notes(report);
    if !report.unmutated.is_empty() {
        notes.extend(
            wording::score_sentence(report).into_iter().chain(wording::places(&report.unmutated)),
        );
    }
    if hidden > 0 {
        notes.push(format!("{} left out: the limit is {RESULTS}", count(hidden, "survivor")));
    }
    let notes = notes.iter().map(|note| json!({ "level": "note", "message": message(note) }));
    let unjudged = &report.gate.unjudged;
    let unjudged_rule = unjudged.first().map(|_| {
        json!({ "id": UNJUDGED, "shortDescription": message("Changed code that no mutant judged") })
    });
    let mut log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "cargo-mutate",
                "version": report.run.tool.rsplit(' ').next(),
                "rules": operators.into_iter().map(rule).chain(unjudged_rule).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": report.complete,
                "toolExecutionNotifications": notes.collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
        }],
    });
    // `json!` would copy them at each level of nesting.
    let results = survivors.iter().map(|&(mutant, is_new)| result(report, mutant, is_new));
    log["runs"][0]["results"] =
        results.chain(unjudged.iter().map(|it| unjudged_result(report, it))).collect();
    super::json(&log)
}

fn rule(operator: &str) -> Value {
    json!({
        "id": format!("mutate/{operator}"),
        "shortDescription": message(&format!("Surviving {operator} mutant")),
        "fullDescription": message(&format!(
            "An edit of the {operator} family was made to this code, and no test failed."
        )),
        "help": message(
            "Write a test that fails with the edit. `cargo mutate explain ID` shows the tests \
             that reach it, and `cargo mutate --id ID` tries it again."
        ),
    })
}

fn result(report: &Report, mutant: &Mutant, is_new: bool) -> Value {
    let start = Position::of(mutant);
    let end = start.past(&mutant.original, snippet::characters);
    let text = format!("{}. ID: {}", wording::survivor_message(report, mutant), mutant.id);
    let mut result = json!({
        "ruleId": format!("mutate/{}", mutant.operator),
        "level": if is_new && report.gate.enforced { "error" } else { "warning" },
        "message": message(&text),
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri(&wording::repository_path(report, &mutant.file)) },
            "region": {
                "startLine": start.line,
                "startColumn": start.column,
                "endLine": end.line,
                "endColumn": end.column,
            },
        }}],
        // The only fingerprint that GitHub reads. A hash of the line would join its mutants.
        "partialFingerprints": { "primaryLocationLineHash": mutant.id },
    });
    if report.gate.against.is_some() {
        result["baselineState"] = json!(if is_new { "new" } else { "unchanged" });
    }
    result
}

fn unjudged_result(report: &Report, place: &Unjudged) -> Value {
    json!({
        "ruleId": UNJUDGED,
        "level": if report.gate.fails_on_unjudged { "error" } else { "warning" },
        "message": message(&format!("No mutant judged this change: {}.", place.reason)),
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri(&wording::repository_path(report, &place.file)) },
            "region": { "startLine": place.line, "endLine": place.end_line },
        }}],
    })
}

/// In a SARIF message, braces make placeholders and brackets make links.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") })
}

fn uri(path: &str) -> String {
    let mut uri = String::with_capacity(path.len());
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
