// Takes a probe through the inputs of one order, and each input through the mutants that it reaches.

use crate::messages::*;
use crate::run::{self, Run};
use __mutate::steering::{self, MAILBOX_START};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const MOST_OPERANDS: usize = 96;

pub fn search(probe: fn()) {
    let mailbox = steering::mailbox();
    let load = |from: usize, length: usize| -> Vec<u8> {
        mailbox.iter().skip(from).take(length).map(|byte| byte.load(Relaxed)).collect()
    };
    let store = |at: usize, bytes: &[u8]| {
        mailbox[at..].iter().zip(bytes).for_each(|(place, byte)| place.store(*byte, Relaxed));
    };
    let length = u32::take(&mut &load(0, 4)[..]).unwrap_or(0);
    let Some(mut order) = Order::take(&mut &load(MAILBOX_START, length as usize)[..]) else { return };
    let (started, mut end) = (Instant::now(), MAILBOX_START);
    let mut reached = vec![0; order.targets.len()];
    run::listen();
    for input in std::mem::take(&mut order.inputs) {
        let mut answer = Vec::new();
        let outcome = outcome(probe, &input, &mut order, &mut reached);
        outcome.put(&mut answer);
        if end + answer.len() > mailbox.len() {
            return;
        }
        // The length comes last, since the process may end at any input.
        store(end, &answer);
        end += answer.len();
        store(4, &((end - MAILBOX_START) as u32).to_le_bytes());
        let is_enough = order.stops_at_difference && !outcome.differences.is_empty();
        if is_enough || started.elapsed() > Duration::from_millis(order.milliseconds) {
            return;
        }
    }
}

/// `reached` counts, for each target, the inputs that could have told it apart.
fn outcome(probe: fn(), input: &[Value], order: &mut Order, reached: &mut [u32]) -> Outcome {
    let original = run::once(probe, input, None, order.step_limit, true);
    let mut outcome = news(&original, order);
    if !original.is_done {
        return outcome;
    }
    let is_new = !outcome.new_bits.is_empty() || !outcome.nearer.is_empty();
    for (at, target) in order.targets.iter().enumerate() {
        if target.one_in > 0 && steering::could_tell(target.reach, target.watched, target.sign as u8) {
            reached[at] += 1;
            if is_new || reached[at] % target.one_in == 0 {
                outcome.tried.push(at as u32);
            }
        }
    }
    let (step_limit, repeats, mut stable) = (10 * original.steps + 10_000, order.repeats, None);
    for &at in &outcome.tried {
        let target = &mut order.targets[at as usize];
        let mutant = Some((target.site, target.choice));
        if run::once(probe, input, mutant, step_limit, false).is_like(&original) {
            continue;
        }
        let views = stable.get_or_insert_with(|| stable_views(probe, input, &original, step_limit, repeats));
        let mutated = run::once(probe, input, mutant, step_limit, order.keeps_targets);
        if let Some(mut difference) = difference(at, views, &mutated) {
            if order.keeps_targets {
                steering::each_site(|site, _| difference.reached.push(site));
            } else {
                target.one_in = 0;
            }
            outcome.differences.push(difference);
        }
    }
    outcome.views = stable.unwrap_or_default();
    outcome
}

impl Run {
    fn is_like(&self, original: &Run) -> bool {
        self.is_done && self.views == original.views
    }
}

/// What a run with no mutant has shown that no earlier one has.
fn news(run: &Run, order: &mut Order) -> Outcome {
    let (panics, limits) = (run.panics.clone(), run.limits.clone());
    let mut outcome =
        Outcome { is_valid: run.is_done, steps: run.steps, panics, limits, ..Outcome::default() };
    steering::each_site(|site, bits| {
        let bits = if run.is_done { bits & !REACHED_IN_VAIN } else { REACHED_IN_VAIN };
        match order.seen.get_mut(site as usize) {
            Some(seen) if bits & !*seen != 0 && (run.is_done || *seen == 0) => {
                *seen |= bits;
                outcome.new_bits.push((site, bits.into()));
            }
            _ => {}
        }
    });
    let (mut steering_by, mut others) = (BTreeSet::new(), BTreeSet::new());
    for &(site, left, right) in &run.comparisons {
        let Ok(at) = order.distances.binary_search_by_key(&site, |it| it.site) else {
            if !outcome.new_bits.is_empty() && others.len() < MOST_OPERANDS {
                others.insert((left, right));
            }
            continue;
        };
        let (best, gap) = (&mut order.distances[at], (left - right).abs());
        // By a quarter at least, or a counter would be news at each turn.
        if run.is_done && gap < best.gap - best.gap / 4 {
            best.gap = gap;
            outcome.nearer.retain(|it| it.site != site);
            outcome.nearer.push(*best);
        }
        if steering_by.len() < MOST_OPERANDS {
            steering_by.insert((left, right));
        }
    }
    if !outcome.new_bits.is_empty() || !outcome.nearer.is_empty() {
        outcome.operands = steering_by.into_iter().chain(others).take(2 * MOST_OPERANDS).collect();
    }
    outcome
}

fn stable_views(probe: fn(), input: &[Value], first: &Run, step_limit: u64, repeats: u32) -> Vec<View> {
    let mut views = first.views.clone();
    // One that starts a program takes far longer, and is repeated later anyway.
    let started = Instant::now();
    for _ in (0..repeats).take_while(|nth| *nth < 2 || started.elapsed() < Duration::from_millis(50)) {
        let again = run::once(probe, input, None, step_limit, false);
        views.retain(|view| again.is_done && again.views.contains(view));
    }
    views
}

fn difference(target: u32, stable: &[View], mutated: &Run) -> Option<Difference> {
    let (mut views, mut lost_slots) = (Vec::new(), Vec::new());
    for today in stable {
        match mutated.views.iter().find(|it| it.slot == today.slot) {
            Some(view) if view == today => {}
            Some(view) => views.push(view.clone()),
            None => lost_slots.push(today.slot),
        }
    }
    if views.is_empty() && lost_slots.is_empty() {
        return None;
    }
    Some(Difference { target, views, lost_slots, reached: Vec::new() })
}
