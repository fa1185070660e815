//! Which parts of an expression may do more than give a value. The tool knows no types, so a call
//! counts as such a part unless its name is one that only reads.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{
    Expr,
    visit::{self, Visit},
};

use crate::{
    Span,
    macros::known::is_logging,
    runs::as_logical,
    syntax::{callee, expr_span, is_assignment, span_of},
    tokens::{is_group, is_punct, last_name},
};

#[rustfmt::skip]
const READING: [&str; 78] = [
    "len", "capacity", "count", "get", "first", "last", "contains", "contains_key", "starts_with",
    "ends_with", "strip_prefix", "strip_suffix", "eq", "ne", "eq_ignore_ascii_case", "cmp",
    "partial_cmp", "min", "max", "abs", "abs_diff", "pow", "sum", "clone", "cloned", "copied", "into",
    "from", "borrow", "load", "iter", "into_iter", "keys", "values", "chars", "bytes", "lines", "split",
    "trim", "join", "windows", "chunks", "enumerate", "zip", "rev", "skip", "filter", "map", "map_or",
    "and_then", "any", "all", "find", "position", "collect", "ok", "err", "unwrap_or",
    "unwrap_or_default", "now", "elapsed", "duration_since", "from_secs", "from_millis", "display",
    "exists", "kind", "name", "id", "var", "var_os", "size_of", "iter_mut", "values_mut", "get_mut",
    "borrow_mut", "step_by", "parse",
];
const READING_PREFIXES: [&str; 10] = [
    "is_",
    "has_",
    "can_",
    "should_",
    "needs_",
    "as_",
    "to_",
    "saturating_",
    "checked_",
    "wrapping_",
];
#[rustfmt::skip]
const CHANGING: [&str; 20] = [
    "next", "pop", "pop_front", "pop_back", "push", "insert", "remove", "take", "replace", "swap",
    "drain", "send", "recv", "read", "write", "write_all", "flush", "wait", "fetch_add", "fetch_sub",
];

#[derive(Default)]
pub(super) struct Effects {
    pub spans: Vec<Span>,
    /// Other parts of the expression decide whether one of them runs, or how often.
    pub are_conditional: bool,
    in_condition: bool,
}

impl Effects {
    pub fn of(expr: &Expr) -> Effects {
        let mut effects = Effects::default();
        effects.visit_expr(expr);
        effects
    }

    fn add(&mut self, span: Span) {
        self.spans.push(span);
        self.are_conditional |= self.in_condition;
    }

    fn conditionally(&mut self, visit: impl FnOnce(&mut Effects)) {
        let outer = std::mem::replace(&mut self.in_condition, true);
        visit(self);
        self.in_condition = outer;
    }
}

impl Visit<'_> for Effects {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Call(_) | Expr::MethodCall(_) if !only_reads(expr) => self.add(expr_span(expr)),
            Expr::Try(_) | Expr::Await(_) | Expr::Return(_) | Expr::Break(_) => {
                self.add(expr_span(expr));
            }
            Expr::Continue(_) | Expr::Yield(_) | Expr::Loop(_) | Expr::While(_) => {
                self.add(expr_span(expr));
            }
            _ if is_assignment(expr) || matches!(expr, Expr::Verbatim(_)) => {
                self.add(expr_span(expr));
            }
            _ if let Some(both) = as_logical(expr) => {
                self.visit_expr(&both.left);
                self.conditionally(|it| it.visit_expr(&both.right));
            }
            Expr::Closure(_) | Expr::If(_) | Expr::Match(_) | Expr::ForLoop(_) => {
                self.conditionally(|it| visit::visit_expr(it, expr));
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = last_name(&call.path);
        let is_known = is_logging(&name)
            || ["matches", "cfg", "format", "format_args", "vec", "enabled"].contains(&&*name);
        if !is_known || calls_any(call.tokens.clone(), &|name| !reads(name)) {
            self.add(span_of(call));
        }
    }
}

fn only_reads(call: &Expr) -> bool {
    match (call, callee(call)) {
        // With no argument, it empties an `Option`.
        (Expr::MethodCall(call), _) if call.method == "take" => call.args.len() == 1,
        (_, name) => name.is_some_and(|name| reads(&name)),
    }
}

fn reads(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
        || READING.contains(&name)
        || READING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether a logging macro's input may do more than it shows. A logger evaluates its input only at
/// some levels, so no program can rely on that, and there only a plain change counts.
pub(super) fn are_in_message(call: &syn::Macro) -> bool {
    match last_name(&call.path).as_str() {
        "dbg" | "eprint" | "eprintln" => calls_any(call.tokens.clone(), &|name| !reads(name)),
        _ => calls_any(call.tokens.clone(), &|name| CHANGING.contains(&name)),
    }
}

/// Whether the tokens call such a function, leave early, or borrow something to change it.
fn calls_any(tokens: TokenStream, has_effect: &dyn Fn(&str) -> bool) -> bool {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().any(|(at, token)| {
        let next = tokens.get(at + 1);
        match token {
            TokenTree::Group(group) => is_punct(next, '?') || calls_any(group.stream(), has_effect),
            TokenTree::Ident(word) => match word.to_string().as_str() {
                "mut" | "await" | "return" | "break" | "continue" => true,
                "if" => false,
                name => {
                    next.is_some_and(|it| is_group(it, Delimiter::Parenthesis)) && has_effect(name)
                }
            },
            _ => false,
        }
    })
}
