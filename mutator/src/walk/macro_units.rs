//! Code that stands in no function and no constant: the rules of a macro, and what a call among
//! items is given.

use std::rc::Rc;

use proc_macro2::TokenStream;
use syn::{Expr, Stmt, visit::Visit};

use super::walker::Walker;
use crate::{
    Obstacle, Span, Unit, attributes,
    inference::Clues,
    locals::Locals,
    macros::{
        definitions::Definition,
        fragments::{self, Fragment},
        logic, repair,
        rules::{self, Rule},
    },
    nesting::Nesting,
    operators::Ending,
    site::Shape,
    syntax::{block_span, expr_span, span_of, without_parens},
};

impl Walker<'_, '_> {
    pub(super) fn definition(&mut self, name: &syn::Ident, rules: &syn::Macro, is_exported: bool) {
        if self.scope.item.is_test {
            return self.note_if_evaluated(rules);
        }
        if self.scope.macros.rule.is_some() {
            return self.leave_unmutated(
                logic::within(rules.tokens.clone(), self.text),
                Obstacle::InnerMacro,
            );
        }
        self.found.macros.push(Definition::new(name.to_string(), rules.tokens.clone()));
        self.scope.item.path = format!("{}{name}!::", self.scope.item.path);
        (self.scope.macros.is_inside, self.scope.macros.is_exported) = (true, is_exported);
        for Rule { body, span, repetitions } in rules::of(rules.tokens.clone()) {
            self.nested(|walker| {
                (walker.scope.macros.rule, walker.scope.unit) = (Some(Rc::new(repetitions)), None);
                walker.rule(span, body);
            });
        }
    }

    fn rule(&mut self, span: Span, body: TokenStream) {
        let statements = repair::statements(body.clone());
        if Nesting::check(|it| statements.iter().for_each(|one| it.visit_stmt(one))).is_err() {
            return self.leave_unmutated(logic::within(body, self.text), Obstacle::Syntax);
        }
        match &statements[..] {
            [Stmt::Expr(Expr::Block(only), None)]
                if only.label.is_none() && self.has_braces(&only.block) =>
            {
                let span = block_span(&only.block);
                self.block_as_unit(span.start + 1..span.end - 1, &only.block.stmts);
            }
            [Stmt::Expr(only, None)] if logic::is_like_a_type(only) => {}
            // Such a rule can be called where no statement can stand.
            [Stmt::Expr(only, None)] => self.expression_as_unit(only),
            _ => {
                let is_code = |it: &Stmt| matches!(it, Stmt::Local(_) | Stmt::Expr(..));
                let has_statements = statements.len() > 1 && statements.iter().any(is_code);
                self.statements_as_unit(span, &statements, has_statements);
            }
        }
    }

    /// Walks what parses among some tokens. `is_syntax` says that they are no macro's input, but
    /// syntax that the parser does not know.
    pub(super) fn fragments(&mut self, tokens: TokenStream, is_syntax: bool) {
        let is_syntax = is_syntax && !self.scope.macros.is_inside;
        let obstacle = if is_syntax { Obstacle::Syntax } else { Obstacle::MacroInput };
        // Whatever a statement does, it could have been deleted.
        if is_syntax && self.scope.unit.is_some() {
            let first = tokens.clone().into_iter().next();
            self.leave_unmutated(first.map(|token| token.span().byte_range()), obstacle);
        }
        self.scope.macros.is_inside = true;
        for fragment in fragments::of(tokens, self.text) {
            let needs_unit = self.scope.unit.is_none();
            self.nested(|walker| match fragment {
                Fragment::Item(item) => walker.visit_item(&item),
                Fragment::Constant(value) if needs_unit => {
                    walker.as_unit(expr_span(&value), None, Clues::in_value(&value), |it| {
                        it.evaluated(&value)
                    });
                }
                Fragment::Constant(value) => walker.evaluated(&value),
                // A literal may be a flag that the macro matches on.
                Fragment::Expression(value) if matches!(*value, Expr::Lit(_)) => {
                    walker.allow_no_guards();
                    walker.visit_expr(&value);
                }
                Fragment::Expression(value) if needs_unit => walker.expression_as_unit(&value),
                Fragment::Expression(value) => walker.visit_expr(&value),
                Fragment::Block(statements, span, Some(name)) => {
                    walker.scope.item.path = format!("{}{name}::", walker.scope.item.path);
                    walker.block_as_unit(span, &statements);
                }
                Fragment::Block(statements, ..)
                    if statements.iter().all(|it| matches!(it, Stmt::Item(_))) =>
                {
                    walker.statements(&statements, None);
                }
                Fragment::Block(statements, span, _) if needs_unit => {
                    walker.block_as_unit(span, &statements)
                }
                Fragment::Block(statements, ..) => walker.statements(&statements, None),
                Fragment::Logic(span) => walker.leave_unmutated([span], obstacle),
            });
        }
    }

