//! The arms of a `match`, and patterns.

use std::rc::Rc;

use syn::{
    Arm, Expr, Lit, Pat, Token,
    visit::{self, Visit},
};

use super::walker::Walker;
use crate::{
    Span,
    filters::branches::SkippedBranch,
    mutant::Placement,
    operators::{ConditionOf, EarlierArms, Node},
    overlap::are_disjoint,
    site::Shape,
    syntax::{alternatives, binds, expr_span, has_let, is_wildcard, span_of},
};

/// The `if` of an arm or of `matches!`, and its condition.
type MatchGuard<'e> = Option<(&'e Token![if], &'e Expr)>;

impl Walker<'_, '_> {
    pub(super) fn match_expression(&mut self, choice: &syn::ExprMatch) {
        self.visit_expr(&choice.expr);
        let arms = &choice.arms;
        let wildcard = arms.iter().position(is_wildcard).unwrap_or(0);
        let catch_all = arms.iter().position(takes_any_value).unwrap_or(0);
        let mut earlier = EarlierArms::default();
        let open = Vec::from_iter((0..arms.len()).filter(|at| takes_any_text(&arms[*at])));
        let skipped = SkippedBranch::of_arms(arms, self.reader());
        for (at, (arm, skipped)) in arms.iter().zip(skipped).enumerate() {
            let visit = |walker: &mut Self| {
                walker.scope.code.skipped_branches.extend(skipped.map(Rc::new));
                walker.scope.code.statement = Some(span_of(&arm.fat_arrow_token).start);
                if at < wildcard {
                    walker.offer(Node::ArmBeforeWildcard { arm, next: &arms[at + 1] });
                }
                let mut later = open.iter().rev().take_while(|it| **it > at);
                let is_needed_whole = Contents::of(&arm.pat).has_edits
                    && later.all(|it| are_disjoint(&arm.pat, &arms[*it].pat));
                walker.arm(arm, at < catch_all, is_needed_whole && arm.guard.is_none(), &earlier);
            };
            self.attributed(&arm.attrs, || span_of(arm), visit);
            earlier.add(arm);
        }
    }

    fn arm(&mut self, arm: &Arm, has_fallback: bool, is_needed_whole: bool, earlier: &EarlierArms) {
        let guard = arm.guard.as_ref().map(|(keyword, test)| (keyword, &**test));
        self.scope.code.is_needed_whole = is_needed_whole;
        if has_fallback {
            self.pattern_with_fallback(&arm.pat, guard, earlier);
        } else {
            self.pattern(&arm.pat, earlier);
        }
        self.scope.code.is_needed_whole = false;
        if let Some((_, test)) = guard {
            self.condition(test, ConditionOf::MatchGuard);
        }
        let span = expr_span(&arm.body);
        let ending = self.endings.get(&span_of(&arm.fat_arrow_token).start).copied();
        self.anchor(span, Shape::BeforeValue);
        self.nested(|walker| {
            walker.filter_call(&arm.body);
            walker.offer(Node::Value { value: &arm.body, ending });
        });
        self.visit_expr(&arm.body);
    }

    pub(super) fn pattern(&mut self, pattern: &Pat, earlier: &EarlierArms) {
        for alternative in alternatives(pattern) {
            match alternative {
                Pat::Range(range) => self.offer(Node::RangePattern { range, earlier }),
                Pat::Lit(literal) => self.offer(Node::LiteralPattern(&literal.lit)),
                Pat::Const(_) | Pat::Macro(_) => {}
                other => visit::visit_pat(self, other),
            }
        }
    }

    /// A pattern after which a later arm takes any value. Its test can move into a match guard,
    /// where each alternative stands beside its edits, so no mutant needs a copy of the function.
    pub(super) fn pattern_with_fallback(
        &mut self,
        whole: &Pat,
        guard: MatchGuard,
        earlier: &EarlierArms,
    ) {
        let tested = match whole {
            Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => inner,
            _ => whole,
        };
        let contents = Contents::of(tested);
        if !contents.has_edits || contents.may_bind || guard.is_some_and(|(_, it)| has_let(it)) {
            return self.pattern(whole, earlier);
        }
        let (cases, bars): (Vec<&Pat>, Vec<Span>) = match tested {
            Pat::Or(or) if or.leading_vert.is_some() => return self.pattern(whole, earlier),
            Pat::Or(or) => (
                or.cases.iter().collect(),
                or.cases.pairs().filter_map(|it| it.punct().map(span_of)).collect(),
            ),
            only => (vec![only], Vec::new()),
        };
        let guard = guard.map(|(keyword, test)| span_of(keyword).start..expr_span(test).end);
        let site = self.site(span_of(tested), Shape::Pattern { bars, guard });
        let slots = Vec::from_iter(cases.iter().map(|it| self.site(span_of(it), Shape::Reserved)));
        for (case, slot) in cases.into_iter().zip(slots) {
            self.nested(|walker| {
                walker.scope.code.limit.get_or_insert(Placement::Guard { site, slot });
                walker.pattern(case, earlier);
            });
        }
    }
}

fn takes_any_value(arm: &Arm) -> bool {
    let is_name = matches!(&arm.pat, Pat::Ident(it) if it.subpat.is_none() && binds(it));
    (is_name || matches!(arm.pat, Pat::Wild(_))) && arm.guard.is_none() && arm.attrs.is_empty()
}

fn takes_any_text(arm: &Arm) -> bool {
    arm.guard.is_none() && alternatives(&arm.pat).into_iter().any(|it| !Contents::of(it).has_edits)
}

#[derive(Default)]
struct Contents {
    has_edits: bool,
    may_bind: bool,
}

impl Contents {
    fn of(pattern: &Pat) -> Contents {
        let mut contents = Contents::default();
        contents.visit_pat(pattern);
        contents
    }
}

impl Visit<'_> for Contents {
    fn visit_pat(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Range(_) => self.has_edits = true,
            Pat::Lit(syn::ExprLit { lit, .. }) => {
                self.has_edits |=
                    matches!(lit, Lit::Str(_) | Lit::ByteStr(_) | Lit::Char(_) | Lit::Byte(_));
            }
            Pat::Ident(name) => self.may_bind |= binds(name) || name.subpat.is_some(),
            Pat::Macro(_) | Pat::Verbatim(_) => self.may_bind = true,
            _ => visit::visit_pat(self, pattern),
        }
    }
}
