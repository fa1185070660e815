//! Puts a supervisor and its command behind the boundary that the plan asks for.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    path_beneath_rules,
};

use super::{calls, filter, listener::Listener, mounts, namespaces};
use crate::os::plan::{Boundary, Confinement, Plan};

const DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/urandom"];

/// For the whole supervisor, before it has a second thread. With namespaces it returns in their
/// first process, and the caller only waits for that one and exits.
pub(crate) fn enter(plan: &Plan) -> io::Result<()> {
    let Boundary::Isolated(isolation) = &plan.boundary else {
        return Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?);
    };
    let directory = std::env::current_dir()?;
    namespaces::enter(isolation)?;
    mounts::arrange(isolation)?;
    // The old working directory would lead below the overlays.
    std::env::set_current_dir(directory)?;
    namespaces::drop_capabilities()
}

/// For the thread that starts the command. The listener gets the calls that are watched.
pub(crate) fn restrict(plan: &Plan) -> io::Result<Option<Listener>> {
    let confinement = match &plan.boundary {
        Boundary::Confined(confinement) => Some(confinement),
        _ if plan.observes => None,
        _ => return Ok(None),
    };
    if let Some(confinement) = confinement
        && landlock(confinement).map_err(io::Error::other)? == RulesetStatus::NotEnforced
    {
        return Err(io::Error::other("this kernel has no Landlock"));
    }
    match filter::listen_to(&calls::watched(plan.observes, confinement.is_some())) {
        Ok(calls) => Ok(Some(Listener::new(calls, plan.observes, confinement.cloned()))),
        Err(error) if confinement.is_some() => {
            Err(io::Error::other(format!("seccomp cannot watch a process: {error}")))
        }
        // The answer then says that nothing was observed.
        Err(_) => Ok(None),
    }
}

/// Landlock knows only whole folders. The listener refuses the rest, and what Landlock does not
/// cover: modes, owners, times, and signals before Linux 6.12.
fn landlock(confinement: &Confinement) -> Result<RulesetStatus, RulesetError> {
    let Confinement { own, shared, may_create_in, may_change, .. } = confinement;
    let writing = AccessFs::from_write(ABI::V3);
    let folders = own.iter().chain(shared).chain(may_create_in).map(Utf8PathBuf::as_path);
    let folders = folders.chain(may_change.iter().filter_map(|path| path.parent()));
    let rules = path_beneath_rules(folders.chain(DEVICES.map(Utf8Path::new)), writing);
    let ruleset = Ruleset::default().handle_access(writing)?.scope(Scope::Signal)?.create()?;
    Ok(ruleset.add_rules(rules)?.restrict_self()?.ruleset)
}
