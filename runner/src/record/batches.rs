//! Which tests can share a process while a mutant is judged, and so save the time of starting one.

use std::time::Duration;

use super::{leftovers::FileUsers, recorded::Recorded};

/// A process costs about as much as this many steps, so slower tests gain nothing by sharing one.
const BATCH_STEPS: u64 = 50_000;
/// A sandbox costs about a twentieth of this.
const BATCH_TIME: Duration = Duration::from_millis(200);

/// For each test, a number that it has in common with those that it can share with.
pub(super) fn of(tests: &[Recorded], file_users: &FileUsers) -> Vec<Option<usize>> {
    let mut kinds = Vec::new();
    let number = |(at, it): (usize, &Recorded)| {
        let is_cheap = if it.access.is_none() {
            it.steps < BATCH_STEPS
        } else {
            it.processor_time < BATCH_TIME && it.elapsed < 2 * BATCH_TIME
        };
        // After another test, a generator that the whole process shares would give other values. A test
        // that numbers its files would leave others, which would pass for the mutant's doing.
        if !is_cheap
            || (it.is_seeded && !it.draws_only_keys)
            || it.test.is_group()
            || file_users.are_shared(at, &it.files.left)
        {
            return None;
        }
        let kind = (it.test.program, it.access.clone(), it.test.stack);
        kinds.iter().position(|other| *other == kind).or_else(|| {
            kinds.push(kind);
            Some(kinds.len() - 1)
        })
    };
    tests.iter().enumerate().map(number).collect()
}
