//! The further builds that save time change no verdict.

use crate::{
    case::{Case, each},
    machine::Machine,
    support::manifest,
};

const LIBRARY: &str = r#"
pub fn is_big(n: u32) -> bool { n > 3 } // expect survived: `{` to `{ true }`
pub fn gap(a: u8, b: u8) { let _ = a + b; } // expect killed: `+` to `-`
fn depth(n: u64) -> u64 { if n == 0 { 0 } else { depth(n - 1) } }
pub fn work(n: u64, most: u64) -> u64 { depth(n.min(most)) } // expect killed: `min` to `max`
#[test] fn big_gap_work() { assert!(is_big(9)); gap(2, 1); work(1, 1); }
#[test] fn other() { assert!(is_big(8)); gap(1, 2); work(3, 900_000); }
"#;
const PROGRAM: &str = r#"
fn main() {
    let limit = std::env::args().count() * 2; // expect killed: `*` to `+`
    assert!(shop::is_big(7));
    print!("{limit}");
}"#;
const STARTS_IT: &str = r#"
fn limit(words: &[&str]) -> Vec<u8> {
    std::process::Command::new(env!("CARGO_BIN_EXE_shop")).args(words).output().unwrap().stdout
}
#[test] fn main_limit() { assert!(!limit(&["a", "b", "c"]).is_empty()) }
#[test] fn three() { assert_eq!(limit(&["a", "b"]), b"6") }
"#;

fn optimised(machine: Machine) {
    let mut case = Case::with(&[
        ("Cargo.toml", &(manifest("shop", "2021") + "[lib]\ndoctest = false\n")),
        ("src/lib.rs", LIBRARY),
        ("src/main.rs", PROGRAM),
        ("tests/program.rs", STARTS_IT),
    ]);
    case.machine = machine;
    let log = case.meets_marks(&["--optimise=always"]).debug_log;
    let (_, judging) = log.split_once("4 of 4 tests do the same when optimised").unwrap();
    assert!(judging.contains("optimised, and counts") && judging.contains("and does not count"));
}

#[test]
fn an_optimised_build_keeps_overflow_checks_and_the_depth_of_the_stack() {
    optimised(Machine::AsItIs);
}

#[test]
#[ignore = "slow"]
fn so_does_one_in_a_copy() {
    optimised(Machine::WithoutNamespaces);
}

#[test]
fn tests_that_number_their_folders_cause_no_rebuild() {
    let source = r#"pub fn is_big(n: u32) -> bool { n > 3 } // expect survived: `{` to `{ true }`
    #[cfg(test)] static NEXT: std::sync::Mutex<u8> = std::sync::Mutex::new(0);
    macro_rules! tests { ($($name:ident)*) => {$(#[test] fn $name() {
        let mut next = NEXT.lock().unwrap();
        let folder = std::env::temp_dir().join(format!("all/{}/{next}", stringify!($name)));
        *next += 1;
        assert!(is_big(9) && !folder.exists());
        std::fs::create_dir_all(folder).unwrap();
    })*}}
    tests!(a b c d e);"#;
    let manifest = manifest("shop", "2021") + "[lib]\ndoctest = false\n";
    for more in ["", "#[test] fn only_reads() {}"] {
        let source = format!("{source}{more}");
        let run =
            Case::with(&[("Cargo.toml", &manifest), ("src/lib.rs", &source)]).meets_marks(&[]);
        assert!(!run.debug_log.contains("the stage Rebuild"));
    }
}

const TIGHT_LOOP: &str = "pub fn count(end: u64) -> u64 {
        let (mut at, mut sum) = (0u64, 0u64);
        loop {
            if at >= end { // expect timeout: `at >= end` to `false`
                break; // expect timeout: `break;` to ``
            }
            at += 1;
            sum = (sum ^ at) & 7 | (at & 1) << 3 ^ (at >> 2) & 1;
            sum = (sum ^ at) & 7 | (at & 1) << 3 ^ (at >> 2) & 1;
        }
        sum
    }
    #[test] fn counts() { count(3); }";

#[test]
fn hangs_in_a_tight_loop_share_one_build() {
    let run = with_library(TIGHT_LOOP).meets_marks(&[]);
    assert_eq!(each(&run, "mutants", "engine"), ["switch", "switch"]);
}

