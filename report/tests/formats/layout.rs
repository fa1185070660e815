//! The terminal format's paragraphs, its table and its lists.

use cargo_mutate_report::{Format, Mutant, Report, View, render};
use model::{Status, Test, TestName};

use crate::samples::{
    assert_in_order, by_id, failing, fee, many, plain, rendered, surviving_words, text,
};

/// One survivor in each of `count` files.
fn files(count: usize) -> Report {
    let in_file = |(at, mutant)| Mutant { file: format!("{at:02}.rs"), ..mutant };
    Report::new(many(count).mutants.into_iter().enumerate().map(in_file).collect(), |_| "".into())
}

#[test]
fn a_run_has_findings_scores_notes_and_the_verdict() {
    let report = Report { notes: vec!["a marker skips nothing".to_owned()], ..fee() };
    let view = View { full_report: Some("out/report.html".to_owned()), ..View::default() };
    let expected = "\
In src/fee.rs:

survived[b0]: replace `> 100` with `>= 100`
 --> src/fee.rs:2:11 in fee::is_free
2 -     total > 100
2 +     total >= 100
  = why: 2 tests reach this, none with `total == 100`
  = nearest test: tests/fee.rs: large

unreached[u0]: no test runs `fee::refund` (3 mutants)
 --> src/fee.rs:6:21 in fee::refund
6 -     let fee = total / 10;
6 +     let fee = total * 10;

 Score  Detected  Survived  Unreached  File
 20.0%         1         1          3  src/fee.rs

note: a marker skips nothing

4 survivors. Score 20.0%: 1 of 5 mutants detected.
help: `cargo mutate explain b0` shows one in full, and `--id b0` tries a new test on it
help: `cargo mutate suggest b0` searches for a test that kills it
report: out/report.html
";
    assert_eq!(plain(&render(&report, Format::Text, &view)), expected);
    let empty = Report::new(Vec::new(), |_| String::new());
    assert_eq!(plain(&render(&empty, Format::Text, &view)), "Nothing to mutate.\n");
}

#[test]
fn a_new_survivor_is_red_and_an_old_one_yellow() {
    let mut report = failing(fee(), &["b0"]);
    report.gate.enforced = false;
    assert_in_order(&rendered(&report, Format::Text), &["\x1b[31msurvived", "\x1b[33munreached"]);
}

#[test]
fn three_more_survivors_of_a_line_are_named_and_the_rest_counted() {
    let also = |source| -> Vec<String> {
        let text = text(&surviving_words(source));
        text.lines().filter_map(|line| Some(line.strip_prefix("  = also: ")?.to_owned())).collect()
    };
    let named = ["b", "c", "d"].map(|id| format!("replace `{id}` with `x` [{id}]"));
    assert_eq!(also("a b"), named[..1]);
    assert_eq!(also("a b c d"), named);
    assert_eq!(also("a b c d e f g h i"), [&named[..], &["5 more".to_owned()]].concat());
}

#[test]
fn all_names_each_folded_mutant_with_its_place() {
    let text = plain(&render(&fee(), Format::Text, &View { all: true, ..View::default() }));
    assert_in_order(&text, &["= also: src/fee.rs:7:11: replace `- fee` with `+ fee` [u1]\n"]);
}

#[test]
fn the_table_has_a_change_column_and_a_total_where_there_are_any() {
    let mut report = fee();
    report.mutants[2..].iter_mut().for_each(|mutant| mutant.file = "src/tax.rs".to_owned());
    let mut report = Report::new(report.mutants, |_| String::new());
    report.files[0].previous_score = Some(40.0);
    let table = "
 Score  Change  Detected  Survived  Unreached  File
 50.0%   +10.0         1         1          0  src/fee.rs
  0.0%                 0         0          3  src/tax.rs
 20.0%                 1         1          3  total

";
    assert_in_order(&text(&report), &[table]);

    report.gate.previous_score = Some(25.0);
    let changes = ["\x1b[32m   +10.0", "\x1b[31m    -5.0", "Score 20.0% (-5.0): "];
    assert_in_order(&rendered(&report, Format::Text), &changes);
}

#[test]
fn of_many_files_those_that_moved_stay_in_the_table() {
    let mut report = files(31);
    report.files[30].previous_score = Some(100.0);
    let shown = text(&report);
    let end = ["  28.rs\n", "  30.rs\n… and 1 more file: pass `--all`\n", "total"];
    assert_in_order(&shown, &[&["16 survivors: pass `--all`\n\n Score"], &end[..]].concat());
    assert!(!shown.contains("29.rs") && !text(&files(30)).contains("more file"), "{shown}");
}

#[test]
fn a_list_is_cut_after_ten_but_for_what_a_reviewer_must_see() {
    let with = |count: usize| {
        let mut report = fee();
        let names = || (0..count).map(|at| format!("t{at}"));
        report.tests.extend(names().map(|name| Test { name: TestName::parse(&name), flaky: true }));
        report.gate.loosened = names().collect();
        text(&report)
    };
    let heading = "\n\nThis change loosened the gate:\n";
    assert_in_order(&with(10), &["set aside:\n  - t0\n", &format!("  - t9{heading}")]);
    let cut = format!("  - t9\n  - … and 1 more: pass `--all`{heading}");
    assert_in_order(&with(11), &[&cut, "  - t10\n"]);
}

#[test]
fn a_gate_lists_the_survivors_that_nobody_has_accepted() {
    let mut report = failing(fee(), &[""; 0]);
    (report.gate.inherited, report.gate.unbaselined) = (vec!["b0".into()], vec!["u0".into()]);
    by_id(&mut report, "u0").verdict.status = Status::Survived;
    let lists = "\
Not in the baseline, but they survive at the merge base too:
  - src/fee.rs:2:11: replace `> 100` with `>= 100` [b0]

Survivors of a kind newer than the baseline:
  - src/fee.rs:6:21: replace `/` with `*` [u0]

";
    assert_in_order(&text(&report), &[lists]);
    report.gate.enforced = false;
    assert!(!text(&report).contains("Not in the baseline"));
}
