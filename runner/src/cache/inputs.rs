//! What builds and tests have been seen to depend on beyond the snapshot: files, variables, and
//! addresses where nothing listened.
//!
//! An epoch lasts for as long as none of them changes, and is part of every key.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs::{self, Metadata},
    sync::{Arc, Mutex},
    time::SystemTime,
};

use camino::{Utf8Path, Utf8PathBuf};
use model::Digest;
use mutator::real_path;
use sandbox::{Address, Observed, family, locked};
use serde::{Deserialize, Serialize};

use super::{
    digest::{digest, short},
    store::{Part, Store},
    variables,
};
use crate::error::Error;

/// A larger file is read only where its time cannot stand for its contents.
const LARGE: u64 = 1 << 20;
/// A larger input is known by its size and time, and so counts as changed in a fresh checkout.
const HUGE: u64 = 64 << 20;

pub(crate) struct Inputs {
    store: Arc<Store>,
    /// In nanoseconds, as every time here is.
    started: u64,
    lists: Mutex<Lists>,
    /// Most runs read the same files, which are looked into once.
    noted: Mutex<HashSet<(Reader, Utf8PathBuf, Use)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reader {
    Build,
    Test,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Lists {
    /// Never emptied, since cargo does not run again what it takes for fresh.
    of_builds: List,
    of_tests: List,
    /// Every file near the project that a build has opened, those of the snapshot too.
    read_by_builds: BTreeSet<Utf8PathBuf>,
    /// They are in every key, and are kept only to tell the user which has changed.
    surroundings: BTreeMap<String, Digest>,
    /// This program, wherever it lies.
    tool: Option<State>,
}

impl Part for Lists {
    const NAME: &str = "inputs";
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct List {
    epoch: u64,
    /// Set once a process has gone unobserved.
    is_partial: bool,
    files: BTreeMap<Utf8PathBuf, State>,
    /// See [`variables::words_in`]. With the values of the variables that they name.
    words: BTreeSet<String>,
    values: BTreeMap<String, Digest>,
    unanswered: BTreeSet<Address>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash, Serialize, Deserialize)]
pub(crate) enum Use {
    LookedAt,
    Read,
    /// It may have been asked when it was last changed.
    Timed,
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    how: Use,
    /// While its size and its last change stay the same, the file is not read again.
    stamp: Option<(u64, u64)>,
    /// `None` if it changed during the run, so that what the run saw of it is unknown.
    digest: Option<Digest>,
}

impl Inputs {
    /// With what has ended the last epoch, if anything has.
    pub(super) fn load(
        store: Arc<Store>,
        surroundings: &BTreeMap<String, Digest>,
    ) -> (Inputs, Option<String>) {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let empty = || List { epoch: started, ..List::default() };
        let mut lists = store.latest().unwrap_or_else(|| Lists {
            of_builds: empty(),
            of_tests: empty(),
            read_by_builds: BTreeSet::new(),
            surroundings: surroundings.clone(),
            tool: None,
        });
        let mut change = lists.of_builds.change();
        if change.is_some() {
            let now = |(path, old): (Utf8PathBuf, State)| (path.clone(), State::of(&path, old.how));
            let files = lists.of_builds.files.into_iter().map(now).collect();
            lists.of_builds = List { files, words: lists.of_builds.words, ..empty() };
        }
        change = change.or_else(|| lists.of_tests.change());
        let tool = std::env::current_exe().ok().and_then(|path| path.try_into().ok());
        let tool: Utf8PathBuf = tool.unwrap_or_default();
        if !lists.tool.as_ref().is_some_and(|state| state.is_untouched(&tool)) {
            // CI installs it anew for each job, so its time must not count, however large it is.
            let now = State::within(&tool, Use::Read, u64::MAX);
            if lists.tool.as_ref().is_some_and(|earlier| earlier.digest != now.digest) {
                change = Some("cargo-mutate itself has changed".to_owned());
            }
            lists.tool = Some(now);
        }
        if change.is_some() {
            lists.of_tests = empty();
        }
        let other = first_difference(&lists.surroundings, surroundings);
        let change = change.or(other.map(|what| format!("{what} has changed")));
        lists.surroundings.clone_from(surroundings);
        (Inputs { store, started, lists: lists.into(), noted: Mutex::default() }, change)
    }

    /// Changes with any input.
    pub(super) fn epoch(&self) -> u64 {
        locked(&self.lists).of_tests.epoch
    }

    /// Of this program's own file.
    pub(super) fn tool(&self) -> Option<Digest> {
        locked(&self.lists).tool.as_ref().and_then(|state| state.digest)
    }

    /// Changes with any input of a build.
    pub fn build_epoch(&self) -> u64 {
        locked(&self.lists).build_epoch()
    }

    /// True the first time that it is asked.
    pub fn is_new(&self, reader: Reader, path: &Utf8Path, how: Use) -> bool {
        locked(&self.noted).insert((reader, path.to_owned(), how))
    }

    /// `opened` are the files near the project. [`Self::keep`] has to follow before any verdict is kept.
    pub fn add(
        &self,
        reader: Reader,
        seen: &Observed,
        files: Vec<(Utf8PathBuf, Use)>,
        opened: Vec<Utf8PathBuf>,
    ) {
        let lists = &mut *locked(&self.lists);
        if reader == Reader::Build {
            lists.read_by_builds.extend(opened);
        }
        let list = lists.of(reader);
        list.is_partial |= !seen.is_complete;
        list.unanswered.extend(seen.unanswered.iter().cloned());
        for (path, how) in files {
            if list.files.get(&path).is_none_or(|known| known.how < how) {
                let mut state = State::of(&path, how);
                if state.stamp.is_some_and(|(_, changed)| changed >= self.started) {
                    state.digest = None;
                }
                list.files.insert(path, state);
            }
        }
    }

    /// For a file that a build has made: a test, a build script or a macro.
    pub fn scan_program(&self, reader: Reader, path: &Utf8Path, how: Use) {
        let is_program = ["", "exe", "so", "dylib", "dll", "program"]
            .contains(&path.extension().unwrap_or_default());
        if how == Use::Read && is_program {
            let words = variables::words_in(&fs::read(path).unwrap_or_default());
            locked(&self.lists).of(reader).words.extend(words);
        }
    }

    /// For any other file. The machine's own programs name variables that they merely pass on.
    pub fn scan_script(&self, reader: Reader, path: &Utf8Path, how: Use) {
        let is_small =
            || path.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGE);
        if how == Use::Read
            && is_small()
            && let Ok(text) = fs::read_to_string(path)
        {
            let words = variables::words_in(text.as_bytes());
            locked(&self.lists).of(reader).words.extend(words);
        }
    }

    pub(super) fn name_variables(&self, words: impl Iterator<Item = String>) {
        locked(&self.lists).of_tests.words.extend(words);
    }

    pub fn read_by_builds(&self) -> BTreeSet<Utf8PathBuf> {
        locked(&self.lists).read_by_builds.clone()
    }

    /// Whether a build or a test has gone unobserved.
    pub fn is_partial(&self) -> bool {
        self.is_partial_for_builds() || locked(&self.lists).of_tests.is_partial
    }

    /// Whether a build has gone unobserved.
    pub fn is_partial_for_builds(&self) -> bool {
        locked(&self.lists).of_builds.is_partial
    }

    /// Whether a build or a test has read a source file other than to compile it, or may have.
    pub fn has_read_as_text(&self, source: &Utf8Path) -> bool {
        let Lists { of_builds, of_tests, .. } = &*locked(&self.lists);
        [of_builds, of_tests].iter().any(|list| list.is_partial || list.files.contains_key(source))
    }

    pub fn lists(&self) -> Lists {
        locked(&self.lists).clone()
    }

    /// What differs here from the place where the builds of `other` were made.
    pub fn change_since(&self, other: &Lists) -> Option<String> {
        let lists = &*locked(&self.lists);
        let digest_of_tool = |it: &Lists| it.tool.as_ref().map(|state| state.digest);
        if digest_of_tool(other) != digest_of_tool(lists) {
            Some("cargo-mutate itself has changed".to_owned())
        } else if let Some(what) = first_difference(&other.surroundings, &lists.surroundings) {
            Some(format!("{what} has changed"))
        } else {
            other.of_builds.change()
        }
    }

    /// Takes over the epoch of builds that were made elsewhere, and all that they have read.
    pub fn add_builds(&self, other: Lists) {
        let lists = &mut *locked(&self.lists);
        let (own, List { epoch, files, words, unanswered, .. }) =
            (&mut lists.of_builds, other.of_builds);
        own.epoch = epoch;
        own.words.extend(words);
        own.unanswered.extend(unanswered);
        for (path, state) in files {
            if own.files.get(&path).is_none_or(|known| known.how < state.how) {
                own.files.insert(path, state);
            }
        }
        lists.read_by_builds.extend(other.read_by_builds);
    }

    pub fn keep(&self) -> Result<(), Error> {
        let lists = &mut *locked(&self.lists);
        for list in [&mut lists.of_builds, &mut lists.of_tests] {
            list.values = list.present_values();
        }
        self.store.add(lists)
    }
}

impl Lists {
    pub fn build_epoch(&self) -> u64 {
        self.of_builds.epoch
    }

