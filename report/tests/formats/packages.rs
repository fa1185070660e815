//! A score for each package of a workspace.

use cargo_mutate_report::{Format, Report};
use serde_json::{Value, json};

use crate::samples::{assert_in_order, fee, rendered, text};

/// `core` has the killed mutant and the survived one, and `cli` the three unreached.
fn workspace() -> Report {
    let mut report = fee();
    for mutant in &mut report.mutants {
        mutant.package = if mutant.id.starts_with('u') { "cli" } else { "core" }.to_owned();
    }
    report.rescore();
    report
}

#[test]
fn the_terminal_and_markdown_have_a_table() {
    let table = " Score  Detected  Survived  Unreached  Package
  0.0%         0         0          3  cli
 50.0%         1         1          0  core
";
    assert_in_order(&text(&workspace()), &["File", table]);
    let rows = "| `cli` | 0.0% | 0 | 0 | 3 |\n| `core` | 50.0% | 1 | 1 | 0 |\n";
    assert_in_order(
        &rendered(&workspace(), Format::Markdown),
        &["### Packages", rows, "### Files"],
    );
}

#[test]
fn a_lone_package_has_a_score_and_no_table() {
    let report = workspace().keeping(|mutant| mutant.package == "core");
    assert_eq!(Vec::from_iter(report.packages.iter().map(|it| it.summary.score)), [Some(50.0)]);
    assert!(!(text(&report) + &rendered(&report, Format::Markdown)).contains("Package"));
}

#[test]
fn a_report_that_stored_none_gets_them_on_opening() {
    let mut stored: Value = serde_json::from_str(&rendered(&workspace(), Format::Json)).unwrap();
    let packages = stored.as_object_mut().unwrap().remove("packages").unwrap();
    assert_eq!(packages[0], json!({ "name": "cli", "score": 0.0, "counts": { "unreached": 3 } }));
    assert_eq!(Report::parse(&stored.to_string()).unwrap(), workspace());
}
