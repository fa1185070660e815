//! How a run is watched, and how it has ended, under any back end.

use std::{
    any::Any,
    collections::BTreeSet,
    ffi::OsStr,
    fs::File,
    io::{self, PipeWriter},
    process::{Command, ExitStatus, Stdio},
    time::Duration,
};

use camino::Utf8PathBuf;

use super::{
    family::{TEMPORARY_VARIABLES, free_space, signal_of},
    observed::Observed,
};
use crate::{
    access::{Access, Need},
    limits::Progress,
    limits::{Limits, Overrun},
    schedule::Permit,
    stop::Stop,
};

/// A disk with less room is as good as full.
const LEAST_ROOM: u64 = 1 << 20;

/// Files for a command's standard output and its standard error.
pub(crate) struct Redirects {
    pub stdout: Option<File>,
    pub stderr: Option<File>,
}

impl Redirects {
    /// Those two, with the pipe in place of each that has no file.
    pub fn or(self, pipe: PipeWriter) -> io::Result<(Stdio, Stdio)> {
        let stream = |file: Option<File>| {
            file.map_or_else(|| pipe.try_clone().map(Stdio::from), |it| Ok(it.into()))
        };
        Ok((stream(self.stdout)?, stream(self.stderr)?))
    }
}

/// How a run is watched while it lasts.
#[derive(Clone, Copy)]
pub(crate) struct Watch<'w> {
    pub limits: Limits,
    pub stop: &'w Stop,
    /// Told when the run leaves its processor idle.
    pub permit: Option<&'w Permit<'w>>,
    pub progress: &'w dyn Fn() -> Progress,
    /// Whether a process outside the run may write to one of its sockets.
    pub has_outside_peers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    Overran(Overrun),
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> End {
        signal_of(status).map_or(End::Exited(status.code().unwrap_or(-1)), End::Signalled)
    }
}

pub struct Finished {
    pub end: End,
    pub output: String,
    pub elapsed: Duration,
    pub processor_time: Duration,
    pub peak_memory: u64,
    pub seen: Observed,
    /// A disk that it writes to had no room, or less than it has written.
    pub full_disk: Option<Utf8PathBuf>,
    /// What it was refused, and would have had outside the sandbox. Its result may rest on that.
    pub needs: BTreeSet<Need>,
    /// With what it turned out to need within the sandbox. To ask for that spares a repeat.
    pub access: Access,
    /// What it has started ends when this is dropped.
    pub(crate) daemons: Option<Box<dyn Any + Send + Sync>>,
}

impl Finished {
    pub(super) fn new(end: End, output: String, elapsed: Duration) -> Finished {
        Finished {
            end,
            output,
            elapsed,
            processor_time: elapsed,
            peak_memory: 0,
            seen: Observed::default(),
            full_disk: None,
            needs: BTreeSet::new(),
            access: Access::LEAST,
            daemons: None,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

/// A program that fails on a full disk often removes what it wrote, so the room that is left has to
/// be held against the bytes that it has `written`.
pub fn full_disk(disks: &[Utf8PathBuf], written: u64) -> Option<Utf8PathBuf> {
    let is_full = |folder: &&Utf8PathBuf| {
        free_space(folder.as_ref()).is_some_and(|free| free < written.saturating_add(LEAST_ROOM))
    };
    disks.iter().find(is_full).cloned()
}

pub fn set_temporary(command: &mut Command, folder: impl AsRef<OsStr>) -> &mut Command {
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
