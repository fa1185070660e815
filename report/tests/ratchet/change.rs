//! What the merge base, a changed baseline and unjudged code do to the gate.

use cargo_mutate_report::{
    BaselineChange, Change, Gate, Known, Previous, Report, Rules, Unjudged, decide,
};
use model::Status;
use proptest::prelude::*;

use crate::{
    properties::{any_report, seeded},
    samples::*,
};

fn gate(previous: &[Previous], now: &Report, change: &Change, rules: &Rules) -> Gate {
    decide(previous, now, Some(change), rules, gone_from(now))
}

fn at_merge_base(mutants: &[(&str, Status)]) -> Change {
    let known = |(name, status): &(&str, Status)| Known::from(&mutant(name, *status));
    Change { merge_base: mutants.iter().map(known).collect(), ..Change::default() }
}

fn listing(names: &[&str]) -> Vec<Previous> {
    vec![baseline_of(&report(names, &[])).into()]
}

#[test]
fn the_merge_base_has_the_last_word_on_a_survivor() {
    use Status::*;
    let (none, lacking, having) = (Vec::new(), listing(&[]), listing(&["a/f/x"]));
    let table = [
        (&none, Survived, "old"),
        (&none, Killed, "new"),
        (&none, NotCompiled, "new"),
        (&none, Flaky, "old"),
        (&none, Pending, "undecided"),
        (&lacking, Unreached, "inherited"),
        (&having, Survived, "old"),
        (&having, Pending, "old"),
        (&having, Timeout, "new"),
    ];
    for (previous, status, expected) in table {
        let change = at_merge_base(&[("a/f/x", status)]);
        let gate = gate(previous, &report(&["a/f/x"], &[]), &change, &Rules::default());
        let lists =
            [("new", &gate.new), ("inherited", &gate.inherited), ("undecided", &gate.undecided)];
        let age = lists.iter().find(|(_, ids)| !ids.is_empty()).map_or("old", |(age, _)| age);
        assert_eq!((age, gate.passed), (expected, expected != "new"), "{status:?}");
    }
}

#[test]
fn a_survivor_that_the_baseline_excuses_is_not_also_inherited_by_its_copy() {
    let (now, change) =
        (report(&["a/f/x", "a/f/x#1"], &[]), at_merge_base(&[("a/f/x", Status::Survived)]));
    assert_eq!(gate(&listing(&["a/f/x"]), &now, &change, &Rules::default()).new, ["a/f/x#1"]);
}

#[test]
fn only_what_survived_at_the_merge_base_is_fixed() {
    let now = report(&[], &["a/f/x", "a/f/y", "a/f/z"]);
    let change = at_merge_base(&[("a/f/x", Status::Survived), ("a/f/y", Status::Killed)]);
    assert_eq!(gate(&listing(&["a/f/y"]), &now, &change, &Rules::default()).fixed, ["a/f/x"]);
}

#[test]
fn a_survivor_that_any_previous_state_has_is_old() {
    let (now, previous) =
        (report(&["a/f/x", "a/f/y", "a/f/z"], &[]), [listing(&["a/f/x"]), listing(&["a/f/z"])]);
    assert_eq!(decide(&previous.concat(), &now, None, &Rules::default(), |_| false).new, ["a/f/y"]);
}

#[test]
fn a_wider_baseline_is_loosening_and_lets_its_survivors_through_only_if_that_is_allowed() {
    let (old, now) = (report(&["a/f/x"], &[]), report(&["a/f/x", "a/f/y"], &[]));
    let baseline = BaselineChange {
        path: "B".into(),
        before: Some(baseline_of(&old)),
        now: baseline_of(&now),
    };
    let mut change =
        Change { baseline: Some(baseline), ..at_merge_base(&[("a/f/x", Status::Killed)]) };
    let (previous, allowing) =
        (listing(&["a/f/x"]), Rules { allows_loosening: true, ..Rules::default() });
    let refused = gate(&previous, &now, &change, &Rules::default());
    assert_eq!((refused.new.len(), refused.loosened), (2, vec!["B gained a: f: y".to_owned()]));
    let allowed = gate(&previous, &now, &change, &allowing);
    assert!(allowed.passed && allowed.loosening_allowed);
    assert_eq!(
        allowed.loosened,
        ["B gained a: f: y", "B still lists a: f: x, which the merge base detects"]
    );

    // A first baseline gains only what is new, and any can lose an operator.
    change.merge_base = at_merge_base(&[("a/f/x", Status::Survived)]).merge_base;
    change.baseline.as_mut().unwrap().before = None;
    assert_eq!(gate(&[], &now, &change, &Rules::default()).loosened, ["B gained a: f: y"]);
    change.baseline = Some(BaselineChange {
        path: "B".into(),
        before: Some(baseline_of(&old)),
        ..Default::default()
    });
    let narrowed = gate(&previous, &old, &change, &Rules::default());
    assert_eq!(
        (narrowed.passed, narrowed.loosened),
        (false, vec!["B lost the operator `comparison`".to_owned()])
    );
}

