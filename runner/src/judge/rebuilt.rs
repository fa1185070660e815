//! The verdicts that need the compiler: from the journal if one still holds, or else from a new build.

use std::{
    collections::{HashMap, HashSet},
    sync::Mutex,
};

use model::{Digest, Engine, Status, Verdict};
use mutator::MutantKey;
use sandbox::locked;

use super::{expanded, parts, switched::Judge};
use crate::{
    cache::journal::Evidence,
    error::Error,
    policy::judge::Basis,
    rebuild::{Order, Rebuilt, Suspect, part::Programs},
    record::Recording,
};

/// What the build with every mutant has shown of some, so that their rebuilds can do less.
#[derive(Default)]
pub(super) struct Leads {
    pub suspects: HashMap<MutantKey, Suspect>,
    /// Survivors that only a doctest which must not compile could still detect.
    pub for_compile_fail: HashSet<MutantKey>,
}

/// `decide` gets each mutant's position in `mutants`, with its verdict.
pub(super) fn judge(
    recording: &Recording,
    mutants: &[MutantKey],
    leads: &Leads,
    decide: &(dyn Fn(usize, Verdict, Basis) + Sync),
) -> Result<(), Error> {
    let Recording { rebuilder, health, journal, withheld, .. } = recording;
    let mut waiting = Vec::new();
    for (at, key) in mutants.iter().enumerate() {
        match standing(recording, *key) {
            Some((verdict, basis)) => decide(at, verdict, basis),
            None => waiting.push(at),
        }
    }
    let judge = Judge::of(recording);
    let decided = Mutex::new(HashSet::new());
    let keep = |at: usize, Rebuilt { verdict, basis, is_alone, is_as_suspected }| {
        let key = mutants[at];
        journal.heed(health)?;
        match leads.suspects.get(&key).zip(judge.as_ref()) {
            _ if matches!(verdict.status, Status::Flaky | Status::Pending) => {}
            // The run among guards has shown which functions the test goes through.
            Some((suspect, judge)) if is_as_suspected => {
                judge.keep_kill(key, &verdict, suspect.test, suspect.detours.clone())?
            }
            _ => {
                let basis = basis_of(recording, key, &verdict, is_alone);
                journal.add(key, Evidence::Rebuilt { verdict: verdict.clone(), is_alone, basis })?
            }
        }
        locked(&decided).insert(at);
        decide(at, verdict, basis);
        Ok(())
    };
    let keys = Vec::from_iter(waiting.iter().map(|at| mutants[*at]));
    let judged =
        expanded::judge(recording, &keys, &|nth, it| keep(waiting[nth], it)).and_then(|()| {
            waiting.retain(|at| !locked(&decided).contains(at));
            let programs =
                if waiting.is_empty() { Programs::default() } else { parts::programs(recording) };
            let order = |at: &usize| order(recording, (leads, &programs), mutants[*at]);
            let orders = Vec::from_iter(waiting.iter().map(order));
            rebuilder.judge((health, withheld), &orders, &|nth, it| keep(waiting[nth], it))
        });
    // Also if the run is ending, a test that has been set aside loses its kills.
    journal.heed(health).and(judged)
}

fn order<'o>(
    recording: &'o Recording,
    (leads, programs): (&'o Leads, &'o Programs),
    key: MutantKey,
) -> Order<'o> {
    let (job, mut order) =
        (recording.job(), Order { suspect: leads.suspects.get(&key), ..Order::plain(key) });
    // The rebuild engine is the definition, and takes no short cut.
    if let (Some((switched, _)), Engine::Switch) = (recording.switched(), job.settings.engine) {
        let testing = job.version.project.testing([job.version.catalog.get(key).0.package.clone()]);
        if leads.for_compile_fail.contains(&key) {
            let of_packages = testing.iter().filter_map(|it| switched.suite.compile_fail.get(it));
            order.only_doctests = of_packages.flatten().collect();
        }
        if let Some(suspect) =
            order.suspect.filter(|it| !programs.dependent.contains(&it.selection))
        {
            order.built_for_suspect = std::slice::from_ref(&suspect.selection);
        }
        order.parts = parts::of(recording, programs, key);
        (order.merges_doctests, order.documented) = (switched.merges_doctests, Some(testing));
    }
    order
}

fn standing(recording: &Recording, key: MutantKey) -> Option<(Verdict, Basis)> {
    recording.journal.evidence(key).iter().find_map(|evidence| {
        let Evidence::Rebuilt { verdict, is_alone, basis } = &**evidence else { return None };
        if *basis != basis_of(recording, key, verdict, *is_alone) {
            return None;
        }
        let killer = verdict.killed_by.as_ref().map(|name| recording.health.named(name));
        let basis = killer.map_or(Basis::None, Basis::Killer);
        if basis.holds(&recording.health) { Some((verdict.clone(), basis)) } else { None }
    })
}

fn basis_of(recording: &Recording, key: MutantKey, verdict: &Verdict, is_alone: bool) -> Digest {
    let known = recording.switched();
    let known = known
        .and_then(|(build, coverage)| coverage.basis_of_rebuild(build, key, (verdict, is_alone)));
    known.unwrap_or_else(|| recording.job().cache.whole())
}
