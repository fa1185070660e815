//! Which members of the workspace a job builds, and whose tests judge its mutants.

use std::collections::BTreeSet;

use model::Engine;
use mutator::MutantKey;

use crate::{job::Job, new_tests::NewTests};

/// What a build is for.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'w> {
    pub mutants: &'w [MutantKey],
    /// Files of the catalog whose mutants are all switched in too. `Some` also asks for the coverage
    /// of every test, whatever the engine.
    pub coverage_of: Option<&'w [usize]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Packages {
    /// It does not depend on the mutants, so neither do the features.
    pub built: BTreeSet<String>,
    /// Those of them whose tests can notice one of the mutants.
    pub tested: BTreeSet<String>,
    /// Those of them that the user did not ask for, and that the job can do without.
    pub optional: BTreeSet<String>,
    /// `Some` if no other test is to be built or run.
    pub only_tests: Option<NewTests>,
}

impl Packages {
    pub fn of(job: &Job, wanted: Wanted) -> Packages {
        let (project, named) = (job.version.project, &job.settings.test_packages);
        let asked_for: BTreeSet<String> =
            job.version.packages.iter().chain(named).cloned().collect();
        let mut built = asked_for.clone();
        if named.is_empty() {
            built = project.with_dependents(built);
            built.extend(may_start_programs_of(job, &built));
        }
        let mutated =
            wanted.mutants.iter().map(|key| job.version.catalog.get(*key).0.package.clone());
        let mut tested = project.testing(mutated.collect::<BTreeSet<_>>());
        if wanted.coverage_of.is_some() || job.settings.engine == Engine::Rebuild {
            tested = built.clone();
        }
        tested.retain(|it| built.contains(it) && (named.is_empty() || named.contains(it)));
        let is_optional = |package: &&String| {
            !asked_for.contains(*package)
                || (!job.settings.names_packages && project.is_kept_out_by_default(package))
        };
        let optional = built.iter().filter(is_optional).cloned().collect();
        Packages { built, tested, optional, only_tests: None }
    }

    /// Those that `fewer` lacks.
    pub fn beyond(&self, fewer: &Packages) -> Vec<String> {
        self.built.difference(&fewer.built).cloned().collect()
    }

    /// Only those that the job cannot do without, and `others`.
    pub fn required_and(&self, others: &BTreeSet<String>) -> Packages {
        let mut fewer = self.clone();
        for list in [&mut fewer.built, &mut fewer.tested, &mut fewer.optional] {
            list.retain(|package| !self.optional.contains(package) || others.contains(package));
        }
        fewer
    }

    /// Adds the optional members one by one, and leaves out each with which the set no longer
    /// `fits`.
    pub fn narrowed<E>(
        &self,
        mut fits: impl FnMut(Packages) -> Result<bool, E>,
    ) -> Result<Packages, E> {
        let mut kept = BTreeSet::new();
        for package in &self.optional {
            kept.insert(package.clone());
            if !fits(self.required_and(&kept))? {
                kept.remove(package);
            }
        }
        Ok(self.required_and(&kept))
    }
}

/// The other members whose code has the name of one of these members' programs in a string. End-to-
/// end tests cannot depend on a package with no library.
fn may_start_programs_of(job: &Job, packages: &BTreeSet<String>) -> BTreeSet<String> {
    let programs = packages.iter().flat_map(|package| job.version.project.programs_of(package));
    let spellings: Vec<String> =
        programs.flat_map(|name| [format!("\"{name}\""), format!("/{name}\"")]).collect();
    let others = job.version.catalog.files.iter().filter(|file| !packages.contains(&file.package));
    let naming = others.filter(|file| spellings.iter().any(|name| file.text.contains(name)));
    naming.map(|file| file.package.clone()).collect()
}

#[test]
fn only_the_members_that_do_not_fit_are_left_out() {
    let set = |names: &[&str]| names.iter().map(ToString::to_string).collect::<BTreeSet<_>>();
    let (built, optional) = (set(&["app", "core", "web"]), set(&["app", "web"]));
    let all = Packages { tested: built.clone(), built, optional, only_tests: None };
    let fewer = all.narrowed(|tried| Ok::<_, ()>(!tried.built.contains("app"))).unwrap();
    assert_eq!(all.beyond(&fewer), ["app"]);
    assert_eq!((fewer.built, fewer.tested), (set(&["core", "web"]), set(&["core", "web"])));
}
