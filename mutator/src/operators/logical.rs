//! Swaps `&&` and `||`, and drops a `!` or a unary `-`.
//!
//! ```text
//! is_open && has_room   →   is_open || has_room
//! !is_empty             →   is_empty
//! -offset               →   offset
//! ```

use model::Operator;
use quote::quote;
use syn::{Expr, ExprUnary, UnOp};

use super::{Context, Node, Proposal, binary::operator_edit};
use crate::{
    Change, Edit, Span,
    identity::Spelling,
    runs::Run,
    site::Shape,
    syntax::{end_of, has_let, is_integer, span_of},
};

pub(super) fn propose(node: Node, context: &Context) -> Vec<Proposal> {
    match node {
        // `||` cannot stand beside a `let`.
        Node::LogicalRun(run) if !run.operands.iter().any(|it| has_let(it)) => swap(run, context),
        Node::Expression(Expr::Unary(unary)) => match unary.op {
            UnOp::Not(_) => vec![drop_operator(unary, context)],
            UnOp::Neg(_) if !is_integer(&unary.expr, "0") => vec![drop_operator(unary, context)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn swap(run: &Run, context: &Context) -> Vec<Proposal> {
    let shape = Shape::Logic { operators: run.operators.clone() };
    let guard = context.guard_unless_constant(run.whole, run.span.clone(), shape);
    let mut proposals = Vec::new();
    for (at, operator) in run.operators.iter().enumerate() {
        let (left, right) = (run.operands[at], run.operands[at + 1]);
        let old = &context.text[operator.clone()];
        let new = if old == "&&" { "||" } else { "&&" };
        let shown = run.quote(at, left, context.text);
        let description = format!("replace `{old}` with `{new}` in `{shown}`");
        let edit = operator_edit(context.text, left, operator.clone(), new);
        let spelling = Spelling::of(quote!(#left #old #right));
        let proposal = Proposal::new(Operator::Logical, edit, description, &spelling);
        proposals.push(proposal.behind(guard.clone()));
    }
    proposals
}

fn drop_operator(unary: &ExprUnary, context: &Context) -> Proposal {
    let is_not = matches!(unary.op, UnOp::Not(_));
    let operator = span_of(&unary.op);
    let span = operator.start..end_of(&unary.expr);
    // `-128` fits an `i8` only while the two stay together.
    let is_literal = matches!(*unary.expr, Expr::Lit(_));
    let may_be_literal = is_literal || (!is_not && context.text[operator.end..].starts_with('$'));
    let shape = if may_be_literal { Shape::Swap } else { Shape::Unary };
    let guard = context.guard_unless_constant(unary, span.clone(), shape);
    let description =
        format!("delete `{}` in `{}`", context.quote(&operator), context.quote(&span));
    let change = if is_not || is_literal { Change::Certain } else { Change::Unknown };
    let edit = without_operator(context.text, operator, &span);
    let proposal = Proposal::new(Operator::Logical, edit, description, &Spelling::of(unary));
    proposal.behind(guard).changing(change)
}

fn without_operator(text: &str, operator: Span, whole: &Span) -> Edit {
    let (before, operand) = (&text[..operator.start], &text[operator.end..whole.end]);
    // At the start of a statement, `unsafe { a } && b` would end at its brace.
    let goes_on = !text[whole.end..].trim_start().starts_with(['{', '}', ')', ']', ',', ';']);
    if operand.ends_with('}') && goes_on {
        return Edit::new(whole.clone(), format!("({operand})"));
    }
    // In `if!done` and `a/-*b`, the operator is all that separates two tokens.
    let separates = before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '/' | '&' | '<'));
    Edit::new(operator, if separates { " " } else { "" })
}
