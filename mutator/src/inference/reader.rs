//! Finds the clues: follows the scopes of variables, and notes each use of an unsettled one.

use std::collections::{HashMap, HashSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    Block, Expr, Pat, Stmt,
    visit::{self, Visit},
};

use super::{
    clues::{Clue, Clues, Subject, Typing},
    values::{diverges, is_open, is_settled, is_whole},
};
use crate::{
    syntax::{binds, span_of, start_of},
    tokens::{last_name, mentions},
    words::last_word,
};

impl Clues {
    pub fn in_function(signature: &syn::Signature, block: &Block) -> Clues {
        Clues::read(|reader| {
            for input in &signature.inputs {
                if let syn::FnArg::Typed(parameter) = input {
                    reader.declare(&parameter.pat, Typing::Settled);
                }
            }
            if mentions(&signature.output, &["impl"]) {
                reader.result = Some(inferred(span_of(&signature.ident).start));
            } else {
                reader.expect_known_type(last_value(block));
            }
            reader.visit_block(block);
        })
    }

    pub fn in_statements(statements: &[Stmt]) -> Clues {
        Clues::read(|reader| statements.iter().for_each(|it| reader.visit_stmt(it)))
    }

    pub fn in_value(value: &Expr) -> Clues {
        Clues::read(|reader| reader.visit_expr(value))
    }

    fn read(visit: impl FnOnce(&mut Reader)) -> Clues {
        let mut reader = Reader::default();
        visit(&mut reader);
        reader.clues.all.sort_by_key(|clue| clue.at);
        reader.clues.macro_inputs.sort_by_key(|input| input.start);
        reader.clues
    }
}

fn inferred(declared_at: usize) -> Subject {
    Subject { declared_at, typing: Typing::Inferred }
}

#[derive(Default)]
struct Reader {
    clues: Clues,
    /// For each name, the variables in scope that have it, the innermost last.
    variables: HashMap<String, Vec<Subject>>,
    /// The names of those variables, in the order of their declarations.
    declared: Vec<String>,
    /// What a `return` gives its value to, unless the signature names that type.
    result: Option<Subject>,
    /// The places of the `match`es whose type is known whatever their arms are.
    typed_matches: HashSet<usize>,
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &syn::Item) {
        // A macro that is defined here can name any variable.
        if let syn::Item::Macro(syn::ItemMacro { ident: Some(name), .. }) = item {
            self.declare_name(name, Typing::Inferred);
        }
    }

    fn visit_block(&mut self, block: &Block) {
        // Only the last statement can have a value without a semicolon.
        for statement in block.stmts.iter().rev().skip(1) {
            if let Stmt::Expr(value, None) = statement {
                self.expect_known_type(Some(value));
            }
        }
        self.scoped(|reader| visit::visit_block(reader, block));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return self.declare(&local.pat, Typing::Open) };
        let typing = match &local.pat {
            Pat::Type(typed) if is_whole(&typed.ty) => {
                self.expect_known_type(Some(&init.expr));
                Typing::Settled
            }
            Pat::Type(_) => Typing::Open,
            _ if is_open(&init.expr) => Typing::Open,
            _ => self.typing_of(&init.expr),
        };
        self.visit_local_init(init);
        self.declare(&local.pat, typing);
    }

    fn visit_expr_let(&mut self, test: &syn::ExprLet) {
        self.visit_expr(&test.expr);
        self.declare(&test.pat, self.typing_of(&test.expr));
    }

    fn visit_expr_if(&mut self, branch: &syn::ExprIf) {
        self.scoped(|reader| {
            reader.visit_expr(&branch.cond);
            reader.visit_block(&branch.then_branch);
        });
        if let Some((_, otherwise)) = &branch.else_branch {
            self.visit_expr(otherwise);
        }
    }

    fn visit_expr_while(&mut self, repeat: &syn::ExprWhile) {
        self.expect_known_type(last_value(&repeat.body));
        self.scoped(|reader| visit::visit_expr_while(reader, repeat));
    }

    fn visit_expr_loop(&mut self, repeat: &syn::ExprLoop) {
        self.expect_known_type(last_value(&repeat.body));
        self.visit_block(&repeat.body);
    }

    fn visit_expr_for_loop(&mut self, repeat: &syn::ExprForLoop) {
        self.expect_known_type(last_value(&repeat.body));
        self.visit_expr(&repeat.expr);
        self.scoped(|reader| {
            reader.declare(&repeat.pat, reader.typing_of(&repeat.expr));
            reader.visit_block(&repeat.body);
        });
    }

    /// An arm's pattern is a clue to the matched value, and its body to the value of the `match`.
    fn visit_expr_match(&mut self, choice: &syn::ExprMatch) {
        let declared_at = span_of(&choice.match_token).start;
        let matched = self.typing_of(&choice.expr);
        let wildcard = choice.arms.iter().find(|arm| matches!(arm.pat, Pat::Wild(_)));
        let value = match wildcard.map(|arm| &*arm.body) {
            _ if self.typed_matches.contains(&declared_at) => Typing::Settled,
            Some(body) if choice.arms.len() == 2 && (diverges(body) || is_open(body)) => {
                Typing::Open
            }
            Some(body) => self.typing_of(body),
            None => Typing::Settled,
        };
        self.visit_expr(&choice.expr);
        for arm in &choice.arms {
            let subject = Subject { declared_at, typing: matched.max(value) };
            self.note(span_of(&arm.fat_arrow_token).start, subject);
            self.scoped(|reader| {
                reader.declare(&arm.pat, matched);
                visit::visit_arm(reader, arm);
            });
        }
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        let outer = self.result.replace(inferred(span_of(&closure.or1_token).start));
        self.scoped(|reader| {
            for input in &closure.inputs {
                let is_declared = matches!(input, Pat::Type(typed) if is_whole(&typed.ty));
                reader.declare(input, if is_declared { Typing::Settled } else { Typing::Inferred });
            }
            reader.visit_expr(&closure.body);
        });
        self.result = outer;
    }

    fn visit_expr_async(&mut self, future: &syn::ExprAsync) {
        let outer = self.result.replace(inferred(span_of(&future.async_token).start));
        self.visit_block(&future.block);
        self.result = outer;
    }

    fn visit_expr_return(&mut self, jump: &syn::ExprReturn) {
        match self.result {
            Some(result) => self.note(span_of(&jump.return_token).start, result),
            None => self.expect_known_type(jump.expr.as_deref()),
        }
        visit::visit_expr_return(self, jump);
    }

    fn visit_expr_break(&mut self, jump: &syn::ExprBreak) {
        if let Some(value) = &jump.expr {
            // Its loop is taken to start before any code that could be dropped.
            self.note(start_of(value), inferred(0));
            self.visit_expr(value);
        }
    }

    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        if let Some(name) = path.path.get_ident() {
            self.note_use(&name.to_string(), span_of(name).start);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.note_use(&last_name(&call.path), span_of(&call.bang_token).start);
        self.clues.macro_inputs.push(call.delimiter.span().join().byte_range());
        self.note_uses(call.tokens.clone());
    }
}

