//! Ignores an error, or returns success or nothing in place of what a function would return.
//!
//! ```text
//! file.flush()?;            →   file.flush();
//! return Err(TooLong);      →   return Ok(0);
//! if fits { Some(n) } ..    →   if fits { None } ..
//! ```

use model::Operator;
use syn::{Expr, ExprTry, Signature, Stmt};

use super::{Context, Guard, Node, Proposal, body_values};
use crate::{
    Change, Edit, Sign, Watch,
    identity::Spelling,
    site::Shape,
    syntax::{expr_span, span_of, start_of, variant_of},
    tokens::mentions,
};

pub(super) fn propose(node: Node, context: &Context) -> Vec<Proposal> {
    let proposal = match node {
        Node::Statement { statement: Stmt::Expr(Expr::Try(tried), semicolon), ending, .. }
            if semicolon.is_some() || ending.is_some() =>
        {
            let rest = if semicolon.is_some() { "" } else { ";" };
            ignore(tried, Edit::new(span_of(&tried.question_token), rest), context)
        }
        Node::Value { value: whole @ Expr::Try(tried), ending: Some(_) } => {
            let (span, mark) = (expr_span(whole), span_of(&tried.question_token));
            let statement = format!("{{ {}; }}", context.text[span.start..mark.start].trim_end());
            ignore(tried, Edit::new(span, statement), context)
        }
        Node::Returned { value, signature } => replace_returned(value, signature, context),
        _ => None,
    };
    Vec::from_iter(proposal)
}

fn ignore(tried: &ExprTry, edit: Edit, context: &Context) -> Option<Proposal> {
    // `Err(e)?` is a `return`, and has no type without its `?`.
    if variant_of(&tried.expr).is_some() {
        return None;
    }
    let span = start_of(&tried.expr)..span_of(&tried.question_token).end;
    let description = format!("ignore the error of `{}`", context.quote(&span));
    let guard = Guard::new(span, Shape::Try);
    let change = Change::Watched(Watch {
        site: guard.clone(),
        sign: Sign::Value(false),
        conclusive: true,
        absent: format!("and `{}` never fails", context.quote(&expr_span(&tried.expr))),
    });
    let proposal = Proposal::new(Operator::Error, edit, description, &Spelling::of(tried));
    // In `f()?;`, it is the `?` that makes `()` of a result that could be any type.
    let may_lose_type = !matches!(*tried.expr, Expr::Macro(_));
    Some(Proposal { may_lose_type, ..proposal.behind(guard).changing(change) })
}

fn replace_returned(value: &Expr, signature: &Signature, context: &Context) -> Option<Proposal> {
    // The value may be all that says which type an `impl Trait` is.
    if mentions(&signature.output, &["impl"]) {
        return None;
    }
    let (new, needs_default) = match variant_of(value)? {
        "Some" => ("None".to_owned(), None),
        "Err" => {
            let mut values = body_values::of(signature, context.self_type).into_iter();
            let success = values.find(|it| it.text.starts_with("Ok("))?;
            (success.text, success.needs_default)
        }
        _ => return None,
    };
    let span = expr_span(value);
    let description = format!("replace `{}` with `{new}`", context.quote(&span));
    let edit = Edit::new(span.clone(), new);
    let proposal = Proposal::new(Operator::Error, edit, description, &Spelling::of(value))
        .behind(Guard::new(span, Shape::Swap))
        .changing(Change::Certain)
        .dropping_code();
    Some(Proposal { needs_default, ..proposal })
}
