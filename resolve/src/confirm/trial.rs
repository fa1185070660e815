//! Takes some drafts through plain builds.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    sync::Mutex,
    time::Duration,
};

use model::Stage;
use runner::{
    Addition, Error, Event, Job,
    confirmation::{Effects, PlainBuild, PlainBuilds},
    locked,
};

use super::{
    batches::{Claim, batches},
    effects::are_within,
};
use crate::{
    api::items::Api,
    probe::{compile::Runnable, steps::Origin},
    search::{cases::Case, goals::Wanted},
    writing::{draft::Draft, insertion::indented},
};

const MOST_ROUNDS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT_OF_ALL: Duration = Duration::from_secs(120);
/// Each is a process of its own, with other addresses and hashes.
const REPEATS: usize = 3;

pub(crate) struct Trial<'t> {
    pub job: &'t Job<'t>,
    pub api: &'t Api,
    pub probes: &'t [Runnable],
    pub cases: &'t [Case],
    pub wanted: &'t [Wanted],
    /// The sites of the files that have global state.
    pub shared_sites: &'t BTreeSet<u32>,
}

impl Trial<'_> {
    /// Empties each draft that does not compile or pass today. Gives the mutants of those that would
    /// do more than their parents.
    pub fn today(
        &self,
        builds: &PlainBuilds,
        drafts: &mut [Draft],
    ) -> Result<BTreeSet<usize>, Error> {
        let drafts = Mutex::new(drafts);
        let harmful = builds.map(&[()], |build, ()| {
            let drafts = &mut **locked(&drafts);
            self.compile(build, drafts)?;
            let harmful = self.run_each(build, drafts)?;
            self.run_together(build, drafts)?;
            Ok(harmful)
        })?;
        Ok(harmful.into_iter().flatten().collect())
    }

    fn compile(&self, build: &mut PlainBuild, drafts: &mut [Draft]) -> Result<(), Error> {
        for round in 0..=MOST_ROUNDS {
            let live =
                Vec::from_iter((0..drafts.len()).filter(|at| !drafts[*at].choices.is_empty()));
            let additions = Vec::from_iter(live.iter().map(|at| self.addition(*at, &drafts[*at])));
            let programs =
                BTreeSet::from_iter(live.iter().map(|at| self.probes[drafts[*at].probe].program));
            if programs.is_empty() {
                return Ok(());
            }
            let compiled = build.build(&programs, &additions, &[])?;
            if let Some((_, failure)) = compiled.failures.first() {
                tracing::debug!("the new tests do not compile:\n{failure}");
                break;
            }
            let mut is_clean = true;
            for (nth, at) in live.into_iter().enumerate() {
                let (draft, place) = (&mut drafts[at], &additions[nth]);
                let skipped =
                    usize::from(self.probes[draft.probe].probe.place.new_module.is_some());
                let margin = self.probes[draft.probe].probe.place.spot.indent.chars().count();
                let own = compiled.complaints.iter().filter(|it| {
                    it.addition == nth && (skipped..place.text.lines().count()).contains(&it.line)
                });
                let own = Vec::from_iter(own.cloned().map(|it| runner::Complaint {
                    line: it.line - skipped,
                    columns: it.columns.start.saturating_sub(margin)..it.columns.end,
                    ..it
                }));
                is_clean &= own.is_empty();
                match own.is_empty() {
                    false if round + 1 >= MOST_ROUNDS => draft.drop_cases(|_| true),
                    _ => draft.mend(own),
                }
            }
            if is_clean && compiled.complaints.iter().all(|it| !it.is_error) {
                return Ok(());
            }
        }
        drafts.iter_mut().for_each(|it| it.drop_cases(|_| true));
        Ok(())
    }

    fn run_each(&self, build: &PlainBuild, drafts: &mut [Draft]) -> Result<Vec<usize>, Error> {
        let (mut allowed, mut harmful) = (BTreeMap::<_, Effects>::new(), Vec::new());
        for (at, draft) in drafts.iter_mut().enumerate().filter(|it| !it.1.choices.is_empty()) {
            let Runnable { probe, program, .. } = &self.probes[draft.probe];
            let parent = match probe.origin {
                Origin::Slice { test, .. } => {
                    self.api.path_of(self.api.tests[test].module, &self.api.tests[test].name)
                }
                Origin::Call(_) => "_".into(),
            };
            let allowed = match allowed.entry((*program, parent.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(build.run(*program, &[&parent], TIMEOUT)?.effects),
            };
            let run = build.run(*program, &[&self.path(at, draft)], TIMEOUT)?;
            let is_harmless = !run.is_hindered && are_within(&run.effects, allowed);
            if !is_harmless {
                harmful.extend(draft.choices.iter().flat_map(|it| &it.kills));
            }
            if !is_harmless || !run.has_passed {
                tracing::debug!(
                    "this test is dropped, which passes ({}) with {:?}:\n{}",
                    run.has_passed,
                    run.effects,
                    draft.text()
                );
                draft.drop_cases(|_| true);
            }
        }
        Ok(harmful)
    }

    /// With the program's other tests too, where they may share some state.
    fn run_together(&self, build: &PlainBuild, drafts: &mut [Draft]) -> Result<(), Error> {
        let shares = |draft: &Draft| {
            draft
                .choices
                .iter()
                .any(|it| !self.cases[it.case].reached.is_disjoint(self.shared_sites))
        };
        let program_of = |draft: &Draft| {
            Some(self.probes[draft.probe].program).filter(|_| !draft.choices.is_empty())
        };
        for program in BTreeSet::from_iter(drafts.iter().filter_map(program_of)) {
            let all = Vec::from_iter(drafts.iter().enumerate().map(|(at, it)| self.path(at, it)));
            for repeat in 0..REPEATS {
                let (own, dropped): (Vec<_>, Vec<_>) =
                    (0..drafts.len()).partition(|at| program_of(&drafts[*at]) == Some(program));
                let with_others = repeat == 0 && own.iter().any(|at| shares(&drafts[*at]));
                let arguments = match with_others {
                    true => Vec::from_iter(dropped.iter().flat_map(|at| ["--skip", &all[*at]])),
                    false => Vec::from_iter(own.iter().map(|at| &*all[*at]).chain(["_"])),
                };
                let run = build.run(program, &arguments, TIMEOUT_OF_ALL)?;
                let is_explained =
                    !run.failed.is_empty() && run.failed.iter().all(|it| all.contains(it));
                for at in own.into_iter().filter(|_| !run.has_passed) {
                    if run.failed.contains(&all[at])
                        || !is_explained && (!with_others || shares(&drafts[at]))
                    {
                        drafts[at].drop_cases(|_| true);
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds each mutant that its draft's test has failed on, as soon as that is known.
    pub fn on_mutants(
        &self,
        builds: &PlainBuilds,
        drafts: &[Draft],
        killed: &Mutex<BTreeSet<usize>>,
    ) -> Result<(), Error> {
        let claims = Vec::from_iter(
            drafts.iter().enumerate().flat_map(|(at, draft)| self.claims(at, draft)),
        );
        let live = drafts.iter().enumerate().filter(|it| !it.1.choices.is_empty());
        let (additions, batches) =
            (Vec::from_iter(live.map(|(at, it)| self.addition(at, it))), batches(&claims));
        tracing::debug!("{} kills take {} builds", claims.len(), batches.len());
        self.job.session.begin(Stage::Confirm, Some(claims.len()));
        builds
            .map(&batches, |build, batch| self.try_batch(build, drafts, &additions, batch, killed))
            .map(drop)
    }

    fn try_batch(
        &self,
        build: &mut PlainBuild,
        drafts: &[Draft],
        additions: &[Addition],
        batch: &[&Claim],
        killed: &Mutex<BTreeSet<usize>>,
    ) -> Result<(), Error> {
        let program_of = |claim: &Claim| self.probes[drafts[claim.draft].probe].program;
        let mutants = Vec::from_iter(batch.iter().map(|it| self.wanted[it.wanted].key));
        let compiled =
            build.build(&batch.iter().map(|it| program_of(it)).collect(), additions, &mutants)?;
        let has_compiled =
            compiled.failures.is_empty() && compiled.complaints.iter().all(|it| !it.is_error);
        if !has_compiled && batch.len() > 1 {
            return batch
                .chunks(batch.len().div_ceil(2))
                .try_for_each(|half| self.try_batch(build, drafts, additions, half, killed));
        }
        for claim in batch {
            if has_compiled {
                let run = build.run(
                    program_of(claim),
                    &[&self.path(claim.draft, &drafts[claim.draft])],
                    TIMEOUT,
                )?;
                let mut killed = locked(killed);
                killed.extend(Some(claim.wanted).filter(|_| !run.has_passed && !run.is_hindered));
            }
            self.job.session.tell(Event::Advanced(None));
        }
        Ok(())
    }

    fn claims(&self, at: usize, draft: &Draft) -> Vec<Claim> {
        let cases = || draft.choices.iter().map(|it| &self.cases[it.case]);
        let claim = |wanted: &usize| {
            let Wanted { key, target, .. } = &self.wanted[*wanted];
            let reached = cases().flat_map(|it| {
                it.reached.iter().chain(it.reached_with.get(wanted).into_iter().flatten())
            });
            let span = self.job.version.catalog.get(*key).1.edit.span.clone();
            Claim {
                draft: at,
                wanted: *wanted,
                file: key.file,
                span,
                site: target.reach,
                reached: reached.copied().collect(),
            }
        };
        draft.choices.iter().flat_map(|it| &it.kills).map(claim).collect()
    }

    /// A test for a new module has one to itself, so that it can go alone.
    fn addition(&self, at: usize, draft: &Draft) -> Addition {
        let place = &self.probes[draft.probe].probe.place;
        let mut text = indented(&draft.text(), &place.spot.indent);
        if place.new_module.is_some() {
            text = format!(
                "#[cfg(test)] mod new_tests_{at} {{ use super::*;\n{} }}\n",
                text.trim_end()
            );
        }
        Addition { file: place.file, after_line: place.spot.after_line, text }
    }

    fn path(&self, at: usize, draft: &Draft) -> String {
        let place = &self.probes[draft.probe].probe.place;
        let outer =
            place.new_module.as_ref().map(|_| format!("new_tests_{at}::")).unwrap_or_default();
        self.api.path_of(place.module, &(outer + &draft.name))
    }
}
