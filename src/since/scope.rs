//! Chooses the mutants that a change answers for, and has them judged.

use std::collections::{BTreeMap, HashMap, HashSet};

use model::{Status, Verdict};
use mutator::{Catalog, MutantKey};
use report::{Known, Previous, Report};
use runner::{Behaviour, Verdicts};

use super::{
    base::Base,
    change::Change,
    features,
    measure::MergeBase,
    notes,
    widen::{self, Cause, Comparison},
};
use crate::{
    builds::Builds,
    feature_sets::set::FeatureSet,
    in_diff::ChangedLines,
    invocation::Invocation,
    selection::{Selection, globs},
    stages,
};

/// How many mutants are worth judging at the merge base only to give a new test its credit.
const MOST_SEARCHED: usize = 200;

/// What is known of a change before anything runs.
pub struct Inputs<'i> {
    pub invocation: &'i Invocation<'i>,
    pub change: &'i Change,
    pub base: &'i Base,
    pub catalog: &'i Catalog,
    /// All that the settings let through, changed lines first.
    pub allowed: Selection,
    pub lines: ChangedLines,
}

/// The verdicts on the working tree, and what had to be learnt to choose the mutants.
#[derive(Default)]
pub struct Judged {
    pub report: Report,
    /// These three are `None` where a version could not be recorded, so that any verdict may be at risk.
    pub before: Option<Behaviour>,
    pub now: Option<Behaviour>,
    pub comparison: Option<Comparison>,
    /// The merge base's survivors that this change may have fixed.
    pub old_survivors: Vec<Known>,
}

