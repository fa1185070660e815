//! What a function's text shows about the types of its variables.

use std::collections::HashMap;

use quote::ToTokens;
use syn::{
    Expr, Pat, Type,
    visit::{self, Visit},
};

use crate::syntax::{callee, last_name, words};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Typing {
    Unsigned,
    Declared,
    /// From its first value, which most likely settles it.
    Inferred,
    /// From later statements: it starts as `Vec::new()`, `None`, or with no value at all.
    Open,
}

#[derive(Default)]
pub(crate) struct Locals {
    typings: HashMap<String, Typing>,
    /// For each name: how many were bound before it, and the offset at which it first is.
    bindings: HashMap<String, (usize, usize)>,
}

impl Locals {
    pub fn of(signature: &syn::Signature, block: &syn::Block) -> Locals {
        let mut locals = Locals::default();
        for input in &signature.inputs {
            if let syn::FnArg::Typed(parameter) = input {
                locals.declare(&parameter.pat, declared(&parameter.ty));
                locals.visit_pat(&parameter.pat);
            }
        }
        locals.visit_block(block);
        locals
    }

    pub fn within(statements: &[syn::Stmt]) -> Locals {
        let mut locals = Locals::default();
        statements.iter().for_each(|statement| locals.visit_stmt(statement));
        locals
    }

    /// The least settled typing among the variables that some code mentions.
    pub fn weakest(&self, code: &impl ToTokens) -> Typing {
        let typings = words(code).into_iter().filter_map(|word| self.typings.get(&word).copied());
        typings.fold(Typing::Declared, |a, b| if b > a { b } else { a })
    }

    pub fn is_bound_before(&self, name: &str, offset: usize) -> bool {
        name == "self" || self.bindings.get(name).is_some_and(|(_, first)| *first < offset)
    }

    pub fn position_of(&self, name: &str) -> Option<usize> {
        self.bindings.get(name).map(|(position, _)| *position)
    }

    pub fn is_unsigned(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Path(name) => self.typings.get(&last_name(&name.path)) == Some(&Typing::Unsigned),
            Expr::Cast(cast) => declared(&cast.ty) == Typing::Unsigned,
            Expr::Paren(inner) => self.is_unsigned(&inner.expr),
            Expr::Binary(binary) => self.is_unsigned(&binary.left),
            _ => callee(expr).is_some_and(|name| matches!(name.as_str(), "len" | "count")),
        }
    }

    fn declare(&mut self, pattern: &Pat, typing: Typing) {
        for name in words(pattern).into_iter().filter(|word| word != "mut" && word != "ref") {
            // Scopes are not tracked, so a shadowed name takes the weaker of its typings.
            let known = self.typings.entry(name).or_insert(typing);
            if typing > *known {
                *known = typing;
            }
        }
    }
}

impl Visit<'_> for Locals {
    fn visit_local(&mut self, local: &syn::Local) {
        match (&local.pat, &local.init) {
            (Pat::Type(typed), None) => self.declare(&typed.pat, Typing::Open),
            (Pat::Type(typed), Some(_)) => self.declare(&typed.pat, declared(&typed.ty)),
            (pattern, Some(init)) if self.is_unsigned(&init.expr) => {
                self.declare(pattern, Typing::Unsigned);
            }
            (pattern, Some(init)) if !is_open(&init.expr) => {
                self.declare(pattern, Typing::Inferred)
            }
            (pattern, _) => self.declare(pattern, Typing::Open),
        }
        visit::visit_local(self, local);
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        for input in closure.inputs.iter().filter(|input| !matches!(input, Pat::Type(_))) {
            self.declare(input, Typing::Inferred);
        }
        visit::visit_expr_closure(self, closure);
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        let name = &binding.ident;
        let binding_site = (self.bindings.len(), name.span().byte_range().start);
        self.bindings.entry(name.to_string()).or_insert(binding_site);
        visit::visit_pat_ident(self, binding);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn declared(of_type: &Type) -> Typing {
    match words(of_type).as_slice() {
        [name] if matches!(name.as_str(), "u8" | "u16" | "u32" | "u64" | "u128" | "usize") => {
            Typing::Unsigned
        }
        words if words.iter().any(|word| word == "_") => Typing::Open,
        _ => Typing::Declared,
    }
}

/// Whether a value leaves part of its type to be inferred from how it is used.
fn is_open(value: &Expr) -> bool {
    const UNSETTLED: [&str; 12] = [
        "new",
        "default",
        "with_capacity",
        "channel",
        "sync_channel",
        "unbounded",
        "uninit",
        "zeroed",
        "collect",
        "parse",
        "into",
        "try_into",
    ];
    match value {
        Expr::Path(name) => name.path.is_ident("None"),
        Expr::Macro(call) => {
            call.mac.tokens.is_empty() || words(&call.mac.tokens).contains(&"None".into())
        }
        Expr::Array(array) => array.elems.iter().all(is_open),
        Expr::Repeat(array) => is_open(&array.expr),
        Expr::Tuple(tuple) => tuple.elems.iter().any(is_open),
        Expr::Try(inner) => is_open(&inner.expr),
        Expr::Reference(inner) => is_open(&inner.expr),
        Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
            is_open(&call.receiver)
        }
        Expr::MethodCall(call) => {
            call.turbofish.is_none() && UNSETTLED.contains(&call.method.to_string().as_str())
        }
        Expr::Call(call) => {
            let name = callee(value).unwrap_or_default();
            let is_plain = words(&call.func).iter().any(|word| word == "String" || word == "Self");
            let settled_by_arguments = name == "new" && !call.args.is_empty();
            call.args.iter().any(is_open)
                || (UNSETTLED.contains(&name.as_str()) && !is_plain && !settled_by_arguments)
        }
        _ => false,
    }
}
