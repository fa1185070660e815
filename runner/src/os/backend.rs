//! What the engines ask of a system. The provided methods are the answers of one that can do no
//! more than start a process and end it.

use std::{
    collections::BTreeSet,
    io,
    process::{Command, Stdio},
};

use camino::Utf8PathBuf;

use super::{
    map::SharedMap,
    plan::{Address, Observed, Plan},
    process::{Finished, Watch},
};
use crate::error::Error;

pub(crate) trait Backend: Sync {
    /// No process of the command is left afterwards, even if the tool is killed. The output holds
    /// stderr, and stdout too unless `stdout` says where that goes. A command whose program has no
    /// name only tries the plan's boundary.
    fn run(
        &self,
        command: &Command,
        stdout: Option<Stdio>,
        plan: &Plan,
        watch: Watch,
    ) -> Result<Finished, Error>;

    /// In bytes.
    fn available_memory(&self) -> Option<u64>;

    /// What the user can do for a stronger sandbox, as a sentence.
    fn advice(&self) -> &'static str;

    /// Whether it can see which files and sockets a run uses.
    fn can_observe(&self) -> bool {
        false
    }

    /// For one worker's isolated runs.
    fn namespaces(&self) -> io::Result<Box<dyn Namespaces>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the portable back end cannot isolate"))
    }

    /// For one worker. `None` where every run needs a process of its own.
    fn servers(&self) -> io::Result<Option<Box<dyn Servers>>> {
        Ok(None)
    }

    fn mount_points(&self) -> BTreeSet<Utf8PathBuf> {
        BTreeSet::new()
    }

    /// Whether a service that no run has started may answer at an address.
    fn is_served_outside(&self, _address: &Address) -> bool {
        true
    }
}

pub(crate) trait Namespaces: Send + Sync {
    /// Of the user namespace and of the network namespace.
    fn paths(&self) -> (Utf8PathBuf, Utf8PathBuf);
}

pub(crate) trait Servers: Send {
    /// `None` if the program cannot be sealed. It must have the runtime, or it would just run.
    fn start(&self, command: &Command, map: &SharedMap, observes: bool) -> Option<Box<dyn Server>>;
}

/// A test program that has been loaded once, and makes a sealed copy of itself for each run.
pub(crate) trait Server: Send {
    /// With no `arguments`, the program keeps its own. `None` if the run needs more than a sealed
    /// process can do.
    fn run(
        &mut self,
        arguments: &[&str],
        map: &SharedMap,
        watch: Watch,
    ) -> Result<Option<Finished>, Error>;

    fn is_alive(&self) -> bool;

    /// Gives what all of its runs have read, if it was started to observe that.
    fn stop(self: Box<Self>) -> Observed;
}
