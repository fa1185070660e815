//! The verdict on a proc-macro's mutant, with no rebuild: its callers are expanded with the mutant on.
//! Only one that comes out otherwise is compiled, and only its tests run.

mod trial;
mod verdict;

use std::sync::Mutex;

use model::{Engine, Stage, Verdict};
use mutator::MutantKey;

use self::trial::{Expander, Trial};
use super::{plain_only::PlainOnly, switched::Judge};
use crate::{
    error::Error,
    expansion::{callers, compiler::Compiler},
    rebuild::Rebuilt,
    record::{Recording, worker::Worker},
    session::Event,
    settings::TestTool,
};

/// `decide` gets the position in `mutants` of each that needs no rebuild, with its verdict.
pub(super) fn judge(
    recording: &Recording,
    mutants: &[MutantKey],
    decide: &(dyn Fn(usize, Rebuilt) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    let (job, cargo) = (recording.job(), &recording.build.cargo);
    let is_possible = (job.settings.engine, job.settings.test_tool)
        == (Engine::Switch, TestTool::Cargo)
        && cargo.sandbox.can_observe();
    let (Some(judge), true) = (Judge::of(recording), is_possible) else { return Ok(()) };
    let (switched, catalog) = (judge.switched, job.version.catalog);
    let with_switch = |(at, key): (usize, &MutantKey)| {
        Some((at, *key, switched.boards[key.file].switch_in_macros(key.index)?))
    };
    let mutants = Vec::from_iter(mutants.iter().enumerate().filter_map(with_switch));
    if mutants.is_empty() {
        return Ok(());
    }
    let packages = mutants.iter().map(|(_, key, _)| catalog.get(*key).0.package.clone());
    let pool = Worker::pool(job, switched, None)?;
    let Some(callers) = callers::find(cargo, switched, &pool, packages.collect())? else {
        return Ok(());
    };
    let plain_only = PlainOnly::of(recording);
    let runs_cargo = switched.suite.programs.iter().any(|it| it.runs_cargo());
    let stands = |key, verdict: &Verdict| {
        !(plain_only.may_notice(key, verdict) || runs_cargo && verdict.status.is_survivor())
    };
    let (compiler, controls) = (Compiler { job, switched }, Mutex::default());
    let expander = Expander { judge, compiler, callers, controls };
    job.session.begin(Stage::Judge, Some(mutants.len()));
    let judged = pool.map(&mutants, |worker, permit, &(at, key, switch)| {
        match (Trial { expander: &expander, worker, permit, key, switch }).verdict()? {
            Some(it) if stands(key, &it.verdict) => decide(at, it)?,
            _ => job.session.tell(Event::Advanced(None)),
        }
        Ok(())
    });
    judged.map(drop)
}
