//! `cargo mutate`: tests the mutants, and says what has moved since the last run here.

use std::{fs, mem::ManuallyDrop};

use report::{Rules, decide};
use runner::{Study, write_atomically};

use crate::{
    exit::Exit,
    history,
    options::{Printing, Scope},
    output::{BEFORE_REPLAY, REPORT_FILE},
    selection::{Reach, Selection},
    stages,
    tester::Tester,
    workspace::{self, Workspace},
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
    let workspace = &Workspace::open(&scope.common, &scope.config)?;
    let tester = &Tester::new(workspace, scope, printing)?;
    // The process is about to end, and freeing it would add to every run that finds no change.
    let catalog = ManuallyDrop::new(tester.discover()?);
    // A mutant's name is enough to find it, in whichever package it is.
    let reach = if scope.id.is_empty() { Reach::AsCargoTest } else { Reach::WholeWorkspace };
    let selection = Selection::new(workspace, &catalog, scope, reach)?;
    if scope.id.is_empty() && workspace.config.feature_sets.len() < 2 {
        tester.show_survivors();
    }
    let (mut report, _) = stages::judge(tester, &catalog, &selection, Study::Verdicts)?;

    let (last_run, is_gone) =
        (history::read(&workspace.project), workspace::gone_from(&catalog, &workspace.config));
    let previous = if scope.shard.is_none() { last_run.as_slice() } else { &[] };
    // The stored floors are for `check`. One on this command line is meant for this run.
    let rules = Rules {
        against: previous.first().map(|_| "the last run here".to_owned()),
        ..scope.config.rules()
    };
    report.gate = decide(previous, &report, None, &rules, &is_gone);
    previous.iter().for_each(|state| report.recall_scores(state, &is_gone));
    history::update(&workspace.project, last_run, &report, selection.extent)?;

    let is_under_floor = !report.gate.below_floor.is_empty();
    let (kept, last) = (tester.out.join(BEFORE_REPLAY), tester.out.join(REPORT_FILE));
    let displaced = (!scope.id.is_empty()).then(|| fs::read(&kept).or_else(|_| fs::read(last)));
    let printing = &Printing { is_replay: !scope.id.is_empty(), ..printing.clone() };
    let exit = stages::finish(tester, report, printing, selection.extent)?;
    if let Some(Ok(displaced)) = displaced {
        write_atomically(&kept, &displaced)?;
    }
    Ok(if exit == Exit::Passed && is_under_floor { Exit::GateFailed } else { exit })
}
