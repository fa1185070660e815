//! The part of a cargo-mutants configuration that means the same here.

use runner::TestTool;
use serde::Deserialize;

use super::{Config, cargo_flags};

pub const FILE: &str = ".cargo/mutants.toml";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Theirs {
    examine_globs: Vec<String>,
    exclude_globs: Vec<String>,
    exclude_re: Vec<String>,
    skip_calls: Vec<String>,
    skip_calls_defaults: Option<bool>,
    features: Vec<String>,
    all_features: bool,
    no_default_features: bool,
    profile: Option<String>,
    test_package: Vec<String>,
    test_tool: Option<TestTool>,
    additional_cargo_args: Vec<String>,
    additional_cargo_test_args: Vec<String>,
    #[serde(flatten)]
    rest: toml::Table,
}

/// Also gives a notice that names what does not carry over.
pub fn translate(text: &str) -> anyhow::Result<(Config, Option<String>)> {
    let theirs: Theirs = toml::from_str(text)?;
    let named = |key: &String| match key.as_str() {
        "examine_re" => format!("`{key}` (write `re`)"),
        _ => format!("`{key}`"),
    };
    let mut lost: Vec<String> = theirs.rest.keys().map(named).collect();
    let mut config = Config {
        file: theirs.examine_globs,
        exclude: theirs.exclude_globs,
        cargo_mutants_exclude_re: theirs.exclude_re,
        skip_calls: theirs.skip_calls,
        skip_capacity_hints: theirs.skip_calls_defaults,
        features: theirs.features,
        all_features: theirs.all_features,
        no_default_features: theirs.no_default_features,
        profile: theirs.profile,
        test_package: theirs.test_package,
        test_tool: theirs.test_tool,
        ..Config::default()
    };
    for argument in read_flags(theirs.additional_cargo_args, &mut config) {
        lost.push(format!("the cargo argument `{argument}`"));
    }
    // They go to `cargo test`, which passes on what follows `--`, and any filter.
    let mut for_cargo = theirs.additional_cargo_test_args;
    let end = for_cargo.iter().position(|it| it == "--").unwrap_or(for_cargo.len());
    let for_harness = for_cargo.split_off(end);
    let mut follows_option = false;
    for argument in read_flags(for_cargo, &mut config) {
        follows_option |= argument.starts_with('-');
        if follows_option && config.test_tool != Some(TestTool::Nextest) {
            lost.push(format!("the test argument `{argument}`"));
        } else {
            config.test_args.push(argument);
        }
    }
    config.test_args.extend(for_harness.into_iter().skip(1));
    if lost.is_empty() {
        return Ok((config, None));
    }
    let notice =
        format!("using {FILE}, but for {}; `cargo mutate init` writes our own", lost.join(", "));
    Ok((config, Some(notice)))
}

/// Sets what the flags of cargo among the `arguments` ask for, and gives the other arguments.
fn read_flags(arguments: Vec<String>, config: &mut Config) -> Vec<String> {
    let (mut rest, mut others) = (arguments.into_iter(), Vec::new());
    while let Some(argument) = rest.next() {
        // The tests of every dependent judge anyway.
        let is_implied = argument == "--workspace" || argument == "--all";
        if !is_implied && !cargo_flags::apply(&argument, &mut rest, config) {
            others.push(argument);
        }
    }
    others
}

#[test]
fn exclusions_and_the_flags_of_cargo_carry_over() {
    let (config, notice) = translate(
        "exclude_re = ['impl Debug']
        examine_re = ['fee']
        skip_calls = ['count']
        additional_cargo_args = ['--release', '--target=wasm32-wasip1', '-v']
        additional_cargo_test_args = ['--all-targets', 'fee', '-F', 'a', '--', '--skip', 'slow']",
    )
    .unwrap();
    let ours = "cargo-mutants-exclude-re = ['impl Debug']
        skip-calls = ['count']
        release = true
        target = 'wasm32-wasip1'
        all-targets = true
        features = ['a']
        test-args = ['fee', '--skip', 'slow']";
    assert_eq!(config, toml::from_str(ours).unwrap());
    assert!(notice.unwrap().contains("`examine_re` (write `re`), the cargo argument `-v`;"));
}
