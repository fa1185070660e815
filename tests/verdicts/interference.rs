//! Tests that get in each other's way, or in their own, fake neither a kill nor a survivor.

use crate::case::{Case, needs_no_fallback};

#[test]
fn shared_files_ports_locks_and_litter() {
    let case = Case::fixture("interference");
    needs_no_fallback(&case.meets_marks(&["-j4"]));
    assert!(!case.shared.path().join("met").exists(), "a test ran beside itself on its port");
}

#[test]
fn rebuilds_are_not_misled_either() {
    let case = Case::fixture("interference");
    case.meets_marks(&["--engine=rebuild", "-j2"]);
    assert!(!case.shared.path().join("met").exists(), "a test ran beside itself on its port");
}

#[test]
fn flaky_tests_kill_nothing_and_are_listed() {
    let mut case = Case::fixture("flaky");
    case.set("SHAKY", "1");
    let run = case.meets_marks(&[]);
    let is_listed = |name: &str| {
        let mut tests = run.report["tests"].as_array().unwrap().iter();
        tests.any(|test| {
            test["name"] == format!("src/lib.rs: tests::{name}") && test["flaky"] == true
        })
    };
    assert!(is_listed("fails_twice_in_five_runs") && !is_listed("steady"));
}
