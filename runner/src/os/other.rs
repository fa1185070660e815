//! A Unix that is not Linux, where nothing is watched or restricted.

use std::{collections::BTreeSet, io, os::fd::BorrowedFd, path::PathBuf};

use camino::Utf8PathBuf;
use rustix::process::{Pid, Signal};

use super::{
    plan::{Address, Boundary, Observed, Plan},
    sample::Sample,
};

pub(crate) const NAMESPACE_HOLDER: &str = "cargo-mutate-namespaces";

pub(crate) enum Listener {}
pub(crate) enum Namespaces {}

impl Listener {
    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        match *self {}
    }

    pub fn answer(&mut self) -> bool {
        match *self {}
    }

    pub fn close(&mut self) {}

    pub fn finish(self) -> Observed {
        match self {}
    }
}

impl Namespaces {
    pub fn create() -> io::Result<Namespaces> {
        Err(only_on_linux())
    }

    pub fn paths(&self) -> (Utf8PathBuf, Utf8PathBuf) {
        match *self {}
    }
}

fn only_on_linux() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "only Linux has it")
}

pub(crate) fn hold_namespaces() -> io::Result<()> {
    Err(only_on_linux())
}

pub(crate) fn enter(plan: &Plan) -> io::Result<()> {
    if matches!(plan.boundary, Boundary::None) { Ok(()) } else { Err(only_on_linux()) }
}

pub(crate) fn restrict(_plan: &Plan) -> io::Result<Option<Listener>> {
    Ok(None)
}

pub(crate) fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub(crate) fn own_children() -> Vec<Pid> {
    Vec::new()
}

/// No process here can adopt the others, so the group is all that is known of them.
// mutate: skip it signals processes
pub(crate) fn end_rest_of_group(group: Pid) {
    let _ = rustix::process::kill_process_group(group, Signal::KILL);
}

/// A run counts as busy for all the time that it takes.
pub(crate) fn sample(_supervisor: u32, _depth: usize) -> Sample {
    static START: std::sync::LazyLock<std::time::Instant> =
        std::sync::LazyLock::new(std::time::Instant::now);
    Sample { is_busy: true, processor_time: START.elapsed(), ..Sample::default() }
}

pub(crate) fn seal() -> Option<&'static [Vec<u64>; 2]> {
    None
}

pub(crate) fn mount_points() -> BTreeSet<Utf8PathBuf> {
    BTreeSet::new()
}

pub(crate) fn is_served_outside(_address: &Address) -> bool {
    true
}

pub(crate) fn available_memory() -> Option<u64> {
    None
}
