use cargo_mutate_report::{Audit, Report, Shard, merge};
use model::{Phase, Stage, Suggestion, Test, TestName};

use crate::samples::{FEE, fee, suggestion};

fn whole() -> Report {
    Report { notes: vec!["a marker skips nothing".to_owned()], ..fee() }
}

/// The whole run dealt into `count` shards. Past five, some are empty.
fn shards(count: u32) -> Vec<Report> {
    let shard = |index: u32| {
        let Report { mutants, tests, notes, .. } = whole();
        let mutants = mutants.into_iter().skip(index as usize).step_by(count as usize).collect();
        let mut report = Report { tests, notes, ..Report::new(mutants, |_| FEE.to_owned()) };
        report.run.shard = Some(Shard { index, count });
        report
    };
    (0..count).rev().map(shard).collect()
}

#[test]
fn merged_shards_equal_one_run() {
    for count in [1, 2, 3, 7] {
        assert_eq!(merge(shards(count)).unwrap(), whole());
    }
}

#[test]
fn mutants_keep_their_tests_when_shards_number_them_differently() {
    let mut shards = shards(2);
    shards[0].tests.reverse();
    shards[0].tests[0].flaky = true;
    for mutant in &mut shards[0].mutants {
        mutant.verdict.tests.iter_mut().for_each(|at| *at = 1 - *at);
    }
    let mut expected = whole();
    expected.tests[1].flaky = true;
    assert_eq!(merge(shards).unwrap(), expected);
}

#[test]
fn the_suggestions_and_the_changed_files_of_all_shards_are_kept() {
    let mut shards = shards(2);
    let other = Suggestion { code: "fn other() {}".to_owned(), ..suggestion(&["u2"]) };
    shards[0].suggestions = vec![suggestion(&["b0"])];
    shards[1].suggestions = vec![suggestion(&["u0"]), other.clone()];
    shards[0].run.commits_since_change = [("a.rs".to_owned(), 1)].into();
    shards[1].run.commits_since_change = [("b.rs".to_owned(), 2)].into();
    let merged = merge(shards).unwrap();
    assert_eq!(merged.suggestions, [suggestion(&["u0", "b0"]), other]);
    assert_eq!(Vec::from_iter(merged.run.commits_since_change.into_values()), [1, 2]);
}

#[test]
fn an_incomplete_shard_makes_an_incomplete_merge() {
    let mut shards = shards(2);
    shards[1].complete = false;
    assert!(!merge(shards).unwrap().complete);
}

#[test]
fn a_missing_shard_is_named() {
    let mut shards = shards(3);
    shards.remove(1);
    let error = merge(shards).unwrap_err();
    assert!(error.is_missing() && error.to_string().ends_with(": 1/3"), "{error}");
    assert!(merge(Vec::new()).unwrap_err().is_missing());
}

#[test]
fn shards_that_are_not_of_one_run_are_refused() {
    type Spoil = fn(&mut Report);
    let cases: [(Spoil, &str); 11] = [
        (|r| r.run.shard = Some(Shard { index: 0, count: 2 }), "0/2 is given twice"),
        (|r| r.run.shard = Some(Shard { index: 2, count: 2 }), "no shard 2/2"),
        (|r| r.run.shard = Some(Shard { index: 1, count: 3 }), "number of shards"),
        (|r| r.mutants = fee().mutants, "in two shards"),
        (|r| r.run.split = Some("x".to_owned()), "0/2 and 1/2 did not split"),
        (|r| r.run.sources.push('x'), "sources"),
        (|r| r.run.tool.push('x'), "tool:"),
        (|r| r.run.toolchain.push('x'), "toolchain"),
        (|r| r.run.commit = Some("abc".to_owned()), "commit"),
        (|r| r.run.options.extend([("features".to_owned(), "a".into())]), "features"),
        (|r| r.audit = Some(Audit::default()), "audit"),
    ];
    for (spoil, complaint) in cases {
        let mut shards = shards(2);
        spoil(&mut shards[0]);
        let error = merge(shards).unwrap_err();
        assert!(!error.is_missing() && error.to_string().contains(complaint), "{error}");
    }
}

#[test]
fn only_the_first_ten_missing_shards_are_named() {
    let error = merge(shards(20)[..1].to_vec()).unwrap_err().to_string();
    assert!(error.starts_with("19 of 20 shards did not report: 0/20, 1/20,"), "{error}");
    assert!(error.ends_with(" 9/20"), "{error}");
}

#[test]
fn the_longest_list_of_tests_sets_the_order_and_namesakes_stay_apart() {
    let tests = |names: &str| -> Vec<Test> {
        names
            .split(' ')
            .map(|name| Test { name: TestName::parse(name), flaky: name == "b" })
            .collect()
    };
    let mut shards = shards(2);
    (shards[0].tests, shards[1].tests) = (tests("a b a a"), tests("b a"));
    assert_eq!(merge(shards).unwrap().tests, tests("a b a a"));
}

#[test]
fn the_run_starts_with_the_first_shard_and_lasts_as_long_as_the_slowest() {
    let phase = |stage, seconds| Phase { stage, of_merge_base: false, seconds };
    let mut shards = shards(2);
    shards.iter_mut().for_each(|shard| shard.run.tool = "cargo-mutate 1".to_owned());
    let slow = &mut shards[0].run;
    (slow.started, slow.seconds) = ("10:00".to_owned(), 9.0);
    slow.phases = vec![phase(Stage::Build, 2.0), phase(Stage::Judge, 7.0)];
    let quick = &mut shards[1].run;
    (quick.started, quick.seconds) = ("10:05".to_owned(), 3.0);
    quick.phases = vec![phase(Stage::Build, 3.0)];
    let run = merge(shards).unwrap().run;
    assert_eq!((&*run.tool, &*run.started, run.seconds), ("cargo-mutate 1", "10:00", 9.0));
    assert_eq!(run.phases, [phase(Stage::Build, 3.0), phase(Stage::Judge, 7.0)]);
}
