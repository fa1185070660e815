//! The inputs that are a little smaller than a given one.

use runner::search::messages::Value;

use super::variation::{from_units, units};
use crate::{
    hole::Kind,
    probe::steps::{Input, Probe},
};

/// Roughly the length of its test, and more for what is hard to read.
pub(super) fn size(probe: &Probe, input: &Input) -> usize {
    let steps = probe
        .working_steps()
        .map(|it| it.1)
        .filter(|it| it.is_taken(input) && !matches!(it, crate::probe::steps::Step::Show(_)));
    let length: usize =
        steps.filter_map(|it| it.code()).map(|it| probe.filled(it, input).text().len()).sum();
    8 * length
        + probe
            .active_holes(input)
            .into_iter()
            .map(|at| 50 + oddness(&probe.holes[at].kind, &input[at]))
            .sum::<usize>()
}

fn oddness(kind: &Kind, value: &Value) -> usize {
    let of_unit = |unit: u32| match char::from_u32(unit) {
        Some('a' | '0') => 0,
        Some('b' | '1') => 1,
        Some('a'..='z' | '0'..='9') => 2,
        Some(' '..='~') => 3,
        Some('α'..='ω' | 'é') => 8,
        _ => 12,
    };
    match (kind, value) {
        (Kind::Char | Kind::Byte, Value::Whole(it)) => of_unit(*it as u32),
        (Kind::Bool, Value::Whole(it)) => 9 * *it as usize,
        (Kind::Choice(_), _) => 0,
        // The compiler may find no type for the items of an empty list.
        (_, Value::List(items)) if items.is_empty() => 30,
        (Kind::Slice(item) | Kind::Vector(item), Value::List(items)) => {
            items.iter().map(|it| oddness(item, it)).sum()
        }
        _ => units(value).into_iter().map(of_unit).sum(),
    }
}

/// The smallest comes first.
pub(super) fn candidates(probe: &Probe, input: &Input) -> Vec<Input> {
    let (now, mut all) = (size(probe, input), Vec::new());
    let active = probe.active_holes(input);
    for &at in &active {
        let twins = Vec::from_iter(active.iter().filter(|it| {
            **it > at && input[**it] == input[at] && probe.holes[**it].kind == probe.holes[at].kind
        }));
        for value in smaller(&probe.holes[at].kind, &input[at]) {
            let mut new = probe.with_value(input, at, value.clone());
            all.push((size(probe, &new), new.clone()));
            // Two values may have to stay equal.
            if let Some(twin) = twins.first() {
                new[**twin] = value;
                all.push((size(probe, &new), new));
            }
        }
    }
    all.retain(|(size, _)| *size < now);
    all.sort_by_key(|(size, _)| *size);
    all.dedup();
    all.into_iter().map(|(_, input)| input).collect()
}

fn smaller(kind: &Kind, value: &Value) -> Vec<Value> {
    match (kind, value) {
        (Kind::Choice(count), _) => (0..*count as i128).map(Value::Whole).collect(),
        (Kind::Char | Kind::Byte, _) => ['a', 'b', '0'].map(|it| Value::Whole(it as i128)).into(),
        (_, Value::Whole(it)) => {
            let rounded = (1..38)
                .map(|digits| 10i128.pow(digits))
                .take_while(|unit| *unit <= it.saturating_abs());
            let rounded = rounded.flat_map(|unit| [unit, it / unit * unit]);
            [0, 1, 2, 3, it / 10, it / 2, it.saturating_neg()]
                .into_iter()
                .chain(rounded)
                .map(Value::Whole)
                .collect()
        }
        (_, Value::Real(it)) => [0.0, 1.0, 2.0, it.trunc(), it.abs()].map(Value::Real).into(),
        (Kind::Slice(item) | Kind::Vector(item), Value::List(items)) => {
            let simpler = (0..items.len()).flat_map(|at| {
                smaller(item, &items[at])
                    .into_iter()
                    .map(move |it| [&items[..at], &[it], &items[at + 1..]].concat())
            });
            shorter(items).into_iter().chain(simpler).map(Value::List).collect()
        }
        _ => {
            let (text, plain) = (units(value), ['a', 'b', '0', '1', 'é', 'α', 'β'].map(u32::from));
            let mut all = shorter(&text);
            for (at, new) in (0..text.len().min(24)).flat_map(|at| plain.map(|new| (at, new))) {
                all.push([&text[..at], &[new], &text[at + 1..]].concat());
                all.push(text.iter().map(|it| if *it == text[at] { new } else { *it }).collect());
            }
            all.iter().map(|it| from_units(kind, it)).collect()
        }
    }
}

/// Each without one run of its items.
fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let lengths = std::iter::successors(Some(items.len()), |it| {
        Some(if *it > 4 { it / 2 } else { it.checked_sub(1)? })
    });
    let runs = lengths.take_while(|it| *it > 0).flat_map(|length| {
        let step = if items.len() > 32 { length } else { length.div_ceil(4) };
        (0..=items.len() - length)
            .step_by(step)
            .chain([items.len() - length])
            .map(move |start| start..start + length)
    });
    runs.take(120).map(|run| [&items[..run.start], &items[run.end..]].concat()).collect()
}

#[test]
fn each_single_item_can_go() {
    let all = shorter(&[1, 2, 3]);
    assert!([vec![], vec![2, 3], vec![1, 3], vec![1, 2]].iter().all(|it| all.contains(it)));
    assert!(all.iter().all(|it| it.len() < 3));
}
