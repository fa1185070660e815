//! Which code can decide whether a `compile_fail` doctest compiles, though no test enters it.

use std::{collections::HashSet, fs};

use mutator::{
    Catalog, CompileTime, MutantKey, Switchboard, Visibility, first_word, macro_calls, words_in,
};

/// What those doctests name.
#[derive(Default)]
pub(super) struct Words {
    own: HashSet<String>,
    /// The macros that they may expand, also by way of others.
    macros: HashSet<String>,
}

impl Words {
    pub fn of(catalog: &Catalog) -> Words {
        let (mut words, mut definitions) = (Words::default(), Vec::new());
        for file in &catalog.files {
            let documents = file.documents.iter().filter_map(|it| fs::read_to_string(it).ok());
            for text in documents.chain([file.text.clone()]) {
                words.own.extend(examples(&text).flat_map(words_in).map(Into::into));
            }
            if file.compile_time == CompileTime::InMacros {
                words.macros.extend(macro_calls(&file.text));
            }
            definitions.extend(file.macro_rules());
        }
        words.macros.extend(words.own.iter().cloned());
        let aliases = |name: &str| {
            let renaming = format!("{name} as ");
            let rests = catalog.files.iter().flat_map(|it| it.text.split(&renaming).skip(1));
            Vec::from_iter(rests.map(first_word).map(str::to_owned))
        };
        let mut waiting =
            Vec::from_iter(definitions.iter().map(|(name, rules)| (*name, aliases(name), rules)));
        while let Some(at) = waiting.iter().position(|(name, aliases, _)| {
            words.macros.contains(*name) || aliases.iter().any(|it| words.macros.contains(it))
        }) {
            let (name, _, rules) = waiting.swap_remove(at);
            words.macros.extend(macro_calls(rules).chain([name.to_owned()]));
        }
        words
    }

    /// A function's body decides whether the `impl Trait` that it returns is `Send` or the like. That matters
    /// to a doctest which names the function, and to any that fails with such an error.
    pub fn may_notice(
        &self,
        (catalog, boards): (&Catalog, &[Switchboard]),
        key: MutantKey,
        has_auto_trait_error: bool,
    ) -> bool {
        let (file, mutant) = catalog.get(key);
        let unit = &file.units[mutant.unit];
        match boards[key.file].visibility_outside_macros(mutant.unit) {
            Visibility::WhenEntered => false,
            // With a `$`, a macro's caller gives the name.
            Visibility::InItsType => {
                has_auto_trait_error
                    || unit
                        .name
                        .rsplit("::")
                        .next()
                        .is_some_and(|it| it.starts_with('$') || self.own.contains(it))
            }
            Visibility::WhenExpanded => unit.macros().any(|it| self.macros.contains(it)),
            Visibility::Anywhere => true,
        }
    }
}

/// The whole text stands for one whose fence is in an attribute, or is of another kind.
fn examples(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("compile_fail").filter_map(move |(at, _)| {
        let line = text[..at].rsplit('\n').next()?.trim_start_matches([' ', '/', '!']);
        let fence = &line[..line.len() - line.trim_start_matches('`').len()];
        if fence.len() >= 3 {
            text[at..].split(fence).next()
        } else if ["```", "~~~", "doc"].iter().any(|it| line.contains(it)) {
            Some(text)
        } else {
            None
        }
    })
}

#[test]
fn an_example_ends_with_its_fence() {
    let of = |text| Vec::from_iter(examples(text));
    let plain = "/// ```rust,compile_fail\n/// a();\n/// ```\nfn b() { cases.compile_fail() }";
    assert_eq!(of(plain), ["compile_fail\n/// a();\n/// "]);
    let attribute = "#[doc = concat!(\"```compile_fail\", a!())] fn b() {}";
    assert_eq!(of(attribute), [attribute]);
}
