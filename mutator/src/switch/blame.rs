//! From the compiler's errors in the switchable text to the mutants that must leave it.
//!
//! Only an error in a mutant's own code makes it unviable. In any doubt it moves one step towards
//! the plain edit, from guard to copy to rebuild, which can cost time but never a verdict.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    board::{Form, MAX_COPIED_BYTES, Switchboard},
    splice::Owner,
    values::value,
};
use crate::{Span, Unit, mutant::Placement, site::Shape, source::Returns, words::is_in_word};

/// One error, with its spans in one file's switchable text.
#[derive(Debug, Default)]
pub struct CompileError {
    pub code: Option<String>,
    pub message: String,
    pub primary: Vec<Span>,
    pub secondary: Vec<Span>,
}

/// What a place in the switchable text belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Holder {
    /// It is a mutant's own code.
    pub is_mutant: bool,
    /// It is no text of the user's.
    pub is_added: bool,
    /// The unit, if that is in a macro and has had anything added.
    pub macro_unit: Option<usize>,
}

/// An operator or a method that the types do not have.
const NO_SUCH_OPERATION: [&str; 6] = ["E0061", "E0277", "E0368", "E0369", "E0599", "E0600"];
const EMPTY_RANGE: [&str; 2] = ["E0030", "E0579"];
/// A value does not outlive the match arm that a region's copy stands in.
const DROPPED_EARLY: [&str; 3] = ["E0515", "E0597", "E0716"];
const NEEDS_CONST: &str = "E0015";
/// An item that exists twice, as one inside a copied body does.
const DEFINED_TWICE: [&str; 6] = ["E0034", "E0119", "E0283", "E0428", "E0592", "E0659"];
/// A constant within another names the outer one's `Self` or type parameters.
const OUTER_PARAMETER: &str = "E0401";
/// A wrapper hides the return type from the body within it.
const NEEDS_A_TYPE: [&str; 3] = ["E0282", "E0284", "E0790"];
const EVALUATION_FAILED: &str = "E0080";
const MISMATCHED_TYPES: &str = "E0308";

