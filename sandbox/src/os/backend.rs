//! What the executor asks of a system. The provided methods are the answers of one that can do no
//! more than start a process and end it.

use std::{collections::BTreeSet, io, process::Command};

use camino::Utf8PathBuf;

use super::{
    observed::{Address, Observed, Transport},
    plan::Plan,
    process::{Finished, Redirects, Watch},
};
use crate::error::Error;

pub(crate) trait Backend: Sync {
    /// No process of the command is left afterwards, even if the tool is killed, unless the plan
    /// keeps them: they then last as long as [`Finished::daemons`]. The output holds what is not
    /// redirected.
    fn run(
        &self,
        command: &Command,
        redirects: Redirects,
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

    /// Whether a process has this id. Where that cannot be told, it may have.
    fn has_process(&self, _id: i32) -> bool {
        true
    }

    /// For one slot's runs.
    fn namespaces(&self) -> io::Result<Box<dyn Namespaces>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the portable back end cannot isolate"))
    }

    /// The seccomp filters under which a process can change nothing outside itself.
    fn read_only_filters(&self) -> Option<&'static [Vec<u64>; 2]> {
        None
    }

    /// For one slot. `None` where every run needs a process of its own.
    fn servers(&self) -> io::Result<Option<Box<dyn Servers>>> {
        Ok(None)
    }

    fn mount_points(&self) -> BTreeSet<Utf8PathBuf> {
        BTreeSet::new()
    }

    /// The files of the Unix sockets that something listens on.
    fn socket_files(&self) -> BTreeSet<Utf8PathBuf> {
        BTreeSet::new()
    }

    /// Whether something on this machine listens at an address. It makes no connection. `None` for
    /// an address elsewhere, or if the system does not say.
    fn is_listening(&self, _address: &Address, _transport: Transport) -> Option<bool> {
        None
    }
}

pub(crate) trait Namespaces: Send + Sync {
    /// Of the user namespace and of the network namespace.
    fn paths(&self) -> (Utf8PathBuf, Utf8PathBuf);
}

pub(crate) trait Servers: Send + Sync {
    /// `None` if the program does not say that it is ready.
    fn start(&self, command: &Command, plan: &Plan) -> Option<Box<dyn Server>>;
}

pub(crate) trait Server: Send {
    /// `None` if the run needs more than a read-only process can do.
    fn run(&mut self, watch: Watch) -> Result<Option<Finished>, Error>;

    fn is_alive(&self) -> bool;

    /// Gives what all of its runs have read, if it was started to observe that.
    fn stop(self: Box<Self>) -> Observed;
}
