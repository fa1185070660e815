//! Which of the merge base's tests a change may have weakened. Adding a test weakens none.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
};

use camino::Utf8Path;
use mutator::{Catalog, SourceFile, TestItem, TestKind, doc_examples};

use super::{Base, test_set::TestSet};
use crate::{selection::globs, trial::Trial};

pub struct Weakening {
    pub tests: TestSet,
    /// The start of a sentence.
    pub why: String,
}

pub fn looks_like_test_data(name: &str) -> bool {
    let folders = [
        "tests",
        "snapshots",
        "testdata",
        "test_data",
        "test-data",
        "fixtures",
        "proptest-regressions",
    ];
    name.split('/').any(|part| folders.contains(&part)) || name.ends_with(".snap")
}

/// The items of `one` that `other` has no equal of, anywhere in the same package.
pub fn unmatched<'c>(one: &'c Catalog, other: &Catalog) -> Vec<(&'c SourceFile, &'c TestItem)> {
    fn items(catalog: &Catalog) -> impl Iterator<Item = (&SourceFile, &TestItem)> {
        catalog.files.iter().flat_map(|file| file.tests.iter().map(move |item| (file, item)))
    }
    let mut left: Vec<_> = items(one).collect();
    let mut spare: Vec<_> = items(other).collect();
    // First in place, so that of two equal tests the one that went is the one named.
    for is_in_place in [true, false] {
        let key = |(file, item): &(&SourceFile, &TestItem)| match is_in_place {
            true => format!("{} {} {}", item.digest, file.name, item.name),
            false => format!("{} {}", item.digest, file.package),
        };
        let mut by_key: HashMap<String, Vec<_>> = HashMap::new();
        spare.drain(..).for_each(|entry| by_key.entry(key(&entry)).or_default().push(entry));
        left.retain(|entry| by_key.get_mut(&key(entry)).and_then(Vec::pop).is_none());
        spare.extend(by_key.into_values().flatten());
    }
    left
}

pub fn find(
    trial: &Trial,
    base: &Base,
    catalog: &Catalog,
    files: &[(String, bool)],
) -> anyhow::Result<Vec<Weakening>> {
    let Some(version) = base.version() else { return Ok(Vec::new()) };
    let roots: HashSet<_> =
        version.project.crate_roots().into_iter().map(|root| root.path).collect();
    let tests_of = |file: &SourceFile, item| TestSet::of(file, item, roots.contains(&file.path));
    let mut found = Vec::new();
    for (file, item) in unmatched(&base.catalog, catalog) {
        let what = match item.kind {
            TestKind::Test => format!("The test `{}`", item.name),
            TestKind::DocExample => format!("The doctest at line {}", item.line),
            _ => "Test code".to_owned(),
        };
        found.push(Weakening {
            tests: tests_of(file, item),
            why: format!("{what} in {} changed or went", file.name),
        });
    }
    // A new helper can take over a name that an old test uses.
    for (file, item) in unmatched(catalog, &base.catalog) {
        let name = item.name.rsplit("::").next().unwrap_or_default();
        let why = format!("`{name}` has a new meaning in {}", file.name);
        let old = base
            .catalog
            .file(&file.name)
            .into_iter()
            .flat_map(|old| old.tests.iter().map(move |test| (old, test)));
        let users = old.filter(|(_, test)| {
            test.kind != TestKind::DocExample
                && test.checks.mentions.iter().any(|word| word == name)
        });
        let is_callable = catalog.files.iter().any(|file| {
            file.units
                .iter()
                .any(|unit| unit.entry.is_some() && unit.name.rsplit("::").next() == Some(name))
        });
        match item.kind {
            TestKind::ShadowedAssertion if base.catalog.file(&file.name).is_some() => {
                found.push(Weakening { tests: TestSet::Package(file.package.clone()), why });
            }
            TestKind::PrivateHelper | TestKind::SharedHelper
                if is_callable && !item.checks.mentions.is_empty() =>
            {
                found.extend(
                    users.map(|(old, test)| Weakening {
                        tests: tests_of(old, test),
                        why: why.clone(),
                    }),
                );
            }
            _ => {}
        }
    }

    let data = globs(&[&trial.workspace.config.test_data[..], &base.config.test_data].concat())?;
    let included = base.catalog.files.iter().flat_map(|file| &file.test_data);
    let included: HashSet<_> = included.flat_map(|path| path.canonicalize_utf8()).collect();
    for (name, is_new) in files {
        let (then, now) = (base.root.join(name), trial.workspace.root().join(name));
        let package = then
            .canonicalize_utf8()
            .ok()
            .and_then(|path| version.project.member_at(&path).map(str::to_owned));
        let everyone = || package.clone().map_or(TestSet::Everything, TestSet::Package);
        let is_included = then.canonicalize_utf8().is_ok_and(|path| included.contains(&path));
        let tests = if name.ends_with("Cargo.toml")
            || name.ends_with(".cargo/config.toml")
            || name.ends_with(".cargo/config")
        {
            let restricted =
                restrictions(&now, &then).difference(&restrictions(&then, &then)).count() > 0;
            let lost_features =
                default_features(&then).difference(&default_features(&now)).count() > 0;
            (now.exists() && (restricted || lost_features)).then_some(TestSet::Everything)
        } else if *is_new
            || base.catalog.file(name).is_some()
            || fs::read(&then).ok() == fs::read(&now).ok()
        {
            None
        } else if is_included && name.ends_with(".md") && !looks_like_test_data(name) {
            let kept: HashSet<String> = doc_examples(&fs::read_to_string(&now).unwrap_or_default())
                .into_iter()
                .map(|e| e.digest)
                .collect();
            let has_lost_one = doc_examples(&base.text(name))
                .iter()
                .any(|example| !kept.contains(&example.digest));
            has_lost_one.then(|| {
                package.clone().map_or(TestSet::Everything, |package| TestSet::Doctests { package })
            })
        } else {
            (is_included
                || data.is_match(name)
                || (looks_like_test_data(name) && !name.starts_with("../")))
            .then(everyone)
        };
        found.extend(tests.map(|tests| Weakening {
            tests,
            why: format!("{name} changed, which tests depend on"),
        }));
    }
    Ok(found)
}

