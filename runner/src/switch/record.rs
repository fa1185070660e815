//! Runs each test once with no mutant, to learn what it reaches and what it may run beside.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use super::{
    suite::{Kind, Suite, Test, Threads},
    worker::{Trial, Worker},
};
use crate::{
    Error, Event,
    context::Context,
    os::{Limits, Setup},
    tree::{Tidy, Tree},
    workers,
};

const SETUP: Setup = Setup { mutant: None, budget: u64::MAX, observing: true, seed: 0 };
/// A test that takes longer on its own is taken to be waiting for another.
const PATIENCE: Duration = Duration::from_secs(600);
/// How often a test is tried before it counts as always failing, or again as always passing.
const TRIES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Isolation {
    /// It writes no file, opens no socket and starts no program.
    Sealed,
    /// It does, but has not been seen to disturb anything.
    Open,
    /// It changes the tree, or has failed beside another test.
    Solitary,
}

pub(super) struct Recorded {
    pub test: Test,
    pub isolation: Isolation,
    /// It failed only sometimes.
    pub is_unstable: bool,
    pub steps: u64,
    pub elapsed: Duration,
    pub peak_memory: u64,
    /// Each site that it reached, with the bits that it left there.
    pub sites: Vec<(u32, u8)>,
}

pub(super) struct Record {
    pub tests: Vec<Recorded>,
    /// The tests that fail here, alone or among the others of their program.
    pub failing: Vec<String>,
    pub tidy: Tidy,
}

struct Recorder<'r> {
    context: &'r Context<'r>,
    tree: &'r Tree<'r>,
    sites: usize,
    limits: Limits,
}

enum Attempt {
    Passed(Recorded),
    Ignored,
    Failed,
    /// Nothing is known yet.
    Untried,
}

pub(super) fn record(
    context: &Context,
    tree: &Tree,
    suite: &Suite,
    sites: usize,
    crew: &mut [Worker],
) -> Result<Record, Error> {
    context.begin("record", Some(suite.tests.len()));
    let clock = context.job.settings.timeout.unwrap_or_default().max(PATIENCE);
    let recorder =
        Recorder { context, tree, sites, limits: Limits { clock: Some(clock), memory: None } };
    let mut tidy = tree.settle();
    let mut attempts = workers::map(crew, &suite.tests, |worker, test| {
        let trial = worker.run_sealed(&[test], SETUP, recorder.limits)?;
        Ok(trial.map_or(Attempt::Untried, |trial| {
            recorder.keep(worker, test, trial, Isolation::Sealed)
        }))
    })?;

    // The others run side by side until one of them is seen to change the tree.
    let open: Vec<usize> =
        (0..attempts.len()).filter(|at| matches!(attempts[*at], Attempt::Untried)).collect();
    let is_disturbed = AtomicBool::new(false);
    let tried = workers::map(crew, &open, |worker, at| {
        if is_disturbed.load(Relaxed) {
            return Ok(Attempt::Untried);
        }
        let trial = worker.run_open(&suite.tests[*at], SETUP, recorder.limits)?;
        is_disturbed.fetch_or(tree.is_disturbed(&tidy), Relaxed);
        Ok(match is_disturbed.load(Relaxed) {
            true => Attempt::Untried,
            false => recorder.keep(worker, &suite.tests[*at], trial, Isolation::Open),
        })
    })?;
    open.into_iter().zip(tried).for_each(|(at, attempt)| attempts[at] = attempt);
    tree.tidy_up(&mut tidy)?;

    let (mut tests, mut failing) = (Vec::new(), Vec::new());
    for (test, attempt) in suite.tests.iter().zip(attempts) {
        let attempt = match attempt {
            Attempt::Failed => recorder.alone(&mut crew[0], test, &mut tidy, true)?,
            Attempt::Untried => recorder.alone(&mut crew[0], test, &mut tidy, false)?,
            settled => settled,
        };
        match attempt {
            Attempt::Passed(recorded) => tests.push(recorded),
            Attempt::Failed => failing.push(test),
            _ => {}
        }
    }
    recorder.add_groups(&mut crew[0], suite, &mut tests, &mut failing, &mut tidy)?;
    let failing =
        failing.iter().map(|test| test.name.clone()).chain(suite.broken.clone()).collect();
    Ok(Record { tests, failing, tidy })
}

