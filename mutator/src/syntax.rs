//! Small questions about syntax trees.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    BinOp, Expr, Lit, Pat, Token, Type, TypeParamBound, punctuated::Punctuated, spanned::Spanned,
};

use crate::{
    Span, attributes,
    tokens::{last_name, words},
    words::is_in_word,
};

pub(crate) fn span_of(node: &impl Spanned) -> Span {
    node.span().byte_range()
}

/// Like [`span_of`], without visiting every token of a long chain or a large table.
pub(crate) fn expr_span(expr: &Expr) -> Span {
    start_of(expr)..end_of(expr)
}

pub(crate) fn binary_span(binary: &syn::ExprBinary) -> Span {
    start_of(&binary.left)..end_of(&binary.right)
}

pub(crate) fn start_of(mut expr: &Expr) -> usize {
    while attributes::of_expr(expr).is_empty() {
        expr = match (expr, receiver(expr)) {
            (_, Some(receiver)) => receiver,
            (Expr::Binary(binary), _) => &binary.left,
            (Expr::Paren(paren), _) => return paren.paren_token.span.join().byte_range().start,
            (Expr::Array(array), _) => return array.bracket_token.span.join().byte_range().start,
            (Expr::Unary(unary), _) => return span_of(&unary.op).start,
            (Expr::Reference(borrow), _) => return span_of(&borrow.and_token).start,
            _ => break,
        };
    }
    span_of(expr).start
}

pub(crate) fn end_of(expr: &Expr) -> usize {
    match expr {
        Expr::Binary(binary) => end_of(&binary.right),
        Expr::Unary(unary) => end_of(&unary.expr),
        Expr::Reference(borrow) => end_of(&borrow.expr),
        Expr::Array(array) => array.bracket_token.span.join().byte_range().end,
        Expr::Closure(closure) => end_of(&closure.body),
        Expr::MethodCall(call) => call.paren_token.span.join().byte_range().end,
        Expr::Paren(paren) => paren.paren_token.span.join().byte_range().end,
        _ => span_of(expr).end,
    }
}

/// What stands before the last link of a chain such as `a.b()?.c[0].await`.
pub(crate) fn receiver(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::MethodCall(call) => Some(&call.receiver),
        Expr::Field(field) => Some(&field.base),
        Expr::Index(index) => Some(&index.expr),
        Expr::Try(inner) => Some(&inner.expr),
        Expr::Await(inner) => Some(&inner.base),
        _ => None,
    }
}