impl Switchboard<'_> {
    pub fn holder(&self, span: &Span) -> Holder {
        let owner = self.layout.locate(span.start).owner;
        let is_changed = |unit: &usize| self.file.units[*unit].is_macro && self.is_marked(*unit);
        Holder {
            is_mutant: matches!(owner, Some(Owner::Mutant(_) | Owner::Sameness(_))),
            is_added: owner.is_some(),
            macro_unit: self.unit_at(span).filter(is_changed),
        }
    }

    /// The name of the constant or static that has this place, unless it is a mutant's.
    pub fn value_at(&self, span: &Span) -> Option<&str> {
        let place = self.layout.locate(span.start);
        if matches!(place.owner, Some(Owner::Mutant(_) | Owner::Sameness(_))) {
            return None;
        }
        value(self.file, self.unit_at(span)?).map(|it| it.name.as_str())
    }

    /// Withdraws what the errors of one compilation point at. True if the text has changed.
    pub fn blame(&mut self, errors: &[CompileError]) -> bool {
        let mut unviable = BTreeMap::new();
        let (mut doubted, mut same) = (BTreeSet::new(), BTreeSet::new());
        let mut unexplained: BTreeMap<usize, Vec<&CompileError>> = BTreeMap::new();
        let mut stripped = BTreeSet::new();
        for error in errors {
            let owner = |span: &Span| self.layout.locate(span.start).owner;
            let in_mutant = |span: &Span| match owner(span) {
                Some(Owner::Mutant(index)) => Some((index, span.clone())),
                _ => None,
            };
            let holder = error.primary.first().map(|span| self.holder(span));
            if let Some(Holder { is_mutant: false, is_added: true, macro_unit: Some(unit) }) =
                holder
                && error.code.as_deref() == Some(NEEDS_CONST)
            {
                // The macro is expanded in a constant, where nothing can call the runtime.
                stripped.insert(unit);
            } else if let Some(Owner::Sameness(index)) = error.primary.iter().find_map(owner) {
                let has_run = error.code.as_deref() == Some(EVALUATION_FAILED);
                if has_run {
                    same.insert(index);
                } else {
                    doubted.insert(index);
                }
            } else if let Some((index, span)) = error.primary.iter().find_map(in_mutant) {
                if self.is_shared(index, error, errors) {
                    continue;
                } else if self.is_own_fault(index, &span, error) {
                    unviable.entry(index).or_insert_with(|| error.message.clone());
                } else {
                    doubted.insert(index);
                }
            } else if let Some(Owner::Probe(unit)) = error.primary.iter().find_map(owner) {
                // A probe drops several pieces of code at once, so it cannot tell which is missed.
                doubted.extend(self.probed_guards(unit));
            } else if let Some((index, _)) = error.secondary.iter().find_map(in_mutant) {
                doubted.insert(index);
            } else if let Some(Owner::Site(site)) = error.primary.iter().find_map(owner) {
                let unit = self.file.sites[site].unit;
                let is_copied_here = |at: &usize| {
                    self.forms[*at] == Form::Copy && self.file.mutants[*at].region == Some(site)
                };
                doubted.extend(self.guarded_by(unit, |at| at == site));
                doubted.extend(self.mutants_of(unit).filter(is_copied_here));
            } else if let Some(unit) =
                error.primary.iter().chain(&error.secondary).find_map(|s| self.unit_at(s))
            {
                unexplained.entry(unit).or_default().push(error);
            } else {
                // A macro may complain of its input as a whole.
                stripped.extend(error.primary.iter().flat_map(|span| self.macro_units_in(span)));
            }
        }
        // An error with no owner may only follow from one that has.
        for index in unviable.keys().chain(&doubted) {
            unexplained.remove(&self.file.mutants[*index].unit);
        }
        // An error in types hides those of the borrow checker, which would cost two more rounds.
        let faulty = unviable.keys().chain(&doubted).map(|index| self.file.mutants[*index].unit);
        let faulty: BTreeSet<usize> = faulty.chain(unexplained.keys().copied()).collect();
        let hidden = faulty.into_iter().flat_map(|unit| self.guards_that_change_moves(unit));
        let hidden: Vec<usize> = hidden.filter(|index| !unviable.contains_key(index)).collect();
        let mut changed = !unviable.is_empty() || !same.is_empty();
        same.into_iter().for_each(|index| self.forms[index] = Form::SameValue);
        for (unit, errors) in unexplained {
            let suspects = self.suspects(unit, &errors);
            if suspects.is_empty() {
                changed |= self.strip(unit);
            }
            doubted.extend(suspects);
        }
        doubted.extend(hidden);
        for (index, message) in unviable.into_iter().filter(|(index, _)| !doubted.contains(index)) {
            self.forms[index] = Form::Unviable(message);
        }
        for &index in &doubted {
            let is_guard = self.forms[index] == Form::Guard;
            self.forms[index] = if is_guard { self.copy_or_rebuild(index) } else { Form::Rebuild };
        }
        stripped.into_iter().for_each(|unit| changed |= self.strip(unit));
        changed || !doubted.is_empty()
    }

    /// Whether the user's own text has a copy's error too. Until that is gone, it is no mutant's.
    fn is_shared(&self, index: usize, error: &CompileError, all: &[CompileError]) -> bool {
        let unit = Some(self.file.mutants[index].unit);
        let is_original = |span: &Span| !self.holder(span).is_added && self.unit_at(span) == unit;
        let mut alike =
            all.iter().filter(|it| (&it.code, &it.message) == (&error.code, &error.message));
        self.forms[index] == Form::Copy
            && alike.any(|it| it.primary.first().is_some_and(is_original))
    }

    fn is_own_fault(&self, index: usize, span: &Span, error: &CompileError) -> bool {
        // A macro's complaint about the shape of its input has no code.
        let Some(code) = error.code.as_deref() else { return false };
        let function = &self.file.units[self.file.mutants[index].unit].function;
        let is_wrapped = function.as_ref().is_some_and(|f| f.returns != Returns::Named);
        if self.forms[index] == Form::Copy && is_wrapped && NEEDS_A_TYPE.contains(&code) {
            return false;
        }
        let is_region =
            self.forms[index] == Form::Copy && self.file.mutants[index].region.is_some();
        // Among the arms of a `match`, a copy needs the original's type, which the plain edit may not.
        if is_region && (DROPPED_EARLY.contains(&code) || error.message.contains("`match` arms")) {
            return false;
        }
        if matches!(self.forms[index], Form::Copy | Form::Value | Form::Probe) {
            return !DEFINED_TWICE.contains(&code) && code != OUTER_PARAMETER;
        }
        // A mismatch of the whole arm may only be one with the original's type.
        let is_whole_arm = self.layout.locate(span.start).piece == *span;
        NO_SUCH_OPERATION.contains(&code)
            || EMPTY_RANGE.contains(&code)
            || (code == MISMATCHED_TYPES && !is_whole_arm)
    }

    /// The mutants most likely to have caused errors in the user's own text: those whose guards
    /// the errors touch or that change the flow; else all of the unit's guards; else its copies.
    fn suspects(&self, unit: usize, errors: &[&CompileError]) -> Vec<usize> {
        let spans = errors.iter().flat_map(|error| error.primary.iter().chain(&error.secondary));
        let source = |offset: usize| self.layout.locate(offset).source;
        let spans: Vec<Span> = spans.map(|span| source(span.start)..source(span.end)).collect();
        let sites = &self.file.sites;
        let near = self.guarded_by(unit, |at| {
            let site = &sites[at];
            let touches = |span: &Span| span.start <= site.span.end && site.span.start <= span.end;
            let jumps = matches!(site.shape, Shape::Statement { jumps: true });
            jumps || spans.iter().any(touches)
        });
        let in_form = |form: Form| -> Vec<usize> {
            self.mutants_of(unit).filter(|&index| self.forms[index] == form).collect()
        };
        [near, in_form(Form::Guard), in_form(Form::Copy), in_form(Form::Probe)]
            .into_iter()
            .find(|s| !s.is_empty())
            .unwrap_or_default()
    }

    /// The guards that skip a jump, or an assignment that may give a moved variable a value again.
    /// Those that cannot be copied are left out, so this sends no mutant to a rebuild.
    fn guards_that_change_moves(&self, unit: usize) -> Vec<usize> {
        let mut guarded = self.guarded_by(unit, |at| {
            let site = &self.file.sites[at];
            let target = self.file.text[site.span.clone()].split_once('=').map(|(left, _)| left);
            let is_variable = |text: &str| text.chars().all(is_in_word);
            matches!(site.shape, Shape::Statement { jumps }
                if jumps || target.is_some_and(|it| is_variable(it.trim())))
        });
        guarded.retain(|index| self.copy_or_rebuild(*index) == Form::Copy);
        guarded.truncate(MAX_COPIED_BYTES / 4 / self.file.units[unit].body.len().max(1));
        guarded
    }

    fn guarded_by(&self, unit: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let is_guarded = |index: &usize| match self.file.mutants[*index].placement {
            Placement::Guard { site, .. } => self.forms[*index] == Form::Guard && is_wanted(site),
            _ => false,
        };
        self.mutants_of(unit).filter(is_guarded).collect()
    }

    fn macro_units_in(&self, span: &Span) -> Vec<usize> {
        let source = self.layout.locate(span.start).source..self.layout.locate(span.end).source;
        let is_in = |unit: &Unit| unit.is_macro && source.contains(&unit.body.start);
        (0..self.file.units.len()).filter(|at| is_in(&self.file.units[*at])).collect()
    }

    /// The innermost unit whose body or signature holds a span.
    fn unit_at(&self, span: &Span) -> Option<usize> {
        let place = self.layout.locate(span.start);
        match place.owner {
            Some(Owner::Unit(unit) | Owner::Probe(unit) | Owner::Value(unit)) => return Some(unit),
            Some(Owner::Site(site)) => return Some(self.file.sites[site].unit),
            Some(Owner::Mutant(at) | Owner::Sameness(at)) => {
                return Some(self.file.mutants[at].unit);
            }
            None => {}
        }
        let units = &self.file.units;
        let signature_of = |unit: &Unit| {
            let between = self.file.text.get(place.source..unit.body.start);
            let has_signature = unit.function.is_some() || !unit.is_macro;
            has_signature && between.is_some_and(|text| !text.contains(['{', '}']))
        };
        let inside = units.iter().rposition(|unit| unit.body.contains(&place.source));
        inside.or_else(|| units.iter().position(signature_of))
    }
}