impl Recorder<'_> {
    fn keep(&self, worker: &Worker, test: &Test, trial: Trial, isolation: Isolation) -> Attempt {
        if trial.failure.is_some() {
            return Attempt::Failed;
        }
        self.context.session.tell(Event::Advanced(None));
        // A test may print the summaries of other harnesses before its own.
        let summary = trial.output.rsplit_once("test result: ");
        if summary.is_some_and(|(_, counts)| counts.contains(" 0 passed; 0 failed; 1 ignored;")) {
            return Attempt::Ignored;
        }
        let sites = (0..self.sites).map(|site| (site as u32, worker.board.site(site)));
        Attempt::Passed(Recorded {
            test: test.clone(),
            isolation,
            is_unstable: false,
            steps: worker.board.steps(),
            elapsed: trial.elapsed,
            peak_memory: trial.peak_memory,
            sites: sites.filter(|(_, bits)| *bits != 0).collect(),
        })
    }

    /// With nothing else running. One that `has_failed` must now pass every time to be trusted.
    fn alone(
        &self,
        worker: &mut Worker,
        test: &Test,
        tidy: &mut Tidy,
        has_failed: bool,
    ) -> Result<Attempt, Error> {
        let (mut passed, mut failures) = (None, 0);
        for _ in 0..TRIES {
            let trial = worker.run_open(test, SETUP, self.limits)?;
            let is_hopeless = trial.elapsed > Duration::from_secs(10) && failures > 0;
            let isolation = if self.tree.tidy_up(tidy)? || has_failed {
                Isolation::Solitary
            } else {
                Isolation::Open
            };
            match self.keep(worker, test, trial, isolation) {
                Attempt::Passed(recorded) => passed = Some(recorded),
                Attempt::Failed => failures += 1,
                other => return Ok(other),
            }
            if is_hopeless || (passed.is_some() && (failures > 0 || !has_failed)) {
                break;
            }
        }
        Ok(passed.map_or(Attempt::Failed, |passed| {
            Attempt::Passed(Recorded { is_unstable: failures > 0, ..passed })
        }))
    }

    /// Under `cargo test`, one program's tests share a process. They are also run so here where
    /// one needs another, or where the sources have state that they could share.
    fn add_groups(
        &self,
        worker: &mut Worker,
        suite: &Suite,
        tests: &mut Vec<Recorded>,
        failing: &mut Vec<&Test>,
        tidy: &mut Tidy,
    ) -> Result<(), Error> {
        let files = &self.context.job.catalog.files;
        let with_state =
            files.iter().filter(|file| file.has_global_state).map(|file| file.package.clone());
        let with_state =
            self.context.job.project.with_dependents(with_state.collect::<BTreeSet<_>>());
        for (at, program) in
            suite.programs.iter().enumerate().filter(|(_, p)| p.kind == Kind::Harness)
        {
            let stable =
                tests.iter().filter(|r| r.test.program == at && !r.is_unstable).map(|r| &r.test);
            let needy: Vec<&Test> =
                failing.iter().copied().filter(|test| test.program == at).collect();
            let filters: Vec<String> =
                stable.chain(needy.iter().copied()).flat_map(|t| t.filters.clone()).collect();
            if filters.len() < 2 || (needy.is_empty() && !with_state.contains(&program.package)) {
                continue;
            }
            let name = format!("{}: all of its tests in one process", program.label);
            for threads in [Threads::One, Threads::AsCargoHasIt] {
                let group =
                    Test { name: name.clone(), program: at, filters: filters.clone(), threads };
                if let Attempt::Passed(mut recorded) = self.alone(worker, &group, tidy, false)? {
                    if tests
                        .iter()
                        .any(|r| r.test.program == at && r.isolation == Isolation::Solitary)
                    {
                        recorded.isolation = Isolation::Solitary;
                    }
                    tests.push(recorded);
                    failing.retain(|test| test.program != at);
                    break;
                }
            }
        }
        Ok(())
    }
}
