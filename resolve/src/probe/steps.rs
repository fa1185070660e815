//! What a probe is made of.

use std::collections::HashSet;

use runner::search::messages::Value;
use serde::{Deserialize, Serialize};

use super::places::Place;
use crate::{
    api::items::Frame,
    code::{Code, Piece, code},
    hole::{Hole, Kind},
};

/// A value for each of a probe's holes.
pub(crate) type Input = Vec<Value>;

pub(crate) struct Probe {
    pub origin: Origin,
    pub place: Place,
    pub frame: Frame,
    /// The `cfg` attributes of what it calls.
    pub conditions: Vec<String>,
    pub imports: Vec<String>,
    pub steps: Vec<Step>,
    pub holes: Vec<Hole>,
    /// The inputs that tests have, apart from the holes' initial values.
    pub seeds: Vec<Input>,
    /// What the compiler has refused.
    pub broken: HashSet<Part>,
    /// It calls only what users of the crate can, or what a test does already.
    pub is_public: bool,
    /// What a test's name starts with.
    pub stem: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Origin {
    /// A call of this function, written from its signature.
    Call(usize),
    /// A part of this test, and a number that tells it from the others. `is_checked` if that asserts something of the value.
    Slice { test: usize, nth: usize, is_checked: bool },
}

pub(crate) enum Step {
    /// A whole statement of a test.
    Copied(Code),
    Let(String, Code),
    Do(Code),
    /// If the hole says so.
    Optional(usize, Code),
    /// Gives the content of the first variable the second name. The probe ends if there is none.
    Unwrap(String, String),
    Show(Shown),
}

pub(crate) struct Shown {
    pub code: Code,
    pub manner: Manner,
    /// The getter or the variable, for a test's name. Empty for the result of the call.
    pub label: String,
    /// How far it lies from what a reader would check first.
    pub distance: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    Whole,
    /// Only as `Debug` writes it, which costs less to compile.
    Debug,
    Items,
}

/// What a probe may be able to do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Whole,
    Step(usize),
    /// It keeps its initial value.
    Hole(usize),
    /// Of the piece with this hole.
    Alternative(usize, usize),
    /// The setter with this hole.
    Setter(usize),
}

impl Probe {
    pub fn initial(&self) -> Input {
        self.holes.iter().map(|it| it.initial.clone()).collect()
    }

