//! The statements of a test, from a probe, an input and some assertions.

use std::collections::BTreeMap;

use mutator::words_in;

use crate::{
    assertion::choice::Assertion,
    code::{Code, Piece, code},
    probe::steps::{Input, Probe, Step},
};

/// A variable is worth its line if the statement would be longer without it.
const LONGEST_STATEMENT: usize = 76;

enum Line {
    Let(String, Code),
    Statement(Code),
}

/// With no assertion, it goes on to the last call.
pub(super) fn statements(probe: &Probe, input: &Input, assertions: &[&Assertion]) -> Vec<Code> {
    let last = assertions.iter().map(|it| it.step()).max();
    let last =
        last.or(probe.working_steps().find(|it| matches!(it.1, Step::Show(_))).map(|it| it.0));
    let mut lines = Vec::new();
    for (at, step) in
        probe.working_steps().filter(|(at, step)| Some(*at) <= last && step.is_taken(input))
    {
        let filled = |code| probe.filled(code, input);
        match step {
            Step::Copied(code) => lines.push(Line::Statement(filled(code))),
            Step::Let(name, code) => lines.push(Line::Let(name.clone(), filled(code))),
            Step::Do(code) | Step::Optional(_, code) => {
                lines.push(Line::Statement(code![filled(code), ";"]))
            }
            Step::Unwrap(outer, name) => {
                lines.push(Line::Let(name.clone(), code![Code::local(outer), ".unwrap()"]))
            }
            Step::Show(shown) if assertions.is_empty() => {
                lines.push(Line::Statement(code![filled(&shown.code), ";"]))
            }
            Step::Show(_) => lines.extend(
                assertions
                    .iter()
                    .filter(|it| it.step() == at)
                    .map(|it| Line::Statement(it.code.clone())),
            ),
        }
    }
    for at in (0..lines.len()).rev() {
        inline(&mut lines, at);
    }
    let statement = |(at, line): (usize, &Line)| match line {
        Line::Statement(code) => code.clone(),
        Line::Let(name, value) if lines[at + 1..].iter().all(|it| it.code().uses(name) == 0) => {
            code![value, ";"]
        }
        Line::Let(name, value) => {
            let is_changed = lines[at + 1..].iter().any(|it| it.code().changes(name));
            code![format!("let {}{name} = ", if is_changed { "mut " } else { "" }), value, ";"]
        }
    };
    lines.iter().enumerate().map(statement).collect()
}

impl Line {
    fn code(&self) -> &Code {
        let (Line::Let(_, code) | Line::Statement(code)) = self;
        code
    }
}

/// Puts a variable's value in its place, if only the next line uses it.
fn inline(lines: &mut Vec<Line>, at: usize) {
    let (Line::Let(name, value), Some(next)) = (&lines[at], lines.get(at + 1)) else { return };
    let uses: usize = lines[at + 1..].iter().map(|it| it.code().uses(name)).sum();
    let Some(place) =
        next.code().0.iter().position(|it| matches!(it, Piece::Local(own, _) if own == name))
    else {
        return;
    };
    // A `let` would drop what its value borrows from.
    let is_unwrapped = next.code().0[1..] == [Piece::Text(".unwrap()".into())];
    // Nothing is gained by naming the result of a call.
    let length = value.text().len()
        + if name == "result" { 0 } else { next.code().text().len() - name.len() };
    let is_short = length <= LONGEST_STATEMENT;
    let fits = is_unwrapped
        || is_short && matches!(next, Line::Statement(_)) && !next.code().changes(name);
    let is_alone = next
        .code()
        .0
        .get(place + 1)
        .and_then(Piece::text)
        .is_some_and(|it| it.starts_with([',', ')', ';']))
        && Code(next.code().0[..place].into())
            .text()
            .chars()
            .last()
            .is_none_or(|it| "( ".contains(it));
    if uses == 1 && fits && (is_alone || value.takes_a_dot()) {
        let value = value.clone();
        let (Line::Let(_, code) | Line::Statement(code)) = &mut lines[at + 1];
        code.0.splice(place..=place, value.0);
        lines.remove(at);
    }
}

/// Shortens the paths that are long or frequent, and gives their `use` items.
pub(super) fn import_paths(statements: &mut [&mut Code]) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for piece in statements.iter().flat_map(|it| &it.0) {
        if let Piece::Path(path) = piece {
            *counts.entry(path.clone()).or_default() += 1;
        }
    }
    let last = |path: &str| path.rsplit("::").next().unwrap_or("").to_owned();
    let mut imports = Vec::new();
    for (path, count) in &counts {
        let texts = statements
            .iter()
            .flat_map(|it| &it.0)
            .filter(|it| !matches!(it, Piece::Path(own) if own == path));
        let is_taken = texts.filter_map(Piece::text).flat_map(words_in).any(|it| it == last(path));
        if path.matches("::").count() * count >= 2 && !is_taken {
            imports.push(format!("use {path};"));
            let own = statements
                .iter_mut()
                .flat_map(|it| &mut it.0)
                .filter(|it| matches!(it, Piece::Path(own) if own == path));
            own.for_each(|it| *it = Piece::Text(last(path)));
        }
    }
    imports
}
