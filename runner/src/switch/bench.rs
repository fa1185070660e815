//! Runs recorded tests under a mutant, and makes sure that a failure is the mutant's doing.

use std::{
    sync::{
        OnceLock, RwLock,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use mutator::Switch;

use super::{
    record::{Isolation, Recorded},
    worker::{Failure, Trial, Worker},
};
use crate::{
    Error,
    context::Context,
    error::check_disk,
    os::{self, End, Limits, Setup},
    tree::{Tidy, Tree},
};

/// The least step budget. A mutant that is slower but right gets this far, whatever it skipped.
const BUDGET_FLOOR: u64 = 10_000_000;
const BUDGET_FACTOR: u64 = 10;
/// A test that is quicker than this is run more often, to see whether it is steady.
const QUICK: Duration = Duration::from_millis(100);

pub(super) struct Bench<'a> {
    context: &'a Context<'a>,
    tree: &'a Tree<'a>,
    pub tests: &'a [Recorded],
    standings: Vec<Standing>,
    /// Held for reading by every run, and for writing by one that must be the only one.
    tidy: RwLock<Tidy>,
}

/// What has been learnt of a test since it was recorded.
struct Standing {
    is_solitary: AtomicBool,
    is_unstable: AtomicBool,
    has_killed: AtomicBool,
    controls: AtomicU32,
    /// Whether it needs no fixed port and no file outside its own folder.
    keeps_to_itself: OnceLock<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Company {
    Others,
    None,
}

impl<'a> Bench<'a> {
    pub fn new(context: &'a Context, tree: &'a Tree, tests: &'a [Recorded], tidy: Tidy) -> Self {
        let standing = |test: &Recorded| Standing {
            is_solitary: (test.isolation == Isolation::Solitary).into(),
            is_unstable: test.is_unstable.into(),
            has_killed: false.into(),
            controls: 0.into(),
            keeps_to_itself: OnceLock::new(),
        };
        Bench {
            context,
            tree,
            tests,
            standings: tests.iter().map(standing).collect(),
            tidy: tidy.into(),
        }
    }

    pub fn is_unstable(&self, test: usize) -> bool {
        self.standings[test].is_unstable.load(Relaxed)
    }

    pub fn is_sealed(&self, test: usize) -> bool {
        self.tests[test].isolation == Isolation::Sealed
    }

    pub fn budget(&self, tests: &[usize]) -> u64 {
        BUDGET_FLOOR + BUDGET_FACTOR * tests.iter().map(|test| self.tests[*test].steps).sum::<u64>()
    }

    /// Several sealed tests of one program in one process. `None` if the mutant unseals one.
    pub fn run_batch(
        &self,
        worker: &mut Worker,
        tests: &[usize],
        mutant: Option<Switch>,
    ) -> Result<Option<Trial>, Error> {
        let (setup, limits) = self.terms(tests, mutant);
        let _beside_others = self.tidy.read();
        let named: Vec<_> = tests.iter().map(|test| &self.tests[*test].test).collect();
        worker.run_sealed(&named, setup, limits)
    }

    pub fn run(
        &self,
        worker: &mut Worker,
        test: usize,
        mutant: Option<Switch>,
    ) -> Result<Trial, Error> {
        self.run_in(Company::Others, worker, test, mutant)
    }

    fn run_in(
        &self,
        company: Company,
        worker: &mut Worker,
        test: usize,
        mutant: Option<Switch>,
    ) -> Result<Trial, Error> {
        let (is_sealed, has_company) = (self.is_sealed(test), company == Company::Others);
        if has_company
            && is_sealed
            && let Some(trial) = self.run_batch(worker, &[test], mutant)?
        {
            return Ok(trial);
        }
        let (setup, limits) = self.terms(&[test], mutant);
        if has_company && !is_sealed && self.may_have_company(worker, test) {
            let _beside_others = self.tidy.read();
            return worker.run_open(&self.tests[test].test, setup, limits);
        }
        let mut tidy =
            self.tidy.write().map_err(|_| Error::Internal("a thread panicked".into()))?;
        self.tree.tidy_up(&mut tidy)?;
        let trial = worker.run_open(&self.tests[test].test, setup, limits)?;
        self.tree.tidy_up(&mut tidy)?;
        Ok(trial)
    }

    /// A failure in company is tried again alone, but a pass is believed. So a test must not be
    /// able to take another run's file or server, with another mutant behind it, for its own.
    fn may_have_company(&self, worker: &mut Worker, test: usize) -> bool {
        let (standing, recorded) = (&self.standings[test], &self.tests[test]);
        let passes_fenced = || {
            let (setup, limits) = self.terms(&[test], None);
            let clock = Some(Duration::from_secs(1) + 2 * recorded.elapsed);
            let _beside_others = self.tidy.read();
            let run = || worker.run_open(&recorded.test, setup, Limits { clock, ..limits });
            os::fenced(&[self.context.session.temporary.as_ref()], run)
                .is_none_or(|trial| trial.is_ok_and(|trial| trial.failure.is_none()))
        };
        !standing.is_solitary.load(Relaxed)
            && (self.context.job.settings.jobs == 1
                || *standing.keeps_to_itself.get_or_init(passes_fenced))
    }

    fn terms(&self, tests: &[usize], mutant: Option<Switch>) -> (Setup, Limits) {
        let recorded = || tests.iter().map(|test| &self.tests[*test]);
        let usual: Duration = recorded().map(|test| test.elapsed).sum();
        let clock = self.context.job.settings.timeout.unwrap_or(Duration::from_secs(4) + 8 * usual);
        let usual_memory = recorded().map(|test| test.peak_memory).max().unwrap_or(0);
        // Mutants meet the inputs that were recorded. Each run with none tries other inputs.
        let controls = &self.standings[tests[0]].controls;
        let seed = if mutant.is_some() { 0 } else { controls.fetch_add(1, Relaxed) + 1 };
        let mutant = mutant.map(|switch| (switch.site, switch.choice));
        (
            Setup { mutant, budget: self.budget(tests), observing: false, seed },
            Limits::for_test(clock, usual_memory),
        )
    }

    /// Runs the test, and gives its failure if the mutant caused that.
    pub fn convict(
        &self,
        worker: &mut Worker,
        test: usize,
        mutant: Switch,
    ) -> Result<Option<Trial>, Error> {
        let first = self.run(worker, test, Some(mutant))?;
        if first.failure.is_none() { Ok(None) } else { self.confirm(worker, test, mutant, first) }
    }

    /// The same, for a test that has just failed under the mutant.
    pub fn confirm(
        &self,
        worker: &mut Worker,
        test: usize,
        mutant: Switch,
        first: Trial,
    ) -> Result<Option<Trial>, Error> {
        let is_sealed = self.is_sealed(test);
        let company = match first.failure {
            Some(Failure::CannotVouch) => return Ok(Some(first)),
            Some(Failure::Limit(End::Clock { .. })) => Company::None,
            // Neither load nor another test can have caused these, and they are dear to repeat.
            Some(Failure::OverBudget | Failure::Limit(End::Memory { .. })) if is_sealed => {
                return Ok(self.rely_on(test).then_some(first));
            }
            _ if is_sealed => Company::Others,
            _ => Company::None,
        };
        let again = self.run_in(company, worker, test, Some(mutant))?;
        if again.failure.is_none() {
            return self.settle_doubt(worker, test, mutant);
        }
        // Litter outside the tree, or a full disk, would fail it with no mutant too.
        let passes_without = is_sealed || self.control(Company::None, worker, test, 1)?;
        Ok((passes_without && self.rely_on(test)).then_some(again))
    }

    /// The test failed under the mutant, and then passed. Another test got in its way, or it is
    /// flaky, or the mutant makes it fail by chance.
    fn settle_doubt(
        &self,
        worker: &mut Worker,
        test: usize,
        mutant: Switch,
    ) -> Result<Option<Trial>, Error> {
        let was_solitary = self.standings[test].is_solitary.swap(true, Relaxed);
        let may_have_collided = !self.is_sealed(test) && !was_solitary;
        let tries = if self.tests[test].elapsed < QUICK && !may_have_collided { 20 } else { 3 };
        if !self.control(Company::Others, worker, test, 2 * tries)? {
            return Ok(None);
        }
        let mut failures = Vec::new();
        for _ in 0..tries {
            failures.extend(
                Some(self.run(worker, test, Some(mutant))?).filter(|t| t.failure.is_some()),
            );
        }
        Ok(if failures.len() > tries / 7 { failures.pop() } else { None })
    }

    /// Notes that a kill rests on this test. False if the test has been set aside.
    pub fn rely_on(&self, test: usize) -> bool {
        self.standings[test].has_killed.store(true, Relaxed);
        !self.is_unstable(test)
    }

    /// A test that a kill rests on has to pass a few more times with no mutant. Its passes under
    /// mutants are no such evidence, since its failures there were put down to the mutants.
    pub fn vouch_for(&self, worker: &mut Worker, test: usize) -> Result<(), Error> {
        if self.standings[test].has_killed.load(Relaxed) && !self.is_unstable(test) {
            let tries = if self.tests[test].elapsed < QUICK { 5 } else { 1 };
            self.control(Company::Others, worker, test, tries)?;
        }
        Ok(())
    }

    /// Whether the test passes every time with no mutant. If not, it is set aside.
    fn control(
        &self,
        company: Company,
        worker: &mut Worker,
        test: usize,
        tries: usize,
    ) -> Result<bool, Error> {
        // Among others, an open test may fail through no fault of its own.
        let company = if self.is_sealed(test) { company } else { Company::None };
        for _ in 0..tries {
            let trial = self.run_in(company, worker, test, None)?;
            if trial.failure.is_some() {
                check_disk(&trial.output)?;
                self.standings[test].is_unstable.store(true, Relaxed);
                return Ok(false);
            }
        }
        Ok(true)
    }
}
