//! A test that went wrong with a mutant among guards, and may not without them. A rebuild asks it
//! first, and builds no other test program for that.

use std::time::Duration;

use model::Digest;

use crate::policy::runs::TestId;

pub(crate) struct Suspect {
    pub test: TestId,
    pub symptom: Symptom,
    /// Its time with no mutant.
    pub usual: Duration,
    /// The argument that has cargo build its program.
    pub selection: String,
    /// The functions that only the mutant has led a test into.
    pub detours: Vec<Digest>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Symptom {
    Hang,
    /// Of its stack.
    Overflow,
}
