//! From the operators' proposals to mutants.

use std::{
    collections::HashMap,
    mem::{Discriminant, discriminant},
    rc::Rc,
    sync::Arc,
};

use model::{Marks, Names, Operator};

use super::{scope::Scope, walker::Walker};
use crate::{
    Change, Edit, Mutant, RootKind, Skip, Span,
    identity::{digest, essence},
    inference::Typing,
    macros::rules::as_written,
    mutant::Placement,
    operators::{Context, Guard, Node, OPERATORS, Proposal},
    shape::Draft,
    site::{Presence, Shape},
};

/// The sites of the guards that have been proposed for one node.
type Sites = HashMap<(Span, Discriminant<Shape>), usize>;

impl Walker<'_, '_> {
    /// Offers a node to every operator, and adds the mutants that come of it.
    pub(super) fn offer(&mut self, node: Node) {
        let Some(unit) = self.scope.unit else { return };
        if self.scope.item.is_test {
            return;
        }
        let context = Context {
            text: self.text,
            locals: &self.scope.locals,
            self_type: self.scope.self_type.as_deref(),
            in_closure: !self.scope.code.captures.is_empty(),
            is_borrowed: self.scope.code.is_borrowed,
            is_needed_whole: self.scope.code.is_needed_whole,
            reader: self.reader(),
        };
        let proposals =
            Vec::from_iter(OPERATORS.iter().flat_map(|propose| propose(node, &context)));
        let mut sites = Sites::new();
        let mut drafts = HashMap::new();
        for proposal in &proposals {
            let Proposal { operator, spelling, .. } = proposal;
            let draft = drafts.entry(Rc::as_ptr(&spelling.code)).or_insert_with(|| {
                let Scope { self_type, locals, .. } = &self.scope;
                Arc::new(Draft::new(
                    *operator,
                    &spelling.code,
                    self_type.as_deref(),
                    &locals.variables,
                ))
            });
            let wanted = match (&proposal.guard, self.scope.code.limit) {
                (Some(guard), _) => self.behind(guard, &proposal.edit, &mut sites),
                // This guard holds whole copies of the pattern, and so can hold any edit of it.
                (None, Some(guard))
                    if matches!(node, Node::RangePattern { .. } | Node::LiteralPattern(_)) =>
                {
                    guard
                }
                (None, _) => Placement::Copy,
            };
            let change = proposal.change.clone().map_site(|guard| self.site_of(&guard, &mut sites));
            let skip = self.skip_of(node, proposal);
            self.add_mutant(unit, proposal, draft, (wanted, change), skip);
        }
    }

    fn skip_of(&mut self, node: Node, proposal: &Proposal) -> Option<Skip> {
        let excluded = self.exclusion_of(node, proposal);
        let Scope { item, code, .. } = &self.scope;
        let mut skips = item.skips.iter();
        let of_scope = skips.find(|(only, _)| only.is_none_or(|only| only == proposal.operator));
        let of_branch = code.skipped_branches.iter().find_map(|it| it.skip_of(&proposal.edit.span));
        of_scope
            .map(|(_, skip)| skip)
            .or(of_branch)
            .or(proposal.skip.as_ref())
            .cloned()
            .or(excluded)
    }

    fn site_of(&mut self, guard: &Guard, sites: &mut Sites) -> usize {
        let key = (guard.span.clone(), discriminant(&*guard.shape));
        *sites.entry(key).or_insert_with(|| self.site(guard.span.clone(), (*guard.shape).clone()))
    }

    fn behind(&mut self, guard: &Guard, edit: &Edit, sites: &mut Sites) -> Placement {
        let site = self.site_of(guard, sites);
        match &*guard.shape {
            Shape::Logic { operators } => {
                let nth = operators.partition_point(|operator| operator.end < edit.span.end);
                Placement::Guard { site, slot: site + 1 + nth }
            }
            _ => Placement::at(site),
        }
    }

    fn add_mutant(
        &mut self,
        unit: usize,
        proposal: &Proposal,
        draft: &Arc<Draft>,
        (wanted, change): (Placement, Change),
        skip: Option<Skip>,
    ) {
        let Proposal { operator, spelling, .. } = proposal;
        let Some(edit) = self.as_made_here(&proposal.edit) else { return };
        let presence = self.presence(unit);
        let code = &self.scope.code;

        let lost =
            if proposal.drops_code { code.clues.lost_with(&edit.span) } else { Typing::Settled };
        let recaptured = code.captures.iter().find(|it| it.are_changed_by(&edit));
        let is_widened = edit.span != proposal.edit.span && *operator != Operator::Deletion;
        let needs_copy = recaptured.is_some() || is_widened || lost == Typing::Open;
        let is_as_proposed =
            recaptured.is_none() && !matches!(code.limit, Some(Placement::Guard { .. }));

        let file = &self.found.file;
        let program = match &self.module.root.kind {
            RootKind::Program(name) => name,
            _ => "",
        };
        let (name, new_text) = (operator.name(), essence(*operator, &edit.replacement));
        let id = digest(&[
            &file.package,
            program,
            &file.units[unit].name,
            name,
            &spelling.exact,
            new_text,
        ]);
        let mutant = Mutant {
            id,
            fingerprint: digest(&[name, &spelling.nameless, new_text]),
            shape: draft.shape(*operator, new_text),
            names: Names::default(),
            draft: Some(draft.clone()),
            family: *operator,
            description: as_written(&proposal.description),
            unit,
            skip,
            change: if is_as_proposed { change } else { Change::Unknown },
            statement: code.statement.unwrap_or(file.units[unit].body.start),
            branch: code.branch,
            marks: Marks { in_macro: self.scope.macros.is_inside, ..proposal.marks },
            placement: self.place(wanted, needs_copy),
            needs_probe: lost == Typing::Inferred || proposal.may_lose_type,
            region: self.region_around(&edit.span),
            anchor: recaptured.map_or(code.anchor, |captures| captures.anchor),
            presence,
            needs_default: proposal.needs_default.clone(),
            repeats_derived: proposal.repeats_derived,
            edit,
        };
        self.found.file.mutants.push(mutant);
    }

    /// The edit as the file's text needs it. `None` if it would break a repetition.
    fn as_made_here(&self, proposed: &Edit) -> Option<Edit> {
        let mut edit = Edit::new(proposed.span.clone(), as_written(&proposed.replacement));
        if let Some(rule) = &self.scope.macros.rule {
            edit = rule.fit(edit)?;
        }
        // In `if(a)` and `in-1..`, only the old text separates the keyword from what follows.
        if self.text[..edit.span.start].ends_with(char::is_alphanumeric)
            && edit.replacement.starts_with(char::is_alphanumeric)
        {
            edit.replacement.insert(0, ' ');
        }
        Some(edit)
    }

    /// The position of the mark that shows whether a build compiles this point.
    fn presence(&mut self, unit: usize) -> usize {
        let Scope { item, macros, code, .. } = &self.scope;
        let (conditions, outside) = match &macros.holder {
            Some((end, conditions)) if code.marks_outside => (conditions.clone(), Some(*end)),
            _ => (code.conditions.clone(), None),
        };
        let presence =
            Presence { unit, conditions, beyond_tests: item.beyond_tests.clone(), outside };
        *self.presences.entry(presence.clone()).or_insert_with(|| {
            self.found.file.presences.push(presence);
            self.found.file.presences.len() - 1
        })
    }
}