#[test]
fn floors_count_only_the_mutants_on_changed_lines() {
    let now = report(&["a/f/x", "b/f/y"], &["a/g/z", "b/f/w"]);
    let change =
        Change { touched: ["a/g/z", "b/f/y", "b/f/w"].map(Into::into).into(), ..Change::default() };
    let rules = Rules { min_score: Some(67.0), min_file_score: Some(60.0), ..Rules::default() };
    assert_eq!(
        gate(&[Previous::from(&now)], &now, &change, &rules).below_floor,
        [
            "the change scores 66.6%, and the floor is 67%",
            "the change to b scores 50.0%, and the floor is 60%"
        ]
    );
}

#[test]
fn unjudged_code_fails_only_if_asked_to() {
    let place = Unjudged { file: "a".into(), line: 1, end_line: 2, reason: "why".into() };
    for (unjudged, fails_on_unjudged, passes) in
        [(vec![place.clone()], false, true), (vec![place], true, false), (vec![], true, true)]
    {
        let (change, rules) = (
            Change { unjudged, ..Change::default() },
            Rules {
                fails_on_unjudged,
                enforced: true,
                against: Some("it".into()),
                ..Rules::default()
            },
        );
        let gate = gate(&[], &report(&[], &[]), &change, &rules);
        assert_eq!((gate.passed, gate.unjudged), (passes, change.unjudged));
        assert_eq!((gate.enforced, gate.against), (true, rules.against));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_baseline_excuses_what_the_merge_base_detects(stale in any_report(), base in any_report(), now in any_report()) {
        // Equal edits can take each other's ids, so only those with no equal are followed.
        let is_single = |it: &Known| base.mutants.iter().filter(|other| other.fingerprint == it.fingerprint).count() == 1;
        let change = Change { merge_base: Previous::from(&base).mutants, ..Change::default() };
        let new = gate(&[baseline_of(&stale).into()], &now, &change, &Rules::default()).new;
        for old in change.merge_base.iter().filter(|it| it.status.is_detected() && is_single(it)) {
            prop_assert_eq!(new.contains(&old.id), now.survivors().iter().any(|it| it.id == old.id));
        }
    }

    #[test]
    fn with_no_change_nothing_is_new_whatever_the_baseline(stale in any_report(), now in any_report()) {
        let change = Change { merge_base: Previous::from(&now).mutants, ..Change::default() };
        let gate = gate(&[baseline_of(&stale).into()], &now, &change, &Rules::default());
        prop_assert!(gate.passed && gate.fixed.is_empty(), "{:?}", gate);
    }
}

#[test]
fn a_baseline_from_before_macros_fails_on_none_of_their_survivors_until_the_next() {
    let (old, mut now) = (baseline_of(&report(&[], &[])), report(&["a/f/x", "a/m/y"], &[]));
    (now.mutants[1].marks.in_macro, now.run.kinds.macros) = (true, true);
    let first = gate_against(old.clone().into(), &now);
    assert_eq!(
        (first.new, first.unbaselined),
        (vec!["a/f/x".to_owned()], vec!["a/m/y".to_owned()])
    );
    assert!(!old.tighten(&now, false, gone_from(&now), None).baseline.kinds.macros);

    let next = old.tighten(&now, true, gone_from(&now), None);
    assert_eq!(next.gained, ["a/f/x"]);
    let stored = cargo_mutate_report::Baseline::parse(&next.baseline.render()).unwrap();
    assert_eq!(stored, next.baseline);
    let loosened = |before: &_, after: &_| {
        let baseline = BaselineChange {
            path: "it".into(),
            before: Some(Clone::clone(before)),
            now: Clone::clone(after),
        };
        let change = Change { baseline: Some(baseline), ..Change::default() };
        gate(&[], &report(&[], &[]), &change, &Rules::default()).loosened
    };
    assert_eq!(loosened(&old, &stored), ["it gained a: f: x"]);
    assert_eq!(loosened(&stored, &old), ["it no longer covers macros"]);

    now.mutants[1] = mutant("a/m/z", Status::Survived);
    now.mutants[1].marks.in_macro = true;
    assert_eq!(gate_against(stored.into(), &now).new, ["a/m/z"]);
}
