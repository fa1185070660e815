//! Constants, and other code that the compiler evaluates.

use std::rc::Rc;

use quote::ToTokens;
use syn::{Expr, Type, visit::Visit};

use super::walker::Walker;
use crate::{
    Unit, const_use,
    inference::Clues,
    locals::Locals,
    macros::rules::as_written,
    mutant::Placement,
    syntax::{compact, expr_span, span_of},
};

/// Types whose values the compiler can compare, and that are the same if they are equal.
const EXACT_TYPES: [&str; 14] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "bool",
    "char",
];

impl Walker<'_, '_> {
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
