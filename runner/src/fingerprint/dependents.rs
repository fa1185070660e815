//! The code that decides whether an edit of a constant or a macro compiles. No test need use it: it may
//! be the length of an array, or an assertion that the compiler checks.

use std::collections::{HashMap, HashSet};

use mutator::{Catalog, Effect, Item, Name};

use super::sources::ItemKey;

/// The items that have each name in them.
pub(super) struct Mentions<'c> {
    catalog: &'c Catalog,
    by_name: HashMap<Name, Vec<ItemKey>>,
}

/// An item, what names it, and what names those of them whose users could notice the edit in turn.
pub(super) struct Dependents {
    pub items: HashSet<ItemKey>,
    /// The names that were followed.
    pub names: HashSet<Name>,
    /// Code can use one of them with no name, or with one that a macro puts together.
    pub is_open: bool,
}

/// A name whose users are yet to be found.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Lead {
    word: Name,
    is_macro: bool,
    /// The product cannot use it.
    is_for_tests: bool,
}

impl<'c> Mentions<'c> {
    pub fn new(catalog: &'c Catalog) -> Mentions<'c> {
        let mut by_name = HashMap::<Name, Vec<ItemKey>>::new();
        for (at, file) in catalog.files.iter().enumerate() {
            for (nth, item) in file.outline.iter().enumerate() {
                let of_body = item.body.iter().flat_map(|body| &body.code.mentions);
                for name in item.code.mentions.iter().chain(of_body) {
                    by_name.entry(*name).or_default().push((at, nth));
                }
            }
        }
        Mentions { catalog, by_name }
    }

    fn item(&self, (file, nth): ItemKey) -> &'c Item {
        &self.catalog.files[file].outline[nth]
    }

    pub fn dependents_of(&self, start: ItemKey) -> Dependents {
        let is_open = self.by_name.contains_key(&Name::ANY_ITEM);
        let mut found = Dependents { items: [start].into(), names: HashSet::new(), is_open };
        let (mut waiting, mut asked) = (found.follow(self.item(start)), HashSet::new());
        while let Some(lead @ Lead { word, is_macro, is_for_tests }) = waiting.pop() {
            if !asked.insert(lead) {
                continue;
            }
            let having = |name: Name| {
                let all =
                    self.by_name.get(&name).into_iter().flatten().map(|it| (*it, self.item(*it)));
                all.filter(|(_, user)| user.is_test_code || !is_for_tests)
            };
            let mut names = vec![word];
            if is_macro {
                // A crate or a variable often has a macro's name.
                names = vec![word.called(), Name::ANY_MACRO];
                let aliases = having(word).filter_map(|(_, user)| user.alias());
                waiting.extend(aliases.map(|word| Lead { word, ..lead }));
            }
            for name in names {
                found.names.insert(name);
                for (key, user) in having(name) {
                    found.items.insert(key);
                    if passes_on(user, name) {
                        waiting.extend(found.follow(user));
                    }
                }
            }
        }
        found
    }
}

impl Dependents {
    fn follow(&mut self, item: &Item) -> Vec<Lead> {
        self.is_open |= matches!(item.effect, Effect::Module | Effect::Crate);
        let (is_macro, is_for_tests) = (item.is_macro(), item.is_test_code);
        names_of(item).into_iter().map(|word| Lead { word, is_macro, is_for_tests }).collect()
    }
}

/// Whether the item's own users could fail to compile, when what it has `name` for changes.
fn passes_on(item: &Item, name: Name) -> bool {
    item.body.as_ref().is_none_or(|body| {
        item.code.has(name)
            || !body.is_self_contained
            || item.code.has(Name::word("async"))
            || item.mentions(Name::word("const"))
    })
}

fn names_of(item: &Item) -> Vec<Name> {
    match &item.effect {
        Effect::Names(names) => names.clone(),
        Effect::Method { name, .. } => vec![*name],
        // Its own name is among these.
        Effect::Module | Effect::Crate => item.code.mentions.clone(),
    }
}
