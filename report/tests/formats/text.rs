//! What the terminal format says of survivors, and in which order.

use cargo_mutate_report::{Format, Report, View, diff, render};
use model::{Status, TestName};

use crate::samples::{assert_in_order, by_id, failing, fee, many, mutant, passing, plain, text};

#[test]
fn a_survivor_has_its_place_diff_reason_and_nearest_test() {
    let view = View { path_prefix: "../".to_owned(), ..View::default() };
    let text = plain(&render(&fee(), Format::Text, &view));
    assert_in_order(
        &text,
        &[
            "survived[b0]",
            "--> ../src/fee.rs:2:11",
            "2 -     total > 100\n2 +     total >= 100\n",
            "none with `total == 100`",
            "nearest test: tests/fee.rs: large",
            "20.0%",
        ],
    );
    assert!(!text.to_lowercase().contains("new in"), "a first run has nothing new:\n{text}");
}

#[test]
fn an_unreached_function_is_one_finding_after_covered_code() {
    let parts = ["survived[b0]", "unreached[u0]", "no test runs `fee::refund` (3 mutants)"];
    assert_in_order(&text(&fee()), &parts);
    assert!(!text(&fee()).contains("[u1]"));
}

#[test]
fn a_sample_has_a_margin() {
    // Half of 96, with two more of each kind, and half of all unseen: 1.96 × √(0.25 / 100 × 0.5).
    let mut mutants = many(192).mutants;
    for (mutant, status) in mutants.iter_mut().zip(
        [Status::Killed, Status::Survived, Status::Pending, Status::Pending].into_iter().cycle(),
    ) {
        mutant.verdict.status = status;
    }
    let mut report = Report::new(mutants, |_| many(1).files.remove(0).source);
    assert!(!text(&report).contains('±'), "the first in source order are no sample");
    report.run.sampled = true;
    assert!(text(&report).contains("Score 50.0% ± 6.9 from a sample"), "{}", text(&report));
}

#[test]
fn a_run_puts_new_survivors_first_and_says_what_moved() {
    let mut report = failing(fee(), &["u1"]);
    report.gate.enforced = false;
    report.gate.fixed = vec!["k0".to_owned()];
    report.files[0].previous_score = Some(25.0);
    let parts = ["New in src/fee.rs", "[u1]", "[b0]", "[u0]", "-5.0", "Fixed", "[k0]"];
    assert_in_order(&text(&report), &parts);
    assert!(text(&report).contains("Compared with the baseline: 1 new, 1 fixed."));
}

#[test]
fn a_failed_gate_shows_only_what_is_new_and_what_to_do() {
    let mut report = failing(fee(), &["b0"]);
    report.gate.caught_before.insert("b0".to_owned(), TestName::parse("tests/fee.rs: edge"));
    report.gate.loosened = vec!["a new skip marker".to_owned()];
    report.gate.below_floor = vec!["20.0% is under 50%".to_owned()];
    let text = text(&report);
    assert_in_order(
        &text,
        &[
            "total >= 100",
            "`tests/fee.rs: edge` caught this before this change",
            "a new skip marker",
            "20.0% is under 50%",
            "Gate failed: 1 new survivor, loosened in 1 place, 1 floor missed",
            "cargo mutate suggest b0",
            "cargo mutate --id b0",
            "cargo mutate explain b0",
            "// mutate: skip REASON",
            "--allow-loosening",
        ],
    );
    assert!(!text.contains("refund"), "{text}");
}

#[test]
fn an_incomplete_gate_does_not_claim_to_pass() {
    let mut report = passing(fee());
    assert!(text(&report).contains("Gate passed"));
    report.complete = false;
    assert!(text(&report).contains("incomplete") && !text(&report).contains("passed"));
}

#[test]
fn a_long_list_is_cut_and_says_where_the_rest_is() {
    let mut view = View { full_report: Some("out/report.html".to_owned()), ..View::default() };
    let cut = plain(&render(&many(200), Format::Text, &view));
    let rest = 200 - cut.matches("survived[").count();
    assert!(rest > 100);
    assert_in_order(&cut, &[&format!("{rest} more findings"), "--all", "out/report.html"]);
    view.all = true;
    assert_eq!(render(&many(200), Format::Text, &view).matches("survived[").count(), 200);
}

#[test]
fn flaky_tests_and_mutants_are_listed() {
    let mut report = fee();
    report.tests[0].flaky = true;
    by_id(&mut report, "k0").verdict.status = Status::Flaky;
    assert_in_order(&text(&report), &["Flaky tests", "tests/fee.rs: small", "flaky", "[k0]"]);
}

#[test]
fn one_survivor_among_thousands_is_not_a_perfect_score() {
    let mut mutants = many(5_000).mutants;
    mutants.iter_mut().skip(1).for_each(|mutant| mutant.verdict.status = Status::Killed);
    assert!(text(&Report::new(mutants, |_| String::new())).contains("Score 99.9%"));
}

#[test]
fn a_diff_has_no_byte_order_mark_or_carriage_return_and_no_row_for_a_deleted_line() {
    let source = "\u{feff}\tsave();\r\nnext();\r\n";
    let deletion = mutant("d", source, "save();", "", Status::Pending);
    assert_eq!(plain(&diff(source, &deletion)), "1 -     save();\n");
}

#[test]
fn a_long_body_keeps_its_ends() {
    let body = format!("{{\n{}}}", "    step();\n".repeat(98));
    let source = format!("fn run() {body}\n");
    let shown = plain(&diff(&source, &mutant("b", &source, &body, "{}", Status::Pending)));
    assert_in_order(&shown, &["  1 - fn run() {", "96 more lines", "100 - }", "1 + fn run() {}"]);
}

#[test]
fn a_survivor_that_a_test_used_to_catch_leads_its_finding_and_the_report() {
    let mut report = fee();
    report.gate.caught_before.insert("u2".to_owned(), TestName::parse("edge"));
    let all = plain(&render(&report, Format::Text, &View { all: true, ..View::default() }));
    assert_in_order(&all, &["unreached[u2]", "[u0]", "[u1]", "survived[b0]"]);
    report.gate.caught_before.insert("u0".to_owned(), TestName::parse("edge"));
    assert_in_order(&text(&report), &["unreached[u0]", "survived[b0]"]);
}

#[test]
fn six_lines_are_shown_whole_with_what_follows_the_last() {
    let shown = |lines: &str| {
        let source = format!("f({lines});");
        plain(&diff(&source, &mutant("m", &source, lines, "0", Status::Pending)))
    };
    let six = "1 - f(a\n2 - b\n3 - c\n4 - d\n5 - e\n6 - g);\n1 + f(0);\n";
    assert_eq!(shown("a\nb\nc\nd\ne\ng"), six);
    let seven = "1 - f(a\n2 - b\n3 - c\n  - … 3 more lines\n7 - h);\n1 + f(0);\n";
    assert_eq!(shown("a\nb\nc\nd\ne\ng\nh"), seven);
}
