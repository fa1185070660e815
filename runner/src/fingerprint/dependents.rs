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
    /// The compiler may evaluate it anew for the types that a caller in any crate chooses.
    is_generic: bool,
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
        while let Some(lead @ Lead { word, is_macro, is_for_tests, is_generic }) = waiting.pop() {
            if !asked.insert(lead) {
                continue;
            }
            // A crate or a variable often has a macro's name.
            let name = if is_macro { word.called() } else { word };
            found.names.insert(name);
            let users =
                self.by_name.get(&name).into_iter().flatten().map(|it| (*it, self.item(*it)));
            for (key, user) in users.filter(|(_, user)| user.is_test_code || !is_for_tests) {
                found.items.insert(key);
                waiting.extend(user.alias().map(|word| Lead { word, ..lead }));
                if passes_on(user, name) || (is_generic && user.is_generic) {
                    waiting.extend(found.follow(user));
                }
            }
        }
        found
    }
}

impl Dependents {
    fn follow(&mut self, item: &Item) -> Vec<Lead> {
        let (words, is_open) = match &item.effect {
            // The head of an `impl` has no name.
            Effect::Names(names) => (&names[..], names.is_empty() && !item.is_module()),
            Effect::Method { name, .. } => (std::slice::from_ref(name), false),
            Effect::Module | Effect::Crate if !is_evaluated(item) => (&[][..], true),
            // Its own name is among these.
            Effect::Module | Effect::Crate => (&item.code.mentions[..], true),
        };
        self.is_open |= is_open;
        let (is_macro, is_for_tests) = (item.is_macro(), item.is_test_code);
        let is_generic = item.is_generic || is_macro;
        words.iter().map(|&word| Lead { word, is_macro, is_for_tests, is_generic }).collect()
    }
}

fn is_evaluated(item: &Item) -> bool {
    item.body.is_none() || item.code.has(Name::word("const"))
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
