//! A probe that is being written.

use std::collections::{BTreeSet, HashMap};

use heck::ToSnakeCase;

use super::{
    places::Place,
    steps::{Origin, Probe, Step},
};
use crate::{
    api::{
        items::{Api, Def, Frame},
        paths::Paths,
        ty::Ty,
    },
    code::{Code, Piece, code},
    hole::{Hole, Kind},
};

/// Bounds the search for values, which can go round among types that hold each other.
const MOST_ATTEMPTS: usize = 600;

/// What all probes are written from.
pub(super) struct Sources<'a> {
    pub api: &'a Api,
    pub public: Paths,
    /// By type, the functions that give one.
    pub makers: HashMap<usize, Vec<usize>>,
}

pub(super) struct Writer<'a> {
    pub api: &'a Api,
    pub sources: &'a Sources<'a>,
    pub paths: &'a Paths,
    pub place: &'a Place,
    pub steps: Vec<Step>,
    pub holes: Vec<Hole>,
    pub imports: BTreeSet<String>,
    /// It may call only what is public, and the tests' own helpers.
    pub is_public: bool,
    pub is_async: bool,
    /// The types whose values are being written, the outermost first.
    pub within: Vec<usize>,
    pub attempts_left: usize,
    locals: BTreeSet<String>,
}

impl<'a> Sources<'a> {
    pub fn new(api: &'a Api) -> Sources<'a> {
        let mut makers: HashMap<usize, Vec<usize>> = HashMap::new();
        for (at, function) in api.functions.iter().enumerate() {
            let made = function.output.content().unwrap_or(&function.output).own();
            let is_usual =
                ["", "FromStr", "From", "TryFrom", "Default"].contains(&function.trait_name());
            if let Some(ty) = made.filter(|_| is_usual && !function.is_setter()) {
                makers.entry(ty).or_default().push(at);
            }
        }
        Sources { api, public: Paths::public(api), makers }
    }

    pub fn is_public(&self, function: usize) -> bool {
        self.public.can_call(self.api, function) && !self.api.functions[function].is_hidden
    }
}

impl<'a> Writer<'a> {
    pub fn new(sources: &'a Sources<'a>, place: &'a Place, is_public: bool) -> Writer<'a> {
        Writer {
            api: sources.api,
            sources,
            paths: &place.paths,
            place,
            steps: Vec::new(),
            holes: Vec::new(),
            imports: BTreeSet::new(),
            is_public,
            is_async: false,
            within: Vec::new(),
            attempts_left: MOST_ATTEMPTS,
            locals: BTreeSet::new(),
        }
    }

    pub fn finish(self, origin: Origin, frame: Frame, stem: String) -> Probe {
        Probe {
            origin,
            place: self.place.clone(),
            frame,
            conditions: Vec::new(),
            imports: self.imports.into_iter().collect(),
            steps: self.steps,
            holes: self.holes,
            seeds: Vec::new(),
            broken: Default::default(),
            is_public: self.is_public,
            stem,
        }
    }

    pub fn may_call(&self, at: usize) -> bool {
        let function = &self.api.functions[at];
        let is_helper = self.api.is_test(function.module);
        self.paths.can_call(self.api, at)
            && (self.is_async || !function.is_async)
            && (!self.is_public || is_helper || self.sources.is_public(at))
    }

    pub fn path(&self, def: Def) -> Option<Code> {
        self.paths.of(&def).map(Code::path)
    }

    /// With its arguments, which nothing else may tell the compiler.
    pub fn type_path(&self, ty: usize, arguments: &[Ty]) -> Option<Code> {
        let names = arguments.iter().map(|it| match it {
            Ty::Other(name, inner) if inner.is_empty() => name,
            _ => "_",
        });
        let (path, names) = (self.path(Def::Type(ty))?, Vec::from_iter(names));
        Some(if names.iter().all(|it| *it == "_") {
            path
        } else {
            code![path, format!("::<{}>", names.join(", "))]
        })
    }

    pub fn standard(&self, path: &str) -> Code {
        Code::path(self.paths.standard(path))
    }

    pub fn new_hole(&mut self, kind: Kind, name: Option<&str>) -> usize {
        self.holes.push(Hole {
            initial: kind.usual(),
            kind,
            name: name.map(Into::into),
            maker: None,
        });
        self.holes.len() - 1
    }

    pub fn hole(&mut self, kind: Kind, name: &str) -> Code {
        Piece::Hole(self.new_hole(kind, Some(name))).into()
    }

    pub fn either(&mut self, mut all: Vec<Code>) -> Option<Code> {
        match all.len() {
            0 | 1 => all.pop(),
            count => Some(Piece::Either(self.new_hole(Kind::Choice(count), None), all).into()),
        }
    }

    /// Leaves no hole behind if it fails.
    pub fn attempt<T>(&mut self, write: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.attempts_left = self.attempts_left.checked_sub(1)?;
        let (holes, steps, depth) = (self.holes.len(), self.steps.len(), self.within.len());
        let written = write(self);
        self.within.truncate(depth);
        if written.is_none() {
            self.holes.truncate(holes);
            self.steps.truncate(steps);
        }
        written
    }

    /// Keeps later variables from having this name.
    pub fn reserve(&mut self, name: &str) {
        self.locals.insert(name.into());
    }

    /// A name like this one, which hides nothing.
    pub fn fresh_name(&mut self, like: &str) -> String {
        let like = like.to_snake_case();
        let endings = like.match_indices('_').map(|(at, _)| like[at + 1..].to_owned()).rev();
        let mut names = Vec::from_iter(
            Some(like.clone())
                .filter(|it| it.len() <= 12)
                .into_iter()
                .chain(endings)
                .chain([like.clone(), "value".into()]),
        );
        names.insert(
            if self.locals.contains(&names[0]) && like != "result" { 0 } else { names.len() },
            "other".into(),
        );
        let is_free = |name: &String| {
            let of_module =
                self.api.modules[self.place.module].names.get(name).into_iter().flatten();
            syn::parse_str::<syn::Ident>(name).is_ok()
                && !self.locals.contains(name)
                && !of_module.into_iter().any(|it| !matches!(it.0, Def::Module(_)))
        };
        let name = names
            .into_iter()
            .chain((2..).map(|nth| format!("value{nth}")))
            .find(is_free)
            .unwrap_or_default();
        self.reserve(&name);
        name
    }

    pub fn bind(&mut self, like: &str, code: Code) -> String {
        let name = self.fresh_name(like);
        self.steps.push(Step::Let(name.clone(), code));
        name
    }
}
