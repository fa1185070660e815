//! Runs recorded tests for the verdict policy, with one mutant switched on or none.

use std::{
    collections::{BTreeSet, HashSet},
    path::Path,
    time::Duration,
};

use model::Digest;
use mutator::Switch;
use sandbox::{Access, Leftovers, Limits, LoopLimit, Need, Overrun, Permit, Progress};

use super::optimised;
use crate::{
    cargo::transcript::{failed_tests, last_started, overflowed_thread},
    error::Error,
    job::Job,
    limits,
    policy::runs::{Failure, FailureKind, Run, Subject, TestId, TestRunner, Traits},
    rebuild::Symptom,
    record::{
        coverage::Coverage,
        recorded::Recorded,
        worker::{Binary, Ended, Order, Worker},
    },
    runtime::{layout::STACK_CAPPED, map::Setup},
    stack::Stack,
};

/// The least step limit. A run that exceeds it has to wait for the mutant's other tests.
const STEP_FLOOR: u64 = 10_000_000;
/// The one for a mutant's run of tests that load cannot affect. To put such a run off costs only its time.
const STEP_FLOOR_IF_STEADY: u64 = 1_000_000;
/// Once a test has exceeded either, the others are only asked for a quick kill. If there is none, they run
/// again with no step limit.
const STEP_FLOOR_AFTER_THE_FIRST: u64 = 200_000;
/// A loop of system calls takes few steps, and would wait out its timeout with a processor busy. So
/// this floor holds for a run that has also spent too long in the kernel.
const STEP_FLOOR_IN_KERNEL: u64 = 10_000;
const KERNEL_FLOOR: Duration = Duration::from_millis(400);
/// From here on, a read-only run looks whether it comes back to the same state.
const STEP_FLOOR_IN_CYCLE: u64 = 100_000;
/// That lower floor also holds after this long, since a step may call much code of a dependency.
const SLOW_STEPS_FLOOR: Duration = Duration::from_millis(300);
const STEP_FACTOR: u64 = 10;
const TIMEOUT_FLOOR: Duration = Duration::from_secs(4);
const TIMEOUT_FACTOR: u32 = 8;
/// For a run that has exceeded its step limit and is let run on. The time of its guards does not count,
/// so a run that a plain build ends within a second is inside it.
const NET_TIMEOUT_FLOOR: Duration = Duration::from_millis(1100);

pub(crate) struct SwitchRunner<'r, 'w> {
    job: &'r Job<'r>,
    coverage: &'r Coverage<'r>,
    worker: &'r mut Worker<'w>,
    permit: &'r Permit<'r>,
    switch: Switch,
    has_step_limit: bool,
    /// The tests that have exceeded it with the mutant.
    over_step_limit: Vec<TestId>,
    pub(super) has_hung: bool,
    /// The tests whose passes with this mutant count in the optimised build.
    pub(super) optimised: Option<&'r HashSet<TestId>>,
    /// Where the tests' program lies, if the mutant has changed what its macros expand to.
    pub(super) recompiled: Option<&'r Path>,
    /// The tests that have failed or crashed with the mutant.
    failed: Vec<TestId>,
    /// And those that have exceeded a limit with it.
    overran: Vec<TestId>,
    /// The tests of each run that has passed with it.
    pub(super) passed: Vec<Vec<TestId>>,
    /// The functions that only the mutant has led a test into.
    pub(super) detours: BTreeSet<Digest>,
    /// What the mutant has led a test to, and the sandbox has refused.
    pub(super) refused: BTreeSet<Need>,
    /// It has had a test leave files otherwise than the original, where another test looks.
    pub(super) has_left_files: bool,
    /// A test that has gone wrong with it, perhaps through the guards alone.
    pub(super) suspect: Option<(TestId, Symptom)>,
}

