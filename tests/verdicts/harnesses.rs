//! The forms that a test can take, and the ways in which one can fail to end.

use crate::{
    case::{Case, each, needs_no_fallback},
    support::{Project, manifest},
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

/// The mutant of `fast` leads into a loop of a million turns, which only the heap tells apart.
/// `skips` takes many steps, so that a busy machine cannot make it look like a test that waits.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn only_a_loop_that_comes_back_to_the_same_state_is_ended_early() {
    let source = r#"use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    pub fn skip_spaces(text: &[u8]) -> usize {
        let mut at = 0;
        while text[at] == b' ' {
            at += 1; // expect timeout: `at += 1` to ``
        }
        at
    }
    pub fn drain(fast: bool, left: &AtomicU32) {
        if fast { // expect survived: `fast` to `false`
            return left.store(0, Relaxed);
        }
        while is_left(left) {}
        left.store(0, Relaxed);
    }
    fn is_left(left: &AtomicU32) -> bool {
        let was = left.fetch_sub(1, Relaxed) > 0;
        std::hint::black_box([0u8; 2000]).is_empty() || was
    }
    #[test] fn skips() {
        assert_eq!(skip_spaces(b" a"), 1);
        assert_eq!(skip_spaces((" ".repeat(2_000_000) + "a").as_bytes()), 2_000_000);
    }
    #[test] fn drains() {
        let left = Box::new(AtomicU32::new(1_000_000));
        drain(true, &left);
        assert_eq!(left.into_inner(), 0);
    }"#;
    let case = Case::with(&[("src/lib.rs", source)]);
    let log = case.meets_marks(&[]).debug_log;
    assert_eq!(log.matches("came back to the same state").count(), 1, "{log}");
}

/// So many that the harness gets a front, unless the sources have their own `test`.
#[test]
fn a_program_with_many_tests_runs_just_those_that_are_asked_for() {
    let source = "pub fn fee(n: u32) -> u32 { n / 10 } // expect killed: `/` to `*`
        pub fn tax(n: u32) -> u32 { n * 2 } // expect survived: `*` to `/`
        pub fn tip(n: u32) -> u32 { n - 1 } // expect killed: `-` to `+`
        #[test] fn tax_1_and_the_fee() { assert_eq!(fee(50), 5) }
        #[test] #[ignore] fn tax_is_doubled() { assert_eq!(tax(4), 8) }
        #[test] #[should_panic] fn no_tip() { tip(0); }\n";
    let many: String =
        (0..200).map(|n| format!("#[test] fn tax_{n}() {{ tax({n}); }}\n")).collect();
    let own = "mod test { pub fn help() {} } mod user { use super::*; use test::help; }";
    for more in ["", own] {
        let run = Case::with(&[("src/lib.rs", &[source, &many, more].concat())]).meets_marks(&[]);
        needs_no_fallback(&run);
        assert!(!run.debug_log.contains("gets no front"), "{}", run.debug_log);
    }
}

/// As one that runs its cases side by side, and stops at the first that fails.
#[test]
fn a_harness_of_its_own_kills_whichever_case_it_names() {
    let source = "pub fn is_open() -> bool { true } // expect killed: `true` to `false`";
    let harness = r#"fn main() {
        if !shop::is_open() {
            let now = std::time::UNIX_EPOCH.elapsed().unwrap();
            println!("test case_{}   ... FAILED", now.as_micros());
            std::process::exit(101);
        }
    }"#;
    let manifest = manifest("shop", "2021") + "[[test]]\nname = 'own'\nharness = false";
    let files = [("Cargo.toml", &*manifest), ("src/lib.rs", source), ("tests/own.rs", harness)];
    for run in Case::with(&files).meets_marks_on_both_engines(&[]) {
        assert_eq!(each(&run, "mutants", "killed_by"), ["tests/own.rs"]);
    }
}

/// The tests race for a place, and only the winner checks it.
#[test]
fn a_mutant_that_fails_another_test_in_each_run_is_killed() {
    let source = "pub fn is_open() -> bool { true } // expect killed: `true` to `false`";
    let draw = "static WINNER: std::sync::LazyLock<u128> =
        std::sync::LazyLock::new(|| std::time::UNIX_EPOCH.elapsed().unwrap().as_micros() % 97);";
    let test = |n| format!("#[test] fn t{n}() {{ assert!(shop::is_open() || *WINNER != {n}) }}\n");
    let tests = String::from_iter((0..97).map(test)) + draw;
    let manifest = manifest("shop", "2021") + "[lib]\ndoctest = false\ntest = false";
    Case::with(&[("Cargo.toml", &manifest), ("src/lib.rs", source), ("tests/race.rs", &tests)])
        .meets_marks(&["--engine=rebuild"]);
}
