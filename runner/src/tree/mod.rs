//! A scratch copy of the workspace, in which everything is built and run.
//!
//! The workspace is copied. What lies around it is linked, so that relative paths still resolve.
//! Nothing is ever written through a link.

mod git;
mod litter;
mod seed;
pub(crate) mod snapshot;

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    time::SystemTime,
};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::Catalog;

pub(crate) use self::litter::Tidy;
use self::snapshot::{Entry, Snapshot, is_large, read_entry, walk};
use crate::{Error, error::At};

pub(crate) struct Tree<'a> {
    snapshot: &'a Snapshot,
    real_root: &'a Utf8Path,
    /// Stands for [`Snapshot::top`].
    top: Utf8PathBuf,
    /// Stands for the workspace root.
    pub root: Utf8PathBuf,
    /// Source files by their place in this tree, with the text that each is to have.
    texts: BTreeMap<PathBuf, String>,
}

/// Where the scratch tree of this name lies. Cargo's search for a workspace root stops at
/// `target/package`, so it never takes a scratch package for a stray member of the real workspace.
pub fn scratch_folder(state: &Utf8Path, name: &str) -> Utf8PathBuf {
    state.join("target/package").join(name)
}

impl<'a> Tree<'a> {
    pub fn new(top: Utf8PathBuf, snapshot: &'a Snapshot, real_root: &'a Utf8Path) -> Tree<'a> {
        let root = top.join(real_root.strip_prefix(&snapshot.top).unwrap_or(real_root));
        Tree { snapshot, real_root, top, root, texts: BTreeMap::new() }
    }

    pub fn target(&self) -> Utf8PathBuf {
        self.root.join("target")
    }

    /// The place in this tree of a real path, if it has one.
    pub fn place_of(&self, real: &Utf8Path) -> Option<Utf8PathBuf> {
        real.strip_prefix(&self.snapshot.top).ok().map(|below| self.top.join(below))
    }

    /// Where a source file can be written. `None` if the tree only links to it.
    pub fn source_place(&self, real: &Utf8Path) -> Option<Utf8PathBuf> {
        let is_link = |path: &Utf8Path| {
            matches!(self.snapshot.entries.get(path.as_std_path()), Some(Entry::Link(_)))
        };
        let is_linked = real.strip_prefix(self.real_root).is_ok_and(|b| b.ancestors().any(is_link));
        self.place_of(real).filter(|_| !is_linked)
    }

    /// A tool's output, with this tree's paths turned into the user's own.
    pub fn as_the_user_sees(&self, output: &str) -> String {
        output.replace(self.top.as_str(), self.snapshot.top.as_str().trim_end_matches('/'))
    }

    /// Brings the tree up to the snapshot, with `text_of` each source file in place of the user's.
    /// A file that is right already is left alone, so that cargo does not build it again.
    pub fn sync(
        &mut self,
        catalog: &Catalog,
        mut text_of: impl FnMut(usize) -> String,
    ) -> Result<(), Error> {
        let places = catalog.files.iter().map(|file| self.source_place(&file.path)).enumerate();
        self.texts = places.filter_map(|(at, place)| Some((place?.into(), text_of(at)))).collect();
        self.surround(&self.top, &self.snapshot.top)?;
        let had_strays = self.remove_strays()?;
        self.empty_test_folders()?;
        for (path, entry) in &self.snapshot.entries {
            self.restore(path, entry)?;
        }
        for (place, text) in &self.texts {
            write_if_changed(place, text.as_bytes()).at(place)?;
        }
        // A build script may have written them, and has to do so again.
        for script in self.snapshot.build_scripts.iter().filter(|_| had_strays) {
            self.touch(script)?;
        }
        match &self.snapshot.repository {
            Some(real) => git::copy(real, &self.place_of(real).unwrap_or(self.root.clone())),
            None => Ok(()),
        }
    }

    /// Replaces a source file's text. With `keep_time`, cargo does not see the change.
    pub fn rewrite(&mut self, real: &Utf8Path, text: String, keep_time: bool) -> Result<(), Error> {
        let Some(place) = self.source_place(real) else { return Ok(()) };
        let time = place.metadata().and_then(|file| file.modified()).ok().filter(|_| keep_time);
        // A compiler may be reading it.
        let next = place.with_extension("mutate-next");
        fs::write(&next, &text).at(&next)?;
        set_time(next.as_ref(), time.unwrap_or_else(SystemTime::now)).at(&next)?;
        fs::rename(&next, &place).at(&place)?;
        self.texts.insert(place.into(), text);
        Ok(())
    }

    /// Makes cargo build again whatever reads this file.
    pub fn touch(&self, real: &Utf8Path) -> Result<(), Error> {
        self.source_place(real)
            .map_or(Ok(()), |place| set_time(place.as_ref(), SystemTime::now()).at(place))
    }

    /// Makes `folder` look like `real`: links to all that it holds, but real folders on the way to
    /// the workspace and to any source file.
    fn surround(&self, folder: &Utf8Path, real: &Utf8Path) -> Result<(), Error> {
        make_folder(folder.as_ref()).at(folder)?;
        if folder == self.root {
            return Ok(());
        }
        for stale in fs::read_dir(folder).at(folder)?.flatten() {
            if real.as_std_path().join(stale.file_name()).symlink_metadata().is_err() {
                remove(&stale.path()).at(stale.path())?;
            }
        }
        let mut names: Vec<String> = Vec::new();
        names.extend(
            self.root.strip_prefix(folder).ok().and_then(|b| b.iter().next()).map(Into::into),
        );
        names.extend(
            real.read_dir_utf8().into_iter().flatten().flatten().map(|e| e.file_name().into()),
        );
        for (at, name) in names.iter().enumerate() {
            let (place, real) = (folder.join(name), real.join(name));
            let below = self.texts.range(PathBuf::from(&place)..).next().map(|(path, _)| path);
            if (at > 0 && *name == names[0]) || below.is_some_and(|path| *path == place) {
                continue;
            } else if self.root.starts_with(&place) || below.is_some_and(|p| p.starts_with(&place))
            {
                self.surround(&place, &real)?;
            } else if name != ".git" && !self.would_count_twice(&real) {
                make_link(real.as_ref(), place.as_ref()).at(&place)?;
            }
        }
        Ok(())
    }

    /// Cargo reads the configuration of every folder above it, so a cargo that a test starts here
    /// finds the real one anyway.
    fn would_count_twice(&self, real: &Utf8Path) -> bool {
        let is_config = real.ends_with(".cargo/config.toml") || real.ends_with(".cargo/config");
        let folder = if is_config { real.parent() } else { Some(real) };
        let owner = folder.filter(|folder| folder.ends_with(".cargo")).and_then(Utf8Path::parent);
        owner.is_some_and(|owner| self.top.starts_with(owner))
    }

    /// True if there were any.
    fn remove_strays(&self) -> Result<bool, Error> {
        let mut strays = Vec::new();
        walk(self.root.as_ref(), &mut |path, _| {
            let below = path.strip_prefix(&self.root).unwrap_or(path);
            let is_known = self.snapshot.entries.contains_key(below);
            // A lock file that cargo made here saves it from resolving again.
            if !is_known && !["target", ".git", "Cargo.lock"].iter().any(|own| below == *own) {
                strays.push(path.to_owned());
            }
            is_known
        });
        strays.iter().try_for_each(|path| remove(path).at(path))?;
        Ok(!strays.is_empty())
    }

    /// Makes one path below the root what the snapshot has, unless it is a source file.
    fn restore(&self, below: &Path, entry: &Entry) -> Result<(), Error> {
        let (place, real) =
            (self.root.as_std_path().join(below), self.real_root.as_std_path().join(below));
        let is_config = Utf8Path::from_path(&real).is_some_and(|real| self.would_count_twice(real));
        let is_right = || {
            let now = place.symlink_metadata().ok().and_then(|found| read_entry(&place, &found));
            now.as_ref() == Some(entry)
        };
        match entry {
            Entry::Folder => make_folder(&place).at(&place),
            Entry::Link(to) => {
                let inside = Utf8Path::from_path(to)
                    .filter(|_| *to != real)
                    .and_then(|to| self.place_of(to));
                make_link(inside.as_ref().map_or(to.as_ref(), AsRef::as_ref), &place).at(&place)
            }
            Entry::File { .. } if is_config || self.texts.contains_key(&place) || is_right() => {
                Ok(())
            }
            Entry::File { .. } => {
                if let Some((mode, contents)) = self.snapshot.held.get(below) {
                    let written = remove(&place).and_then(|()| fs::write(&place, contents));
                    return written.and_then(|()| set_mode(&place, mode | 0o200)).at(&place);
                }
                let copied = copy_file(&real, &place);
                // A long log or a database may never hold still. Its old stamp cannot come back,
                // so no cache will take these verdicts for its old contents.
                let may_differ = || real.metadata().is_ok_and(|found| is_large(&real, &found));
                if !real.exists() || (copied.is_ok() && !is_right() && !may_differ()) {
                    return Err(Error::Changed(real.display().to_string()));
                }
                copied.at(&place)
            }
        }
    }
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    remove(to)?;
    fs::copy(from, to)?;
    let copy = to.metadata()?;
    set_mode(to, copy.permissions().mode() | 0o200)?;
    if is_large(to, &copy) {
        set_time(to, from.metadata()?.modified()?)?;
    }
    Ok(())
}

fn write_if_changed(path: &Path, contents: &[u8]) -> io::Result<()> {
    if !path.is_symlink() && fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    remove(path)?;
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, contents)
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

fn set_time(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

fn make_folder(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        remove(path)?;
    }
    fs::create_dir_all(path)
}

fn make_link(to: &Path, link: &Path) -> io::Result<()> {
    if fs::read_link(link).is_ok_and(|old| old == to) {
        return Ok(());
    }
    remove(link)?;
    symlink(to, link)
}

/// Leaves a folder with nothing in it, whatever was there.
pub(crate) fn make_empty(folder: &Path) -> Result<(), Error> {
    remove(folder).and_then(|()| fs::create_dir_all(folder)).at(folder)
}

/// Removes whatever is there, following no link.
// mutate: skip it deletes folders
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            // A test may have left a folder that cannot be written.
            let unlock = |path: &Path| set_mode(path, 0o700);
            unlock(path)?;
            walk(path, &mut |inner, found| found.is_dir() && unlock(inner).is_ok());
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
