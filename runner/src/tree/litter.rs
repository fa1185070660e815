//! Notices what tests change in a scratch tree, and puts it back.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use super::{Tree, remove, set_time, snapshot::walk, write_if_changed};
use crate::{Error, error::At};

/// A tree as it was before any test ran.
#[derive(PartialEq)]
pub(crate) struct Tidy(BTreeMap<PathBuf, Stamp>);

#[derive(PartialEq)]
struct Stamp {
    is_folder: bool,
    /// Size, mode and time.
    marks: (u64, u32, i64, i64),
}

impl Tree<'_> {
    /// Takes the tree as it is now for tidy.
    pub fn settle(&self) -> Tidy {
        // File times are coarse. From long ago, even a file made and removed at once shows.
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        for (folder, _) in self.stamps().0.iter().filter(|(_, stamp)| stamp.is_folder) {
            let _ = set_time(folder, long_ago);
        }
        self.stamps()
    }

    pub fn is_disturbed(&self, tidy: &Tidy) -> bool {
        self.stamps() != *tidy
    }

    /// Undoes what has happened since `tidy`. True if anything had.
    pub fn tidy_up(&self, tidy: &mut Tidy) -> Result<bool, Error> {
        let now = self.stamps();
        if now == *tidy {
            return Ok(false);
        }
        for litter in now.0.keys().filter(|path| !tidy.0.contains_key(*path)) {
            remove(litter).at(litter)?;
        }
        for (path, _) in tidy.0.iter().filter(|(path, stamp)| now.0.get(*path) != Some(stamp)) {
            let below = path.strip_prefix(&self.root).unwrap_or(path);
            if let Some(text) = self.texts.get(path) {
                write_if_changed(path, text.as_bytes()).at(path)?;
            } else if let Some(entry) = self.snapshot.entries.get(below) {
                self.restore(below, entry)?;
            }
        }
        *tidy = self.settle();
        Ok(true)
    }

    /// Of the build folder, only the part that cargo offers to tests is looked at.
    fn stamps(&self) -> Tidy {
        let mut stamps = BTreeMap::new();
        let (target, git) = (self.target(), self.root.join(".git"));
        let mut note = |path: &std::path::Path, found: &std::fs::Metadata| {
            let is_watched = path != target && path != git;
            if is_watched {
                let size = if found.is_dir() { 0 } else { found.len() };
                let marks = (size, found.mode(), found.mtime(), found.mtime_nsec());
                stamps.insert(path.to_owned(), Stamp { is_folder: found.is_dir(), marks });
            }
            is_watched
        };
        for folder in [self.root.clone(), target.join("tmp")] {
            if folder.metadata().is_ok_and(|found| note(folder.as_ref(), &found)) {
                walk(folder.as_ref(), &mut note);
            }
        }
        Tidy(stamps)
    }
}
