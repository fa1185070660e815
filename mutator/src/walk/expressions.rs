//! Expressions: offers each to the operators, and goes on into its parts.

use std::{iter::successors, rc::Rc};

use quote::ToTokens;
use syn::{
    BinOp, Block, Expr, ExprRange, Stmt,
    visit::{self, Visit},
};

use super::{captures::Captures, walker::Walker};
use crate::{
    Skip,
    filters::branches::SkippedBranch,
    operators::{ConditionOf, Ending, Node, RangeUse},
    runs::{Run, as_arithmetic, as_logical},
    site::Shape,
    syntax::{
        block_span, callee, changes_capacity, expr_span, is_integer, receiver, span_of, start_of,
        without_parens,
    },
    tokens::{mentions, words},
};

impl Walker<'_, '_> {
    pub(super) fn expression(&mut self, expr: &Expr) {
        match expr {
            Expr::Range(range) => self.range(range, RangeUse::Other),
            _ if as_logical(expr).is_some() => {
                let run = Run::logical(expr);
                self.offer(Node::LogicalRun(&run));
                run.operands.iter().for_each(|operand| self.visit_expr(operand));
            }
            _ if as_arithmetic(expr).is_some() => self.arithmetic(&Run::arithmetic(expr)),
            _ if receiver(expr).is_some() => self.chain(expr),
            _ if let Some(branch) = self.skipped_branch(expr) => self.nested(|walker| {
                walker.scope.code.skipped_branches.push(Rc::new(branch));
                walker.parts_of(expr);
            }),
            _ => {
                self.offer_if_returned(expr);
                self.offer(Node::Expression(expr));
                self.parts_of(expr);
            }
        }
    }

    fn skipped_branch(&self, expr: &Expr) -> Option<SkippedBranch> {
        if self.scope.item.is_test { None } else { SkippedBranch::of(expr, self.reader()) }
    }

    fn parts_of(&mut self, expr: &Expr) {
        match expr {
            Expr::If(branch) => {
                if branch.else_branch.is_none() {
                    let start = block_span(&branch.then_branch).start;
                    self.endings.entry(start).or_insert(Ending::MoreCode);
                }
                self.condition(&branch.cond, ConditionOf::If);
                self.branch_of(&branch.cond, true, |it| it.visit_block(&branch.then_branch));
                if let Some((_, otherwise)) = &branch.else_branch {
                    self.branch_of(&branch.cond, false, |it| it.visit_expr(otherwise));
                }
            }
            Expr::While(repeat) => {
                self.condition(&repeat.cond, ConditionOf::While);
                self.branch_of(&repeat.cond, true, |walker| walker.while_body(repeat));
            }
            Expr::ForLoop(repeat) => {
                self.maybe_range(&repeat.expr, RangeUse::Loop);
                self.loop_body(&repeat.body);
            }
            Expr::Loop(repeat) => self.loop_body(&repeat.body),
            Expr::Closure(closure) => self.nested(|walker| walker.closure(closure)),
            Expr::Async(future) => self.nested(|walker| {
                walker.capture(future, future.capture.is_some());
                walker.scope.code.signature = None;
                walker.visit_block(&future.block);
            }),
            Expr::Match(choice) => self.match_expression(choice),
            Expr::Struct(value) => self.struct_expression(value),
            Expr::Call(call) => {
                self.visit_expr(&call.func);
                self.arguments(expr, &call.args);
            }
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => {
                self.note_returned(value);
                self.visit_expr(value);
            }
            Expr::Reference(_) => self.borrowed(expr),
            // A cast gives its type to the literal in `!0 as u64`, and a guard would stop that.
            Expr::Cast(cast) if matches!(without_parens(&cast.expr), Expr::Unary(_)) => {
                self.borrowed(expr);
            }
            Expr::Repeat(array) => {
                self.visit_expr(&array.expr);
                self.evaluated(&array.len);
            }
            Expr::Const(constant) => {
                if let Some(unit) = self.scope.unit {
                    self.found.file.units[unit].has_inline_const = true;
                }
                let block = constant.block.clone();
                self.evaluated(&syn::ExprBlock { attrs: Vec::new(), label: None, block }.into());
            }
            Expr::Verbatim(tokens) => self.nested(|walker| {
                walker.allow_no_guards();
                walker.verbatim(tokens);
            }),
            _ => visit::visit_expr(self, expr),
        }
    }

    fn borrowed(&mut self, expr: &Expr) {
        self.nested(|walker| {
            walker.scope.code.is_borrowed = true;
            visit::visit_expr(walker, expr);
        });
    }

    fn arithmetic(&mut self, run: &Run) {
        self.offer(Node::ArithmeticRun(run));
        for (at, operand) in run.operands.iter().enumerate() {
            match run.inner(at) {
                Some(inner) => self.arithmetic(&inner),
                None => self.visit_expr(operand),
            }
        }
    }

    fn maybe_range(&mut self, expr: &Expr, used_as: RangeUse) {
        match expr {
            Expr::Range(range) => self.range(range, used_as),
            other => self.visit_expr(other),
        }
    }

    fn range(&mut self, range: &ExprRange, used_as: RangeUse) {
        self.offer(Node::Range { range, used_as });
        range.start.iter().chain(&range.end).for_each(|bound| self.visit_expr(bound));
    }

