//! Edits to a range pattern that add or drop only a value that an earlier arm takes.

use std::collections::BTreeMap;

use syn::{ExprMatch, ExprRange, Lit, Pat, RangeLimits};

use crate::{
    operators::literal::signed,
    syntax::{expr_span, span_of},
    walk::Walker,
};

/// The step that stands for `..` ↔ `..=`, which moves no literal.
pub(crate) const LIMITS: i8 = 0;

/// Notes those edits in [`Walker::shadowed`], before the arms are visited.
pub(crate) fn note(walker: &mut Walker, choice: &ExprMatch) {
    // From first to last value. Where ranges overlap a look-up can miss, and the edit is then made.
    let mut taken = BTreeMap::new();
    for arm in &choice.arms {
        let patterns = alternatives(&arm.pat);
        let is_taken = |n: i128| taken.range(..=n).next_back().is_some_and(|(_, last)| n <= *last);
        for pattern in &patterns {
            if let Pat::Range(range) = pattern {
                let unseen = edits(range).into_iter().filter(|(_, value)| is_taken(*value));
                walker.shadowed.extend(unseen.map(|(edit, _)| edit));
            }
        }
        // A guard can pass a value on, and a `cfg` can remove the arm.
        if arm.guard.is_none() && arm.attrs.is_empty() {
            taken.extend(patterns.into_iter().filter_map(first_and_last));
        }
    }
}

/// The patterns that are matched against the whole value.
fn alternatives(pattern: &Pat) -> Vec<&Pat> {
    match pattern {
        Pat::Or(or) => or.cases.iter().flat_map(alternatives).collect(),
        Pat::Paren(inner) => alternatives(&inner.pat),
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => alternatives(inner),
        _ => vec![pattern],
    }
}

/// Each edit's place and step, with the one value that it adds to the range or drops from it.
fn edits(range: &ExprRange) -> Vec<((usize, i8), i128)> {
    let bound = |expr: Option<&syn::Expr>| Some((expr_span(expr?).start, signed(expr?)?.1));
    let mut edits = Vec::new();
    if let Some((at, first)) = bound(range.start.as_deref()) {
        edits.extend([((at, -1), first - 1), ((at, 1), first)]);
    }
    if let Some((at, end)) = bound(range.end.as_deref()) {
        let (last, limits) = (last(range, end), span_of(&range.limits).start);
        edits.extend([((at, -1), last), ((at, 1), last + 1), ((limits, LIMITS), end)]);
    }
    edits
}

/// Not for an open range: where that ends depends on its type.
fn first_and_last(pattern: &Pat) -> Option<(i128, i128)> {
    match pattern {
        Pat::Lit(syn::ExprLit { lit: Lit::Int(only), .. }) => {
            only.base10_parse().ok().map(|only| (only, only))
        }
        Pat::Range(range) => {
            let value = |bound: &Option<Box<syn::Expr>>| Some(signed(bound.as_deref()?)?.1);
            Some((value(&range.start)?, last(range, value(&range.end)?)))
        }
        _ => None,
    }
}

fn last(range: &ExprRange, end: i128) -> i128 {
    end - i128::from(matches!(range.limits, RangeLimits::HalfOpen(_)))
}
