//! Settings in a manifest or a cargo configuration that keep a test from running or from failing.

use std::{collections::BTreeSet, fs};

use camino::Utf8Path;
use toml::Value;

const RESTRICTING: [&str; 10] = [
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

pub fn is_cargos(name: &str) -> bool {
    ["Cargo.toml", ".cargo/config.toml", ".cargo/config"].iter().any(|end| name.ends_with(end))
}

/// Whether the file `now` may hold tests back where the file `then` did not.
pub fn restricts_more(then: &Utf8Path, now: &Utf8Path) -> bool {
    let (before, after) = (read(then), read(now));
    // The settings of a test program that is new are of no account.
    let (tests, text) =
        (then.with_file_name("tests"), fs::read_to_string(then).unwrap_or_default());
    let is_old = |name: &str| {
        text.contains(&format!("\"{name}\""))
            || tests.join(name).exists()
            || tests.join(format!("{name}.rs")).exists()
    };
    let has_more =
        !restrictions("", &after, &is_old).is_subset(&restrictions("", &before, &is_old));
    now.exists() && (has_more || !default_features(&before).is_subset(&default_features(&after)))
}

fn read(path: &Utf8Path) -> Value {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.trim_start_matches('\u{feff}').parse::<toml::Table>().unwrap_or_default().into()
}

fn default_features(manifest: &Value) -> BTreeSet<String> {
    let features = manifest.get("features").and_then(|table| table.get("default")?.as_array());
    features.into_iter().flatten().map(Value::to_string).collect()
}

/// Each as `place.key = value`.
fn restrictions(place: &str, table: &Value, is_old: &dyn Fn(&str) -> bool) -> BTreeSet<String> {
    let bears_on_tests = |key: &str| {
        !key.ends_with("dependencies") && !["features", "bench", "example"].contains(&key)
    };
    let mut found = BTreeSet::new();
    for (key, value) in
        table.as_table().into_iter().flatten().filter(|(key, _)| bears_on_tests(key))
    {
        let targets = value.as_array().filter(|list| list.iter().any(Value::is_table));
        for target in targets.into_iter().flatten() {
            let name = target.get("name").and_then(Value::as_str).unwrap_or_default();
            if key != "test" || is_old(name) {
                found.extend(restrictions(&format!("{key}.{name}"), target, is_old));
            }
        }
        let is_setting = targets.is_none() && !value.is_table();
        if (is_setting && RESTRICTING.contains(&key.as_str())) || place == ".env" {
            found.insert(format!("{place}.{key} = {value}"));
        } else {
            found.extend(restrictions(&format!("{place}.{key}"), value, is_old));
        }
    }
    found
}
