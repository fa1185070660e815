//! `check --since`, stage by stage: the change, its scope, the verdicts on both sides, the gate.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
};

use mutator::{Catalog, MutantKey};
use report::{Baseline, BaselineChange, Engine, Known, Previous, Report, Rules, decide};
use runner::{Behaviour, Findings, Study};

use super::{base::Base, causes, change::Change, loosening, measure, unjudged, widen::Comparison};
use crate::{
    config::{self, BASELINE, Response},
    in_diff::ChangedLines,
    options::Scope,
    output::count,
    selection::{Reach, Selection},
    stages,
    stored::{self, States},
    tester::Tester,
    viability, workspace,
};

/// How many reasons for a wider scope are spelled out.
const MOST_NOTES: usize = 10;

pub struct Request<'r> {
    pub reference: &'r str,
    pub scope: &'r Scope,
    pub given: States,
    pub is_thorough: bool,
    pub allows_loosening: bool,
}

/// What is known of a change before anything runs.
struct Inputs<'i> {
    tester: &'i Tester<'i>,
    change: &'i Change,
    base: &'i Base,
    catalog: &'i Catalog,
    /// All that the settings let through, changed lines first.
    allowed: Selection,
    lines: ChangedLines,
}

/// The verdicts on the working tree, and what had to be learnt to choose the mutants.
struct Judged {
    report: Report,
    /// `None` if the two versions could not be compared, so that any verdict may be at risk.
    comparison: Option<Comparison>,
    /// The merge base's survivors that this change may have fixed.
    old_survivors: Vec<Known>,
}

pub fn check(tester: &Tester, request: Request) -> anyhow::Result<Report> {
    let workspace = tester.workspace;
    let change = &Change::since(workspace, request.reference)?;
    let rules = Rules {
        enforced: true,
        fails_on_unjudged: workspace.config.unjudged == Some(Response::Fail),
        ..workspace.config.rules()
    };
    if !request.is_thorough && !change.may_matter(workspace)? {
        let report = Report::new(Vec::new(), |_| String::new());
        let gate = decide(&[], &report, None, &rules, |_| false);
        return Ok(Report {
            run: stages::evidence(tester, &Catalog::default(), true),
            gate,
            ..report
        });
    }
    let own_baseline = stored::baseline(workspace.root(), BASELINE)?;
    let catalog = &tester.discover()?;
    let mut allowed = Selection::new(workspace, catalog, request.scope, Reach::WholeWorkspace)?;
    let base = &Base::open(tester, change, &allowed.packages)?;
    let old_baseline = baseline_at(base, change, own_baseline.is_some())?;
    let previous = match request.given.name {
        Some(_) => request.given,
        None => States::of(old_baseline.clone(), format!("the baseline at {}", change.label())),
    };
    let lines = change.lines(&base.catalog, catalog);
    allowed.mutants.sort_by_cached_key(|key| {
        (!lines.touches(catalog, *key), !lines.has_file(&catalog.files[key.file].name))
    });
    let inputs = Inputs { tester, change, base, catalog, allowed, lines };

    let Judged { mut report, comparison, old_survivors } =
        inputs.judge(&previous.all, request.is_thorough)?;
    let is_gone = workspace::gone_from(catalog, &workspace.config);
    // A baseline spares the merge base only the survivors whose tests are as they were.
    let mut doubted: HashSet<String> =
        decide(&previous.all, &report, None, &rules, &is_gone).new.into_iter().collect();
    let at_risk = comparison.as_ref().filter(|_| !request.is_thorough).map(|it| &it.at_risk);
    let at_risk = catalog.keys().filter(|key| at_risk.is_none_or(|all| all.contains_key(key)));
    doubted.extend(at_risk.map(|key| catalog.get(key).1.id.clone()));
    let suspects: Vec<Known> =
        report.survivors().into_iter().filter(|it| doubted.contains(&it.id)).collect();
    let (mut merge_base, failure) =
        measure::verdicts(tester, base, &measure::forerunners(&base.catalog, &suspects, &is_gone))?;
    let measured: HashSet<String> = merge_base.iter().map(|old| old.id.clone()).collect();
    merge_base.extend(old_survivors.into_iter().filter(|old| !measured.contains(&old.id)));

    let was_judged = |key| comparison.as_ref().is_some_and(|it| it.was_judged.contains(&key));
    let touched = catalog.keys().filter(|key| inputs.lines.touches(catalog, *key));
    let settings = loosening::settings(&base.config, &workspace.stored).into_iter();
    let settings =
        settings.map(|what| format!("{}: {what}", config::file_in_force(workspace.root())));
    let facts = report::Change {
        merge_base,
        touched: touched.map(|key| catalog.get(key).1.id.clone()).collect(),
        loosened: loosening::skips(&base.catalog, catalog).into_iter().chain(settings).collect(),
        unjudged: unjudged::find(
            catalog,
            &inputs.lines,
            &inputs.allowed,
            &report,
            was_judged,
            |it| change.has(it),
        ),
        baseline: own_baseline.map(|now| BaselineChange {
            path: BASELINE.into(),
            before: old_baseline,
            now,
        }),
    };
    let rules = Rules {
        against: previous.name.or(Some(change.label())),
        allows_loosening: request.allows_loosening
            || base.config.loosening == Some(Response::Report),
        ..rules
    };
    let gate_of = |report: &Report| decide(&previous.all, report, Some(&facts), &rules, &is_gone);
    report = viability::gated(tester, catalog, &inputs.allowed, report, gate_of)?;
    previous.all.iter().rev().for_each(|state| report.recall_scores(state, &is_gone));
    report.complete &= report.gate.undecided.is_empty();
    report.notes.extend(failure.filter(|_| !report.gate.undecided.is_empty()).map(|why| {
        format!("The merge base does not build ({why}), so some survivors may be old or new. A baseline would tell.")
    }));
    Ok(report)
}

