use cargo_mutate_report::{Format, Mutant, Report, View, render};
use model::Status;

use crate::samples::{assert_in_order, by_id, failing, fee, ids, many, rendered, surviving_words};

fn markdown(report: &Report) -> String {
    rendered(report, Format::Markdown)
}

#[test]
fn the_verdict_comes_first_then_what_moved_then_the_files() {
    let mut report = failing(fee(), &["b0"]);
    report.gate.fixed = vec!["k0".to_owned()];
    report.gate.loosened = vec!["a lower floor".to_owned()];
    report.run.prefix = "shop/".to_owned();
    assert_in_order(
        &markdown(&report),
        &[
            "Gate failed: 1 new survivor",
            "### New",
            "`shop/src/fee.rs:2`",
            "```diff\n-     total > 100\n+     total >= 100\n```",
            "### Fixed",
            "### Loosened",
            "- a lower floor",
            "| `shop/src/fee.rs` | 20.0% |",
            "3 older survivors",
        ],
    );
}

#[test]
fn it_fits_a_comment_or_a_job_summary_and_says_what_was_cut() {
    let report = many(20_000);
    let new = &ids(&report)[..10_000];
    let mut report = failing(report, new);
    let long = "𝒳@ ".repeat(5_000);
    report.mutants.iter_mut().for_each(|m| m.verdict.reason = Some(long[..1_200].to_owned()));
    report.gate.against = Some(long.clone());
    report.gate.loosened = vec![long.clone(); 500];
    report.gate.below_floor = vec![long.clone(); 500];
    report.notes = vec![long; 500];
    for (all, limit) in [(false, 65_536), (true, 1 << 20)] {
        let text = render(&report, Format::Markdown, &View { all, ..View::default() });
        assert!(text.len() < limit, "{} bytes", text.len());
        let shown = text.split("### Loosened").next().unwrap().matches("```diff").count();
        let cut = format!("and {} more, cut for length", 10_000 - shown);
        assert!(shown > 0);
        assert_in_order(
            &text,
            &[&cut, "### Loosened", "src/part0000.rs", "</details>", "### Notes"],
        );
    }
}

#[test]
fn a_run_with_no_gate_folds_its_survivors_away() {
    let expected = "\
## Mutation testing · 4 survivors

Score 20.0%: 1 of 5 mutants detected.

### Files

| File | Score | Change | Detected | Survived | Unreached |
| --- | ---: | ---: | ---: | ---: | ---: |
| `src/fee.rs` | 20.0% |  | 1 | 1 | 3 |

<details><summary>4 survivors</summary>

**`src/fee.rs:2`** replace `> 100` with `>= 100`

```diff
-     total > 100
+     total >= 100
```

- 2 tests reach this, none with `total == 100`
- nearest test: `tests/fee.rs: large`
- replay: `cargo mutate --id b0`

**`src/fee.rs:6`** no test runs `fee::refund` (3 mutants)

```diff
-     let fee = total / 10;
+     let fee = total * 10;
```

- replay: `cargo mutate --id u0`


</details>
";
    assert_eq!(markdown(&fee()), expected);
    let empty = Report::new(Vec::new(), |_| String::new());
    assert_eq!(markdown(&empty), "## Mutation testing · Nothing to mutate\n");
}

#[test]
fn a_failed_gate_says_what_to_do_about_its_first_survivor() {
    let mut report = failing(surviving_words("a b\nc\n"), &["a", "b", "c"]);
    report.gate.below_floor = vec!["too low".to_owned()];
    let text = markdown(&report);
    assert_in_order(
        &text,
        &[
            "- same cause: 1 more survivor\n- replay: `cargo mutate --id a`",
            "### Under a floor\n\n- too low\n",
            "### What to do\n\n- search for a test that kills it: `cargo mutate suggest a`\n- write a test that fails with the edit, and try it: \
             `cargo mutate --id a`",
        ],
    );
    assert_eq!(text.matches("same cause").count(), 1);
    report.gate.enforced = false;
    assert!(!markdown(&report).contains("What to do"));
}

#[test]
fn flaky_tests_and_their_mutants_are_listed() {
    let mut report = fee();
    report.tests[0].flaky = true;
    by_id(&mut report, "k0").verdict.status = Status::Flaky;
    let lists = "\
### Flaky tests

- `tests/fee.rs: small`

### Caught only by flaky tests

- `src/fee.rs:2`: replace `> 100` with `<= 100`
";
    assert!(markdown(&report).ends_with(lists), "{}", markdown(&report));
}

#[test]
fn a_section_has_25_items_unless_all_are_asked_for() {
    let report = Report { notes: vec!["a note".to_owned(); 26], ..fee() };
    let mut view = View { full_report: Some("out/report.html".to_owned()), ..View::default() };
    let cut = "- a note\n\n… and 1 more, cut for length: see `out/report.html`.\n";
    assert!(render(&report, Format::Markdown, &view).ends_with(cut));
    view.all = true;
    assert_eq!(render(&report, Format::Markdown, &view).matches("- a note").count(), 26);
}

#[test]
fn what_is_no_plain_word_goes_into_a_code_span() {
    for (note, shown) in [
        ("it's a well-kept (plain) word: +5.0%, 3.", "it's a well-kept (plain) word: +5.0%, 3."),
        ("ask @name, see #1 or a.example/b.", "ask `@name`, see `#1` or `a.example/b`."),
        ("call `f(a, b)` and `g` now", "call `f(a, b)` and `g` now"),
        ("`a``b` and ``", "`a` `b` and "),
        ("one ` and *two*", "one `` ` `` and `*two*`"),
        ("three `a`b`", "three `` `a`b` ``"),
        ("x``y` z", "``` x``y` ``` z"),
        ("-a - b", "`-a` - b"),
        ("1. or 2.", "`1`. or 2."),
        ("end. 1", "end. 1"),
        ("1 a-", "1 a-"),
        ("  indented", "indented"),
    ] {
        let text = markdown(&Report { notes: vec![note.to_owned()], ..fee() });
        assert_eq!(text.lines().last().unwrap(), format!("- {shown}"));
    }
}

#[test]
fn a_path_cannot_end_its_cell_nor_a_line_its_fence() {
    let source = "f(\"````\");";
    let survivor =
        Mutant { file: "a|b.rs".to_owned(), ..surviving_words(source).mutants.remove(0) };
    let text = markdown(&Report::new(vec![survivor], |_| source.to_owned()));
    assert_in_order(&text, &["| <code>a&#124;b&#46;rs</code> |", "\n`````diff\n", "\n`````\n"]);
}
