//! How a run is watched, and how it has ended, under any back end.

use std::{
    ffi::OsStr,
    process::{Command, ExitStatus},
    time::Duration,
};

use super::{
    family::{TEMPORARY_VARIABLES, signal_of},
    map::SharedMap,
    plan::Observed,
    stop::Stop,
};
use crate::{
    limits::{Limits, Overrun},
    schedule::Permit,
};

/// How a run is watched while it lasts.
#[derive(Clone, Copy)]
pub(crate) struct Watch<'w> {
    pub limits: Limits,
    pub stop: &'w Stop,
    /// Told when the run leaves its processor idle.
    pub permit: Option<&'w Permit<'w>>,
    /// Where its steps are counted.
    pub map: Option<&'w SharedMap>,
    /// Whether a process outside the run may write to one of its sockets.
    pub has_outside_peers: bool,
}

impl Watch<'_> {
    pub fn unlimited(stop: &Stop) -> Watch<'_> {
        Watch { limits: Limits::default(), stop, permit: None, map: None, has_outside_peers: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Exited(i32),
    Signalled(i32),
    Overran(Overrun),
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> End {
        signal_of(status).map_or(End::Exited(status.code().unwrap_or(-1)), End::Signalled)
    }
}

pub(crate) struct Finished {
    pub end: End,
    pub output: String,
    pub elapsed: Duration,
    pub processor_time: Duration,
    pub peak_memory: u64,
    pub seen: Observed,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

pub(crate) fn set_temporary(command: &mut Command, folder: impl AsRef<OsStr>) -> &mut Command {
    command.envs(TEMPORARY_VARIABLES.iter().map(|name| (name, &folder)))
}

/// Gives `outer` the folder and the variables of `command`, which it is to start.
pub(super) fn stand_in_for(outer: &mut Command, command: &Command) {
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    command.get_current_dir().map(|directory| outer.current_dir(directory));
}
