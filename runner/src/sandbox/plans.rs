//! From what a test needs to the boundary that its supervisor sets up.

use camino::{Utf8Path, Utf8PathBuf};

use super::{
    access::{Access, Protection},
    places::Places,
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

/// `own` is the worker's folder.
pub(super) fn confinement(access: &Access, places: &Places, own: &Utf8Path) -> Confinement {
    let tree = &places.tree;
    let (own_tree, shared) = tree.restored.iter().cloned().partition::<Vec<_>, _>(|_| tree.is_own);
    Confinement {
        own: own_tree.into_iter().chain([own.to_owned()]).collect(),
        shared,
        except: tree.kept.clone(),
        may_create_in: places.temporary.iter().chain(&access.created_in).cloned().collect(),
        may_change: access.changed.clone(),
        is_alone: access.needs_to_be_alone,
        has_ports: access.needs_to_be_alone || access.needs_ports || access.uses_service,
    }
}
