//! Which of the merge base's tests a change may have weakened. Adding a test weakens none.

use std::{
    collections::{HashMap, HashSet},
    fs,
};

use camino::Utf8Path;
use mutator::{Catalog, SourceFile, TestItem, TestKind, doc_examples};
use runner::Project;

use super::{Base, manifest, test_set::TestSet};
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

/// How far a test may have moved, and still count as the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    File,
    Package,
}

/// The items of `one` that `other` has no equal of.
pub fn unmatched<'c>(
    one: &'c Catalog,
    other: &Catalog,
    within: Within,
) -> Vec<(&'c SourceFile, &'c TestItem)> {
    fn items(catalog: &Catalog) -> impl Iterator<Item = (&SourceFile, &TestItem)> {
        catalog.files.iter().flat_map(|file| file.tests.iter().map(move |item| (file, item)))
    }
    let mut left: Vec<_> = items(one).collect();
    let mut spare: Vec<_> = items(other).collect();
    // First in place, so that of two equal tests the one that went is the one named.
    for is_in_place in [true, false] {
        let key = |(file, item): &(&SourceFile, &TestItem)| match is_in_place {
            true => format!("{} {} {}", item.digest, file.name, item.name),
            false if within == Within::File => format!("{} {}", item.digest, file.name),
            false => format!("{} {}", item.digest, file.package),
        };
        let mut by_key: HashMap<String, Vec<_>> = HashMap::new();
        spare.drain(..).for_each(|entry| by_key.entry(key(&entry)).or_default().push(entry));
        left.retain(|entry| by_key.get_mut(&key(entry)).and_then(Vec::pop).is_none());
        spare.extend(by_key.into_values().flatten());
    }
    left
}

/// `files` are those of the change, each with whether it is new.
pub fn find(
    trial: &Trial,
    base: &Base,
    catalog: &Catalog,
    files: &[(String, bool)],
) -> anyhow::Result<Vec<Weakening>> {
    let Some(version) = base.version() else { return Ok(Vec::new()) };
    let roots: HashSet<_> =
        version.project.crate_roots().into_iter().map(|root| root.path).collect();
    let tests_of =
        |file: &SourceFile, item: &TestItem| TestSet::of(file, item, roots.contains(&file.path));
    let mut found = Vec::new();
    // In another file a test can mean something else, or be in a program that never runs.
    for (file, item) in unmatched(&base.catalog, catalog, Within::File) {
        let what = match item.kind {
            TestKind::Test => format!("The test `{}`", item.name),
            TestKind::DocExample => format!("The doctest at line {}", item.line),
            _ => "Test code".to_owned(),
        };
        let why = format!("{what} in {} changed or went", file.name);
        found.push(Weakening { tests: tests_of(file, item), why });
    }
    found.extend(by_new_meanings(&base.catalog, catalog, &tests_of));
    found.extend(by_other_files(trial, base, version.project, files)?);
    Ok(found)
}

/// A new helper can take over a name that an old test uses.
fn by_new_meanings(
    before: &Catalog,
    now: &Catalog,
    tests_of: &impl Fn(&SourceFile, &TestItem) -> TestSet,
) -> Vec<Weakening> {
    fn last_part(path: &str) -> &str {
        path.rsplit("::").next().unwrap_or_default()
    }
    let units = now.files.iter().flat_map(|file| &file.units).filter(|unit| unit.entry.is_some());
    let callable: HashSet<&str> = units.map(|unit| last_part(&unit.name)).collect();
    let mut found = Vec::new();
    for (file, item) in unmatched(now, before, Within::Package) {
        let (Some(old), name) = (before.file(&file.name), last_part(&item.name)) else { continue };
        let uses_it = |test: &&TestItem| {
            test.kind != TestKind::DocExample
                && test.checks.mentions.iter().any(|word| word == name)
        };
        let sets = match item.kind {
            TestKind::ShadowedAssertion => vec![TestSet::Package(file.package.clone())],
            TestKind::PrivateHelper | TestKind::SharedHelper
                if callable.contains(name) && !item.checks.mentions.is_empty() =>
            {
                old.tests.iter().filter(uses_it).map(|test| tests_of(old, test)).collect()
            }
            _ => continue,
        };
        let why = format!("`{name}` has a new meaning in {}", file.name);
        found.extend(sets.into_iter().map(|tests| Weakening { tests, why: why.clone() }));
    }
    found
}

/// Manifests, data, and documents whose examples are doctests.
fn by_other_files(
    trial: &Trial,
    base: &Base,
    project: &Project,
    files: &[(String, bool)],
) -> anyhow::Result<Vec<Weakening>> {
    let data = globs(&[&trial.workspace.config.test_data[..], &base.config.test_data].concat())?;
    let included = base.catalog.files.iter().flat_map(|file| &file.test_data);
    let included: HashSet<_> = included.flat_map(|path| path.canonicalize_utf8()).collect();
    let affected = |name: &str, is_new: bool| {
        let (then, now) = (base.root.join(name), trial.workspace.root().join(name));
        if manifest::is_cargos(name) && manifest::restricts_more(&then, &now) {
            return Some(TestSet::Everything);
        }
        let path = then.canonicalize_utf8().ok().filter(|_| !is_new)?;
        let is_data = data.is_match(name)
            || (looks_like_test_data(name)
                && !name.starts_with("../")
                && !is_member(project, &path));
        if !(is_data || included.contains(&path))
            || base.catalog.file(name).is_some()
            || fs::read(&then).ok() == fs::read(&now).ok()
        {
            return None;
        }
        let package = project.member_at(&path).map(str::to_owned);
        if is_data || !name.ends_with(".md") {
            return Some(package.map_or(TestSet::Everything, TestSet::Package));
        }
        has_lost_an_example(&then, &now)
            .then(|| package.map_or(TestSet::Everything, |package| TestSet::Doctests { package }))
    };
    let weakening = |(name, is_new): &(String, bool)| {
        let why = format!("{name} changed, which tests depend on");
        affected(name, *is_new).map(|tests| Weakening { tests, why })
    };
    Ok(files.iter().filter_map(weakening).collect())
}

/// Whether it is the manifest of a member, which may well lie under `tests/`.
fn is_member(project: &Project, path: &Utf8Path) -> bool {
    let above = path.ancestors().nth(2).and_then(|above| project.member_at(above));
    path.ends_with("Cargo.toml") && project.member_at(path) != above
}

fn has_lost_an_example(then: &Utf8Path, now: &Utf8Path) -> bool {
    let digests = |path| -> HashSet<String> {
        let text = fs::read_to_string(path).unwrap_or_default();
        doc_examples(&text).into_iter().map(|example| example.digest).collect()
    };
    !digests(then).is_subset(&digests(now))
}
