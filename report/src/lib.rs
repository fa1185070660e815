//! Verdicts in; scores, the ratchet and every output format out.
//!
//! This crate knows no cargo, no git and no process. It serves `cargo-mutate`, whose command
//! line and files are the supported interface.

mod findings;
mod formats;
mod merge;
mod model;
mod patch;
mod score;

pub use formats::{Format, UnknownFormat, View, diff, explain, render};
pub use merge::{MergeError, merge};
pub use model::*;
pub use patch::patch;
pub use score::{Counts, Summary};
