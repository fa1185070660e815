//! Right verdicts in projects of every kind, and nothing lost when things go wrong.

#[path = "../support/mod.rs"]
mod support;

mod builds;
mod cache;
mod case;
mod faults;
mod harnesses;
mod interference;
mod marks;
mod sources;
