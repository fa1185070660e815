//! The ranges in a pattern that another arm backs up. Its test can move into a match guard, where
//! each alternative stands beside its edits, so that no mutant needs a copy of the whole `match`.

use syn::{
    Expr, Pat, Token,
    visit::{self, Visit},
};

use crate::{
    Span,
    mutant::Placement,
    source::Shape,
    syntax::{expr_span, has_let, span_of},
    walk::Walker,
};

/// For how many of the first arms there is a later one that takes any value.
pub(crate) fn backed_up(arms: &[syn::Arm]) -> usize {
    let takes_all = |arm: &syn::Arm| {
        let is_name = matches!(&arm.pat, Pat::Ident(it) if it.subpat.is_none() && binds(it));
        (is_name || matches!(arm.pat, Pat::Wild(_))) && arm.guard.is_none() && arm.attrs.is_empty()
    };
    arms.iter().position(takes_all).unwrap_or(0)
}

pub(crate) fn before_a_wildcard(
    walker: &mut Walker,
    whole: &Pat,
    guard: Option<&(Token![if], impl std::borrow::Borrow<Expr>)>,
) {
    let tested = match whole {
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => inner,
        _ => whole,
    };
    let mut contents = Contents::default();
    contents.visit_pat(tested);
    let guard = guard.map(|(keyword, test)| (span_of(keyword), test.borrow()));
    if !contents.has_range
        || contents.may_bind
        || guard.as_ref().is_some_and(|(_, test)| has_let(test))
    {
        return walker.visit_pat(whole);
    }
    let (alternatives, bars): (Vec<&Pat>, Vec<Span>) = match tested {
        Pat::Or(or) if or.leading_vert.is_some() => return walker.visit_pat(whole),
        Pat::Or(or) => (
            or.cases.iter().collect(),
            or.cases.pairs().filter_map(|it| it.punct().map(span_of)).collect(),
        ),
        only => (vec![only], Vec::new()),
    };
    let guard = guard.map(|(keyword, test)| keyword.start..expr_span(test).end);
    let site = walker.site(span_of(tested), Shape::Pattern { bars, guard });
    let slots: Vec<usize> =
        alternatives.iter().map(|it| walker.site(span_of(it), Shape::Reserved)).collect();
    for (alternative, slot) in alternatives.into_iter().zip(slots) {
        walker.nested(|walker| {
            walker.scope.limit.get_or_insert(Placement::Guard { site, slot });
            walker.scope.in_pattern = true;
            walker.visit_pat(alternative);
        });
    }
}

/// By convention, a constant or a variant starts with a capital.
fn binds(pattern: &syn::PatIdent) -> bool {
    !pattern.ident.to_string().starts_with(char::is_uppercase)
}

#[derive(Default)]
struct Contents {
    has_range: bool,
    may_bind: bool,
}

impl Visit<'_> for Contents {
    fn visit_pat(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Range(_) => self.has_range = true,
            Pat::Ident(name) => self.may_bind |= binds(name) || name.subpat.is_some(),
            Pat::Macro(_) | Pat::Verbatim(_) => self.may_bind = true,
            _ => visit::visit_pat(self, pattern),
        }
    }
}
