//! The skips and settings by which a change asks less of the tests.

use std::collections::{BTreeMap, HashMap, HashSet};

use mutator::{Catalog, Mutant, Skip, SourceFile};
use runner::Targets;

use crate::{
    config::{Config, Response},
    output::count,
};

/// One sentence for each marker, attribute or generator's header that skips what was not skipped before.
pub fn skips(before: &Catalog, now: &Catalog) -> Vec<String> {
    let is_chosen = |skip: &&Skip| skip.is_marker() || **skip == Skip::GENERATED;
    let (mut tested, mut places) = (HashSet::new(), HashSet::new());
    let mut skipped: HashMap<(String, &str), Vec<&Mutant>> = HashMap::new();
    for (file, mutant) in before.keys().map(|key| before.get(key)) {
        match mutant.skip.as_ref() {
            None => tested.extend([&mutant.id]),
            Some(skip) => {
                places.insert((skip.to_string(), &file.name, function_skipped(file, mutant)));
                skipped.entry((skip.to_string(), &mutant.shape)).or_default().push(mutant);
            }
        }
    }

    // What was skipped in place is accounted for first, so that a copy of it is not.
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (file, mutant) in now.keys().map(|key| now.get(key)) {
        if let Some(skip) = mutant.skip.as_ref().filter(is_chosen) {
            let function = function_skipped(file, mutant);
            let was_skipped_here = places.contains(&(skip.to_string(), &file.name, function));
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
        let mut unknown = 0;
        for (_, mutant) in &mutants {
            let spare = skipped.entry((skip.clone(), &mutant.shape)).or_default();
            match spare.iter().position(|old| mutant.names.mean_the_same(&old.names)) {
                Some(at) => _ = spare.remove(at),
                None => unknown += 1,
            }
        }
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

/// `None` where the skip is of the whole file.
fn function_skipped<'a>(file: &'a SourceFile, mutant: &Mutant) -> Option<&'a String> {
    if mutant.skip == Some(Skip::GENERATED) { None } else { Some(&file.units[mutant.unit].name) }
}

/// One sentence for each stored setting that asks less than it did.
pub fn settings(before: &Config, now: &Config) -> Vec<String> {
    [narrower_lists(before, now), lower_floors(before, now), switches(before, now)].concat()
}

fn beyond<'a>(one: &'a [String], other: &'a [String]) -> impl Iterator<Item = &'a String> {
    one.iter().filter(|entry| !other.contains(entry))
}

fn narrower_lists(before: &Config, now: &Config) -> Vec<String> {
    let mut loosened = Vec::new();
    let growing = [
        ("exclude", &before.exclude, &now.exclude),
        ("exclude-re", &before.exclude_re, &now.exclude_re),
        (
            "cargo-mutants-exclude-re",
            &before.cargo_mutants_exclude_re,
            &now.cargo_mutants_exclude_re,
        ),
        ("skip-calls", &before.skip_calls, &now.skip_calls),
        ("test-args", &before.test_args, &now.test_args),
    ];
    for (key, before, now) in growing {
        loosened.extend(beyond(now, before).map(|entry| format!("`{key}` gained `{entry}`")));
    }
    // An empty list of these stands for everything.
    let choosing = [
        ("package", &before.package, &now.package),
        ("file", &before.file, &now.file),
        ("re", &before.re, &now.re),
        ("test-package", &before.test_package, &now.test_package),
    ];
    for (key, before, now) in choosing.into_iter().filter(|(_, _, now)| !now.is_empty()) {
        if before.is_empty() || beyond(before, now).next().is_some() {
            loosened.push(format!("`{key}` narrowed to `{}`", now.join("`, `")));
        }
    }
    let families =
        |config: &Config| config.families().iter().map(ToString::to_string).collect::<Vec<_>>();
    let sets =
        |config: &Config| Vec::from_iter(config.feature_sets.iter().map(ToString::to_string));
    // With none, there is the one of the default features, which a set with more includes.
    let has_default =
        now.feature_sets.is_empty() || sets(now).iter().any(|it| !it.contains("--no-default"));
    if before.feature_sets.is_empty() && !has_default {
        loosened.push("`feature-sets` leaves out the default features".to_owned());
    }
    let lost = before
        .feature_sets
        .iter()
        .filter(|old| !now.feature_sets.iter().any(|it| it.includes(old)));
    loosened.extend(lost.map(|set| format!("`feature-sets` lost `{set}`")));
    let features_now = if now.all_features { before } else { now };
    let shrinking = [
        ("operators", &families(before), &families(now)),
        ("features", &before.feature_names(), &features_now.feature_names()),
        ("test-data", &before.test_data, &now.test_data),
    ];
    for (key, before, now) in shrinking {
        loosened.extend(beyond(before, now).map(|entry| format!("`{key}` lost `{entry}`")));
    }
    loosened
}

fn lower_floors(before: &Config, now: &Config) -> Vec<String> {
    let floors = [
        ("min-score", before.min_score, now.min_score),
        ("min-file-score", before.min_file_score, now.min_file_score),
    ];
    floors
        .map(|(key, before, now)| (key, before.unwrap_or(0.0), now.unwrap_or(0.0)))
        .into_iter()
        .filter(|(_, before, now)| now < before)
        .map(|(key, before, now)| format!("`{key}` fell from {before} to {now}"))
        .collect()
}

fn has_fewer_targets(before: &Targets, now: &Targets) -> bool {
    let (earlier, chosen) = (before.arguments(), now.arguments());
    let is_kept = |target: &String| match target.split('=').next().unwrap_or_default() {
        _ if chosen.contains(target) => true,
        "--doc" => false,
        "--examples" | "--all-targets" => now.all,
        "--bin" if now.bins => true,
        _ => now.all || now.tests,
    };
    !chosen.is_empty() && (earlier.is_empty() || !earlier.iter().all(is_kept))
}

fn switches(before: &Config, now: &Config) -> Vec<String> {
    let switches = [
        ("`all-features` is off", before.all_features && !now.all_features),
        ("`no-default-features` is on", now.no_default_features && !before.no_default_features),
        ("`no-doctests` is on", now.no_doctests && !before.no_doctests),
        ("fewer targets' tests are chosen", has_fewer_targets(&before.targets(), &now.targets())),
        (
            "`test-tool` changed",
            now.test_tool.unwrap_or_default() != before.test_tool.unwrap_or_default(),
        ),
        ("`widen` is off", now.widen == Some(false) && before.widen != Some(false)),
        (
            "`loosening` only reports",
            now.loosening == Some(Response::Report) && now.loosening != before.loosening,
        ),
        (
            "`unjudged` only reports",
            before.unjudged == Some(Response::Fail) && now.unjudged != before.unjudged,
        ),
        // The merge base is measured with today's, so the checks that this turns off would not show.
        ("`profile` changed", now.profile() != before.profile()),
        ("`target` changed", now.target != before.target),
        ("`config` changed", now.config != before.config),
        // A short timeout turns survivors into timeouts.
        (
            "`timeout` is shorter",
            now.timeout.is_some() && (before.timeout.is_none() || now.timeout < before.timeout),
        ),
    ];
    let changed = switches.into_iter().filter(|(_, is_so)| *is_so).map(|(what, _)| what.to_owned());
    let filters = before.filters_off().into_iter().filter(|key| !now.filters_off().contains(key));
    changed.chain(filters.map(|key| format!("`{key}` is on again"))).collect()
}

#[test]
fn only_a_setting_that_asks_less_is_loosening() {
    let of = |before: &str, now: &str| {
        settings(&toml::from_str(before).unwrap(), &toml::from_str(now).unwrap())
    };
    for (looser, stricter) in [
        ("exclude = ['a']", ""),
        ("file = ['a']", "file = ['a', 'b']"),
        ("min-score = 70", "min-score = 80"),
        ("", "unjudged = 'fail'"),
        ("profile = 'release'", ""),
        ("release = true", ""),
        ("target = 'wasm32-wasip1'", ""),
        ("config = ['profile.test.overflow-checks=false']", ""),
        ("skip-calls = ['a']", ""),
        ("cargo-mutants-exclude-re = ['a']", ""),
        ("bin = ['a']", "bins = true"),
        ("examples = true", "all-targets = true"),
        ("tests = true", "tests = true\nexamples = true"),
        ("tests = true", "all-targets = true"),
        ("widen = false", ""),
        ("lib = true", ""),
        ("test = ['a']", "tests = true"),
        ("lib = true", "lib = true\nbins = true"),
        ("feature-sets = ['']", "feature-sets = ['', '--all-features']"),
        ("feature-sets = ['-F a']", "feature-sets = ['-F b,a']"),
        ("feature-sets = ['-F a']", "feature-sets = ['--all-features']"),
    ] {
        assert_eq!(of(stricter, looser).len(), 1, "{looser}");
        let is_only_other =
            ["profile", "release", "target", "config"].iter().any(|it| looser.starts_with(it));
        assert_eq!(of(looser, stricter).len(), usize::from(is_only_other), "{stricter}");
    }
    assert!(of("profile = 'release'", "release = true\nfrozen = true").is_empty());
}
