//! What all parts of the switchable text are written with: the runtime's name, and edited copies.

use std::collections::BTreeSet;

use model::Operator;

use super::{
    one_line::one_line,
    splice::{Layer, Owner, Splices},
};
use crate::{Edit, Mutant, SourceFile, Span, site::Tick, source::Function, words::first_word};

/// The name under which guards call the runtime.
pub const RUNTIME_CRATE: &str = "__mutate";

pub(super) struct Writer<'a> {
    pub file: &'a SourceFile,
    /// The path of the runtime's crate.
    pub runtime: String,
    /// The number of the file's first site among those of all files.
    pub first_site: usize,
    /// Each function reports that it is entered.
    pub reports: bool,
    /// In source order.
    pub ticks: Vec<&'a Tick>,
    /// The ends of the patterns that are tested in a match guard.
    pub moved_patterns: BTreeSet<usize>,
    pub out: Splices,
}

impl Writer<'_> {
    /// The whole body of the mutant's function, with its edit.
    pub(super) fn edited_body(&self, function: &Function, mutant: &Mutant) -> String {
        if mutant.family == Operator::Body && mutant.edit.span == self.file.units[mutant.unit].body
        {
            return mutant.edit.replacement.clone();
        }
        format!("{{{}}}", self.edited(&function.inside, &mutant.edit))
    }

    /// The plain edit of a span, on one line, still counting its steps.
    pub(super) fn edited(&self, span: &Span, edit: &Edit) -> String {
        let mut copy = Splices::default();
        let first = self.ticks.partition_point(|tick| tick.span.start < span.start);
        let inside = self.ticks[first..].iter().take_while(|tick| tick.span.start < span.end);
        let is_around = |tick: &Tick| {
            tick.span.start == span.start && (tick.span.is_empty() || tick.span.end >= span.end)
        };
        let is_edited =
            |tick: &Tick| edit.span.start < tick.span.start && tick.span.end <= edit.span.end;
        for tick in inside.filter(|tick| !is_around(tick) && !is_edited(tick)) {
            add_tick(&mut copy, self.file, &self.runtime, tick);
        }
        copy.replace(edit.span.clone(), vec![(edit.replacement.clone(), Owner::Mutant(0))]);
        one_line(&copy.apply(&self.file.text, span.clone()).0)
    }
}

/// What the runtime answers for the mutant at this position, when it is on.
pub(super) fn choice(mutant: usize) -> usize {
    mutant + 1
}

/// What has to go around a value for it to end a block or to be a match arm, where
/// `unsafe { a } as u8` would stop at its brace.
pub(super) fn parentheses(file: &SourceFile, value: &Span) -> (&'static str, &'static str) {
    let text = &file.text[value.clone()];
    let is_keyword = matches!(first_word(text), "unsafe" | "match" | "if" | "loop" | "const");
    if (is_keyword || text.starts_with('{')) && !text.ends_with('}') {
        ("(", ")")
    } else {
        ("", "")
    }
}

pub(super) fn add_tick(out: &mut Splices, file: &SourceFile, runtime: &str, tick: &Tick) {
    let by_unit = |text: String| vec![(text, Owner::Unit(tick.unit))];
    if tick.span.is_empty() {
        out.insert(tick.span.start, Layer::Tick, by_unit(format!("{runtime}::tick();")));
    } else {
        let (open, close) = parentheses(file, &tick.span);
        out.wrap(
            &tick.span,
            Layer::Tick,
            by_unit(format!("{{{runtime}::tick();{open}")),
            by_unit(format!("{close}}}")),
        );
    }
}
