//! Hollow tests and pseudo-tested functions, which take the place of the survivors.

use cargo_mutate_report::{Format, Hollowness};

use crate::samples::{assert_in_order, audited, rendered, text};

#[test]
fn the_terminal_has_the_plainest_faults_first() {
    let expected = "\
hollow test: `smoke1` has no assertion
 --> tests/fee.rs
  = why: it ran 4 mutants

hollow test: `smoke0` never fails
 --> tests/fee.rs:7
  = why: it ran 4 mutants

pseudo-tested: tests run `log0`, and pass without its body
 --> src/fee.rs:9
  = help: `cargo mutate explain p0` names the tests

 Score  Detected  Survived  Unreached  File
 20.0%         1         1          3  src/fee.rs

2 hollow tests, 1 pseudo-tested function, 4 survivors. Score 20.0%: 1 of 5 mutants detected.
";
    assert_eq!(text(&audited(&[Hollowness::NeverFails, Hollowness::NoAssertion], 1)), expected);
}

#[test]
fn each_kind_is_cut_after_15() {
    let labels = [[Hollowness::OnlyCrashes; 17].as_slice(), &[Hollowness::SelfComparison; 16]];
    assert_in_order(
        &text(&audited(&labels.concat(), 18)),
        &[
            "`smoke31` compares the code with itself",
            "\n\n… and 1 more such test: pass `--all`\n\n",
            "`smoke14` fails only when the code crashes",
            "… and 2 more such tests",
            "`log14`",
            "… and 3 more pseudo-tested functions",
        ],
    );
}

#[test]
fn markdown_lists_both() {
    let markdown = rendered(&audited(&[Hollowness::NoAssertion], 1), Format::Markdown);
    let sections = "\
### Hollow tests

- `smoke0` has no assertion: it ran 4 mutants

### Pseudo-tested functions

- `src/fee.rs:9`: `log0`
";
    assert!(markdown.ends_with(sections) && !markdown.contains("<details>"), "{markdown}");
}
