//! Mutants in, verdicts out: the scratch trees, cargo, the sandbox and both engines.
//!
//! This crate prints nothing, and tells of its progress by [`Event`]s. It serves `cargo-mutate`,
//! whose command line and files are the supported interface.

mod behaviour;
mod cache;
mod cargo;
mod cargo_config;
mod engine;
mod error;
mod files;
mod job;
mod ledger;
mod limits;
mod nextest;
mod options;
mod os;
mod packages;
mod policy;
mod project;
mod rebuild;
mod runtime;
mod sandbox;
mod schedule;
mod session;
mod shim;
mod switch;
mod task;
mod toolchain;
mod tree;
mod verdicts;

pub use behaviour::{Behaviour, Crate, ProgramInputs, TestBehaviour, Witnesses};
pub use engine::judge;
pub use error::Error;
pub use files::write_atomically;
pub use job::{
    BackendChoice, CargoOptions, Event, Findings, Job, Outcome, SandboxMode, Settings, Study,
    Targets, TestAudit, TestReach, TestTool,
};
pub use os::family::link;
pub use project::Project;
pub use session::Session;
pub use shim::act_as_shim;
pub use toolchain::Toolchain;
pub use tree::{
    scratch::scratch_folder,
    snapshot::{FOREIGN_FOLDERS, is_build_folder},
};
