//! Insertions and replacements by byte range, and the way back from the result to the source.

use std::cmp::Reverse;

use crate::Span;

/// Who put a piece of text there, and so answers for an error in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Owner {
    /// The edited code of this mutant.
    Mutant(usize),
    /// A check that fails if this mutant leaves its constant as it was.
    Sameness(usize),
    /// The machinery of this site's guard.
    Site(usize),
    /// A copy of this unit's body without some of the code that its guards can skip.
    Probe(usize),
    /// What takes the place of this constant's or static's declaration.
    Value(usize),
    /// What this unit gets whatever its mutants: marks, ticks and its entry.
    Unit(usize),
}

pub(super) type Text = Vec<(String, Owner)>;

/// Which of two wrappers around the same span goes outside: the first named.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layer {
    Unit,
    Tick,
    Anchor,
    Statement,
    Arm,
    Condition,
    Range,
    Expression,
}

/// At one offset: what closes, innermost first; then what opens, outermost first; then what replaces.
/// The last field pairs the two ends of wrappers that share a span and a layer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Close(Reverse<(usize, Layer, usize)>),
    Point(Layer),
    Open(Reverse<usize>, Layer, usize),
    Replace,
}

#[derive(Default)]
pub(super) struct Splices(Vec<(Span, Order, Text)>);

impl Splices {
    pub fn wrap(&mut self, span: &Span, layer: Layer, before: Text, after: Text) {
        let (start, end, nth) = (span.start, span.end, self.0.len());
        self.0.push((start..start, Order::Open(Reverse(end), layer, nth), before));
        self.0.push((end..end, Order::Close(Reverse((start, layer, nth))), after));
    }

    pub fn insert(&mut self, at: usize, layer: Layer, text: Text) {
        self.0.push((at..at, Order::Point(layer), text));
    }

    pub fn replace(&mut self, span: Span, text: Text) {
        self.0.push((span, Order::Replace, text));
    }

    /// The text of `within`, spliced. What falls inside a replaced span is dropped.
    pub fn apply(mut self, source: &str, within: Span) -> (String, Layout) {
        self.0.sort_by(|a, b| (a.0.start, &a.1).cmp(&(b.0.start, &b.1)));
        let (mut out, mut layout, mut done) = (String::new(), Layout::default(), within.start);
        for (span, _, text) in self.0 {
            if span.start < done {
                continue;
            }
            layout.0.push(Piece { start: out.len(), source: done, owner: None });
            out.push_str(&source[done..span.start]);
            for (piece, owner) in text {
                layout.0.push(Piece { start: out.len(), source: span.start, owner: Some(owner) });
                out.push_str(&piece);
            }
            done = span.end;
        }
        layout.0.push(Piece { start: out.len(), source: done, owner: None });
        out.push_str(&source[done..within.end]);
        (out, layout)
    }
}

#[derive(Default)]
pub(super) struct Layout(Vec<Piece>);

struct Piece {
    start: usize,
    source: usize,
    owner: Option<Owner>,
}

pub(super) struct Place {
    /// The offset in the user's text, or where the added piece stands in it.
    pub source: usize,
    pub owner: Option<Owner>,
    /// The extent of the piece in the spliced text.
    pub piece: Span,
}

impl Layout {
    pub fn locate(&self, offset: usize) -> Place {
        let after = self.0.partition_point(|piece| piece.start <= offset);
        let Some(piece) = self.0[..after].last() else {
            return Place { source: offset, owner: None, piece: 0..0 };
        };
        let within = if piece.owner.is_none() { offset - piece.start } else { 0 };
        let end = self.0.get(after).map_or(usize::MAX, |next| next.start);
        Place { source: piece.source + within, owner: piece.owner, piece: piece.start..end }
    }
}
