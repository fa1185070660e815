//! Keeps the suggested tests in step with the mutants that they kill.

use std::collections::{HashMap, HashSet};

use model::{Kill, Suggestion};

use crate::Report;

/// A test, and what it shows of one mutant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Suggested<'r> {
    pub test: &'r Suggestion,
    pub kill: &'r Kill,
}

impl Report {
    /// For each id that has one, the first test that kills it.
    pub(crate) fn suggested(&self) -> HashMap<&str, Suggested<'_>> {
        let tests = self.suggestions.iter().rev();
        tests
            .flat_map(|test| {
                test.kills.iter().map(move |kill| (&*kill.id, Suggested { test, kill }))
            })
            .collect()
    }

    /// Leaves only what kills one of its survivors.
    pub(crate) fn drop_idle_suggestions(&mut self) {
        let survivors = self.mutants.iter().filter(|it| it.verdict.status.is_survivor());
        let ids: HashSet<&String> = survivors.map(|it| &it.id).collect();
        self.suggestions.retain_mut(|test| {
            test.kills.retain(|kill| ids.contains(&kill.id));
            !test.kills.is_empty()
        });
    }
}

/// A test that several shards have found is listed once, with all that it kills.
pub(crate) fn join(of_shards: Vec<Suggestion>) -> Vec<Suggestion> {
    let mut joined: Vec<Suggestion> = Vec::new();
    let mut positions = HashMap::new();
    for test in of_shards {
        let at = *positions.entry((test.file.clone(), test.code.clone())).or_insert(joined.len());
        match joined.get_mut(at) {
            Some(known) => known.kills.extend(test.kills),
            None => joined.push(test),
        }
    }
    joined
}
