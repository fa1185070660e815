//! What the search has learnt of one probe: the inputs that led somewhere new.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::Duration,
};

use fastrand::Rng;
use runner::search::messages::{Outcome, Value};

use super::{
    operands::replacements,
    variation::{Material, vary},
};
use crate::probe::steps::{Input, Origin, Probe};

const FIRST_STEP_LIMIT: u64 = 3_000_000;
/// After a crash or a hang, which a large number is the likeliest cause of.
const MODEST: i128 = 5000;

pub(super) struct Corpus {
    /// For each site.
    pub seen: Vec<u8>,
    /// For each comparison that it was steered by, the nearest that its operands have come.
    pub gaps: HashMap<u32, i128>,
    /// Inputs to try before any is made up.
    pub queue: Vec<Input>,
    entries: Vec<Entry>,
    /// For each group, the entries that have shown something new there.
    pub by_group: BTreeMap<usize, Vec<usize>>,
    ranges: Vec<(i128, i128)>,
    pub is_read_only: bool,
    pub is_started: bool,
    pub is_running: bool,
    pub runs: usize,
    pub valid_runs: usize,
    /// It crashed, hung or tried to write.
    pub mishaps: usize,
    pub has_tried_to_write: bool,
    most_steps: u64,
    /// For each group.
    pub effort: HashMap<usize, Duration>,
    /// For each mutant, how often it has differed or crashed to no avail. Also those that it has shown.
    pub strikes: HashMap<usize, usize>,
    pub shown: HashSet<usize>,
}

struct Entry {
    input: Input,
    is_valid: bool,
    /// Emptied once they have been put into the input.
    operands: Vec<(i128, i128)>,
}

impl Corpus {
    pub fn new(probe: &Probe, sites: usize) -> Corpus {
        let least = probe.holes.iter().map(|it| it.kind.least()).collect();
        Corpus {
            seen: vec![0; sites],
            gaps: HashMap::new(),
            queue: probe.seeds.iter().cloned().chain([least, probe.initial()]).collect(),
            entries: Vec::new(),
            by_group: BTreeMap::new(),
            ranges: probe.holes.iter().map(|it| it.kind.range()).collect(),
            is_read_only: true,
            is_started: false,
            is_running: false,
            runs: 0,
            valid_runs: 0,
            mishaps: 0,
            has_tried_to_write: false,
            most_steps: 0,
            effort: HashMap::new(),
            strikes: HashMap::new(),
            shown: HashSet::new(),
        }
    }

    pub fn is_of_use(&self, probe: &Probe) -> bool {
        let is_exhausted = self.runs > 0 && probe.holes.is_empty();
        !is_exhausted
            && self.mishaps < 6 + self.valid_runs / 50
            && (self.valid_runs > 0 || self.runs < 1500)
    }

    pub fn step_limit(&self) -> u64 {
        if self.valid_runs == 0 {
            FIRST_STEP_LIMIT
        } else {
            (4 * self.most_steps).clamp(100_000, FIRST_STEP_LIMIT)
        }
    }

    pub fn note_crash(&mut self) {
        self.mishaps += 1;
        if self.mishaps > 1 {
            self.ranges.iter_mut().for_each(|(least, greatest)| {
                (*least, *greatest) = (-MODEST.min(least.saturating_neg()), MODEST.min(*greatest))
            });
        }
    }

    /// `groups` are those in which it has shown something new.
    pub fn note(&mut self, input: &Input, outcome: &Outcome, groups: &[usize]) {
        (self.runs, self.valid_runs) =
            (self.runs + 1, self.valid_runs + usize::from(outcome.is_valid));
        for (hole, limits) in &outcome.limits {
            self.ranges.get_mut(*hole as usize).into_iter().for_each(|it| *it = *limits);
        }
        for (site, bits) in &outcome.new_bits {
            self.seen.get_mut(*site as usize).into_iter().for_each(|it| *it |= *bits as u8);
        }
        self.gaps.extend(outcome.nearer.iter().map(|it| (it.site, it.gap)));
        if outcome.is_valid && self.valid_runs < 50 {
            self.most_steps = self.most_steps.max(outcome.steps);
        }
        if !outcome.new_bits.is_empty()
            || !outcome.nearer.is_empty()
            || outcome.is_valid && self.valid_runs == 1
        {
            groups.iter().for_each(|group| {
                self.by_group.entry(*group).or_default().push(self.entries.len())
            });
            self.entries.push(Entry {
                input: input.clone(),
                is_valid: outcome.is_valid,
                operands: outcome.operands.clone(),
            });
        }
    }

