//! What judging a mutant will cost, in microseconds of a typical processor. It rests on counts and on no
//! measured time, so that a busy machine predicts the same.

use mutator::MutantKey;

use crate::{
    judge::{Way, by_the_build},
    record::{Recording, recorded::Recorded},
};

const FORKED_RUN: u64 = 1_000;
const SANDBOXED_RUN: u64 = 20_000;
const STEPS_IN_A_MICROSECOND: u64 = 20;
/// A survivor runs all of its tests, and most kills one. About one mutant in so many survives.
const MUTANTS_FOR_EACH_SURVIVOR: u64 = 4;
/// The record cannot tell which mutants hang. About one in a hundred does, for two seconds.
const SHARE_OF_HANGS: u64 = 20_000;
const SMALLEST_REBUILD: u64 = 1_000_000;
const REBUILD_OF_A_BYTE: u64 = 5;

pub(super) fn of(recording: &Recording, key: MutantKey) -> u64 {
    match (by_the_build(recording, key), &recording.coverage) {
        (Way::Decided(_), _) => 0,
        (Way::Switched(switch), Some(coverage)) => {
            let tests = coverage.candidates(key, switch);
            of_runs(&Vec::from_iter(tests.into_iter().map(|it| of_run(coverage.test(it)))))
        }
        _ => {
            let files = &recording.job().version.catalog.files;
            let of_package = files.iter().filter(|file| file.package == files[key.file].package);
            let bytes: usize = of_package.map(|file| file.text.len()).sum();
            SMALLEST_REBUILD + REBUILD_OF_A_BYTE * bytes as u64
        }
    }
}

fn of_run(test: &Recorded) -> u64 {
    let start = if test.access.is_none() { FORKED_RUN } else { SANDBOXED_RUN };
    start + test.steps / STEPS_IN_A_MICROSECOND
}

/// The cheapest runs first.
fn of_runs(costs: &[u64]) -> u64 {
    let Some(&first) = costs.iter().min() else { return 0 };
    SHARE_OF_HANGS + first + (costs.iter().sum::<u64>() - first) / MUTANTS_FOR_EACH_SURVIVOR
}

#[test]
fn the_cheapest_test_counts_whole_and_the_others_in_part() {
    assert_eq!(of_runs(&[]), 0);
    assert_eq!([of_runs(&[70]), of_runs(&[300, 10, 100])].map(|it| it - SHARE_OF_HANGS), [70, 110]);
}
