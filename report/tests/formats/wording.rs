//! The sentences that all formats share, as the terminal shows them.

use cargo_mutate_report::{Format, Mutant, Report, Shard, View, render};
use model::{Cause, Operator, Status};
use serde_json::json;

use crate::samples::{
    FEE, assert_in_order, by_id, failing, fee, mutant, passing, plain, rendered, surviving_words,
    text,
};

fn with_statuses(statuses: &[Status]) -> Report {
    let of_status = |status: &Status| mutant(status.name(), FEE, "100", "101", *status);
    Report::new(statuses.iter().map(of_status).collect(), |_| FEE.to_owned())
}

/// The lines of the last paragraph.
fn verdict(report: &Report) -> Vec<String> {
    text(report).rsplit("\n\n").next().unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn the_headline_and_the_score_leave_out_what_there_is_none_of() {
    use Status::*;
    let perfect = "Score 100.0%: 1 of 1 mutant detected.";
    for (report, expected) in [
        (with_statuses(&[Killed]), format!("No survivors. {perfect}")),
        (passing(with_statuses(&[Timeout])), format!("Gate passed: no new survivors. {perfect}")),
        (passing(with_statuses(&[])), "Gate passed: nothing to mutate.".to_owned()),
        (failing(with_statuses(&[]), &[""; 0]), "Gate failed.".to_owned()),
        (
            with_statuses(&[Skipped, NotCompiled, Skipped]),
            "No mutant could be scored. Not scored: 1 not compiled, 2 skipped.".to_owned(),
        ),
    ] {
        assert_eq!(verdict(&report)[0], expected);
    }
}

#[test]
fn a_failed_gate_names_only_its_own_faults_and_their_remedies() {
    let mut report = failing(with_statuses(&[]), &[""; 0]);
    report.gate.loosened = vec!["a marker".to_owned()];
    let compared = "Compared with the baseline: 0 new, 0 fixed.";
    let undo = "help: undo what was loosened, or have a reviewer let it through with \
                `--allow-loosening`";
    assert_eq!(verdict(&report), ["Gate failed: loosened in 1 place.", compared, undo]);

    (report.gate.loosening_allowed, report.gate.below_floor) = (true, vec!["low".to_owned()]);
    let raise = "help: to raise a score, test the survivors that `cargo mutate` lists";
    assert_eq!(verdict(&report), ["Gate failed: 1 floor missed.", compared, raise]);
}

#[test]
fn the_comparison_says_what_it_was_with() {
    let mut report = failing(fee(), &["b0"]);
    (report.gate.inherited, report.gate.unbaselined) = (vec!["u0".into()], vec!["u1".into()]);
    assert_eq!(
        verdict(&report)[1],
        "Compared with the baseline: 1 new, 0 fixed, 1 inherited from the merge base, \
         1 of a kind newer than the baseline."
    );
    report.gate.against = None;
    assert_eq!(verdict(&report)[1], "There is no previous state, so every survivor is new.");
    report.gate.enforced = false;
    assert!(!text(&report).contains("previous state") && !text(&report).contains("New in"));
}

#[test]
fn a_part_of_a_run_says_which_part() {
    let mut report = Report { complete: false, ..fee() };
    report.run.shard = Some(Shard { index: 1, count: 4 });
    let notes = "note: this report is incomplete: part of the scope was not judged\n\
                 note: this is shard 1/4; `cargo mutate merge` joins them\n";
    assert_in_order(&text(&report), &[notes]);
}

#[test]
fn a_finding_of_one_mutant_is_titled_by_its_edit() {
    let title = |source, status| {
        let mut report = surviving_words(source);
        report.mutants.iter_mut().for_each(|mutant| mutant.verdict.status = status);
        report.mutants[0].operator = Operator::Body;
        text(&report).lines().nth(2).unwrap().split_once(": ").unwrap().1.to_owned()
    };
    let (unreached, unchecked) = (Status::Unreached, Status::Survived);
    assert_eq!([title("a", unreached), title("a", unchecked)], ["replace `a` with `x`"; 2]);
    assert_eq!(title("a b", unreached), "no test gets to this part of `fee::is_free` (2 mutants)");
    assert_eq!(title("a b", unchecked), "no test notices a change to `fee::is_free` (2 mutants)");
}

#[test]
fn an_edit_with_no_description_gets_a_short_one() {
    let source = "a".repeat(61);
    let deletion = mutant("d", &source, &source, "", Status::Survived);
    let described = Mutant { description: "drop it all".to_owned(), ..deletion.clone() };
    let shown = |mutant| text(&Report::new(vec![mutant], |_| source.clone()));
    assert_in_order(&shown(deletion), &[&format!("[d]: delete `{}…`\n", &source[..60])]);
    assert_in_order(&shown(described), &["[d]: drop it all\n"]);
}

#[test]
fn the_nearest_test_is_named_once() {
    let mut report = fee();
    by_id(&mut report, "b0").verdict.reason = Some("`tests/fee.rs: large` passes".to_owned());
    assert_eq!(text(&report).matches("tests/fee.rs: large").count(), 1);
}

fn replayed(report: &Report) -> String {
    plain(&render(report, Format::Text, &View { is_replay: true, ..View::default() }))
}

#[test]
fn a_proved_equivalent_is_counted_and_needs_no_test() {
    let mut report = with_statuses(&[Status::Skipped, Status::Skipped, Status::Unviable]);
    report.mutants[0].verdict.cause = Some(Cause::Equivalent);
    assert_in_order(&text(&report), &["Not scored: 1 unviable, 2 skipped (1 proved equivalent)."]);
    let answers =
        ["Equivalent: it is proved that no test can kill", "No answer: skipped is skipped"];
    assert_in_order(&replayed(&report), &answers);
}

#[test]
fn a_gated_replay_names_the_killer_before_its_verdict() {
    let killed = passing(fee().keeping(|it| it.id == "k0"));
    assert_in_order(
        &replayed(&killed),
        &["Killed: `tests/fee.rs: small` catches k0.", "Gate passed"],
    );
    let alive = failing(fee().keeping(|it| it.id == "b0"), &["b0"]);
    assert_in_order(&replayed(&alive), &["survived[b0]", "Still alive", "Gate failed"]);
}

#[test]
fn a_replay_has_cargos_own_options() {
    let options = json!({
        "release": true, "frozen": true, "examples": true, "all-targets": true, "lib": false,
        "target": "wasm32-wasip1", "config": ["a.b=\"c\""], "bin": ["one", "two"],
    });
    let mut report = failing(fee(), &["b0"]);
    report.run.options = serde_json::from_value(options).unwrap();
    let replay = "--id b0 --release --frozen --examples --all-targets --target wasm32-wasip1 \
                  --config 'a.b=\"c\"' --bin one --bin two`";
    assert_in_order(&text(&report), &[replay]);
}

#[test]
fn a_replay_builds_and_tests_as_the_run_did() {
    let options = json!({
        "no-doctests": true,
        "features": ["a", "b/c"],
        "profile": "quick",
        "exclude": ["src/gen"],
        "test-args": ["--skip", "it's slow", "$HOME", ""],
    });
    let mut report = failing(fee(), &["b0"]);
    report.run.options = serde_json::from_value(options).unwrap();
    let replay = "cargo mutate --id b0 --no-doctests --features a --features b/c --profile quick \
                  -- --skip 'it'\\''s slow' '$HOME' ''`";
    assert_in_order(&text(&report), &[replay]);
    assert_in_order(&rendered(&report, Format::Markdown), &[replay]);
}
