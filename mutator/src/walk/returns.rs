//! The values that a function or a closure returns.

use std::rc::Rc;

use syn::{Block, Expr, ReturnType, Signature, Stmt};

use super::walker::Walker;
use crate::{
    operators::Node,
    syntax::{end_of, variant_of},
};

impl Walker<'_, '_> {
    pub(super) fn begin_returns(&mut self, signature: &Signature, block: &Block) {
        self.scope.code.signature = Some(Rc::new(signature.clone()));
        // A value that is all of the body has the body's mutants.
        match &block.stmts[..] {
            [Stmt::Expr(Expr::Call(_), None)] => {}
            [Stmt::Expr(Expr::Return(_), _)] => self.scope.code.signature = None,
            _ => self.note_value_of(block),
        }
    }

    /// Only a type that is written down is sure to outlast an edit of a returned value.
    pub(super) fn begin_closure_returns(&mut self, closure: &syn::ExprClosure) {
        let outer = self.scope.code.signature.take();
        if let (Some(outer), ReturnType::Type(..)) = (outer, &closure.output) {
            let signature = Signature { output: closure.output.clone(), ..(*outer).clone() };
            self.scope.code.signature = Some(Rc::new(signature));
            self.note_returned(&closure.body);
        }
    }

    /// Notes the `Some(..)`s and `Err(..)`s that can be the value of `expr`.
    pub(super) fn note_returned(&mut self, expr: &Expr) {
        match expr {
            Expr::Call(_) if variant_of(expr).is_some() => _ = self.returned.insert(end_of(expr)),
            Expr::Paren(inner) => self.note_returned(&inner.expr),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.note_value_of(block),
            Expr::If(branch) => {
                self.note_value_of(&branch.then_branch);
                branch.else_branch.iter().for_each(|(_, otherwise)| self.note_returned(otherwise));
            }
            Expr::Match(choice) => choice.arms.iter().for_each(|arm| self.note_returned(&arm.body)),
            _ => {}
        }
    }

    fn note_value_of(&mut self, block: &Block) {
        if let Some(Stmt::Expr(value, None)) = block.stmts.last() {
            self.note_returned(value);
        }
    }

    pub(super) fn offer_if_returned(&mut self, value: &Expr) {
        if variant_of(value).is_some()
            && self.returned.remove(&end_of(value))
            && let Some(signature) = self.scope.code.signature.clone()
        {
            self.offer(Node::Returned { value, signature: &signature });
        }
    }
}
