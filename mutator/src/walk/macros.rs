//! Macro calls: those whose input is known to be items or expressions are walked like other code.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::{
    Expr, Token,
    parse::{Parse, ParseStream, Parser},
    punctuated::Punctuated,
    visit::Visit,
};

use super::Walker;
use crate::{
    Skip, attributes,
    mutant::Placement,
    operators::condition,
    parse::is_punct,
    syntax::{last_name, mentions, span_of},
};

/// These evaluate their arguments, and do not print them.
const TRANSPARENT: [&str; 12] = [
    "vec",
    "format",
    "format_args",
    "write",
    "writeln",
    "print",
    "println",
    "eprint",
    "eprintln",
    "try",
    "ready",
    "pin",
];
const LOGGING: [&str; 17] = [
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "log",
    "event",
    "span",
    "trace_span",
    "debug_span",
    "info_span",
    "warn_span",
    "error_span",
    "log_enabled",
    "eprint",
    "eprintln",
    "dbg",
];

pub(super) fn arguments(call: &syn::Macro) -> Option<Vec<Expr>> {
    call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok().map(Vec::from_iter)
}

/// Whether some code calls a macro of which nothing is known. That could expand to an `impl`, which
/// counts for code that never enters this.
pub(super) fn may_make_items(tokens: TokenStream) -> bool {
    const PLAIN: [&str; 14] = [
        "panic",
        "unreachable",
        "unimplemented",
        "todo",
        "matches",
        "cfg",
        "concat",
        "stringify",
        "env",
        "bail",
        "ensure",
        "anyhow",
        "assert",
        "debug_assert",
    ];
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is_unknown = |name: &str| {
        let name = name.strip_suffix("_eq").or(name.strip_suffix("_ne")).unwrap_or(name);
        let is_keyword = ["if", "while", "return", "match", "in", "break"].contains(&name);
        !is_keyword && !PLAIN.iter().chain(&TRANSPARENT).chain(&LOGGING).any(|known| *known == name)
    };
    (0..tokens.len()).any(|at| match &tokens[at..] {
        [TokenTree::Ident(name), TokenTree::Punct(mark), TokenTree::Group(_), ..] => {
            mark.as_char() == '!' && is_unknown(&name.to_string())
        }
        [TokenTree::Group(group), ..] => may_make_items(group.stream()),
        _ => false,
    })
}

/// Whether some tokens have a branch or a binary operator.
fn holds_logic(tokens: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    (0..tokens.len()).any(|at| match &tokens[at..] {
        [TokenTree::Group(group), ..] if holds_logic(group.stream()) => true,
        [TokenTree::Ident(word), ..] if word == "if" || word == "match" || word == "while" => true,
        [TokenTree::Punct(_), ..] | [] | [_] => false,
        [_, TokenTree::Punct(first), rest @ ..] => match (first.as_char(), rest.first()) {
            ('=' | '!', next) => is_punct(next, '='),
            // `$(..)*` repeats, `->` returns, and `Vec<T>` is a type.
            ('*' | '+', _) if at > 0 && is_punct(tokens.get(at - 1), '$') => {
                !matches!(tokens[at], TokenTree::Group(_))
            }
            ('-', next) => !is_punct(next, '>'),
            ('<' | '>', _) => !tokens[at].to_string().starts_with(char::is_uppercase),
            (mark, _) => "+*/%&|^".contains(mark),
        },
        _ => false,
    })
}

fn filter_for(call: &syn::Macro) -> Option<Skip> {
    let name = last_name(&call.path);
    let from_logger = call.path.segments.len() > 1
        && call.path.segments.iter().any(|part| part.ident == "log" || part.ident == "tracing");
    if from_logger || LOGGING.contains(&name.as_str()) {
        Some(Skip::LOGGING)
    } else {
        name.starts_with("debug_assert").then_some(Skip::DEBUG_ASSERT)
    }
}

fn is_test_branch(condition: TokenStream) -> bool {
    let predicate = |input: ParseStream| {
        input.parse::<Option<Token![,]>>()?;
        let name = input.call(syn::Path::parse_mod_style)?;
        let list: Option<Group> = input.parse()?;
        input.parse::<TokenStream>()?;
        syn::parse2(quote::quote!(#name #list))
    };
    predicate.parse2(condition).is_ok_and(|predicate| attributes::needs_test(&predicate))
}

fn sequence<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        all.push(input.parse()?);
    }
    Ok(all)
}

