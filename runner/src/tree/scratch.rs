//! A scratch copy of the workspace, in which everything is built and run.
//!
//! The workspace is copied. What lies around it is linked, so that relative paths still resolve.
//! Nothing is ever written through a link.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf, is_separator},
    time::SystemTime,
};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::{Catalog, real_path};

use super::{
    git,
    snapshot::{Entry, Snapshot, is_large, read_entry},
};
use crate::{
    error::{At, Error},
    files::{make_folder, make_link, remove, set_time, walk, write_if_changed},
    os::family::{ALWAYS_LINKS_FILES, mode, replace, set_mode},
};

/// A test that starts cargo may have it build as far down as `target/tests/trybuild/TRIPLE/debug`.
const BUILD_DEPTH: u32 = 3;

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

pub(crate) enum Origin {
    /// The snapshot has it, or a build has made it. With the user's own file, if there is one.
    Snapshot(Utf8PathBuf),
    /// With the user's own file.
    Source(Utf8PathBuf),
    /// The real files that it stands for.
    Outside(Vec<Utf8PathBuf>),
}

impl Origin {
    pub fn real_paths(self) -> Vec<Utf8PathBuf> {
        match self {
            Origin::Snapshot(real) | Origin::Source(real) => vec![real],
            Origin::Outside(paths) => paths,
        }
    }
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

