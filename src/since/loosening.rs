//! The goalposts that a change has moved: skips, settings and the baseline.

use std::collections::{BTreeMap, HashMap, HashSet};

use mutator::{Catalog, Skip};
use report::{Baseline, Known, pair};

use crate::{
    config::{self, Config, Loosening},
    output::count,
};

/// One sentence for each marker, attribute or `@generated` that skips what was not skipped before.
pub fn skips(before: &Catalog, now: &Catalog) -> Vec<String> {
    let is_chosen = |skip: &&Skip| {
        matches!(skip, Skip::Marker(_) | Skip::Attribute) || **skip == Skip::GENERATED
    };
    let (mut tested, mut functions) = (HashSet::new(), HashSet::new());
    let mut fingerprints: HashMap<(String, &str), usize> = HashMap::new();
    for (file, mutant) in before.keys().map(|key| before.get(key)) {
        match mutant.skip.as_ref() {
            None => tested.extend([&mutant.id]),
            Some(skip) => {
                functions.insert((skip.to_string(), &file.name, &file.units[mutant.unit].name));
                *fingerprints.entry((skip.to_string(), &mutant.fingerprint)).or_default() += 1;
            }
        }
    }

    // What was skipped in place is accounted for first, so that a copy of it is not.
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (file, mutant) in now.keys().map(|key| now.get(key)) {
        if let Some(skip) = mutant.skip.as_ref().filter(is_chosen) {
            let was_generated = *skip == Skip::GENERATED
                && functions
                    .iter()
                    .any(|(how, name, _)| **name == file.name && *how == skip.to_string());
            let function = &file.units[mutant.unit].name;
            let was_skipped_here =
                was_generated || functions.contains(&(skip.to_string(), &file.name, function));
            let function = (*skip != Skip::GENERATED).then_some(function);
            groups
                .entry((!was_skipped_here, &file.name, function, skip.to_string()))
                .or_default()
                .push((file, mutant));
        }
    }
    let markers =
        |catalog: &Catalog, name: &str| catalog.file(name).map_or(0, |file| file.markers.len());
    let mut loosened = Vec::new();
    for ((is_elsewhere, name, _, skip), mutants) in groups {
        let mut has_no_forerunner = |fingerprint| {
            let spare =
                fingerprints.get_mut(&(skip.clone(), fingerprint)).filter(|spare| **spare > 0);
            spare.map(|spare| *spare -= 1).is_none()
        };
        let unknown =
            mutants.iter().filter(|(_, mutant)| has_no_forerunner(&mutant.fingerprint)).count();
        let was_tested = mutants.iter().any(|(_, mutant)| tested.contains(&mutant.id));
        let has_more_markers = markers(now, name) > markers(before, name);
        if was_tested || (unknown > 0 && (is_elsewhere || has_more_markers)) {
            let line = mutants[0].0.line_of(mutants[0].1.edit.span.start);
            loosened.push(format!(
                "{name}:{line}: {} newly skipped, {skip}",
                count(mutants.len(), "mutant")
            ));
        }
    }
    loosened
}

pub fn settings(before: &Config, now: &Config) -> Vec<String> {
    let mut loosened = Vec::new();
    let mut say = |what: String| loosened.push(format!("{}: {what}", config::FILE));
    let beyond = |one: &'_ [String], other: &'_ [String]| -> Vec<String> {
        one.iter().filter(|entry| !other.contains(entry)).cloned().collect()
    };
    let growing = [
        ("exclude", &before.exclude, &now.exclude),
        ("exclude-re", &before.exclude_re, &now.exclude_re),
        ("test-args", &before.test_args, &now.test_args),
    ];
    for (key, before, now) in growing {
        beyond(now, before).iter().for_each(|entry| say(format!("`{key}` gained `{entry}`")));
    }
    // An empty list of these stands for everything.
    let choosing = [
        ("package", &before.package, &now.package),
        ("file", &before.file, &now.file),
        ("re", &before.re, &now.re),
        ("test-package", &before.test_package, &now.test_package),
    ];
    for (key, before, now) in choosing.into_iter().filter(|(_, _, now)| !now.is_empty()) {
        if before.is_empty() || !beyond(before, now).is_empty() {
            say(format!("`{key}` narrowed to `{}`", now.join("`, `")));
        }
    }
    let families =
        |config: &Config| config.families().iter().map(ToString::to_string).collect::<Vec<_>>();
    let features_now = if now.all_features { &before.features } else { &now.features };
    let shrinking = [
        ("operators", &families(before), &families(now)),
        ("features", &before.features, features_now),
        ("macros", &before.macros, &now.macros),
        ("test-data", &before.test_data, &now.test_data),
    ];
    for (key, before, now) in shrinking {
        beyond(before, now).iter().for_each(|entry| say(format!("`{key}` lost `{entry}`")));
    }
    before
        .filters_off()
        .iter()
        .filter(|key| !now.filters_off().contains(key))
        .for_each(|key| say(format!("`{key}` is on again")));
    let floors = [
        ("min-score", before.min_score, now.min_score),
        ("min-file-score", before.min_file_score, now.min_file_score),
    ];
    for (key, before, now) in floors.into_iter().filter(|(_, before, now)| now < before) {
        say(format!("`{key}` fell from {} to {}", before.unwrap_or(0.0), now.unwrap_or(0.0)));
    }
    let switches = [
        ("`all-features` is off", before.all_features && !now.all_features),
        ("`no-default-features` is on", now.no_default_features && !before.no_default_features),
        ("`no-doctests` is on", now.no_doctests && !before.no_doctests),
        ("`widen` is off", now.widen == Some(false) && before.widen != Some(false)),
        (
            "`loosening` only reports",
            now.loosening == Some(Loosening::Report) && now.loosening != before.loosening,
        ),
        // A short clock turns survivors into timeouts.
        (
            "`timeout` is shorter",
            now.timeout.is_some() && (before.timeout.is_none() || now.timeout < before.timeout),
        ),
    ];
    switches.into_iter().filter(|(_, is_so)| *is_so).for_each(|(what, _)| say(what.to_owned()));
    loosened
}

pub fn baseline(
    before: &Baseline,
    now: &Baseline,
    is_gone: &impl Fn(&Known) -> bool,
) -> Vec<String> {
    let (entries, file) = (now.survivors(), config::BASELINE);
    let pairing = pair(&entries, &before.survivors(), is_gone);
    let gained = entries
        .iter()
        .zip(pairing)
        .filter(|(entry, paired)| paired.is_none() && before.operators.contains(&entry.operator));
    let gained = gained.map(|(entry, _)| {
        let reason = entry
            .accepted
            .as_ref()
            .map(|reason| format!(" (accepted: {reason})"))
            .unwrap_or_default();
        format!("{file} gained {}: {}: {}{reason}", entry.file, entry.function, entry.edit)
    });
    let lost = before.operators.iter().filter(|operator| !now.operators.contains(operator));
    gained.chain(lost.map(|operator| format!("{file} lost the operator `{operator}`"))).collect()
}
