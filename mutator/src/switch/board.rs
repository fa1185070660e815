//! The form that each mutant of a file has in the switchable text.

use std::collections::HashSet;

use model::Operator;

use super::{splice::Layout, writer::choice};
use crate::{CompileTime, SourceFile, Span, mutant::Placement, site::Shape, source::Returns};

/// How much copied text one function can take, beside what its body mutants add.
pub(super) const MAX_COPIED_BYTES: usize = 400_000;
const LONGEST_SWAP: usize = 2_000;

/// How a mutant stands in the switchable text.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Form {
    /// The mutant is skipped, or the text has no mutants.
    Off,
    /// Behind a guard around the edited expression.
    Guard,
    /// In an edited copy of its function's body, which compiles exactly if the plain edit does. In
    /// a macro that has no function, it is a copy of the block or the statement.
    Copy,
    /// One of the values that its constant or static can get when the program starts.
    Value,
    /// In code that never runs. Only a rebuild can judge it, unless the compiler shows here that
    /// it is unviable or changes nothing.
    Probe,
    /// Left out, since the edit does not change the value of its constant.
    SameValue,
    /// Left out, for a rebuild to judge.
    Rebuild,
    /// Left out, since the compiler refused the edit with this message.
    Unviable(String),
}

/// How to turn a mutant on, and where to see whether a test came by.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub site: usize,
    /// What the runtime answers at that site. Never 0, which stands for the original.
    pub choice: usize,
    pub reach: usize,
}

pub struct Switchboard<'a> {
    pub(super) file: &'a SourceFile,
    /// The number of the file's first site among those of all files.
    pub(super) first_site: usize,
    pub(super) forms: Vec<Form>,
    /// Units that failed to compile with any addition at all.
    bare: HashSet<usize>,
    /// Whether the text calls the runtime, or only shows what a build compiles.
    pub(super) calls_runtime: bool,
    /// Whether it also counts steps, and reports what a test reaches.
    pub(super) reports: bool,
    pub(super) layout: Layout,
}

impl<'a> Switchboard<'a> {
    /// With `switched` false, the text has no mutant, but still counts steps and reports calls.
    pub fn new(file: &'a SourceFile, first_site: usize, switched: bool) -> Self {
        let mut board =
            Switchboard { calls_runtime: true, reports: true, first_site, ..Self::survey(file) };
        let mut copied = vec![0; file.units.len()];
        for (index, mutant) in file.mutants.iter().enumerate() {
            if switched && mutant.skip.is_none() {
                board.forms[index] = board.first_form(index, &mut copied[mutant.unit]);
            }
        }
        board.restore_costly_values();
        board
    }

    /// A text that means just what the file does, but shows which mutants a build compiles.
    pub fn survey(file: &'a SourceFile) -> Self {
        Switchboard {
            file,
            first_site: 0,
            forms: vec![Form::Off; file.mutants.len()],
            bare: HashSet::new(),
            calls_runtime: false,
            reports: false,
            layout: Layout::default(),
        }
    }

