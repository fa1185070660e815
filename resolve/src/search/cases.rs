//! Makes a find as small as it can be, and learns which mutants each of its assertions kills.

use std::collections::{BTreeMap, BTreeSet};

use runner::{
    Error,
    search::{
        SearchEnd, Searcher,
        messages::{Difference, Order, Outcome},
    },
};

use super::{
    corpus::stays_in_its_folder,
    explorer::{Find, cost_of},
    goals::Wanted,
    smaller::{candidates, size},
};
use crate::{
    assertion::choice::{Asserter, Assertion},
    probe::{compile::Runnable, steps::Input},
};

const MOST_ROUNDS: usize = 40;
const STEP_LIMIT: u64 = 3_000_000;
/// Two items of a hash table swap in every second run.
const REPEATS: u32 = 24;

/// One input of a probe, with what can be asserted of it.
pub(crate) struct Case {
    pub probe: usize,
    pub input: Input,
    /// The sites that it reaches with no mutant.
    pub reached: BTreeSet<u32>,
    pub checks: Vec<Check>,
    /// For each mutant that it shows, the sites that it reaches with that.
    pub reached_with: BTreeMap<usize, Vec<u32>>,
}

pub(crate) struct Check {
    pub assertion: Assertion,
    /// With the rest of the test.
    pub cost: usize,
    /// Positions among the wanted, each with what it gives.
    pub kills: BTreeMap<usize, String>,
}

pub(crate) struct Refiner<'r, 's, 'w> {
    pub searcher: &'r mut Searcher<'s, 'w>,
    pub runnable: &'r Runnable,
    pub is_read_only: bool,
    pub wanted: &'r [Wanted],
    pub asserter: &'r Asserter<'r>,
}

