//! Product code that only tests use. It is mostly a guess from names and text, so it only sets the rank.

use super::declaration::{Declaration, owner};
use super::tokens::is_in_word;
use crate::{Mutant, Report};

/// Names of packages, modules and features that serve tests, with no `-` or `_`.
const FOR_TESTS: [&str; 12] = [
    "testutil",
    "testutils",
    "testhelper",
    "testhelpers",
    "testsupport",
    "testkit",
    "testing",
    "fortest",
    "fortests",
    "fixtures",
    "mock",
    "mocks",
];

/// Of the function whose first mutant this is.
pub(super) fn is_test_helper(report: &Report, first: &Mutant) -> bool {
    let source = report.file(&first.file).map_or("", |file| &file.source);
    // In a project that is all about mocks, that name says nothing.
    let package = if report.packages.len() > 1 { &first.package } else { "" };
    if report.run.packages_for_tests.contains(&first.package)
        || first.function.split("::").chain([package]).any(is_named_for_tests)
    {
        return true;
    }
    let Some(declaration) = Declaration::of(first, source) else { return false };
    if declaration.attributes().any(is_built_for_tests) {
        return true;
    }
    // The methods of a trait are called from outside, and some with no name.
    let is_of_trait = first.function.contains(" as ")
        || owner(&first.function).is_some_and(|it| declaration.follows_trait(it));
    !declaration.is_public()
        && !is_of_trait
        && is_named_only_by_tests(report, source, declaration.name)
}

/// Whether it ends in such a name, as `shop-test-utils` and `cart_for_tests` do.
fn is_named_for_tests(name: &str) -> bool {
    let mut ending = String::new();
    name.rsplit(['-', '_']).take(2).any(|word| {
        ending.insert_str(0, word);
        FOR_TESTS.contains(&&*ending)
    })
}

/// As with `#[cfg(any(test, feature = "test-util"))]`.
fn is_built_for_tests(attribute: &str) -> bool {
    attribute.starts_with("#[cfg(")
        && !attribute.contains("not(")
        && attribute.split('"').any(is_named_for_tests)
}

fn is_named_only_by_tests(report: &Report, source: &str, name: &str) -> bool {
    let (product, tests) = split_off_tests(source);
    // One mention is the declaration.
    let others = report.files.iter().flat_map(|it| mentions(split_off_tests(&it.source).0, name));
    mentions(tests, name).next().is_some()
        && mentions(product, name).nth(1).is_none()
        && others.take(2).count() < 2
}

/// A file's tests are taken to be in a module at its end.
fn split_off_tests(source: &str) -> (&str, &str) {
    let opens_module = |(at, attribute): &(usize, &str)| {
        let next = source[at + attribute.len()..].trim_start().lines().next().unwrap_or_default();
        next.starts_with("mod ") && next.contains('{')
    };
    let start = source.match_indices("#[cfg(test)]").find(opens_module);
    source.split_at(start.map_or(source.len(), |(at, _)| at))
}

fn mentions<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = usize> {
    text.match_indices(name).map(|(at, _)| at).filter(move |&at| {
        !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word)
    })
}