    fn of(&mut self, reader: Reader) -> &mut List {
        if reader == Reader::Build { &mut self.of_builds } else { &mut self.of_tests }
    }
}

impl List {
    fn present_values(&self) -> BTreeMap<String, Digest> {
        variables::values(|name| variables::is_named(name, &self.words))
    }

    fn change(&self) -> Option<String> {
        if let Some((path, _)) = self.files.iter().find(|(path, state)| !state.holds(path)) {
            Some(format!("{path} has changed, which a build or a test reads"))
        } else if let Some(name) = first_difference(&self.values, &self.present_values()) {
            Some(format!("the variable {name} has changed"))
        } else if let Some(address) = self.unanswered.iter().find(|it| sandbox::is_listening(it)) {
            Some(format!("something now listens at {address}, which a test tries"))
        } else if self.is_partial {
            Some("not all that the last run read could be seen".to_owned())
        } else {
            None
        }
    }
}

impl State {
    fn of(path: &Utf8Path, how: Use) -> State {
        State::within(path, how, HUGE)
    }

    /// A file of more than `largest` bytes is known by its size and its time.
    fn within(path: &Utf8Path, how: Use, largest: u64) -> State {
        let found = path.metadata().ok();
        let digest = match &found {
            None => digest(&["missing"]),
            Some(found) if how == Use::Timed => digest(&[&format!(
                "{:?} {:?}",
                State::of(path, Use::Read).digest,
                found.modified().ok()
            )]),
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
                    Use::Read if found.len() <= largest => {
                        hasher.update(&fs::read(path).unwrap_or_default())
                    }
                    _ => hasher.update(format!("{:?}", found.modified().ok()).as_bytes()),
                };
                short(&hasher)
            }
        };
        State { how, stamp: found.as_ref().and_then(stamp), digest: Some(digest) }
    }

    fn holds(&self, path: &Utf8Path) -> bool {
        self.digest.is_some()
            && (self.is_untouched(path) || State::of(path, self.how).digest == self.digest)
    }

    fn is_untouched(&self, path: &Utf8Path) -> bool {
        self.stamp.is_some() && path.metadata().ok().as_ref().and_then(stamp) == self.stamp
    }
}

/// Of a file that the snapshot does not cover.
pub(crate) fn digest_of_file(path: &Utf8Path, how: Use) -> Digest {
    State::of(path, how).digest.unwrap_or_default()
}

/// The first name that the two do not have with the same digest.
fn first_difference<'m>(
    one: &'m BTreeMap<String, Digest>,
    other: &'m BTreeMap<String, Digest>,
) -> Option<&'m String> {
    one.keys().chain(other.keys()).find(|name| one.get(*name) != other.get(*name))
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
fn stamp(found: &Metadata) -> Option<(u64, u64)> {
    if found.is_file() { Some((found.len(), family::last_change(found))) } else { None }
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
