//! A plain run, what it says of the one before, and the commands that work on what it leaves.

use serde_json::json;

use crate::{shop::*, support::Project};

#[test]
fn a_run_says_what_is_new_and_fixed_and_how_the_scores_moved() {
    let project = shop();
    let first = project.mutate(&[]).exits(0).says("src/tax.rs:2:9").says("net <= limit");
    assert_eq!(first.report["summary"]["counts"], json!({ "killed": 9, "survived": 1 }));
    assert_eq!(first.report["summary"]["score"], 90.0);
    assert!(first.stdout.contains("1 survivor") && !first.stderr.contains("survived["));
    first.never_says("Compared with");

    project.append("tests/shop.rs", TAX_EDGE);
    project.edit("tests/shop.rs", FEE_EDGE, "");
    let second = project.mutate(&[]).exits(0).says("the last run here: 3 new, 1 fixed");
    assert_eq!(second.blamed(), ["fee::is_free"]);
    assert_eq!(distinct(second.listed("fixed"), "function"), ["tax::is_taxed"]);
    second.says("-50.0").says("+25.0").says("`tests/shop.rs: edge` caught this before");

    // A narrow run is compared within its scope, and makes the next one forget nothing.
    project.mutate(&["--file", "tax.rs"]).exits(0).says("0 new, 0 fixed");
    project.mutate(&[]).exits(0).says("0 new, 0 fixed");
    project.mutate(&["--min-score", "71"]).exits(2).says("the floor is 71%");
    project.mutate(&["report", "--format", "markdown"]).exits(0).says("3 survivors");

    project.mutate(&["clean"]).exits(0).says("Removed");
    assert!(!project.root.join("target/mutate").exists());
    project.mutate(&["clean"]).exits(0).says("Nothing to remove");
}

#[test]
fn a_replay_gives_a_plain_answer_and_check_fails_while_the_mutant_lives() {
    let project = shop();
    let first = project.mutate(&["baseline"]).exits(0);
    let survivor = first.mutant("tax::is_taxed", "<=");
    let id = text(&survivor["id"]);
    assert_eq!(
        [&survivor["finding"], &first.report["findings"][0]["mutants"]],
        [&json!(0), &json!([id])]
    );
    project.mutate(&["--id", id]).exits(0).says("Still alive").says(&format!("check --id {id}"));
    project.mutate(&["check", "--id", id]).exits(2);

    project.append("tests/shop.rs", &TAX_EDGE.replace("(!", "("));
    let wrong = project.mutate(&["--id", id]).exits(4);
    wrong.says("`tests/shop.rs: tax_edge` fails with no mutant");

    project.edit("tests/shop.rs", "(is_taxed(10, 10", "(!is_taxed(10, 10");
    let killed = project.mutate(&["--id", id]).exits(0).never_says("0 fixed");
    killed.says(&format!("Killed: `tests/shop.rs: tax_edge` catches {id}."));
    project.mutate(&["check", "--id", id]).exits(0).says("Killed: `tests/shop.rs: tax_edge`");
}

#[test]
fn survivors_are_shown_as_they_are_found() {
    let run = shop().mutate(&["--max-time", "10m"]).exits(0);
    assert!(run.stderr.contains("Survived src/tax.rs:2: "), "{}", run.stderr);
    assert_eq!(run.report["run"]["sampled"], true);
    run.never_says("±");
}

#[test]
fn verify_rebuilds_and_exits_with_2_on_a_disagreement() {
    let project = shop();
    let mut narrow = project.tool(&["--file", "./tax.rs", "--re", "`<` with `<=`"]);
    project.finish(narrow.current_dir(project.root.join("src")).output().unwrap()).exits(0);
    project.mutate(&["verify", "-j", "1"]).exits(0).says("1 agree, 0 disagree");

    project.edit(REPORT, "\"status\": \"survived\"", "\"status\": \"killed\"");
    let run = project.mutate(&["verify", "--sample", "1", "-j", "1"]).exits(2);
    run.says("src/tax.rs:2:9").says("the run said killed, and a rebuild says survived");

    project.append("src/fee.rs", UNTESTED);
    project.mutate(&["verify"]).exits(1).says("the sources have changed");
}

#[test]
fn each_survivor_has_a_measured_reason() {
    let library = "\
pub fn is_free(total: u32) -> bool {
    total > 100
}
pub fn price(stale: bool, net: u32) -> u32 {
    if stale {
        return net * 7;
    }
    net
}
pub fn record(log: &mut Vec<u32>, net: u32) {
    log.push(net);
}
pub fn refund(total: u32, fee: u32) -> u32 {
    total - fee * fee
}
";
    let tests = "\
#[test] fn large() { assert!(shop::is_free(200)); }
#[test] fn small() { assert!(!shop::is_free(1)); }
#[test] fn fresh() { assert_eq!(shop::price(false, 5), 5); }
#[test] fn records() { shop::record(&mut Vec::new(), 5); }
";
    let files = [("Cargo.toml", MANIFEST), ("src/lib.rs", library), ("tests/shop.rs", tests)];
    let project = Project::with(&files);
    let run = project.mutate(&[]).exits(0);
    for (function, replacement, status, reason) in [
        ("is_free", ">=", "survived", "2 tests reach this, none with `total == 100`"),
        ("price", "false", "survived", "`stale` is never true"),
        ("price", "+", "unreached", "none gets this far"),
        ("record", "", "survived", "no test fails; the nearest is `tests/shop.rs: records`"),
        ("refund", "+", "unreached", "no test runs `refund`"),
    ] {
        let mutant = run.mutant(function, replacement);
        assert!(mutant["status"] == status && text(&mutant["reason"]).contains(reason), "{mutant}");
    }
    assert_eq!(run.stdout.matches("no test runs `refund`").count(), 1, "one finding");
    assert!(run.stdout.find("is_free") < run.stdout.find("`refund`"), "covered code comes first");
    for format in ["text", "markdown"] {
        let shown = project.mutate(&["report", "--format", format]).exits(0).stdout;
        assert_eq!(shown.matches("tests/shop.rs: records").count(), 1, "{shown}");
    }
}

#[test]
fn a_new_test_is_tried_on_a_named_mutant_before_any_other_runs() {
    let old = "#[test] fn old() { assert!(shop::is_big(9)); }\n";
    let project = Project::with(&[
        ("src/lib.rs", "pub fn is_big(n: u32) -> bool { n > 3 }\n"),
        ("tests/big.rs", old),
    ]);
    let first = project.mutate(&[]).exits(0);
    let edge = first.mutants().iter().find(|it| it["replacement"] == ">=").unwrap();
    let with_test = |check: &str| {
        project.write("tests/big.rs", &format!("{old}#[test] fn new() {{ {check} }}\n"));
        let run = project.mutate(&["--id", edge["id"].as_str().unwrap()]).exits(0);
        (run.mutants()[0]["status"].clone(), run.report["tests"].as_array().unwrap().len())
    };
    assert_eq!(with_test("assert!(!shop::is_big(2));"), ("survived".into(), 2));
    assert_eq!(with_test("assert!(!shop::is_big(3));"), ("killed".into(), 1));
}