/// The change that mends a damaged baseline has to be able to pass.
fn baseline_at(base: &Base, change: &Change, is_mended: bool) -> anyhow::Result<Option<Baseline>> {
    match stored::baseline(&base.root, &format!("{BASELINE} at {}", change.label())) {
        Err(_) if is_mended => Ok(None),
        read => read,
    }
}

impl Inputs<'_> {
    /// First the changed files, which also records the tests. Then whatever else that puts at risk.
    fn judge(&self, previous: &[Previous], is_thorough: bool) -> anyhow::Result<Judged> {
        let Inputs { tester, catalog, lines, .. } = self;
        let is_first =
            |key: &MutantKey| is_thorough || lines.has_file(&catalog.files[key.file].name);
        let mut selection = self.allowed.clone();
        if !is_thorough {
            selection.retain(is_first);
            selection.unparsed.retain(|(name, _)| self.change.has(name));
        }
        selection.notes.extend(self.files_in_no_target());
        let mut files: Vec<usize> = self.allowed.mutants.iter().map(|key| key.file).collect();
        files.sort();
        files.dedup();
        let (report, findings) = match tester.settings.engine {
            Engine::Switch => {
                stages::judge(tester, catalog, &selection, Study::Behaviour(files.clone()))?
            }
            Engine::Rebuild => {
                let version = tester.working_tree(catalog, &selection.packages);
                let findings =
                    tester.study(version, &[], Study::Behaviour(files.clone()))?.findings;
                (stages::judge(tester, catalog, &selection, Study::Verdicts)?.0, findings)
            }
        };
        if tester.stop().is_some() {
            return Ok(Judged { report, comparison: None, old_survivors: Vec::new() });
        }
        let comparison = match findings {
            Findings::Behaviour(now) => self.compare(&files, &now)?,
            _ => None,
        };

        let why = |key: &MutantKey| match &comparison {
            Some(comparison) => comparison.at_risk.get(key).map(String::as_str),
            None => Some("What the tests did could not be compared with the merge base"),
        };
        let others = self.allowed.mutants.iter().filter(|key| !is_first(key));
        let mut wider: BTreeMap<MutantKey, &str> =
            others.filter_map(|key| Some((*key, why(key)?))).collect();
        let widens = tester.workspace.config.widen != Some(false);
        selection.notes.extend(notes_on(&wider, widens));
        wider.retain(|_, _| widens);
        let old_survivors = match &comparison {
            Some(comparison) => self.old_survivors(comparison, previous)?,
            None => Vec::new(),
        };
        let ids: HashSet<&str> = old_survivors.iter().map(|old| &*old.id).collect();
        let is_in_scope = |key: &MutantKey| is_first(key) || wider.contains_key(key);
        let (first, notes) = (selection.mutants.len(), selection.notes.clone());
        selection.mutants.clone_from(&self.allowed.mutants);
        selection.mutants.retain(|key| is_in_scope(key) || ids.contains(&*catalog.get(*key).1.id));
        if selection.mutants.len() == first {
            let own = report.notes.iter().filter(|note| !notes.contains(note)).cloned();
            let notes = notes.iter().cloned().chain(own).collect();
            return Ok(Judged { report: Report { notes, ..report }, comparison, old_survivors });
        }
        let (report, _) = stages::judge(tester, catalog, &selection, Study::Verdicts)?;
        // An old survivor outside the scope is only of interest if it has been fixed.
        let in_scope = selection.mutants.iter().filter(|key| is_in_scope(key));
        let in_scope: HashSet<&str> = in_scope.map(|key| &*catalog.get(*key).1.id).collect();
        let report =
            report.keeping(|it| in_scope.contains(&*it.id) || it.verdict.status.is_detected());
        Ok(Judged { report, comparison, old_survivors })
    }

    fn compare(&self, files: &[usize], now: &Behaviour) -> anyhow::Result<Option<Comparison>> {
        let Inputs { tester, change, base, catalog, .. } = *self;
        // A file that has been renamed or removed is still one that the tests reached.
        let mut names: HashSet<&str> = files.iter().map(|at| &*catalog.files[*at].name).collect();
        names.extend(
            base.catalog.files.iter().map(|it| &*it.name).filter(|it| catalog.file(it).is_none()),
        );
        let Some(before) = measure::behaviour(tester, base, &names)? else { return Ok(None) };
        causes::compare(tester.workspace, change, (base, &before), (catalog, now)).map(Some)
    }

    /// Those that a new or edited test could notice. With no baseline to name them, the merge base is
    /// searched only for a change that brings no mutant of its own.
    fn old_survivors(
        &self,
        comparison: &Comparison,
        previous: &[Previous],
    ) -> anyhow::Result<Vec<Known>> {
        let Inputs { tester, base, catalog, lines, .. } = self;
        let listed: HashSet<String> =
            previous.iter().flat_map(Previous::survivors).map(|it| it.id).collect();
        let is_of_tests_alone =
            previous.is_empty() && !catalog.keys().any(|key| lines.touches(catalog, key));
        let tested =
            self.allowed.mutants.iter().filter(|key| comparison.newly_tested.contains(key));
        let ids = tested.map(|key| &catalog.get(*key).1.id);
        let ids: HashSet<&String> =
            ids.filter(|id| is_of_tests_alone || listed.contains(*id)).collect();
        let keys: Vec<MutantKey> =
            base.catalog.keys().filter(|key| ids.contains(&base.catalog.get(*key).1.id)).collect();
        let (mut known, _) = measure::verdicts(tester, base, &keys)?;
        known.retain(|old| old.status.is_survivor());
        Ok(known)
    }

    fn files_in_no_target(&self) -> Vec<String> {
        let is_stray = |name: &&String| {
            let is_support =
                name.split('/').any(|part| ["tests", "benches", "examples"].contains(&part));
            name.ends_with(".rs")
                && !is_support
                && self.catalog.file(name).is_none()
                && self.allowed.unparsed.iter().all(|(other, _)| other != *name)
                && fs::exists(self.tester.workspace.root().join(name)).unwrap_or(false)
        };
        let note = |name| {
            format!("{name} changed, and was not mutated: no target of this workspace includes it.")
        };
        self.change.files.iter().filter(is_stray).map(note).collect()
    }
}

fn notes_on(wider: &BTreeMap<MutantKey, &str>, widens: bool) -> Vec<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    wider.values().for_each(|why| *counts.entry(why).or_default() += 1);
    let note = |(why, number): (&&str, &usize)| match widens {
        true => format!("{why}, so {} came into scope.", count(*number, "mutant")),
        false => format!("{why}, but `widen = false` keeps the scope as it is."),
    };
    let unsaid = counts.len().checked_sub(MOST_NOTES).filter(|unsaid| *unsaid > 0);
    let rest = unsaid.map(|unsaid| format!("There are {unsaid} more such reasons."));
    counts.iter().take(MOST_NOTES).map(note).chain(rest).collect()
}
