//! The first stage: one build with every mutant in it, and the tests that `cargo test` would run.
//! Where that cannot be had or is not wanted, a plain build shows which code is compiled.

mod arguments;
mod converge;
mod doctests;
mod errors;
mod gather;
mod members;
mod nextest;
pub(crate) mod plain;
pub(crate) mod recompile;
pub(crate) mod suite;
pub(crate) mod switched;
pub(crate) mod values;
pub(crate) mod variant;
mod wrappers;

use std::collections::{BTreeSet, HashSet};

use model::{Engine, Stage};
use mutator::MutantKey;

use self::switched::{Switched, Unblamed};
use crate::{
    cargo::{command::Cargo, features, presence::Presence},
    error::Error,
    job::Job,
    new_tests::NewTests,
    packages::{Packages, Wanted},
};

pub struct Build<'j> {
    pub(crate) cargo: Cargo<'j>,
    /// The files of the catalog whose mutants are to be switched in.
    files: HashSet<usize>,
    pub(crate) switched: Result<Switched<'j>, NotSwitched>,
    /// From a plain build, if there is no other.
    survey: Option<Presence>,
    pub(crate) notes: Vec<String>,
    pub(crate) other_dependents: Vec<String>,
}

pub(crate) enum NotSwitched {
    NotTried,
    /// With the first line of an error that no mutant could be blamed for.
    Failed(String),
}

pub fn build<'j>(job: &'j Job, wanted: Wanted) -> Result<Build<'j>, Error> {
    let is_switched = job.settings.engine == Engine::Switch || wanted.coverage_of.is_some();
    with_members_that_build(Build::begin(job, wanted, Packages::of(job, wanted))?, is_switched)
}

/// The test programs with these mutants switched in, for a caller that runs none of their tests.
pub fn without_tests<'j>(job: &'j Job, mutants: &[MutantKey]) -> Result<Build<'j>, Error> {
    let wanted = Wanted { mutants, coverage_of: None };
    let mut targets = BTreeSet::from_iter(job.settings.targets.arguments());
    targets.remove("--doc");
    if targets.is_empty() {
        targets.insert("--tests".into());
    }
    let only_tests = Some(NewTests { targets, names: HashSet::new() });
    let packages = Packages { only_tests, ..Packages::of(job, wanted) };
    with_members_that_build(Build::begin(job, wanted, packages)?, true)
}

fn with_members_that_build(mut build: Build, is_switched: bool) -> Result<Build, Error> {
    let job = build.job();
    loop {
        let failure = match build.compile(is_switched) {
            Err(failure @ Error::DoesNotBuild(_)) => failure,
            compiled => return compiled.map(|()| build),
        };
        let fewer = members::that_build(&build.cargo)?.ok_or(failure)?;
        for package in build.cargo.packages.beyond(&fewer) {
            let note = format!(
                "`{package}` and its tests were left out, since it does not build here with these options."
            );
            job.session.warn_once(note.clone());
            build.notes.push(note);
        }
        build.cargo = build.cargo.with(fewer);
    }
}

/// Of these tests alone. `None` if that fails.
pub(crate) fn for_new_tests<'j>(
    job: &'j Job,
    wanted: Wanted,
    new: NewTests,
) -> Result<Option<Build<'j>>, Error> {
    let packages = Packages { only_tests: Some(new), ..Packages::of(job, wanted) };
    let mut build = Build::begin(job, wanted, packages)?;
    build.switch(false)?;
    Ok(if build.switched.is_ok() { Some(build) } else { None })
}

impl<'j> Build<'j> {
    fn begin(job: &'j Job, wanted: Wanted, packages: Packages) -> Result<Build<'j>, Error> {
        let all = Cargo { job, sandbox: job.sandbox()?, packages: packages.into() };
        job.session.begin(Stage::Build, None);
        let cargo = all.with(features::without_those_that_add_features(&all)?);
        let files = wanted.mutants.iter().map(|key| key.file);
        Ok(Build {
            files: files.chain(wanted.coverage_of.into_iter().flatten().copied()).collect(),
            switched: Err(NotSwitched::NotTried),
            survey: None,
            notes: Vec::new(),
            other_dependents: all.packages.beyond(&cargo.packages),
            cargo,
        })
    }

    /// The dependents that need more features. Their tests are not in this build.
    pub fn other_dependents(&self) -> &[String] {
        &self.other_dependents
    }

    pub fn job(&self) -> &'j Job<'j> {
        self.cargo.job
    }

    /// `None` where every edit has to be tried to learn whether it is compiled.
    pub(crate) fn presence(&self) -> Option<&Presence> {
        self.survey.as_ref().or(self.switched.as_ref().ok().map(|it| &it.presence))
    }

    /// Whether it is the build with every mutant in it.
    pub fn is_switched(&self) -> bool {
        self.switched.is_ok()
    }

    pub(crate) fn take_switched(&mut self) -> Result<Switched<'j>, Error> {
        std::mem::replace(&mut self.switched, Err(NotSwitched::NotTried)).map_err(|why| {
            let why = if let NotSwitched::Failed(why) = why { why } else { String::new() };
            Error::SelfCheck(format!("the mutants cannot be compiled into one build: {why}"))
        })
    }

    pub(crate) fn is_surveyed(&self) -> bool {
        self.survey.is_some()
    }

    fn compile(&mut self, is_switched: bool) -> Result<(), Error> {
        if is_switched {
            self.switch(true)?;
        }
        if self.switched.is_ok() {
            return Ok(());
        } else if !self.job().settings.tries_every_edit {
            self.survey = plain::survey(&self.cargo)?;
        }
        if self.survey.is_none() {
            self.job().session.begin(Stage::PlainBuild, None);
            plain::build(&self.cargo, &self.job().plain_tree(0)?)?;
        }
        Ok(())
    }

    /// Makes the build with every mutant in it, anew. Rustdoc compiles one program for all doctests
    /// faster than many, but a few doctests need their own.
    pub(crate) fn switch(&mut self, may_merge_doctests: bool) -> Result<(), Error> {
        let job = self.job();
        let merges = may_merge_doctests
            && job.version.toolchain.can_merge_doctests()
            && job.settings.doctests;
        // The new tree takes the place of the old.
        self.switched = Err(NotSwitched::NotTried);
        let built = switched::build(&self.cargo, &self.files, merges)?;
        self.switched = built.map_err(|Unblamed(why)| NotSwitched::Failed(why));
        match &self.switched {
            Ok(switched) if merges && !switched.suite.broken.is_empty() => self.switch(false),
            _ => Ok(()),
        }
    }
}
