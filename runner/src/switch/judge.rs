//! One mutant's verdict: its tests, the cheapest first, up to the first that fails because of it.

use std::collections::BTreeSet;

use mutator::{MutantKey, Switch};
use report::{Engine, Status, Verdict};

use super::{
    bench::Bench,
    coverage::Coverage,
    reason,
    worker::{Failure, LARGEST_BATCH, Trial, Worker},
};
use crate::{
    Error,
    cache::{
        Digest,
        journal::{Entry, Journal},
    },
    cargo::{failed_tests, last_started},
    context::{Context, excerpt, flaky, past_limit, verdict},
    tree::Tree,
};

/// A process costs about as much as this many steps, so dearer tests gain nothing by sharing one.
const BATCH_STEPS: u64 = 50_000;
/// An unstable test has to fail this often in a row to be worth a mention.
const UNSTABLE_TRIES: usize = 12;

pub(super) struct Judge<'a> {
    pub context: &'a Context<'a>,
    pub tree: &'a Tree<'a>,
    pub bench: &'a Bench<'a>,
    pub coverage: &'a Coverage<'a>,
    pub journal: &'a Journal,
}

/// A test that failed because of the mutant.
pub(super) struct Conviction {
    pub test: usize,
    pub trial: Trial,
}

impl Judge<'_> {
    /// `None` where only a rebuild can tell.
    pub fn verdict(
        &self,
        worker: &mut Worker,
        key: MutantKey,
        switch: Switch,
    ) -> Result<Option<Verdict>, Error> {
        let id = &self.context.job.catalog.get(key).1.id;
        let (unstable, stable): (Vec<usize>, Vec<usize>) = self
            .coverage
            .candidates(key, switch)
            .into_iter()
            .partition(|test| self.bench.is_unstable(*test));
        let earlier = self.journal.earlier(id);
        let detected = match earlier.filter(|entry| self.holds(entry, &stable)) {
            Some(entry) => entry.verdict.clone(),
            None if earlier.is_none() && stable.is_empty() && unstable.is_empty() => None,
            None => {
                let mut detours = BTreeSet::new();
                let (conviction, needed) =
                    self.first_conviction(worker, &stable, switch, &mut detours)?;
                if conviction
                    .as_ref()
                    .is_some_and(|c| c.trial.failure == Some(Failure::CannotVouch))
                {
                    return Ok(None);
                }
                let verdict = conviction.map(|conviction| self.detected(&conviction));
                let tests = (needed, self.digest(&stable[..needed]));
                let entry = Entry {
                    id: id.clone(),
                    verdict,
                    tests,
                    detours: detours.into_iter().collect(),
                };
                self.journal.add(&entry)?;
                entry.verdict
            }
        };
        let mut verdict = match detected {
            Some(verdict) => verdict,
            None => self.undetected(worker, key, switch, &unstable)?,
        };
        reason::add_tests(self, key, switch, &mut verdict);
        Ok(Some(verdict))
    }

    fn holds(&self, entry: &Entry, tests: &[usize]) -> bool {
        let (needed, digest) = entry.tests;
        (entry.verdict.is_some() || needed == tests.len())
            && tests.get(..needed).is_some_and(|needed| self.digest(needed) == digest)
            && entry.detours.iter().all(|function| self.coverage.is_unchanged(function))
    }

    fn digest(&self, tests: &[usize]) -> Digest {
        tests.iter().fold(0, |sum: Digest, test| {
            sum.rotate_left(7).wrapping_add(self.coverage.test_digests[*test])
        })
    }

    /// Also gives how many of `tests` it took.
    pub fn first_conviction(
        &self,
        worker: &mut Worker,
        tests: &[usize],
        switch: Switch,
        detours: &mut BTreeSet<Digest>,
    ) -> Result<(Option<Conviction>, usize), Error> {
        let (mut done, mut size) = (0, 1);
        while done < tests.len() {
            let batch = &tests[done..done + self.batch_length(&tests[done..], size)];
            (done, size) = (done + batch.len(), (4 * size).min(LARGEST_BATCH));
            let mut singly = batch.to_vec();
            if batch.len() > 1
                && let Some(trial) = self.bench.run_batch(worker, batch, Some(switch))?
            {
                detours.extend(self.coverage.detours(&worker.board, batch));
                if trial.failure.is_none() {
                    continue;
                }
                let named = |name: &str| {
                    batch.iter().copied().find(|t| self.bench.tests[*t].test.filters[0] == name)
                };
                let failed = failed_tests(&trial.output).next().and_then(named);
                let suspect = failed.or_else(|| last_started(&trial.output).and_then(named));
                singly.sort_by_key(|test| Some(*test) != suspect);
                // That it fails alone too is all the repeat that it needs.
                if let Some(test) = failed.filter(|_| trial.failure == Some(Failure::Failed)) {
                    let alone = self.bench.run(worker, test, Some(switch))?;
                    detours.extend(self.coverage.detours(&worker.board, &[test]));
                    if alone.failure == Some(Failure::Failed) && self.bench.rely_on(test) {
                        return Ok((Some(Conviction { test, trial: alone }), done));
                    }
                }
            }
            for test in singly {
                let first = self.bench.run(worker, test, Some(switch))?;
                detours.extend(self.coverage.detours(&worker.board, &[test]));
                if first.failure.is_some()
                    && let Some(trial) = self.bench.confirm(worker, test, switch, first)?
                {
                    return Ok((Some(Conviction { test, trial }), done));
                }
            }
        }
        Ok((None, done))
    }

    /// How many of the first of `tests` can share a process.
    fn batch_length(&self, tests: &[usize], most: usize) -> usize {
        let program = self.bench.tests[tests[0]].test.program;
        let can_share = |test: &&usize| {
            let recorded = &self.bench.tests[**test];
            self.bench.is_sealed(**test)
                && recorded.test.program == program
                && recorded.steps < BATCH_STEPS
        };
        tests.iter().take(most).take_while(can_share).count().max(1)
    }

    fn detected(&self, Conviction { test, trial }: &Conviction) -> Verdict {
        let recorded = &self.bench.tests[*test].test;
        let (status, reason) = match trial.failure {
            Some(Failure::OverBudget) => {
                (Status::Timeout, "the test passed its step budget".to_owned())
            }
            Some(Failure::Limit(end)) => past_limit(end),
            Some(Failure::Crashed { signal }) => {
                (Status::Killed, format!("the test crashed with signal {signal}"))
            }
            _ => (Status::Killed, "the test failed".to_owned()),
        };
        let within_group = failed_tests(&trial.output).next().filter(|_| recorded.is_group());
        let label = recorded.name.split(": ").next().unwrap_or_default();
        Verdict {
            killed_by: Some(
                within_group.map_or(recorded.name.clone(), |name| format!("{label}: {name}")),
            ),
            output: excerpt(&self.tree.as_the_user_sees(&trial.output))
                .filter(|_| status == Status::Killed),
            ..verdict(status, Engine::Switch, reason)
        }
    }

    fn undetected(
        &self,
        worker: &mut Worker,
        key: MutantKey,
        switch: Switch,
        unstable: &[usize],
    ) -> Result<Verdict, Error> {
        'tests: for &test in unstable {
            for _ in 0..UNSTABLE_TRIES {
                if self.bench.run(worker, test, Some(switch))?.failure.is_none() {
                    continue 'tests;
                }
            }
            return Ok(flaky(Engine::Switch, &self.bench.tests[test].test.name));
        }
        Ok(reason::of_survivor(self, key, switch))
    }
}