impl Reader {
    fn scoped(&mut self, visit: impl FnOnce(&mut Reader)) {
        let outer = self.declared.len();
        visit(self);
        for name in self.declared.split_off(outer) {
            self.variables.entry(name).or_default().pop();
        }
    }

    fn declare(&mut self, pattern: &Pat, typing: Typing) {
        struct Bindings<'r>(&'r mut Reader, Typing);
        impl Visit<'_> for Bindings<'_> {
            fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
                if binds(binding) {
                    self.0.declare_name(&binding.ident, self.1);
                }
                visit::visit_pat_ident(self, binding);
            }
        }
        Bindings(self, typing).visit_pat(pattern);
    }

    fn declare_name(&mut self, name: &syn::Ident, typing: Typing) {
        let variable = Subject { declared_at: span_of(name).start, typing };
        self.variables.entry(name.to_string()).or_default().push(variable);
        self.declared.push(name.to_string());
    }

    fn variable(&self, name: &str) -> Option<Subject> {
        self.variables.get(name)?.last().copied()
    }

    fn note(&mut self, at: usize, subject: Subject) {
        if subject.typing != Typing::Settled {
            self.clues.all.push(Clue { at, subject });
        }
    }

    fn note_use(&mut self, name: &str, at: usize) {
        if let Some(variable) = self.variable(name) {
            self.note(at, variable);
        }
    }

    fn note_uses(&mut self, tokens: TokenStream) {
        for token in tokens {
            let at = token.span().byte_range().start;
            match token {
                TokenTree::Group(group) => self.note_uses(group.stream()),
                TokenTree::Ident(name) => self.note_use(&name.to_string(), at),
                // The `{:width$}` of a format string makes `width` a `usize`.
                TokenTree::Literal(literal) => {
                    for before in literal.to_string().rsplit('$').skip(1) {
                        self.note_use(last_word(before), at);
                    }
                }
                TokenTree::Punct(_) => {}
            }
        }
    }

    /// Notes the `match`es that give `value` its value, whose type its place decides.
    fn expect_known_type(&mut self, value: Option<&Expr>) {
        match value {
            Some(Expr::Match(choice)) => {
                self.typed_matches.insert(span_of(&choice.match_token).start);
                choice.arms.iter().for_each(|arm| self.expect_known_type(Some(&arm.body)));
            }
            Some(Expr::If(branch)) => {
                self.expect_known_type(last_value(&branch.then_branch));
                self.expect_known_type(branch.else_branch.as_ref().map(|(_, it)| &**it));
            }
            Some(Expr::Block(inner)) => self.expect_known_type(last_value(&inner.block)),
            _ => {}
        }
    }

    fn typing_of(&self, value: &Expr) -> Typing {
        let is_settled_variable =
            |name: &str| self.variable(name).is_some_and(|it| it.typing == Typing::Settled);
        if is_settled(value, &is_settled_variable) { Typing::Settled } else { Typing::Inferred }
    }
}

fn last_value(block: &Block) -> Option<&Expr> {
    match block.stmts.last() {
        Some(Stmt::Expr(value, None)) => Some(value),
        _ => None,
    }
}
