//! The folders that decide what a run may write to.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

/// All with their links resolved.
#[derive(Clone, Debug)]
pub(super) struct Places {
    /// The folders that have an overlay in every isolated run.
    pub overlays: Vec<Utf8PathBuf>,
    /// The user's repository, workspace and cargo home.
    pub users: Vec<Utf8PathBuf>,
    /// The machine's temporary folders.
    pub temporary: Vec<Utf8PathBuf>,
    /// The session's folder in one of them, which holds each worker's own.
    pub session: Utf8PathBuf,
    /// The tool's scratch trees and caches.
    pub state: Utf8PathBuf,
    pub mount_points: BTreeSet<Utf8PathBuf>,
    pub tree: TreePlaces,
}

/// The scratch tree of one run.
#[derive(Clone, Debug, Default)]
pub(super) struct TreePlaces {
    /// The parts that are put back after a run that has changed them.
    pub restored: Vec<Utf8PathBuf>,
    /// The parts within those that are not.
    pub kept: Vec<Utf8PathBuf>,
    /// No other worker uses it.
    pub is_own: bool,
}

impl Places {
    pub fn is_overlaid(&self, path: &Utf8Path) -> bool {
        is_within(path, &self.overlays) || path.starts_with("/dev/shm")
    }

    pub fn is_the_users(&self, path: &Utf8Path) -> bool {
        is_within(path, &self.users) && !path.starts_with(&self.state)
    }

    pub fn is_temporary(&self, path: &Utf8Path) -> bool {
        is_within(path, &self.temporary) && !self.is_the_users(path)
    }

    pub fn is_own_tree(&self, path: &Utf8Path) -> bool {
        self.tree.is_own && is_within(path, &self.tree.restored)
    }

    pub fn is_in_shared_builds(&self, path: &Utf8Path) -> bool {
        !self.tree.is_own && is_within(path, &self.tree.kept)
    }

    pub fn is_restored(&self, path: &Utf8Path) -> bool {
        self.is_own_tree(path)
            || crate::os::plan::is_nearer(path, &self.tree.restored, &self.tree.kept)
    }

    /// The fewest overlays that cover as many of `folders` as can be covered, outer ones first.
    /// In a user namespace, no overlay can lie on a folder with a mount below it.
    pub fn outermost(&self, folders: impl IntoIterator<Item = Utf8PathBuf>) -> Vec<Utf8PathBuf> {
        let has_mount_below = |folder: &Utf8PathBuf| {
            self.mount_points.iter().any(|mount| mount != folder && mount.starts_with(folder))
        };
        let sorted: BTreeSet<_> = folders.into_iter().filter(|it| !has_mount_below(it)).collect();
        let mut outermost: Vec<Utf8PathBuf> = sorted.into_iter().collect();
        outermost.dedup_by(|inner, outer| inner.starts_with(outer));
        outermost
    }
}

fn is_within(path: &Utf8Path, folders: &[Utf8PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

#[cfg(test)]
pub(super) fn example() -> Places {
    Places {
        overlays: vec!["/home/me".into(), "/tmp".into()],
        users: vec!["/home/me/shop".into()],
        temporary: vec!["/tmp".into()],
        session: "/tmp/mutate-1".into(),
        state: "/home/me/shop/target/mutate".into(),
        mount_points: ["/".into(), "/srv/disk".into()].into(),
        tree: TreePlaces::default(),
    }
}

#[test]
fn overlays_neither_nest_nor_cover_a_mount() {
    let folders =
        ["/tmp/a", "/srv", "/tmp-b", "/srv/disk", "/tmp", "/", "/srv/app"].map(Into::into);
    assert_eq!(example().outermost(folders), ["/srv/app", "/srv/disk", "/tmp", "/tmp-b"]);
}
