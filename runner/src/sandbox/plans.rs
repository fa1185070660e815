//! From what a test needs to the boundary that its supervisor sets up.

use camino::{Utf8Path, Utf8PathBuf};

use super::{
    access::{Access, Protection},
    places::Places,
    unwatched::Sharing,
};
use crate::os::plan::{Confinement, Isolation};

/// `shared` stays the real thing. `changes` is an empty folder of the worker's.
pub(super) fn isolation(
    access: &Access,
    places: &Places,
    (user_namespace, network_namespace): (Utf8PathBuf, Utf8PathBuf),
    shared: impl IntoIterator<Item = Utf8PathBuf>,
    changes: &Utf8Path,
) -> Isolation {
    let around_changed = access.changed.iter().filter_map(|path| path.parent()).map(Into::into);
    let written = access.created_in.iter().cloned().chain(around_changed);
    Isolation {
        user_namespace,
        network_namespace: Some(network_namespace).filter(|_| !access.uses_service),
        overlays: places.outermost(places.overlays.iter().cloned().chain(written)),
        shared: shared.into_iter().chain(access.sockets.iter().cloned()).collect(),
        changes: changes.to_owned(),
        is_in_memory: access.protection == Protection::Isolated,
    }
}

/// `own` are the worker's folders and files.
pub(super) fn confinement(access: &Access, places: &Places, own: Vec<Utf8PathBuf>) -> Confinement {
    let tree = &places.tree;
    // Unwatched, a run gets the whole of a temporary folder, and the project may lie in one.
    let users = places.users.iter().filter(|_| access.sharing != Sharing::Watched);
    let (own_tree, shared) = tree.restored.iter().cloned().partition::<Vec<_>, _>(|_| tree.is_own);
    Confinement {
        own: own_tree.into_iter().chain(own).collect(),
        shared,
        except: tree.kept.iter().chain(users).cloned().collect(),
        may_create_in: places.temporary.iter().chain(&access.created_in).cloned().collect(),
        may_change: access.changed.clone(),
        is_alone: access.needs_to_be_alone,
        has_ports: access.needs_to_be_alone || access.needs_ports || access.uses_service,
    }
}