/// Which test is asked in the lean build depends on their times, and the verdict does not.
#[test]
#[ignore = "slow"]
fn they_are_timeouts_too_where_a_doctest_hangs_first() {
    let source = format!("/// ```\n/// shop::count(3);\n/// ```\n{TIGHT_LOOP}");
    Case::with(&[("src/lib.rs", &source)]).meets_marks(&[]);
}

#[test]
#[cfg(target_os = "linux")]
fn tests_with_hash_maps_share_a_process_and_keep_their_keys() {
    // Each test finds the keys that it would have on its own: the first test's, in any process.
    let source = r#"pub fn is_big(n: u32) -> bool { n > 3 } // expect survived: `{` to `{ true }`
    #[cfg(test)] static FIRST: std::sync::OnceLock<u64> = std::sync::OnceLock::new();
    macro_rules! tests { ($($name:ident)*) => {$(#[test] fn $name() {
        use std::hash::{BuildHasher, RandomState};
        let hash = RandomState::new().hash_one(1);
        assert!(is_big(9) && (*FIRST.get_or_init(|| hash) == hash || std::env::args().count() < 4));
    })*}}
    tests!(a b c d e);"#;
    let log = with_library(source).meets_marks(&[]).debug_log;
    let is_batch = |line: &&str| line.contains("forked") && line.matches(", ").count() > 2;
    let batches = Vec::from_iter(log.lines().filter(is_batch));
    assert!(!batches.is_empty() && batches.iter().all(|it| it.contains("Exited(0)")), "{log}");
}

#[test]
fn a_long_chain_of_calls_needs_no_rebuild() {
    let source = format!(
        "pub fn least(n: i64) -> i64 {{ n{}
            .min(2) // expect killed: `min` to `max`
            .min(4) // expect killed: `min` to `max`
            .max(-9).saturating_add(0) }} // expect survived: `saturating_add` to `saturating_sub`
        #[test] fn one() {{ assert_eq!(least(1), 1) }}",
        ".min(3)".repeat(600)
    );
    let run = with_library(&source).meets_marks(&[]);
    assert_eq!(each(&run, "mutants", "engine"), ["switch"; 3]);
}

const DEEP: &str = "pub fn depth(n: u64) -> u64 {
        if n == 0 || n % 7 > 8 && n / 3 + n * 2 < n - 1 { // expect killed: `==` to `!=`
            return 0; // expect killed: `return 0;` to ``
        }
        depth(n - 1) + 1
    }";

fn with_library(source: &str) -> Case {
    let manifest = manifest("shop", "2021") + "[lib]\ndoctest = false\n";
    Case::with(&[("Cargo.toml", &manifest), ("src/lib.rs", source)])
}

#[test]
#[cfg(target_os = "linux")]
fn neither_a_test_that_guards_overflow_nor_endless_recursion_in_a_small_thread_needs_a_rebuild() {
    let source = "pub struct Cart(pub u8);
    impl Cart { pub fn new() -> Cart { Cart(2) } } // expect killed: `{ Cart(2) }` to `{ Default::default() }`
    impl Default for Cart { fn default() -> Cart { Cart::new() } }
    #[test] fn a_small_thread() {
        std::thread::Builder::new().stack_size(1 << 16).spawn(Cart::new).unwrap().join().unwrap();
    }
    #[test] fn deep() { assert_eq!(depth(15_000), 15_000) }";
    let case = with_library(&format!("{DEEP}{source}"));
    let run = case.meets_marks(&[]);
    assert!(run.debug_log.contains("`src/lib.rs: deep` needs Stack("));
    assert_eq!(each(&run, "mutants", "engine"), ["switch"; 3]);
    let again = case.meets_marks(&[]);
    assert!(!again.debug_log.contains("the stage Build"), "{}", again.stderr);
}

#[test]
fn a_test_that_overflows_a_plain_build_too_is_a_failing_test() {
    let case = with_library(&format!("{DEEP} #[test] fn too_deep() {{ depth(60_000); }}"));
    case.run(case.tool(&[])).exits(4);
}
