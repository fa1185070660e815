//! `check --since`, stage by stage: the change, its scope, the verdicts on both sides, the gate.

use std::collections::{BTreeSet, HashSet};

use mutator::Catalog;
use report::{Baseline, BaselineChange, Known, Report, Rules, decide};

use super::{
    base::Base,
    change::Change,
    loosening,
    measure::{self, MergeBase},
    scope::{Inputs, Judged},
    unjudged,
};
use crate::{
    builds::Builds,
    config::{self, BASELINE, Response},
    invocation::Invocation,
    jobs::AllJobs,
    options::Scope,
    order,
    selection::{Reach, Selection},
    stages,
    stored::{self, States},
    workspace,
};

pub struct Request<'r> {
    pub reference: &'r str,
    pub scope: &'r Scope,
    pub given: States,
    pub is_thorough: bool,
    pub allows_loosening: bool,
}

pub fn check(invocation: &Invocation, request: Request) -> anyhow::Result<Report> {
    let workspace = invocation.workspace;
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
            run: stages::evidence(invocation, &Catalog::default(), true),
            gate,
            ..report
        });
    }
    let own_baseline = stored::baseline(workspace.root(), BASELINE)?;
    let catalog = &invocation.discover()?;
    let mut allowed = Selection::new(workspace, catalog, request.scope, Reach::WholeWorkspace)?;
    let base = &Base::open(invocation, change, &allowed.packages)?;
    let old_baseline = baseline_at(base, change, own_baseline.is_some())?;
    let previous = match request.given.name {
        Some(_) => request.given,
        None => States::of(old_baseline.clone(), format!("the baseline at {}", change.label())),
    };
    // `baseline` has tried for a proof of each survivor that it has written.
    invocation.prove_all_but(old_baseline.iter().flat_map(Baseline::survivors).map(|it| it.id));
    let lines = change.lines(&base.catalog, catalog);
    order::sort(workspace, catalog, &mut allowed.mutants, |key| {
        (!lines.touches(catalog, key), !lines.has_file(&catalog.files[key.file].name))
    });
    let inputs = Inputs { invocation, change, base, catalog, allowed, lines };

    let selection = inputs.first_selection(request.is_thorough);
    let files = BTreeSet::from_iter(inputs.allowed.mutants.iter().map(|key| key.file));
    let jobs_of = |version| AllJobs::new(invocation, version, &invocation.settings);
    let jobs = jobs_of(stages::working_tree(invocation, catalog, &selection)?);
    let (old_jobs, names) = (
        base.version().map(jobs_of),
        HashSet::<&str>::from_iter(files.iter().map(|at| &*catalog.files[*at].name)),
    );
    // A file that has been renamed or removed is still one that the tests reached.
    let is_wanted = |name: &str| names.contains(name) || catalog.file(name).is_none();
    let mut at_base = MergeBase::new(&base.catalog, old_jobs.as_ref(), is_wanted);
    let mut builds = Builds::new(&jobs, Some(Vec::from_iter(files)));
    let judged = inputs.judge(selection.clone(), (&mut builds, &mut at_base), &previous.all)?;
    drop(builds);
    let unjudged = unjudged::find(&inputs, &judged);
    let Judged { mut report, comparison, old_survivors, .. } = judged;
    let is_gone = workspace::gone_from(catalog, &workspace.config);
    // A baseline's survivor is tried at the merge base too, if one of its tests has changed.
    let mut doubted: HashSet<String> =
        decide(&previous.all, &report, None, &rules, &is_gone).new.into_iter().collect();
    let at_risk =
        if request.is_thorough { None } else { comparison.as_ref().map(|it| &it.at_risk) };
    let at_risk = catalog.keys().filter(|key| at_risk.is_none_or(|all| all.contains_key(key)));
    doubted.extend(at_risk.map(|key| catalog.get(key).1.id.clone()));
    let suspects: Vec<Known> =
        report.survivors().into_iter().filter(|it| doubted.contains(&it.id)).collect();
    let mut merge_base =
        at_base.verdicts(&measure::forerunners(&base.catalog, &suspects, &is_gone))?;
    let measured: HashSet<String> = merge_base.iter().map(|old| old.id.clone()).collect();
    merge_base.extend(old_survivors.into_iter().filter(|old| !measured.contains(&old.id)));

    let touched = catalog.keys().filter(|key| inputs.lines.touches(catalog, *key));
    let settings = loosening::settings(&base.config, &workspace.stored).into_iter();
    let settings =
        settings.map(|what| format!("{}: {what}", config::file_in_force(workspace.root())));
    let facts = report::Change {
        merge_base,
        touched: touched.map(|key| catalog.get(key).1.id.clone()).collect(),
        loosened: loosening::skips(&base.catalog, catalog).into_iter().chain(settings).collect(),
        unjudged,
        baseline: own_baseline.map(|now| BaselineChange {
            path: BASELINE.into(),
            before: old_baseline,
            now,
        }),
    };
    let rules = Rules {
        against: previous.name.clone().or(Some(change.label())),
        allows_loosening: request.allows_loosening
            || base.config.loosening == Some(Response::Report),
        ..rules
    };
    report.gate = decide(&previous.all, &report, Some(&facts), &rules, &is_gone);
    previous.note_differences(&mut report);
    previous.recall_scores(&mut report, &is_gone);
    report.complete &= report.gate.undecided.is_empty();
    if let Some(why) = at_base.failure()
        && !report.gate.undecided.is_empty()
    {
        report.notes.push(format!(
            "The merge base does not build ({why}), so some survivors may be old or new. A \
             baseline would tell."
        ));
    }
    Ok(report)
}

/// The change that mends a damaged baseline has to be able to pass.
fn baseline_at(base: &Base, change: &Change, is_mended: bool) -> anyhow::Result<Option<Baseline>> {
    match stored::baseline(&base.root, &format!("{BASELINE} at {}", change.label())) {
        Err(_) if is_mended => Ok(None),
        read => read,
    }
}
