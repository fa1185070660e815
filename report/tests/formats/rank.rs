//! What lifts a finding, what sinks it, and what is folded into one.

use cargo_mutate_report::{Mutant, Report};
use model::{Cause, Operator, Status};

use crate::samples::{assert_in_order, by_id, failing, mutant, suggestion, text};

/// The lead of each finding, the best first.
fn leads(report: &Report) -> String {
    let mut report = report.clone();
    report.note_findings();
    Vec::from_iter(report.findings.iter().map(|it| &*it.mutants[0])).join(" ")
}

/// Survivors with the ids `a`, `b` and so on, each on its own line, in these files and functions.
fn survivors(places: &[(&str, &str)], cause: Cause) -> Report {
    let source = "a\nb\nc\nd\ne\nf\n";
    let status =
        if cause == Cause::FunctionUnreached { Status::Unreached } else { Status::Survived };
    let survivor = |(id, (file, function)): (&str, &(&str, &str))| {
        let mut mutant = mutant(id, source, id, "x", status);
        mutant.verdict.cause = Some(cause);
        Mutant { file: file.to_string(), function: function.to_string(), ..mutant }
    };
    Report::new(source.lines().zip(places).map(survivor).collect(), |_| source.to_owned())
}

fn equals() -> Report {
    survivors(&[("a.rs", "one"), ("b.rs", "two")], Cause::MissingInput)
}

#[test]
fn public_well_used_or_recently_changed_code_comes_first_and_so_does_a_suggested_test() {
    assert_eq!(leads(&equals()), "a b");
    let lifts: [fn(&mut Report); 4] = [
        |it| (it.files[1].source, by_id(it, "b").start) = ("pub fn two() {}".to_owned(), 13),
        |it| by_id(it, "b").verdict.reached_by = Some(9),
        |it| it.run.commits_since_change = [("a.rs".into(), 30), ("b.rs".into(), 2)].into(),
        |it| it.suggestions = vec![suggestion(&["b"])],
    ];
    for lift in lifts {
        let mut report = equals();
        lift(&mut report);
        assert_eq!(leads(&report), "b a");
    }
}

#[test]
fn no_one_function_or_file_fills_the_top() {
    let places = [("a.rs", "one"), ("a.rs", "one"), ("a.rs", "two"), ("b.rs", "three")];
    assert_eq!(leads(&survivors(&places, Cause::MissingInput)), "a d c b");
}

#[test]
fn an_exit_that_no_test_takes_comes_after_an_error_that_none_causes() {
    let source = "if a { return 0; }\nif b { return Err(Empty); }\n";
    let guard = |id| {
        let mut mutant = mutant(id, source, id, "false", Status::Survived);
        (mutant.operator, mutant.verdict.cause) = (Operator::Condition, Some(Cause::MissingInput));
        mutant
    };
    assert_eq!(leads(&Report::new(vec![guard("a"), guard("b")], |_| source.to_owned())), "b a");
}

#[test]
fn the_body_of_a_trivial_function_does_not_lead() {
    let with_body = |body: &str| {
        let mut report = equals();
        let mutant = by_id(&mut report, "a");
        (mutant.operator, mutant.original) = (Operator::Body, body.to_owned());
        mutant.verdict.reached_by = Some(500);
        leads(&report)
    };
    assert_eq!(with_body("{\n    // Why.\n    self.on = yes;\n    self\n}"), "b a");
    assert_eq!(with_body("{\n    open();\n    write();\n    close()\n}"), "a b");
}

#[test]
fn a_helper_that_only_tests_use_comes_after_noise() {
    let is_last = |change: &dyn Fn(&mut Report)| {
        let mut report = equals();
        by_id(&mut report, "b").verdict.cause = Some(Cause::SameValue);
        change(&mut report);
        assert_eq!(text(&report).contains("only tests use this code"), leads(&report) == "b a");
        leads(&report) == "b a"
    };
    let is_last_in = |source: &str| {
        is_last(&|report| {
            report.files[0].source = source.to_owned();
            by_id(report, "a").start = source.find('{').unwrap();
        })
    };
    let tests = "\n#[cfg(test)]\nmod tests {\n    fn check() { one() }\n}";
    assert!(is_last_in(&format!("fn one() {{}} fn someone() {{}}{tests}")));
    assert!(is_last_in("#[cfg(any(test, feature = \"test-util\"))]\n/// Doc.\npub fn one() {}"));
    assert!(!is_last_in(&format!("pub fn one() {{}}{tests}")));
    assert!(!is_last_in(&format!("fn one() {{}} fn user() {{ one() }}{tests}")));
    assert!(!is_last_in("#[cfg(not(feature = \"testing\"))]\nfn one() {}"));
    assert!(is_last(&|report| by_id(report, "a").function = "test_utils::cart".to_owned()));
    assert!(!is_last(&|report| by_id(report, "a").function = "latest_utils::cart".to_owned()));
    assert!(is_last(&|report| {
        by_id(report, "a").package = "rig".to_owned();
        report.run.packages_for_tests = vec!["rig".to_owned()];
    }));
}

#[test]
fn a_file_or_a_type_that_no_test_runs_is_one_finding() {
    let places = [
        ("a.rs", "a::Cart::add"),
        ("a.rs", "a::helper"),
        ("a.rs", "a::<Cart as Ord>::cmp"),
        ("a.rs", "a::Tax::rate"),
    ];
    let mut report = survivors(&places, Cause::FunctionUnreached);
    let parts =
        ["no test runs any of 4 functions in `a.rs` (4 mutants)", "`a::Cart::add`, `a::helper`"];
    assert_in_order(&text(&report), &parts);
    assert_eq!(leads(&failing(report.clone(), &["d"])), "d a");

    by_id(&mut report, "d").verdict = Default::default();
    assert_eq!(leads(&report), "a b");
    assert_in_order(&text(&report), &["no test runs any of 2 methods of `Cart` (2 mutants)"]);
}
