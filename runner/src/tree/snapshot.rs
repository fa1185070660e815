//! The user's files as they were at one moment.

use std::{
    collections::BTreeMap,
    fs::{self, Metadata},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::{real_path, with_slashes};
use rayon::prelude::*;

use super::git;
use crate::{files::walk, os::family, project::Project, shim::role::Role};

/// A larger file is known by its size and time, and is not read.
const LARGE: u64 = 1 << 20;
/// How many bytes of the newest files are held in memory.
const MOST_HELD: u64 = 64 << 20;
/// Big, and of other languages' making: linked to, and not copied.
pub const FOREIGN_FOLDERS: [&str; 5] = ["node_modules", ".venv", ".direnv", ".hg", ".jj"];

pub(crate) struct Snapshot {
    /// By path below the workspace root.
    pub entries: BTreeMap<PathBuf, Entry>,
    /// The mode and contents of files, by the same paths. An editor or a log may change the real
    /// ones before the last tree is made.
    pub(super) held: BTreeMap<PathBuf, (u32, Vec<u8>)>,
    pub(super) build_scripts: Vec<Utf8PathBuf>,
    /// The top of the git repository, if there is one.
    pub repository: Option<Utf8PathBuf>,
    git_folders: OnceLock<Option<[Utf8PathBuf; 2]>>,
    /// The folder that a scratch tree stands in for: above all that manifests and links name.
    pub top: Utf8PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    Folder,
    File { digest: blake3::Hash, executable: bool },
    Link(PathBuf),
}

impl Snapshot {
    /// From the workspace's `root`. `None` for a file that no commit could hold.
    pub fn name_of(&self, real: &Utf8Path, root: &Utf8Path) -> Option<String> {
        let top = self.repository.as_deref().unwrap_or(root);
        let (below, prefix) = (real.strip_prefix(top).ok()?, root.strip_prefix(top).ok()?);
        let name = match below.strip_prefix(prefix) {
            Ok(name) => with_slashes(name),
            Err(_) => "../".repeat(prefix.iter().count()) + &with_slashes(below),
        };
        (!name.starts_with("target/") && !below.starts_with(".git")).then_some(name)
    }

    /// `left_out` are files and folders that the tool itself writes.
    pub fn take(project: &Project, left_out: &[Utf8PathBuf]) -> Snapshot {
        let root = &project.root;
        let mut left_out: Vec<PathBuf> = left_out.iter().map(|path| path.into()).collect();
        left_out.extend([project.target_directory.clone().into(), root.join("target").into()]);
        let repository = root.ancestors().find(|folder| folder.join(".git").exists());
        let mut outside = project.outside_folders();
        let Listing { entries, held } = read_tree(root, &left_out);

        for (link, entry) in &entries {
            let Entry::Link(to) = entry else { continue };
            let end = real_path(root.as_std_path().join(link)).ok();
            let Some(end) = end.filter(|end| !end.starts_with(root)) else { continue };
            if to.is_relative() || end.extension() == Some("rs") {
                outside.insert(end);
            }
        }
        let holds_all = |folder: &&Utf8Path| {
            repository.is_none_or(|repository| repository.starts_with(folder))
                && outside.iter().all(|other| other.starts_with(folder))
        };
        let common = root.ancestors().find(holds_all).unwrap_or(root);
        Snapshot {
            entries,
            held,
            build_scripts: project.build_scripts(),
            git_folders: OnceLock::new(),
            repository: repository.map(Utf8Path::to_owned),
            top: common.parent().unwrap_or(common).to_owned(),
        }
    }

    pub(super) fn git_folders(&self) -> Option<&[Utf8PathBuf; 2]> {
        self.git_folders.get_or_init(|| git::folders_of(self.repository.as_ref()?)).as_ref()
    }
}

/// Whether cargo or this tool builds there. The tag alone may also mark a test's data.
pub fn is_build_folder(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).symlink_metadata().is_ok();
    let shim = format!("bin/{}", Role::Rustc.file_name());
    let signs = [".rustc_info.json", "debug/.cargo-lock", "release/.cargo-lock", &shim];
    has("CACHEDIR.TAG") && signs.into_iter().any(has)
}

/// Whether a file is known by its size and time.
pub(super) fn is_large(path: &Path, metadata: &Metadata) -> bool {
    metadata.len() > LARGE && path.extension().is_none_or(|kind| kind != "rs")
}

/// What is at `path`. `None` for what cannot be read or copied, such as a socket.
pub(super) fn read_entry(path: &Path, metadata: &Metadata) -> Option<Entry> {
    if metadata.is_symlink() {
        return fs::read_link(path).ok().map(Entry::Link);
    }
    if !metadata.is_file() {
        return metadata.is_dir().then_some(Entry::Folder);
    }
    let digest = if is_large(path, metadata) {
        let known = (metadata.len(), metadata.modified().ok());
        blake3::hash(format!("{known:?}").as_bytes())
    } else {
        blake3::hash(&fs::read(path).ok()?)
    };
    Some(file_entry(digest, metadata))
}

fn file_entry(digest: blake3::Hash, metadata: &Metadata) -> Entry {
    Entry::File { digest, executable: family::mode(metadata) & 0o100 != 0 }
}

#[derive(Default)]
struct Listing {
    entries: BTreeMap<PathBuf, Entry>,
    held: BTreeMap<PathBuf, (u32, Vec<u8>)>,
}

fn read_tree(root: &Utf8Path, left_out: &[PathBuf]) -> Listing {
    let mut room = MOST_HELD;
    let mut found = Vec::new();
    let mut foreign = Vec::new();
    walk(root.as_std_path(), |path, metadata| {
        let name = path.file_name().unwrap_or_default();
        if name == ".git" || left_out.iter().any(|other| other == path) {
            false
        } else if metadata.is_dir() && FOREIGN_FOLDERS.iter().any(|other| name == *other) {
            foreign.push((path.to_owned(), Entry::Link(path.to_owned()), None));
            false
        } else if metadata.is_dir() && is_build_folder(path) {
            false
        } else {
            found.push((path.to_owned(), metadata.clone()));
            true
        }
    });
    found.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
    let mut fits = |path: &Path, metadata: &Metadata| {
        let fits = metadata.is_file() && !is_large(path, metadata) && metadata.len() < room;
        room -= if fits { metadata.len() } else { 0 };
        fits
    };
    let found: Vec<_> =
        found.iter().map(|(path, found)| (path, found, fits(path, found))).collect();
    let read = |(path, metadata, is_held): (&PathBuf, &Metadata, bool)| {
        if !is_held {
            return Some((path.clone(), read_entry(path, metadata)?, None));
        }
        let contents = fs::read(path).ok()?;
        let entry = file_entry(blake3::hash(&contents), metadata);
        Some((path.clone(), entry, Some((family::mode(metadata), contents))))
    };
    let read: Vec<_> = found.into_par_iter().filter_map(read).collect();
    let mut listing = Listing::default();
    for (path, entry, held) in read.into_iter().chain(foreign) {
        let below = path.strip_prefix(root).unwrap_or(&path);
        listing.held.extend(held.map(|held| (below.to_owned(), held)));
        listing.entries.insert(below.to_owned(), entry);
    }
    listing
}
