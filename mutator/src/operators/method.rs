//! `a.min(b)` → `a.max(b)`; `items.iter().rev()` → `items.iter()`.

use quote::quote;
use syn::{Expr, ExprMethodCall};

use crate::{
    Change, Edit, Family,
    identity::Context,
    mutant::Placement,
    source::Shape,
    syntax::{expr_span, mentions, span_of},
    walk::{Proposal, Walker},
};

/// Each pair, and how many arguments the standard methods take.
const OPPOSITES: [(&str, &str, &[usize]); 9] = [
    ("min", "max", &[0, 1]),
    ("any", "all", &[1]),
    ("is_some", "is_none", &[0]),
    ("is_ok", "is_err", &[0]),
    ("first", "last", &[0]),
    ("starts_with", "ends_with", &[1]),
    ("saturating_add", "saturating_sub", &[1]),
    ("checked_add", "checked_sub", &[1]),
    ("wrapping_add", "wrapping_sub", &[1]),
];
const ADAPTORS: [(&str, usize); 4] = [("rev", 0), ("filter", 1), ("skip", 1), ("take", 1)];

pub(crate) fn propose(walker: &mut Walker, whole: &Expr, call: &ExprMethodCall) {
    let (old, arguments) = (call.method.to_string(), &call.args);
    let opposite =
        OPPOSITES.iter().filter(|row| row.2.contains(&arguments.len())).find_map(|row| {
            [(row.0, row.1), (row.1, row.0)]
                .into_iter()
                .find(|pair| pair.0 == old)
                .map(|pair| pair.1)
        });
    if opposite.is_none() && !ADAPTORS.contains(&(&old, arguments.len())) {
        return;
    }
    let span = expr_span(whole);
    let context = Context::of(quote!(#old #call));
    let proposal = match opposite {
        Some(new) => {
            // A guard's arm would release these before the statement ends.
            let holds =
                mentions(&call.receiver, &["lock", "read", "write", "borrow", "borrow_mut"]);
            let placement = if holds {
                Placement::Copy
            } else {
                Placement::at(walker.site(span.clone(), Shape::Swap))
            };
            let change = if old.starts_with("is_") { Change::Certain } else { Change::Unknown };
            let description = format!("replace `{old}` with `{new}` in `{}`", walker.quote(&span));
            let edit = Edit::new(span_of(&call.method), new);
            Proposal::new(Family::Method, edit, description, &context)
                .placed(placement)
                .changing(change)
        }
        None => {
            let dropped = span_of(&call.dot_token).start..span.end;
            let description = format!("delete `{}`", walker.quote(&dropped));
            Proposal::new(Family::Method, Edit::new(dropped, ""), description, &context)
        }
    };
    walker.propose(proposal);
}
