//! What one machine prepares for the shards of a run: its builds in one file, and what its record
//! predicts that each mutant will cost.
//!
//! A shard runs each test once more with no mutant, since timeouts and sandbox rights have to be those
//! of its own machine.

mod archive;
mod cost;
mod read;
mod stored;
mod write;

pub use self::{read::start_from, write::Preparation};
