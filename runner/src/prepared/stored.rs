//! The index of a file of prepared builds.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use model::Digest;
use serde::{Deserialize, Serialize};

use super::archive::Entries;
use crate::{
    cache::{digest::of_sources, hints::Hints, inputs::Lists},
    job::Job,
};

/// The folder of the runtime, which the programs of a build are linked with.
pub(super) const RUNTIME: &str = "runtime";

/// By the job's name.
pub(super) type Index = BTreeMap<String, Build>;

#[derive(Serialize, Deserialize)]
pub(super) struct Build {
    pub origin: Origin,
    pub inputs: Lists,
    pub hints: Hints,
    /// By path below the state folder.
    pub folders: BTreeMap<Utf8PathBuf, Entries>,
}

/// What a build was made from, apart from its `inputs`.
#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    /// The workspace's and the state's. Programs have both compiled in.
    paths: [Utf8PathBuf; 2],
    sources: Digest,
    terms: Digest,
}

impl Origin {
    pub fn of(job: &Job) -> Origin {
        Origin {
            paths: [job.version.project.root.clone(), job.session.state.clone()],
            sources: of_sources(job.version.catalog),
            terms: job.cache.keys.terms,
        }
    }
}

impl Build {
    /// Why the job cannot start from it, if it cannot.
    pub fn misfit(&self, job: &Job) -> Option<String> {
        let (then, now) = (&self.origin, Origin::of(job));
        if let Some((path, _)) = then.paths.iter().zip(&now.paths).find(|(a, b)| a != b) {
            Some(format!("it was made in {path}"))
        } else if then.sources != now.sources {
            Some("the sources have changed".to_owned())
        } else if let Some(change) = job.cache.inputs.change_since(&self.inputs) {
            Some(change)
        } else if then.terms != now.terms {
            Some("the options have changed".to_owned())
        } else {
            None
        }
    }
}
