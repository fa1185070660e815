//! The order in which to try a mutant's tests: by their cost for each chance of a kill.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use crate::{policy::runs::TestId, schedule::locked};

/// A file of the catalog, and a unit in it.
pub(super) type Function = (usize, usize);

/// What is known of a test before any mutant has run.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub test: TestId,
    pub cost: Duration,
    pub program: usize,
    /// It only repeats other tests, together.
    pub is_group: bool,
}

/// How each test has done on the mutants that were detected.
#[derive(Default)]
pub(super) struct KillRates(Mutex<HashMap<(TestId, Option<Function>), Rate>>);

#[derive(Clone, Copy, Default)]
struct Rate {
    kills: u32,
    tries: u32,
}

impl Rate {
    /// `prior` counts for half a try.
    fn chance(self, prior: f64) -> f64 {
        (f64::from(self.kills) + prior / 2.0) / (f64::from(self.tries) + 0.5)
    }
}

impl KillRates {
    pub fn note(&self, function: Function, passed: &[TestId], killer: TestId) {
        let mut rates = locked(&self.0);
        for test in passed.iter().chain([&killer]) {
            for place in [None, Some(function)] {
                let rate = rates.entry((*test, place)).or_default();
                *rate =
                    Rate { kills: rate.kills + u32::from(*test == killer), tries: rate.tries + 1 };
            }
        }
    }

    /// `last_killer` comes first. Tests of about the same worth stay with their program, so that
    /// they can share a process.
    pub fn order(
        &self,
        function: Function,
        last_killer: Option<TestId>,
        mut tests: Vec<Candidate>,
    ) -> Vec<TestId> {
        let rates = locked(&self.0);
        tests.sort_by_cached_key(|&Candidate { test, cost, program, is_group }| {
            let rate = |place| rates.get(&(test, place)).copied().unwrap_or_default();
            let anywhere = rate(None).chance(0.3).clamp(0.1, 0.5);
            let worth = (cost.as_secs_f64() / rate(Some(function)).chance(anywhere)).log2() as i32;
            (Some(test) != last_killer, is_group, worth, program)
        });
        tests.into_iter().map(|candidate| candidate.test).collect()
    }
}

#[test]
fn last_times_killer_then_a_neighbours_then_the_cheap() {
    let candidate = |(test, millis): (usize, u64)| Candidate {
        test: TestId(test),
        cost: Duration::from_millis(millis),
        program: 0,
        is_group: false,
    };
    let tests = || [900, 20, 8, 1].into_iter().enumerate().map(candidate).collect();
    let rates = KillRates::default();
    assert_eq!(rates.order((0, 0), None, tests()), [3, 2, 1, 0].map(TestId));
    (0..3).for_each(|_| rates.note((0, 0), &[TestId(3), TestId(2)], TestId(1)));
    assert_eq!(rates.order((0, 0), Some(TestId(0)), tests()), [0, 1, 3, 2].map(TestId));
    assert_eq!(rates.order((0, 1), None, tests())[0], TestId(3));
}
