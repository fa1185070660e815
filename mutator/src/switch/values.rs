//! Constants and statics whose value is chosen when the program starts, so that their mutants need no
//! build of their own.
//!
//! ```text
//! const A: u8 = 1 + 2;   value!{A: u8 = {1 + 2}, if on => {1 - 2}}
//! const B: u8 = A | 8;   value!{B: u8 = {const A: u8 = 1 + 2; A | 8}, if on => {const A: u8 = 1 - 2; A | 8}}
//! ```
//!
//! The compiler still evaluates each value, and refuses any use of such a name in a type, a pattern or
//! another module's constant. The declaration is then restored.

use std::collections::{BTreeSet, HashMap};

use super::{
    board::{Form, MAX_COPIED_BYTES, Switchboard},
    one_line::one_line,
    splice::{Owner, Text},
    writer::{Writer, choice},
};
use crate::{Edit, SourceFile, source::Value};

/// With more, a chain of constants would take text that grows with the cube of its length.
const MOST_USED: usize = 8;

/// One declaration that is replaced.
pub(super) struct Switched {
    unit: usize,
    /// The constants of its module that go into it, and are replaced too.
    used: Vec<usize>,
    /// Its own, and theirs.
    mutants: Vec<usize>,
}

impl Switchboard<'_> {
    /// Gives their declarations back to the values that `is_needed` names, and to the constants that
    /// they use. Gives the names of all that are restored.
    pub fn restore_values(&mut self, is_needed: impl Fn(&str) -> bool) -> Vec<String> {
        let (file, before) = (self.file, self.value_names());
        let is_named = |it: &Switched| value(file, it.unit).is_some_and(|it| is_needed(&it.name));
        self.restore_where(is_named);
        before.difference(&self.value_names()).map(|name| (*name).to_owned()).collect()
    }

    pub(super) fn restore_costly_values(&mut self) {
        let (file, copier) = (self.file, Self::survey(self.file));
        self.restore_where(|Switched { unit, used, mutants }| {
            let bodies = || used.iter().chain([unit]).map(|at| &file.units[*at].body);
            used.len() > MOST_USED
                || bodies().map(|it| it.len()).sum::<usize>() * mutants.len() > MAX_COPIED_BYTES
                || !bodies().all(|it| copier.can_copy(it))
        });
    }

    fn restore_where(&mut self, is_wanted: impl Fn(&Switched) -> bool) {
        for index in self.switched_values().into_iter().filter(is_wanted).flat_map(|it| it.mutants)
        {
            let is_comparable = self.file.units[self.file.mutants[index].unit].is_comparable;
            self.forms[index] = if is_comparable { Form::Probe } else { Form::Rebuild };
        }
    }

    pub(super) fn switched_values(&self) -> Vec<Switched> {
        let file = self.file;
        let mut mutants = HashMap::<usize, Vec<usize>>::new();
        for index in (0..self.forms.len()).filter(|at| self.forms[*at] == Form::Value) {
            mutants.entry(file.mutants[index].unit).or_default().push(index);
        }
        if mutants.is_empty() {
            return Vec::new();
        }
        let values = (0..file.units.len()).filter(|at| self.is_marked(*at));
        let values = Vec::from_iter(values.filter_map(|at| Some((at, value(file, at)?))));
        // Under `cfg`, two modules can have one name. Only the compiler knows which is meant.
        let mut constants = HashMap::<&str, Option<usize>>::new();
        for (at, unit) in file.units.iter().enumerate() {
            let can_be_repeated =
                self.is_marked(at) && value(file, at).is_some_and(|it| it.can_be_repeated);
            let unit = constants.entry(&unit.name).and_modify(|it| *it = None);
            unit.or_insert(can_be_repeated.then_some(at));
        }
        let all_used = |unit: usize| {
            let (mut found, mut waiting) = (BTreeSet::new(), vec![unit]);
            while let Some(next) = waiting.pop() {
                let names = value(file, next).into_iter().flat_map(|it| &it.uses);
                let used = names.filter_map(|name| *constants.get(name.as_str())?);
                waiting.extend(used.filter(|at| *at != unit && found.insert(*at)));
            }
            found
        };
        let switched = |&(unit, _): &(usize, &Value)| {
            let used = all_used(unit);
            let of_all = used.iter().chain([&unit]).filter_map(|at| mutants.get(at));
            let mutants = Vec::from_iter(of_all.flatten().copied());
            if mutants.is_empty() {
                None
            } else {
                Some(Switched { unit, used: Vec::from_iter(used), mutants })
            }
        };
        let mut all = Vec::from_iter(values.iter().filter_map(switched));
        let units = BTreeSet::from_iter(all.iter().map(|it| it.unit));
        all.iter_mut().for_each(|it| it.used.retain(|unit| units.contains(unit)));
        all
    }
}

