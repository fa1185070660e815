//! The feature sets that would bring in the code which the default features leave out.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

/// `sources` has each file's text, with its package's features and whether each is on by default.
/// Empty if the default features hide nothing.
pub fn sets<'s>(
    sources: impl Iterator<Item = (&'s str, &'s BTreeMap<String, bool>)>,
) -> Vec<&'static str> {
    static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(not\s*\(\s*(?:(?:any|all)\s*\(\s*)?)?feature\s*=\s*"([^"]+)""#)
            .expect("the pattern is valid")
    });
    let (mut needs_more, mut needs_fewer) = (false, false);
    for (text, features) in sources {
        for found in CONDITION.captures_iter(text) {
            let (is_negated, is_default) = (found.get(1).is_some(), features.get(&found[2]));
            needs_more |= !is_negated && is_default == Some(&false);
            needs_fewer |= is_negated && is_default == Some(&true);
        }
    }
    match (needs_more, needs_fewer) {
        (false, false) => Vec::new(),
        (true, false) => vec!["", "--all-features"],
        (false, true) => vec!["", "--no-default-features"],
        (true, true) => vec!["--all-features", "--no-default-features"],
    }
}

#[test]
fn only_a_feature_that_hides_code_calls_for_a_set() {
    let features = [("std".to_owned(), true), ("serde".to_owned(), false)].into();
    let of = |text| sets([(text, &features)].into_iter());
    assert!(
        of(r#"cfg(feature = "std") cfg(not(feature = "serde")) cfg(feature = "other")"#).is_empty()
    );
    assert_eq!(of(r#"cfg(all(unix, feature="serde"))"#), ["", "--all-features"]);
    assert_eq!(of(r#"cfg(not(any(feature = "std")))"#), ["", "--no-default-features"]);
}
