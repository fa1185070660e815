//! `cargo mutate`: tests the mutants, and says what has moved since the last run here.

use std::mem::ManuallyDrop;

use report::{Rules, decide};

use crate::{
    exit::Exit,
    history::History,
    invocation::Invocation,
    options::{Printing, Scope},
    selection::{Reach, Selection},
    stages,
    workspace::{self, Workspace},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Set aside the survivors that provably no test can kill, as `check` does
    #[arg(long, help_heading = "Running")]
    prove: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(Args { prove, scope, printing }: &Args) -> anyhow::Result<Exit> {
    let workspace = &Workspace::open(&scope.common, &scope.config)?;
    let invocation = &Invocation::new(workspace, scope, printing)?;
    if *prove {
        invocation.prove_all_but([]);
    }
    // The process is about to end, and freeing it would add to every run that finds no change.
    let catalog = ManuallyDrop::new(invocation.discover()?);
    // A mutant's name is enough to find it, in whichever package it is.
    let reach = if scope.id.is_empty() { Reach::AsCargoTest } else { Reach::WholeWorkspace };
    let selection = Selection::new(workspace, &catalog, scope, reach)?;
    if scope.id.is_empty() && !prove && workspace.config.feature_sets.len() < 2 {
        invocation.show_survivors();
    }
    let mut report = stages::judge(invocation, &catalog, &selection)?;

    let history = History::of(workspace, &scope.config, &selection, &report);
    let is_gone = workspace::gone_from(&catalog, &workspace.config);
    let previous = if scope.shard.is_none() { history.last_run.as_slice() } else { &[] };
    // The stored floors are for `check`. One on this command line is meant for this run.
    let rules = Rules {
        against: previous.first().map(|_| "the last run here".to_owned()),
        ..scope.config.rules()
    };
    report.gate = decide(previous, &report, None, &rules, &is_gone);
    history.recall_scores(&mut report, &is_gone);
    history.update(&report)?;

    let is_under_floor = !report.gate.below_floor.is_empty();
    let printing = &Printing { is_replay: !scope.id.is_empty(), ..printing.clone() };
    let exit = stages::finish(invocation, report, printing, selection.extent)?;
    Ok(if exit == Exit::Passed && is_under_floor { Exit::GateFailed } else { exit })
}
