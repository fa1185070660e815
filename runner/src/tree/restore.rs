//! Notices what tests change in a scratch tree, and puts it back. An isolated run changes nothing.

use std::{
    collections::BTreeMap,
    fs::Metadata,
    path::{Path, PathBuf},
    sync::{PoisonError, RwLock},
    time::{Duration, SystemTime},
};

use camino::Utf8PathBuf;

use super::scratch::Tree;
use crate::{
    error::{At, Error},
    files::{make_folder, remove, set_time, walk},
    os::family::{mode, set_mode},
};

const PERMISSIONS: u32 = 0o7777;

pub(crate) struct TreeRestorer<'t> {
    pub tree: &'t Tree<'t>,
    /// The folders that it puts back.
    pub restored: Vec<Utf8PathBuf>,
    /// The folders within those that it leaves as they are.
    pub kept: Vec<Utf8PathBuf>,
    /// No other worker uses the tree.
    pub is_own: bool,
    /// The tree as it was before any test ran.
    before: RwLock<Option<Stamps>>,
}

type Stamps = BTreeMap<PathBuf, Stamp>;

#[derive(PartialEq)]
struct Stamp {
    is_folder: bool,
    mode: u32,
    size: u64,
    time: Option<SystemTime>,
}

impl<'t> TreeRestorer<'t> {
    /// It restores the tree to what it is at the first call of [`Self::restore`].
    pub fn of_own(tree: &'t Tree) -> TreeRestorer<'t> {
        TreeRestorer {
            tree,
            restored: tree.test_folders().into_iter().chain([tree.root.clone()]).collect(),
            kept: vec![tree.target(), tree.root.join(".git")],
            is_own: true,
            before: RwLock::default(),
        }
    }

    /// It restores the tree to what it is now.
    pub fn of_shared(tree: &'t Tree) -> TreeRestorer<'t> {
        let restorer = TreeRestorer { is_own: false, ..TreeRestorer::of_own(tree) };
        TreeRestorer { before: Some(restorer.settle()).into(), ..restorer }
    }

    pub fn is_disturbed(&self) -> bool {
        let noted = self.before.read().unwrap_or_else(PoisonError::into_inner);
        noted.as_ref().is_some_and(|before| *before != self.stamps())
    }

    /// True if there was anything to put back.
    pub fn restore(&self) -> Result<bool, Error> {
        let mut noted = self.before.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(before) = &*noted {
            let now = self.stamps();
            if now == *before {
                return Ok(false);
            }
            self.undo(before, &now)?;
        }
        Ok(noted.replace(self.settle()).is_some())
    }

    fn undo(&self, before: &Stamps, now: &Stamps) -> Result<(), Error> {
        // First, since a folder that cannot be written cannot be cleared. A link has no mode.
        for (path, stamp) in before {
            let (was, is) = (stamp.mode, now.get(path).map_or(0, |now| now.mode));
            if was != is && (was ^ is) & !PERMISSIONS == 0 {
                set_mode(path, was).at(path)?;
            }
        }
        for litter in now.keys().filter(|path| !before.contains_key(*path)) {
            remove(litter).at(litter)?;
        }
        for (path, was) in before.iter().filter(|(path, stamp)| now.get(*path) != Some(stamp)) {
            if !self.tree.put_back(path)? && was.is_folder {
                make_folder(path).at(path)?;
            }
        }
        Ok(())
    }

    fn settle(&self) -> Stamps {
        // File times are coarse. From long ago, even a file made and removed at once shows.
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        for (folder, _) in self.stamps().iter().filter(|(_, stamp)| stamp.is_folder) {
            let _ = set_time(folder, long_ago);
        }
        self.stamps()
    }

    fn stamps(&self) -> Stamps {
        let mut stamps = Stamps::new();
        let mut note = |path: &Path, found: &Metadata| {
            let is_watched = self.kept.iter().all(|kept| path != kept);
            if is_watched {
                let (is_folder, time) = (found.is_dir(), found.modified().ok());
                let size = if is_folder { 0 } else { found.len() };
                stamps.insert(path.to_owned(), Stamp { is_folder, mode: mode(found), size, time });
            }
            is_watched
        };
        for folder in self.restored.iter().chain(&self.tree.beside_the_builds()) {
            let found = folder.symlink_metadata();
            if found.is_ok_and(|found| note(folder.as_ref(), &found) && found.is_dir()) {
                walk(folder.as_ref(), &mut note);
            }
        }
        stamps
    }
}