/// The tokens that a link adds to its [`receiver`]. All of them, where it has none.
pub(crate) fn link_tokens(expr: &Expr) -> TokenStream {
    match expr {
        Expr::MethodCall(syn::ExprMethodCall { method, turbofish, args, .. }) => {
            quote!(.#method #turbofish (#args))
        }
        Expr::Field(syn::ExprField { member, .. }) => quote!(.#member),
        Expr::Index(syn::ExprIndex { index, .. }) => quote!([#index]),
        Expr::Try(_) => quote!(?),
        Expr::Await(_) => quote!(.await),
        _ => expr.to_token_stream(),
    }
}

pub(crate) fn block_span(block: &syn::Block) -> Span {
    block.brace_token.span.join().byte_range()
}

pub(crate) fn without_parens(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(paren) = expr {
        expr = &paren.expr;
    }
    expr
}

/// The name of the function or method that an expression calls.
pub(crate) fn callee(expr: &Expr) -> Option<String> {
    match expr {
        Expr::MethodCall(call) => Some(call.method.to_string()),
        Expr::Call(call) => match &*call.func {
            Expr::Path(function) => Some(last_name(&function.path)),
            _ => None,
        },
        _ => None,
    }
}

/// Which of `Some(..)`, `Ok(..)` and `Err(..)` an expression is.
pub(crate) fn variant_of(expr: &Expr) -> Option<&'static str> {
    let Expr::Call(call) = expr else { return None };
    let Expr::Path(function) = &*call.func else { return None };
    let mut names = function.path.segments.iter().rev().map(|segment| &segment.ident);
    let (name, owner) = (names.next()?, names.next());
    let is_standard = owner.is_none_or(|owner| owner == "Option" || owner == "Result");
    ["Some", "Ok", "Err"].into_iter().find(|it| name == it && is_standard && call.args.len() == 1)
}

pub(crate) fn changes_capacity(expr: &Expr) -> bool {
    const HINTS: [&str; 4] = ["reserve", "reserve_exact", "shrink_to", "shrink_to_fit"];
    callee(expr).is_some_and(|name| HINTS.contains(&name.as_str()))
}

/// `None` unless the input is a list of expressions.
pub(crate) fn macro_arguments(call: &syn::Macro) -> Option<Vec<Expr>> {
    call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok().map(Vec::from_iter)
}

pub(crate) fn integer(expr: &Expr) -> Option<&syn::LitInt> {
    match expr {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => Some(int),
        _ => None,
    }
}

pub(crate) fn is_integer(expr: &Expr, digits: &str) -> bool {
    integer(expr).is_some_and(|int| int.base10_digits() == digits)
}

/// An integer literal, and its value with any `-` before it.
pub(crate) fn signed_integer(expr: &Expr) -> Option<(&syn::LitInt, i128)> {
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

pub(crate) fn is_comparison(operator: &BinOp) -> bool {
    use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(operator, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
}

pub(crate) fn is_assignment(expr: &Expr) -> bool {
    use BinOp::*;
    let Expr::Binary(binary) = expr else { return matches!(expr, Expr::Assign(_)) };
    matches!(
        binary.op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

/// Whether a condition binds names, and so must stay where it is.
pub(crate) fn has_let(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_)) => {
            has_let(&binary.right) || has_let(&binary.left)
        }
        _ => false,
    }
}

pub(crate) fn is_wildcard(arm: &syn::Arm) -> bool {
    matches!(arm.pat, Pat::Wild(_)) && arm.guard.is_none()
}

/// Whether a name in a pattern is a new variable. By convention, a constant or a variant such as
/// `None` starts with a capital.
pub(crate) fn binds(name: &syn::PatIdent) -> bool {
    !name.ident.to_string().starts_with(char::is_uppercase)
}

/// The parts of a pattern that are each matched against the whole value.
pub(crate) fn alternatives(pattern: &Pat) -> Vec<&Pat> {
    match pattern {
        Pat::Or(or) => or.cases.iter().flat_map(alternatives).collect(),
        Pat::Paren(inner) => alternatives(&inner.pat),
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => alternatives(inner),
        _ => vec![pattern],
    }
}

/// Whether a type is `impl Iterator`, with no other `impl` in it.
pub(crate) fn is_impl_iterator(returned: &Type) -> bool {
    let Type::ImplTrait(opaque) = returned else { return false };
    let is_iterator = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(named) => last_name(&named.path).ends_with("Iterator"),
        _ => false,
    };
    opaque.bounds.iter().any(is_iterator)
        && words(returned).iter().filter(|word| *word == "impl").count() == 1
}

/// A type on one line, with no space that a formatter could move.
pub(crate) fn compact(node: &impl ToTokens) -> String {
    let spaced = node.to_token_stream().to_string();
    let mut text = String::new();
    for word in spaced.split(' ') {
        if text.ends_with(is_in_word) && word.starts_with(is_in_word) {
            text.push(' ');
        }
        text.push_str(word);
    }
    text.replace(",>", ">").replace(",)", ")")
}

/// Source text on one short line, for a message.
pub(crate) fn excerpt(text: &str) -> String {
    const MOST: usize = 60;
    // The loop stops early, so that quoting each link of a long chain does not read all of the chain.
    let (mut line, mut length, mut after_gap) = (String::new(), 0, false);
    for next in text.trim_start().chars() {
        if next.is_whitespace() {
            after_gap = true;
            continue;
        }
        let needs_space = std::mem::take(&mut after_gap) && next != '.';
        let characters: &[char] = if needs_space { &[' ', next] } else { &[next] };
        for character in characters {
            if length == MOST {
                return line + "…";
            }
            line.push(*character);
            length += 1;
        }
    }
    line
}