    /// `span` lies within the block's braces.
    fn block_as_unit(&mut self, span: Span, statements: &[Stmt]) {
        self.as_unit(span.clone(), Some(span.start), Clues::in_statements(statements), |walker| {
            walker.enter_region(span, true);
            walker.scope.locals = Rc::new(Locals::within(statements));
            walker.statements(statements, None);
        });
    }

    fn expression_as_unit(&mut self, value: &Expr) {
        let span = self.cover(&expr_span(value));
        self.as_unit(span.clone(), None, Clues::in_value(value), |walker| {
            if !is_place(value) {
                walker.enter_region(span, false);
            }
            walker.visit_expr(value);
        });
    }

    /// The names that these statements declare stay in scope after them, so each is copied alone.
    pub(super) fn statements_as_unit(
        &mut self,
        span: Span,
        statements: &[Stmt],
        takes_marks: bool,
    ) {
        let is_among_items =
            !takes_marks && statements.iter().any(|it| matches!(it, Stmt::Item(_)));
        let opening = if takes_marks { Some(span.start) } else { None };
        self.as_unit(span, opening, Clues::in_statements(statements), |walker| {
            for (at, statement) in statements.iter().enumerate() {
                let ending = if at + 1 < statements.len() { Some(Ending::MoreCode) } else { None };
                walker.nested(|walker| {
                    if is_among_items {
                        walker.scope.unit = None;
                    } else if let Some(value) = value_of(statement) {
                        walker.enter_region(walker.cover(&value), false);
                    }
                    walker.statement(statement, ending);
                });
            }
        });
    }

    /// `opening` is where a statement can go, if there is such a place.
    fn as_unit(
        &mut self,
        body: Span,
        opening: Option<usize>,
        clues: Clues,
        visit: impl FnOnce(&mut Self),
    ) {
        let opening = opening.filter(|at| !self.has_inner_attribute_at(*at));
        let name = match self.scope.item.path.trim_end_matches("::") {
            "" => "(macro input)".to_owned(),
            path => rules::as_written(path),
        };
        self.nested(|walker| {
            walker.enter_unit(Unit { name, body, opening, ..Unit::default() }, clues);
            walker.scope.code.marks_outside |= opening.is_none();
            visit(walker);
        });
    }

    fn enter_region(&mut self, span: Span, is_block: bool) {
        if self.can_wrap(&span) {
            self.scope.code.anchor = self.site(span, Shape::Region { is_block });
            self.scope.code.region = Some(self.scope.code.anchor);
        }
    }
}

/// The expression of a statement, if one of the same value can take its place.
fn value_of(statement: &Stmt) -> Option<Span> {
    match statement {
        Stmt::Expr(value, _) if attributes::of_expr(value).is_empty() && !is_place(value) => {
            Some(expr_span(value))
        }
        Stmt::Local(syn::Local { init: Some(init), .. })
            if init.diverge.is_none() && !is_place(&init.expr) =>
        {
            Some(expr_span(&init.expr))
        }
        Stmt::Macro(call) if !call.mac.path.is_ident(repair::UNREAD) => Some(span_of(&call.mac)),
        _ => None,
    }
}

fn is_place(expr: &Expr) -> bool {
    match without_parens(expr) {
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)),
        other => matches!(other, Expr::Field(_) | Expr::Index(_) | Expr::Path(_)),
    }
}
