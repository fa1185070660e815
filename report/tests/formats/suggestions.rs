//! Suggested tests in each format.

use cargo_mutate_report::{Format, Report, View, explain};
use model::Suggestion;

use crate::samples::{assert_in_order, below_root, fee, plain, rendered, suggestion, text};

fn with(test: Suggestion) -> Report {
    Report { suggestions: vec![test], ..fee() }
}

fn explained(report: &Report, id: &str) -> String {
    let mutant = report.mutants.iter().find(|mutant| mutant.id == id).unwrap();
    plain(&explain(report, mutant, &View { path_prefix: "../".to_owned(), ..View::default() }))
}

#[test]
fn explain_shows_the_code_its_place_and_both_values() {
    let report = with(suggestion(&["b0", "u1"]));
    let expected = "\
Suggested test, for `../tests/fee.rs`, after `large`:

    #[test]
    fn at_100() {
        assert!(!is_free(100));
    }

  = today: false
  = with the mutant: true
  = also kills: 1 other survivor
  = note: the test pins today's behaviour, so check that this is what you want
";
    assert_in_order(&explained(&report, "b0"), &[expected]);
    assert!(!explained(&report, "u0").contains("Suggested"));
}

#[test]
fn a_test_that_follows_no_other_is_placed_by_its_line() {
    for (line, place) in [(9, "fee.rs`, after line 9:"), (0, "fee.rs`:")] {
        let report = with(Suggestion { after: None, line, ..suggestion(&["b0"]) });
        assert_in_order(&explained(&report, "b0"), &[place]);
    }
}

#[test]
fn a_finding_points_to_the_mutant_that_has_the_test() {
    let footnote = "= suggested test: `at_100` pins today's behaviour, so check that this is what \
                    you want: `cargo mutate explain u1`\n";
    assert_in_order(&text(&with(suggestion(&["u1"]))), &["unreached[u0]", footnote, "[b0]"]);
}

#[test]
fn markdown_has_the_code_unless_it_is_long() {
    let markdown = |test| rendered(&below_root(with(test)), Format::Markdown);
    let parts = [
        "Suggested test, for `my shop/tests/fee.rs`, after `large`. It pins today's behaviour",
        "```rust\n#[test]\nfn at_100() {\n    assert!(!is_free(100));\n}\n```\n",
        "- today: `false`\n- with the mutant: `true`\n",
        "`cargo mutate suggest --apply b0`",
    ];
    assert_in_order(&markdown(suggestion(&["b0"])), &parts);
    let long = markdown(Suggestion { code: "step();\n".repeat(999), ..suggestion(&["b0"]) });
    assert!(long.contains(parts[3]) && !long.contains("step();"), "{long}");
}

#[test]
fn a_part_of_a_report_keeps_only_the_tests_of_its_survivors() {
    let kept = |gone: &str| {
        with(suggestion(&["b0", "u1"])).keeping(|it| !gone.contains(&it.id)).suggestions
    };
    assert_eq!(kept("u1"), [suggestion(&["b0"])]);
    assert_eq!(kept("b0 u1"), []);
}
