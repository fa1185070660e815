//! What one run leaves for the next. A cache may change the time taken, and never a verdict, so
//! every entry carries the digest of what it depends on.

pub(crate) mod digest;
pub(crate) mod hints;
pub(crate) mod inputs;
pub(crate) mod journal;
pub(crate) mod keys;
pub(crate) mod results;
mod store;
mod variables;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

pub(crate) use self::store::Part;
use self::{inputs::Inputs, keys::Keys, store::Store};
use crate::error::Error;

pub(crate) struct Cache {
    /// The job's.
    pub name: String,
    pub keys: Keys,
    pub inputs: Inputs,
    store: Arc<Store>,
    folder: Utf8PathBuf,
}

impl Cache {
    /// It also gives what has changed outside the workspace since the last run, if that voids its verdicts.
    pub fn open(state: &Utf8Path, name: &str, keys: Keys) -> (Cache, Option<String>) {
        let folder = state.join("cache");
        let store = Arc::new(Store::open(folder.join(name)));
        let (inputs, change) = Inputs::load(Arc::clone(&store), &keys.surroundings);
        inputs.name_variables(keys.variable_words.iter().cloned());
        (Cache { name: name.to_owned(), keys, inputs, store, folder }, change)
    }

    /// Where the job's build leaves what the tests need.
    pub fn captures(&self) -> Utf8PathBuf {
        self.folder.join(format!("{}-captures", self.name))
    }

    pub fn keep(&self, part: &impl Part) -> Result<(), Error> {
        self.store.add(part)
    }

    pub fn recall<P: Part>(&self) -> Option<P> {
        self.store.latest()
    }

    pub fn is_source(&self, real: &Utf8Path) -> bool {
        self.keys.sources.contains(real)
    }

    /// Changes with anything at all that a verdict can depend on.
    pub fn whole(&self) -> model::Digest {
        digest::sum([self.keys.workspace, self.inputs.epoch()])
    }
}