    /// `accepted` has, for each maker, some arguments that it has taken.
    pub fn inputs(
        &mut self,
        random: &mut Rng,
        probe: &Probe,
        (group, tokens, seeds): (usize, &[Value], &[Value]),
        accepted: &HashMap<(usize, String), Vec<Value>>,
        count: usize,
    ) -> Vec<Input> {
        let mut all = self.queue.split_off(self.queue.len().saturating_sub(count));
        all.reverse();
        let near = self.by_group.get(&group).map_or(&[][..], |it| it);
        for at in near.iter().rev().copied().chain(random.choice(0..self.entries.len())) {
            let (entry, room) = (&mut self.entries[at], (count * 2 / 3).saturating_sub(all.len()));
            if room > 0 && !entry.operands.is_empty() {
                all.extend(replacements(
                    probe,
                    &entry.input,
                    &std::mem::take(&mut entry.operands),
                    room,
                ));
            }
        }
        let valid = Vec::from_iter((0..self.entries.len()).filter(|at| self.entries[*at].is_valid));
        let material = Material { tokens, seeds, ranges: &self.ranges };
        while all.len() < count && !probe.holes.is_empty() {
            let from = match random.u8(..8) {
                0 | 1 if !near.is_empty() => near.last().copied(),
                2..5 if !near.is_empty() => random.choice(near).copied(),
                ..7 if !valid.is_empty() => random.choice(&valid).copied(),
                _ => random.choice(0..self.entries.len()),
            };
            let mut input =
                from.map_or_else(|| probe.initial(), |at| self.entries[at].input.clone());
            let is_from_the_start = valid.is_empty() && random.bool();
            if !is_from_the_start {
                input = vary(random, probe, &input, &material);
            }
            for (hole, value) in probe.holes.iter().zip(&mut input) {
                let known = hole.maker.zip(hole.name.clone()).and_then(|key| accepted.get(&key));
                let is_due = is_from_the_start
                    || *value == hole.initial && random.u8(..4) == 0
                    || random.u8(..24) == 0;
                let drawn = random
                    .choice(known.map_or(if is_from_the_start { seeds } else { &[] }, |it| it));
                if let Some(new @ (Value::Text(_) | Value::Bytes(_))) = drawn.filter(|_| is_due) {
                    *value = if matches!(value, Value::Text(_) | Value::Bytes(_)) {
                        super::variation::from_units(&hole.kind, &super::variation::units(new))
                    } else {
                        value.clone()
                    };
                }
            }
            all.push(input);
        }
        all.retain(|input| self.is_read_only || stays_in_its_folder(probe, input));
        all
    }
}

/// A test that writes may take a text for a path, and the user will run it with no sandbox.
pub(super) fn stays_in_its_folder(probe: &Probe, input: &Input) -> bool {
    fn leads_out(value: &Value) -> bool {
        let text = String::from_iter(
            super::variation::units(value).into_iter().filter_map(char::from_u32),
        );
        match value {
            Value::List(items) => items.iter().any(leads_out),
            _ => {
                text.contains("..")
                    || text.contains('~')
                    || text.split([' ', '=']).any(|it| it.starts_with('/'))
            }
        }
    }
    let is_of_a_test = |at: usize| {
        matches!(probe.origin, Origin::Slice { .. })
            && (probe.holes[at].initial == input[at]
                || probe.seeds.iter().any(|seed| seed[at] == input[at]))
    };
    (0..input.len()).all(|at| !leads_out(&input[at]) || is_of_a_test(at))
}