impl Inputs<'_> {
    /// The changed files, or with `is_thorough` all.
    pub fn first_selection(&self, is_thorough: bool) -> Selection {
        let (mut selection, catalog) = (self.allowed.clone(), self.catalog);
        if !is_thorough {
            selection.retain(|key| self.lines.has_file(&catalog.files[key.file].name));
            selection.files.retain(|at| self.lines.has_file(&catalog.files[*at].name));
            selection.unparsed.retain(|(name, _)| self.change.has(name));
        }
        let is_known = |name: &str| {
            catalog.file(name).is_some() || self.allowed.unparsed.iter().any(|it| it.0 == name)
        };
        let root = self.invocation.workspace.root();
        selection.notes.extend(notes::on_files_in_no_target(self.change, root, is_known));
        selection
    }

    /// First the `selection`, which also records the tests. Then whatever else the change puts at risk.
    pub fn judge(
        &self,
        mut selection: Selection,
        (builds, merge_base): (&mut Builds, &mut MergeBase),
        previous: &[Previous],
    ) -> anyhow::Result<Judged> {
        let Inputs { invocation, catalog, .. } = self;
        let (mut verdicts, now) = self.judge_with_features(builds, &selection.mutants)?;
        builds.added_sets().for_each(|set| merge_base.add_set(set));
        let before = if now.is_some() { merge_base.behaviour()? } else { None };
        let comparison =
            before.as_ref().zip(now.as_ref()).map(|both| self.compare(both)).transpose()?;
        if invocation.stop().is_some() {
            let report = stages::report(invocation, catalog, &selection, verdicts);
            return Ok(Judged { report, before, now, comparison, old_survivors: Vec::new() });
        }

        let first = HashSet::<MutantKey>::from_iter(selection.mutants.iter().copied());
        let cause = |key: &MutantKey| match &comparison {
            Some(comparison) => comparison.at_risk.get(key),
            None => Some(&Cause::Unknown),
        };
        let others = self.allowed.mutants.iter().filter(|key| !first.contains(key));
        let mut wider = BTreeMap::from_iter(others.filter_map(|key| Some((*key, cause(key)?))));
        if invocation.workspace.config.widen == Some(false) {
            selection.notes.extend(notes::on_widening(&std::mem::take(&mut wider), false));
        }
        let mut old_survivors = Vec::new();
        let mut maybe_fixed = HashSet::<MutantKey>::new();
        if let Some(comparison) = &comparison {
            old_survivors = self.old_survivors(merge_base, comparison, &wider, previous)?;
            let ids = HashSet::<&str>::from_iter(old_survivors.iter().map(|old| &*old.id));
            // What survives at the merge base cannot be new, and matters only if it has been fixed.
            for key in
                self.allowed.mutants.iter().filter(|key| ids.contains(&*catalog.get(**key).1.id))
            {
                wider.remove(key);
                maybe_fixed.extend(comparison.newly_tested.get(key));
            }
        }
        selection.notes.extend(notes::on_widening(&wider, true));
        let is_in_scope = |key: &MutantKey| first.contains(key) || wider.contains_key(key);
        selection.mutants.clone_from(&self.allowed.mutants);
        selection.mutants.retain(|key| is_in_scope(key) || maybe_fixed.contains(key));
        if selection.mutants.len() > first.len() {
            verdicts = with_verdicts_of(verdicts, builds.verdicts(&selection.mutants)?);
        }
        let in_scope = selection.mutants.iter().filter(|key| is_in_scope(key));
        let in_scope: HashSet<&str> = in_scope.map(|key| &*catalog.get(*key).1.id).collect();
        let report = stages::report(invocation, catalog, &selection, verdicts);
        let report =
            report.keeping(|it| in_scope.contains(&*it.id) || it.verdict.status.is_detected());
        Ok(Judged { report, before, now, comparison, old_survivors })
    }

    /// Adds the feature sets that changed code needs.
    fn judge_with_features(
        &self,
        builds: &mut Builds,
        mutants: &[MutantKey],
    ) -> anyhow::Result<(Verdicts, Option<Behaviour>)> {
        let Inputs { invocation, change, base, catalog, lines, .. } = self;
        let project = &invocation.workspace.project;
        let Some(built) = builds.behaviour()? else { return Ok((builds.verdicts(mutants)?, None)) };
        let mut needs = features::of_changed_code(project, catalog, lines);
        // A test behind a feature may have gone.
        needs.extend(features::of_changed_code(
            project,
            &base.catalog,
            &change.lines(catalog, &base.catalog),
        ));
        features::sets(project, &needs, &built).into_iter().for_each(|set| builds.add_set(set));
        let mut verdicts = builds.verdicts(mutants)?;
        let is_unexplained = |(key, verdict): (&MutantKey, &Verdict)| {
            let (file, mutant) = catalog.get(*key);
            verdict.status == Status::NotCompiled
                && !runner::is_of_unchosen_target(verdict)
                && lines.touches(catalog, *key)
                && file.features_at(mutant.edit.span.start).is_none()
                && project.features_of(&file.package).values().any(|is_default| !is_default)
        };
        // A macro can put a `cfg` on code, and then the text does not show which.
        if verdicts.mutants.iter().zip(&verdicts.all).any(is_unexplained) {
            builds.add_set(FeatureSet::ALL);
            verdicts = builds.verdicts(mutants)?;
        }
        // Judging may have set a test aside.
        let has_changed =
            builds.added_sets().next().is_some() || verdicts.tests.iter().any(|it| it.flaky);
        Ok((verdicts, if has_changed { builds.behaviour()? } else { Some(built) }))
    }

    fn compare(&self, (before, now): (&Behaviour, &Behaviour)) -> anyhow::Result<Comparison> {
        let Inputs { invocation, change, base, catalog, .. } = *self;
        let workspace = invocation.workspace;
        let data = globs(&[&workspace.config.test_data[..], &base.config.test_data].concat())?;
        let is_for_all = |name: &&String| {
            data.is_match(name)
                || name.rsplit('/').next().is_some_and(|file| file.starts_with("rust-toolchain"))
                || (name.starts_with("../") && (before.has_unseen_reads || now.has_unseen_reads))
        };
        let project = base.version().map_or(&workspace.project, |version| version.project);
        let with_users = |package: String| (package.clone(), project.testing([package]));
        let users: HashMap<_, _> = project.members().into_iter().map(with_users).collect();
        let can_run =
            |tests: &str, code: &str| users.get(code).is_some_and(|all| all.contains(tests));
        let for_all = change.files.iter().find(is_for_all);
        Ok(widen::compare(before, now, catalog, for_all.map(String::as_str), can_run))
    }

    /// Those at risk, and those that a new or edited test could notice. With no baseline to name them,
    /// the merge base has to be searched, which is free only where no test could notice them there.
    fn old_survivors(
        &self,
        merge_base: &mut MergeBase,
        comparison: &Comparison,
        wider: &BTreeMap<MutantKey, &Cause>,
        previous: &[Previous],
    ) -> anyhow::Result<Vec<Known>> {
        let Inputs { base, catalog, lines, .. } = self;
        let mut likely = merge_base.likely_survivors()?;
        likely.extend(previous.iter().flat_map(Previous::survivors).map(|it| it.id));
        let searches_all = previous.is_empty()
            && comparison.newly_tested.len() <= MOST_SEARCHED
            && !catalog.keys().any(|key| lines.touches(catalog, key));
        let is_wanted = |key: &&MutantKey| {
            let is_newly_tested = comparison.newly_tested.contains(key);
            comparison.first_tested.contains(key)
                || (is_newly_tested && searches_all)
                || ((is_newly_tested || wider.contains_key(key))
                    && likely.contains(&catalog.get(**key).1.id))
        };
        let wanted = self.allowed.mutants.iter().filter(is_wanted);
        let ids: HashSet<&String> = wanted.map(|key| &catalog.get(*key).1.id).collect();
        let keys: Vec<MutantKey> =
            base.catalog.keys().filter(|key| ids.contains(&base.catalog.get(*key).1.id)).collect();
        let mut known = merge_base.verdicts(&keys)?;
        known.retain(|old| old.status.is_survivor());
        Ok(known)
    }
}

/// A second pass that ends early has not got back to all that the first one found.
fn with_verdicts_of(first: Verdicts, mut second: Verdicts) -> Verdicts {
    let mut known: HashMap<_, _> = first.mutants.into_iter().zip(first.all).collect();
    for (key, verdict) in second.mutants.iter().zip(&mut second.all) {
        if let (Status::Pending, Some(earlier)) = (verdict.status, known.remove(key))
            && earlier.status != Status::Pending
        {
            // Its positions are those of the first pass's tests.
            *verdict = Verdict { tests: Vec::new(), ..earlier };
        }
    }
    second
}
