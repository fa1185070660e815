//! Items: modules, impls, functions and constants.

use quote::ToTokens;
use syn::{Attribute, Block, Expr, Item, ReturnType, Signature, Type, visit::Visit};

use super::{Ending, Locals, Walker, macros};
use crate::{
    Skip, Unit, attributes,
    const_use::{self, Callee},
    inventory,
    mutant::Placement,
    operators,
    shape::Record,
    source::{Function, Returns, Shape},
    syntax::{block_span, expr_span, last_name, mentions, span_of, words},
};

/// Types whose values the compiler can compare, and that are the same if they are equal.
const EXACT_TYPES: [&str; 14] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "bool",
    "char",
];

impl Walker<'_, '_> {
    pub(super) fn item(&mut self, item: &Item) {
        if let Item::Fn(function) = item {
            self.scope.is_test |= attributes::is_only_a_test(function);
        }
        match item {
            Item::Struct(it) => self.found.records.push(Record::of(&it.ident, &it.fields)),
            Item::Enum(it) => {
                self.found
                    .records
                    .extend(it.variants.iter().map(|it| Record::of(&it.ident, &it.fields)));
            }
            _ => {}
        }
        if let Item::Static(item) = item {
            let is_mutable = !matches!(item.mutability, syn::StaticMutability::None);
            let has_named_type = words(&item.ty).iter().any(|w| w.starts_with(char::is_uppercase));
            self.found.file.has_global_state |= is_mutable || has_named_type;
        }
        if self.scope.is_test && self.scope.unit.is_none() && !matches!(item, Item::Mod(_)) {
            self.list_as_test_code(item);
        }
        match item {
            Item::Mod(module) => self.module(module),
            Item::Macro(item) => self.item_macro(&item.mac),
            Item::Fn(function) => self.function(&function.attrs, &function.sig, &function.block),
            Item::Const(item) => self.typed_constant(&item.ident, &item.ty, &item.expr),
            Item::Static(item) => self.typed_constant(&item.ident, &item.ty, &item.expr),
            Item::Impl(block) => self.impl_block(block),
            Item::Trait(definition) => {
                self.scope.path = format!("{}{}::", self.scope.path, definition.ident);
                definition.items.iter().for_each(|item| self.visit_trait_item(item));
            }
            Item::Struct(syn::ItemStruct { ident, attrs, .. })
            | Item::Enum(syn::ItemEnum { ident, attrs, .. }) => {
                self.found.types.push((ident.to_string(), attributes::may_derive_default(attrs)));
                self.note_evaluated(item);
            }
            Item::Type(alias) => {
                self.found.types.push((alias.ident.to_string(), true));
                self.note_evaluated(item);
            }
            _ => {}
        }
    }

    fn list_as_test_code(&mut self, item: &Item) {
        let start = match item {
            Item::Fn(function) => span_of(&function.sig.ident).start,
            _ => span_of(item).start,
        };
        let line = self.found.file.line_of(start);
        let items = inventory::items_of(item, &self.scope.path, line, &self.scope.inherited);
        self.found.file.tests.extend(items);
    }

    fn impl_block(&mut self, block: &syn::ItemImpl) {
        let self_type = match &*block.self_ty {
            Type::Path(named) => last_name(&named.path),
            other => compact(other),
        };
        let owner = match block.trait_.as_ref().and_then(|(_, path, _)| path.segments.last()) {
            Some(implemented) => {
                if implemented.ident == "Debug" {
                    self.filter(Skip::DEBUG_IMPL);
                } else if implemented.ident == "Default" {
                    self.found.types.push((self_type.clone(), true));
                }
                format!("<{self_type} as {}>", compact(implemented))
            }
            None => self_type.clone(),
        };
        self.scope.path = format!("{}{owner}::", self.scope.path);
        self.scope.self_type = Some(self_type);
        block.items.iter().for_each(|item| self.visit_impl_item(item));
    }