    /// The same files in another folder, with no builds.
    pub fn copy(&self, number: usize) -> Result<Tree<'a>, Error> {
        let top = format!("{}-copy-{number}", self.top);
        let mut copy = Tree::new(top.into(), self.snapshot, self.real_root);
        let moved = |(place, text): (&PathBuf, &String)| {
            Some((copy.top.as_std_path().join(place.strip_prefix(&self.top).ok()?), text.clone()))
        };
        copy.texts = self.texts.iter().filter_map(moved).collect();
        copy.reset()?;
        Ok(copy)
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
        output.replace(self.top.as_str(), self.snapshot.top.as_str().trim_end_matches(is_separator))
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
        self.reset()
    }

    /// Undoes all that has been done to the tree's files, apart from its builds.
    pub fn reset(&self) -> Result<(), Error> {
        self.surround(&self.top, &self.snapshot.top)?;
        let had_strays = self.remove_strays()?;
        let mut litter = self.test_folders().into_iter().flat_map(fs::read_dir).flatten().flatten();
        litter.try_for_each(|entry| remove(&entry.path()).at(entry.path()))?;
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
        match self.snapshot.repository.as_ref().zip(self.snapshot.git_folders()) {
            Some((real, folders)) => {
                git::copy(folders, &self.place_of(real).unwrap_or(self.root.clone()))
            }
            None => Ok(()),
        }
    }

    /// Cargo does not know all that a build script or a macro reads. So the workspace is built
    /// again whenever `epoch`, which stands for that, is another than last time.
    pub fn build_again_unless(&self, epoch: u64) -> Result<(), Error> {
        let (note, epoch) = (self.top.with_extension("epoch"), epoch.to_string());
        if fs::read_to_string(&note).ok().as_ref() != Some(&epoch) {
            self.texts.keys().try_for_each(|place| set_time(place, SystemTime::now()).at(place))?;
            fs::write(&note, epoch).at(&note)?;
        }
        Ok(())
    }

    /// Fails if something outside the run has been removing the tree.
    pub fn check_whole(&self) -> Result<(), Error> {
        match self.texts.keys().find(|place| !place.exists()) {
            Some(lost) => Err(Error::StateRemoved(lost.display().to_string())),
            None => Ok(()),
        }
    }

    /// Makes one path what it was after the last sync. False if it was not there then.
    pub(super) fn put_back(&self, path: &Path) -> Result<bool, Error> {
        let below = path.strip_prefix(&self.root).unwrap_or(path);
        match (self.texts.get(path), self.snapshot.entries.get(below)) {
            (Some(text), _) => write_if_changed(path, text.as_bytes()).at(path)?,
            (None, Some(entry)) => self.restore(below, entry)?,
            (None, None) => return Ok(false),
        }
        Ok(true)
    }

    /// What `CARGO_TARGET_TMPDIR` can name. With `build.target`, it lies one level deeper.
    pub fn test_folders(&self) -> Vec<Utf8PathBuf> {
        let inner = self.target().read_dir_utf8().into_iter().flatten().flatten();
        let by_triple =
            inner.filter(|entry| entry.file_name().contains('-') && entry.path().is_dir());
        let folders = by_triple.map(|entry| entry.into_path()).chain([self.target()]);
        folders.map(|folder| folder.join("tmp")).collect()
    }

    /// What lies in `target` and is not cargo's. Tests often leave their output there.
    pub(super) fn beside_the_builds(&self) -> Vec<Utf8PathBuf> {
        let entries = self.target().read_dir_utf8().into_iter().flatten().flatten();
        let is_cargos = |entry: &camino::Utf8DirEntry| {
            entry.file_name().starts_with('.')
                || entry.file_name() == "CACHEDIR.TAG"
                || holds_a_build(entry.path().as_ref(), BUILD_DEPTH)
        };
        entries.filter(|entry| !is_cargos(entry)).map(|entry| entry.into_path()).collect()
    }

    /// Where the contents of a path come from, for a process in this tree.
    pub fn origin_of(&self, path: &Utf8Path) -> Origin {
        if !path.starts_with(&self.top) {
            return Origin::Outside(vec![path.to_owned()]);
        }
        // The file itself need not exist.
        let resolve = |above: &Utf8Path| {
            Some(
                real_path(above)
                    .ok()?
                    .components()
                    .chain(path.strip_prefix(above).ok()?.components())
                    .collect(),
            )
        };
        let path: Utf8PathBuf = path.ancestors().find_map(resolve).unwrap_or_default();
        let Ok(below) = path.strip_prefix(&self.top) else { return Origin::Outside(vec![path]) };
        let real = self.snapshot.top.join(below);
        let in_git = self
            .snapshot
            .repository
            .as_ref()
            .and_then(|top| real.strip_prefix(top.join(".git")).ok());
        match in_git.and_then(|below| Some((below, self.snapshot.git_folders()?))) {
            Some((below, folders)) => {
                Origin::Outside(folders.iter().map(|it| it.join(below)).collect())
            }
            None if self.texts.contains_key(path.as_std_path()) => Origin::Source(real),
            None if path.starts_with(&self.root) => Origin::Snapshot(real),
            None => Origin::Outside(vec![real]),
        }
    }

    /// Whether one of the user's files is in the workspace or its repository.
    pub fn is_near(&self, real: &Utf8Path) -> bool {
        self.snapshot.name_of(real, self.real_root).is_some()
    }

    /// Replaces a source file's text. With `keep_time`, cargo does not see the change.
    pub fn rewrite(&mut self, real: &Utf8Path, text: String, keep_time: bool) -> Result<(), Error> {
        let Some(place) = self.source_place(real) else { return Ok(()) };
        let time = place.metadata().and_then(|file| file.modified()).ok().filter(|_| keep_time);
        // A compiler may be reading it.
        let next = place.with_extension("mutate-next");
        fs::write(&next, &text).at(&next)?;
        set_time(next.as_ref(), time.unwrap_or_else(SystemTime::now)).at(&next)?;
        replace(next.as_ref(), place.as_ref()).at(&place)?;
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
                self.link_to(&real, &place)?;
            }
        }
        Ok(())
    }

    /// What merely lies beside the project may be locked or huge, and a link may be a copy of it.
    fn link_to(&self, real: &Utf8Path, place: &Utf8Path) -> Result<(), Error> {
        let link = || make_link(real.as_ref(), place.as_ref()).at(place);
        if ALWAYS_LINKS_FILES || self.is_near(real) {
            return link();
        }
        if !real.metadata().is_ok_and(|found| found.is_file() && is_large(real.as_ref(), &found)) {
            let _ = link();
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
        walk(self.root.as_ref(), |path, _| {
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

fn holds_a_build(folder: &Path, depth: u32) -> bool {
    let inner = || fs::read_dir(folder).into_iter().flatten().flatten();
    folder.join(".cargo-lock").exists()
        || (depth > 0 && inner().any(|entry| holds_a_build(&entry.path(), depth - 1)))
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    remove(to)?;
    fs::copy(from, to)?;
    let copy = to.metadata()?;
    set_mode(to, mode(&copy) | 0o200)?;
    if is_large(to, &copy) {
        set_time(to, from.metadata()?.modified()?)?;
    }
    Ok(())
}
