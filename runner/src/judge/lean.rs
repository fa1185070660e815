//! The mutants whose tests ran long among guards. In a tight loop guards take most of the time, so such
//! a run proves no hang. One further build has all of these mutants, and next to no guards.

use std::collections::{BTreeSet, HashMap};

use model::{Engine, Stage};
use mutator::{MutantKey, Switch, Switchboard};
use rayon::prelude::*;
use sandbox::{Limits, Overrun, Permit};

use super::{log::VerdictLog, runner::net_timeout_for, switched::Judge};
use crate::{
    build::variant::{self, Recipe},
    error::Error,
    limits,
    policy::{judge::Basis, runs::FailureKind},
    rebuild::{Suspect, Symptom},
    record::{
        Recording,
        recorded::Recorded,
        worker::{Binary, Order, Worker},
    },
    runtime::map::Setup,
    wording,
};

/// A run whose guards still take more than three quarters of its time is left to a rebuild.
const WHOLE_TO_NET: u32 = 4;

/// Decides those that it can. The others stay open.
pub(super) fn judge(
    recording: &Recording,
    log: &VerdictLog,
    suspects: &HashMap<MutantKey, Suspect>,
) -> Result<(), Error> {
    let slow = suspects.iter().filter(|(_, it)| it.symptom == Symptom::Hang);
    let slow = HashMap::<MutantKey, &Suspect>::from_iter(slow.map(|(key, it)| (*key, it)));
    let (Some(judge), false) = (Judge::of(recording), slow.is_empty()) else { return Ok(()) };
    let (Judge { switched, coverage, .. }, job) = (&judge, recording.job());
    let board_of = |(file, board): (usize, &Switchboard<'_>)| {
        let mutants = Vec::from_iter(slow.keys().filter(|it| it.file == file).map(|it| it.index));
        let mut board = board.lean(&mutants);
        let switch_of = |&index: &usize| Some((MutantKey { file, index }, board.switch(index)?));
        let switches = Vec::from_iter(mutants.iter().filter_map(switch_of));
        (board.render(), switches)
    };
    let (texts, switches): (Vec<_>, Vec<_>) =
        switched.boards.par_iter().enumerate().map(board_of).unzip();
    let switches = HashMap::<MutantKey, Switch>::from_iter(switches.into_iter().flatten());
    let program_of = |it: &&Suspect| coverage.test(it.test).test.program;
    let programs = BTreeSet::from_iter(slow.values().map(program_of));
    let built = variant::build(&recording.build.cargo, switched, Recipe::Lean(&texts), &programs)?;
    let Some(built) = built else { return Ok(()) };
    let with_test = |(at, key): (usize, MutantKey)| {
        let slow = slow.get(&key).filter(|it| built.programs[program_of(it)].is_some())?;
        Some((at, key, slow, *switches.get(&key)?))
    };
    let mutants = Vec::from_iter(log.open().into_iter().filter_map(with_test));
    job.session.begin(Stage::Judge, Some(mutants.len()));
    let pool = Worker::pool(job, switched, Some(&built))?;
    let judged = pool.map(&mutants, |worker, permit, &(at, key, slow, switch)| {
        let test = coverage.test(slow.test);
        match failure(worker, permit, test, switch)? {
            Some((kind, output)) if recording.health.is_stable(slow.test) => {
                let (name, output) = (test.test.name.clone(), built.tree.as_the_user_sees(&output));
                let verdict = wording::detected(Engine::Switch, name, kind, &output);
                judge.keep_kill(key, &verdict, slow.test, slow.detours.clone())?;
                log.announce(at, verdict, Basis::Killer(slow.test));
            }
            _ => log.advance(),
        }
        Ok(())
    });
    judged.map(drop)
}

/// With the output. The runs with a step limit have shown that the mutant is to blame, so one is enough.
fn failure(
    worker: &mut Worker,
    permit: &Permit,
    test: &Recorded,
    switch: Switch,
) -> Result<Option<(FailureKind, String)>, Error> {
    let net = net_timeout_for(test.elapsed);
    let limits =
        Limits { net_timeout: Some(net), ..limits::for_test(WHOLE_TO_NET * net, test.peak_memory) };
    let mut run = |mutant| {
        let setup = Setup { mutant, counts_guards: true, ..Setup::PLAIN };
        let (tests, doubts_failure, binary) = (&[&test.test], false, Binary::Variant);
        let order = Order { tests, setup, limits, permit, doubts_failure, binary };
        worker.run(order, test.access.as_ref())
    };
    if run(None)?.failure.is_some() {
        return Ok(None);
    }
    let ended = run(Some((switch.site, switch.choice)))?;
    // Nothing but the mutant can make such a test fail.
    let is_exact = test.is_steady() && !test.is_seeded;
    let kind = match ended.failure {
        _ if !ended.finished.needs.is_empty() => return Ok(None),
        Some(FailureKind::Overran(Overrun::Timeout(limit))) if limit == net => {
            FailureKind::RanOn(limit)
        }
        Some(kind @ FailureKind::Overran(Overrun::Memory(_))) => kind,
        Some(FailureKind::Failed) if is_exact => FailureKind::Failed,
        _ => return Ok(None),
    };
    Ok(Some((kind, ended.finished.output)))
}
