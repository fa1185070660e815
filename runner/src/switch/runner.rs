//! Runs recorded tests for the verdict policy, with one mutant switched on or none.

use std::{collections::BTreeSet, time::Duration};

use super::{
    coverage::Coverage,
    record::Recorded,
    worker::{Ended, Order, Worker},
};
use crate::{
    cache::store::Digest,
    cargo::transcript::{failed_tests, last_started},
    error::Error,
    limits::{KernelLimit, Limits},
    os::map::Setup,
    policy::runs::{Failure, FailureKind, Run, Subject, TestId, TestRunner, Traits},
    schedule::Permit,
    task::Task,
};

/// The least step budget. A mutant that is slower but right gets this far, whatever it skipped.
const BUDGET_FLOOR: u64 = 10_000_000;
/// A loop of system calls takes few steps, and would wait out its clock with a processor busy. So
/// this floor holds for a run that has also spent too long in the kernel.
const BUDGET_FLOOR_IN_KERNEL: u64 = 10_000;
const KERNEL_FLOOR: Duration = Duration::from_millis(400);
/// And this one for a sealed run that comes back to the same state.
const BUDGET_FLOOR_IN_CYCLE: u64 = 100_000;
const BUDGET_FACTOR: u64 = 10;
const CLOCK_FLOOR: Duration = Duration::from_secs(4);
const CLOCK_FACTOR: u32 = 8;
/// A process costs about as much as this many steps, so dearer tests gain nothing by sharing one.
const BATCH_STEPS: u64 = 50_000;
/// The same for a process in the sandbox.
const BATCH_TIME: Duration = Duration::from_millis(15);

pub(super) struct SwitchRunner<'r, 'a> {
    pub task: Task<'r>,
    pub coverage: &'r Coverage<'r>,
    pub worker: &'r mut Worker<'a>,
    pub permit: &'r Permit<'r>,
    /// The mutant's site and choice.
    pub mutant: (usize, usize),
    /// The functions that only the mutant has led a test into.
    pub detours: BTreeSet<Digest>,
    /// The tests that have passed with the mutant.
    pub passed: Vec<TestId>,
    /// And those that have passed a limit with it.
    pub overran: Vec<TestId>,
}

impl TestRunner for SwitchRunner<'_, '_> {
    fn run(&mut self, tests: &[TestId], subject: Subject, seed: u32) -> Result<Run, Error> {
        let recorded: Vec<&Recorded> = tests.iter().map(|test| self.coverage.test(*test)).collect();
        let allowance = BUDGET_FACTOR * recorded.iter().map(|it| it.steps).sum::<u64>();
        let mutant = (subject == Subject::Mutant).then_some(self.mutant);
        // One that waits may be watching the time, which is no part of its state.
        let cycle_budget = Some(BUDGET_FLOOR_IN_CYCLE + allowance)
            .filter(|_| !recorded.iter().any(|it| waits(it)));
        let budget = BUDGET_FLOOR + allowance;
        let order = Order {
            tests: &recorded.iter().map(|it| &it.test).collect::<Vec<_>>(),
            setup: Setup { mutant, budget, cycle_budget, observing: false, seed },
            limits: limits(&recorded, allowance, self.task.job.settings.timeout),
            permit: self.permit,
            // Alike with the mutant and without, or a flaky test would fail more often with it.
            // Only a hang is too dear to be doubted twice.
            doubts_failure: mutant.is_none() || tests.iter().any(|it| !self.overran.contains(it)),
        };
        let ended = self.start(order, recorded[0])?;
        if subject == Subject::Mutant {
            self.detours.extend(self.coverage.detours(&self.worker.map, tests));
            self.passed.extend(tests.iter().filter(|_| ended.failure.is_none()));
        }
        let run = self.account_for(tests, ended);
        let overruns = run.failures.iter().filter(|it| matches!(it.kind, FailureKind::Overran(_)));
        self.overran.extend(overruns.filter(|_| mutant.is_some()).map(|it| it.test));
        Ok(run)
    }

