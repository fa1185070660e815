//! What the tests say of one mutant.

use serde::{Deserialize, Serialize};

use crate::TestName;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub reason: Option<String>,
    /// Why a survivor lived, as far as it was measured.
    #[serde(default)]
    pub cause: Option<Cause>,
    pub killed_by: Option<TestName>,
    /// It is a `timeout` whose test kept taking steps, and did not wait or deadlock.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub over_budget: bool,
    /// `None` for a mutant that no engine looked at.
    pub engine: Option<Engine>,
    /// How many tests reach the mutant. `None` where that was not measured.
    #[serde(default)]
    pub reached_by: Option<usize>,
    /// Up to [`Verdict::TESTS_KEPT`] of them, nearest first, as positions in the run's list of tests.
    #[serde(default)]
    pub tests: Vec<usize>,
    /// The start of what the killing test printed, or of the compiler's complaint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

impl Verdict {
    pub const TESTS_KEPT: usize = 20;

    pub fn is_equivalent(&self) -> bool {
        (self.status, self.cause) == (Status::Skipped, Some(Cause::Equivalent))
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Killed,
    Timeout,
    Survived,
    Unreached,
    Unviable,
    NotCompiled,
    Skipped,
    Flaky,
    #[default]
    Pending,
}

impl Status {
    pub fn is_detected(self) -> bool {
        matches!(self, Status::Killed | Status::Timeout)
    }

    pub fn is_survivor(self) -> bool {
        matches!(self, Status::Survived | Status::Unreached)
    }

    /// The word that `report.json` uses.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// No test enters the function.
    FunctionUnreached,
    /// Tests enter the function, but none gets as far as the mutant.
    BranchUnreached,
    /// Tests reach it, but never with an input that tells it from the original.
    MissingInput,
    /// It changed a value or dropped an effect, and the tests passed all the same.
    MissingAssertion,
    /// The tests pass with it, and whether it changed anything was not measured.
    Unmeasured,
    /// It leaves a constant with the value that it had, on this target.
    SameValue,
    /// It is proved that no test can kill it, so it is skipped.
    Equivalent,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Engine {
    #[default]
    Switch,
    Rebuild,
}
