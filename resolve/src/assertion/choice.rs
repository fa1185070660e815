//! The assertions that would tell one mutant apart, on what a probe has shown.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;
use runner::search::messages::*;

use super::{
    comparison::{COLLECT, Comparison, Condition, of_text},
    debug_text::Node,
    expected::{Scope, is_text},
};
use crate::{
    api::{items::Api, paths::Paths, ty::Ty},
    code::{Code, code},
    probe::steps::{Input, Probe},
};

/// No test is suggested whose assertion costs more.
const DEAREST: usize = 28;
/// An address, or a path from the root.
static OF_THIS_MACHINE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"0x[0-9a-f]{11,}|(^|[^\w.])/[\w.-]{3,}/[\w.-]+").ok());

#[derive(Clone)]
pub(crate) struct Assertion {
    pub slot: u32,
    /// A whole statement.
    pub code: Code,
    /// How much a reader would mind it.
    pub cost: usize,
    /// Any other value in its slot breaks it.
    pub is_whole: bool,
    pub today: String,
    /// `None` where the mutant does not get as far.
    pub mutated: Option<String>,
    /// The variant or the field that it is about.
    pub topic: String,
    pub is_of_error: bool,
    /// The getter or the like that it checks. Empty for what the call gives.
    pub part: String,
}

pub(crate) struct Asserter<'a> {
    api: &'a Api,
    public: Paths,
    /// By the paths that the compiler gives them.
    types: HashMap<String, usize>,
}

impl Assertion {
    /// The position of the probe's step that it replaces.
    pub fn step(&self) -> usize {
        (self.slot / ASPECTS) as usize
    }
}

