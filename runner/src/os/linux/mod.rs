//! The back end that uses what Linux offers: namespaces, Landlock, seccomp and `/proc`.

mod boundary;
mod caller;
mod calls;
mod filter;
mod listener;
mod machine;
mod mounts;
mod namespaces;
mod processes;
mod server;
mod supervised;
mod supervisor;

use std::{
    collections::BTreeSet,
    io,
    process::{Command, Stdio},
};

use camino::Utf8PathBuf;

pub(super) use self::{
    namespaces::{NAMESPACE_HOLDER, hold_namespaces},
    supervisor::{SUPERVISOR, supervise},
};
use super::{
    backend::{Backend, Namespaces, Servers},
    plan::{Address, Plan},
    process::{Finished, Watch},
};
use crate::error::Error;

pub(super) struct Linux;

impl Backend for Linux {
    fn run(
        &self,
        command: &Command,
        stdout: Option<Stdio>,
        plan: &Plan,
        watch: Watch,
    ) -> Result<Finished, Error> {
        supervised::run(command, stdout, plan, watch)
    }

    fn available_memory(&self) -> Option<u64> {
        machine::available_memory()
    }

    fn advice(&self) -> &'static str {
        "To isolate them, use Linux 5.13 or later and allow user namespaces: on Ubuntu with `sudo \
         sysctl kernel.apparmor_restrict_unprivileged_userns=0`, and in Docker with `--privileged`."
    }

    fn can_observe(&self) -> bool {
        true
    }

    fn namespaces(&self) -> io::Result<Box<dyn Namespaces>> {
        Ok(Box::new(namespaces::Namespaces::create()?))
    }

    fn servers(&self) -> io::Result<Option<Box<dyn Servers>>> {
        Ok(server::ForkServers::new()?.map(|servers| Box::new(servers) as _))
    }

    fn mount_points(&self) -> BTreeSet<Utf8PathBuf> {
        machine::mount_points()
    }

    fn is_served_outside(&self, address: &Address) -> bool {
        machine::is_served_outside(address)
    }
}
