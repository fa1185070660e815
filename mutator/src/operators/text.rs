//! Replaces a string or a character that is compared with or matched. These belong to `literal`.
//!
//! ```text
//! unit == "kg"            →   unit == "xyzzy"
//! line.starts_with('#')   →   line.starts_with('\x7f')
//! next >= 'b'             →   next >= 'a'
//! match c { '+' => .. }   →   match c { '\x7f' => .. }
//! 'a'..='f'               →   'b'..='f'
//! ```

use model::Operator;
use quote::quote;
use syn::{BinOp, Expr, ExprBinary, ExprRange, Lit};

use super::{Context, Guard, Node, Proposal};
use crate::{
    Edit, Span,
    identity::Spelling,
    site::Shape,
    syntax::{binary_span, end_of, is_comparison, link_tokens, span_of, start_of, variant_of},
};

/// The standard methods that compare their one argument with the receiver, or with its parts.
const COMPARING: [&str; 8] = [
    "eq",
    "ne",
    "eq_ignore_ascii_case",
    "contains",
    "starts_with",
    "ends_with",
    "strip_prefix",
    "strip_suffix",
];

pub(super) fn propose(node: Node, context: &Context) -> Vec<Proposal> {
    match node {
        _ if context.is_needed_whole => Vec::new(),
        Node::Expression(Expr::Binary(binary)) if is_comparison(&binary.op) => {
            in_comparison(binary, context)
        }
        Node::Chain(links) => in_chain(links, context),
        Node::LiteralPattern(literal) => {
            let replace = |new| {
                let old = context.quote(&span_of(literal));
                let description = format!("replace the pattern `{old}` with `{new}`");
                proposal(literal, new, description, &Spelling::of(literal))
            };
            Vec::from_iter(unlike(literal).map(replace))
        }
        Node::RangePattern { range, .. } => Vec::from_iter(narrow(range, context)),
        _ => Vec::new(),
    }
}

fn in_comparison(binary: &ExprBinary, context: &Context) -> Vec<Proposal> {
    // A bound moves the way in which no edit of the operator moves it.
    let step = match binary.op {
        BinOp::Lt(_) | BinOp::Ge(_) => Some(-1),
        BinOp::Le(_) | BinOp::Gt(_) => Some(1),
        _ => None,
    };
    let replace = |(side, direction): (&Expr, i32)| {
        let literal = literal_in(side)?;
        let new = match step.zip(code_of(literal)) {
            Some((step, code)) => character(literal, code.checked_add_signed(step * direction)?)?,
            None => unlike(literal)?,
        };
        Some(within(literal, new, &binary_span(binary), &Spelling::of(binary), context))
    };
    let sides = [(&*binary.left, -1), (&*binary.right, 1)];
    sides.into_iter().filter_map(replace).map(guarded).collect()
}

fn in_chain(links: &[&Expr], context: &Context) -> Vec<Proposal> {
    let replace = |pair: &[&Expr]| {
        let Expr::MethodCall(call) = pair[1] else { return None };
        if call.args.len() != 1 || !COMPARING.iter().any(|name| call.method == name) {
            return None;
        }
        let literal = literal_in(call.args.first()?)?;
        let near = pair.iter().map(|link| link_tokens(link));
        let (span, spelling) =
            (start_of(links[0])..end_of(pair[1]), Spelling::of(quote!(#(#near)*)));
        Some(within(literal, unlike(literal)?, &span, &spelling, context))
    };
    links.windows(2).filter_map(replace).map(guarded).collect()
}

/// Drops the first character of a range. The edit of its `..=` drops the last.
fn narrow(range: &ExprRange, context: &Context) -> Option<Proposal> {
    let first = literal_in(range.start.as_deref()?)?;
    let (second, end) = (code_of(first)? + 1, code_of(literal_in(range.end.as_deref()?)?)?);
    if second + u32::from(matches!(range.limits, syn::RangeLimits::HalfOpen(_))) > end {
        return None;
    }
    Some(within(first, character(first, second)?, &span_of(range), &Spelling::of(range), context))
}

fn within(
    old: &Lit,
    new: String,
    whole: &Span,
    spelling: &Spelling,
    context: &Context,
) -> Proposal {
    let (old_text, whole) = (context.quote(&span_of(old)), context.quote(whole));
    let description = format!("replace `{old_text}` with `{new}` in `{whole}`");
    proposal(old, new, description, spelling)
}

fn proposal(old: &Lit, new: String, description: String, spelling: &Spelling) -> Proposal {
    let edit = Edit::new(span_of(old), new);
    let mut proposal = Proposal::new(Operator::Literal, edit, description, spelling);
    proposal.marks.is_text = true;
    proposal
}

fn guarded(proposal: Proposal) -> Proposal {
    let guard = Guard::new(proposal.edit.span.clone(), Shape::Swap);
    proposal.behind(guard)
}

/// The literal of `'a'`, `&'a'` or `Some('a')`.
fn literal_in(expr: &Expr) -> Option<&Lit> {
    match expr {
        Expr::Lit(literal) => Some(&literal.lit),
        Expr::Paren(inner) => literal_in(&inner.expr),
        Expr::Reference(inner) => literal_in(&inner.expr),
        Expr::Call(call) if variant_of(expr).is_some() => literal_in(call.args.first()?),
        _ => None,
    }
}

/// A value of the same type that no other arm and no test is likely to have.
fn unlike(literal: &Lit) -> Option<String> {
    const DELETE: u32 = 0x7f;
    match literal {
        Lit::Str(text) => Some(if text.value() == "xyzzy" { "\"\"" } else { "\"xyzzy\"" }.into()),
        // Its length is a part of its type.
        Lit::ByteStr(text) => {
            let old = text.value();
            let filler =
                ["x", "y"].into_iter().find(|it| it.repeat(old.len()).as_bytes() != old)?;
            Some(format!("b\"{}\"", filler.repeat(old.len())))
        }
        _ => character(literal, if code_of(literal)? == DELETE { 1 } else { DELETE }),
    }
}

fn code_of(literal: &Lit) -> Option<u32> {
    match literal {
        Lit::Char(character) => Some(character.value().into()),
        Lit::Byte(byte) => Some(byte.value().into()),
        _ => None,
    }
}

/// A literal of the same type as `like`. `None` if that type has no such value.
fn character(like: &Lit, code: u32) -> Option<String> {
    let prefix = if matches!(like, Lit::Byte(_)) { "b" } else { "" };
    let inside = match char::from_u32(code)? {
        quote @ ('\'' | '\\') => format!("\\{quote}"),
        // Descriptions put code between backticks.
        plain if plain.is_ascii_graphic() && plain != '`' => plain.to_string(),
        other if other.is_ascii() => format!("\\x{code:02x}"),
        _ if prefix.is_empty() => format!("\\u{{{code:x}}}"),
        _ => format!("\\x{:02x}", u8::try_from(code).ok()?),
    };
    Some(format!("{prefix}'{inside}'"))
}
