//! Right verdicts in projects of every kind, and nothing lost when things go wrong.

#[path = "../support/mod.rs"]
mod support;

mod builds;
mod cache;
mod case;
mod choices;
mod faults;
mod harnesses;
mod inputs;
mod interference;
mod machine;
mod macros;
mod marks;
mod nextest;
mod sandbox;
mod self_check;
mod service;
mod setups;
mod sources;
mod workspaces;
