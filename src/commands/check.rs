//! `cargo mutate check`: the gate. It fails on what is new, and on nothing else.

use std::collections::HashMap;

use camino::Utf8PathBuf;
use mutator::{Catalog, MutantKey};
use report::{Previous, Report, Status};
use runner::Study;

use crate::{
    cli::{Printing, Scope},
    config::{BASELINE, Loosening},
    exit::Exit,
    history::History,
    selection::{Extent, Reach, Selection},
    since::{self, Change, loosening},
    stored,
    trial::Trial,
    workspace,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Judge only what has changed since the merge base with this branch or commit
    #[arg(long, value_name = "REF", conflicts_with = "in_diff", help_heading = "Gate")]
    since: Option<String>,

    /// Compare with this baseline or report.json [default: .cargo/mutate-baseline.json]
    #[arg(long, value_name = "FILE", help_heading = "Gate")]
    baseline: Option<Utf8PathBuf>,

    /// List new skips, exclusions and baseline entries, but do not fail on them
    #[arg(long, help_heading = "Gate")]
    allow_loosening: bool,

    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    printing: Printing,
}

/// A previous state, and how to name it.
type Named = (Previous, String);

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let trial = Trial::new(&args.scope, &args.printing)?;
    let given = args
        .baseline
        .as_ref()
        .map(|path| anyhow::Ok((stored::previous(path)?, path.to_string())))
        .transpose()?;
    let (mut report, extent) = match &args.since {
        Some(reference) => (check_change(&trial, reference, given)?, Extent::SomeMutants),
        None => check_tree(&trial, given)?,
    };
    report.gate.enforced = true;
    report.gate.loosening_allowed |= args.allow_loosening;
    report.conclude(trial.workspace.config.min_score, trial.workspace.config.min_file_score);
    trial.finish(report, extent)
}

fn check_tree(trial: &Trial, given: Option<Named>) -> anyhow::Result<(Report, Extent)> {
    let workspace = &trial.workspace;
    let previous = match given {
        None => stored::baseline(workspace.root(), BASELINE)?
            .map(|baseline| (baseline.into(), "the baseline".into())),
        given => given,
    };
    let catalog = trial.discover()?;
    let selection = Selection::new(workspace, &catalog, trial.scope, Reach::WholeWorkspace)?;
    let (mut report, _) = trial.judge(&catalog, &selection, Study::Verdicts)?;
    let is_gone = workspace::gone_from(&catalog, &workspace.config);
    if let Some((previous, name)) = previous {
        report.compare(&previous, &is_gone);
        report.recall_scores(&previous, &is_gone);
        report.gate.against = Some(name);
    }
    acquit_unviable(trial, &catalog, &selection, &mut report)?;
    let history = History::read(&workspace.project);
    if let Some(history) = history.as_ref().filter(|_| report.gate.previous_score.is_none()) {
        history.add_background(&mut report, &is_gone);
    }
    History::update(history, &workspace.project, &report, selection.extent)?;
    Ok((report, selection.extent))
}

fn check_change(trial: &Trial, reference: &str, given: Option<Named>) -> anyhow::Result<Report> {
    let (workspace, change) = (&trial.workspace, Change::since(trial, reference)?);
    if !change.may_matter(trial)? {
        let nothing = Report::new(Vec::new(), |_| String::new());
        return Ok(Report {
            run: trial.evidence(&Catalog::default(), Extent::SomeMutants),
            ..nothing
        });
    }
    let own_baseline = stored::baseline(workspace.root(), BASELINE)?;
    let catalog = trial.discover()?;
    let mut selection = Selection::new(workspace, &catalog, trial.scope, Reach::WholeWorkspace)?;
    let base = change.open_base(trial, &selection)?;
    let base_baseline = stored::baseline(&base.root, &format!("{BASELINE} at {}", change.label()));
    // The change that mends a damaged baseline has to be able to pass.
    let base_baseline = match base_baseline {
        Err(_) if own_baseline.is_some() => None,
        read => read?,
    };
    change.narrow(trial, &base, &catalog, &mut selection)?;
    let (mut report, _) = trial.judge(&catalog, &selection, Study::Verdicts)?;

    let is_gone = workspace::gone_from(&catalog, &workspace.config);
    let previous = given.or_else(|| {
        Some((base_baseline.clone()?.into(), format!("the baseline at {}", change.label())))
    });
    report.gate.against = Some(previous.as_ref().map_or(change.label(), |(_, name)| name.clone()));
    let accepted = previous.as_ref().map(|(previous, _)| previous.survivors()).unwrap_or_default();
    if let Some((previous, _)) = &previous {
        report.compare(previous, &is_gone);
        report.recall_scores(previous, &is_gone);
    }
    let old = since::excuse_old_survivors(trial, &base, &mut report, &accepted, &is_gone)?;
    if previous.is_some() {
        report.gate.inherited = old;
    }
    acquit_unviable(trial, &catalog, &selection, &mut report)?;

    let gate = &mut report.gate;
    gate.loosened = [
        loosening::skips(&base.catalog, &catalog),
        loosening::settings(&base.config, &workspace.stored),
    ]
    .concat();
    if let Some((before, now)) = base_baseline.zip(own_baseline) {
        gate.loosened.extend(loosening::baseline(&before, &now, &is_gone));
    }
    gate.loosening_allowed = base.config.loosening == Some(Loosening::Report);
    Ok(report)
}

/// A guard keeps the original beside the edit, and can compile on the types that it lends. No gate
/// may fail on such a mutant, so each new one that could be is built plainly first.
fn acquit_unviable(
    trial: &Trial,
    catalog: &Catalog,
    selection: &Selection,
    report: &mut Report,
) -> anyhow::Result<()> {
    let switched = report
        .mutants
        .iter()
        .filter(|mutant| mutant.verdict.engine == Some(report::Engine::Switch));
    let switched: std::collections::HashSet<&String> = switched.map(|mutant| &mutant.id).collect();
    let new: std::collections::HashSet<&String> =
        report.gate.new.iter().filter(|id| switched.contains(id)).collect();
    let is_doubtful = |key: &MutantKey| {
        catalog.get(*key).1.drops_inference && new.contains(&catalog.get(*key).1.id)
    };
    let doubtful: Vec<MutantKey> = selection.mutants.iter().copied().filter(is_doubtful).collect();
    // With a survivor that is beyond doubt the gate fails anyway, and many builds would only delay it.
    if doubtful.is_empty()
        || (doubtful.len() > MOST_DOUBTS && doubtful.len() < report.gate.new.len())
        || trial.has_stopped()
    {
        return Ok(());
    }
    let outcome =
        trial.study(trial.working_tree(catalog, selection), &doubtful, Study::Viability)?;
    let verdicts = doubtful.iter().map(|key| &catalog.get(*key).1.id).zip(outcome.verdicts);
    let mut unviable: HashMap<_, _> =
        verdicts.filter(|(_, verdict)| verdict.status == Status::Unviable).collect();
    report.gate.new.retain(|id| !unviable.contains_key(id));
    for mutant in &mut report.mutants {
        if let Some(verdict) = unviable.remove(&mutant.id) {
            mutant.verdict = verdict;
        }
    }
    report.rescore();
    Ok(())
}

const MOST_DOUBTS: usize = 4;
