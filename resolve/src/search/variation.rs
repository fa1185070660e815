//! Makes a new input from an old one, with what the code and its tests spell out.

use fastrand::Rng;
use runner::search::messages::Value;

use crate::{
    hole::Kind,
    probe::steps::{Input, Probe},
};

pub(super) const LONGEST_TEXT: usize = 320;
const LONGEST_LIST: usize = 12;
const ODD_CHARACTERS: &str =
    " \t\n\r\0\x7f\u{80}éß\u{a0}K\u{212a}☃\u{fffd}😀\u{d7ff}\u{e000}\u{10ffff}";

/// The values that a variation draws on.
pub(super) struct Material<'m> {
    /// The literals near the mutants.
    pub tokens: &'m [Value],
    /// Whole inputs of tests, and those that have led near the mutants.
    pub seeds: &'m [Value],
    /// For each hole.
    pub ranges: &'m [(i128, i128)],
}

pub(super) fn vary(random: &mut Rng, probe: &Probe, input: &Input, material: &Material) -> Input {
    let mut input = input.clone();
    for _ in 0..[1, 1, 1, 2, 2, 3, 5][random.usize(..7)] {
        let active = probe.active_holes(&input);
        // Where there are many options, the data would else hardly ever change.
        let is_data = |at: &usize| !matches!(probe.holes[*at].kind, Kind::Bool | Kind::Choice(_));
        let data = Vec::from_iter(active.iter().copied().filter(is_data));
        let Some(&at) = (if data.is_empty() || random.u8(..5) < 2 {
            random.choice(&active)
        } else {
            random.choice(&data)
        }) else {
            break;
        };
        let twins = Vec::from_iter(
            data.iter().filter(|it| **it != at && probe.holes[**it].kind == probe.holes[at].kind),
        );
        let value = match random.choice(twins).filter(|_| random.u8(..8) == 0) {
            Some(twin) => input[*twin].clone(),
            None => Varier { random, material, range: material.ranges[at] }
                .value(&probe.holes[at].kind, &input[at]),
        };
        input = probe.with_value(&input, at, value);
    }
    input
}

/// A character or a byte each.
pub(super) fn units(value: &Value) -> Vec<u32> {
    match value {
        Value::Text(text) => text.chars().map(u32::from).collect(),
        Value::Bytes(bytes) => bytes.iter().map(|it| u32::from(*it)).collect(),
        Value::Whole(it) => it.to_string().chars().map(u32::from).collect(),
        Value::Real(_) | Value::List(_) => Vec::new(),
    }
}

pub(super) fn from_units(kind: &Kind, units: &[u32]) -> Value {
    let units = units.iter().take(LONGEST_TEXT);
    match kind {
        Kind::Text => Value::Text(units.filter_map(|it| char::from_u32(*it)).collect()),
        _ => {
            let bytes = |unit: &u32| {
                u8::try_from(*unit).map_or_else(
                    |_| String::from_iter(char::from_u32(*unit)).into_bytes(),
                    |it| vec![it],
                )
            };
            Value::Bytes(units.flat_map(bytes).collect())
        }
    }
}

struct Varier<'v> {
    random: &'v mut Rng,
    material: &'v Material<'v>,
    range: (i128, i128),
}

