//! One version of the project with one set of options, and what earlier runs know of it.

use std::collections::{HashMap, HashSet};

use cargo_metadata::Artifact;
use mutator::{Catalog, MutantKey};
use sandbox::{Capacity, Sandbox, Tree};

use crate::{
    behaviour::Behaviour,
    cache::{Cache, keys::Keys, results},
    error::Error,
    project::Project,
    session::Session,
    settings::Settings,
    snapshot::Snapshot,
    toolchain::Toolchain,
    verdicts::Verdicts,
};

/// The working tree, or the project as it was at another commit.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub project: &'a Project,
    pub toolchain: &'a Toolchain,
    pub catalog: &'a Catalog,
    /// The members that the user chose. They and their dependents are built.
    pub packages: &'a [String],
    /// It is another commit, whose failing tests are set aside and do not end the run.
    pub is_base: bool,
}

pub struct Job<'a> {
    pub session: &'a Session,
    pub version: Version<'a>,
    pub(crate) settings: Settings,
    pub(crate) snapshot: Snapshot,
    pub(crate) cache: Cache,
    /// See [`Job::borrowing_from`].
    pub(crate) lender: Option<String>,
}

impl<'a> Job<'a> {
    /// `name` keeps its builds and its caches apart from those of the session's other jobs.
    pub fn open(
        session: &'a Session,
        version: Version<'a>,
        settings: Settings,
        name: &str,
    ) -> Job<'a> {
        let Version { project, toolchain, catalog, packages, .. } = version;
        let snapshot = Snapshot::take(project, &settings.own_files);
        let keys = Keys::new((toolchain, catalog, packages), &settings, &snapshot);
        let (cache, change) = Cache::open(&session.state, name, keys);
        if let Some(change) = change
            && !settings.fresh
        {
            session.note_once(format!("earlier verdicts are not used, since {change}"));
        }
        Job { session, version, settings, snapshot, cache, lender: None }
    }

    /// Lets it use what the job of that name has found, for the tests that are the same in both.
    pub fn borrowing_from(self, name: &str) -> Job<'a> {
        Job { lender: Some(name.to_owned()), ..self }
    }

    /// The verdicts, if they need no run: all are skipped, or nothing has changed since the last.
    pub fn known_verdicts(&self, mutants: &[MutantKey]) -> Option<Verdicts> {
        let verdicts = Verdicts::pending(self.version.catalog, mutants);
        if verdicts.open().next().is_none() {
            Some(verdicts)
        } else if self.settings.fresh {
            None
        } else {
            results::recall(&self.cache, self.version.catalog, verdicts)
        }
    }

    /// The ids of the last run's survivors, if nothing has changed since.
    pub fn known_survivors(&self) -> HashSet<String> {
        if self.settings.fresh { HashSet::new() } else { results::survivors(&self.cache) }
    }

    /// What [`Recording::behaviour`](crate::Recording::behaviour) gave for these files, if nothing
    /// has changed since.
    pub fn known_behaviour(&self, files: &[usize]) -> Option<Behaviour> {
        if self.settings.fresh { None } else { results::recall_behaviour(&self.cache, files) }
    }

    /// By id, whether a survivor has been proved equivalent, if nothing has changed since that was tried.
    pub fn known_proofs(&self) -> HashMap<String, bool> {
        if self.settings.fresh { HashMap::new() } else { results::recall_proofs(&self.cache) }
    }

    pub fn keep_proofs(&self, all: HashMap<String, bool>) -> Result<(), Error> {
        results::keep_proofs(&self.cache, all)
    }

    /// The name of the member that it was built from.
    pub(crate) fn member_of(&self, tree: &Tree, artifact: &Artifact) -> Option<&'a str> {
        let project = self.version.project;
        project
            .member_with(&project.root.join(artifact.manifest_path.strip_prefix(&tree.root).ok()?))
    }

    pub(crate) fn sandbox(&self) -> Result<&'a Sandbox, Error> {
        self.session.sandbox(&self.settings, self.version.toolchain, &self.version.project.root)
    }

    pub(crate) fn capacity(&self) -> Result<Capacity, Error> {
        Ok(self.sandbox()?.capacity(self.settings.jobs, self.settings.is_serial))
    }
}
