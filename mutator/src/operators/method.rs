//! `a.min(b)` → `a.max(b)`; `items.iter().rev()` → `items.iter()`.

use quote::quote;
use syn::{Expr, Ident};

use crate::{
    Change, Edit, Family, Span,
    identity::Context,
    mutant::Placement,
    source::Shape,
    syntax::{end_of, expr_span, link_tokens, mentions, span_of},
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

/// A guard's arm would release what these return before the statement ends.
const LOCKS: [&str; 5] = ["lock", "read", "write", "borrow", "borrow_mut"];
/// How many links before a call tell it from others in its function.
const NAMING_LINKS: usize = 3;

/// `links` are those of `a.b()?.c[0]`, from `a` on.
pub(crate) fn chain(walker: &mut Walker, links: &[&Expr]) {
    let (mut start, mut locks_seen_to, mut holds_lock) = (None, 0, false);
    for (at, link) in links.iter().enumerate() {
        let Expr::MethodCall(call) = link else { continue };
        let (old, arguments) = (call.method.to_string(), call.args.len());
        let new = opposite(&old, arguments);
        if new.is_none() && !ADAPTORS.contains(&(&old, arguments)) {
            continue;
        }
        let span = *start.get_or_insert_with(|| expr_span(links[0]).start)..end_of(link);
        let near = links[at.saturating_sub(NAMING_LINKS)..=at].iter().map(|link| link_tokens(link));
        let context = Context::of(quote!(#old #(#near)*));
        let Some(new) = new else {
            let dropped = span_of(&call.dot_token).start..span.end;
            let description = format!("delete `{}`", walker.quote(&dropped));
            walker.propose(Proposal::new(
                Family::Method,
                Edit::new(dropped, ""),
                description,
                &context,
            ));
            continue;
        };
        holds_lock |= links[locks_seen_to..at].iter().any(|l| mentions(&link_tokens(l), &LOCKS));
        locks_seen_to = at;
        let placement = if holds_lock {
            Placement::Copy
        } else {
            Placement::at(walker.site(span.clone(), Shape::Swap))
        };
        let change = if old.starts_with("is_") { Change::Certain } else { Change::Unknown };
        let proposal = swap(walker, &call.method, new, &span, &context);
        walker.propose(proposal.placed(placement).changing(change));
    }
}

/// `cmp::min(a, b)`. A bare `min` is left alone, because its opposite is rarely imported too.
pub(crate) fn function(walker: &mut Walker, call: &syn::ExprCall) {
    if let Expr::Path(function) = &*call.func
        && let [.., _, name] = Vec::from_iter(&function.path.segments)[..]
        && call.args.len() == 2
        && let Some(new) = opposite(&name.ident.to_string(), 1)
    {
        let span = span_of(function).start..call.paren_token.span.join().byte_range().end;
        let old = name.ident.to_string();
        let proposal = swap(walker, &name.ident, new, &span, &Context::of(quote!(#old #call)));
        let placement = Placement::at(walker.site(span, Shape::Swap));
        walker.propose(proposal.placed(placement));
    }
}

fn swap(walker: &Walker, old: &Ident, new: &str, call: &Span, context: &Context) -> Proposal {
    let description = format!("replace `{old}` with `{new}` in `{}`", walker.quote(call));
    Proposal::new(Family::Method, Edit::new(span_of(old), new), description, context)
}

fn opposite(name: &str, arguments: usize) -> Option<&'static str> {
    let rows = OPPOSITES.iter().filter(|row| row.2.contains(&arguments));
    let mut pairs = rows.flat_map(|row| [(row.0, row.1), (row.1, row.0)]);
    pairs.find(|pair| pair.0 == name).map(|pair| pair.1)
}
