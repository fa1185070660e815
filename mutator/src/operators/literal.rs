//! `true` → `false`; `n < 10` → `n < 11` and `n < 9`; `a..b` → `a..=b`.

use syn::{Expr, ExprRange, Lit, RangeLimits, visit::Visit};

use crate::{
    Change, Edit, Family, Span,
    identity::Context,
    mutant::Placement,
    operators::shadowed,
    source::Shape,
    syntax::{expr_span, integer, span_of},
    walk::{Proposal, Walker},
};

pub(crate) fn boolean(walker: &mut Walker, literal: &syn::ExprLit) {
    let Lit::Bool(old) = &literal.lit else { return };
    let (span, new) = (span_of(old), !old.value);
    let placement = walker.guard(old, span.clone(), Shape::Swap);
    let description = format!("replace `{}` with `{new}`", old.value);
    let edit = Edit::new(span, new.to_string());
    let proposal = Proposal::new(Family::Literal, edit, description, &Context::of(old));
    walker.propose(proposal.placed(placement).changing(Change::Certain));
}

/// The comparison or range that an integer stands in.
pub(crate) struct Around<'a> {
    pub span: &'a Span,
    pub context: &'a Context,
    /// `-1` is known not to compile here.
    pub unsigned: bool,
}

/// An integer literal, and its value with any `-` before it.
pub(super) fn signed(expr: &Expr) -> Option<(&syn::LitInt, i128)> {
    let (literal, sign) = match expr {
        Expr::Unary(negated) if matches!(negated.op, syn::UnOp::Neg(_)) => (&*negated.expr, -1),
        _ => (expr, 1),
    };
    let literal = integer(literal)?;
    // In a pattern, the sign is part of the literal.
    let digits = literal.base10_digits();
    let (digits, sign) = digits.strip_prefix('-').map_or((digits, sign), |digits| (digits, -1));
    Some((literal, sign * i128::from(digits.parse::<u64>().ok()?)))
}

/// Moves an integer literal by one, each way. `change` gets its value and the step.
pub(crate) fn nudge(
    walker: &mut Walker,
    expr: &Expr,
    around: &Around,
    change: impl Fn(i128, i8) -> Change,
) {
    let Some((literal, old)) = signed(expr) else { return };
    let span = expr_span(expr);
    let placement = walker.guard(expr, span.clone(), Shape::Swap);
    for step in [1, -1] {
        let new = old + i128::from(step);
        if new > u64::MAX.into()
            || new < 0 && (around.unsigned || literal.suffix().starts_with('u'))
            || walker.shadowed.contains(&(span.start, step))
        {
            continue;
        }
        let glues = new < 0 && walker.text[..span.start].ends_with('<');
        let digits = match &literal.to_string().get(..2) {
            Some("0x") if new >= 0 => format!("0x{new:X}"),
            Some("0b") if new >= 0 => format!("0b{new:b}"),
            Some("0o") if new >= 0 => format!("0o{new:o}"),
            _ => new.to_string(),
        };
        let spelled = format!("{}{digits}{}", if glues { " " } else { "" }, literal.suffix());
        let (old_text, whole) = (walker.quote(&span), walker.quote(around.span));
        let description = format!("replace `{old_text}` with `{}` in `{whole}`", spelled.trim());
        // Past the end of its type a literal wraps around, and is then far more than one away.
        let is_edge = |n: i128| [7, 8, 15, 16, 31, 32, 63, 64].iter().any(|bits| n == 1 << bits);
        let change =
            if is_edge(new) || is_edge(-new - 1) { Change::Unknown } else { change(old, step) };
        let edit = Edit::new(span.clone(), spelled);
        let proposal = Proposal::new(Family::Literal, edit, description, around.context);
        walker.propose(proposal.placed(placement).changing(change));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RangeUse {
    Loop,
    Index,
    Other,
}

pub(crate) fn range(walker: &mut Walker, range: &ExprRange, used_as: RangeUse) {
    let (span, context) = (span_of(range), Context::of(range));
    if let Some(end) = &range.end {
        let is_char = matches!(&**end, Expr::Lit(syn::ExprLit { lit: Lit::Char(_), .. }));
        let is_open = matches!(range.limits, RangeLimits::HalfOpen(_));
        // The two kinds of range are two types. Where the type does not matter, move the bound.
        let placement = match (used_as, is_open) {
            _ if is_char => Placement::Copy,
            (RangeUse::Loop | RangeUse::Index, true) => {
                Placement::at(walker.site(expr_span(end), Shape::RangeEnd))
            }
            (RangeUse::Loop, false) => {
                Placement::at(walker.site(span.clone(), Shape::InclusiveRange))
            }
            _ => Placement::Copy,
        };
        limits(walker, range, &context, placement);
    }
    let around = Around { span: &span, context: &context, unsigned: !may_be_negative(range) };
    for bound in range.start.iter().chain(&range.end) {
        nudge(walker, bound, &around, |_, _| Change::Certain);
        walker.visit_expr(bound);
    }
}

/// A range in a pattern, where no guard can stand.
pub(crate) fn pattern_bounds(walker: &mut Walker, range: &ExprRange) {
    let (span, context) = (span_of(range), Context::of(range));
    let around = Around { span: &span, context: &context, unsigned: !may_be_negative(range) };
    let is_shadowed = walker.shadowed.contains(&(span_of(&range.limits).start, shadowed::LIMITS));
    if range.end.is_some() && !is_shadowed {
        limits(walker, range, &context, Placement::Copy);
    }
    walker.nested(|walker| {
        walker.scope.borrowed = true;
        for bound in range.start.iter().chain(&range.end) {
            nudge(walker, bound, &around, |_, _| Change::Unknown);
        }
    });
}

fn limits(walker: &mut Walker, range: &ExprRange, context: &Context, placement: Placement) {
    let (old, new) = match range.limits {
        RangeLimits::HalfOpen(_) => ("..", "..="),
        RangeLimits::Closed(_) => ("..=", ".."),
    };
    let description =
        format!("replace `{old}` with `{new}` in `{}`", walker.quote(&span_of(range)));
    let edit = Edit::new(span_of(&range.limits), new);
    walker.propose(Proposal::new(Family::Literal, edit, description, context).placed(placement));
}

fn may_be_negative(range: &ExprRange) -> bool {
    range.start.iter().chain(&range.end).any(|bound| match &**bound {
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Neg(_)),
        other => integer(other)
            .is_some_and(|n| n.suffix().starts_with('i') || n.base10_digits().starts_with('-')),
    })
}