fn table(path: &Utf8Path) -> toml::Table {
    fs::read_to_string(path)
        .unwrap_or_default()
        .trim_start_matches('\u{feff}')
        .parse()
        .unwrap_or_default()
}

fn default_features(manifest: &Utf8Path) -> BTreeSet<String> {
    let manifest = table(manifest);
    let features =
        manifest.get("features").and_then(|features| features.get("default")?.as_array());
    features.into_iter().flatten().map(toml::Value::to_string).collect()
}

/// The settings in a manifest or a cargo configuration that can keep a test from running or from
/// failing. Those of a test program that was not beside `then` are of no account.
fn restrictions(path: &Utf8Path, then: &Utf8Path) -> BTreeSet<String> {
    const KEYS: [&str; 10] = [
        "test",
        "doctest",
        "harness",
        "required-features",
        "autotests",
        "debug-assertions",
        "overflow-checks",
        "runner",
        "rustflags",
        "rustdocflags",
    ];
    fn collect(
        place: &str,
        value: &toml::Value,
        is_old: &dyn Fn(&str) -> bool,
        found: &mut BTreeSet<String>,
    ) {
        for (key, inner) in value
            .as_table()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !key.ends_with("dependencies") && *key != "features")
        {
            for target in inner.as_array().into_iter().flatten() {
                if let Some(name) = target
                    .get("name")
                    .and_then(toml::Value::as_str)
                    .filter(|name| key != "test" || is_old(name))
                {
                    collect(&format!("{key}.{name}"), target, is_old, found);
                }
            }
            let is_targets =
                inner.as_array().is_some_and(|list| list.iter().any(toml::Value::is_table));
            if (KEYS.contains(&key.as_str()) && !is_targets && !inner.is_table()) || place == ".env"
            {
                found.insert(format!("{place}.{key} = {inner}"));
            } else if key != "bench" && key != "example" {
                collect(&format!("{place}.{key}"), inner, is_old, found);
            }
        }
    }
    let tests = then.with_file_name("tests");
    let is_old = |name: &str| {
        let is_declared =
            fs::read_to_string(then).is_ok_and(|text| text.contains(&format!("\"{name}\"")));
        is_declared || tests.join(name).exists() || tests.join(format!("{name}.rs")).exists()
    };
    let mut found = BTreeSet::new();
    collect("", &table(path).into(), &is_old, &mut found);
    found.retain(|setting| !setting.starts_with("bench.") && !setting.starts_with("example."));
    found
}