impl Refiner<'_, '_, '_> {
    /// `others` are the mutants that it may kill too.
    pub fn case(
        &mut self,
        at: usize,
        find: &Find,
        others: &[usize],
    ) -> Result<Option<Case>, Error> {
        let (probe, asserter) = (&self.runnable.probe, self.asserter);
        let input = self.shrink(&find.input, &[at], |input, outcome| {
            let best = outcome
                .differences
                .first()
                .and_then(|it| asserter.all(probe, input, &outcome.views, it).into_iter().next());
            best.is_some_and(|it| it.cost + cost_of(probe) <= find.cost + 1)
        })?;
        for input in [input, find.input.clone()] {
            let (outcome, tried) = self.observe(&input, at, others)?;
            let case = outcome.map(|it| self.checked(find.probe, input, &it, &tried));
            if let Some(case) =
                case.filter(|it| it.checks.iter().any(|it| it.kills.contains_key(&at)))
            {
                return Ok(Some(case));
            }
        }
        Ok(None)
    }

    /// To the smallest input that is still `good`.
    pub fn shrink(
        &mut self,
        input: &Input,
        mutants: &[usize],
        is_good: impl Fn(&Input, &Outcome) -> bool,
    ) -> Result<Input, Error> {
        let (probe, mut best, mut failed) = (&self.runnable.probe, input.clone(), Vec::new());
        // A probe that starts a program is too slow for more.
        let (rounds, most) =
            if self.is_read_only { (MOST_ROUNDS, 150) } else { (MOST_ROUNDS / 8, 8) };
        for _ in 0..rounds {
            let mut inputs = candidates(probe, &best);
            inputs.retain(|it| {
                !failed.contains(it) && (self.is_read_only || stays_in_its_folder(probe, it))
            });
            inputs.truncate(most);
            if inputs.is_empty() {
                break;
            }
            let order = Order { stops_at_difference: true, ..self.order(inputs, mutants) };
            let reply = self.searcher.run(
                (self.runnable.program, &self.runnable.path),
                &order,
                self.is_read_only,
            )?;
            let tried = reply.outcomes.len() + usize::from(reply.end != SearchEnd::Returned);
            match order
                .inputs
                .iter()
                .zip(&reply.outcomes)
                .position(|(input, outcome)| is_good(input, outcome))
            {
                Some(at) => best.clone_from(&order.inputs[at]),
                None => failed.extend(order.inputs.into_iter().take(tried.max(1))),
            }
        }
        Ok(best)
    }

    /// With the mutants that were tried. One that hangs or crashes takes the whole run with it.
    fn observe(
        &mut self,
        input: &Input,
        at: usize,
        others: &[usize],
    ) -> Result<(Option<Outcome>, Vec<usize>), Error> {
        let mut mutants =
            Vec::from_iter([at].into_iter().chain(others.iter().copied().filter(|it| *it != at)));
        for attempt in 0.. {
            let order = Order {
                repeats: REPEATS,
                seen: vec![0; self.searcher.site_count()],
                ..self.order(vec![input.clone()], &mutants)
            };
            let mut reply = self.searcher.run(
                (self.runnable.program, &self.runnable.path),
                &order,
                self.is_read_only,
            )?;
            match reply.end {
                _ if !reply.outcomes.is_empty() || mutants.len() == 1 => {
                    return Ok((reply.outcomes.pop(), mutants));
                }
                SearchEnd::Died(Some(target @ 1..)) if attempt < 8 => _ = mutants.remove(target),
                _ => mutants.truncate(1),
            }
        }
        Ok((None, mutants))
    }

    fn order(&self, inputs: Vec<Input>, mutants: &[usize]) -> Order {
        let targets = mutants.iter().map(|at| self.wanted[*at].target).collect();
        Order {
            inputs,
            targets,
            keeps_targets: true,
            step_limit: STEP_LIMIT,
            milliseconds: 300,
            ..Order::default()
        }
    }

    fn checked(&self, at: usize, input: Input, outcome: &Outcome, mutants: &[usize]) -> Case {
        let probe = &self.runnable.probe;
        let differences = outcome
            .differences
            .iter()
            .filter_map(|it| Some((*mutants.get(it.target as usize)?, it)));
        let each = Vec::from_iter(differences.map(|(mutant, it)| {
            (mutant, it, self.asserter.all(probe, &input, &outcome.views, it))
        }));
        let mut checks: Vec<Check> = Vec::new();
        for assertion in each.iter().flat_map(|it| it.2.iter().take(4)) {
            if checks.iter().all(|it| it.assertion.code != assertion.code) {
                let kills = each.iter().filter_map(|(mutant, difference, own)| {
                    Some((*mutant, gives(assertion, difference, own)?))
                });
                let cost = assertion.cost + cost_of(probe) + size(probe, &input) / 600;
                checks.push(Check { assertion: assertion.clone(), cost, kills: kills.collect() });
            }
        }
        let reached_with =
            each.into_iter().map(|(mutant, it, _)| (mutant, it.reached.clone())).collect();
        Case {
            probe: at,
            input,
            reached: outcome.new_bits.iter().map(|it| it.0).collect(),
            checks,
            reached_with,
        }
    }
}

/// What a mutant gives where the assertion expects today's value. `None` if it may pass. `own` are the
/// assertions that were written for that mutant.
fn gives(assertion: &Assertion, difference: &Difference, own: &[Assertion]) -> Option<String> {
    use runner::search::messages::{ASPECTS, DEBUG, VARIANT};
    let view =
        |slot: u32| difference.views.iter().find(|it| it.slot == slot).map(|it| it.text.clone());
    if difference.lost_slots.contains(&assertion.slot) {
        let first = assertion.slot - assertion.slot % ASPECTS;
        let variant = difference
            .views
            .iter()
            .find(|it| it.slot % ASPECTS == VARIANT && it.slot < first + ASPECTS);
        return Some(match variant {
            Some(it) => view(it.slot - VARIANT + DEBUG).unwrap_or(it.text.clone()),
            None => "a panic".into(),
        });
    }
    let same = own.iter().find(|it| it.code == assertion.code).and_then(|it| it.mutated.clone());
    same.or_else(|| view(assertion.slot).filter(|_| assertion.is_whole))
}
