//! Whether some statements do anything but log, or give capacity hints.

use syn::{Expr, Stmt};

use super::effects::{self, Effects};
use crate::{
    Filters, Skip, macros::known::filter_for, syntax::changes_capacity, tokens::last_name,
};

/// What some code does.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Work {
    Nothing,
    /// Only what a filter skips.
    Skipped(Skip),
    Other,
}

impl Work {
    /// Of several pieces of code together. It reads no further than it has to.
    pub fn of_all(pieces: impl IntoIterator<Item = Work>) -> Work {
        let mut all = Work::Nothing;
        for piece in pieces {
            match piece {
                Work::Other => return Work::Other,
                Work::Skipped(_) if all == Work::Nothing => all = piece,
                _ => {}
            }
        }
        all
    }

    /// Of an expression whose value goes unused, or only decides what is logged.
    pub(super) fn of_value(value: &Expr) -> Work {
        if Effects::of(value).spans.is_empty() { Work::Nothing } else { Work::Other }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub filters: &'a Filters,
    /// The package's own macros that only have the name of a logging macro.
    pub not_logging: &'a [String],
}

impl Reader<'_> {
    pub fn skipping(self, skip: Skip) -> Work {
        if self.filters.is_off(&skip) { Work::Other } else { Work::Skipped(skip) }
    }

    pub fn statement(self, statement: &Stmt) -> Work {
        match statement {
            Stmt::Item(syn::Item::Use(_)) => Work::Nothing,
            Stmt::Item(_) => Work::Other,
            Stmt::Local(local) => match &local.init {
                Some(init) if init.diverge.is_none() => Work::of_value(&init.expr),
                _ => Work::Other,
            },
            Stmt::Macro(call) => self.macro_call(&call.mac, call.semi_token.is_some()),
            Stmt::Expr(Expr::Macro(call), Some(_)) => self.macro_call(&call.mac, true),
            Stmt::Expr(expr, _) => self.expression(expr),
        }
    }

    /// It is [`Work::Other`] too if it has a value other than `()`.
    pub fn expression(self, expr: &Expr) -> Work {
        let deciding = |branches: Work, heads: &[&Expr]| match branches {
            Work::Other => Work::Other,
            _ => Work::of_all(heads.iter().map(|it| Work::of_value(it)).chain([branches])),
        };
        match expr {
            _ if is_empty(expr) => Work::Nothing,
            Expr::Paren(inner) => self.expression(&inner.expr),
            Expr::Block(inner) => self.block(&inner.block),
            Expr::Macro(call) => self.macro_call(&call.mac, false),
            Expr::If(branch) => {
                let otherwise = branch.else_branch.iter().map(|(_, it)| self.expression(it));
                let then = std::iter::once(self.block(&branch.then_branch));
                deciding(Work::of_all(then.chain(otherwise)), &[&branch.cond])
            }
            Expr::Match(choice) if !choice.arms.is_empty() => {
                deciding(Work::of_all(choice.arms.iter().map(|it| self.arm(it))), &[&choice.expr])
            }
            Expr::ForLoop(repeat) => deciding(self.block(&repeat.body), &[&repeat.expr]),
            Expr::MethodCall(call) if changes_capacity(expr) => {
                let parts = Vec::from_iter(call.args.iter().chain([&*call.receiver]));
                // A method of the user's may have such a name, and other arguments.
                if call.args.len() != usize::from(call.method != "shrink_to_fit") {
                    return Work::Other;
                }
                deciding(self.skipping(Skip::CAPACITY), &parts)
            }
            Expr::MethodCall(call) if call.method == "for_each" => match call.args.first() {
                Some(Expr::Closure(each)) => {
                    deciding(self.expression(&each.body), &[&call.receiver])
                }
                Some(Expr::Path(each)) if last_name(&each.path) == "shrink_to_fit" => {
                    deciding(self.skipping(Skip::CAPACITY), &[&call.receiver])
                }
                _ => Work::Other,
            },
            _ => Work::Other,
        }
    }

    pub(super) fn block(self, block: &syn::Block) -> Work {
        Work::of_all(block.stmts.iter().map(|it| self.statement(it)))
    }

    pub(super) fn arm(self, arm: &syn::Arm) -> Work {
        let guard = arm.guard.iter().map(|(_, test)| Work::of_value(test));
        Work::of_all(std::iter::once(self.expression(&arm.body)).chain(guard))
    }

    fn macro_call(self, call: &syn::Macro, is_value_dropped: bool) -> Work {
        let name = last_name(&call.path);
        let has_value = name == "dbg" || name.ends_with("span") || name.ends_with("enabled");
        let only_logs = filter_for(call, self.not_logging) == Some(Skip::LOGGING)
            && (is_value_dropped || !has_value)
            && !effects::are_in_message(call);
        if only_logs { self.skipping(Skip::LOGGING) } else { Work::Other }
    }
}

/// Whether it is `()` or `{}`.
pub(crate) fn is_empty(expr: &Expr) -> bool {
    match expr {
        Expr::Tuple(tuple) => tuple.elems.is_empty(),
        Expr::Block(inner) => inner.block.stmts.is_empty(),
        _ => false,
    }
}

/// Whether a statement is sure to do nothing, as `let _ = unused;` is.
pub(crate) fn is_inert(statement: &Stmt) -> bool {
    fn only_names(expr: &Expr) -> bool {
        match expr {
            Expr::Reference(borrow) => only_names(&borrow.expr),
            Expr::Tuple(tuple) => tuple.elems.iter().all(only_names),
            _ => matches!(expr, Expr::Path(_)),
        }
    }
    match statement {
        Stmt::Item(item) => matches!(item, syn::Item::Use(_)),
        Stmt::Local(local) => {
            matches!(local.pat, syn::Pat::Wild(_))
                && local.init.as_ref().is_some_and(|init| only_names(&init.expr))
        }
        Stmt::Expr(expr, _) => is_empty(expr),
        Stmt::Macro(_) => false,
    }
}
