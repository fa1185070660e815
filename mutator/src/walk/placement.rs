//! Where the switchable text can add code: guards, copies, anchors and the counting of steps.

use syn::Block;

use super::walker::Walker;
use crate::{
    Span,
    mutant::Placement,
    site::{Shape, Site, Tick},
    span::holds,
    syntax::block_span,
};

impl Walker<'_, '_> {
    /// What its operator wanted for a mutant, as far as its place allows. `needs_copy` is for an
    /// edit that no guard would be true to.
    pub(super) fn place(&self, wanted: Placement, needs_copy: bool) -> Placement {
        let placement = match self.scope.code.limit {
            Some(Placement::Rebuild) => Placement::Rebuild,
            _ if needs_copy || wanted == Placement::Copy => Placement::Copy,
            limit => limit.unwrap_or(wanted),
        };
        match placement {
            Placement::Guard { site, .. } if !self.can_guard(&self.found.file.sites[site]) => {
                Placement::Copy
            }
            other => other,
        }
    }

    /// Gives the mutants in the rest of this scope copies, where they would get guards.
    pub(super) fn allow_no_guards(&mut self) {
        self.scope.code.limit.get_or_insert(Placement::Copy);
    }

    fn can_guard(&self, Site { span, shape, .. }: &Site) -> bool {
        let Some(rule) = &self.scope.macros.rule else { return true };
        let operators = match shape {
            Shape::Chain { operators } | Shape::Logic { operators } => Some(&operators[..]),
            Shape::Pattern { bars, .. } => Some(&bars[..]),
            Shape::Comparison { operator } => Some(std::slice::from_ref(operator)),
            Shape::Link { .. } => return false,
            Shape::Unary | Shape::Try => Some(&[][..]),
            _ => None,
        };
        let has_cut_guard =
            matches!(shape, Shape::Pattern { guard: Some(it), .. } if !rule.allow_wrapping(it));
        rule.allow_wrapping(span)
            && operators.is_none_or(|it| rule.allow_splitting(span, it))
            && !has_cut_guard
    }

    pub(super) fn can_wrap(&self, span: &Span) -> bool {
        self.scope.macros.rule.as_ref().is_none_or(|rule| rule.allow_wrapping(span))
    }

    /// The span, widened until text can go around it.
    pub(super) fn cover(&self, span: &Span) -> Span {
        self.scope.macros.rule.as_ref().map_or(span.clone(), |rule| rule.cover(span))
    }

    pub(super) fn region_around(&self, edited: &Span) -> Option<usize> {
        let site = self.scope.code.region?;
        if holds(&self.found.file.sites[site].span, edited) { Some(site) } else { None }
    }

    /// False for a `$block`.
    pub(super) fn has_braces(&self, block: &Block) -> bool {
        self.text[block_span(block).start..].starts_with('{')
    }

    /// Whether an inner attribute follows, which no statement can stand before.
    pub(super) fn has_inner_attribute_at(&self, offset: usize) -> bool {
        self.text[offset..].trim_start().starts_with("#!")
    }

    pub(super) fn tick_before(&mut self, block: &Block) {
        let inside = block_span(block).start + 1;
        if self.has_braces(block) && !self.has_inner_attribute_at(inside) {
            self.tick(inside..inside);
        }
    }

    pub(super) fn tick(&mut self, span: Span) {
        if let Some(unit) = self.scope.unit
            && self.scope.code.limit.is_none()
            && (span.is_empty() || self.can_wrap(&span))
        {
            self.found.file.ticks.push(Tick { unit, span });
        }
    }

    /// Makes this the place that tells whether a test reaches the copied mutants within `span`.
    pub(super) fn anchor(&mut self, span: Span, shape: Shape) {
        if self.scope.code.limit.is_none()
            && !self.scope.item.is_test
            && self.scope.unit.is_some()
            && self.can_wrap(&span)
        {
            self.scope.code.anchor = self.site(span, shape);
        }
    }
}
