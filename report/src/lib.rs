//! Verdicts in; scores, the ratchet and every output format out.
//!
//! This crate knows no cargo, no git and no process. It serves `cargo-mutate`, whose command
//! line and files are the supported interface.

mod baseline;
mod findings;
mod formats;
mod merge;
mod model;
mod patch;
mod ratchet;
mod score;

pub use baseline::{Baseline, Tightened};
pub use formats::{Format, UnknownFormat, View, diff, explain, render};
pub use merge::{MergeError, merge};
pub use model::*;
pub use patch::patch;
pub use ratchet::{Known, Pairing, Previous, pair};
pub use score::{Counts, Summary};
