//! Statements, and what follows each.

use syn::{
    Expr, Stmt,
    visit::{self, Visit},
};

use super::walker::Walker;
use crate::{
    Skip, Span, attributes,
    filters::statements::Work,
    operators::{Ending, Node},
    site::Shape,
    syntax::{block_span, changes_capacity, expr_span, span_of},
};

impl Walker<'_, '_> {
    /// `ending` is what follows the last statement, if the value of that is `()`.
    pub(super) fn statements(&mut self, statements: &[Stmt], ending: Option<Ending>) {
        for (at, statement) in statements.iter().enumerate() {
            let is_last = at + 1 == statements.len();
            self.statement(statement, if is_last { ending } else { Some(Ending::MoreCode) });
        }
    }

    /// `ending` is known where the statement's value is `()`.
    pub(super) fn statement(&mut self, statement: &Stmt, ending: Option<Ending>) {
        let attributes = match statement {
            Stmt::Item(item) => return self.visit_item(item),
            Stmt::Local(local) => &local.attrs[..],
            Stmt::Macro(call) => &call.attrs,
            Stmt::Expr(expr, _) => attributes::of_expr(expr),
        };
        let span = match statement {
            Stmt::Expr(expr, None) => expr_span(expr),
            Stmt::Expr(expr, Some(semicolon)) => expr_span(expr).start..span_of(semicolon).end,
            _ => span_of(statement),
        };
        self.attributed(attributes, || span.clone(), |it| it.code(statement, &span, ending));
    }

    /// A statement that is no item.
    fn code(&mut self, statement: &Stmt, span: &Span, ending: Option<Ending>) {
        self.scope.code.is_borrowed = false;
        self.scope.code.statement = Some(span.start);
        self.anchor(span.clone(), Shape::BeforeStatement);
        match statement {
            Stmt::Expr(expr, _) => self.filter_call(expr),
            Stmt::Macro(call) if self.scope.unit.is_none() => {
                return self.item_macro(&call.mac, None, &call.attrs);
            }
            Stmt::Macro(call) => self.filter_macro(&call.mac),
            _ => {}
        }
        self.offer(Node::Statement { statement, span, ending });
        let Stmt::Expr(expr, semicolon) = statement else {
            return visit::visit_stmt(self, statement);
        };
        if ending.is_some() || semicolon.is_some() {
            self.note_endings(expr, ending.unwrap_or(Ending::MoreCode));
        }
        self.expression(expr);
    }

    /// Applies the default filters to an expression that may be deleted.
    pub(super) fn filter_call(&mut self, expr: &Expr) {
        match expr {
            Expr::Macro(call) => self.filter_macro(&call.mac),
            _ if changes_capacity(expr) => self.filter(Skip::CAPACITY),
            Expr::MethodCall(_) if let Work::Skipped(skip) = self.reader().expression(expr) => {
                self.filter(skip);
            }
            _ => {}
        }
        self.exclude_call(match expr {
            Expr::Try(tried) => &tried.expr,
            Expr::Await(awaited) => &awaited.base,
            _ => expr,
        });
    }

    /// Notes the blocks and match arms that give `expr` its value, which is `()`.
    fn note_endings(&mut self, expr: &Expr, ending: Ending) {
        match expr {
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.endings.insert(block_span(block).start, ending);
            }
            Expr::If(branch) => {
                self.endings.insert(block_span(&branch.then_branch).start, ending);
                if let Some((_, otherwise)) = &branch.else_branch {
                    self.note_endings(otherwise, ending);
                }
            }
            Expr::Match(choice) => {
                for arm in &choice.arms {
                    self.endings.insert(span_of(&arm.fat_arrow_token).start, ending);
                    self.note_endings(&arm.body, ending);
                }
            }
            _ => {}
        }
    }
}
