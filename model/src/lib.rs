//! The values that the other crates pass to each other: operators, tests, fingerprints, verdicts and phases.
//!
//! This crate does no I/O. It serves `cargo-mutate`, whose command line and files are the
//! supported interface. Users store the serialised forms, so those do not change.

mod fingerprint;
mod marks;
mod names;
mod operator;
mod phase;
mod sandbox_level;
mod suggestion;
mod test;
mod verdict;

pub use fingerprint::{Digest, Fingerprint};
pub use marks::Marks;
pub use names::{Declaration, Names, Tags};
pub use operator::Operator;
pub use phase::{Phase, Stage};
pub use sandbox_level::SandboxLevel;
pub use suggestion::{Kill, Suggestion};
pub use test::{Test, TestName, TestPart};
pub use verdict::{Cause, Engine, Status, Verdict};
