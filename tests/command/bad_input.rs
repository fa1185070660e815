//! Each mistake gets one clear message, and its exit code.

use crate::{shop::*, support::Project};

#[test]
fn a_folder_with_no_manifest_is_bad_usage() {
    Project::empty().mutate(&[]).exits(1).says("Cargo.toml");
}

#[test]
fn a_bad_option_exits_with_1_and_is_named() {
    let project = shop();
    for (arguments, word) in [
        (&["--no-such-option"][..], "--no-such-option"),
        (&["--shard", "2/2"], "K from 0"),
        (&["--operators", "comparisons"], "comparisons"),
        (&["--max-time", "soon"], "`soon` is no time"),
        (&["-j", "0"], "--jobs"),
        (&["--format", "pdf"], "pdf"),
        (&["--out", "Cargo.toml"], "could not make the folder Cargo.toml"),
        (&["check", "--min-score", "101"], "no percentage"),
        (&["baseline", "--accept", " "], "needs a reason"),
        (&["audit", "--shard", "0/2"], "cannot be sharded"),
        (&["explain", "7f3a"], "which a run writes"),
    ] {
        let run = project.mutate(arguments).exits(1).says(word);
        assert_eq!(run.stdout, "");
    }
    project.mutate(&["--help"]).exits(0).says("Exit codes");
}

#[test]
fn a_filter_that_matches_nothing_is_bad_usage() {
    let project = shop();
    for option in ["--file", "--exclude", "--re", "--package", "--test-package", "--id"] {
        project.mutate(&[option, "nowhere"]).exits(1).says("`nowhere`");
    }
    project.mutate(&["--exclude", "*.rs"]).exits(1).says("leave no mutant");
    project.mutate(&["--file", "src/[a"]).exits(1).says("is no glob");
    project.mutate(&["--re", "("]).exits(1).says("unclosed group");
}

#[test]
fn a_bad_config_names_its_file_and_its_key() {
    let project = shop();
    project.write(CONFIG, "exclued = []\n");
    project.mutate(&[]).exits(1).says(CONFIG).says("exclued");
    project.write(CONFIG, "min-score = \"high\"\n");
    project.mutate(&[]).exits(1).says(CONFIG).says("min-score");
}

#[test]
fn a_marker_needs_a_reason() {
    let project = shop();
    project.write("src/fee.rs", &format!("// mutate: skip\n{FEE}"));
    project.mutate(&[]).exits(1).says("src/fee.rs:1").says("reason");
}

#[test]
fn a_project_that_fails_with_no_mutant_exits_with_4() {
    let project = shop();
    project.edit("src/fee.rs", "total > 100", "total >");
    project.mutate(&[]).exits(4).says("does not build").says("src/fee.rs");
    project
        .mutate(&["list"])
        .exits(0)
        .says("src/fee.rs:2 is not mutated: the parser does not know");
    project.edit("src/fee.rs", "total >", "(total");
    project.mutate(&["list"]).exits(3).says("could not read src/fee.rs");

    project.write("src/fee.rs", &FEE.replace("100", "150"));
    project.mutate(&["check"]).exits(4).says("`tests/shop.rs: edge` fails");
}

#[test]
fn a_full_run_that_can_score_nothing_is_no_answer() {
    let project = Project::with(&[("Cargo.toml", MANIFEST), ("src/lib.rs", "pub struct Cart;\n")]);
    let run = project.mutate(&["check"]).exits(3).says("no mutant could be scored");
    assert!(run.report["summary"]["score"].is_null() && run.mutants().is_empty());
}
