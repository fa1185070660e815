use cargo_mutate_report::{Audit, Report, Shard, merge};

use crate::samples::{FEE, fee};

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
    let cases: [(Spoil, &str); 10] = [
        (|r| r.run.shard = Some(Shard { index: 0, count: 2 }), "0/2 is given twice"),
        (|r| r.run.shard = Some(Shard { index: 2, count: 2 }), "no shard 2/2"),
        (|r| r.run.shard = Some(Shard { index: 1, count: 3 }), "number of shards"),
        (|r| r.mutants = fee().mutants, "in two shards"),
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
