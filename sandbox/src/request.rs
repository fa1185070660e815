//! One command, and all that the sandbox has to know to run it.

use std::process::Command;

use camino::Utf8Path;

use crate::{
    access::{Access, Purpose},
    limits::{Limits, Progress},
    os::process::Finished,
    schedule::Permit,
    tree::Tree,
};

#[derive(Clone, Copy)]
pub struct Request<'r> {
    pub command: &'r Command,
    pub tree: &'r Tree,
    pub purpose: Purpose,
    /// A file for its standard output, which is otherwise part of [`Finished::output`].
    pub stdout: Option<&'r Utf8Path>,
    /// The same for its standard error.
    pub stderr: Option<&'r Utf8Path>,
    pub access: &'r Access,
    pub limits: Limits,
    pub permit: Option<&'r Permit<'r>>,
    /// The user would run it as it is. Its reads are then reported, and another machine may be
    /// asked whether it would have answered.
    pub is_trusted: bool,
    /// Its reads are reported though it is not trusted.
    pub reports_reads: bool,
    /// Files that stay the real ones, for the caller and the command to share.
    pub shared: &'r [SharedFile<'r>],
    /// Where runs cannot be kept apart, no two that have a name in common go on at once.
    pub names: &'r [String],
    pub hooks: &'r dyn Hooks,
}

#[derive(Clone, Copy)]
pub struct SharedFile<'f> {
    pub path: &'f Utf8Path,
    /// A number to leave it open under, for processes that get no environment.
    pub descriptor: Option<i32>,
}

/// The caller's part in a run, which the sandbox may have to repeat.
pub trait Hooks {
    /// `is_alone` if no other run can begin before [`Self::after`].
    fn before(&self, _is_alone: bool) {}

    fn progress(&self) -> Progress {
        Progress::default()
    }

    /// Counts only where runs cannot be kept apart.
    fn after(&self, _finished: &Finished) -> Doubt {
        Doubt::None
    }
}

/// Whether a run beside others has to be repeated with none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    None,
    /// Another run may have made it fail.
    ThisTime,
    /// It works only alone.
    EachTime,
}

impl Hooks for () {}

static LEAST: Access = Access::LEAST;

impl<'r> Request<'r> {
    /// With no limit, and not trusted.
    pub fn new(command: &'r Command, tree: &'r Tree, purpose: Purpose) -> Request<'r> {
        Request {
            command,
            tree,
            purpose,
            stdout: None,
            stderr: None,
            access: &LEAST,
            limits: Limits::default(),
            permit: None,
            is_trusted: false,
            reports_reads: false,
            shared: &[],
            names: &[],
            hooks: &(),
        }
    }
}
