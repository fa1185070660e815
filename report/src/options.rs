//! What the options of two runs mean for comparing them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// The settings of a run that were set, by their keys in the config.
pub type Options = BTreeMap<String, Value>;

/// The option that says that a run covers only a part of the workspace, even with all its shards.
pub const PARTIAL: &str = "partial";

/// These leave mutants out, and change no verdict on the others.
const FILTERS: [&str; 6] = ["file", "exclude", "re", "exclude-re", "operators", PARTIAL];

/// These change no verdict. Any option that neither list has is taken to change some.
const NEUTRAL: [&str; 10] = [
    "engine",
    "frozen",
    "locked",
    "loosening",
    "min-file-score",
    "min-score",
    "offline",
    "test-data",
    "widen",
    "workspace",
];

/// The options that can change a mutant's verdict, such as the features and the choice of tests.
pub fn verdict_options(options: &Options) -> Options {
    let mut options = options.clone();
    options.retain(|key, _| !FILTERS.contains(&key.as_str()) && !NEUTRAL.contains(&key.as_str()));
    options
}

/// The keys by which an `earlier` run judged otherwise, or left out mutants that are in scope `now`.
pub(crate) fn differences<'o>(earlier: &'o Options, now: &'o Options) -> Vec<&'o str> {
    let keys: BTreeSet<&str> = earlier.keys().chain(now.keys()).map(String::as_str).collect();
    let matters = |key: &&str| {
        let is_only_narrower = FILTERS.contains(key) && !earlier.contains_key(*key);
        earlier.get(*key) != now.get(*key) && !is_only_narrower && !NEUTRAL.contains(key)
    };
    keys.into_iter().filter(matters).collect()
}
