//! Writes probes from the parts of a test: each value that it checks, with the statements that lead there.

use std::collections::BTreeSet;

use mutator::words_in;

use super::{
    places::Place,
    steps::{Manner, Origin, Probe, Step},
    writer::{Sources, Writer},
};
use crate::{
    api::items::{Fragment, Local, Receiver, Role, Statement, Subject, Test},
    code::{Code, Piece},
};

/// A longer test would be no gift.
const MOST_STATEMENTS: usize = 12;

/// The statements that one value of a test depends on.
pub(super) struct Slice<'a> {
    pub test: usize,
    nth: usize,
    before: Vec<&'a Statement>,
    subject: &'a Subject,
    is_checked: bool,
}

pub(super) fn of(at: usize, test: &Test) -> Vec<Slice<'_>> {
    let mut slices = Vec::new();
    for (position, statement) in test.statements.iter().enumerate() {
        for subject in &statement.subjects {
            let (before, is_checked) =
                (needed(test, position, &subject.words), statement.role == Role::Assertion);
            if before.len() <= MOST_STATEMENTS {
                slices.push(Slice { test: at, nth: slices.len(), before, subject, is_checked });
            }
        }
    }
    slices
}

/// A call of a method on a value that a test has made, for a type whose values need more than a
/// signature tells, such as a client of a server.
pub(super) fn call_after(
    sources: &Sources,
    (at, test): (usize, &Test),
    place: &Place,
    function: usize,
) -> Option<Probe> {
    let (method, frame) = (&sources.api.functions[function], test.frame.clone()?);
    let is_receiver = |local: &&Local| local.ty.own() == method.own_type();
    let mut statements = test.statements.iter().enumerate();
    let (position, local) =
        statements.find_map(|(at, it)| Some((at, it.binds.iter().find(is_receiver)?)))?;
    let before = needed(test, position + 1, &BTreeSet::from([local.name.clone()]));
    let mut writer = Writer::new(sources, place, sources.is_public(function));
    writer.is_async = frame.is_async;
    Some(()).filter(|()| writer.may_call(function) && before.len() <= MOST_STATEMENTS)?;
    test.mentions.words.iter().for_each(|word| writer.reserve(word));
    writer.copy_all(&before);
    if method.receiver == Some(Receiver::Mutable) && !local.is_mutable {
        let Some(Step::Copied(Code(binding))) = writer.steps.last_mut() else { return None };
        let Piece::Text(start) = binding.first_mut()? else { return None };
        *start =
            start.replacen(&format!("let {}", local.name), &format!("let mut {}", local.name), 1);
    }
    writer.entry(function, Some(local.name.clone()))?;
    let origin = Origin::Slice { test: at, nth: usize::MAX - function, is_checked: false };
    Some(writer.finish(origin, frame, super::calls::stem(sources.api, method)))
}

fn needed<'a>(test: &'a Test, position: usize, words: &BTreeSet<String>) -> Vec<&'a Statement> {
    let earlier = &test.statements[..position];
    let locals = || test.parameters.iter().chain(earlier.iter().flat_map(|it| &it.binds));
    let (mut words, mut kept) = (words.clone(), Vec::new());
    // What a frame gives, such as a folder and a command in it, belongs together.
    words.extend(test.parameters.iter().map(|it| it.name.clone()));
    for statement in earlier.iter().rev() {
        let mut touched =
            locals().filter(|it| statement.words.contains(&it.name) && words.contains(&it.name));
        let is_needed = match statement.role {
            Role::Import => true,
            Role::Binding if statement.binds.iter().any(|it| words.contains(&it.name)) => true,
            Role::Binding | Role::Assertion => touched.any(|it| it.is_mutable),
            Role::Other => touched.next().is_some(),
        };
        if is_needed {
            statement.binds.iter().for_each(|it| _ = words.remove(&it.name));
            let is_own = |word: &String| {
                statement.binds.iter().any(|it| it.name == *word) && !is_shadowing(statement, word)
            };
            words.extend(statement.words.iter().filter(|word| !is_own(word)).cloned());
            kept.push(statement);
        }
    }
    kept.reverse();
    kept
}

