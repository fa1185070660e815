//! `cargo mutate check`: the gate. It fails on what is new, and on nothing else.

use camino::Utf8PathBuf;
use mutator::Catalog;
use report::{Baseline, Previous, Report};
use runner::Study;

use crate::{
    cli::{Printing, Scope},
    config::{BASELINE, Loosening},
    exit::Exit,
    history::History,
    selection::{Extent, Reach, Selection},
    since::{self, Base, Change, loosening},
    stored,
    trial::Trial,
    viability, workspace,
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
        Some(reference) => {
            (check_change(&trial, reference, given, args.allow_loosening)?, Extent::SomeMutants)
        }
        None => check_tree(&trial, given)?,
    };
    report.gate.enforced = true;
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
    viability::recheck(trial, &catalog, &selection, &mut report)?;
    let history = History::read(&workspace.project);
    if let Some(history) = history.as_ref().filter(|_| report.gate.previous_score.is_none()) {
        history.add_background(&mut report, &is_gone);
    }
    History::update(history, &workspace.project, &report, selection.extent)?;
    Ok((report, selection.extent))
}

fn check_change(
    trial: &Trial,
    reference: &str,
    given: Option<Named>,
    allows_loosening: bool,
) -> anyhow::Result<Report> {
    let (workspace, change) = (&trial.workspace, Change::since(trial, reference)?);
    if !change.may_matter(trial)? {
        let run = trial.evidence(&Catalog::default(), true);
        return Ok(Report { run, ..Report::new(Vec::new(), |_| String::new()) });
    }
    let own_baseline = stored::baseline(workspace.root(), BASELINE)?;
    let catalog = trial.discover()?;
    let mut selection = Selection::new(workspace, &catalog, trial.scope, Reach::WholeWorkspace)?;
    let base = change.open_base(trial, &selection)?;
    let base_baseline = baseline_at(&base, &change, own_baseline.is_some())?;
    change.narrow(trial, &base, &catalog, &mut selection)?;
    let (mut report, _) = trial.judge(&catalog, &selection, Study::Verdicts)?;

    let previous = given.or_else(|| {
        Some((base_baseline.clone()?.into(), format!("the baseline at {}", change.label())))
    });
    report.gate.against = Some(previous.as_ref().map_or(change.label(), |(_, name)| name.clone()));
    let is_gone = workspace::gone_from(&catalog, &workspace.config);
    since::compare(trial, &base, previous.map(|(state, _)| state), &mut report, &is_gone)?;
    viability::recheck(trial, &catalog, &selection, &mut report)?;

    let gate = &mut report.gate;
    gate.loosening_allowed = allows_loosening || base.config.loosening == Some(Loosening::Report);
    gate.loosened = loosening::skips(&base.catalog, &catalog);
    gate.loosened.extend(loosening::settings(&base.config, workspace));
    if let Some(now) = &own_baseline {
        loosening::baseline(base_baseline.as_ref(), now, gate, &is_gone);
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