impl TestRunner for SwitchRunner<'_, '_> {
    fn run(&mut self, tests: &[TestId], subject: Subject, seed: u32) -> Result<Run, Error> {
        let mut ended = match (subject, tests) {
            (Subject::Mutant, [test]) if self.failed.contains(test) => self.repeat(*test, seed)?,
            (Subject::Mutant, _) if let Some(passed) = self.passes_optimised(tests, seed)? => {
                passed
            }
            _ => self.start(tests, subject, seed, Stack::USUAL)?,
        };
        if !ended.finished.needs.is_empty() {
            self.refused.append(&mut ended.finished.needs);
            ended.failure = Some(FailureKind::Refused);
        }
        if subject == Subject::Unmutated {
            return Ok(self.account_for(tests, ended));
        } else if ended.failure.is_none() {
            self.passed.push(tests.to_vec());
            self.has_left_files |= self.leaves_other_files(tests, &ended.finished.seen.left);
        }
        let run = self.account_for(tests, ended);
        for Failure { test, kind, .. } in &run.failures {
            let may_be_the_stack =
                self.coverage.test(*test).access.is_some() || *kind != FailureKind::Failed;
            match kind {
                FailureKind::Failed | FailureKind::Crashed(_) if may_be_the_stack => {
                    self.failed.push(*test)
                }
                FailureKind::Overran(_) => self.overran.push(*test),
                FailureKind::OverStepLimit => self.over_step_limit.push(*test),
                FailureKind::DependsOnStack => {
                    _ = self.suspect.get_or_insert((*test, Symptom::Overflow))
                }
                _ => {}
            }
        }
        Ok(run)
    }

    fn lift_step_limit(&mut self) {
        (self.has_step_limit, self.optimised) = (false, None);
    }

    fn has_hung(&self) -> bool {
        self.has_hung
    }

    fn traits(&self, test: TestId) -> Traits {
        let recorded = self.coverage.test(test);
        let may_share = |access: &Access| self.job.sandbox().is_ok_and(|it| it.may_share(access));
        Traits {
            cost: recorded.elapsed,
            is_seeded: recorded.is_seeded,
            is_read_only: recorded.access.is_none(),
            depends_on_the_moment: recorded.access.as_ref().is_some_and(may_share)
                || recorded.waits(),
            ..Traits::default()
        }
    }

    fn batch_length(&self, tests: &[TestId], most: usize) -> usize {
        let Some(first) = self.coverage.batches[tests[0].0] else { return 1 };
        let can_share = |test: &&TestId| self.coverage.batches[test.0] == Some(first);
        tests.iter().take(most).take_while(can_share).count()
    }
}

impl<'r, 'w> SwitchRunner<'r, 'w> {
    pub(super) fn new(
        job: &'r Job,
        coverage: &'r Coverage,
        worker: &'r mut Worker<'w>,
        permit: &'r Permit,
        switch: Switch,
    ) -> Self {
        let (failed, overran, passed, detours, refused) = Default::default();
        let (has_step_limit, has_left_files) = (true, false);
        Self {
            job,
            coverage,
            worker,
            permit,
            switch,
            has_step_limit,
            over_step_limit: Vec::new(),
            has_hung: false,
            optimised: None,
            recompiled: None,
            failed,
            overran,
            passed,
            detours,
            refused,
            has_left_files,
            suspect: None,
        }
    }

    /// `None` if only the usual build can tell. It is asked first, since the first test mostly kills.
    fn passes_optimised(&mut self, tests: &[TestId], seed: u32) -> Result<Option<Ended>, Error> {
        let are_suitable = |suitable: &HashSet<_>| tests.iter().all(|it| suitable.contains(it));
        if self.passed.is_empty() || seed != 0 || !self.optimised.is_some_and(are_suitable) {
            return Ok(None);
        }
        let recorded = Vec::from_iter(tests.iter().map(|test| self.coverage.test(*test)));
        let mutant = Some((self.switch.site, self.switch.choice));
        let ended = optimised::pass(self.worker, self.permit, &recorded, mutant)?;
        match ended {
            Some(_) => self.detours.extend(self.coverage.detours(&self.worker.map, tests)),
            None => self.optimised = None,
        }
        Ok(ended)
    }

    /// Guards make frames larger, so a failure may be a stack overflow that a plain build does not
    /// have. The policy repeats each failure anyway, and that run gets a large stack.
    fn repeat(&mut self, test: TestId, seed: u32) -> Result<Ended, Error> {
        let mut with_large_stack = self.start(&[test], Subject::Mutant, seed, Stack::LARGE)?;
        // On other systems, a thread whose size the code sets has no more room than before.
        let sets_sizes =
            || self.job.version.catalog.files.iter().any(|it| it.text.contains("stack_size"));
        let own = self.coverage.test(test).test.filters.iter().map(String::as_str);
        let had_room = overflowed_thread(&with_large_stack.finished.output)
            .is_some_and(|name| own.chain(["main"]).any(|it| it == name))
            || (self.job.version.toolchain.scales_stacks()
                && !self.worker.map.happened(STACK_CAPPED));
        match with_large_stack.failure {
            Some(FailureKind::Crashed(_)) if !had_room && sets_sizes() => {
                with_large_stack.failure = Some(FailureKind::DependsOnStack)
            }
            Some(FailureKind::Failed | FailureKind::Crashed(_) | FailureKind::CannotVouch) => {}
            passed_or_ran_long => {
                let mut as_usual = self.start(&[test], Subject::Mutant, seed, Stack::USUAL)?;
                // A flaky test does so too, but hardly ever twice more in a row.
                let is_the_stack =
                    |ended: &Ended| passed_or_ran_long.is_none() && ended.failure.is_some();
                if is_the_stack(&as_usual) && self.depends_on_stack(test, seed)? {
                    as_usual.failure = Some(FailureKind::DependsOnStack);
                }
                return Ok(as_usual);
            }
        }
        Ok(with_large_stack)
    }

