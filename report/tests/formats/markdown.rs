use cargo_mutate_report::{Format, View, render};

use crate::samples::{assert_in_order, failing, fee, ids, many, rendered};

#[test]
fn the_verdict_comes_first_then_what_moved_then_the_files() {
    let mut report = failing(fee(), &["b0"]);
    report.gate.fixed = vec!["k0".to_owned()];
    report.gate.loosened = vec!["a lower floor".to_owned()];
    report.run.prefix = "shop/".to_owned();
    assert_in_order(
        &rendered(&report, Format::Markdown),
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
