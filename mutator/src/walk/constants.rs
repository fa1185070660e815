//! Constants, and other code that the compiler evaluates.

use std::{collections::BTreeSet, rc::Rc};

use quote::ToTokens;
use syn::{Attribute, Expr, Item, StaticMutability, Type, Visibility, visit::Visit};

use super::walker::Walker;
use crate::{
    Unit, attributes, const_use,
    inference::Clues,
    locals::Locals,
    macros::rules::as_written,
    mutant::Placement,
    site::Shape,
    source::Value,
    syntax::{compact, expr_span, span_of},
    tokens::words,
};

/// Types whose values the compiler can compare, and that are the same if they are equal.
const EXACT_TYPES: [&str; 14] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "bool",
    "char",
];

/// The attributes that mean the same on the macro call which takes a declaration's place.
const HARMLESS: [&str; 6] = ["cfg", "doc", "allow", "expect", "deprecated", "rustfmt"];

impl Walker<'_, '_> {
    /// A `const` or a `static` that is an item of its own, and no part of an `impl` or a trait.
    pub(super) fn value(
        &mut self,
        item: &Item,
        (visibility, name): (&Visibility, &syn::Ident),
        of_type: &Type,
        value: &Expr,
    ) {
        let (unit, attributes) = (self.found.file.units.len(), attributes::of_item(item));
        let is_of_a_module = self.scope.unit.is_none() && !self.scope.macros.is_inside;
        let ticks = self.found.file.ticks.len();
        self.typed_constant(name, of_type, value);
        let keyword = match item {
            Item::Const(it) if it.ident != "_" => span_of(&it.const_token),
            Item::Static(it) if matches!(it.mutability, StaticMutability::None) => {
                span_of(&it.static_token)
            }
            _ => return,
        };
        let is_harmless = |attribute: &Attribute| {
            let first = attribute.path().segments.first();
            first.is_some_and(|it| HARMLESS.iter().any(|name| it.ident == name))
        };
        if !is_of_a_module
            || self.scope.item.is_test
            || self.scope.unit != Some(unit)
            || !attributes.iter().all(is_harmless)
            // The call would lose it.
            || attributes::may_have_doctest(attributes)
        {
            return;
        }
        let start = match visibility {
            Visibility::Inherited => keyword.start,
            written => span_of(written).start,
        };
        let uses = BTreeSet::from_iter(words(value));
        let uses = uses.iter().filter(|word| word.starts_with(char::is_uppercase));
        let is_constant = matches!(item, Item::Const(_));
        let can_be_repeated = is_constant
            && attributes::conditions(attributes).next().is_none()
            && (self.found.file.ticks.len(), self.found.file.units.len()) == (ticks, unit + 1);
        self.found.file.units[unit].value = Some(Value {
            name: name.to_string(),
            span: start..span_of(item).end,
            visibility: self.text[start..keyword.start].to_owned(),
            is_constant,
            can_be_repeated,
            uses: uses.map(|word| format!("{}{word}", self.scope.item.path)).collect(),
            site: self.site(expr_span(value), Shape::Entry),
        });
    }

    pub(super) fn typed_constant(&mut self, name: &syn::Ident, of_type: &Type, value: &Expr) {
        self.visit_type(of_type);
        if let Some(outer) = self.scope.unit {
            // A copy of the function brings its own copy of the constant.
            let code = &mut self.scope.code;
            code.anchor = self.found.file.units[outer].entry.or(code.region).unwrap_or(code.anchor);
            return self.evaluated(value);
        }
        let written = &self.text[self.cover(&span_of(of_type))];
        // In a macro, one expansion of a constant can keep its value while another does not.
        let is_comparable =
            self.scope.macros.rule.is_none() && EXACT_TYPES.contains(&compact(of_type).as_str());
        self.scope.foreign_path += &format!("{name}::");
        let unit = self.constant(&name.to_string(), value);
        let unit = &mut self.found.file.units[unit];
        (unit.value_type, unit.is_comparable) = (Some(written.to_owned()), is_comparable);
    }

    /// Visits a value as a unit of its own. Gives the position of that unit.
    pub(super) fn constant(&mut self, name: &str, value: &Expr) -> usize {
        let unit = Unit {
            name: as_written(format!("{}{name}", self.scope.item.path).trim_end_matches("::")),
            body: self.cover(&expr_span(value)),
            ..Unit::default()
        };
        let unit = self.enter_unit(unit, Clues::in_value(value));
        self.scope.code.limit = Some(Placement::Rebuild);
        if !self.scope.macros.is_inside {
            self.scope.locals = Rc::new(Locals::in_value(value));
        }
        self.evaluated(value);
        unit
    }

    /// Visits an expression that the compiler evaluates.
    pub(super) fn evaluated(&mut self, value: &Expr) {
        self.note_evaluated(value);
        self.nested(|walker| {
            if walker.scope.code.limit != Some(Placement::Rebuild) {
                walker.scope.code.limit = Some(Placement::Copy);
            }
            walker.scope.code.is_evaluated = true;
            walker.visit_expr(value);
        });
    }

    /// Notes the functions that the compiler may call for some code, which have to stay `const`.
    pub(super) fn note_evaluated(&mut self, code: &impl ToTokens) {
        const_use::callees(code.to_token_stream(), &mut self.found.const_use.evaluated);
    }
}
