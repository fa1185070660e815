//! `cargo mutate`: tests the mutants, and says what has moved since the last run here.

use std::fs;

use runner::{Study, write_atomically};

use crate::{
    cli::{Printing, Scope},
    exit::Exit,
    history::History,
    output::{BEFORE_REPLAY, REPORT_FILE},
    selection::{Reach, Selection},
    trial::Trial,
    workspace,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(Args { scope, printing }: &Args) -> anyhow::Result<Exit> {
    let trial = Trial::new(scope, printing)?;
    let (workspace, catalog) = (&trial.workspace, trial.discover()?);
    // A mutant's name is enough to find it, in whichever package it is.
    let reach = if scope.id.is_empty() { Reach::AsCargoTest } else { Reach::WholeWorkspace };
    let selection = Selection::new(workspace, &catalog, scope, reach)?;
    let (mut report, _) = trial.judge(&catalog, &selection, Study::Verdicts)?;

    let history = History::read(&workspace.project);
    if let Some(history) = history.as_ref().filter(|_| scope.shard.is_none()) {
        history.compare(&mut report, &workspace::gone_from(&catalog, &workspace.config));
    }
    History::update(history, &workspace.project, &report, selection.extent)?;
    // The stored floors are for `check`. One on this command line is meant for this run.
    report.conclude(scope.config.min_score, scope.config.min_file_score);
    let is_under_floor = !report.gate.below_floor.is_empty();
    let (kept, last) = (trial.out().join(BEFORE_REPLAY), trial.out().join(REPORT_FILE));
    let displaced = (!scope.id.is_empty()).then(|| fs::read(&kept).or_else(|_| fs::read(last)));
    let exit = trial.finish(report, selection.extent)?;
    if let Some(Ok(displaced)) = displaced {
        write_atomically(&kept, &displaced)?;
    }
    Ok(if exit == Exit::Passed && is_under_floor { Exit::GateFailed } else { exit })
}
