//! What both engines share while a job runs: its inputs, and the answer so far.

use std::{
    collections::BTreeSet,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use camino::Utf8PathBuf;
use mutator::{Mutant, SourceFile};
use report::{Engine, Phase, Status, Verdict};

use crate::{
    Event, Job, Outcome, Session, Study,
    cache::Keys,
    os::End,
    tree::{Tree, scratch_folder, snapshot::Snapshot},
};

/// Of a test's or a compiler's output, in a verdict.
const OUTPUT_KEPT: usize = 1500;

pub(crate) struct Context<'a> {
    pub session: &'a Session,
    pub job: &'a Job<'a>,
    pub snapshot: &'a Snapshot,
    /// The members to build. It does not depend on the mutants, so neither do the features.
    pub built: BTreeSet<String>,
    /// Those of them whose tests can notice one of the mutants.
    pub tested: BTreeSet<String>,
    pub keys: Keys,
    outcome: Mutex<Outcome>,
    phase: Mutex<Option<(&'static str, Instant)>>,
}

/// A panic elsewhere ends the run anyway, so a poisoned lock is no news.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Context<'a> {
    pub fn new(
        session: &'a Session,
        job: &'a Job,
        snapshot: &'a Snapshot,
        outcome: Outcome,
    ) -> Self {
        let (project, chosen) = (job.project, job.packages.iter().cloned());
        let named = &job.settings.test_packages;
        let built: BTreeSet<String> = match &named[..] {
            [] => project.with_dependents(chosen),
            _ => chosen.chain(named.iter().cloned()).collect(),
        };
        let mutated = job.mutants.iter().map(|key| job.catalog.get(*key).0.package.clone());
        let mut tested = match job.study {
            Study::Reach => built.clone(),
            _ => project.with_dependents(mutated.collect::<BTreeSet<_>>()),
        };
        tested.retain(|package| {
            built.contains(package) && (named.is_empty() || named.contains(package))
        });
        let keys = Keys::new(job, snapshot, &built, &tested);
        let outcome = Mutex::new(outcome);
        Context { session, job, snapshot, built, tested, keys, outcome, phase: Mutex::new(None) }
    }

    pub fn mutant(&self, at: usize) -> (&'a SourceFile, &'a Mutant) {
        self.job.catalog.get(self.job.mutants[at])
    }

    pub fn tree(&self, name: &str) -> Tree<'a> {
        let top = scratch_folder(&self.session.state, &format!("{}-{name}", self.job.name));
        Tree::new(top, self.snapshot, &self.job.project.root)
    }

    /// Where this job keeps a file or folder from one run to the next.
    pub fn kept(&self, name: &str) -> Utf8PathBuf {
        self.session.state.join("cache").join(format!("{}-{name}", self.job.name))
    }

    pub fn outcome(&self) -> MutexGuard<'_, Outcome> {
        locked(&self.outcome)
    }

    /// The mutants that have no verdict yet.
    pub fn pending(&self) -> Vec<usize> {
        let outcome = self.outcome();
        (0..outcome.verdicts.len())
            .filter(|at| outcome.verdicts[*at].status == Status::Pending)
            .collect()
    }

    pub fn decide(&self, at: usize, verdict: Verdict) {
        self.outcome().verdicts[at] = verdict;
    }

    /// The same, as one step of the phase.
    pub fn advance(&self, at: usize, verdict: Verdict) {
        self.session.tell(Event::Advanced(Some(verdict.status)));
        self.decide(at, verdict);
    }

    pub fn note(&self, note: String) {
        self.outcome().notes.push(note);
    }

    pub fn begin(&self, phase: &'static str, steps: Option<usize>) {
        self.end_phase();
        *locked(&self.phase) = Some((phase, Instant::now()));
        self.session.tell(Event::Phase(phase, steps));
    }

    fn end_phase(&self) {
        if let Some((name, started)) = locked(&self.phase).take() {
            let seconds = started.elapsed().as_secs_f64();
            self.outcome().phases.push(Phase { name: name.to_owned(), seconds });
        }
    }

    pub fn finish(self) -> Outcome {
        self.end_phase();
        self.outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn verdict(status: Status, engine: Engine, reason: impl Into<String>) -> Verdict {
    Verdict { status, engine: Some(engine), reason: Some(reason.into()), ..Verdict::default() }
}

/// For a mutant that no steady test noticed, and the unstable test `name` did.
pub(crate) fn flaky(engine: Engine, name: &str) -> Verdict {
    verdict(Status::Flaky, engine, format!("only `{name}` failed, which is unstable"))
}

pub(crate) fn past_limit(end: End) -> (Status, String) {
    match end {
        End::Memory { limit } => {
            (Status::Killed, format!("the test passed its memory limit of {} MiB", limit >> 20))
        }
        End::Deadlock => {
            (Status::Timeout, "the test deadlocked, and would pass any clock".to_owned())
        }
        End::Clock { limit, .. } => {
            (Status::Timeout, format!("the test passed its clock of {} s", limit.as_secs().max(1)))
        }
        End::Exited(_) => (Status::Killed, "the test failed".to_owned()),
    }
}

/// The part of a failing test's output that says why it failed.
pub(crate) fn excerpt(output: &str) -> Option<String> {
    let from = output.find("\n---- ").or_else(|| output.find("\nthread '")).unwrap_or(0);
    let told = output[from..].split("\nfailures:\n").next().unwrap_or_default();
    let is_told = |line: &&str| !line.starts_with("note: run with `RUST_BACKTRACE");
    let told = told.lines().filter(is_told).collect::<Vec<_>>().join("\n");
    Some(told[..told.floor_char_boundary(OUTPUT_KEPT)].trim().to_owned()).filter(|t| !t.is_empty())
}
