use cargo_mutate_report::{Format, Report, Status};
use serde_json::{Value, json};

use crate::samples::{failing, fee, ids, many, mutant, rendered};

fn parsed(report: &Report, format: Format) -> Value {
    serde_json::from_str(&rendered(report, format)).unwrap()
}

fn below_root(mut report: Report) -> Report {
    report.run.prefix = "my shop/".to_owned();
    report
}

#[test]
fn every_format_is_found_by_its_name() {
    let names = ["text", "json", "html", "markdown", "github", "sarif", "gitlab", "stryker"];
    assert_eq!(names.map(|name| name.parse::<Format>().unwrap()), Format::ALL);
    assert!("xml".parse::<Format>().unwrap_err().to_string().contains("sarif"));
}

#[test]
fn json_reads_back() {
    assert_eq!(Report::parse(&rendered(&fee(), Format::Json)).unwrap(), fee());
}

#[test]
fn github_annotates_new_survivors_first_from_the_repository_root() {
    let text = rendered(&below_root(failing(fee(), &["u2"])), Format::Github);
    let lines: Vec<&str> = text.lines().collect();
    let first = "::error file=my shop/src/fee.rs,line=7,endLine=7,col=17,endColumn=18,title=";
    assert!(lines[0].starts_with(first), "{text}");
    assert!(lines[1].starts_with("::notice file=my shop/src/fee.rs,line=2,"), "{text}");
}

#[test]
fn github_gets_ten_annotations_of_a_level_and_a_count_of_the_rest() {
    let mut report = failing(many(100), &ids(&many(40)));
    report.gate.loosened = vec!["a lower floor".to_owned()];
    let text = rendered(&report, Format::Github);
    assert_eq!(text.matches("::error ").count(), 10);
    assert_eq!(text.matches("::notice ").count(), 10);
    assert!(text.contains("a lower floor"));
    assert!(text.contains("82 more survivors (31 new)"), "{text}");
}

#[test]
fn sarif_has_a_result_and_a_rule_for_each_survivor() {
    let sarif = parsed(&below_root(failing(fee(), &["b0"])), Format::Sarif);
    let run = &sarif["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert_eq!(results.len(), 4);
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(results.iter().all(|result| rules.iter().any(|rule| rule["id"] == result["ruleId"])));
    assert_eq!([&results[0]["level"], &results[0]["baselineState"]], ["error", "new"]);
    assert_eq!([&results[1]["level"], &results[1]["baselineState"]], ["warning", "unchanged"]);
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "my%20shop/src/fee.rs" },
            "region": { "startLine": 2, "startColumn": 11, "endLine": 2, "endColumn": 16 },
        })
    );
}

#[test]
fn sarif_stops_at_githubs_limit_and_says_so() {
    let sarif = parsed(&many(25_002), Format::Sarif);
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), 25_000);
    assert!(sarif["runs"][0]["invocations"].to_string().contains("2 survivors left out"));
}

#[test]
fn gitlab_keeps_survivors_apart() {
    let entries = parsed(&below_root(failing(fee(), &["b0"])), Format::Gitlab);
    let column = |key: &str| entries.as_array().unwrap().iter().map(|e| e[key].clone()).collect();
    let (fingerprints, severities): (Value, Value) = (column("fingerprint"), column("severity"));
    assert_eq!(fingerprints, json!(["b0", "u0", "u1", "u2"]));
    assert_eq!(severities, json!(["major", "minor", "minor", "minor"]));
    let location = json!({ "path": "my shop/src/fee.rs", "lines": { "begin": 2 } });
    assert_eq!(entries[0]["location"], location);
}

#[test]
fn stryker_counts_columns_in_utf16_units() {
    let source = "\u{feff}f(\"🦀\", a < b,\r\n  \"🦀\" );";
    let mutants = vec![mutant("m", source, "< b,\r\n  \"🦀\"", "", Status::Unreached)];
    let stryker = parsed(&Report::new(mutants, |_| source.to_owned()), Format::Stryker);
    let file = &stryker["files"]["src/fee.rs"];
    assert!(file["source"].as_str().unwrap().starts_with("f("));
    assert_eq!(file["mutants"][0]["status"], "NoCoverage");
    assert_eq!(
        file["mutants"][0]["location"],
        json!({ "start": { "line": 1, "column": 11 }, "end": { "line": 2, "column": 7 } })
    );
}
