//! The seam to the operating system: every signal, mapping and `unsafe` block of this crate.
//!
//! `system` is what differs between systems. Linux has it all. Elsewhere there is no sandbox, no
//! test is sealed, and only the step budget and a plain clock end a run.
#![allow(unsafe_code)]

pub(crate) mod map;
mod meter;
mod output;
pub(crate) mod plan;
pub(crate) mod process;
mod sample;
pub(crate) mod server;
pub(crate) mod stop;
pub(crate) mod supervisor;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
pub(crate) mod system;
