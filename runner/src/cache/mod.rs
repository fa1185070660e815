//! What one run leaves for the next. A cache may change the time taken, and never a verdict, so
//! every entry carries the digest of what it depends on, and a checksum of its own.

pub(crate) mod hints;
pub(crate) mod inputs;
pub(crate) mod journal;
pub(crate) mod keys;
mod large;
pub(crate) mod results;
pub(crate) mod store;

use camino::Utf8PathBuf;

use self::{inputs::Inputs, keys::Keys, large::LargeFiles};
use crate::{job::Job, packages::Packages, session::Session, tree::snapshot::Snapshot};

pub(crate) struct Cache {
    pub keys: Keys,
    pub inputs: Inputs,
    /// The start of the path of each of the job's files.
    stem: Utf8PathBuf,
    /// Written back when the job ends.
    _large: LargeFiles,
}

impl Cache {
    pub fn open(session: &Session, job: &Job, snapshot: &Snapshot, packages: &Packages) -> Cache {
        let stem = session.state.join("cache").join(job.name);
        // The lock file and the configuration stand for what is in cargo's home.
        let no_inputs =
            [&session.state, &session.temporary].into_iter().chain(&job.toolchain.cargo_home);
        let inputs = Inputs::load(format!("{stem}-inputs").into(), no_inputs.cloned().collect());
        let mut large = LargeFiles::take(format!("{stem}-large").into());
        let keys = Keys::new(job, snapshot, packages, inputs.epoch(), &mut large);
        Cache { keys, inputs, stem, _large: large }
    }

    /// Where the job keeps a file or folder from one run to the next.
    pub fn path(&self, name: &str) -> Utf8PathBuf {
        format!("{}-{name}", self.stem).into()
    }
}
