//! A survivor in; a test that kills it, or a proof that none can, out.
//!
//! This crate prints nothing, and writes to no source. It serves `cargo-mutate`, whose command line
//! and files are the supported interface.

mod api;
mod assertion;
mod code;
mod confirm;
mod equivalence;
mod hole;
mod probe;
mod search;
mod stability;
mod suggest;
mod writing;

pub use equivalence::proof::Candidates;
pub use suggest::{
    answer::{Answer, Panic, Question},
    stages::suggest,
};
pub use writing::insertion::with_tests;
