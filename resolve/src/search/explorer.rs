//! Decides which probe runs next, on which inputs, and keeps what comes of that. Each turn is for one
//! function's survivors, and goes to the function that has had least.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use fastrand::Rng;
use runner::search::{
    Reply, SearchEnd,
    messages::{Distance, Order, Outcome, Panic, REACHED_IN_VAIN, Target, Value},
};

use super::{
    corpus::Corpus,
    goals::{Group, Wanted},
    smaller::size,
};
use crate::{
    assertion::choice::Asserter,
    probe::{
        compile::Runnable,
        steps::{Input, Origin, Probe},
    },
};

/// A function is given up after so much work that has shown nothing new.
const PATIENCE: Duration = Duration::from_millis(1500);
const TURN_MILLISECONDS: u64 = 40;
/// A test that costs no more is not improved on.
const GOOD_ENOUGH: usize = 6;
const MOST_STRIKES: usize = 4;

/// An input on which a probe shows a mutant.
#[derive(Clone)]
pub(crate) struct Find {
    pub probe: usize,
    pub input: Input,
    pub cost: usize,
}

/// What has been tried for one mutant.
#[derive(Clone, Default)]
pub(crate) struct Attempts {
    pub find: Option<Find>,
    /// The inputs that have reached it and could have shown it.
    pub tries: usize,
    pub has_differed: bool,
    pub crashes: usize,
}

pub(crate) struct Explorer<'e> {
    probes: &'e [Runnable],
    wanted: &'e [Wanted],
    groups: Vec<Group>,
    asserter: &'e Asserter<'e>,
    group_of_site: HashMap<u32, usize>,
    corpora: Vec<Corpus>,
    pub attempts: Vec<Attempts>,
    /// For each group: all work on it, and that since it last showed something new.
    efforts: Vec<(Duration, Duration)>,
    seen_by_any: Vec<u8>,
    accepted: HashMap<(usize, String), Vec<Value>>,
    /// The smallest input for each panic with no mutant, by its file and line.
    pub panics: BTreeMap<(String, u32), (Panic, Find)>,
    random: Rng,
}

pub(crate) struct Turn {
    pub probe: usize,
    pub is_read_only: bool,
    pub order: Order,
    group: usize,
    /// For each of the order's targets, its position among the wanted.
    wanted: Vec<usize>,
}

/// How much a reader would mind a test that is made from it.
pub(super) fn cost_of(probe: &Probe) -> usize {
    let copied =
        probe.steps.iter().filter(|it| matches!(it, crate::probe::steps::Step::Copied(_))).count();
    copied + if probe.is_public { 0 } else { 10 }
}

impl<'e> Explorer<'e> {
    pub fn new(
        probes: &'e [Runnable],
        wanted: &'e [Wanted],
        groups: Vec<Group>,
        asserter: &'e Asserter,
        sites: usize,
    ) -> Self {
        let of_sites = groups
            .iter()
            .enumerate()
            .flat_map(|(at, group)| group.sites.iter().map(move |site| (*site, at)));
        Explorer {
            probes,
            wanted,
            asserter,
            group_of_site: of_sites.collect(),
            corpora: probes.iter().map(|it| Corpus::new(&it.probe, sites)).collect(),
            attempts: vec![Attempts::default(); wanted.len()],
            efforts: vec![Default::default(); groups.len()],
            seen_by_any: vec![0; sites],
            accepted: HashMap::new(),
            panics: BTreeMap::new(),
            random: Rng::with_seed(1),
            groups,
        }
    }

    /// Has it tried before any other.
    pub fn suggest_input(&mut self, probe: usize, input: Input) {
        self.corpora[probe].queue.push(input);
    }

    pub fn is_read_only(&self, probe: usize) -> bool {
        self.corpora[probe].is_read_only
    }

    pub fn is_busy(&self) -> bool {
        self.corpora.iter().any(|it| it.is_running)
    }

    /// For a mutant: how many inputs have been tried in its function's probes, whether one has reached
    /// it, whether a probe has tried to write, and how near its comparison's operands have come.
    pub fn nearness(&self, at: usize) -> (usize, bool, bool, Option<i128>) {
        let Wanted { target, group, .. } = &self.wanted[at];
        let own = || {
            self.corpora.iter().enumerate().filter(|(at, it)| {
                self.groups[*group].probes.contains(at) || it.by_group.contains_key(group)
            })
        };
        let gap = self
            .corpora
            .iter()
            .filter_map(|it| it.gaps.get(&target.watched).filter(|_| target.sign != 0))
            .min();
        let is_reached = self.seen_by_any[target.reach as usize] & !REACHED_IN_VAIN != 0;
        (
            own().map(|it| it.1.runs).sum(),
            is_reached,
            own().any(|it| it.1.has_tried_to_write)
                && own().all(|it| !it.1.by_group.contains_key(group)),
            gap.copied(),
        )
    }