    /// Those that compile, each with its position.
    pub fn working_steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        let works = |(at, step): &(usize, &Step)| {
            !self.broken.contains(&Part::Step(*at))
                && step.code().is_none_or(|code| self.compiles(code))
        };
        let can_go = |step: &Step| matches!(step, Step::Optional(..) | Step::Show(_));
        self.steps.iter().enumerate().take_while(move |it| works(it) || can_go(it.1)).filter(works)
    }

    pub fn works(&self) -> bool {
        !self.broken.contains(&Part::Whole)
            && self.working_steps().any(|it| matches!(it.1, Step::Show(_)))
    }

    pub fn alternatives<'c>(&self, hole: usize, all: &'c [Code]) -> Vec<(usize, &'c Code)> {
        let works = |(at, code): &(usize, &Code)| {
            !self.broken.contains(&Part::Alternative(hole, *at)) && self.compiles(code)
        };
        all.iter().enumerate().filter(works).collect()
    }

    pub fn has_setter(&self, setter: &crate::code::Setter) -> bool {
        !self.broken.contains(&Part::Setter(setter.hole)) && self.compiles(&setter.call)
    }

    fn compiles(&self, code: &Code) -> bool {
        code.0.iter().all(|piece| match piece {
            Piece::Either(hole, all) => !self.alternatives(*hole, all).is_empty(),
            Piece::Builder(start, _) => self.compiles(start),
            _ => true,
        })
    }

    /// The holes that make a difference to this input.
    pub fn active_holes(&self, input: &Input) -> Vec<usize> {
        self.holes_of(input, |_| true)
    }

    /// The same for the steps at some positions.
    pub fn holes_of(&self, input: &Input, is_chosen: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut active = Vec::new();
        for (_, step) in self.working_steps().filter(|it| is_chosen(it.0)) {
            if let Step::Optional(hole, _) = step {
                active.push(*hole);
            }
            if let Some(code) = step.code().filter(|_| step.is_taken(input)) {
                self.fill(code, input, &mut active);
            }
        }
        active
    }

    /// With another value in one hole. Where that chooses other code, its holes take over the values of
    /// those that it displaces.
    pub fn with_value(&self, input: &Input, hole: usize, value: Value) -> Input {
        let mut new = input.clone();
        new[hole] = value;
        if let Kind::Choice(_) = self.holes[hole].kind {
            let (before, after) = (self.active_holes(input), self.active_holes(&new));
            let mut lost = Vec::from_iter(before.iter().filter(|it| !after.contains(it)));
            for at in after.iter().filter(|it| !before.contains(it)) {
                if let Some(nth) =
                    lost.iter().position(|it| self.holes[**it].kind == self.holes[*at].kind)
                {
                    new[*at] = input[*lost.remove(nth)].clone();
                }
            }
        }
        new
    }

    pub fn filled(&self, code: &Code, input: &Input) -> Code {
        self.fill(code, input, &mut Vec::new())
    }

    fn fill(&self, code: &Code, input: &Input, used: &mut Vec<usize>) -> Code {
        let mut filled = Code::default();
        for piece in &code.0 {
            let more = match piece {
                Piece::Hole(at) if self.broken.contains(&Part::Hole(*at)) => {
                    self.holes[*at].kind.literal(&self.holes[*at].initial).into()
                }
                Piece::Hole(at) => {
                    used.push(*at);
                    self.holes[*at].kind.literal(&input[*at]).into()
                }
                Piece::Either(hole, all) => {
                    used.push(*hole);
                    let working = self.alternatives(*hole, all);
                    let chosen =
                        working.iter().find(|(at, _)| input[*hole] == Value::Whole(*at as i128));
                    chosen
                        .or(working.first())
                        .map(|(_, code)| self.fill(code, input, used))
                        .unwrap_or_default()
                }
                Piece::Builder(start, setters) => {
                    let mut chain = self.fill(start, input, used);
                    for setter in setters.iter().filter(|it| self.has_setter(it)) {
                        used.push(setter.hole);
                        if is_on(input, setter.hole) {
                            chain = code![chain, self.fill(&setter.call, input, used)];
                        }
                    }
                    chain
                }
                Piece::ForSearch(_) => continue,
                _ => piece.clone().into(),
            };
            filled.0.extend(more.0);
        }
        filled
    }

    pub fn shown(&self, step: usize) -> Option<&Shown> {
        if let Step::Show(shown) = self.steps.get(step)? { Some(shown) } else { None }
    }

    /// The frame's `Result`, if a statement needs it.
    pub fn output(&self) -> Option<&str> {
        let mut pieces = self.steps.iter().filter_map(Step::code).flat_map(|code| &code.0);
        let has_try = pieces.any(|it| matches!(it, Piece::Text(text) if text.contains('?')));
        self.frame.output.as_deref().filter(|_| has_try)
    }
}

impl Step {
    pub fn code(&self) -> Option<&Code> {
        match self {
            Step::Copied(code) | Step::Let(_, code) | Step::Do(code) | Step::Optional(_, code) => {
                Some(code)
            }
            Step::Show(shown) => Some(&shown.code),
            Step::Unwrap(..) => None,
        }
    }

    pub fn is_taken(&self, input: &Input) -> bool {
        !matches!(self, Step::Optional(hole, _) if !is_on(input, *hole))
    }
}

fn is_on(input: &Input, hole: usize) -> bool {
    input[hole] != Value::Whole(0)
}
