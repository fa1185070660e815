//! The files beyond the snapshot that builds and tests have been seen to read.
//!
//! An epoch lasts for as long as none of them changes, and is part of every key.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, Metadata},
    sync::Mutex,
    time::SystemTime,
};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::real_path;
use serde::{Deserialize, Serialize};

use super::store::{Digest, digest, load, short, store};
use crate::{
    error::Error,
    os::{family, plan::Observed},
    schedule::locked,
    tree::scratch::{Origin, Tree},
};

/// A larger file is read only where its time cannot stand for its contents.
pub(super) const LARGE: u64 = 1 << 20;
/// A larger input is known by its size and time, and so counts as changed in a fresh checkout.
const HUGE: u64 = 64 << 20;

pub(crate) struct Inputs {
    path: Utf8PathBuf,
    /// Folders whose files are no inputs.
    left_out: Vec<Utf8PathBuf>,
    /// In nanoseconds, as every time here is.
    started: u64,
    lists: Mutex<Lists>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    Build,
    Test,
}

#[derive(Serialize, Deserialize)]
struct Lists {
    /// Never emptied, since cargo does not run again what it takes for fresh.
    of_builds: List,
    of_tests: List,
    /// Every file near the project that a build has opened, those of the snapshot too.
    read_by_builds: BTreeSet<Utf8PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct List {
    epoch: u64,
    /// False once a process has gone unobserved.
    is_complete: bool,
    files: BTreeMap<Utf8PathBuf, State>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
enum Use {
    LookedAt,
    Read,
}

#[derive(Serialize, Deserialize)]
struct State {
    how: Use,
    /// While its size and its last change stay the same, the file is not read again.
    stamp: Option<(u64, u64)>,
    /// `None` if it changed during the run, so that what the run saw of it is unknown.
    digest: Option<Digest>,
}

impl Inputs {
    pub(super) fn load(path: Utf8PathBuf, left_out: Vec<Utf8PathBuf>) -> Inputs {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let empty = || List { epoch: started, is_complete: true, files: BTreeMap::new() };
        let mut lists = load(&path).unwrap_or_else(|| Lists {
            of_builds: empty(),
            of_tests: empty(),
            read_by_builds: BTreeSet::new(),
        });
        if lists.of_builds.has_changed() {
            let now = |(path, old): (Utf8PathBuf, State)| (path.clone(), State::of(&path, old.how));
            let files = lists.of_builds.files.into_iter().map(now).collect();
            lists = Lists { of_builds: List { files, ..empty() }, of_tests: empty(), ..lists };
        } else if lists.of_tests.has_changed() {
            lists.of_tests = empty();
        }
        Inputs { path, left_out, started, lists: lists.into() }
    }

    /// Changes with any input.
    pub(super) fn epoch(&self) -> u64 {
        locked(&self.lists).of_tests.epoch
    }

    /// Changes with any input of a build.
    pub fn build_epoch(&self) -> u64 {
        locked(&self.lists).of_builds.epoch
    }

    /// [`Self::keep`] has to follow before any verdict is kept.
    pub fn add(&self, reader: Reader, tree: &Tree, seen: &Observed) {
        let is_of_git = |path: &&Utf8PathBuf| path.iter().any(|part| part == ".git");
        let is_kept = |path: &Utf8Path| {
            // An object never changes, and the file that names it is an input.
            !self.left_out.iter().any(|folder| path.starts_with(folder))
                && !path.as_str().contains(".git/objects")
        };
        let mut found = Vec::new();
        let mut add = |path: &Utf8PathBuf, how: Use, is_as_text: bool| match tree.origin_of(path) {
            Origin::Source(real) if is_as_text => found.push((real, how)),
            Origin::Source(_) | Origin::Snapshot(_) => {}
            Origin::Outside(paths) => {
                found
                    .extend(paths.into_iter().filter(|path| is_kept(path)).map(|path| (path, how)));
            }
        };
        seen.read.iter().for_each(|path| add(path, Use::Read, true));
        // Cargo asks git only which files a package has.
        let compiled = seen.compiled.iter().filter(|path| !is_of_git(path));
        compiled.for_each(|path| add(path, Use::Read, reader == Reader::Test));
        let looked_at = seen.looked_at.iter().filter(|path| !is_of_git(path));
        looked_at.for_each(|path| add(path, Use::LookedAt, false));

        let Lists { of_builds, of_tests, read_by_builds } = &mut *locked(&self.lists);
        if reader == Reader::Build {
            let origins = seen.read.iter().chain(&seen.compiled).map(|path| tree.origin_of(path));
            let opened = origins.flat_map(Origin::real_paths).filter(|real| tree.is_near(real));
            read_by_builds.extend(opened.filter(|real| real.is_file()));
        }
        let list = if reader == Reader::Build { of_builds } else { of_tests };
        list.is_complete &= seen.is_complete;
        for (path, how) in found {
            if list.files.get(&path).is_none_or(|known| known.how < how) {
                let mut state = State::of(&path, how);
                let is_unsettled = state.stamp.is_some_and(|(_, changed)| changed >= self.started);
                state.digest = state.digest.filter(|_| !is_unsettled);
                list.files.insert(path, state);
            }
        }
    }

    pub fn read_by_builds(&self) -> BTreeSet<Utf8PathBuf> {
        locked(&self.lists).read_by_builds.clone()
    }

    /// Whether a build or a test has read a source file other than to compile it, or may have.
    pub fn has_read_as_text(&self, source: &Utf8Path) -> bool {
        let Lists { of_builds, of_tests, .. } = &*locked(&self.lists);
        [of_builds, of_tests]
            .iter()
            .any(|list| !list.is_complete || list.files.contains_key(source))
    }

    pub fn keep(&self) -> Result<(), Error> {
        store(&self.path, &*locked(&self.lists))
    }
}

impl List {
    fn has_changed(&self) -> bool {
        let changed = self.files.iter().find(|(path, state)| !state.holds(path));
        match changed {
            Some((path, _)) => tracing::debug!("{path} has changed since the last run read it"),
            None if !self.is_complete => tracing::debug!("what the last run read is not all known"),
            None => return false,
        }
        true
    }
}

impl State {
    fn of(path: &Utf8Path, how: Use) -> State {
        let found = path.metadata().ok();
        let digest = match &found {
            None => digest(&["missing"]),
            Some(found) if how == Use::Read && found.is_dir() => {
                let entries = fs::read_dir(path).into_iter().flatten().flatten();
                let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
                names.sort();
                digest(&[&format!("{names:?}")])
            }
            Some(found) if !found.is_file() => digest(&[&family::mode(found).to_string()]),
            Some(found) => {
                let mut hasher = blake3::Hasher::new();
                hasher.update(format!("{} {}", family::mode(found), found.len()).as_bytes());
                match how {
                    Use::LookedAt => &mut hasher,
                    // CI installs the toolchain anew for each job, and its version is in every key.
                    Use::Read if found.len() > LARGE && is_of_a_release(path) => &mut hasher,
                    Use::Read if found.len() <= HUGE => {
                        hasher.update(&fs::read(path).unwrap_or_default())
                    }
                    Use::Read => hasher.update(format!("{:?}", found.modified().ok()).as_bytes()),
                };
                short(&hasher)
            }
        };
        State { how, stamp: found.as_ref().and_then(stamp), digest: Some(digest) }
    }

    fn holds(&self, path: &Utf8Path) -> bool {
        let is_untouched =
            || self.stamp.is_some() && path.metadata().ok().as_ref().and_then(stamp) == self.stamp;
        self.digest.is_some() && (is_untouched() || State::of(path, self.how).digest == self.digest)
    }
}

/// Whether rustup has downloaded the file. A toolchain that was built here is only linked to.
fn is_of_a_release(path: &Utf8Path) -> bool {
    let is_release = |folder: &Utf8Path| {
        folder.parent().is_some_and(|all| all.ends_with("toolchains"))
            && folder.join("lib/rustlib/multirust-channel-manifest.toml").is_file()
    };
    real_path(path).is_ok_and(|real| real.ancestors().any(is_release))
}

/// Of a plain file.
pub(super) fn stamp(found: &Metadata) -> Option<(u64, u64)> {
    found.is_file().then_some((found.len(), family::last_change(found)))
}

#[test]
fn a_large_input_that_is_written_again_holds_unless_it_differs() {
    let folder = tempfile::tempdir().unwrap();
    let folder = Utf8Path::from_path(folder.path()).unwrap();
    let release = folder.join("toolchains/1.95.0/lib");
    fs::create_dir_all(release.join("rustlib")).unwrap();
    fs::write(release.join("rustlib/multirust-channel-manifest.toml"), "").unwrap();
    let write = |path: &Utf8Path, size: u64, seconds| {
        let file = fs::File::create(path).unwrap();
        file.set_len(size).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(seconds))
            .unwrap();
        State::of(path, Use::Read).digest
    };
    let (data, compiler) = (folder.join("data"), release.join("librustc_driver.so"));
    assert_eq!(write(&compiler, HUGE + 1, 1), write(&compiler, HUGE + 1, 2));
    assert_ne!(write(&data, HUGE + 1, 1), write(&data, HUGE + 1, 2));
    let zeroes = write(&data, LARGE + 1, 1);
    assert_eq!(zeroes, write(&data, LARGE + 1, 2));
    fs::write(&data, vec![1; LARGE as usize + 1]).unwrap();
    assert_ne!(zeroes, State::of(&data, Use::Read).digest);
}