    fn traits(&self, test: TestId) -> Traits {
        let recorded = self.coverage.test(test);
        let shares_anything = recorded.access.as_ref().is_some_and(|it| it.shares_anything());
        Traits {
            cost: recorded.elapsed,
            is_seeded: recorded.is_seeded,
            is_sealed: recorded.access.is_none(),
            depends_on_the_moment: shares_anything || waits(recorded),
            ..Traits::default()
        }
    }

    fn batch_length(&self, tests: &[TestId], most: usize) -> usize {
        let first = self.coverage.test(tests[0]);
        let can_share = |test: &&TestId| {
            let it = self.coverage.test(**test);
            let is_cheap =
                if it.access.is_none() { it.steps < BATCH_STEPS } else { it.elapsed < BATCH_TIME };
            // After another test, a seeded one would get other bytes than it was recorded with.
            (it.test.program, &it.access) == (first.test.program, &first.access)
                && is_cheap
                && !it.is_seeded
                && !it.test.is_group()
        };
        tests.iter().take(most).take_while(can_share).count().max(1)
    }
}

impl SwitchRunner<'_, '_> {
    fn start(&mut self, order: Order, first: &Recorded) -> Result<Ended, Error> {
        match &first.access {
            Some(access) => self.worker.run_in_sandbox(order, access),
            None => match self.worker.run_sealed(order)? {
                Some(ended) => Ok(ended),
                None => self.worker.run_in_sandbox(order, &self.task.sandbox.strongest()),
            },
        }
    }

    fn account_for(&self, tests: &[TestId], Ended { failure, finished }: Ended) -> Run {
        let mut run = Run { elapsed: finished.elapsed, ..Run::default() };
        let Some(kind) = failure else { return run };
        let output = finished.output;
        if let [test] = *tests {
            return Run { failures: vec![Failure { test, kind, output }], ..run };
        }
        let named = |name: &str| {
            tests.iter().copied().find(|it| self.coverage.test(*it).test.filters[0] == name)
        };
        let of_kind = |kind, test| Failure { test, kind, output: output.clone() };
        run.failures.extend(
            failed_tests(&output).filter_map(named).map(|it| of_kind(FailureKind::Failed, it)),
        );
        run.is_cut_short = kind != FailureKind::Failed
            || run.failures.is_empty()
            || !output.contains("\ntest result: ");
        // To find the test that hangs by running each alone would take one more clock.
        if matches!(kind, FailureKind::Overran(_)) {
            run.failures.extend(last_started(&output).and_then(named).map(|it| of_kind(kind, it)));
        }
        run
    }
}

/// `allowance` is the number of steps that the tests get beyond a floor.
fn limits(tests: &[&Recorded], allowance: u64, timeout: Option<Duration>) -> Limits {
    let usual: Duration = tests.iter().map(|test| test.elapsed).sum();
    let count = tests.iter().map(|test| test.test.filters.len().max(1) as u32).sum::<u32>();
    let clock = match timeout {
        Some(each) if tests[0].test.is_group() => each * count,
        Some(each) => each,
        None => CLOCK_FLOOR + CLOCK_FACTOR * usual,
    };
    // Guards slow a test down, which must not make it one that nextest would end.
    let clock = tests[0].test.clock.map_or(clock, |limit| clock.min(limit.max(2 * usual)));
    let busy: Duration = tests.iter().map(|test| test.processor_time).sum();
    let (time, steps) = (KERNEL_FLOOR + CLOCK_FACTOR * busy, BUDGET_FLOOR_IN_KERNEL + allowance);
    Limits {
        kernel: timeout.is_none().then_some(KernelLimit { time, steps }),
        ..Limits::for_test(clock, tests.iter().map(|test| test.peak_memory).max().unwrap_or(0))
    }
}

/// Whether it seems to sleep, and so may check how long something takes.
fn waits(test: &Recorded) -> bool {
    // A sealed run's own use of the processor is not measured.
    let busy = if test.access.is_none() {
        Duration::from_nanos(200 * test.steps)
    } else {
        2 * test.processor_time
    };
    test.elapsed > busy + Duration::from_millis(10)
}
