//! The second stage: each test runs with no mutant. That shows what it reaches, what it needs of the
//! sandbox, and whether it can judge at all.

mod batches;
mod behaviour;
pub(crate) mod coverage;
mod groups;
pub(crate) mod leftovers;
mod own_builds;
mod real_path;
pub(crate) mod recorded;
mod recorder;
mod single;
pub(crate) mod worker;

use std::{collections::HashSet, sync::OnceLock, time::Duration};

use model::{Engine, Stage, TestName};
use mutator::MutantKey;
use sandbox::{Access, Level};

use self::{coverage::Coverage, recorded::Recorded, recorder::Record};
use crate::{
    behaviour::Behaviour,
    build::{
        Build, NotSwitched,
        suite::{Kind, Program},
        switched::Switched,
        variant::Variant,
    },
    cache::{journal::Journal, results},
    error::Error,
    job::{Job, Version},
    new_tests,
    policy::{
        runs::TestId,
        stability::{Health, Stability},
    },
    rebuild::{Rebuilder, Single, pins, terms::UnmutatedRun},
    stack::Stack,
    withheld::{self, Withheld},
    wording::excerpt,
};

pub struct Recording<'j> {
    /// For the mutants that need a build of their own. It goes before the build does.
    pub(crate) rebuilder: Rebuilder<'j>,
    pub build: Build<'j>,
    /// `None` if there is no build with every mutant in it.
    pub(crate) coverage: Option<Coverage<'j>>,
    /// Once it has been tried: the optimised build, with the tests that do there what they did here.
    pub(crate) optimised: OnceLock<Option<(Variant, HashSet<TestId>)>>,
    pub(crate) withheld: Vec<Withheld>,
    pub(crate) health: Health,
    pub(crate) journal: Journal<'j>,
}

pub fn record(mut build: Build) -> Result<Recording, Error> {
    let (job, rebuilder) = (build.job(), Rebuilder::new(&build.cargo)?);
    let (mut health, mut plain_run) = (Health::default(), None);
    if matches!(build.switched, Err(NotSwitched::NotTried)) {
        plain_run = plain_run_if_enough(&build, &rebuilder, &health)?;
        if plain_run.is_none() {
            health = Health::default();
            job.session.begin(Stage::Build, None);
            match build.switch(true) {
                Err(Error::SelfCheck(why)) => build.switched = Err(NotSwitched::Failed(why)),
                built => built?,
            }
        }
    }
    let mut record = record_switched(&mut build)?;
    let withheld = record.as_mut().map(|it| std::mem::take(&mut it.withheld)).unwrap_or_default();
    for test in record.iter().flat_map(|it| &it.tests) {
        let id = health.add_recorded(&test.test.name, test.stability);
        if test.is_seeded {
            health.note_seeded(id);
        }
    }
    withheld
        .iter()
        .for_each(|test| health.set_aside(health.named(&test.name), Stability::Withheld));
    if !withheld.is_empty() && !job.version.is_base {
        job.session.warn_once(withheld::warning(&withheld, &job.settings.services));
    }
    let is_whole = build.cargo.packages.only_tests.is_none();
    if is_whole {
        new_tests::note_recorded(job)?;
    }
    if !is_whole {
        tracing::debug!("only new tests were recorded, so no mutant will be rebuilt");
    } else if let Some(run) = plain_run {
        rebuilder.rely_on(run, &health);
    } else if let Some((switched, record)) = build.switched.as_ref().ok().zip(record.as_ref()) {
        learn_of_plain_run(job, (switched, record), &rebuilder, &health, &withheld)?;
    } else if !job.version.is_base {
        rebuilder.rely_on(rebuilder.prove(&health, &withheld)?, &health);
    }
    if let (Err(NotSwitched::Failed(why)), Engine::Switch) = (&build.switched, job.settings.engine)
    {
        build
            .notes
            .push(format!("The build with every mutant failed ({why}), so each was rebuilt."));
    }
    let coverage = build
        .switched
        .as_ref()
        .ok()
        .zip(record)
        .map(|(it, record)| Coverage::new(job, it, record, &withheld));
    let journal =
        Journal::open(&job.cache, job.version.catalog, job.settings.fresh, job.lender.as_deref())?;
    journal.heed(&health)?;
    let optimised = OnceLock::new();
    Ok(Recording { rebuilder, build, coverage, optimised, withheld, health, journal })
}

/// The rebuild engine needs only a plain `cargo test` that passes. `None` if each test has to be
/// looked at on its own, to learn whether the sandbox or the copy is in its way.
fn plain_run_if_enough(
    build: &Build,
    rebuilder: &Rebuilder,
    health: &Health,
) -> Result<Option<UnmutatedRun>, Error> {
    let level = build.cargo.sandbox.level();
    if level == Level::Confined {
        return Ok(None);
    }
    match rebuilder.prove(health, &[]) {
        Ok(run) if run.refused.is_empty() => Ok(Some(run)),
        Err(Error::TestsFail { .. }) if level != Level::None => Ok(None),
        other => other.map(|_| None),
    }
}

