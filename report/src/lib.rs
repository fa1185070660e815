//! Verdicts in; scores, the ratchet and every output format out.
//!
//! This crate knows no cargo, no git and no process. It serves `cargo-mutate`, whose command
//! line and files are the supported interface.

mod baseline;
mod findings;
mod formats;
mod gate;
mod kinds;
mod matching;
mod merge;
mod options;
mod pairing;
mod patch;
mod previous;
mod report;
mod score;
mod stored;
mod suggestions;

pub use baseline::{Baseline, Tightened};
pub use formats::text::{diff, explain};
pub use formats::{Format, UnknownFormat, View, render};
pub use formats::{suggestion::suggested_test, wording::visible};
pub use gate::{BaselineChange, Change, Rules, decide};
pub use kinds::MutantKinds;
pub use merge::{MergeError, merge};
pub use options::{Options, PARTIAL, verdict_options};
pub use pairing::{Known, Pairing, pair};
pub use patch::{patch, patch_header};
pub use previous::Previous;
pub use report::*;
pub use score::{Counts, Summary};
pub use stored::{FORMAT, RETIRED_SETTINGS, ReadError};
