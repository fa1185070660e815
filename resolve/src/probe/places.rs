//! Where a new test goes: beside the tests that are most like it.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use crate::api::{
    items::{Api, Def, Function, Role, Spot},
    paths::Paths,
};

#[derive(Clone)]
pub(crate) struct Place {
    pub module: usize,
    /// A position in the catalog.
    pub file: usize,
    pub spot: Spot,
    /// The test that it follows.
    pub after: Option<usize>,
    /// The name of a test module that is to be added within `module`.
    pub new_module: Option<String>,
    pub paths: Arc<Paths>,
}

pub(crate) struct Places<'a> {
    api: &'a Api,
    /// By module, the tests that another can follow.
    tests: BTreeMap<usize, Vec<usize>>,
    /// For each crate, whether a test of its own would be run.
    is_tested: Vec<bool>,
    paths: RefCell<HashMap<(usize, bool), Arc<Paths>>>,
}

impl<'a> Places<'a> {
    pub fn new(api: &'a Api, is_tested: Vec<bool>, has_run: impl Fn(usize) -> bool) -> Places<'a> {
        let mut tests: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (at, test) in api.tests.iter().enumerate() {
            if test.end.is_some() && is_tested[api.modules[test.module].of_crate] && has_run(at) {
                tests.entry(test.module).or_default().push(at);
            }
        }
        Places { api, tests, is_tested, paths: RefCell::default() }
    }

    pub fn after(&self, test: usize) -> Option<Place> {
        let it = &self.api.tests[test];
        self.tests.get(&it.module).filter(|all| all.contains(&test))?;
        let (module, file, paths) = (it.module, it.file, self.paths(it.module, false));
        Some(Place {
            module,
            file,
            spot: it.end.clone()?,
            after: Some(test),
            new_module: None,
            paths,
        })
    }

    /// The best first. Its own module's tests are, and else those that mention it most.
    pub fn for_function(&self, at: usize) -> Vec<Place> {
        let (api, function) = (self.api, &self.api.functions[at]);
        let package = &api.crate_of(function.module).package;
        let mut ranked = Vec::new();
        for (module, tests) in
            self.tests.iter().filter(|it| api.crate_of(*it.0).package == *package)
        {
            let is_own = api.ancestors(*module).take(2).any(|it| it == function.module);
            let kinship = |test: &&usize| self.kinship(function, **test);
            let total: usize = tests.iter().map(|it| kinship(&it)).sum();
            let is_outside = api.modules[*module].of_crate != api.modules[function.module].of_crate;
            if (is_own || is_outside || total > 0) && self.paths(*module, false).can_call(api, at) {
                ranked.extend(
                    tests.iter().max_by_key(kinship).map(|it| ((is_own, total, tests.len()), *it)),
                );
            }
        }
        ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        let has_kin = ranked.first().is_some_and(|((is_own, total, _), _)| *is_own || *total > 0);
        let has_unit_tests = self
            .tests
            .keys()
            .any(|it| api.modules[*it].of_crate == api.modules[function.module].of_crate);
        let mut places =
            Vec::from_iter(ranked.into_iter().take(2).filter_map(|(_, test)| self.after(test)));
        if let Some(new) = self.in_new_module(function.module) {
            places.insert(if has_kin || !has_unit_tests { places.len().min(1) } else { 0 }, new);
        }
        places
    }

    fn kinship(&self, function: &Function, test: usize) -> usize {
        let test = &self.api.tests[test];
        let owner = function.own_type().map(|it| &self.api.types[it].name);
        let names = |name: &String| usize::from(test.mentions.words.contains(name));
        let bound = owner.and_then(|it| self.api.modules[test.module].names.get(it));
        match owner {
            // Such a test only names types, as one of their traits does.
            _ if test.mentions.literals.is_empty()
                && test.statements.iter().all(|it| it.role != Role::Assertion) =>
            {
                0
            }
            // The name is another type's there.
            _ if bound.is_some_and(|all| {
                all.iter().all(|it| function.own_type().map(Def::Type).as_ref() != Some(&it.0))
            }) =>
            {
                0
            }
            Some(owner) => names(owner) * (1 + 2 * names(&function.name)),
            None => 2 * names(&function.name) + usize::from(test.name.contains(&function.name)),
        }
    }

    fn in_new_module(&self, module: usize) -> Option<Place> {
        let outer = &self.api.modules[module];
        let has_own =
            self.tests.keys().any(|it| self.api.ancestors(*it).take(2).any(|it| it == module));
        let name =
            ["tests", "more_tests"].into_iter().find(|name| !outer.names.contains_key(*name))?;
        let (file, spot) = (
            outer.file?,
            outer.end.clone().filter(|_| !has_own && self.is_tested[outer.of_crate])?,
        );
        Some(Place {
            module,
            file,
            spot,
            after: None,
            new_module: Some(name.into()),
            paths: self.paths(module, true),
        })
    }

    fn paths(&self, module: usize, is_below: bool) -> Arc<Paths> {
        let mut known = self.paths.borrow_mut();
        Arc::clone(
            known
                .entry((module, is_below))
                .or_insert_with(|| Paths::within(self.api, module, is_below).into()),
        )
    }
}
