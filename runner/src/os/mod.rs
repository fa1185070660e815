//! The seam to the operating system: every signal, mapping and `unsafe` block of this crate.
//!
//! Linux has it all. Elsewhere no test is sealed, and only the step budget and a plain clock end
//! a run.
#![allow(unsafe_code)]

mod board;
mod fence;
mod process;
mod procfs;
mod seal;
mod server;
mod warden;

pub(crate) use board::{Board, Setup};
pub(crate) use fence::fenced;
pub(crate) use process::{End, Finished, Limits, Stop, forbid_core_dumps, run};
pub(crate) use server::{Output, Server};
pub(crate) use warden::{RUN_VARIABLE, Warden, end_marked, keep_watch};
