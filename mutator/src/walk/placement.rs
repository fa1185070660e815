//! How a mutant gets into the one build: what its operator proposed, as far as its place allows.

use super::Walker;
use crate::{
    Edit, Span,
    macros::repetitions::holds,
    mutant::Placement,
    source::{Shape, Site},
    syntax::block_span,
};

impl Walker<'_, '_> {
    /// `needs_copy` is for an edit that no guard would be true to.
    pub(super) fn place(&self, proposed: Placement, needs_copy: bool) -> Placement {
        let placement = match (proposed, self.scope.limit) {
            (Placement::Rebuild, _) | (_, Some(Placement::Rebuild)) => Placement::Rebuild,
            _ if needs_copy => Placement::Copy,
            (Placement::Copy, _) if !self.scope.in_pattern => Placement::Copy,
            (_, limit) => limit.unwrap_or(proposed),
        };
        match placement {
            Placement::Guard { site, .. } if !self.can_guard(&self.found.file.sites[site]) => {
                Placement::Copy
            }
            other => other,
        }
    }

    fn can_guard(&self, Site { span, shape, .. }: &Site) -> bool {
        let Some(rule) = &self.scope.rule else { return true };
        let operators = match shape {
            Shape::Chain { operators } | Shape::Logic { operators } => Some(&operators[..]),
            Shape::Pattern { bars, .. } => Some(&bars[..]),
            Shape::Comparison { operator } => Some(std::slice::from_ref(operator)),
            Shape::Unary => Some(&[][..]),
            _ => None,
        };
        let has_cut_guard =
            matches!(shape, Shape::Pattern { guard: Some(it), .. } if !rule.allow_wrapping(it));
        rule.allow_wrapping(span)
            && operators.is_none_or(|it| rule.allow_splitting(span, it))
            && !has_cut_guard
    }

    pub(super) fn can_wrap(&self, span: &Span) -> bool {
        self.scope.rule.as_ref().is_none_or(|rule| rule.allow_wrapping(span))
    }

    /// Widened until text can go around it.
    pub(super) fn cover(&self, span: &Span) -> Span {
        self.scope.rule.as_ref().map_or(span.clone(), |rule| rule.cover(span))
    }

    /// `None` for an edit that would break a repetition.
    pub(super) fn fit(&self, edit: Edit) -> Option<Edit> {
        match &self.scope.rule {
            Some(rule) => rule.fit(edit),
            None => Some(edit),
        }
    }

    pub(super) fn region_around(&self, edited: &Span) -> Option<usize> {
        self.scope.region.filter(|site| holds(&self.found.file.sites[*site].span, edited))
    }

    /// False for a `$block`.
    pub(super) fn has_braces(&self, block: &syn::Block) -> bool {
        self.text[block_span(block).start..].starts_with('{')
    }
}
