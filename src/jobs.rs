//! The runner's jobs for one version: one for each feature set, and one for its other dependents.

use std::cell::OnceCell;

use runner::{Error, Job, Settings, Version};

use crate::{config::BASELINE, feature_sets::set::FeatureSet, invocation::Invocation};

/// How many feature sets a pre-merge check adds by itself.
pub const MOST_ADDED_SETS: usize = 4;

pub struct AllJobs<'a> {
    pub invocation: &'a Invocation<'a>,
    pub version: Version<'a>,
    pub configured: Vec<Jobs<'a>>,
    added: [OnceCell<Jobs<'a>>; MOST_ADDED_SETS],
}

/// The jobs of one feature set.
pub struct Jobs<'a> {
    pub invocation: &'a Invocation<'a>,
    version: Version<'a>,
    settings: Settings,
    own: OnceCell<Job<'a>>,
    with_other_dependents: OnceCell<Job<'a>>,
    /// `None` if the run has no feature sets.
    set: Option<FeatureSet>,
}

impl<'a> AllJobs<'a> {
    pub fn new(
        invocation: &'a Invocation,
        version: Version<'a>,
        settings: &Settings,
    ) -> AllJobs<'a> {
        let jobs =
            |set: Option<&FeatureSet>| Jobs::new(invocation, version, settings, set.cloned());
        let configured = match &invocation.workspace.config.feature_sets[..] {
            [] => vec![jobs(None)],
            sets => sets.iter().map(Some).map(jobs).collect(),
        };
        AllJobs { invocation, version, configured, added: Default::default() }
    }

    /// `None` if it has that set already, or has no more room.
    pub fn add(&self, set: FeatureSet) -> Option<&Jobs<'a>> {
        let mut all = self.configured.iter().chain(self.added.iter().filter_map(OnceCell::get));
        if all.any(|jobs| jobs.set() == Some(&set)) {
            return None;
        }
        let (free, settings) =
            (self.added.iter().find(|it| it.get().is_none())?, &self.invocation.settings);
        Some(free.get_or_init(|| Jobs::new(self.invocation, self.version, settings, Some(set))))
    }
}

impl<'a> Jobs<'a> {
    fn new(
        invocation: &'a Invocation,
        version: Version<'a>,
        settings: &Settings,
        set: Option<FeatureSet>,
    ) -> Jobs<'a> {
        let mut settings = settings.clone();
        settings.own_files.push(version.project.root.join(BASELINE));
        if let Some(set) = &set {
            settings.cargo = set.added_to(&settings.cargo);
        }
        let (own, with_other_dependents) = Default::default();
        Jobs { invocation, version, settings, own, with_other_dependents, set }
    }

    /// With the features that cargo gives the chosen packages.
    pub fn own(&self) -> Result<&Job<'a>, Error> {
        self.open(&self.own, "", || {
            if let Some(set) = &self.set {
                self.invocation.progress.begin_job(&set.label());
            }
            self.settings.clone()
        })
    }

    /// `None` if the first build has left no dependent out.
    pub fn with(&self, other_dependents: &[String]) -> Result<Option<&Job<'a>>, Error> {
        if other_dependents.is_empty() {
            return Ok(None);
        }
        let job = self.open(&self.with_other_dependents, "-dependents", || {
            let label =
                format!("more features, for the tests of `{}`", other_dependents.join("`, `"));
            self.invocation.progress.begin_job(&label);
            Settings { unifies_features: true, ..self.settings.clone() }
        });
        job.map(Some)
    }

    pub fn set(&self) -> Option<&FeatureSet> {
        self.set.as_ref()
    }

    pub fn label(&self) -> String {
        self.set().map(FeatureSet::label).unwrap_or_default()
    }

    fn open<'s>(
        &self,
        job: &'s OnceCell<Job<'a>>,
        suffix: &str,
        begin: impl FnOnce() -> Settings,
    ) -> Result<&'s Job<'a>, Error> {
        let session = self.invocation.session()?;
        let of_set = |set: &FeatureSet| {
            format!("-{}", &blake3::hash(set.to_string().as_bytes()).to_hex()[..8])
        };
        let name =
            |side: &str| format!("{side}{}{suffix}", self.set().map(of_set).unwrap_or_default());
        Ok(job.get_or_init(|| {
            let open = |side| Job::open(session, self.version, begin(), &name(side));
            if self.version.is_base {
                open("base").borrowing_from(&name("head"))
            } else {
                let job = open("head");
                if let Some(build) = &self.invocation.prepared_build {
                    runner::start_from(build, &job);
                }
                job
            }
        }))
    }
}
