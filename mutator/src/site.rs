//! The places where the switchable text can add code.

use serde::{Deserialize, Serialize};

use crate::Span;

/// A place where the switchable text can call the runtime.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub unit: usize,
    /// The text that the guard wraps.
    pub span: Span,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Shape {
    /// The start of a function.
    Entry,
    /// Reports that a statement is about to run.
    BeforeStatement,
    /// Reports that a match arm's or a closure's expression is about to run.
    BeforeValue,
    /// A slot: a number that the guard of an earlier site uses.
    Reserved,
    /// The expression beside edited copies of itself.
    Swap,
    /// A method call, whose receiver is a value and is evaluated once. `dot` is the offset of its `.`.
    Link {
        dot: usize,
    },
    /// A run of arithmetic and bitwise operators, whose operands are evaluated once.
    Chain {
        operators: Vec<Span>,
    },
    Comparison {
        operator: Span,
    },
    /// A run of `&&` and `||`. Each operator has a slot.
    Logic {
        operators: Vec<Span>,
    },
    Condition,
    Unary,
    /// An expression that ends in `?`, and whose value is not used.
    Try,
    /// `jumps` is for a `return`, `break` or `continue`.
    Statement {
        jumps: bool,
    },
    /// A match arm's pattern, or its guard where it has one.
    Arm {
        guarded: bool,
    },
    /// An arm's pattern, tested in a match guard. Each alternative has a slot. `guard` is the arm's
    /// own, from its `if`.
    Pattern {
        bars: Vec<Span>,
        guard: Option<Span>,
    },
    /// The contents of a block, or an expression, beside its copies.
    Region {
        is_block: bool,
    },
    /// The upper bound of a `..`.
    RangeEnd,
    /// A `..=` that is only iterated.
    InclusiveRange,
}

/// A place that counts a step, so that the step limit can end a hang.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tick {
    pub unit: usize,
    /// Empty where a statement can go; otherwise a closure's expression.
    pub span: Span,
}

/// A mark that is compiled under the same conditions as some of a unit's mutants.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Presence {
    pub unit: usize,
    /// The `#[cfg]` attributes between the unit and those mutants.
    pub conditions: Vec<Span>,
    /// More attributes, which leave out what only a test build has.
    pub beyond_tests: String,
    /// The end of an item that holds the unit, if the mark stands there and not in the unit.
    pub outside: Option<usize>,
}