    /// Visits `a.b()?.c[0]` in one pass, so that no link has to look through all before it.
    fn chain(&mut self, whole: &Expr) {
        let mut links: Vec<&Expr> = successors(Some(whole), |link| receiver(link)).collect();
        links.reverse();
        self.offer(Node::Chain(&links));
        self.visit_expr(links[0]);
        for link in &links[1..] {
            match link {
                Expr::MethodCall(call) => {
                    self.note_evaluated(&call.turbofish);
                    self.arguments(link, &call.args);
                }
                Expr::Index(index) => self.maybe_range(&index.index, RangeUse::Index),
                _ => {}
            }
        }
    }

    fn arguments<'e>(&mut self, call: &Expr, arguments: impl IntoIterator<Item = &'e Expr>) {
        let sets_capacity = callee(call).is_some_and(|name| name.starts_with("with_capacity"));
        self.nested(|walker| {
            if sets_capacity || changes_capacity(call) {
                walker.filter(Skip::CAPACITY);
            }
            walker.exclude_call(call);
            arguments.into_iter().for_each(|argument| walker.visit_expr(argument));
        });
    }

    fn struct_expression(&mut self, value: &syn::ExprStruct) {
        if let Some(qualified) = &value.qself {
            self.visit_qself(qualified);
        }
        self.visit_path(&value.path);
        for with_comma in value.fields.pairs() {
            let field = *with_comma.value();
            let visit = |walker: &mut Self| {
                walker.scope.code.statement = Some(span_of(&field.member).start);
                if value.rest.is_some() {
                    walker.offer(Node::FieldBeforeBase {
                        field,
                        of: &value.path,
                        span: &span_of(&with_comma),
                    });
                }
                walker.visit_expr(&field.expr);
            };
            self.attributed(&field.attrs, || span_of(&with_comma), visit);
        }
        if let Some(base) = &value.rest {
            self.visit_expr(base);
        }
    }

    pub(super) fn condition(&mut self, test: &Expr, of: ConditionOf) {
        self.nested(|walker| {
            if of != ConditionOf::MatchGuard {
                walker.scope.code.statement = Some(start_of(test));
            }
            if let Expr::Macro(call) = test {
                walker.filter_macro(&call.mac);
            }
            walker.offer(Node::Condition { test, of });
            // Flipping a lone literal would repeat the condition's mutant.
            if !matches!(test, Expr::Lit(_)) {
                walker.visit_expr(test);
            }
        });
    }

    fn branch_of(&mut self, test: &Expr, taken_if: bool, visit: impl FnOnce(&mut Self)) {
        self.nested(|walker| {
            walker.scope.code.branch = Some((start_of(test), taken_if));
            visit(walker);
        });
    }

    fn while_body(&mut self, repeat: &syn::ExprWhile) {
        match repeat.body.stmts.split_last() {
            // In a constant, any edit of that step overflows or never ends. It would not compile,
            // and the compiler is slow to find that out.
            Some((last, others))
                if self.scope.code.is_evaluated && is_counted_loop(&repeat.cond, others, last) =>
            {
                self.statements(others, Some(Ending::MoreCode));
            }
            _ => self.loop_body(&repeat.body),
        }
    }

    fn loop_body(&mut self, body: &Block) {
        self.endings.insert(block_span(body).start, Ending::Loop);
        self.tick_before(body);
        self.visit_block(body);
    }

    fn closure(&mut self, closure: &syn::ExprClosure) {
        let code = &mut self.scope.code;
        if code.is_evaluated {
            // The compiler makes the closure, and the program runs it.
            (code.is_evaluated, code.limit) = (false, None);
        }
        code.is_borrowed = false;
        self.capture(closure, closure.capture.is_some());
        self.begin_closure_returns(closure);
        match &*closure.body {
            Expr::Block(body) if body.label.is_none() => self.tick_before(&body.block),
            body => {
                self.tick(expr_span(body));
                self.anchor(expr_span(body), Shape::BeforeValue);
                self.offer(Node::Value { value: body, ending: None });
            }
        }
        self.visit_expr(&closure.body);
    }

    /// Enters a closure or an async block.
    fn capture(&mut self, whole: &impl ToTokens, is_move: bool) {
        let tokens = whole.to_token_stream();
        let captures = Captures::of(tokens, is_move, &self.scope.locals, self.scope.code.anchor);
        self.scope.code.captures.push(Rc::new(captures));
    }
}

/// Whether a loop is `while i < n { ..; i += 1; }`, and only that last step can end it.
fn is_counted_loop(test: &Expr, others: &[Stmt], last: &Stmt) -> bool {
    let (Expr::Binary(test), Stmt::Expr(Expr::Binary(step), Some(_))) = (test, last) else {
        return false;
    };
    let is_step = matches!(step.op, BinOp::AddAssign(_)) && is_integer(&step.right, "1");
    let is_bound = matches!(test.op, BinOp::Lt(_) | BinOp::Le(_));
    let can_leave = others.iter().any(|other| mentions(other, &["break", "return"]));
    is_step && is_bound && words(&test.left) == words(&step.left) && !can_leave
}
