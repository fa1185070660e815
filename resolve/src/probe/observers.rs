//! Adds the steps that show what a call has given and changed.

use super::{
    steps::{Manner, Shown, Step},
    writer::Writer,
};
use crate::{
    api::{
        items::{Function, Receiver, Shape},
        ty::Ty,
    },
    code::{Code, code},
};

/// For one value, with those of its parts.
const MOST_GETTERS: usize = 24;
const COLLECTIONS: [&str; 6] = ["Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet"];

impl<'a> Writer<'a> {
    /// Each is a variable with its type.
    pub fn observe_after(&mut self, result: Option<(&str, &Ty)>, changed: &[(String, &Ty)]) {
        if let Some((name, _)) = result {
            self.show(Code::local(name), Manner::Whole, "", 0);
        }
        for (name, ty) in changed {
            self.observe(name, ty, name, usize::from(result.is_some()));
        }
        let Some((name, ty)) = result else { return };
        match ty.content() {
            Some(content) if content.own().is_some() || self.is_iterator(content) => {
                let like = content.own().map_or("items", |it| &self.api.types[it].name);
                let inner = self.fresh_name(like);
                self.steps.push(Step::Unwrap(name.into(), inner.clone()));
                self.show_parts(&inner, content, 0);
            }
            _ => self.show_parts(name, ty, 0),
        }
    }

    pub fn observe(&mut self, name: &str, ty: &Ty, label: &str, distance: usize) {
        self.show(Code::local(name), Manner::Whole, label, distance);
        self.show_parts(name, ty, distance);
    }

    pub fn show(&mut self, code: Code, manner: Manner, label: &str, distance: usize) {
        self.steps.push(Step::Show(Shown { code, manner, label: label.into(), distance }));
    }

    fn show_parts(&mut self, name: &str, ty: &Ty, distance: usize) {
        let (value, end) = (Code::local(name), self.steps.len() + MOST_GETTERS);
        let direct = self.parts(&value, ty);
        for (code, ty, label) in &direct {
            self.show_part(code, ty, label, distance + 1, end);
        }
        for (outer, ty, _) in Vec::from_iter(direct.iter().filter(|it| !self.is_iterator(&it.1))) {
            for (code, ty, label) in self.parts(outer, ty) {
                self.show_part(&code, &ty, &label, distance + 2, end);
            }
        }
        if self.is_iterator(ty) {
            self.show(value, Manner::Items, "items", distance);
        }
    }

    fn show_part(&mut self, code: &Code, ty: &Ty, label: &str, distance: usize, end: usize) {
        let manner = if self.is_iterator(ty) { Manner::Items } else { Manner::Debug };
        if self.steps.len() < end {
            self.show(code.clone(), manner, label, distance);
        }
    }

    /// What its getters give, and its fields where `Debug` does not name them.
    fn parts(&self, value: &Code, ty: &Ty) -> Vec<(Code, Ty, String)> {
        if COLLECTIONS.iter().any(|it| ty.pointee().is(it)) {
            return vec![(code![value, ".len()"], Ty::named("usize"), "len".into())];
        }
        let Ty::Own(at, arguments) = ty.pointee() else { return Vec::new() };
        let is_getter = |it: &Function| {
            let is_plain = it.receiver == Some(Receiver::Shared)
                && it.parameters.is_empty()
                && it.of_trait.is_none();
            is_plain
                && it.output != Ty::UNIT
                && it.output.own() != Some(*at)
                && !it.is_async
                && it.conditions.is_empty()
        };
        let getters =
            self.api.functions_of(*at).filter(|(at, it)| is_getter(it) && self.may_call(*at));
        let mut all = Vec::from_iter(getters.map(|(_, it)| {
            (code![value, format!(".{}()", it.name)], it.output.clone(), it.name.clone())
        }));
        if let (Shape::Struct(fields), false) =
            (&self.api.types[*at].shape, self.api.types[*at].derives.contains("Debug"))
        {
            let seen = fields.all.iter().filter(|it| {
                self.api.sees(self.paths.from.filter(|_| !self.is_public), it.visibility)
            });
            all.extend(seen.map(|it| {
                (
                    code![value, format!(".{}", it.name)],
                    it.ty.with_arguments(arguments),
                    it.name.clone(),
                )
            }));
        }
        all
    }

    fn is_iterator(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Own(at, _) => self.api.types[*at].implements("Iterator"),
            Ty::Other(name, _) => {
                name.contains("Iter")
                    || ["Chars", "Lines", "Split", "Keys", "Values"].contains(&&**name)
            }
            _ => false,
        }
    }
}
