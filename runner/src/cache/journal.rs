//! What runs with a mutant have shown, as it comes. A later run takes whatever still holds, whether
//! this one finished or was killed.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use model::{Digest, Status, TestName, Verdict};
use mutator::{Catalog, MutantKey};
use sandbox::locked;
use serde::{Deserialize, Serialize};

use super::{
    Cache,
    digest::sum,
    hints::item_digest,
    inputs::Inputs,
    store::{Part, Store},
};
use crate::{error::Error, policy::stability::Health};

/// Two, so that what holds for a branch does not push out what holds for its merge base.
const KEPT_FOR_EACH: usize = 2;

/// Each digest of a test is its [`ran`](model::Fingerprint::ran).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Evidence {
    Kill {
        verdict: Verdict,
        killer: TestName,
        test: Digest,
        /// The functions that only the mutant led the test into.
        detours: Vec<Digest>,
    },
    /// Each run's tests. One of them may have entered a function only for the mutant, and another
    /// always, so they hold only together.
    Passes { runs: Vec<Vec<Digest>>, detours: Vec<Digest> },
    /// With the digest of all that it may depend on, since nothing shows which code a rebuild ran.
    Rebuilt { verdict: Verdict, is_alone: bool, basis: Digest },
}

impl Evidence {
    pub fn killer(&self) -> Option<&TestName> {
        match self {
            Evidence::Kill { killer, .. } => Some(killer),
            Evidence::Passes { .. } => None,
            Evidence::Rebuilt { verdict, .. } => verdict.killed_by.as_ref(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Line {
    Found {
        id: String,
        key: Digest,
        epoch: u64,
        evidence: Arc<Evidence>,
    },
    /// This test's kills are void.
    SetAside(TestName),
}

impl Part for Line {
    const NAME: &str = "journal";
}

/// With its key, or `None` if something that lies outside the workspace has changed since.
type Entry = (Option<Digest>, Arc<Evidence>);

pub(crate) struct Journal<'j> {
    cache: &'j Cache,
    catalog: &'j Catalog,
    /// By id, the oldest first.
    entries: Mutex<HashMap<String, Vec<Entry>>>,
}

impl<'j> Journal<'j> {
    /// `lender` is the name of a job for another commit, whose evidence may hold here too.
    pub fn open(
        cache: &'j Cache,
        catalog: &'j Catalog,
        is_fresh: bool,
        lender: Option<&str>,
    ) -> Result<Journal<'j>, Error> {
        let ids: HashSet<&str> = catalog.keys().map(|key| &*catalog.get(key).1.id).collect();
        let own = if is_fresh { Vec::new() } else { standing(cache.store.all(), &ids) };
        cache.store.compact(own.iter())?;
        let mut sources = vec![(own, cache.inputs.epoch())];
        if let (Some(name), false) = (lender, is_fresh) {
            let store = Arc::new(Store::open(cache.folder.join(name)));
            let lines = without_void_kills(store.all());
            sources.insert(0, (lines, Inputs::load(store, &cache.keys.surroundings).0.epoch()));
        }
        let mut entries = HashMap::<String, Vec<Entry>>::new();
        for (lines, present) in sources {
            for line in lines {
                if let Line::Found { id, key, epoch, evidence } = line {
                    let key = if epoch == present { Some(key) } else { None };
                    entries.entry(id).or_default().push((key, evidence));
                }
            }
        }
        Ok(Journal { cache, catalog, entries: entries.into() })
    }

    /// What was found under today's terms, the newest first. It holds if its tests are the same.
    pub fn evidence(&self, mutant: MutantKey) -> Vec<Arc<Evidence>> {
        let (key, mut entries) = (self.key_of(mutant), self.entries_of(mutant));
        entries.retain(|(its_key, _)| *its_key == Some(key));
        entries.into_iter().rev().map(|(_, evidence)| evidence).collect()
    }

    /// Under any terms.
    pub fn last_killer(&self, mutant: MutantKey) -> Option<TestName> {
        self.entries_of(mutant).iter().rev().find_map(|(_, it)| it.killer().cloned())
    }

    /// Whether its last verdict, under any terms, was a timeout.
    pub fn has_hung(&self, mutant: MutantKey) -> bool {
        self.entries_of(mutant).last().is_some_and(|(_, it)| {
            matches!(&**it, Evidence::Kill { verdict, .. } if verdict.status == Status::Timeout)
        })
    }

    pub fn add(&self, mutant: MutantKey, evidence: Evidence) -> Result<(), Error> {
        let (id, evidence) = (&self.catalog.get(mutant).1.id, Arc::new(evidence));
        let (key, epoch) = (self.key_of(mutant), self.cache.inputs.epoch());
        locked(&self.entries).entry(id.clone()).or_default().push((Some(key), evidence.clone()));
        self.cache.store.add(&Line::Found { id: id.clone(), key, epoch, evidence })
    }

    /// Voids the kills of the tests that have been set aside since the last call.
    pub fn heed(&self, health: &Health) -> Result<(), Error> {
        let mut lines = health.newly_set_aside().into_iter().map(Line::SetAside);
        lines.try_for_each(|line| self.cache.store.add(&line))
    }

    pub fn discard(&self) {
        let _ = self.cache.store.compact::<Line>([].iter());
    }

    fn key_of(&self, mutant: MutantKey) -> Digest {
        let (file, mutant) = self.catalog.get(mutant);
        sum([self.cache.keys.terms, item_digest(file, mutant)])
    }

    fn entries_of(&self, mutant: MutantKey) -> Vec<Entry> {
        locked(&self.entries).get(&self.catalog.get(mutant).1.id).cloned().unwrap_or_default()
    }
}

fn without_void_kills(mut lines: Vec<Line>) -> Vec<Line> {
    let name_of = |line: &Line| match line {
        Line::SetAside(name) => Some(name.clone()),
        Line::Found { .. } => None,
    };
    let set_aside: HashSet<TestName> = lines.iter().filter_map(name_of).collect();
    lines.retain(|line| match line {
        Line::Found { evidence, .. } => evidence.killer().is_none_or(|it| !set_aside.contains(it)),
        Line::SetAside(_) => false,
    });
    lines
}

/// The newest lines of each mutant that is still there, in their order.
fn standing(lines: Vec<Line>, ids: &HashSet<&str>) -> Vec<Line> {
    let mut counts = HashMap::<&str, usize>::new();
    let is_kept = |line: &Line| match line {
        Line::Found { id, .. } if let Some(id) = ids.get(&**id) => {
            *counts.entry(id).and_modify(|count| *count += 1).or_insert(1) <= KEPT_FOR_EACH
        }
        _ => false,
    };
    let mut kept = Vec::from_iter(without_void_kills(lines).into_iter().rev().filter(is_kept));
    kept.reverse();
    kept
}

#[test]
fn a_test_that_is_set_aside_loses_its_kills_wherever_they_stand() {
    let kill = |id: &str, killer: &str, key| {
        let (verdict, killer) = (Verdict::default(), TestName::program(killer));
        let evidence = Evidence::Kill { verdict, killer, test: 0, detours: Vec::new() }.into();
        Line::Found { id: id.into(), key, epoch: 0, evidence }
    };
    let mut lines = vec![kill("a", "shaky", 0), Line::SetAside(TestName::program("shaky"))];
    lines.extend([kill("b", "shaky", 1), kill("gone", "stable", 2)]);
    lines.extend((3..6).map(|key| kill("b", "stable", key)));
    let kept = standing(lines, &["a", "b"].into());
    assert!(matches!(kept[..], [Line::Found { key: 4, .. }, Line::Found { key: 5, .. }]));
}
