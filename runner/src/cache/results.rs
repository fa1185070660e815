//! What the last run found, for when nothing at all has changed.

use std::collections::{HashMap, HashSet};

use model::{Digest, SandboxLevel, Status, Test, Verdict};
use mutator::Catalog;
use serde::{Deserialize, Serialize};

use super::{Cache, store::Part};
use crate::{behaviour::Behaviour, error::Error, verdicts::Verdicts};

#[derive(Serialize, Deserialize)]
struct Results {
    key: Digest,
    tests: Vec<Test>,
    notes: Vec<String>,
    sandbox: Option<SandboxLevel>,
    other_dependents: Vec<String>,
    verdicts: HashMap<String, Verdict>,
}

impl Part for Results {
    const NAME: &str = "results";
}

#[derive(Serialize, Deserialize)]
struct Recorded {
    key: Digest,
    files: Vec<usize>,
    behaviour: Behaviour,
}

impl Part for Recorded {
    const NAME: &str = "behaviour";
}

fn current(cache: &Cache) -> Option<Results> {
    cache.store.latest().filter(|results: &Results| results.key == cache.whole())
}

/// Answers all of `verdicts` that are open, or none.
pub(crate) fn recall(cache: &Cache, catalog: &Catalog, mut verdicts: Verdicts) -> Option<Verdicts> {
    let Results { tests, notes, sandbox, other_dependents, verdicts: mut known, .. } =
        current(cache)?;
    for at in Vec::from_iter(verdicts.open()) {
        verdicts.all[at] = known.remove(&catalog.get(verdicts.mutants[at]).1.id)?;
    }
    tracing::debug!("nothing that the last run read has changed, so its verdicts stand");
    Some(Verdicts { tests, notes, sandbox, other_dependents, ..verdicts })
}

pub(crate) fn survivors(cache: &Cache) -> HashSet<String> {
    let verdicts = current(cache).into_iter().flat_map(|results| results.verdicts);
    verdicts.filter(|(_, verdict)| verdict.status.is_survivor()).map(|(id, _)| id).collect()
}

pub(crate) fn keep(cache: &Cache, catalog: &Catalog, new: &Verdicts) -> Result<(), Error> {
    // Verdicts name tests by position, so earlier ones hold only beside the same list.
    let earlier = current(cache).filter(|it| it.tests == new.tests && it.sandbox == new.sandbox);
    let mut verdicts = earlier.map(|earlier| earlier.verdicts).unwrap_or_default();
    for (key, verdict) in new.mutants.iter().zip(&new.all) {
        let id = &catalog.get(*key).1.id;
        match verdict.status {
            Status::Pending | Status::Skipped => verdicts.remove(id),
            _ => verdicts.insert(id.clone(), verdict.clone()),
        };
    }
    cache.store.add(&Results {
        key: cache.whole(),
        tests: new.tests.clone(),
        notes: new.notes.clone(),
        sandbox: new.sandbox,
        other_dependents: new.other_dependents.clone(),
        verdicts,
    })
}

pub(crate) fn recall_behaviour(cache: &Cache, files: &[usize]) -> Option<Behaviour> {
    let it: Recorded = cache.store.latest()?;
    if it.key == cache.whole() && it.files == files { Some(it.behaviour) } else { None }
}

/// Gives it back.
pub(crate) fn keep_behaviour(
    cache: &Cache,
    files: &[usize],
    behaviour: Behaviour,
) -> Result<Behaviour, Error> {
    let recorded = Recorded { key: cache.whole(), files: files.to_vec(), behaviour };
    cache.store.add(&recorded)?;
    Ok(recorded.behaviour)
}

/// By id, whether each survivor that a proof was tried for is equivalent.
#[derive(Serialize, Deserialize)]
struct Proofs {
    key: Digest,
    all: HashMap<String, bool>,
}

impl Part for Proofs {
    const NAME: &str = "proofs";
}

pub(crate) fn recall_proofs(cache: &Cache) -> HashMap<String, bool> {
    cache
        .store
        .latest()
        .filter(|it: &Proofs| it.key == cache.whole())
        .map(|it| it.all)
        .unwrap_or_default()
}

pub(crate) fn keep_proofs(cache: &Cache, all: HashMap<String, bool>) -> Result<(), Error> {
    cache.store.add(&Proofs { key: cache.whole(), all })
}