/// Whether a statement uses an earlier variable of the name that it binds.
fn is_shadowing(statement: &Statement, name: &str) -> bool {
    let text = shape(&statement.text);
    words_in(&text).filter(|word| *word == name).count() > 1
}

fn shape(text: &[Fragment]) -> String {
    let of = |fragment: &Fragment| match fragment {
        Fragment::Text(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
        Fragment::Literal(hole) => format!("<{:?}>", std::mem::discriminant(&hole.kind)),
    };
    text.iter().map(of).collect()
}

impl Slice<'_> {
    /// The same for two slices that differ only in their literals.
    pub fn shape(&self) -> String {
        self.before.iter().map(|it| shape(&it.text)).chain([shape(&self.subject.text)]).collect()
    }

    pub fn words(&self) -> BTreeSet<&String> {
        self.before.iter().flat_map(|it| &it.words).chain(&self.subject.words).collect()
    }

    pub fn len(&self) -> usize {
        self.before.len()
    }

    pub fn probe(&self, sources: &Sources, place: &Place) -> Option<Probe> {
        let (test, subject) = (&sources.api.tests[self.test], self.subject);
        let mut writer = Writer::new(sources, place, true);
        self.words().into_iter().for_each(|word| writer.reserve(word));
        writer.copy_all(&self.before);
        let mut locals = Vec::<&Local>::from_iter(self.before.iter().flat_map(|it| &it.binds));
        locals.reverse();
        let known = locals.iter().enumerate().filter(|(at, it)| {
            it.ty.own().is_some() && !locals[..*at].iter().any(|later| later.name == it.name)
        });
        let known = Vec::from_iter(known.take(2).map(|(_, it)| (it.name.clone(), &it.ty)));
        let (code, ty) = (writer.copy(&subject.text), &subject.ty);
        let is_changing = locals.iter().any(|it| it.is_mutable && subject.words.contains(&it.name))
            && !self.is_checked;
        if subject.is_call && (ty.content().unwrap_or(ty).own().is_some() || is_changing) {
            let name = writer.bind("result", code);
            writer.observe_after(Some((&name, ty)), &known);
        } else {
            writer.show(code, Manner::Whole, "", 0);
            writer.observe_after(None, &known);
        }
        let origin = Origin::Slice { test: self.test, nth: self.nth, is_checked: self.is_checked };
        let is_telling = subject.name.len() > 3
            && sources
                .api
                .functions
                .iter()
                .any(|it| it.name == subject.name && !sources.api.is_test(it.module));
        let stem = if is_telling { &subject.name } else { test.name.trim_start_matches("test_") };
        Some(writer.finish(origin, test.frame.clone()?, stem.into()))
    }

    /// The values of its literals, in the order of its probe's holes.
    pub fn input(&self) -> super::steps::Input {
        let texts = self.before.iter().map(|it| match (it.role, &it.subjects[..]) {
            (Role::Assertion, [only]) => &only.text,
            _ => &it.text,
        });
        let fragments = texts.chain([&self.subject.text]).flatten();
        fragments
            .filter_map(|it| {
                if let Fragment::Literal(hole) = it { Some(hole.initial.clone()) } else { None }
            })
            .collect()
    }
}

impl Writer<'_> {
    fn copy_all(&mut self, statements: &[&Statement]) {
        for statement in statements {
            let step = match (statement.role, &statement.subjects[..]) {
                (Role::Assertion, [only]) => Step::Do(self.copy(&only.text)),
                _ => Step::Copied(self.copy(&statement.text)),
            };
            self.steps.push(step);
        }
    }

    fn copy(&mut self, text: &[Fragment]) -> Code {
        let piece = |fragment: &Fragment| match fragment {
            Fragment::Text(text) => Piece::Text(text.clone()),
            Fragment::Literal(hole) => {
                self.holes.push(hole.clone());
                Piece::Hole(self.holes.len() - 1)
            }
        };
        Code(text.iter().map(piece).collect())
    }
}
