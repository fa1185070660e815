//! `cargo mutate baseline`: writes down today's survivors. By itself the list only ever shrinks.

use anyhow::bail;
use camino::Utf8PathBuf;
use report::Tightened;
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
    workspace,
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
    let (mut report, extent) = match &args.from {
        Some(path) => {
            let report = stored::report(path)?;
            let is_partial = report.run.options.contains_key(PARTIAL) || report.run.shard.is_some();
            (report, if is_partial { Extent::SomeMutants } else { Extent::Everything })
        }
        None => {
            let selection =
                Selection::new(workspace, &catalog, &args.scope, Reach::WholeWorkspace)?;
            let (mut report, _) = trial.judge(&catalog, &selection, Study::Verdicts)?;
            trial.seal(&mut report);
            History::update(
                History::read(&workspace.project),
                &workspace.project,
                &report,
                selection.extent,
            )?;
            (report, selection.extent)
        }
    };

    let is_gone = workspace::gone_from(&catalog, &workspace.config);
    let Tightened { baseline, gained, dropped } = old.clone().unwrap_or_default().tighten(
        &report,
        extent == Extent::Everything,
        &is_gone,
        args.accept.as_deref(),
    );
    report.gate = Default::default();
    if let Some(old) = old.clone() {
        report.compare(&old.into(), &is_gone);
        report.gate.against = Some("the baseline".to_owned());
    }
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
    output::publish(&report, &args.printing, &trial.out(), Some(workspace.root()))?;
    Ok(exit)
}
