//! Reads what `cargo nextest run` prints.

use cargo_metadata::Target;

/// How nextest names a test program.
pub(crate) fn binary_id(package: &str, target: &Target) -> String {
    match crate::project::kind_of(target) {
        None => package.to_owned(),
        Some("test") => format!("{package}::{}", target.name),
        Some(kind) => format!("{package}::{kind}/{}", target.name),
    }
}

/// How many tests it set out to run.
pub(crate) fn announced_count(output: &str) -> Option<usize> {
    let line = output.lines().find_map(|line| line.trim_start().strip_prefix("Starting "))?;
    line.split(' ').next()?.parse().ok()
}

/// The program and the name of each test in the list that follows the summary.
pub(crate) fn failed_tests(output: &str) -> impl Iterator<Item = (&str, &str)> {
    let list = output.rsplit_once(" Summary [").map_or("", |(_, list)| list);
    list.lines().skip(1).filter_map(|line| {
        let test = line.split_once("] ")?.1;
        let counted = test.strip_prefix('(').and_then(|rest| rest.split_once(") "));
        counted.map_or(test, |(_, test)| test).split_once(' ')
    })
}

/// Whether a setup script has run.
pub(crate) fn has_setup_script(output: &str) -> bool {
    output.lines().any(|line| line.trim_start().starts_with("SETUP"))
}

#[test]
fn only_the_failures_that_stood_are_read() {
    let output = "    Starting 3 tests across 2 binaries
  TRY 1 FAIL [   0.112s] (───) shop::fees unsteady
     Summary [   0.644s] 3 tests run: 1 passed (1 flaky), 2 failed
     SIGABRT [   0.019s] ( 1/12) shop::bin/till a::b
  TRY 2 FAIL [   0.091s] shop c
error: test run failed";
    assert!(!has_setup_script(output) && has_setup_script("  SETUP PASS [   0.004s] seed: sh"));
    assert_eq!(announced_count(output), Some(3));
    assert_eq!(Vec::from_iter(failed_tests(output)), [("shop::bin/till", "a::b"), ("shop", "c")]);
}