impl Walker<'_, '_> {
    pub(super) fn filter_macro(&mut self, call: &syn::Macro) {
        if let Some(skip) = filter_for(call) {
            self.filter(skip);
        }
    }

    pub(super) fn item_macro(&mut self, call: &syn::Macro) {
        let name = last_name(&call.path);
        self.found.file.has_global_state |= mentions(&call.tokens, &["static"]);
        if name == "include" {
            self.include(call, false);
        } else if name == "cfg_if" || name == "cfg_select" {
            self.branches(call);
        } else if let Ok(items) = call.parse_body_with(sequence::<syn::Item>) {
            items.iter().for_each(|item| self.visit_item(item));
        } else {
            self.unreadable(call);
            self.guess_modules(call);
        }
    }

    pub(super) fn impl_macro(&mut self, call: &syn::Macro) {
        match call.parse_body_with(sequence::<syn::ImplItem>) {
            Ok(items) => items.iter().for_each(|item| self.visit_impl_item(item)),
            Err(_) => self.unreadable(call),
        }
    }

    fn branches(&mut self, call: &syn::Macro) {
        let mut condition = TokenStream::new();
        for token in call.tokens.clone() {
            match token {
                TokenTree::Group(branch) if branch.delimiter() == Delimiter::Brace => {
                    let items = sequence::<syn::Item>.parse2(branch.stream()).unwrap_or_default();
                    self.nested(|walker| {
                        walker.scope.is_test |= is_test_branch(std::mem::take(&mut condition));
                        items.iter().for_each(|item| walker.visit_item(item));
                    });
                }
                // `cfg_if!` has its condition in an attribute, and `cfg_select!` before an arrow.
                TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                    condition = group.stream();
                }
                other => condition.extend([other]),
            }
        }
    }

    pub(super) fn expression_macro(&mut self, call: &syn::Macro) {
        let name = last_name(&call.path);
        self.filter_macro(call);
        match name.as_str() {
            "include" => self.include(call, true),
            "matches" => self.matches(call),
            "thread_local" | "lazy_static" => {
                self.found.file.has_global_state = true;
                self.unreadable(call);
            }
            _ if TRANSPARENT.contains(&name.as_str()) => self.expressions(call),
            _ if filter_for(call).is_some() || self.options.macros.contains(&name) => {
                // It may print its tokens, and so must see exactly the plain edit.
                self.scope.limit.get_or_insert(Placement::Copy);
                self.expressions(call);
            }
            _ => self.unreadable(call),
        }
    }

    fn expressions(&mut self, call: &syn::Macro) {
        let repeated = |input: ParseStream| Punctuated::<Expr, Token![;]>::parse_terminated(input);
        let parsed =
            arguments(call).or_else(|| call.parse_body_with(repeated).ok().map(Vec::from_iter));
        match parsed {
            Some(arguments) => arguments.iter().for_each(|argument| self.visit_expr(argument)),
            None => self.unreadable(call),
        }
    }

    fn matches(&mut self, call: &syn::Macro) {
        let parts = |input: ParseStream| {
            let value: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((value, pattern, guard))
        };
        if let Ok((value, pattern, guard)) = call.parse_body_with(parts) {
            self.visit_expr(&value);
            self.visit_pat(&pattern);
            guard.iter().for_each(|guard| self.condition(guard, condition::Of::Guard));
        }
    }

    /// Nothing in it is mutated, but it may call a `const fn` early, or read a test's data.
    fn unreadable(&mut self, call: &syn::Macro) {
        if self.scope.unit.is_none() || mentions(&call.tokens, &["const", "static"]) {
            self.note_evaluated(&call.tokens);
        }
        if !self.scope.is_test
            && self.scope.skips.is_empty()
            && (call.path.is_ident("macro_rules") || holds_logic(call.tokens.clone()))
        {
            self.found.file.unmutated.push(span_of(call));
        }
        if self.scope.is_test {
            let data = self.included_file(call);
            self.found.file.test_data.extend(data);
            if mentions(&call.tokens, &["include_str", "include_bytes"]) {
                self.scope.limit.get_or_insert(Placement::Copy);
                arguments(call).iter().flatten().for_each(|argument| self.visit_expr(argument));
            }
        }
    }
}
