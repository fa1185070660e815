//! `a && b` → `a || b`; `!a` → `a`; `-a` → `a`.

use quote::quote;
use syn::{BinOp, Expr, UnOp, visit::Visit};

use super::operator_edit;
use crate::{
    Change, Edit, Family, Span,
    identity::Context,
    mutant::Placement,
    source::Shape,
    syntax::{end_of, expr_span, has_let, is_integer, span_of},
    walk::{Proposal, Walker},
};

/// A run of `&&` and `||` with no parentheses between them.
pub(crate) fn chain(walker: &mut Walker, whole: &Expr) {
    let (mut operands, mut operators) = (Vec::new(), Vec::new());
    flatten(whole, &mut operands, &mut operators);
    // `||` cannot stand beside a `let`.
    if !has_let(whole) {
        let shape = Shape::Logic { operators: operators.clone() };
        let guard = walker.guard(whole, expr_span(whole), shape);
        for (at, operator) in operators.into_iter().enumerate() {
            let placement = match guard {
                Placement::Guard { site, .. } => {
                    Placement::Guard { site, slot: walker.site(operator.clone(), Shape::Reserved) }
                }
                other => other,
            };
            let (left, right) = (operands[at], operands[at + 1]);
            let old = &walker.text[operator.clone()];
            let new = if old == "&&" { "||" } else { "&&" };
            let shown = walker.quote(&(expr_span(left).start..expr_span(right).end));
            let description = format!("replace `{old}` with `{new}` in `{shown}`");
            let edit = operator_edit(walker.text, left, operator, new);
            let context = Context::of(quote!(#left #old #right));
            let proposal = Proposal::new(Family::Logical, edit, description, &context);
            walker.propose(proposal.placed(placement));
        }
    }
    operands.into_iter().for_each(|operand| walker.visit_expr(operand));
}

fn flatten<'e>(expr: &'e Expr, operands: &mut Vec<&'e Expr>, operators: &mut Vec<Span>) {
    match expr {
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
            flatten(&binary.left, operands, operators);
            operators.push(span_of(&binary.op));
            flatten(&binary.right, operands, operators);
        }
        _ => operands.push(expr),
    }
}

pub(crate) fn unary(walker: &mut Walker, unary: &syn::ExprUnary) {
    let is_not = matches!(unary.op, UnOp::Not(_));
    let is_minus = matches!(unary.op, UnOp::Neg(_)) && !is_integer(&unary.expr, "0");
    if is_not || is_minus {
        let operator = span_of(&unary.op);
        let span = operator.start..end_of(&unary.expr);
        // `-128` fits an `i8` only while the two stay together.
        let is_literal = matches!(*unary.expr, Expr::Lit(_));
        let may_be_literal =
            is_literal || (is_minus && walker.text[operator.end..].starts_with('$'));
        let shape = if may_be_literal { Shape::Swap } else { Shape::Unary };
        let placement = walker.guard(unary, span.clone(), shape);
        let description =
            format!("delete `{}` in `{}`", walker.quote(&operator), walker.quote(&span));
        let change = if is_not || is_literal { Change::Certain } else { Change::Unknown };
        let edit = without_operator(walker.text, operator, &span);
        let proposal = Proposal::new(Family::Logical, edit, description, &Context::of(unary));
        walker.propose(proposal.placed(placement).changing(change));
    }
    walker.visit_expr(&unary.expr);
}

fn without_operator(text: &str, operator: Span, whole: &Span) -> Edit {
    let (before, operand) = (&text[..operator.start], &text[operator.end..whole.end]);
    // At the start of a statement, `unsafe { a } && b` would end at its brace.
    let goes_on = !text[whole.end..].trim_start().starts_with(['{', '}', ')', ']', ',', ';']);
    if operand.ends_with('}') && goes_on {
        return Edit::new(whole.clone(), format!("({operand})"));
    }
    // In `if!done` and `a/-*b`, the operator is all that parts two tokens.
    let parts = before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '/' | '&' | '<'));
    Edit::new(operator, if parts { " " } else { "" })
}
