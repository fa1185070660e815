//! The crates that an edit can keep from compiling. Once those have compiled, the edit is viable.

use std::collections::BTreeSet;

use mutator::{Catalog, Code, Effect, Item, Name, SourceFile};

use super::{
    crates::{Crate, OtherFile, Role},
    dependents::Dependents,
    sources::Sources,
};

/// One of those crates.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Affected {
    /// The name of its root file.
    pub label: String,
    pub is_test: bool,
}

pub(super) struct Finder<'f> {
    catalog: &'f Catalog,
    crates: &'f [Crate],
    sources: &'f Sources,
    /// The code whose items are not known: that of other files, and what proc-macros expand to.
    unknown: Vec<Code>,
    /// For each file, the items with `test` in a `cfg` that stand among the product's.
    for_tests: Vec<Vec<&'f Item>>,
}

impl<'f> Finder<'f> {
    /// `near` are the files of the packages in the repository that are no members.
    pub fn new(
        catalog: &'f Catalog,
        (crates, near): (&'f [Crate], &[OtherFile]),
        sources: &'f Sources,
    ) -> Finder<'f> {
        let is_code = |it: &&OtherFile| {
            it.is_generated || (it.name.ends_with(".rs") && it.examples.is_none())
        };
        let others = crates.iter().flat_map(|it| &it.other_files).chain(near).filter(is_code);
        let of_builds = catalog.files.iter().filter(|it| it.runs_in_builds());
        let unknown =
            others.map(|it| it.code.clone()).chain(of_builds.map(|it| Code::of_source(&it.text)));
        let for_tests = catalog.files.iter().map(items_for_tests).collect();
        Finder { catalog, crates, sources, unknown: unknown.collect(), for_tests }
    }

    /// `None` if it may be any.
    pub fn affected(&self, found: &Dependents) -> Option<BTreeSet<Affected>> {
        let names_one =
            |code: &Code| found.names.iter().chain([&Name::ANY_ITEM]).any(|name| code.has(*name));
        if found.is_open || self.unknown.iter().any(names_one) {
            return None;
        }
        let mut all = BTreeSet::new();
        for key @ (file, nth) in &found.items {
            let file = &self.catalog.files[*file];
            let (item, test) = (&file.outline[*nth], Name::word("test"));
            let is_conditional =
                item.mentions(test) || around(file, item).any(|it| it.code.has(test));
            let having = self.sources.items.get(key).into_iter().flatten();
            let (tests, product): (Vec<_>, Vec<_>) =
                having.map(|it| &self.crates[it.of_crate]).partition(|it| it.role == Role::Tests);
            // A build for tests has the product's code again, unless a `cfg` changes it or what it names.
            let differs = |it: &&Crate| {
                let mut others = it.files.iter().flat_map(|at| &self.for_tests[*at]);
                product.is_empty() || is_conditional || others.any(|other| may_use(item, other))
            };
            let affected =
                |it: &Crate| Affected { label: it.label.clone(), is_test: it.role == Role::Tests };
            all.extend(
                tests.into_iter().filter(differs).chain(product.iter().copied()).map(affected),
            );
        }
        Some(all)
    }
}

fn items_for_tests(file: &SourceFile) -> Vec<&Item> {
    let is_conditional = |it: &Item| it.needs_test || it.code.has(Name::word("test"));
    let is_in_a_test_module = |item| around(file, item).any(|it| it.is_module() && it.needs_test);
    file.outline.iter().filter(|it| is_conditional(it) && !is_in_a_test_module(it)).collect()
}

fn around<'f>(file: &'f SourceFile, item: &Item) -> impl Iterator<Item = &'f Item> {
    let outer = |item: &Item| item.within.map(|at| &file.outline[at]);
    std::iter::successors(outer(item), move |it| outer(it))
}

fn may_use(item: &Item, other: &Item) -> bool {
    match &other.effect {
        Effect::Names(names) => names.iter().any(|it| item.mentions(*it)),
        Effect::Method { name, .. } => item.mentions(*name),
        Effect::Module | Effect::Crate => true,
    }
}
