//! The boundary that one command is to run behind, and what it was seen to do.

use std::{collections::BTreeSet, net::SocketAddr};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub boundary: Boundary,
    /// Report all that the command reads, writes and connects to.
    pub observes: bool,
    /// The shared map, to be left open for processes that get no environment.
    pub map: Option<Utf8PathBuf>,
    /// The supervisor's standard output is a socket, which becomes the command's standard input.
    pub serves: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Boundary {
    #[default]
    None,
    Isolated(Isolation),
    Confined(Confinement),
}

impl Boundary {
    pub fn name(&self) -> &'static str {
        match self {
            Boundary::None => "with no sandbox",
            Boundary::Isolated(_) => "isolated",
            Boundary::Confined(_) => "confined",
        }
    }
}

/// New namespaces, in which every file is read-only or its changes are thrown away.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Isolation {
    pub user_namespace: Utf8PathBuf,
    /// `None` keeps the machine's network.
    pub network_namespace: Option<Utf8PathBuf>,
    /// Folders that can be written to. Outer ones come first.
    pub overlays: Vec<Utf8PathBuf>,
    /// Files, sockets and folders that stay the real ones.
    pub shared: Vec<Utf8PathBuf>,
    /// An empty folder, for what the overlays hold.
    pub changes: Utf8PathBuf,
    /// Whether a file system in memory is laid over that folder.
    pub is_in_memory: bool,
}

/// The machine's own files and processes, of which the command may change only a few.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Confinement {
    /// Folders that no other run uses.
    pub own: Vec<Utf8PathBuf>,
    /// Folders that other runs use too.
    pub shared: Vec<Utf8PathBuf>,
    /// Folders within those that do not count among them.
    pub except: Vec<Utf8PathBuf>,
    /// Folders in which it may make new entries, which are removed when it ends.
    pub may_create_in: BTreeSet<Utf8PathBuf>,
    /// Entries elsewhere that it may change.
    pub may_change: BTreeSet<Utf8PathBuf>,
    /// Whether the other runs are kept out meanwhile.
    pub is_alone: bool,
    /// Whether they are at least kept off the fixed ports.
    pub has_ports: bool,
}

/// What a system call would do to a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Write {
    Creates,
    Changes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Permission {
    Granted,
    /// Only with no other run going on.
    Alone,
    Refused,
}

impl Confinement {
    /// For an entry that the run has not made itself.
    pub fn permission(&self, path: &Utf8Path, write: Write) -> Permission {
        let is_below = |folder: &Utf8PathBuf| path.starts_with(folder);
        let is_new = write == Write::Creates
            && path.parent().is_some_and(|folder| self.may_create_in.contains(folder));
        if self.own.iter().any(is_below) {
            Permission::Granted
        } else if is_new
            || is_nearer(path, &self.shared, &self.except)
            || self.may_change.contains(path)
        {
            Permission::Alone
        } else {
            Permission::Refused
        }
    }
}

/// Whether the nearest folder above `path` that either list has is one of `these`.
pub(crate) fn is_nearer(path: &Utf8Path, these: &[Utf8PathBuf], those: &[Utf8PathBuf]) -> bool {
    let has = |list: &[Utf8PathBuf], folder: &Utf8Path| list.iter().any(|other| other == folder);
    let nearest = path.ancestors().find(|folder| has(these, folder) || has(those, folder));
    nearest.is_some_and(|folder| has(these, folder))
}

/// What a command tried, whether or not that succeeded. Paths are absolute.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Observed {
    /// False unless the plan asked for it and the system could do it.
    pub is_complete: bool,
    /// Opened or started, apart from those below.
    pub read: BTreeSet<Utf8PathBuf>,
    /// Source files and git's files, opened by cargo or the compiler.
    pub compiled: BTreeSet<Utf8PathBuf>,
    /// Only asked about.
    pub looked_at: BTreeSet<Utf8PathBuf>,
    /// Folders that it did not make itself, and in which it makes entries.
    pub created_in: BTreeSet<Utf8PathBuf>,
    /// Entries that it did not make itself, and that it changes or removes.
    pub changed: BTreeSet<Utf8PathBuf>,
    pub connected: BTreeSet<Address>,
    /// A confined run is ended at once if it wants one of these and does not have it.
    pub wants_to_be_alone: bool,
    pub wants_ports: bool,
    /// It has changed the tree that all workers share. Known even where nothing is observed.
    pub has_changed_tree: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Address {
    Ip(SocketAddr),
    Path(Utf8PathBuf),
    /// A Unix socket with a name and no file.
    Abstract(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_confined_run_changes_only_what_is_its_own_or_granted() {
        let confinement = Confinement {
            own: vec!["/tmp/run".into()],
            shared: vec!["/tmp/shop/target/tree".into()],
            except: vec!["/tmp/shop/target/tree/.git".into()],
            may_create_in: ["/tmp".into()].into(),
            may_change: ["/var/log/shop".into()].into(),
            ..Confinement::default()
        };
        for (path, write, expected) in [
            ("/tmp/run/a/b", Write::Changes, Permission::Granted),
            ("/tmp/running", Write::Changes, Permission::Refused),
            ("/tmp/shop/target/tree/src", Write::Changes, Permission::Alone),
            ("/tmp/shop/target/tree/.git/HEAD", Write::Changes, Permission::Refused),
            ("/tmp/new", Write::Creates, Permission::Alone),
            ("/tmp/shop", Write::Changes, Permission::Refused),
            ("/tmp/shop/new", Write::Creates, Permission::Refused),
            ("/var/log/shop", Write::Changes, Permission::Alone),
            ("/var/log/shop/inner", Write::Changes, Permission::Refused),
        ] {
            assert_eq!(confinement.permission(path.into(), write), expected, "{path}");
        }
    }
}
