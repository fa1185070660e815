//! Functions, and what their signatures allow the switchable text to do.

use std::rc::Rc;

use quote::{ToTokens, quote};
use syn::{
    Attribute, Block, GenericArgument, PathArguments, ReturnType, Signature, Type, visit::Visit,
};

use super::walker::Walker;
use crate::{
    Obstacle, Span, Unit, attributes,
    const_use::{self, Callee},
    inference::Clues,
    locals::Locals,
    macros::rules::as_written,
    operators::{Ending, Node},
    site::Shape,
    source::{Function, Returns},
    syntax::{block_span, is_impl_iterator, span_of},
    tokens::{mentions, words},
};

impl Walker<'_, '_> {
    pub(super) fn function(&mut self, attrs: &[Attribute], signature: &Signature, block: &Block) {
        // Nothing else may stand in the body of a naked function.
        if mentions(&quote!(#(#attrs)*), &["naked"]) && mentions(block, &["naked_asm", "asm"]) {
            return self.leave_unmutated([block_span(block)], Obstacle::Assembly);
        }
        let unit = self.unit_of(attrs, signature, block);
        self.scope.item.path = format!("{}::", unit.name);
        self.scope.foreign_path += &format!("{}::", signature.ident);
        let unit = self.enter_unit(unit, Clues::in_function(signature, block));
        self.scope.locals = Rc::new(Locals::of(signature, block));
        self.scope.code.anchor = self.site(block_span(block), Shape::Entry);
        // Test code is never mutated, so it needs no entry. Its loops still count steps.
        if !self.scope.item.is_test {
            self.found.file.units[unit].entry = Some(self.scope.code.anchor);
        }
        if signature.constness.is_some() {
            let mut callees = Vec::new();
            const_use::callees(block.to_token_stream(), &mut callees);
            let (owner, name) = (self.scope.self_type.clone(), signature.ident.to_string());
            self.found.const_use.functions.push((unit, Callee { owner, name }, callees));
        }
        if returns_unit(signature) {
            self.endings.insert(block_span(block).start, Ending::Function);
        }

        self.begin_returns(signature, block);
        self.offer(Node::Function { signature, block });
        // With no unit, a pattern among the parameters gives no mutant outside the body.
        self.nested(|walker| {
            walker.scope.unit = None;
            walker.visit_signature(signature);
        });
        self.visit_block(block);
    }

    fn unit_of(&self, attrs: &[Attribute], signature: &Signature, block: &Block) -> Unit {
        let body = block_span(block);
        let inner = attrs.iter().rfind(|a| matches!(a.style, syn::AttrStyle::Inner(_)));
        let opening = inner.map_or(body.start + 1, |attribute| span_of(attribute).end);
        let has_braces = self.has_braces(block);
        let returns = returns(signature, block);
        let function = Function {
            inside: if has_braces { opening..body.end - 1 } else { body.clone() },
            has_braces,
            is_async: signature.asyncness.is_some(),
            is_proc_macro: ["proc_macro", "proc_macro_attribute", "proc_macro_derive"]
                .iter()
                .any(|name| attributes::has(attrs, name)),
            const_keyword: signature.constness.as_ref().map(span_of),
            always_inlined: attributes::inline_argument(attrs)
                .filter(|span| self.text.get(span.clone()) == Some("(always)")),
            returns,
        };
        Unit {
            name: as_written(&format!("{}{}", self.scope.item.path, signature.ident)),
            body,
            value_type: match &signature.output {
                ReturnType::Type(_, returned) if returns == Returns::Opaque => {
                    Some(without_impls(returned, self.text))
                }
                _ => None,
            },
            function: Some(function),
            ..Unit::default()
        }
    }
}

fn returns_unit(signature: &Signature) -> bool {
    match &signature.output {
        ReturnType::Default => true,
        ReturnType::Type(_, returned) => {
            matches!(&**returned, Type::Tuple(it) if it.elems.is_empty())
        }
    }
}

fn returns(signature: &Signature, block: &Block) -> Returns {
    let ReturnType::Type(_, returned) = &signature.output else { return Returns::Named };
    if !mentions(returned, &["impl"]) {
        Returns::Named
    } else if has_return(block) {
        Returns::Opaque
    } else if is_impl_iterator(returned) {
        Returns::Iterator
    } else if holds_impl_iterator(returned) {
        Returns::HeldIterator
    } else {
        Returns::Opaque
    }
}

/// Of the function itself, and not of a closure in it.
fn has_return(block: &Block) -> bool {
    struct Returns(bool);
    impl Visit<'_> for Returns {
        fn visit_expr_return(&mut self, _: &syn::ExprReturn) {
            self.0 = true;
        }
        fn visit_macro(&mut self, call: &syn::Macro) {
            self.0 |= mentions(&call.tokens, &["return"]);
        }
        fn visit_expr_closure(&mut self, _: &syn::ExprClosure) {}
        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut found = Returns(false);
    found.visit_block(block);
    found.0
}

/// Whether a type is `Option<impl Iterator>` or `Result<impl Iterator, E>`.
fn holds_impl_iterator(returned: &Type) -> bool {
    let Type::Path(named) = returned else { return false };
    let Some(last) = named.path.segments.last() else { return false };
    let PathArguments::AngleBracketed(types) = &last.arguments else { return false };
    (last.ident == "Option" || last.ident == "Result")
        && matches!(types.args.first(), Some(GenericArgument::Type(it)) if is_impl_iterator(it))
        && words(returned).iter().filter(|word| *word == "impl").count() == 1
}

/// A type as a `let` can name it: `Result<_, E>` for `Result<impl Read, E>`.
fn without_impls(returned: &Type, text: &str) -> String {
    struct Impls(Vec<Span>);
    impl Visit<'_> for Impls {
        fn visit_type_impl_trait(&mut self, opaque: &syn::TypeImplTrait) {
            self.0.push(span_of(opaque));
        }
    }
    let mut impls = Impls(Vec::new());
    impls.visit_type(returned);
    let whole = span_of(returned);
    let (mut spelled, mut from) = (String::new(), whole.start);
    for span in impls.0 {
        spelled.extend([&text[from..span.start], "_"]);
        from = span.end;
    }
    spelled + &text[from..whole.end]
}
