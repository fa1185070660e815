//! The ratchet and the baseline, through the crate's public functions.

mod baseline;
mod change;
mod compare;
mod properties;
mod samples;
mod stored;
