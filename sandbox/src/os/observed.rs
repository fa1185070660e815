//! What a command was seen to do.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    fs::{self, Metadata},
    net::SocketAddr,
    path::Path,
};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

/// What a command tried, whether or not that succeeded. Paths are absolute.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    /// Whether all of its reads are here. That has to be asked for, and not every system can tell.
    pub is_complete: bool,
    /// Opened or started, apart from those below.
    pub read: BTreeSet<Utf8PathBuf>,
    /// The programs among those.
    pub started: BTreeSet<Utf8PathBuf>,
    /// Source files and git's files that a build tool opened.
    pub compiled: BTreeSet<Utf8PathBuf>,
    /// Only asked about.
    pub looked_at: BTreeSet<Utf8PathBuf>,
    /// The outermost entries that it made.
    pub created: BTreeSet<Utf8PathBuf>,
    /// Entries that it did not make itself, and that it changes or removes.
    pub changed: BTreeSet<Utf8PathBuf>,
    pub left: Leftovers,
    /// Those of the entries that it made in which it lists a folder.
    pub(crate) listed: BTreeSet<Utf8PathBuf>,
    /// A digest of each of the changed entries as it was.
    pub(crate) before: BTreeMap<Utf8PathBuf, u64>,
    /// Addresses on this machine that it tried, and where nothing listens.
    pub unanswered: BTreeSet<Address>,
    /// Where something that it started still listens.
    pub(crate) listening: BTreeSet<Address>,
    pub(crate) refused: Refused,
    /// A run is ended at once if it wants one of these and does not have it.
    pub(crate) wants_to_be_alone: bool,
    pub(crate) wants_network: bool,
    /// It can open files and sockets in a way that cannot be watched.
    pub(crate) uses_io_uring: bool,
    /// A signal has ended a call that was held to be looked at, which it would not have ended otherwise.
    pub(crate) was_interrupted: bool,
}

/// What a later command would have found, had the sandbox not undone it: a digest of each file that
/// the run wrote, and `None` for each that it removed. A folder has the digest 0.
pub type Leftovers = BTreeMap<Utf8PathBuf, Option<u64>>;

/// A large file is known by its size and its mode.
pub(crate) fn leftover_digest(path: &Path, found: &Metadata) -> u64 {
    const LARGEST_READ: u64 = 256 << 10;
    if found.is_dir() {
        return 0;
    }
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{} {:?}", found.len(), found.permissions()).as_bytes());
    if found.is_file() && found.len() <= LARGEST_READ {
        hasher.update(&fs::read(path).unwrap_or_default());
    }
    hasher.finalize().as_bytes().first_chunk().map_or(1, |bytes| u64::from_le_bytes(*bytes) | 1)
}

/// What the boundary kept a run from. Some of it would have failed without one too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Refused {
    pub creations: BTreeSet<Utf8PathBuf>,
    pub changes: BTreeSet<Utf8PathBuf>,
    pub connections: BTreeSet<(Address, Transport)>,
    /// A connection failed, and where it led could not be seen.
    pub has_unknown_connection: bool,
    /// The ids of processes that are not its own, and that it has tried to signal or adjust.
    pub processes: BTreeSet<i32>,
    /// It has asked for another program's queue, semaphore or shared memory.
    pub has_shared_object: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Address {
    Ip(SocketAddr),
    Path(Utf8PathBuf),
    /// A Unix socket with a name and no file.
    Abstract(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Transport {
    Stream,
    Datagram,
}

/// As the user would name it.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Address::Ip(address) => address.fmt(f),
            Address::Path(path) => path.fmt(f),
            Address::Abstract(name) => write!(f, "@{name}"),
        }
    }
}

impl Observed {
    /// As if the run had not written to this file.
    pub(crate) fn forget_write(&mut self, path: &Utf8Path) {
        self.changed.remove(path);
        self.left.remove(path);
    }

    /// Names what lies below `from` as if it lay below `to`.
    pub(crate) fn rename(&mut self, from: &Utf8Path, to: &Utf8Path) {
        let moved = |path: Utf8PathBuf| match path.strip_prefix(from) {
            Ok(below) => to.components().chain(below.components()).collect(),
            Err(_) => path,
        };
        let Observed { read, started, looked_at, created, changed, .. } = self;
        for paths in [read, started, looked_at, created, changed] {
            *paths = std::mem::take(paths).into_iter().map(moved).collect();
        }
        let left = std::mem::take(&mut self.left).into_iter();
        self.left = left.map(|(path, digest)| (moved(path), digest)).collect();
    }
}
