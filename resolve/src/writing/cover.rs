//! Chooses few assertions that kill all that can be killed.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use crate::search::cases::Case;

/// A mutant is left to an assertion that costs up to this much more than its best one.
const TOLERANCE: usize = 3;

/// One assertion of one case, and the mutants that it is there for.
pub(crate) struct Choice {
    pub case: usize,
    pub check: usize,
    pub kills: Vec<usize>,
}

/// Of those that are not `refused`, as a case and a check.
pub(crate) fn cover(
    cases: &[Case],
    open: &BTreeSet<usize>,
    refused: &BTreeSet<(usize, usize)>,
) -> Vec<Choice> {
    let all = cases.iter().enumerate().flat_map(|(case, it)| {
        it.checks.iter().enumerate().map(move |(at, check)| ((case, at), check))
    });
    let all = Vec::from_iter(all.filter(|(key, _)| !refused.contains(key)));
    // Tests that look alike can share a function.
    let is_rare = |case: usize| {
        8 * cases.iter().filter(|it| it.probe == cases[case].probe).count() < cases.len()
    };
    let costs = all.iter().map(|(key, it)| {
        (
            *key,
            it.cost + usize::from(is_rare(key.0)),
            Vec::from_iter(it.kills.keys().copied().filter(|it| open.contains(it))),
        )
    });
    greedy(costs.collect())
        .into_iter()
        .map(|((case, check), kills)| Choice { case, check, kills })
        .collect()
}

fn greedy<K: Copy>(mut all: Vec<(K, usize, Vec<usize>)>) -> Vec<(K, Vec<usize>)> {
    let mut least: BTreeMap<usize, usize> = BTreeMap::new();
    for (_, cost, kills) in &all {
        kills.iter().for_each(|it| {
            _ = least.entry(*it).and_modify(|it| *it = *cost.min(it)).or_insert(*cost)
        });
    }
    all.iter_mut().for_each(|(_, cost, kills)| kills.retain(|it| *cost <= least[it] + TOLERANCE));
    let mut chosen = Vec::new();
    while let Some((key, _, kills)) = all
        .iter()
        .min_by_key(|it| (Reverse(it.2.len()), it.1))
        .filter(|it| !it.2.is_empty())
        .cloned()
    {
        all.iter_mut().for_each(|other| other.2.retain(|it| !kills.contains(it)));
        all.retain(|it| !it.2.is_empty());
        chosen.push((key, kills));
    }
    chosen
}

#[test]
fn one_assertion_stands_for_many_unless_it_is_much_worse() {
    let all = vec![('a', 0, vec![1]), ('b', 2, vec![1, 2]), ('c', 20, vec![1, 2, 3])];
    assert_eq!(greedy(all), [('b', vec![1, 2]), ('c', vec![3])]);
}