    /// `None` if nothing is left that no other thread is doing.
    pub fn next(&mut self) -> Option<Turn> {
        let mut open = vec![0u32; self.groups.len()];
        for (wanted, attempts) in self.wanted.iter().zip(&self.attempts) {
            open[wanted.group] +=
                attempts.find.as_ref().map_or(4, |it| u32::from(it.cost > GOOD_ENOUGH));
        }
        let is_new = |probe: &usize| !self.corpora[*probe].is_started;
        let mut groups = Vec::from_iter((0..open.len()).filter(|at| open[*at] > 0));
        let unstarted = (0..self.probes.len()).filter(is_new).find_map(|probe| {
            Some((*groups.iter().find(|at| self.groups[**at].probes.contains(&probe))?, probe))
        });
        groups
            .retain(|at| self.efforts[*at].1 < if open[*at] < 4 { PATIENCE / 6 } else { PATIENCE });
        groups.sort_by_key(|at| self.efforts[*at].0 / (1 + open[*at].isqrt()));
        let (group, probe) = unstarted
            .or_else(|| groups.into_iter().find_map(|at| Some((at, self.probe_for(at)?))))?;
        Some(self.turn(group, probe))
    }

    /// The one that has come nearest for the least work.
    fn probe_for(&self, group: usize) -> Option<usize> {
        let own =
            Vec::from_iter((0..self.wanted.len()).filter(|at| self.wanted[*at].group == group));
        let weight = |probe: usize| {
            let corpus = &self.corpora[probe];
            let (has_entered, is_meant) =
                (corpus.by_group.contains_key(&group), self.groups[group].probes.contains(&probe));
            if corpus.is_running
                || !(has_entered || is_meant)
                || !corpus.is_of_use(&self.probes[probe].probe)
            {
                return None;
            }
            let open = Vec::from_iter(own.iter().filter(|at| self.is_open(**at, probe)));
            let reaches = open.iter().any(|at| {
                corpus.seen[self.wanted[**at].target.reach as usize] & !REACHED_IN_VAIN != 0
            });
            let nearness = if reaches { 4 } else { 1 + u32::from(has_entered) };
            (!open.is_empty()).then_some(nearness * if is_meant { 6 } else { 1 })
        };
        let effort = |probe: usize| {
            self.corpora[probe].effort.get(&group).copied().unwrap_or_default()
                + Duration::from_millis(20)
        };
        (0..self.probes.len())
            .filter_map(|probe| Some((effort(probe) / weight(probe)?, probe)))
            .min()
            .map(|it| it.1)
    }

    fn is_open(&self, wanted: usize, probe: usize) -> bool {
        let (corpus, attempts) = (&self.corpora[probe], &self.attempts[wanted]);
        let could_improve =
            |it: &Find| it.cost > GOOD_ENOUGH.max(cost_of(&self.probes[probe].probe) + 2);
        attempts.find.as_ref().is_none_or(could_improve)
            && attempts.crashes < 3 * MOST_STRIKES
            && !corpus.shown.contains(&wanted)
            && corpus.strikes.get(&wanted).is_none_or(|it| *it < MOST_STRIKES)
    }

    fn turn(&mut self, group: usize, probe: usize) -> Turn {
        let wanted = Vec::from_iter((0..self.wanted.len()).filter(|at| self.is_open(*at, probe)));
        let target = |at: &usize| {
            let (Wanted { target, group: own, .. }, tries) =
                (&self.wanted[*at], self.attempts[*at].tries as u32);
            Target { one_in: if *own == group { 1 } else { (2 + tries / 50).min(64) }, ..*target }
        };
        let (Group { sites, tokens, seeds, .. }, corpus) =
            (&self.groups[group], &mut self.corpora[probe]);
        let spent: Duration = corpus.effort.values().sum();
        let count = (corpus.runs as u128 * u128::from(TURN_MILLISECONDS) / spent.as_millis().max(1))
            .clamp(24, 400) as usize;
        let order = Order {
            inputs: corpus.inputs(
                &mut self.random,
                &self.probes[probe].probe,
                (group, tokens, seeds),
                &self.accepted,
                count,
            ),
            targets: wanted.iter().map(target).collect(),
            seen: corpus.seen.clone(),
            distances: sites
                .iter()
                .map(|site| Distance {
                    site: *site,
                    gap: corpus.gaps.get(site).copied().unwrap_or(i128::MAX),
                })
                .collect(),
            repeats: 2,
            step_limit: corpus.step_limit(),
            milliseconds: 2 * TURN_MILLISECONDS,
            ..Order::default()
        };
        (corpus.is_started, corpus.is_running) = (true, true);
        Turn { probe, is_read_only: corpus.is_read_only, order, group, wanted }
    }