impl<'a> Asserter<'a> {
    pub fn new(api: &'a Api) -> Asserter<'a> {
        let path =
            |module, name| format!("{}::{}", api.crate_of(module).name, api.path_of(module, name));
        let types = api.types.iter().enumerate().map(|(at, it)| (path(it.module, &it.name), at));
        Asserter { api, public: Paths::public(api), types: types.collect() }
    }

    /// The best comes first.
    pub fn all(
        &self,
        probe: &Probe,
        input: &Input,
        today: &[View],
        difference: &Difference,
    ) -> Vec<Assertion> {
        let of_view = |view: &View| {
            let mutated = difference.views.iter().find(|it| it.slot == view.slot);
            if mutated.is_none() && !difference.lost_slots.contains(&view.slot)
                || view.text.len() > LONGEST_VIEW
            {
                return None;
            }
            let shown = probe.shown((view.slot / ASPECTS) as usize)?;
            let mutated = mutated.map(|it| &*it.text);
            let (found, is_of_error) =
                self.compare(probe, &probe.filled(&shown.code, input), view, mutated, today)?;
            let code = found.condition.assertion();
            let is_given = |text: &str| {
                input.iter().any(|it| matches!(it, Value::Text(own) if own.contains(text.trim_start_matches(|it| it != '/'))))
            };
            let is_local = OF_THIS_MACHINE
                .as_ref()?
                .find(&found.today)
                .is_some_and(|it| !is_given(it.as_str()));
            let cost = found.cost
                + 2 * shown.distance
                + (code.text().len() + found.today.len().min(40)) / 45;
            let Comparison { is_whole, today, mutated, topic, .. } = found;
            let is_displayed = view.slot % ASPECTS < VARIANT && view.slot % 2 == DISPLAY;
            let topic = match (topic.is_empty(), is_displayed) {
                (true, true) => if is_of_error { "message" } else { "display" }.into(),
                (true, false) => shown.label.clone(),
                _ => topic,
            };
            let part = shown.label.clone();
            (!is_local && cost <= DEAREST).then_some(Assertion {
                slot: view.slot,
                code,
                cost,
                is_whole,
                today,
                mutated,
                topic,
                is_of_error,
                part,
            })
        };
        let mut all = Vec::from_iter(today.iter().filter_map(of_view));
        all.sort_by_key(|it| it.cost);
        all
    }

    /// Also whether today's value is an error.
    fn compare(
        &self,
        probe: &Probe,
        value: &Code,
        view: &View,
        mutated: Option<&str>,
        all: &[View],
    ) -> Option<(Comparison, bool)> {
        let (aspect, ty) = (view.slot % ASPECTS, self.ty(&view.type_name));
        let beside = |other: u32| all.iter().find(|it| it.slot == view.slot - aspect + other);
        let is_of_error = beside(VARIANT).is_some_and(|it| it.text == "Err");
        let method = |call: &str| code![value.before_a_dot(), call];
        let (value, cost) = match aspect {
            DEBUG | DISPLAY | VARIANT => (value.clone(), 0),
            ITEMS => (method(COLLECT), 0),
            STDOUT => (code!["String::from_utf8_lossy(&", method(".stdout)")], 0),
            STDERR => (code!["String::from_utf8_lossy(&", method(".stderr)")], 2),
            EXIT_CODE => (method(".status.code()"), 1),
            _ if aspect < OF_ERROR => (method(".unwrap()"), 1),
            _ if beside(DEBUG).is_some() => (method(".unwrap_err()"), 1),
            _ => (method(".err().unwrap()"), 2),
        };
        let found = match aspect {
            VARIANT => {
                let condition =
                    Condition::Holds(method(&format!(".is_{}()", view.text.to_lowercase())));
                Comparison::new(condition, if is_of_error { 5 } else { 7 }, &view.text, mutated)
            }
            STDOUT | STDERR => of_text(&value, &view.text, mutated)?,
            EXIT_CODE => Comparison::new(
                Condition::Equal(value, view.text.as_str().into()),
                0,
                &view.text,
                mutated,
            ),
            _ if aspect < VARIANT && aspect % 2 == DISPLAY => {
                let found =
                    of_text(&code![value.before_a_dot(), ".to_string()"], &view.text, mutated);
                found.filter(|_| !is_text(&ty)).map(|it| Comparison { cost: it.cost + 2, ..it })?
            }
            _ => {
                let scope =
                    Scope { api: self.api, paths: &probe.place.paths, public: &self.public };
                scope.compare(
                    &value,
                    &ty,
                    &Node::parse(&view.text),
                    mutated.map(Node::parse).as_ref(),
                )?
            }
        };
        Some((Comparison { cost: found.cost + cost, ..found }, is_of_error))
    }

    /// From what `std::any::type_name` has given.
    fn ty(&self, name: &str) -> Ty {
        const LONGEST: usize = 600;
        Some(name)
            .filter(|it| it.len() <= LONGEST)
            .and_then(|it| syn::parse_str(it).ok())
            .map_or(Ty::Unknown, |it| self.convert(&it))
    }

    fn convert(&self, ty: &syn::Type) -> Ty {
        match ty {
            syn::Type::Reference(it) => Ty::Ref(self.convert(&it.elem).into()),
            syn::Type::Slice(it) => Ty::Slice(self.convert(&it.elem).into()),
            syn::Type::Array(it) => Ty::Array(self.convert(&it.elem).into(), 0),
            syn::Type::Tuple(it) => Ty::Tuple(it.elems.iter().map(|it| self.convert(it)).collect()),
            syn::Type::Path(it) if let Some(last) = it.path.segments.last() => {
                let mut arguments = Vec::new();
                if let syn::PathArguments::AngleBracketed(all) = &last.arguments {
                    let types = all.args.iter().filter_map(|it| {
                        if let syn::GenericArgument::Type(it) = it { Some(it) } else { None }
                    });
                    arguments.extend(types.map(|it| self.convert(it)));
                }
                let path = Vec::from_iter(it.path.segments.iter().map(|it| it.ident.to_string()))
                    .join("::");
                match self.types.get(&path) {
                    Some(at) => Ty::Own(*at, arguments),
                    None => Ty::Other(last.ident.to_string(), arguments),
                }
            }
            _ => Ty::Unknown,
        }
    }
}
