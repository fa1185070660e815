//! Notices what tests change in a scratch tree, and puts it back. An isolated run changes nothing.

use std::{
    collections::BTreeMap,
    fs::Metadata,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Mutex,
    time::{Duration, SystemTime},
};

use camino::Utf8PathBuf;

use super::scratch::Tree;
use crate::{
    error::{At, Error},
    files::{make_folder, remove, set_mode, set_time, walk},
    schedule::locked,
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
    before: Mutex<Option<Stamps>>,
}

type Stamps = BTreeMap<PathBuf, Stamp>;

#[derive(PartialEq)]
struct Stamp {
    is_folder: bool,
    mode: u32,
    size: u64,
    time: (i64, i64),
}

impl<'t> TreeRestorer<'t> {
    /// It restores the tree to what it is at the first call of [`Self::restore`].
    pub fn of_own(tree: &'t Tree) -> TreeRestorer<'t> {
        TreeRestorer {
            tree,
            restored: tree.test_folders().into_iter().chain([tree.root.clone()]).collect(),
            kept: vec![tree.target(), tree.root.join(".git")],
            is_own: true,
            before: Mutex::default(),
        }
    }

    /// It restores the tree to what it is now.
    pub fn of_shared(tree: &'t Tree) -> TreeRestorer<'t> {
        let restorer = TreeRestorer { is_own: false, ..TreeRestorer::of_own(tree) };
        *locked(&restorer.before) = Some(restorer.settle());
        restorer
    }

    pub fn is_disturbed(&self) -> bool {
        locked(&self.before).as_ref().is_some_and(|before| *before != self.stamps())
    }

    pub fn restore(&self) -> Result<(), Error> {
        let mut noted = locked(&self.before);
        if let Some(before) = &*noted {
            let now = self.stamps();
            if now == *before {
                return Ok(());
            }
            self.undo(before, &now)?;
        }
        *noted = Some(self.settle());
        Ok(())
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
                let (is_folder, time) = (found.is_dir(), (found.mtime(), found.mtime_nsec()));
                let size = if is_folder { 0 } else { found.len() };
                stamps.insert(path.to_owned(), Stamp { is_folder, mode: found.mode(), size, time });
            }
            is_watched
        };
        for folder in &self.restored {
            if folder.metadata().is_ok_and(|found| note(folder.as_ref(), &found)) {
                walk(folder.as_ref(), &mut note);
            }
        }
        stamps
    }
}