    /// A text that runs about as fast as a plain edit. It has only these mutants, each in a copy of its
    /// function if it can, and reports nothing.
    pub fn lean(&self, mutants: &[usize]) -> Switchboard<'a> {
        let (first_site, bare) = (self.first_site, self.bare.clone());
        let mut board = Self { calls_runtime: true, first_site, bare, ..Self::survey(self.file) };
        for &index in mutants {
            board.forms[index] = match self.copy_or_rebuild(index) {
                Form::Copy => Form::Copy,
                _ => self.forms[index].clone(),
            };
        }
        board
    }

    pub fn form(&self, mutant: usize) -> &Form {
        &self.forms[mutant]
    }

    /// Takes over what an earlier build found out about a mutant.
    pub fn recall(&mut self, mutant: usize, form: Form) {
        match (&self.forms[mutant], form) {
            (Form::Guard, Form::Copy) => self.forms[mutant] = self.copy_or_rebuild(mutant),
            (Form::Value, Form::Probe) => self.forms[mutant] = Form::Probe,
            (
                Form::Guard | Form::Copy | Form::Value | Form::Probe,
                form @ (Form::Rebuild | Form::SameValue | Form::Unviable(_)),
            ) => self.forms[mutant] = form,
            _ => {}
        }
    }

    /// `None` unless it is enough to turn the mutant on while the tests run.
    pub fn switch(&self, index: usize) -> Option<Switch> {
        if self.file.runs_in_builds() { None } else { self.any_switch(index) }
    }

    /// For a mutant that also has to be on while the compiler expands macros.
    pub fn switch_in_macros(&self, index: usize) -> Option<Switch> {
        if self.file.compile_time == CompileTime::InMacros { self.any_switch(index) } else { None }
    }

    fn any_switch(&self, index: usize) -> Option<Switch> {
        let mutant = &self.file.mutants[index];
        let (site, reach) = match (&self.forms[index], mutant.placement) {
            (Form::Guard, Placement::Guard { slot, .. }) => (slot, slot),
            (Form::Copy, _) => {
                (mutant.region.or(self.file.units[mutant.unit].entry)?, mutant.anchor)
            }
            (Form::Value, _) => {
                let site = self.file.units[mutant.unit].value.as_ref()?.site;
                (site, site)
            }
            _ => return None,
        };
        let choice = choice(index);
        Some(Switch { site: self.first_site + site, choice, reach: self.first_site + reach })
    }

    /// Whether the text shows if a build compiles this unit, and reports calls to it.
    pub fn is_marked(&self, unit: usize) -> bool {
        !self.bare.contains(&unit) && !self.file.units[unit].is_template
    }

    /// Gives `const` back to the functions that `is_needed` names. True if there was one.
    pub fn restore_const(&mut self, is_needed: impl Fn(&str) -> bool) -> bool {
        let mut restored = false;
        for (at, unit) in self.file.units.iter().enumerate() {
            let is_const = unit.function.as_ref().is_some_and(|f| f.const_keyword.is_some());
            let name = unit.name.rsplit("::").next().unwrap_or_default();
            if is_const && unit.entry.is_some() && is_needed(name) {
                restored |= self.strip(at);
            }
        }
        restored
    }

    /// Leaves a unit as the user wrote it. True if it was not already.
    pub fn strip(&mut self, unit: usize) -> bool {
        for index in self.mutants_of(unit) {
            if matches!(self.forms[index], Form::Guard | Form::Copy | Form::Value | Form::Probe) {
                self.forms[index] = Form::Rebuild;
            }
        }
        self.bare.insert(unit)
    }

    pub(super) fn mutants_of(&self, unit: usize) -> impl Iterator<Item = usize> + use<'a> {
        let (mutants, body) = (&self.file.mutants, &self.file.units[unit].body);
        let first_from = |offset| mutants.partition_point(|m| m.edit.span.start < offset);
        (first_from(body.start)..first_from(body.end)).filter(move |&at| mutants[at].unit == unit)
    }

    /// The cheapest form that is true to a mutant. `copied` counts the bytes of its unit's copies.
    fn first_form(&self, index: usize, copied: &mut usize) -> Form {
        let mutant = &self.file.mutants[index];
        let unit = &self.file.units[mutant.unit];
        match mutant.placement {
            Placement::Guard { site, .. }
                if self.can_guard(site)
                    && (!mutant.needs_probe || self.takes_probes(mutant.unit)) =>
            {
                Form::Guard
            }
            Placement::Rebuild if unit.is_template => Form::Rebuild,
            Placement::Rebuild => {
                *copied += unit.body.len();
                let has_body = unit.function.as_ref().is_some_and(|f| f.returns == Returns::Named);
                match *copied <= MAX_COPIED_BYTES && self.can_copy(&unit.body) {
                    true if unit.value.is_some() => Form::Value,
                    true if has_body || unit.is_comparable => Form::Probe,
                    _ => Form::Rebuild,
                }
            }
            _ if *copied > MAX_COPIED_BYTES && mutant.family != Operator::Body => Form::Rebuild,
            _ => {
                *copied += self.copied_span(index).len();
                self.copy_or_rebuild(index)
            }
        }
    }

    fn can_guard(&self, site: usize) -> bool {
        let site = &self.file.sites[site];
        let copied = match site.shape {
            Shape::Swap => site.span.clone(),
            Shape::Link { dot } => dot..site.span.end,
            _ => return true,
        };
        copied.len() <= LONGEST_SWAP && self.can_copy(&copied)
    }

    pub(super) fn copy_or_rebuild(&self, index: usize) -> Form {
        let mutant = &self.file.mutants[index];
        let unit = &self.file.units[mutant.unit];
        let takes_copies = unit.function.as_ref().is_some_and(|f| f.returns != Returns::Opaque);
        let has_place = mutant.region.is_some() || (takes_copies && unit.entry.is_some());
        if has_place && (mutant.family == Operator::Body || self.can_copy(self.copied_span(index)))
        {
            Form::Copy
        } else {
            Form::Rebuild
        }
    }

    fn copied_span(&self, index: usize) -> &'a Span {
        let mutant = &self.file.mutants[index];
        mutant.region.map_or(&self.file.units[mutant.unit].body, |site| &self.file.sites[site].span)
    }

    /// A copy stands on another line than the original, so it must not ask for its place. Each
    /// expansion of a macro includes the copies, so those must not call that macro again.
    pub(super) fn can_copy(&self, span: &Span) -> bool {
        let text = &self.file.text[span.clone()];
        !self.has_recursive_call(span)
            && !["line!", "column!", "Location::caller"].iter().any(|call| text.contains(call))
    }

    fn has_recursive_call(&self, span: &Span) -> bool {
        let calls = &self.file.recursive_calls;
        calls.get(calls.partition_point(|at| *at < span.start)).is_some_and(|at| span.contains(at))
    }

    /// Whether the unit's type is known, so that a probe can check a copy of its body.
    fn takes_probes(&self, unit: usize) -> bool {
        let unit = &self.file.units[unit];
        let has_type = match &unit.function {
            Some(function) => function.returns == Returns::Named || unit.value_type.is_some(),
            None => unit.value_type.is_some(),
        };
        has_type && !self.has_recursive_call(&unit.body)
    }

    /// The guarded mutants of a unit that its probes vouch for.
    pub(super) fn probed_guards(&self, unit: usize) -> Vec<usize> {
        let is_probed =
            |at: &usize| self.forms[*at] == Form::Guard && self.file.mutants[*at].needs_probe;
        self.mutants_of(unit).filter(is_probed).collect()
    }
}
