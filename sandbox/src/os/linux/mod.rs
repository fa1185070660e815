//! The back end that uses what Linux offers: namespaces, Landlock, seccomp and `/proc`.

mod boundary;
mod caller;
mod calls;
mod connections;
mod filter;
mod listener;
mod machine;
mod mounts;
mod moves;
mod namespaces;
mod neighbours;
mod processes;
mod server;
mod sockets;
mod supervised;
mod supervisor;
mod writes;

use std::{collections::BTreeSet, io, process::Command};

use camino::Utf8PathBuf;

pub(super) use self::{
    namespaces::{NAMESPACE_HOLDER, hold_namespaces},
    supervised::Line,
    supervisor::{SUPERVISOR, supervise},
};
use super::{
    backend::{Backend, Namespaces, Servers},
    observed::{Address, Transport},
    plan::Plan,
    process::{Finished, Redirects, Watch},
};
use crate::error::Error;

pub(super) struct Linux;

impl Backend for Linux {
    fn run(
        &self,
        command: &Command,
        redirects: Redirects,
        plan: &Plan,
        watch: Watch,
    ) -> Result<Finished, Error> {
        supervised::run(command, redirects, plan, watch)
    }

    fn available_memory(&self) -> Option<u64> {
        machine::available_memory()
    }

    fn advice(&self) -> &'static str {
        "To isolate them, use Linux 5.13 or later and allow user namespaces: on Ubuntu with `sudo \
         sysctl kernel.apparmor_restrict_unprivileged_userns=0`, and in Docker with `--privileged`."
    }

    fn has_process(&self, id: i32) -> bool {
        procfs::process::Process::new(id).is_ok()
    }

    fn can_observe(&self) -> bool {
        true
    }

    fn namespaces(&self) -> io::Result<Box<dyn Namespaces>> {
        Ok(Box::new(namespaces::Namespaces::create()?))
    }

    fn read_only_filters(&self) -> Option<&'static [Vec<u64>; 2]> {
        filter::read_only()
    }

    fn servers(&self) -> io::Result<Option<Box<dyn Servers>>> {
        Ok(Some(Box::new(server::ForkServers::new()?)))
    }

    fn mount_points(&self) -> BTreeSet<Utf8PathBuf> {
        machine::mount_points()
    }

    fn socket_files(&self) -> BTreeSet<Utf8PathBuf> {
        sockets::files()
    }

    fn is_listening(&self, address: &Address, transport: Transport) -> Option<bool> {
        sockets::is_listening(address, transport)
    }
}
