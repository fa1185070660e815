//! Verdicts in; scores, the ratchet and every output format out.
//!
//! This crate knows no cargo, no git and no process. It serves `cargo-mutate`, whose command
//! line and files are the supported interface.

mod model;
mod score;

pub use model::*;
pub use score::{Counts, Summary};
