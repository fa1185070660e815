//! What the policy asks of an engine: run these tests, with one mutant or with none.

use std::time::Duration;

use crate::error::Error;
use sandbox::Overrun;

/// A position in the [`Health`](super::stability::Health) of a job's tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TestId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Subject {
    Mutant,
    Unmutated,
}

pub(crate) trait TestRunner {
    /// `seed` decides the random bytes of a seeded test. The record has seed 0.
    fn run(&mut self, tests: &[TestId], subject: Subject, seed: u32) -> Result<Run, Error>;

    /// From now on, only its timeout ends a run that takes many steps.
    fn lift_step_limit(&mut self) {}

    /// Whether the mutant was a timeout in the last run, and so is likely to be one again.
    fn has_hung(&self) -> bool {
        false
    }

    fn traits(&self, test: TestId) -> Traits;

    /// How many of the first of `tests` to run together: at least 1, and at most `most`.
    fn batch_length(&self, _tests: &[TestId], _most: usize) -> usize {
        1
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    /// Of one run that passes.
    pub cost: Duration,
    /// What the first run with no mutant would cost beyond that, such as a build.
    pub unmutated_setup: Duration,
    /// It draws random bytes, and the seed decides them.
    pub is_seeded: bool,
    /// Neither load nor another process can change what it does.
    pub is_read_only: bool,
    /// It waits, or uses something that runs share, so its old passes say little of the present.
    pub depends_on_the_moment: bool,
    /// A larger test whose passes are also this one's.
    pub part_of: Option<TestId>,
}

impl Traits {
    /// Each run of it takes the same steps.
    pub fn is_exact(self) -> bool {
        self.is_read_only && !self.is_seeded
    }
}

#[derive(Debug, Default)]
pub(crate) struct Run {
    pub failures: Vec<Failure>,
    /// Some of the tests may not have run to their end, or a failure may be unaccounted for.
    pub is_cut_short: bool,
    pub elapsed: Duration,
}

impl Run {
    pub fn failure_of(self, test: TestId) -> Option<Failure> {
        self.failures.into_iter().find(|failure| failure.test == test)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    pub test: TestId,
    pub kind: FailureKind,
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FailureKind {
    Failed,
    /// With the signal.
    Crashed(i32),
    /// It may only be slow, so this is no kill until it has also been let run on.
    OverStepLimit,
    /// It has been let run on, until this timeout.
    RanOn(Duration),
    /// It came back to the same state.
    Loops,
    /// The sandbox refused it something, so its result says nothing.
    Refused,
    Overran(Overrun),
    /// The guard could not do what the plain edit would.
    CannotVouch,
    /// It may fail only because guards make frames larger. Another test can still kill the mutant.
    DependsOnStack,
}

impl FailureKind {
    /// To repeat such a run would show no more.
    pub fn says_nothing(self) -> bool {
        matches!(
            self,
            FailureKind::Refused | FailureKind::CannotVouch | FailureKind::DependsOnStack
        )
    }
}