    /// Gives how many more mutants have a find.
    pub fn note(&mut self, mut turn: Turn, reply: Reply, took: Duration) -> usize {
        let found = |it: &Self| it.attempts.iter().filter(|it| it.find.is_some()).count();
        let (before, (all, idle)) = (found(self), &mut self.efforts[turn.group]);
        (*all, *idle) = (*all + took, *idle + took);
        turn.order
            .inputs
            .iter()
            .zip(&reply.outcomes)
            .for_each(|(input, outcome)| self.note_outcome(&turn, input, outcome));
        let (corpus, probe) = (&mut self.corpora[turn.probe], &self.probes[turn.probe].probe);
        corpus.is_running = false;
        *corpus.effort.entry(turn.group).or_default() += took;
        let mut left = turn.order.inputs.split_off(reply.outcomes.len());
        let may_write = matches!(probe.origin, Origin::Slice { .. }) || probe.frame.is_async;
        match reply.end {
            SearchEnd::Returned if reply.outcomes.is_empty() => corpus.mishaps += 2,
            SearchEnd::Returned => {}
            SearchEnd::NotReadOnly if may_write && corpus.is_read_only => {
                corpus.is_read_only = false;
                corpus.queue.extend(probe.seeds.iter().cloned().chain([probe.initial()]));
                left.clear();
            }
            SearchEnd::NotReadOnly => {
                (corpus.mishaps, corpus.has_tried_to_write) = (corpus.mishaps + 1, true)
            }
            SearchEnd::Died(Some(target)) => {
                *corpus.strikes.entry(turn.wanted[target]).or_default() += 2;
                self.attempts[turn.wanted[target]].crashes += 1 + 4 * took.as_secs() as usize;
            }
            SearchEnd::Died(None) => (0..=took.as_secs()).for_each(|_| corpus.note_crash()),
        }
        // A test's own inputs are too good to lose.
        corpus.queue.extend(left.into_iter().skip(1).filter(|it| probe.seeds.contains(it)));
        found(self) - before
    }

    fn note_outcome(&mut self, turn: &Turn, input: &Input, outcome: &Outcome) {
        let probe = &self.probes[turn.probe].probe;
        let sites =
            outcome.new_bits.iter().map(|it| it.0).chain(outcome.nearer.iter().map(|it| it.site));
        let groups =
            BTreeSet::from_iter(sites.filter_map(|site| self.group_of_site.get(&site).copied()));
        self.corpora[turn.probe].note(input, outcome, &Vec::from_iter(groups));
        let mut advanced = BTreeSet::new();
        for (site, bits) in &outcome.new_bits {
            if let Some(seen) =
                self.seen_by_any.get_mut(*site as usize).filter(|seen| *bits as u8 & !**seen != 0)
            {
                *seen |= *bits as u8;
                advanced.extend(self.group_of_site.get(site).copied());
            }
        }
        if outcome.is_valid && !outcome.new_bits.is_empty() {
            self.share(probe, input, &advanced);
        }
        outcome
            .tried
            .iter()
            .filter_map(|at| turn.wanted.get(*at as usize))
            .for_each(|at| self.attempts[*at].tries += 1);
        let find = |cost| Find { probe: turn.probe, input: input.clone(), cost };
        for difference in &outcome.differences {
            let Some(&at) = turn.wanted.get(difference.target as usize) else { continue };
            let (attempts, corpus) = (&mut self.attempts[at], &mut self.corpora[turn.probe]);
            attempts.has_differed = true;
            match self.asserter.all(probe, input, &outcome.views, difference).first() {
                None => *corpus.strikes.entry(at).or_default() += 1,
                Some(best) => {
                    corpus.shown.insert(at);
                    let new = find(best.cost + cost_of(probe));
                    attempts.find =
                        attempts.find.take().filter(|old| old.cost <= new.cost).or(Some(new));
                    advanced.insert(self.wanted[at].group);
                }
            }
        }
        advanced.into_iter().for_each(|group| self.efforts[group].1 = Duration::ZERO);
        if let Some(panic) = outcome
            .panics
            .first()
            .filter(|_| probe.is_public && !outcome.is_valid && outcome.limits.is_empty())
        {
            let (key, new) = ((panic.file.clone(), panic.line), find(size(probe, input)));
            if self.panics.get(&key).is_none_or(|(_, old)| new.cost < old.cost) {
                self.panics.insert(key, (panic.clone(), new));
            }
        }
    }

    /// Offers the texts of an input to the other probes.
    fn share(&mut self, probe: &Probe, input: &Input, advanced: &BTreeSet<usize>) {
        for at in probe
            .active_holes(input)
            .into_iter()
            .filter(|at| matches!(input[*at], Value::Text(_) | Value::Bytes(_)))
        {
            advanced.iter().for_each(|group| self.groups[*group].seeds.push(input[at].clone()));
            if let Some(key) = probe.holes[at].maker.zip(probe.holes[at].name.clone()) {
                let known = self.accepted.entry(key).or_default();
                known.extend(Some(input[at].clone()).filter(|it| !known.contains(it)));
            }
        }
    }
}