    fn depends_on_stack(&mut self, test: TestId, seed: u32) -> Result<bool, Error> {
        for stack in [Stack::LARGE, Stack::USUAL, Stack::LARGE, Stack::USUAL] {
            if self.start(&[test], Subject::Mutant, seed, stack)?.failure.is_some()
                != (stack == Stack::USUAL)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn start(
        &mut self,
        tests: &[TestId],
        subject: Subject,
        seed: u32,
        stack: Stack,
    ) -> Result<Ended, Error> {
        let recorded: Vec<&Recorded> = tests.iter().map(|test| self.coverage.test(*test)).collect();
        let allowance = STEP_FACTOR * recorded.iter().map(|it| it.steps).sum::<u64>();
        let mut setup = Setup { seed, stack, ..Setup::PLAIN };
        let mut limits = limits_for(&recorded, self.job.settings.timeout);
        if subject == Subject::Mutant {
            setup.mutant = Some((self.switch.site, self.switch.choice));
        }
        if self.has_step_limit {
            let floor = match subject {
                _ if !self.over_step_limit.is_empty() => STEP_FLOOR_AFTER_THE_FIRST,
                Subject::Mutant if recorded.iter().all(|it| it.is_steady()) => STEP_FLOOR_IF_STEADY,
                _ => STEP_FLOOR,
            };
            setup.step_limit = floor + allowance;
            let busy: Duration = recorded.iter().map(|test| test.processor_time).sum();
            let (time, steps) =
                (KERNEL_FLOOR + TIMEOUT_FACTOR * busy, STEP_FLOOR_IN_KERNEL + allowance);
            limits.kernel = Some(LoopLimit { time, steps });
            let usual: Duration = recorded.iter().map(|test| test.elapsed).sum();
            let (time, steps) =
                (SLOW_STEPS_FLOOR + TIMEOUT_FACTOR * usual, STEP_FLOOR_IN_CYCLE + allowance);
            limits.processor = Some(LoopLimit { time, steps });
        } else if self.job.settings.timeout.is_none() {
            let net = net_timeout_for(recorded.iter().map(|test| test.elapsed).sum());
            // If guards take more than half of the time, a build without them is the quicker proof.
            let whole = recorded[0].test.timeout.and(limits.timeout).unwrap_or(2 * net);
            (limits.net_timeout, limits.timeout) = (Some(net), Some(whole));
            setup.counts_guards = true;
        }
        // One that waits may be watching the time, which is no part of its state.
        if !recorded.iter().any(|it| it.waits()) {
            let floor = if self.has_step_limit { STEP_FLOOR_IN_CYCLE } else { STEP_FLOOR };
            setup.cycle_limit = Some(floor + allowance);
        }
        // Alike with the mutant and without, or a flaky test would fail more often with it. Only a
        // hang is too slow to be doubted twice.
        let is_new = |test: &TestId| self.has_step_limit && !self.overran.contains(test);
        let order = Order {
            tests: &Vec::from_iter(recorded.iter().map(|it| &it.test)),
            setup,
            limits,
            permit: self.permit,
            doubts_failure: subject == Subject::Unmutated || tests.iter().any(is_new),
            binary: match (subject, self.recompiled) {
                (Subject::Mutant, Some(path)) => Binary::Recompiled(path),
                _ => Binary::Usual,
            },
        };
        let mut ended = self.worker.run(order, recorded[0].access.as_ref())?;
        if let Some(FailureKind::Overran(Overrun::Timeout(exceeded))) = ended.failure
            && subject == Subject::Mutant
            && self.job.settings.timeout.is_none()
        {
            let Progress { steps, overhead } = self.worker.map.progress();
            tracing::debug!("it has taken {steps} steps, and at most {overhead:?} for guards");
            ended.failure = Some(after_timeout(exceeded, limits.net_timeout, steps, allowance));
            if ended.failure == Some(FailureKind::CannotVouch) {
                self.suspect = Some((self.for_the_lean_build(tests[0]), Symptom::Hang));
            }
        }
        if subject == Subject::Mutant {
            self.detours.extend(self.coverage.detours(&self.worker.map, tests));
        }
        Ok(ended)
    }

    /// That build has no doctests, so another test that has run long takes the place of one.
    fn for_the_lean_build(&self, slow: TestId) -> TestId {
        let is_doctest = |test: TestId| self.coverage.test(test).test.name.is_doctest();
        let can_stand_in = |test: &TestId| {
            let has_passed = self.passed.iter().any(|run| run.contains(test));
            !is_doctest(*test) && self.coverage.test(*test).is_steady() && !has_passed
        };
        let other = self.over_step_limit.iter().copied().find(can_stand_in);
        other.filter(|_| is_doctest(slow)).unwrap_or(slow)
    }

    fn leaves_other_files(&self, tests: &[TestId], now: &Leftovers) -> bool {
        let usual = tests.iter().flat_map(|test| self.coverage.test(*test).files.left.clone());
        let tests = Vec::from_iter(tests.iter().map(|test| test.0));
        self.coverage.file_users.notice(&tests, &usual.collect(), now)
    }

    fn account_for(&self, tests: &[TestId], Ended { failure, finished }: Ended) -> Run {
        let mut run = Run { elapsed: finished.elapsed, ..Run::default() };
        let Some(kind) = failure else { return run };
        let output = finished.output;
        if let [test] = *tests {
            return Run { failures: vec![Failure { test, kind, output }], ..run };
        } else if kind == FailureKind::Refused {
            return Run { is_cut_short: true, ..run };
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
        // To find the test that hangs by running each alone would take one more timeout.
        if matches!(kind, FailureKind::Overran(_)) {
            run.failures.extend(last_started(&output).and_then(named).map(|it| of_kind(kind, it)));
        }
        run
    }
}

/// For tests that take `usual` with no mutant.
pub(super) fn net_timeout_for(usual: Duration) -> Duration {
    NET_TIMEOUT_FLOOR + TIMEOUT_FACTOR * usual
}

/// A run can exceed its timeout through its guards alone. `net` is its net timeout, if it is being let
/// run on, and `allowance` the steps that its tests may take by their own count.
fn after_timeout(
    exceeded: Duration,
    net: Option<Duration>,
    steps: u64,
    allowance: u64,
) -> FailureKind {
    match net {
        None if steps > STEP_FLOOR_IN_CYCLE + allowance => FailureKind::OverStepLimit,
        Some(net) if net != exceeded => FailureKind::CannotVouch,
        _ => FailureKind::Overran(Overrun::Timeout(exceeded)),
    }
}

/// `given` is the user's timeout for one test.
fn limits_for(tests: &[&Recorded], given: Option<Duration>) -> Limits {
    let usual: Duration = tests.iter().map(|test| test.elapsed).sum();
    let count = tests.iter().map(|test| test.test.filters.len().max(1) as u32).sum::<u32>();
    let timeout = match given {
        Some(each) if tests[0].test.is_group() => each * count,
        Some(each) => each,
        None => TIMEOUT_FLOOR + TIMEOUT_FACTOR * usual,
    };
    // Guards slow a test down, which must not make it one that nextest would end.
    let timeout = tests[0].test.timeout.map_or(timeout, |limit| timeout.min(limit.max(2 * usual)));
    limits::for_test(timeout, tests.iter().map(|test| test.peak_memory).max().unwrap_or(0))
}

#[test]
fn a_timeout_stands_only_if_guards_do_not_explain_it() {
    let timeout = |limit| FailureKind::Overran(Overrun::Timeout(limit));
    let (whole, net) = (TIMEOUT_FLOOR, NET_TIMEOUT_FLOOR);
    assert_eq!(after_timeout(whole, None, 50, 0), timeout(whole));
    assert_eq!(after_timeout(whole, None, STEP_FLOOR / 2, 0), FailureKind::OverStepLimit);
    assert_eq!(after_timeout(net, Some(net), STEP_FLOOR, 0), timeout(net));
    assert_eq!(after_timeout(whole, Some(net), STEP_FLOOR, 0), FailureKind::CannotVouch);
}
