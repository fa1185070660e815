//! From cases to confirmed suggestions.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, PoisonError},
};

use model::{Kill, Stage, Suggestion};
use mutator::first_word;
use runner::{Error, confirmation::PlainBuilds};

use crate::{
    api::items::{Api, Shape},
    confirm::trial::Trial,
    probe::steps::Probe,
    writing::{
        cover::cover,
        draft::{Draft, drafts},
        rustfmt,
    },
};

/// A mutant whose test is refused may have another.
const MOST_TRIALS: usize = 2;
const LONGEST_VALUE: usize = 160;

/// Adds to `suggestions`, also if it is stopped. Gives the mutants whose tests would do harm.
pub(super) fn conclude(
    trial: &Trial,
    builds: &PlainBuilds,
    suggestions: &mut Vec<Suggestion>,
) -> Result<BTreeSet<usize>, Error> {
    let Trial { job, api, probes, cases, wanted, .. } = *trial;
    let (mut open, mut refused, mut harmful) =
        (BTreeSet::from_iter(0..wanted.len()), BTreeSet::new(), BTreeSet::new());
    let mut taken = BTreeSet::from_iter(suggestions.iter().map(|it| it.name.clone()));
    let mut take = |probe: &Probe, names: Vec<String>| {
        let prefix = if probe.place.after.is_some_and(|it| api.tests[it].name.starts_with("test_"))
        {
            "test_"
        } else {
            ""
        };
        let is_free = |name: &String| {
            !api.modules[probe.place.module].names.contains_key(name)
                && api.tests.iter().all(|it| it.name != *name)
                && taken.insert(name.clone())
        };
        names.into_iter().map(|it| format!("{prefix}{it}")).find(is_free).unwrap_or_default()
    };
    let public = public_fields(api);
    let words_near = |at: usize| {
        let (file, mutant) = job.version.catalog.get(wanted[at].key);
        let line = file.text.lines().nth(file.line_of(mutant.edit.span.start) - 1).unwrap_or("");
        let words = line.split('.').skip(1).map(first_word);
        words.filter(|it| public.contains(it)).map(String::from).collect()
    };
    for _ in 0..MOST_TRIALS {
        let choices = cover(cases, &open, &refused);
        if choices.is_empty() {
            break;
        }
        refused.extend(choices.iter().map(|it| (it.case, it.check)));
        let (mut drafts, killed) =
            (drafts(probes, cases, choices, words_near, &mut take), Mutex::default());
        job.session.begin(Stage::Confirm, None);
        harmful.extend(trial.today(builds, &mut drafts)?);
        let ended = trial.on_mutants(builds, &drafts, &killed);
        let killed = killed.into_inner().unwrap_or_else(PoisonError::into_inner);
        open.retain(|it| !killed.contains(it));
        suggestions.extend(confirmed(trial, drafts, &killed));
        ended?;
    }
    Ok(harmful)
}

/// A name that is made of the code's private words would mean nothing to a reader of the test.
fn public_fields(api: &Api) -> BTreeSet<&str> {
    let structs = api
        .types
        .iter()
        .filter_map(|it| if let Shape::Struct(fields) = &it.shape { Some(fields) } else { None });
    let fields = structs.filter(|it| it.are_named).flat_map(|it| &it.all);
    fields.filter(|it| api.sees(None, it.visibility)).map(|it| &*it.name).collect()
}

fn confirmed(trial: &Trial, drafts: Vec<Draft>, killed: &BTreeSet<usize>) -> Vec<Suggestion> {
    let Trial { job, api, probes, cases, wanted, .. } = *trial;
    let (catalog, mut by_place) = (job.version.catalog, BTreeMap::<_, Vec<Suggestion>>::new());
    let short = |text: &str| match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    };
    for draft in drafts {
        let kills = draft.choices.iter().flat_map(|choice| {
            let check = &cases[choice.case].checks[choice.check];
            choice.kills.iter().filter(|it| killed.contains(it)).map(|at| Kill {
                id: catalog.get(wanted[*at].key).1.id.clone(),
                today: short(&check.assertion.today),
                mutated: short(&check.kills[at]),
            })
        });
        let (kills, place) = (Vec::from_iter(kills), &probes[draft.probe].probe.place);
        let file = &catalog.files[place.file];
        let level = if file.text.contains("\n\t") { "\t" } else { "    " };
        let depth = api
            .ancestors(place.module)
            .skip(1)
            .take_while(|it| api.modules[*it].file == Some(place.file))
            .count();
        let suggestion = Suggestion {
            name: draft.name.clone(),
            file: file.name.clone(),
            line: place.spot.after_line,
            after: place.after.map(|it| api.tests[it].name.clone()),
            indent: place.spot.indent.clone() + place.new_module.as_ref().map_or("", |_| level),
            new_module: place.new_module.clone(),
            code: draft.text(),
            kills,
        };
        let key = (
            place.file,
            depth + usize::from(place.new_module.is_some()),
            &api.crate_of(place.module).edition,
        );
        by_place.entry(key).or_default().extend(Some(suggestion).filter(|it| !it.kills.is_empty()));
    }
    for ((file, depth, edition), all) in &mut by_place {
        let (path, tests) =
            (&catalog.files[*file].path, all.iter().map(|it| it.code.clone()).collect());
        let formatted = rustfmt::format(path.parent().unwrap_or(path), edition, *depth, tests);
        all.iter_mut().zip(formatted).for_each(|(it, code)| it.code = code);
    }
    by_place.into_values().flatten().collect()
}
