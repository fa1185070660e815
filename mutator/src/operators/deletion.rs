//! Deletes a call, an assignment, an early jump, a match arm before `_`, or a field before `..base`.
//!
//! ```text
//! items.sort(); items                 →   items
//! if done { return; } work()          →   if done { } work()
//! match n { 0 => a, _ => b }          →   match n { _ => b }
//! match n { 0 => stop(), .. };        →   match n { 0 => {}, .. };
//! Config { retries: 3, ..base }       →   Config { ..base }
//! ```

use model::{Marks, Operator};
use quote::{ToTokens, quote};
use syn::{Arm, Expr, Stmt};

use super::{Context, Ending, Guard, Node, Proposal};
use crate::{
    Change, Edit, Span,
    identity::Spelling,
    site::Shape,
    syntax::{callee, expr_span, has_let, is_assignment, is_wildcard, span_of},
    tokens::{last_name, mentions},
};

pub(super) fn propose(node: Node, context: &Context) -> Vec<Proposal> {
    let proposal = match node {
        Node::Statement { statement, span, ending } if can_delete(statement, ending) => {
            delete_statement(statement, span, context)
        }
        Node::Value { value, ending } if can_delete_value(value, ending) => {
            delete_value(value, context)
        }
        Node::ArmBeforeWildcard { arm, next } if !falls_to_the_same(arm, next) => {
            delete_arm(arm, context)
        }
        Node::FieldBeforeBase { field, span, .. } => {
            let description = format!("delete the field `{}`", context.quote(span));
            let (edit, spelling) = (Edit::new(span.clone(), ""), Spelling::of_field(field));
            Proposal::new(Operator::Deletion, edit, description, &spelling).dropping_code()
        }
        _ => return Vec::new(),
    };
    vec![proposal]
}

fn deletion(edit: Edit, description: String, code: impl ToTokens) -> Proposal {
    Proposal::new(Operator::Deletion, edit, description, &Spelling::of(code)).dropping_code()
}

fn delete_statement(statement: &Stmt, span: &Span, context: &Context) -> Proposal {
    let jumps = matches!(statement, Stmt::Expr(expr, _) if is_jump(expr));
    delete_code(statement, Edit::new(span.clone(), ""), jumps, context)
}

/// A formatter puts braces around a long value, which makes it a statement. So it has the same
/// mutant without them.
fn delete_value(value: &Expr, context: &Context) -> Proposal {
    let jumps = is_jump(value);
    let proposal = delete_code(value, Edit::new(expr_span(value), "{}"), jumps, context);
    Proposal { marks: Marks { is_unbraced: !jumps, ..proposal.marks }, ..proposal }
}

fn delete_code(code: &impl ToTokens, edit: Edit, jumps: bool, context: &Context) -> Proposal {
    let span = edit.span.clone();
    let description = format!("delete `{}`", context.quote(&span));
    let proposal = deletion(edit, description, code).changing(Change::Certain);
    // A closure that no longer names a value no longer captures it, and a guard still would.
    if context.in_closure && mentions(code, &["drop"]) {
        return proposal;
    }
    proposal.behind(Guard::new(span, Shape::Statement { jumps }))
}

fn delete_arm(arm: &Arm, context: &Context) -> Proposal {
    let (pattern, test) = (&arm.pat, arm.guard.as_ref().map(|(_, test)| test));
    let guard = match test {
        Some(test) if has_let(test) => None,
        Some(test) => Some(Guard::new(expr_span(test), Shape::Arm { guarded: true })),
        None => Some(Guard::new(span_of(pattern), Shape::Arm { guarded: false })),
    };
    let description = format!("delete the match arm `{}`", context.quote(&span_of(pattern)));
    deletion(Edit::new(span_of(arm), ""), description, quote!(#pattern => #test)).behind(guard)
}

fn falls_to_the_same(arm: &Arm, next: &Arm) -> bool {
    is_wildcard(next) && Spelling::of(&arm.body).exact == Spelling::of(&next.body).exact
}

fn can_delete(statement: &Stmt, ending: Option<Ending>) -> bool {
    match statement {
        Stmt::Expr(expr, _) if is_jump(expr) => is_early(expr, ending),
        Stmt::Expr(expr, _) if is_assignment(expr) => true,
        Stmt::Expr(expr, semicolon) => {
            let diverges = callee(expr).is_some_and(|name| name == "exit" || name == "abort");
            is_call(expr) && (ending.is_some() || semicolon.is_some() && !diverges)
        }
        Stmt::Macro(call) => has_effect(&call.mac),
        _ => false,
    }
}

fn can_delete_value(value: &Expr, ending: Option<Ending>) -> bool {
    if is_jump(value) {
        return is_early(value, ending);
    }
    is_assignment(value) || (is_call(value) && ending.is_some())
}

fn is_jump(expr: &Expr) -> bool {
    matches!(expr, Expr::Return(_) | Expr::Break(_) | Expr::Continue(_))
}

/// Whether the code still has a type without the jump, and does something else.
fn is_early(jump: &Expr, ending: Option<Ending>) -> bool {
    match (jump, ending) {
        (_, None) => false,
        (Expr::Return(jump), Some(Ending::Function)) => jump.expr.is_some(),
        (Expr::Continue(jump), Some(Ending::Loop)) => jump.label.is_some(),
        _ => true,
    }
}

fn is_call(expr: &Expr) -> bool {
    match expr {
        Expr::Call(_) | Expr::MethodCall(_) => true,
        Expr::Try(inner) => is_call(&inner.expr),
        Expr::Await(inner) => is_call(&inner.base),
        Expr::Macro(call) => has_effect(&call.mac),
        _ => false,
    }
}

/// The macros that are known to be a call and no more. The filters skip most of them by default.
fn has_effect(call: &syn::Macro) -> bool {
    const CALLS: [&str; 14] = [
        "write", "writeln", "print", "println", "eprint", "eprintln", "dbg", "try", "trace",
        "debug", "info", "warn", "error", "log",
    ];
    CALLS.contains(&last_name(&call.path).as_str())
}
