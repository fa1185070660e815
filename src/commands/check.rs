//! `cargo mutate check`: the gate. It fails on what is new, and on nothing else.

use camino::Utf8PathBuf;
use report::{Report, Rules, decide};

use crate::{
    config::BASELINE,
    exit::Exit,
    history::History,
    invocation::Invocation,
    options::{Printing, Scope},
    selection::{Extent, Reach, Selection},
    since::premerge::{self, Request},
    stages,
    stored::{self, States},
    workspace::{self, Workspace},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Judge only what has changed since the merge base with this branch or commit
    #[arg(long, value_name = "REF", conflicts_with = "in_diff", help_heading = "Gate")]
    since: Option<String>,

    /// With `--since`, judge the whole workspace, and not only what the change can have weakened
    #[arg(long, help_heading = "Gate")]
    thorough: bool,

    /// Compare with this baseline or report.json; a survivor that any of several has is old
    /// [default: .cargo/mutate-baseline.json]
    #[arg(long, value_name = "FILE", help_heading = "Gate")]
    baseline: Vec<Utf8PathBuf>,

    /// List new skips, exclusions and baseline entries, but do not fail on them
    #[arg(long, help_heading = "Gate")]
    allow_loosening: bool,

    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let Args { scope, printing, .. } = args;
    let workspace = &Workspace::open(&scope.common, &scope.config)?;
    let (invocation, given) =
        (&Invocation::new(workspace, scope, printing)?, stored::states(&args.baseline)?);
    let (report, extent) = match &args.since {
        Some(reference) => {
            let (is_thorough, allows_loosening) = (args.thorough, args.allow_loosening);
            let request = Request { reference, scope, given, is_thorough, allows_loosening };
            (premerge::check(invocation, request)?, Extent::SomeMutants)
        }
        None => check_tree(invocation, scope, given)?,
    };
    let printing = &Printing { is_replay: !scope.id.is_empty(), ..printing.clone() };
    stages::finish(invocation, report, printing, extent)
}

fn check_tree(
    invocation: &Invocation,
    scope: &Scope,
    given: States,
) -> anyhow::Result<(Report, Extent)> {
    invocation.prove_all_but([]);
    let workspace = invocation.workspace;
    let previous = match given.name {
        Some(_) => given,
        // `--id` asks whether these mutants still survive, so no baseline may excuse them.
        None if !scope.id.is_empty() => given,
        None => States::of(stored::baseline(workspace.root(), BASELINE)?, "the baseline".into()),
    };
    let catalog = invocation.discover()?;
    let selection = Selection::new(workspace, &catalog, scope, Reach::WholeWorkspace)?;
    let mut report = stages::judge(invocation, &catalog, &selection)?;

    let rules =
        Rules { enforced: true, against: previous.name.clone(), ..workspace.config.rules() };
    let is_gone = workspace::gone_from(&catalog, &workspace.config);
    report.gate = decide(&previous.all, &report, None, &rules, &is_gone);
    previous.note_differences(&mut report);
    if selection.extent != Extent::SomeMutants {
        previous.recall_scores(&mut report, &is_gone);
    }
    let history = History::of(workspace, &scope.config, &selection, &report);
    // The last run has the scores and the killers that a baseline lacks.
    if previous.all.iter().all(|state| state.options.is_none()) {
        history.last_run.iter().for_each(|last_run| report.recall_killers(last_run));
        history.recall_scores(&mut report, &is_gone);
    }
    history.update(&report)?;
    Ok((report, selection.extent))
}
