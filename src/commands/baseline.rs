//! `cargo mutate baseline`: writes down today's survivors. By itself the list only ever shrinks.

use anyhow::bail;
use camino::Utf8PathBuf;
use mutator::Catalog;
use report::{Baseline, PARTIAL, Report, Rules, Tightened, decide};
use runner::write_atomically;

use crate::{
    config::BASELINE,
    exit::Exit,
    history::History,
    invocation::Invocation,
    options::{Printing, Scope},
    output::{self, count},
    selection::{Extent, Reach, Selection},
    stages,
    stored::{self, States},
    workspace::{self, Workspace},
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
    let workspace = &Workspace::open(&args.scope.common, &args.scope.config)?;
    let invocation = &Invocation::new(workspace, &args.scope, &args.printing)?;
    let old = stored::baseline(workspace.root(), BASELINE)?;
    let catalog = invocation.discover()?;
    let (mut report, extent) = survey(invocation, &catalog, args, old.clone())?;
    let Tightened { baseline, gained, dropped } = old.clone().unwrap_or_default().tighten(
        &report,
        extent == Extent::Everything,
        workspace::gone_from(&catalog, &workspace.config),
        args.accept.as_deref(),
    );
    let is_refused = old.is_some() && !gained.is_empty() && args.accept.is_none();
    report.gate.enforced = is_refused;
    let exit = stages::exit(invocation, &report, extent);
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
    output::publish(&mut report, &args.printing, Some(&workspace.project))?;
    Ok(exit)
}

/// Today's verdicts, from a run or from a saved report, compared with the `old` baseline.
fn survey(
    invocation: &Invocation,
    catalog: &Catalog,
    args: &Args,
    old: Option<Baseline>,
) -> anyhow::Result<(Report, Extent)> {
    let (workspace, previous) = (invocation.workspace, States::of(old, "the baseline".to_owned()));
    let rules = Rules { against: previous.name, ..Rules::default() };
    let is_gone = workspace::gone_from(catalog, &workspace.config);
    let gate_of = |report: &Report| decide(&previous.all, report, None, &rules, &is_gone);
    if let Some(path) = &args.from {
        let mut report = stored::report(path)?;
        // What an earlier `baseline` said of the file would be said twice, or no longer hold.
        report.notes.retain(|note| !note.contains(BASELINE));
        if report.run.sources != workspace::digest_of_sources(catalog) {
            report.notes.push(format!("The sources have changed since {path} was made."));
        }
        let is_partial = report.run.options.contains_key(PARTIAL) || report.run.shard.is_some();
        let extent = if is_partial { Extent::SomeMutants } else { Extent::Everything };
        return Ok((Report { gate: gate_of(&report), ..report }, extent));
    }
    invocation.prove_all_but([]);
    let selection = Selection::new(workspace, catalog, &args.scope, Reach::WholeWorkspace)?;
    let report = stages::judge(invocation, catalog, &selection)?;
    let report = stages::completed(invocation, Report { gate: gate_of(&report), ..report });
    History::of(workspace, &args.scope.config, &selection, &report).update(&report)?;
    Ok((report, selection.extent))
}
