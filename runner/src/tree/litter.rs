//! Notices what tests change in a scratch tree, and puts it back.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use camino::Utf8PathBuf;

use super::{Tree, make_folder, remove, set_mode, set_time, snapshot::walk, write_if_changed};
use crate::{Error, error::At};

const PERMISSIONS: u32 = 0o7777;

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
        // First, since a folder that cannot be written cannot be cleared. A link has no mode.
        for (path, stamp) in &tidy.0 {
            let (was, is) = (stamp.marks.1, now.0.get(path).map_or(0, |now| now.marks.1));
            if was != is && (was ^ is) & !PERMISSIONS == 0 {
                set_mode(path, was).at(path)?;
            }
        }
        for litter in now.0.keys().filter(|path| !tidy.0.contains_key(*path)) {
            remove(litter).at(litter)?;
        }
        for (path, was) in tidy.0.iter().filter(|(path, stamp)| now.0.get(*path) != Some(stamp)) {
            let below = path.strip_prefix(&self.root).unwrap_or(path);
            if let Some(text) = self.texts.get(path) {
                write_if_changed(path, text.as_bytes()).at(path)?;
            } else if let Some(entry) = self.snapshot.entries.get(below) {
                self.restore(below, entry)?;
            } else if was.is_folder {
                make_folder(path).at(path)?;
            }
        }
        *tidy = self.settle();
        Ok(true)
    }

    /// A run that was killed has not tidied up.
    pub(super) fn empty_test_folders(&self) -> Result<(), Error> {
        let folders = self.test_folders();
        let mut litter = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        litter.try_for_each(|entry| remove(&entry.path()).at(entry.path()))
    }

    /// What `CARGO_TARGET_TMPDIR` can name. With `build.target`, it lies one level deeper.
    fn test_folders(&self) -> Vec<Utf8PathBuf> {
        let inner = self.target().read_dir_utf8().into_iter().flatten().flatten();
        let by_triple = inner.filter(|entry| entry.file_name().contains('-'));
        let folders = by_triple.map(|entry| entry.into_path()).chain([self.target()]);
        folders.map(|folder| folder.join("tmp")).collect()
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
        for folder in self.test_folders().into_iter().chain([self.root.clone()]) {
            if folder.metadata().is_ok_and(|found| note(folder.as_ref(), &found)) {
                walk(folder.as_ref(), &mut note);
            }
        }
        Tidy(stamps)
    }
}
