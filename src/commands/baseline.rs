//! `cargo mutate baseline`: writes down today's survivors. By itself the list only ever shrinks.

use anyhow::bail;
use camino::{Utf8Path, Utf8PathBuf};
use mutator::Catalog;
use report::{Baseline, Report, Tightened};
use runner::{Study, write_atomically};

use crate::{
    cli::{Printing, Scope},
    config::BASELINE,
    exit::Exit,
    history::History,
    output::{self, count},
    selection::{Extent, Reach, Selection},
    stored,
    trial::{PARTIAL, Trial},
    viability, workspace,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Take the verdicts from this report.json, with no run
    #[arg(long, value_name = "REPORT", help_heading = "Gate")]
    from: Option<Utf8PathBuf>,

    /// Let the baseline gain survivors, and keep this reason beside each
    #[arg(long, value_name = "REASON", help_heading = "Gate")]
    accept: Option<String>,

    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    if args.accept.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
        bail!("`--accept` needs a reason, which reviewers will read");
    }
    let trial = Trial::new(&args.scope, &args.printing)?;
    let workspace = &trial.workspace;
    let old = stored::baseline(workspace.root(), BASELINE)?;
    let catalog = trial.discover()?;
    let (mut report, extent) = survey(&trial, &catalog, args.from.as_deref(), old.as_ref())?;
    let Tightened { baseline, gained, dropped } = old.clone().unwrap_or_default().tighten(
        &report,
        extent == Extent::Everything,
        workspace::gone_from(&catalog, &workspace.config),
        args.accept.as_deref(),
    );
    let is_refused = old.is_some() && !gained.is_empty() && args.accept.is_none();
    report.gate.enforced = is_refused;
    report.conclude(None, None);
    let exit = trial.exit(&report, extent);
    let path = format!("{}{BASELINE}", workspace.path_prefix());
    if exit == Exit::Passed {
        write_atomically(&workspace.root().join(BASELINE), baseline.render().as_bytes())?;
        let changes =
            old.map(|_| format!(": {} added, {dropped} dropped", gained.len())).unwrap_or_default();
        report.notes.push(format!(
            "{path} now holds {}{changes}. Commit it.",
            count(baseline.survivors().len(), "survivor")
        ));
    } else if is_refused {
        report.notes.push(format!(
            "{path} would gain {}, and was left as it is. `--accept REASON` lets them in.",
            count(gained.len(), "survivor")
        ));
    } else {
        report.notes.push(format!("{path} was not written, as the run gave no full answer."));
    }
    output::publish(&report, &args.printing, Some(&workspace.project))?;
    Ok(exit)
}

/// Today's verdicts, from a run or from a saved report, compared with the `old` baseline.
fn survey(
    trial: &Trial,
    catalog: &Catalog,
    saved: Option<&Utf8Path>,
    old: Option<&Baseline>,
) -> anyhow::Result<(Report, Extent)> {
    let workspace = &trial.workspace;
    let compare = |report: &mut Report| {
        report.gate = Default::default();
        if let Some(old) = old {
            report.compare(&old.clone().into(), workspace::gone_from(catalog, &workspace.config));
            report.gate.against = Some("the baseline".to_owned());
        }
    };
    if let Some(path) = saved {
        let mut report = stored::report(path)?;
        // What an earlier `baseline` said of the file would be said twice, or no longer hold.
        report.notes.retain(|note| !note.contains(BASELINE));
        if report.run.sources != workspace::digest_of_sources(catalog) {
            report.notes.push(format!("The sources have changed since {path} was made."));
        }
        compare(&mut report);
        let is_partial = report.run.options.contains_key(PARTIAL) || report.run.shard.is_some();
        return Ok((report, if is_partial { Extent::SomeMutants } else { Extent::Everything }));
    }
    let selection = Selection::new(workspace, catalog, trial.scope, Reach::WholeWorkspace)?;
    let (mut report, _) = trial.judge(catalog, &selection, Study::Verdicts)?;
    compare(&mut report);
    viability::recheck(trial, catalog, &selection, &mut report)?;
    trial.complete(&mut report);
    let project = &workspace.project;
    History::update(History::read(project), project, &report, selection.extent)?;
    Ok((report, selection.extent))
}