impl<'a> Switchboard<'a> {
    /// Those whose declarations are replaced.
    fn value_names(&self) -> BTreeSet<&'a str> {
        let all = self.switched_values().into_iter().filter_map(|it| value(self.file, it.unit));
        all.map(|it| it.name.as_str()).collect()
    }
}

impl Writer<'_> {
    /// The original expression stays where it is, with what its unit has added.
    pub(super) fn value(&mut self, Switched { unit, used, mutants }: &Switched) {
        let (file, body) = (self.file, &self.file.units[*unit].body);
        let Some(Value { name, span, visibility, is_constant, site, .. }) = value(file, *unit)
        else {
            return;
        };
        let own = |text: String| (text, Owner::Value(*unit));
        let expression = |at: usize, edit: Option<&Edit>| match (&file.units[at].body, edit) {
            (body, Some(edit)) if body.contains(&edit.span.start) => self.edited(body, edit),
            (body, _) => one_line(&file.text[body.clone()]),
        };
        let declarations = |edit: Option<&Edit>| -> String {
            let declared = |at: &usize| {
                let (name, of_type) = (&value(file, *at)?.name, type_of(file, *at));
                Some(format!("const {name}: {of_type} = {};", expression(*at, edit)))
            };
            used.iter().filter_map(declared).collect()
        };
        let (head, tail) = (span.start..body.start, body.end..span.end);
        let line_breaks =
            |span: &crate::Span| "\n".repeat(file.text[span.clone()].matches('\n').count());
        let opening = format!(
            "{}::value!{{{}, {is_constant}, {} {name}: {} = {{{}{}(",
            self.runtime,
            self.first_site + site,
            one_line(visibility),
            type_of(file, *unit),
            declarations(None),
            line_breaks(&head),
        );
        let mut closing: Text = vec![own(")}".into())];
        for &index in mutants {
            let mutant = &file.mutants[index];
            let site = self.first_site + value(file, mutant.unit).map_or(*site, |it| it.site);
            let edit = Some(&mutant.edit);
            closing.extend([
                own(format!(", {site} {} => ", choice(index))),
                (
                    format!("{{{}({})}}", declarations(edit), expression(*unit, edit)),
                    Owner::Mutant(index),
                ),
            ]);
        }
        closing.push(own(format!("}}{}", line_breaks(&tail))));
        self.out.replace(head, vec![own(opening)]);
        self.out.replace(tail, closing);
    }
}

pub(super) fn value(file: &SourceFile, unit: usize) -> Option<&Value> {
    file.units[unit].value.as_ref()
}

/// A foreign static's references have no lifetime unless it is written.
fn type_of(file: &SourceFile, unit: usize) -> String {
    let written = one_line(file.units[unit].value_type.as_deref().unwrap_or_default());
    if written.contains("fn") || written.contains("Fn") {
        return written;
    }
    written.replace("'_", "'static").replace('&', "&'static ").replace("&'static '", "&'")
}
