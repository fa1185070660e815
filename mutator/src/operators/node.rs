//! What the walker gives an operator.

use quote::ToTokens;
use syn::{Arm, Block, Expr, ExprRange, FieldValue, Lit, Signature, Stmt};

use super::{EarlierArms, Guard};
use crate::{
    Span, filters::statements::Reader, locals::Locals, runs::Run, site::Shape, syntax::excerpt,
    tokens::words,
};

/// A piece of syntax, with what its parent knows about it.
#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Function {
        signature: &'a Signature,
        block: &'a Block,
    },
    /// `ending` is known where the statement's value is `()`.
    Statement {
        statement: &'a Stmt,
        span: &'a Span,
        ending: Option<Ending>,
    },
    /// An arm of a `match` that has a `_` arm further down.
    ArmBeforeWildcard {
        arm: &'a Arm,
        next: &'a Arm,
    },
    /// What follows an arm's `=>` or a closure's parameters. `ending` is known where that is `()`.
    Value {
        value: &'a Expr,
        ending: Option<Ending>,
    },
    /// A field of a struct expression that ends in `..base`. `span` includes its comma.
    FieldBeforeBase {
        field: &'a FieldValue,
        of: &'a syn::Path,
        span: &'a Span,
    },
    Condition {
        test: &'a Expr,
        of: ConditionOf,
    },
    Range {
        range: &'a ExprRange,
        used_as: RangeUse,
    },
    RangePattern {
        range: &'a ExprRange,
        earlier: &'a EarlierArms,
    },
    LiteralPattern(&'a Lit),
    /// A `Some(..)`, `Ok(..)` or `Err(..)` that a function or a closure with this signature returns.
    Returned {
        value: &'a Expr,
        signature: &'a Signature,
    },
    /// `a + b * c`.
    ArithmeticRun(&'a Run<'a>),
    /// `a && b || c`.
    LogicalRun(&'a Run<'a>),
    /// The links of `a.b()?.c[0]`, from `a` on.
    Chain(&'a [&'a Expr]),
    /// Any expression that is no range, run or chain.
    Expression(&'a Expr),
}

/// What follows a statement whose value is `()`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    MoreCode,
    /// The next turn of a loop, so a `continue` there changes nothing.
    Loop,
    /// The end of the function, so a `return` there changes nothing.
    Function,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ConditionOf {
    If,
    MatchGuard,
    While,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RangeUse {
    Loop,
    Index,
    Other,
}

/// What an operator may know about the place of a node.
pub(crate) struct Context<'a> {
    /// The whole file.
    pub text: &'a str,
    pub locals: &'a Locals,
    /// The type of the enclosing `impl`.
    pub self_type: Option<&'a str>,
    /// The node is within a closure or an async block.
    pub in_closure: bool,
    /// The node is under a `&` or a cast.
    pub is_borrowed: bool,
    /// The node is in a pattern, and no later arm would take a value that the pattern lost.
    pub is_needed_whole: bool,
    pub reader: Reader<'a>,
}

impl Context<'_> {
    /// Source text on one short line, for a description.
    pub fn quote(&self, span: &Span) -> String {
        excerpt(&self.text[span.clone()])
    }

    /// A guard for `code`, unless that is a constant expression which has to stay one: `&(1 << 4)`
    /// lives for ever, and a guard would make it a temporary.
    pub fn guard_unless_constant(
        &self,
        code: &impl ToTokens,
        span: Span,
        shape: Shape,
    ) -> Option<Guard> {
        if self.is_borrowed && !has_variable(code) { None } else { Some(Guard::new(span, shape)) }
    }
}

fn has_variable(code: &impl ToTokens) -> bool {
    let words = words(code);
    words.iter().enumerate().any(|(at, word)| {
        let is_type = at > 0 && words[at - 1] == "as";
        let is_keyword = matches!(word.as_str(), "true" | "false" | "as");
        word.starts_with(char::is_lowercase) && !is_keyword && !is_type
    })
}