fn record_switched(build: &mut Build) -> Result<Option<Record>, Error> {
    let job = build.job();
    let Ok(switched) = &build.switched else { return Ok(None) };
    let record = recorder::record(&build.cargo, switched)?;
    let mut failing = record.failing.iter().map(|test| switched.suite.programs[test.program].kind);
    if switched.merges_doctests && failing.any(|kind| matches!(kind, Kind::Doctest { .. })) {
        job.session.begin(Stage::Build, None);
        build.switch(false)?;
        return record_switched(build);
    }
    job.add_held_files(&switched.tree)?;
    Ok(Some(record))
}

/// A rebuild has to know how plain `cargo test` does with no mutant. Mostly the record shows that.
fn learn_of_plain_run(
    job: &Job,
    (switched, record): (&Switched, &Record),
    rebuilder: &Rebuilder,
    health: &Health,
    withheld: &[Withheld],
) -> Result<(), Error> {
    let all_pass = record.failing.is_empty() && switched.suite.broken.is_empty();
    // Their builds are kept here, so the record does not show how long those take after an edit.
    let runs_cargo = switched.suite.programs.iter().any(Program::runs_cargo);
    if !all_pass && !job.version.is_base {
        // The plain build takes a while, and a test that is being written often just fails.
        if let Some((test, output)) = record.failing.first().zip(record.first_failure.as_ref()) {
            let output = excerpt(&switched.tree.as_the_user_sees(output));
            let said = output.map(|text| format!(":\n{}", text.trim_end())).unwrap_or_default();
            job.session.warn_once(format!(
                "`{}` fails with no mutant on, so it is tried in a plain build{said}",
                test.name
            ));
        }
        rebuilder.rely_on(rebuilder.prove(health, withheld)?, health);
    } else if !job.version.is_base && !fit_the_usual_stack(job, (switched, record), rebuilder)? {
        rebuilder.rely_on(rebuilder.prove(health, withheld)?, health);
    } else if all_pass
        && !runs_cargo
        && job.settings.engine == Engine::Switch
        && !pins::may_exist(job)
    {
        let singles = record.tests.iter().filter(|it| !it.test.is_group());
        let doctests =
            switched.suite.programs.iter().filter(|it| matches!(it.kind, Kind::Doctest { .. }));
        // Each is compiled again for every mutant.
        let doctest_time = (Duration::from_millis(300) + switched.built.finished.elapsed / 20)
            * doctests.count() as u32;
        let run = UnmutatedRun {
            access: record
                .tests
                .iter()
                .filter_map(|it| it.access.as_ref())
                .fold(Access::LEAST, Access::joined),
            elapsed: singles.map(|test| test.elapsed).sum::<Duration>() + doctest_time,
            peak_memory: record.tests.iter().map(|test| test.peak_memory).max().unwrap_or(0),
            ..UnmutatedRun::without(job, withheld)
        };
        rebuilder.rely_on(run, health);
    }
    Ok(())
}

/// Whether the tests that need more stack among guards do without it in a plain build.
fn fit_the_usual_stack(
    job: &Job,
    (switched, record): (&Switched, &Record),
    rebuilder: &Rebuilder,
) -> Result<bool, Error> {
    let deep =
        record.tests.iter().filter(|it| it.test.stack != Stack::USUAL && !it.test.is_group());
    let deep = Vec::from_iter(deep.map(|Recorded { test, access, .. }| Single {
        name: &test.name,
        access: access.as_ref().unwrap_or(const { &Access::LEAST }),
        selection: switched.selection_of(job, test.program),
    }));
    Ok(deep.is_empty() || rebuilder.pass_alone(&deep)?)
}

impl<'j> Recording<'j> {
    /// What the tests do with no mutant. `files` are those that [`Wanted::coverage_of`] named. `None`
    /// if the build with every mutant has failed.
    ///
    /// [`Wanted::coverage_of`]: crate::Wanted::coverage_of
    pub fn behaviour(&self, files: &[usize]) -> Result<Option<Behaviour>, Error> {
        let Some((switched, coverage)) = self.switched() else { return Ok(None) };
        let behaviour = Behaviour {
            other_dependents: self.build.other_dependents.clone(),
            ..behaviour::of(self.job(), switched, coverage, &self.health)
        };
        results::keep_behaviour(&self.job().cache, files, behaviour).map(Some)
    }

    /// The names of the tests that can judge on their own.
    pub fn tests(&self) -> impl Iterator<Item = &TestName> {
        let all = self.coverage.iter().flat_map(|it| it.tests()).map(|(_, it)| &it.test);
        all.filter(|test| !test.is_group()).map(|test| &test.name)
    }

    pub fn other_dependents(&self) -> &[String] {
        self.build.other_dependents()
    }

    pub(crate) fn job(&self) -> &'j Job<'j> {
        self.build.job()
    }

    pub(crate) fn switched(&self) -> Option<(&Switched<'j>, &Coverage<'j>)> {
        self.build.switched.as_ref().ok().zip(self.coverage.as_ref())
    }

    /// A withheld test that could notice the mutant.
    pub(crate) fn withheld_from(&self, key: MutantKey) -> Option<&Withheld> {
        if self.withheld.is_empty() {
            return None;
        }
        let Version { project, catalog, .. } = self.job().version;
        let site = self.switched().and_then(|(switched, _)| switched.reach_of(catalog, key));
        let testing = project.testing([catalog.get(key).0.package.clone()]);
        self.withheld.iter().find(|test| match test.sites.as_ref().zip(site) {
            Some((sites, site)) => sites.binary_search(&(site as u32)).is_ok(),
            None => testing.contains(&test.package),
        })
    }
}
