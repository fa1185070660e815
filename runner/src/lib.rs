//! Mutants in, verdicts out, in three stages that each give a value:
//!
//! ```text
//! Job ─ build ─ Build ─ record ─ Recording ─ judge ─ Verdicts
//! ```
//!
//! For `resolve`, [`search`] and [`confirmation`] build and run tests that are not in the sources.
//!
//! This crate prints nothing, and tells of its progress by [`Event`]s. It serves `cargo-mutate`,
//! whose command line and files are the supported interface.

mod additions;
pub mod audit;
mod behaviour;
mod build;
mod cache;
mod cargo;
mod codegen;
pub mod confirmation;
mod error;
mod expansion;
mod fingerprint;
mod job;
mod judge;
mod limits;
mod new_tests;
mod nextest;
mod options;
mod packages;
mod policy;
mod prepared;
mod project;
mod rebuild;
mod record;
mod runtime;
pub mod search;
mod session;
mod settings;
mod shim;
mod snapshot;
mod stack;
mod toolchain;
mod trees;
mod verdicts;
mod withheld;
mod wording;

pub use additions::{Addition, Compiled, Complaint, line_without_additions};
pub use behaviour::{Behaviour, Reads, TestBehaviour, UnmutatedFile};
pub use build::{Build, build, recompile::Optimisation, without_tests};
pub use cargo::{config::ConfigSource, presence::is_of_unchosen_target};
pub use codegen::Generated;
pub use error::Error;
pub use job::{Job, Version};
pub use judge::{judge, judge_again, judge_by_new_tests};
pub use packages::Wanted;
pub use prepared::{Preparation, start_from};
pub use project::Project;
pub use record::{Recording, record};
pub use sandbox::{
    BackendChoice, Error as SystemError, Mode as SandboxMode, Service, family::link,
    files::write_atomically, locked,
};
pub use session::{Event, Session};
pub use settings::{CargoOptions, Optimise, Settings, Targets, TestTool};
pub use shim::act_as_shim;
pub use snapshot::is_build_folder;
pub use toolchain::{Overrides, Toolchain};
pub use verdicts::Verdicts;
