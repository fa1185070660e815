//! The forms that a test can take, and the ways in which one can fail to end.

use crate::{
    case::{Case, each, needs_no_fallback},
    support::Project,
};

#[test]
fn every_kind_of_test_judges() {
    needs_no_fallback(&Case::fixture("harnesses").meets_marks(&[]));
}

#[test]
fn hangs_floods_and_daemons_all_end() {
    let case = Case::fixture("runaways");
    needs_no_fallback(&case.meets_marks(&[]));
    #[cfg(target_os = "linux")]
    case.has_no_process_left();
}

/// Plain cargo refuses it too, through a lint that is capped here.
#[test]
fn a_constant_that_would_hang_the_compiler_is_unviable() {
    let source = "pub const WIDTH: u32 = { let mut n = 1; while n < 64 { n *= 2; } n };";
    let case = Case::of(Project::with(&[("src/lib.rs", source)]));
    let run = case.run(case.tool(&["--operators=deletion"]));
    assert_eq!(each(&run, "mutants", "status"), ["unviable"]);
}

#[test]
#[ignore = "builds crates from the registry"]
fn tokio_insta_proptest_and_trybuild_judge_and_update_nothing() {
    let mut case = Case::fixture("ecosystem");
    case.set("INSTA_UPDATE", "always");
    case.set("INSTA_FORCE_UPDATE", "1");
    case.set("TRYBUILD", "overwrite");
    case.meets_marks(&[]);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_test_with_random_inputs_gives_the_same_verdicts_on_every_run() {
    // Each of the twelve mutants that flips a `true` is caught on half of all inputs.
    let source = format!(
        "pub fn is_fine(n: u64) -> bool {{ [{}].iter().enumerate().all(|(bit, is)| *is || n >> bit & 1 == 0) }}
        #[test]
        fn any_input() {{
            use std::hash::{{BuildHasher, RandomState}};
            assert!(is_fine(RandomState::new().hash_one(0)));
        }}",
        ["true"; 12].join(", ")
    );
    let case = Case::of(Project::with(&[("src/lib.rs", &source)]));
    let statuses = || {
        let run = case.run(case.tool(&["--fresh", "--re", "replace `true`"])).exits(0);
        each(&run, "mutants", "status").iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    let first = statuses();
    assert!(first.iter().any(|status| *status != first[0]), "{first:?}");
    assert_eq!(first, statuses());
}