    pub(super) fn function(&mut self, attrs: &[Attribute], signature: &Signature, block: &Block) {
        if mentions(&quote::quote!(#(#attrs)*), &["naked"]) {
            return;
        }
        let body = block_span(block);
        let inner = attrs.iter().rfind(|a| matches!(a.style, syn::AttrStyle::Inner(_)));
        let opening = inner.map_or(body.start + 1, |attribute| span_of(attribute).end);
        let words = words(block);
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let returns = match &signature.output {
            ReturnType::Type(_, returned) if mentions(returned, &["impl"]) => {
                if has(&["return"]) {
                    Returns::Opaque
                } else if operators::body::is_impl_iterator(returned) {
                    Returns::Iterator
                } else if operators::body::holds_impl_iterator(returned) {
                    Returns::HeldIterator
                } else {
                    Returns::Opaque
                }
            }
            _ => Returns::Named,
        };
        let const_keyword = signature.constness.as_ref().map(span_of);
        let name = format!("{}{}", self.scope.path, signature.ident);
        self.scope.path = format!("{name}::");
        let outer_unit = self.scope.unit;
        let unit = self.found.file.units.len();
        if signature.constness.is_some() {
            let mut mentions = Vec::new();
            const_use::callees(block.to_token_stream(), &mut mentions);
            let (owner, name) = (self.scope.self_type.clone(), signature.ident.to_string());
            self.found.const_use.functions.push((unit, Callee { owner, name }, mentions));
        }
        self.scope.unit = Some(unit);
        (self.scope.limit, self.scope.evaluated, self.scope.borrowed) = (None, false, false);
        self.scope.conditions.clear();
        self.scope.captures.clear();
        self.scope.anchor = self.site(body.clone(), Shape::Entry);
        self.found.file.units.push(Unit {
            name,
            body: body.clone(),
            // Test code is never mutated, so it needs no entry. Its loops still count steps.
            entry: (!self.scope.is_test).then_some(self.scope.anchor),
            self_contained: !self.scope.is_test
                && outer_unit.is_none()
                && returns == Returns::Named
                && !has(&["impl", "fn", "macro_rules", "line", "Location", "mod"])
                && !macros::may_make_items(block.to_token_stream()),
            serves_tests: !self.scope.beyond_tests.is_empty(),
            function: Some(Function { opening, const_keyword, returns }),
            exact_type: None,
        });
        let returns_unit = match &signature.output {
            ReturnType::Default => true,
            ReturnType::Type(_, returned) => {
                matches!(&**returned, Type::Tuple(t) if t.elems.is_empty())
            }
        };
        if returns_unit {
            self.unit_blocks.insert(body.start, Ending::Function);
        }
        let outer_locals = std::mem::replace(&mut self.locals, Locals::of(signature, block));
        operators::body::propose(self, signature, block);
        // With no unit, a pattern among the parameters gives no mutant outside the body.
        self.nested(|walker| {
            walker.scope.unit = None;
            walker.visit_signature(signature);
        });
        self.visit_block(block);
        self.locals = outer_locals;
    }

    pub(super) fn typed_constant(&mut self, name: &syn::Ident, of_type: &Type, value: &Expr) {
        self.visit_type(of_type);
        let (is_unit, unit) = (self.scope.unit.is_none(), self.found.file.units.len());
        self.constant(&name.to_string(), value);
        let spelled = compact(of_type);
        if is_unit && EXACT_TYPES.contains(&spelled.as_str()) {
            self.found.file.units[unit].exact_type = Some(spelled);
        }
    }

    pub(super) fn constant(&mut self, name: &str, value: &Expr) {
        if self.scope.unit.is_some() {
            // A copy of the function brings its own copy of the constant.
            let unit = self.scope.unit.and_then(|unit| self.found.file.units[unit].entry);
            self.scope.anchor = unit.unwrap_or(self.scope.anchor);
            return self.evaluated(value);
        }
        self.scope.unit = Some(self.found.file.units.len());
        self.scope.conditions.clear();
        self.scope.limit = Some(Placement::Rebuild);
        let name = format!("{}{name}", self.scope.path).trim_end_matches("::").to_owned();
        let body = expr_span(value);
        self.found.file.units.push(Unit {
            name,
            body,
            entry: None,
            self_contained: false,
            serves_tests: !self.scope.beyond_tests.is_empty(),
            function: None,
            exact_type: None,
        });
        self.evaluated(value);
    }

    /// Visits an expression that the compiler evaluates.
    pub(super) fn evaluated(&mut self, value: &Expr) {
        self.note_evaluated(value);
        self.nested(|walker| {
            if walker.scope.limit != Some(Placement::Rebuild) {
                walker.scope.limit = Some(Placement::Copy);
            }
            walker.scope.evaluated = true;
            walker.visit_expr(value);
        });
    }

    pub(super) fn note_evaluated(&mut self, node: &impl ToTokens) {
        const_use::callees(node.to_token_stream(), &mut self.found.const_use.evaluated);
    }
}

/// A type on one line, with no space that a formatter could move.
fn compact(node: &impl ToTokens) -> String {
    let spaced = node.to_token_stream().to_string();
    let mut text = String::new();
    for word in spaced.split(' ') {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        if text.ends_with(is_word) && word.starts_with(is_word) {
            text.push(' ');
        }
        text.push_str(word);
    }
    text.replace(",>", ">").replace(",)", ")")
}
