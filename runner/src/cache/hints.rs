//! What the last build found out about each mutant, so that the next needs one round.

use std::collections::{HashMap, HashSet};

use model::Digest;
use mutator::{Catalog, Form, Mutant, Name, SourceFile, Switchboard, Unit};
use serde::{Deserialize, Serialize};

use super::{
    Cache,
    digest::{digest, of_sources, sum},
    store::Part,
};
use crate::{error::Error, snapshot::Snapshot};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Hints {
    /// Of all that can decide whether an edit compiles, but the function that it is in.
    declarations: Digest,
    /// Of the functions that may call a macro with mutants. Its edit has to compile in each of them.
    macro_callers: Digest,
    /// The files that had their mutants in. Keeping them so spares the compiler a change.
    pub switched: HashSet<String>,
    /// By id, with the digest of the mutant's item.
    forms: HashMap<String, (Digest, Form)>,
    /// By file, the units that had to stay as the user wrote them, such as a `const fn` that a constant
    /// calls. Any function's body may be why, so they hold only for the same `sources`.
    stripped: HashMap<String, Vec<usize>>,
    sources: Digest,
    /// Another release may have a better form for a mutant.
    tool: Option<Digest>,
}

impl Part for Hints {
    const NAME: &str = "hints";
}

impl Hints {
    pub fn recall(cache: &Cache, catalog: &Catalog, snapshot: &Snapshot) -> Hints {
        let stored = cache.store.latest().filter(|it: &Hints| it.tool == cache.inputs.tool());
        let mut hints = stored.unwrap_or_default();
        if hints.sources != of_sources(catalog) {
            hints.stripped.clear();
        }
        let mut outdated = HashSet::new();
        if hints.declarations != declarations(cache, catalog, snapshot) {
            hints.stripped.clear();
            outdated.extend(hints.forms.keys().cloned());
        } else if hints.macro_callers != macro_callers(catalog) {
            let mutants = catalog.keys().map(|key| catalog.get(key));
            let of_macros = mutants.filter(|(file, it)| file.units[it.unit].is_macro);
            outdated.extend(of_macros.map(|(_, it)| it.id.clone()));
        }
        // A copy is as true to an edit as a guard is. Any other form says something of the edit.
        hints.forms.retain(|id, (_, form)| *form == Form::Copy || !outdated.contains(id));
        hints
    }

    pub fn apply(&self, file: &SourceFile, board: &mut Switchboard) {
        for (index, mutant) in file.mutants.iter().enumerate() {
            match self.forms.get(&mutant.id) {
                Some((item, form)) if *item == item_digest(file, mutant) => {
                    board.recall(index, form.clone());
                }
                _ => {}
            }
        }
        for unit in self.stripped.get(&file.name).into_iter().flatten() {
            if *unit < file.units.len() {
                board.strip(*unit);
            }
        }
    }

    pub fn keep(
        cache: &Cache,
        catalog: &Catalog,
        snapshot: &Snapshot,
        boards: &[Switchboard],
    ) -> Result<(), Error> {
        let declarations = declarations(cache, catalog, snapshot);
        let (sources, tool) = (of_sources(catalog), cache.inputs.tool());
        let macro_callers = macro_callers(catalog);
        let mut hints = Hints { declarations, macro_callers, sources, tool, ..Hints::default() };
        for (file, board) in catalog.files.iter().zip(boards) {
            for unit in (0..file.units.len()).filter(|unit| !board.is_marked(*unit)) {
                hints.stripped.entry(file.name.clone()).or_default().push(unit);
            }
        }
        for key in catalog.keys() {
            let (file, mutant) = catalog.get(key);
            let form = boards[key.file].form(key.index);
            if *form != Form::Off && !hints.switched.contains(&file.name) {
                hints.switched.insert(file.name.clone());
            }
            if !matches!(form, Form::Off | Form::Guard | Form::Value) {
                hints.forms.insert(mutant.id.clone(), (item_digest(file, mutant), form.clone()));
            }
        }
        cache.store.add(&hints)
    }
}

pub(crate) fn item_digest(file: &SourceFile, mutant: &Mutant) -> Digest {
    file.outline[file.item_at(mutant.edit.span.start)].whole_digest()
}

/// A variable that has a macro's name counts as a call.
fn macro_callers(catalog: &Catalog) -> Digest {
    let units = catalog.files.iter().flat_map(|file| &file.units).filter(|unit| unit.is_macro);
    let macros = HashSet::<Name>::from_iter(units.flat_map(Unit::macros).map(Name::word));
    let may_call = |item: &&mutator::Item| {
        item.body.as_ref().is_some_and(|body| macros.iter().any(|name| body.code.has(*name)))
    };
    let items = catalog.files.iter().flat_map(|file| &file.outline);
    sum(items.filter(may_call).map(|item| item.whole_digest()))
}

fn declarations(cache: &Cache, catalog: &Catalog, snapshot: &Snapshot) -> Digest {
    let of_file = |file: &SourceFile| {
        // The compiler may run a function that has no entry.
        let called = (0..file.units.len()).filter(|at| file.entry_of(*at).is_none());
        let evaluated = HashSet::<usize>::from_iter(called.map(|at| file.units[at].body.start));
        let of_item = |item: &mutator::Item| match &item.body {
            Some(body) if body.is_self_contained && item.is_test() => 0,
            Some(body) if body.is_self_contained && !evaluated.contains(&body.span.start) => {
                item.code.digest
            }
            _ => item.whole_digest(),
        };
        sum(file.outline.iter().map(of_item))
    };
    let read = cache.inputs.read_by_builds().into_iter().filter(|real| !cache.is_source(real));
    let read = Vec::from_iter(read.map(|real| (snapshot.describe(&real, true), real)));
    let code = sum(catalog.files.iter().map(of_file));
    digest(&[&format!("{} {} {code} {read:?}", cache.keys.terms, cache.inputs.build_epoch())])
}
