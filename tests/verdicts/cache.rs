//! A cache may change the time taken, and never a verdict.

use crate::{
    case::{Case, each},
    support::{Project, Run},
};

const LIBRARY: &str = "
const LIMIT: u32 = 10;
pub fn is_over(n: u32) -> bool { n > LIMIT }
pub fn scale(n: u32) -> u32 { if is_over(n) { spare(n) } else { n * 2 } }
fn spare(n: u32) -> u32 { n + 3 }
pub fn offset(n: u32) -> u32 { n + 2 }
";
const TESTS: &str = r#"
fn input(path: &str) -> u32 { std::fs::read_to_string(path).unwrap().parse().unwrap() }
#[test] fn scales() { let n = input("input.txt"); assert_eq!(shop::scale(n), n * 2); }
#[test] fn offsets() { let n = 2; assert_eq!(shop::offset(n), n + 2); }
"#;

/// A file and two texts, either of which passes the tests. Each swap changes some verdict.
const SWAPS: [(&str, &str, &str); 6] = [
    ("src/lib.rs", "{ n + 3 }", "{ n * 2 + 0 }"),
    ("src/lib.rs", "{ n > LIMIT }", "{ n > LIMIT + n }"),
    ("src/lib.rs", "u32 = 10;", "u32 = 7;"),
    ("tests/all.rs", "let n = 2;", "let n = 5;"),
    ("tests/all.rs", "assert_eq!(shop::scale(n), n * 2)", "drop(shop::scale(n))"),
    ("input.txt", "2", "7"),
];

fn shop() -> Case {
    let case = Case::of(Project::with(&[
        ("src/lib.rs", LIBRARY),
        ("tests/all.rs", TESTS),
        ("input.txt", "2"),
    ]));
    case.project.edit(
        "Cargo.toml",
        "[package]",
        "lib = { test = false, doctest = false }\n[package]",
    );
    case
}

fn verdicts(run: &Run) -> Vec<(&str, &str)> {
    each(run, "mutants", "description").into_iter().zip(each(run, "mutants", "status")).collect()
}

#[test]
#[ignore = "slow"]
fn after_any_edits_a_cached_run_equals_a_fresh_one() {
    let case = shop();
    let (mut seed, mut last) = (2026u64, case.run(case.tool(&[])).exits(0));
    let mut changes = 0;
    for _ in 0..10 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let (file, one, other) = SWAPS[(seed >> 33) as usize % SWAPS.len()];
        match case.project.read(file).contains(one) {
            true => case.project.edit(file, one, other),
            false => case.project.edit(file, other, one),
        }
        let cached = case.run(case.tool(&[])).exits(0);
        let fresh = case.run(case.tool(&["--fresh"])).exits(0);
        assert_eq!(verdicts(&cached), verdicts(&fresh), "after swapping `{one}` in {file}");
        changes += usize::from(verdicts(&fresh) != verdicts(&last));
        last = fresh;
    }
    assert!(changes >= 5, "only {changes} edits changed a verdict");
}

#[test]
fn an_unchanged_tree_runs_no_build() {
    let mut case = shop();
    case.script(
        "wrap",
        r#"case "$*" in *--crate-name\ shop*) echo >> "$SHARED/builds";; esac; exec "$@""#,
    );
    case.set("RUSTC_WRAPPER", case.project.root.join("wrap"));
    let first = case.run(case.tool(&[])).exits(0);
    std::fs::remove_file(case.shared.path().join("builds")).unwrap();
    let second = case.run(case.tool(&[])).exits(0);
    assert_eq!(verdicts(&second), verdicts(&first));
    assert!(!case.shared.path().join("builds").exists());
    let phases = second.report["run"]["phases"].as_array().unwrap();
    assert!(phases.iter().all(|phase| phase["name"] != "build"));
}

#[test]
fn an_edited_test_costs_only_its_own_runs() {
    let case = shop();
    let first = case.run(case.tool(&[])).exits(0);
    case.project.edit("tests/all.rs", "let n = 2;", "let n = 1 + 1;");
    let second = case.run(case.tool(&["-v"])).exits(0);
    assert_eq!(verdicts(&second), verdicts(&first));
    let runs_of = |test| {
        second.debug_log.lines().filter(|it| it.contains("--exact") && it.contains(test)).count()
    };
    assert!(
        runs_of("offsets") > runs_of("scales") && runs_of("scales") <= 3,
        "{}",
        second.debug_log
    );
}

#[test]
fn an_edit_of_a_macros_caller_reopens_only_whether_that_macros_edits_compile() {
    let source = "pub fn later(at: std::time::Duration) -> std::time::Instant { std::time::Instant::now() + at }
        #[macro_export] macro_rules! join { ($a:expr, $b:expr) => { $a + $b } }";
    let test = |body: &str| format!("#[test] fn joins() {{ {body} }}");
    let of_texts = test(r#"assert_eq!(shop::join!(String::new(), "a"), "a")"#);
    let case = Case::with(&[("src/lib.rs", source), ("tests/join.rs", &of_texts)]);
    let run = || case.run(case.tool(&["--re", "replace `\\+` with `\\*`"])).exits(0);
    assert_eq!(crate::case::each(&run(), "mutants", "status"), ["unviable", "unviable"]);
    case.project.write("tests/join.rs", &test("assert_eq!(shop::join!(3, 2), 5)"));
    let again = run();
    assert_eq!(crate::case::each(&again, "mutants", "status"), ["unviable", "killed"]);
    assert!(!again.debug_log.contains(" errors: "), "{}", again.debug_log);
}
