//! Decides which survivors are new, and whether the gate passes. The command gathers the facts.

use std::collections::{BTreeMap, HashSet};

use model::Status;

use crate::{
    Gate, Report, Unjudged,
    baseline::Baseline,
    pairing::{Known, pair},
    previous::Previous,
    score::Summary,
};

/// What a pre-merge check knows beyond the report.
#[derive(Clone, Debug, Default)]
pub struct Change {
    /// The mutants that were tried at the merge base. They are pending if it gave no verdict.
    pub merge_base: Vec<Known>,
    /// Ids of the mutants on changed lines.
    pub touched: HashSet<String>,
    /// One sentence for each skip or setting that asks less than it did.
    pub loosened: Vec<String>,
    pub unjudged: Vec<Unjudged>,
    /// The committed baseline, if the working tree has one.
    pub baseline: Option<BaselineChange>,
}

#[derive(Clone, Debug, Default)]
pub struct BaselineChange {
    pub path: String,
    pub before: Option<Baseline>,
    pub now: Baseline,
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Whether the exit code follows from the gate.
    pub enforced: bool,
    /// The previous state in words.
    pub against: Option<String>,
    /// In percent.
    pub min_score: Option<f64>,
    pub min_file_score: Option<f64>,
    pub allows_loosening: bool,
    pub fails_on_unjudged: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Age {
    New,
    Old,
    /// No previous state has it, but it survives at the merge base.
    Inherited,
    Undecided,
    Unbaselined,
}

type IsGone<'a> = &'a dyn Fn(&Known) -> bool;

/// A survivor is old if any of the `previous` states has it, unless the merge base detects it.
/// `is_gone` tells whether an earlier mutant has left the sources.
pub fn decide(
    previous: &[Previous],
    current: &Report,
    change: Option<&Change>,
    rules: &Rules,
    is_gone: impl Fn(&Known) -> bool,
) -> Gate {
    let now = current.survivors();
    let mut ages = vec![Age::New; now.len()];
    // Ids of the earlier survivors that are paired with one of today's, and of all of them.
    let (mut matched, mut survived_before) = (HashSet::new(), HashSet::new());
    for state in previous {
        let (earlier, _) = current.split_earlier(state.survivors(), &is_gone);
        let pairing = pair(&now, &earlier, &is_gone);
        for ((age, mutant), paired) in ages.iter_mut().zip(&now).zip(&pairing) {
            let is_unseen = state.only.as_ref().is_some_and(|seen| !seen.contains(&mutant.file));
            if paired.is_some() || is_unseen {
                *age = Age::Old;
            } else if *age == Age::New && previous.iter().all(|it| mutant.is_beyond(&it.kinds)) {
                *age = Age::Unbaselined;
            }
        }
        matched.extend(pairing.iter().flatten().map(|at| earlier[*at].id.clone()));
        // A survivor that other features or other tests detect has not been fixed.
        if !state.was_judged_otherwise(&current.run) {
            survived_before.extend(earlier.into_iter().map(|old| old.id));
        }
    }
    let merge_base = change.map_or(&[][..], |change| &change.merge_base);
    let (in_scope, _) = current.split_earlier(merge_base.to_vec(), &is_gone);
    apply_merge_base(&now, &mut ages, &in_scope, &mut matched, &is_gone);
    // A mutant that the merge base detects was not fixed by this change, whatever a baseline lists.
    for old in merge_base {
        if old.status.is_survivor() {
            survived_before.insert(old.id.clone());
        } else if old.status.is_detected() {
            survived_before.remove(&old.id);
        }
    }

    let of_age = |wanted: Age| {
        let aged = now.iter().zip(&ages).filter(|(_, age)| **age == wanted);
        aged.map(|(mutant, _)| mutant.id.clone()).collect::<Vec<_>>()
    };
    let detected = current.mutants.iter().filter(|it| it.verdict.status.is_detected());
    let fixed = detected
        .map(|it| &it.id)
        .filter(|id| survived_before.contains(*id) && !matched.contains(*id));
    let mut gate = Gate {
        enforced: rules.enforced,
        against: rules.against.clone(),
        new: of_age(Age::New),
        fixed: fixed.cloned().collect(),
        inherited: if previous.is_empty() { Vec::new() } else { of_age(Age::Inherited) },
        undecided: of_age(Age::Undecided),
        unbaselined: of_age(Age::Unbaselined),
        below_floor: below_floors(current, change.map(|it| &it.touched), rules),
        ..Gate::default()
    };
    if let Some(change) = change {
        (gate.loosened, gate.unjudged) = (change.loosened.clone(), change.unjudged.clone());
        gate.changed =
            now.iter().map(|it| it.id.clone()).filter(|id| change.touched.contains(id)).collect();
        (gate.loosening_allowed, gate.fails_on_unjudged) =
            (rules.allows_loosening, rules.fails_on_unjudged);
        if let Some(baseline) = &change.baseline {
            apply_baseline_change(baseline, &mut gate, &is_gone);
        }
    }
    let new: HashSet<&String> = gate.new.iter().collect();
    let earlier = previous.iter().flat_map(|state| &state.mutants).chain(merge_base);
    let caught = earlier.filter(|old| new.contains(&old.id));
    gate.caught_before =
        caught.filter_map(|it| Some((it.id.clone(), it.killed_by.clone()?))).collect();
    Gate { passed: is_passed(&gate), ..gate }
}

/// The merge base clears a survivor that no previous state has, and overrules a stale one.
fn apply_merge_base(
    now: &[Known],
    ages: &mut [Age],
    merge_base: &[Known],
    matched: &mut HashSet<String>,
    is_gone: IsGone,
) {
    let those =
        |ages: &[Age], wanted: Age| (0..now.len()).filter(|at| ages[*at] == wanted).collect();
    let paired_with = |positions: Vec<usize>, is_wanted: &dyn Fn(&Known) -> bool| {
        let mutants: Vec<Known> = positions.iter().map(|at| now[*at].clone()).collect();
        let earlier: Vec<Known> = merge_base.iter().filter(|it| is_wanted(it)).cloned().collect();
        let pairing = pair(&mutants, &earlier, is_gone).into_iter();
        positions.into_iter().zip(pairing.map(|at| Some(earlier[at?].clone()))).collect::<Vec<_>>()
    };
    let clears = |old: &Known| {
        old.status.is_survivor() || matches!(old.status, Status::Flaky | Status::Pending)
    };
    let mut unconfirmed: Vec<usize> = those(ages, Age::Unbaselined);
    for (at, old) in paired_with(those(ages, Age::Old), &clears) {
        match old {
            Some(old) => _ = matched.insert(old.id),
            None => unconfirmed.push(at),
        }
    }
    let suspects = those(ages, Age::New);
    for (at, old) in paired_with(unconfirmed, &|old| old.status.is_detected()) {
        if old.is_some() {
            ages[at] = Age::New;
        }
    }
    for (at, old) in paired_with(suspects, &|old| clears(old) && !matched.contains(&old.id)) {
        let Some(old) = old else { continue };
        ages[at] = if old.status == Status::Pending { Age::Undecided } else { Age::Inherited };
        matched.insert(old.id);
    }
}

/// Lists what the baseline has gained. Where loosening is allowed, those survivors are not new.
fn apply_baseline_change(
    BaselineChange { path, before, now }: &BaselineChange,
    gate: &mut Gate,
    is_gone: IsGone,
) {
    let entries = now.survivors();
    let kinds = before.as_ref().map(|before| before.kinds.clone()).unwrap_or_default();
    let earlier = before.as_ref().map(Baseline::survivors).unwrap_or_default();
    // A baseline that takes in a new kind of mutant gains only those that this change brought.
    let new: HashSet<&String> = gate.new.iter().collect();
    let is_gained = |(entry, paired): &(&Known, Option<usize>)| {
        paired.is_none() && (new.contains(&entry.id) || entry.is_one_of(&kinds))
    };
    let pairs = entries.iter().zip(pair(&entries, &earlier, is_gone));
    let gained: Vec<&Known> = pairs.filter(is_gained).map(|(entry, _)| entry).collect();
    for Known { file, function, edit, accepted, .. } in &gained {
        let reason = accepted.as_ref().map(|why| format!(" (accepted: {why})")).unwrap_or_default();
        gate.loosened.push(format!("{path} gained {file}: {function}: {edit}{reason}"));
    }
    let lost = kinds.operators.difference(&now.kinds.operators);
    gate.loosened.extend(lost.map(|operator| format!("{path} lost the operator `{operator}`")));
    for ((was_on, _, what), (is_on, ..)) in kinds.flags().into_iter().zip(now.kinds.flags()) {
        if was_on && !is_on {
            gate.loosened.push(format!("{path} no longer covers {what}"));
        }
    }
    if gate.loosening_allowed {
        let accepted: HashSet<&String> = entries.iter().map(|entry| &entry.id).collect();
        let (let_through, new): (Vec<_>, _) =
            std::mem::take(&mut gate.new).into_iter().partition(|id| accepted.contains(id));
        let unlisted =
            entries.iter().filter(|it| let_through.contains(&it.id) && !gained.contains(it));
        gate.loosened.extend(unlisted.map(|Known { file, function, edit, .. }| {
            format!("{path} still lists {file}: {function}: {edit}, which the merge base detects")
        }));
        gate.new = new;
    }
}

/// With `touched`, only those mutants count, so that a change does not answer for old code.
fn below_floors(report: &Report, touched: Option<&HashSet<String>>, rules: &Rules) -> Vec<String> {
    let mut by_file: BTreeMap<&str, Vec<Status>> = BTreeMap::new();
    for mutant in report.mutants.iter().filter(|it| touched.is_none_or(|ids| ids.contains(&it.id)))
    {
        by_file.entry(&mutant.file).or_default().push(mutant.verdict.status);
    }
    let below = |what: String, statuses: &[Status], floor: Option<f64>| {
        let score = statuses.iter().copied().collect::<Summary>().score;
        let (score, floor) = score.zip(floor).filter(|(score, floor)| score < floor)?;
        Some(format!(
            "{what} scores {:.1}%, and the floor is {floor}%",
            (score * 10.0).floor() / 10.0
        ))
    };
    let (whole, part) =
        if touched.is_some() { ("the change", "the change to ") } else { ("the whole", "") };
    let all: Vec<Status> = by_file.values().flatten().copied().collect();
    let files =
        by_file.iter().map(|(file, its)| below(format!("{part}{file}"), its, rules.min_file_score));
    [below(whole.into(), &all, rules.min_score)].into_iter().chain(files).flatten().collect()
}

fn is_passed(gate: &Gate) -> bool {
    gate.new.is_empty()
        && gate.below_floor.is_empty()
        && (gate.loosened.is_empty() || gate.loosening_allowed)
        && (gate.unjudged.is_empty() || !gate.fails_on_unjudged)
}
