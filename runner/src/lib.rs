//! Mutants in, verdicts out: the scratch trees, cargo, the test processes and both engines.
//!
//! This crate prints nothing, and tells of its progress by [`Event`]s. It serves `cargo-mutate`,
//! whose command line and files are the supported interface.

#[cfg(not(unix))]
compile_error!("cargo-mutate runs on Unix only; on Windows, use WSL");

mod cache;
mod cargo;
mod context;
mod engine;
mod error;
mod job;
mod os;
mod project;
mod rebuild;
mod runtime;
mod session;
mod shim;
mod switch;
mod toolchain;
mod tree;
mod workers;

pub use cache::write_atomically;
pub use engine::judge;
pub use error::Error;
pub use job::{CargoOptions, Event, Findings, Job, Outcome, Settings, Study, TestAudit, TestReach};
pub use project::Project;
pub use session::Session;
pub use shim::act_as_shim;
pub use toolchain::Toolchain;
pub use tree::{scratch_folder, snapshot::FOREIGN_FOLDERS};