impl Varier<'_> {
    fn value(&mut self, kind: &Kind, old: &Value) -> Value {
        match (kind, old) {
            (Kind::Bool, _) => Value::Whole((*old == Value::Whole(0)).into()),
            (Kind::Choice(count), _) => Value::Whole(self.random.usize(..*count) as i128),
            (Kind::Char | Kind::Byte, _) => {
                Value::Whole(i128::from(self.character()).min(kind.range().1))
            }
            (_, Value::Whole(old)) => {
                Value::Whole(self.whole(*old).clamp(self.range.0, self.range.1))
            }
            (_, Value::Real(old)) => Value::Real(self.real(*old)),
            (Kind::Slice(item) | Kind::Vector(item), Value::List(old)) => {
                Value::List(self.list(item, old.clone()))
            }
            _ => from_units(kind, &self.text(units(old))),
        }
    }

    fn token(&mut self) -> Option<&Value> {
        let all = if self.random.u8(..5) == 0 { self.material.seeds } else { self.material.tokens };
        self.random.choice(all)
    }

    fn whole(&mut self, old: i128) -> i128 {
        let near = self.random.i128(-1..=1);
        match self.random.u8(..12) {
            0..3 => self.random.i128(0..4),
            3 => self.random.i128(-2..20),
            4 | 5 if let Some(Value::Whole(it)) = self.token() => it.saturating_add(near),
            6 if let Some(&Value::Whole(it)) = self.token() => old.saturating_mul(it),
            7 => [self.range.0, self.range.1, self.range.1 / 2][self.random.usize(..3)]
                .saturating_add(near),
            8 => (1 << self.random.u8(..65)) + near,
            9 => self.random.i128(0..1 << self.random.clone().u8(1..40)),
            10 => old.saturating_add(near << self.random.u8(..32)),
            _ => old.saturating_add(near * self.random.i128(1..4)),
        }
    }

    fn real(&mut self, old: f64) -> f64 {
        match self.random.u8(..8) {
            0 | 1 if let Some(Value::Real(it)) = self.token() => *it,
            2 => -old,
            3 => old * [0.5, 2.0, 10.0][self.random.usize(..3)],
            4 => f64::from(self.random.i8(-8..40)) / 4.0,
            5 if self.random.u8(..4) == 0 => {
                [f64::NAN, f64::INFINITY, -0.0][self.random.usize(..3)]
            }
            _ => (self.whole(old as i128) % 1_000_000) as f64,
        }
    }

    fn character(&mut self) -> u32 {
        let near = [0, 0, 0, 1, u32::MAX][self.random.usize(..5)];
        let found = match (self.random.u8(..8), self.token().cloned()) {
            (0..4, Some(Value::Whole(it))) => (it as u32).wrapping_add(near),
            (0..4, Some(text)) => self.random.choice(units(&text)).unwrap_or(0),
            (4, _) => {
                self.random.choice(Vec::from_iter(ODD_CHARACTERS.chars())).map_or(0, u32::from)
            }
            (5, _) => self.random.choice(*b"aabc019AZ").map_or(0, u32::from),
            _ => self.random.u32(0x20..0x7f),
        };
        if char::from_u32(found).is_some() { found } else { 'a'.into() }
    }

    fn text(&mut self, mut text: Vec<u32>) -> Vec<u32> {
        let start =
            if self.random.u8(..4) == 0 { text.len() } else { self.random.usize(..=text.len()) };
        let some = start..(start + 1 + self.random.usize(..4)).min(text.len());
        let one = start..(start + 1).min(text.len());
        let seed = self
            .random
            .choice(self.material.seeds)
            .filter(|it| !matches!(it, Value::Whole(_)))
            .map(units)
            .unwrap_or_default();
        let (range, new) = match self.random.u8(..17) {
            0 | 1 => (0..text.len(), seed),
            2 => (start..start, seed),
            3 => (start..text.len(), seed[self.random.usize(..=seed.len())..].into()),
            4 => (some, Vec::new()),
            5 => (if self.random.bool() { 0..start } else { start..text.len() }, Vec::new()),
            6 => (start..start, text[some].repeat([1, 1, 2, 8, 20][self.random.usize(..5)])),
            7 | 8 if let Some(number) = self.number_in(&text) => {
                let old = String::from_iter(
                    text[number.clone()].iter().filter_map(|it| char::from_u32(*it)),
                );
                self.range = (0, u64::MAX.into());
                let new = self.whole(old.parse().unwrap_or(0)).max(0);
                (
                    number.clone(),
                    format!(
                        "{new:0width$}",
                        width = if self.random.bool() { number.len() } else { 0 }
                    )
                    .chars()
                    .map(u32::from)
                    .collect(),
                )
            }
            9 if let Some(token) = self.token() => (0..text.len(), units(token)),
            10 | 11
                if let Some(token @ (Value::Text(_) | Value::Bytes(_))) = self.token().cloned() =>
            {
                (if self.random.bool() { some } else { start..start }, units(&token))
            }
            16 => {
                let (first, count) =
                    (['a', 'α', 'а'][self.random.usize(..3)] as u32, self.random.usize(2..14));
                (start..start, Vec::from_iter((0..count).map(|_| first + self.random.u32(..24))))
            }
            12 | 13 => (one, vec![self.character()]),
            _ => (start..start, vec![self.character()]),
        };
        text.splice(range, new);
        text
    }

    fn number_in(&mut self, text: &[u32]) -> Option<std::ops::Range<usize>> {
        let is_digit = |at: &usize| (0x30..0x3a).contains(&text[*at]);
        let at = self.random.choice(Vec::from_iter((0..text.len()).filter(is_digit)))?;
        Some(
            (0..=at).rev().take_while(is_digit).last()?
                ..(at..text.len()).take_while(is_digit).last()? + 1,
        )
    }

    fn list(&mut self, kind: &Kind, mut items: Vec<Value>) -> Vec<Value> {
        let at = self.random.usize(..=items.len());
        let like = self.random.choice(&items).cloned().unwrap_or(kind.usual());
        match self.random.u8(..6) {
            0 if at < items.len() => _ = items.remove(at),
            1 => items.insert(at, like),
            2 | 3 if at < items.len() => items[at] = self.value(kind, &items[at]),
            _ => items.insert(at, self.value(kind, &like)),
        }
        items.truncate(LONGEST_LIST);
        items
    }
}
