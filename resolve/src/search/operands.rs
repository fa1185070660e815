//! Where a comparison has seen a part of the input, puts in its place what that was compared with.

use runner::search::messages::Value;

use super::variation::{LONGEST_TEXT, from_units, units};
use crate::{
    hole::Kind,
    probe::steps::{Input, Probe},
};

pub(super) fn replacements(
    probe: &Probe,
    input: &Input,
    operands: &[(i128, i128)],
    most: usize,
) -> Vec<Input> {
    let (active, mut all) = (probe.active_holes(input), Vec::new());
    for (seen, wanted) in
        operands.iter().flat_map(|(left, right)| [(*left, *right), (*right, *left)])
    {
        for at in &active {
            for value in replaced(&probe.holes[*at].kind, &input[*at], seen, wanted) {
                let mut new = input.clone();
                new[*at] = value;
                if new != *input && !all.contains(&new) {
                    all.push(new);
                }
            }
        }
        if all.len() >= most {
            break;
        }
    }
    all
}

fn replaced(kind: &Kind, value: &Value, seen: i128, wanted: i128) -> Vec<Value> {
    let around = [wanted, wanted + 1, wanted - 1].into_iter();
    match (kind, value) {
        (Kind::Bool | Kind::Choice(_) | Kind::Real(_), _) => Vec::new(),
        (_, Value::Whole(old)) => {
            // The operand may be the input plus something, or times something.
            let scaled = Some(seen)
                .filter(|it| *it != 0 && it != old)
                .and_then(|it| old.checked_mul(wanted)?.checked_div(it));
            let shifted = around
                .take(if *old == seen { 3 } else { 1 })
                .filter_map(|it| old.checked_add(it - seen));
            shifted
                .chain(scaled)
                .filter(|it| (kind.range().0..=kind.range().1).contains(it))
                .map(Value::Whole)
                .collect()
        }
        (Kind::Slice(item) | Kind::Vector(item), Value::List(items)) => {
            let is_seen = items.iter().position(|it| *it == Value::Whole(seen));
            let with_item = is_seen.into_iter().flat_map(|at| {
                replaced(item, &items[at], seen, wanted)
                    .into_iter()
                    .map(move |it| [&items[..at], &[it], &items[at + 1..]].concat())
            });
            with_item.chain(resized(items, item.usual(), seen, around)).map(Value::List).collect()
        }
        _ => {
            let (text, mut all) = (units(value), Vec::new());
            let (digits, as_unit) = (units(&Value::Whole(seen)), u32::try_from(seen).ok());
            let is_at = |at: &usize| text[*at..].starts_with(&digits);
            for at in (0..text.len()).filter(is_at).take(2) {
                let with = |it: i128| {
                    [&text[..at], &units(&Value::Whole(it)), &text[at + digits.len()..]].concat()
                };
                all.extend(around.clone().filter(|it| *it >= 0 || seen < 0).map(with));
            }
            for at in (0..text.len()).filter(|at| Some(text[*at]) == as_unit).take(2) {
                all.extend(
                    u32::try_from(wanted).map(|it| [&text[..at], &[it], &text[at + 1..]].concat()),
                );
            }
            all.extend(resized(&text, 'a'.into(), seen, around));
            all.iter().map(|it| from_units(kind, it)).collect()
        }
    }
}

/// If what was `seen` is their number.
fn resized<T: Clone>(
    items: &[T],
    filler: T,
    seen: i128,
    lengths: impl Iterator<Item = i128>,
) -> Vec<Vec<T>> {
    let lengths = lengths
        .filter_map(|it| usize::try_from(it).ok())
        .filter(|it| *it <= LONGEST_TEXT && seen == items.len() as i128);
    let filler = std::iter::repeat(items.last().unwrap_or(&filler));
    lengths
        .map(|length| items.iter().chain(filler.clone()).take(length).cloned().collect())
        .collect()
}

#[test]
fn a_number_within_a_text_is_replaced() {
    let all = replaced(&Kind::Text, &Value::Text("host:80".into()), 80, 49151);
    assert_eq!(all, ["host:49151", "host:49152", "host:49150"].map(|it| Value::Text(it.into())));
}
