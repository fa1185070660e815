//! Which code can decide whether a `compile_fail` doctest compiles, though no test enters it.

use std::{collections::HashSet, fs};

use mutator::{Catalog, CompileTime, MutantKey, Switchboard, Visibility};

use crate::build::switched::Switched;

/// The words of those doctests, and of the macros and `impl Trait` functions that they lead to.
pub(super) struct Words(HashSet<String>);

impl Words {
    pub fn of(catalog: &Catalog, Switched { boards, suite, .. }: &Switched) -> Words {
        let mut words = Words(HashSet::new());
        for file in &catalog.files {
            let documents = file.documents.iter().filter_map(|it| fs::read_to_string(it).ok());
            documents.for_each(|text| examples(&text).for_each(|it| words.add(it)));
            examples(&file.text).for_each(|it| words.add(it));
            // A doctest can call a proc-macro, which can write a call of anything that it names.
            if file.compile_time == CompileTime::InMacros && suite.has_auto_trait_error {
                words.add(&file.text);
            } else if file.compile_time == CompileTime::InMacros {
                words.0.extend(
                    file.text
                        .split('!')
                        .filter_map(|it| it.rsplit(is_no_letter).next())
                        .map(Into::into),
                );
            }
        }
        let mut waiting = Vec::new();
        for (file, board) in catalog.files.iter().zip(boards) {
            let units = file.units.iter().enumerate();
            let seen = units.filter(|(at, _)| {
                !file.runs_in_builds()
                    && matches!(board.visibility(*at), Visibility::InItsType | Visibility::Anywhere)
            });
            waiting.extend(seen.map(|(_, it)| (&*it.name, &file.text[it.body.clone()])));
            // Its rules need hold no unit.
            let macros = file.outline.iter().filter(|it| it.is_macro());
            let rules =
                macros.filter_map(|it| file.text[it.span.clone()].split_once("macro_rules!"));
            waiting.extend(
                rules.filter_map(|(_, rest)| Some((rest.split_whitespace().next()?, rest))),
            );
            let imports = file.outline.iter().filter(|it| it.body.is_none() && !it.is_module());
            let imports =
                imports.map(|it| &file.text[it.span.clone()]).filter(|it| it.contains("use "));
            // Such an item is also known by each name that it is given.
            waiting.extend(imports.flat_map(|text| {
                let given =
                    text.split(" as ").skip(1).filter_map(|it| it.split(is_no_letter).next());
                given.map(move |name| (name, text))
            }));
        }
        while let Some(at) = waiting.iter().position(|(name, _)| words.name(name)) {
            words.add(waiting.swap_remove(at).1);
        }
        words
    }

    pub fn may_notice(&self, catalog: &Catalog, boards: &[Switchboard], key: MutantKey) -> bool {
        let (file, mutant) = catalog.get(key);
        let path = &file.units[mutant.unit].name;
        match boards[key.file].visibility(mutant.unit) {
            Visibility::WhenEntered => false,
            Visibility::InItsType => self.name(path),
            Visibility::WhenExpanded => {
                path.split("::").any(|it| it.ends_with('!') && self.name(it))
            }
            Visibility::Anywhere => true,
        }
    }

    fn add(&mut self, text: &str) {
        self.0.extend(text.split(is_no_letter).filter(|it| !it.is_empty()).map(Into::into));
    }

    /// Whether they have the last name of a path.
    fn name(&self, path: &str) -> bool {
        let last = path.rsplit("::").next().unwrap_or_default();
        // A macro's caller gives the name.
        last.starts_with('$') || last.split(is_no_letter).any(|word| self.0.contains(word))
    }
}

fn is_no_letter(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

/// The whole text stands for one that does not plainly start with a fence.
fn examples(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("compile_fail").map(move |(at, _)| {
        let line =
            text[..at].rsplit('\n').next().unwrap_or_default().trim_start_matches([' ', '/', '!']);
        let fence = &line[..line.len() - line.trim_start_matches('`').len()];
        if fence.len() < 3 { text } else { text[at..].split(fence).next().unwrap_or(text) }
    })
}

#[test]
fn an_example_ends_with_its_fence() {
    let of = |text| Vec::from_iter(examples(text));
    assert_eq!(
        of("/// ```rust,compile_fail\n/// a();\n/// ```\nfn b() {}"),
        ["compile_fail\n/// a();\n/// "]
    );
    let attribute = "#[doc = concat!(\"```compile_fail\", a!())] fn b() {}";
    assert_eq!(of(attribute), [attribute]);
}
