//! Items, and what each declares.

use syn::{Item, Type, visit::Visit};

use super::walker::Walker;
use crate::{
    Skip,
    attributes::{self, DefaultSource},
    filters::foreign_names,
    inventory,
    syntax::{compact, span_of},
    tokens::{last_name, words},
};

impl Walker<'_, '_> {
    pub(super) fn item(&mut self, item: &Item) {
        if let Item::Fn(function) = item
            && attributes::is_only_a_test(function)
            && !std::mem::replace(&mut self.scope.item.is_test, true)
            && !attributes::has_plain_test(&function.attrs)
        {
            self.found.file.presumed_tests.push(self.found.file.units.len());
        }
        if self.scope.macros.rule.is_none()
            && let Some(end) = end_of_holder(item)
        {
            let conditions = attributes::conditions(attributes::of_item(item));
            let conditions = conditions.filter(|it| matches!(it.style, syn::AttrStyle::Outer));
            self.scope.macros.holder = Some((end, conditions.map(span_of).collect()));
        }
        if let Item::Static(item) = item {
            let is_mutable = !matches!(item.mutability, syn::StaticMutability::None);
            let has_named_type = words(&item.ty).iter().any(|w| w.starts_with(char::is_uppercase));
            self.found.file.has_global_state |= is_mutable || has_named_type;
        }
        if self.scope.item.is_test && self.scope.unit.is_none() && !matches!(item, Item::Mod(_)) {
            self.list_as_test_code(item);
        }
        if !self.scope.item.is_test {
            self.found.declarations.add(&self.scope.item.path, item);
        }
        match item {
            Item::Mod(module) => self.module(module),
            Item::Macro(item) => self.item_macro(&item.mac, item.ident.as_ref(), &item.attrs),
            Item::Verbatim(tokens) => self.verbatim(tokens),
            Item::Fn(function) => self.function(&function.attrs, &function.sig, &function.block),
            Item::Const(it) => self.value(item, (&it.vis, &it.ident), &it.ty, &it.expr),
            Item::Static(it) => self.value(item, (&it.vis, &it.ident), &it.ty, &it.expr),
            Item::Impl(block) => self.impl_block(block),
            Item::Trait(definition) => {
                self.scope.item.path = format!("{}{}::", self.scope.item.path, definition.ident);
                self.scope.foreign_path += &format!("{}::", definition.ident);
                definition.items.iter().for_each(|item| self.visit_trait_item(item));
            }
            Item::Struct(it) => {
                self.note_type(it.ident.to_string(), attributes::default_source(&it.attrs));
                self.note_evaluated(item);
            }
            Item::Enum(it) => {
                self.note_type(it.ident.to_string(), attributes::default_source(&it.attrs));
                self.note_evaluated(item);
            }
            Item::Type(alias) => {
                self.note_type(alias.ident.to_string(), DefaultSource::Unknown);
                self.note_evaluated(item);
            }
            _ => {}
        }
    }

    /// What a macro declares is left out, since nothing shows whether the macro is ever expanded.
    fn note_type(&mut self, name: String, default: DefaultSource) {
        if !self.scope.macros.is_inside {
            self.found.types.push((name, default));
        }
    }

    /// Syntax that the parser accepts, and has no tree for.
    pub(super) fn verbatim(&mut self, tokens: &proc_macro2::TokenStream) {
        self.note_evaluated(tokens);
        if !self.scope.item.is_test {
            self.fragments(tokens.clone(), true);
        }
    }

    fn list_as_test_code(&mut self, item: &Item) {
        let start = match item {
            Item::Fn(function) => span_of(&function.sig.ident).start,
            _ => span_of(item).start,
        };
        let line = self.found.file.line_of(start);
        let items =
            inventory::items_of(item, &self.scope.item.path, line, &self.scope.item.cfg_digest);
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
                    self.note_type(self_type.clone(), DefaultSource::Unknown);
                }
                format!("<{self_type} as {}>", compact(implemented))
            }
            None => self_type.clone(),
        };
        self.scope.item.path = format!("{}{owner}::", self.scope.item.path);
        if !self.scope.item.is_test {
            self.found.declarations.add_impl(&self.scope.item.path, block);
        }
        self.scope.foreign_path += &format!("{}::", foreign_names::of_impl(block, self.text));
        self.scope.self_type = Some(self_type);
        block.items.iter().for_each(|item| self.visit_impl_item(item));
    }
}

/// For an item that can hold a macro call, and after which another item can stand.
fn end_of_holder(item: &Item) -> Option<usize> {
    let last = match item {
        Item::Macro(syn::ItemMacro { semi_token: Some(end), .. }) => end.span,
        Item::Macro(call) => call.mac.delimiter.span().join(),
        Item::Impl(block) => block.brace_token.span.join(),
        Item::Trait(block) => block.brace_token.span.join(),
        _ => return None,
    };
    Some(last.byte_range().end)
}
