//! The order in which to try a mutant's tests: by their cost for each chance of a kill.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
    time::Duration,
};

use sandbox::locked;

use crate::policy::runs::TestId;

/// A mutant that passes so many tests mostly passes them all.
const LIKELY_KILLERS: usize = 5;

/// A file of the catalog, and a unit in it.
pub(super) type Function = (usize, usize);

/// What is known of a test before any mutant has run.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub test: TestId,
    pub cost: Duration,
    /// The same for tests that can share a process.
    pub batch: Option<usize>,
    /// It only repeats other tests, together.
    pub is_group: bool,
    /// How much likelier it is to kill this mutant than its past alone would say.
    pub promise: f64,
}

/// For each test's name, how much it promises by the words that it shares with `code`. People name
/// a test after what it checks, and a word says more the fewer tests have it.
pub(super) fn promise_of_names(code: &str, names: &[&str]) -> Vec<f64> {
    let words: BTreeSet<String> = words_in(code).collect();
    let mut promises = vec![1.0; names.len()];
    for word in &words {
        let having = Vec::from_iter((0..names.len()).filter(|at| names[*at].contains(word)));
        let rarity = (names.len() as f64 / having.len() as f64).sqrt();
        having.into_iter().for_each(|at| promises[at] = f64::min(promises[at] * rarity, 16.0));
    }
    promises
}

/// Those of identifiers, in lower case and with no plural `s`.
fn words_in(code: &str) -> impl Iterator<Item = String> {
    let starts = code.match_indices(|c: char| c.is_ascii_alphabetic()).filter(|(at, letter)| {
        let before = code[..*at].chars().next_back().unwrap_or(' ');
        let is_capital = letter.starts_with(|c: char| c.is_ascii_uppercase());
        !before.is_ascii_alphabetic() || (is_capital && before.is_ascii_lowercase())
    });
    let word = |(at, _): (usize, &str)| {
        let length = 1 + code[at + 1..].bytes().take_while(u8::is_ascii_lowercase).count();
        code[at..at + length].trim_end_matches('s').to_ascii_lowercase()
    };
    starts.map(word).filter(|word| word.len() > 2)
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

    /// `last_killer` comes first. Tests of about the same worth stay with those that they can
    /// share a process with, and after the first few, all do.
    pub fn order(
        &self,
        function: Function,
        last_killer: Option<TestId>,
        tests: Vec<Candidate>,
    ) -> Vec<TestId> {
        let rates = locked(&self.0);
        let with_rank = |Candidate { test, cost, batch, is_group, promise }| {
            let rate = |place| rates.get(&(test, place)).copied().unwrap_or_default();
            let anywhere = rate(None).chance(0.3).clamp(0.1, 0.5);
            let chance = promise * rate(Some(function)).chance(anywhere);
            let worth = (cost.as_secs_f64() / chance).log2() as i32;
            ((Some(test) != last_killer, is_group, worth), batch, test)
        };
        let mut tests = Vec::from_iter(tests.into_iter().map(with_rank));
        drop(rates);
        tests.sort_by_key(|&(rank, batch, _)| (rank, batch));
        if let Some(rest) = tests.get_mut(LIKELY_KILLERS..) {
            let mut of_batches = HashMap::new();
            for (rank, batch, _) in rest.iter_mut().filter(|(_, batch, _)| batch.is_some()) {
                *rank = *of_batches.entry(*batch).or_insert(*rank);
            }
            rest.sort_by_key(|&(rank, batch, _)| (rank, batch));
        }
        tests.into_iter().map(|(.., test)| test).collect()
    }
}

#[test]
fn the_unlikely_killers_share_as_few_processes_as_they_can() {
    let candidate = |test: usize| Candidate {
        test: TestId(test),
        cost: Duration::from_secs(1 << test),
        batch: Some(test % 2),
        is_group: false,
        promise: 1.0,
    };
    let order = KillRates::default().order((0, 0), None, (0..10).map(candidate).collect());
    assert_eq!(order, [0, 1, 2, 3, 4, 5, 7, 9, 6, 8].map(TestId));
}

#[test]
fn last_times_killer_then_a_neighbours_then_the_cheap() {
    let candidate = |(test, millis): (usize, u64)| Candidate {
        test: TestId(test),
        cost: Duration::from_millis(millis),
        batch: None,
        is_group: false,
        promise: 1.0,
    };
    let tests = || [900, 20, 8, 1].into_iter().enumerate().map(candidate).collect();
    let rates = KillRates::default();
    assert_eq!(rates.order((0, 0), None, tests()), [3, 2, 1, 0].map(TestId));
    (0..3).for_each(|_| rates.note((0, 0), &[TestId(3), TestId(2)], TestId(1)));
    assert_eq!(rates.order((0, 0), Some(TestId(0)), tests()), [0, 1, 3, 2].map(TestId));
    assert_eq!(rates.order((0, 1), None, tests())[0], TestId(3));
}

#[test]
fn a_name_promises_more_the_rarer_the_words_that_it_shares_with_the_code() {
    let names = ["test_max_results", "test_max_depth", "test_owner", "test_hidden"];
    let promises = promise_of_names("if self.max_one_result { Some(TestOwner::É) }", &names);
    assert_eq!(promises, [2f64.sqrt() * 2.0, 2f64.sqrt(), 2.0, 1.0]);
}
