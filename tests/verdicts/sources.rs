//! Where code can lie, how it can be saved, and what its text means.

use crate::case::{Case, each, needs_no_fallback};

#[test]
fn every_layout_and_edition_is_judged() {
    needs_no_fallback(&Case::fixture("sources").meets_marks(&[]));
}

#[test]
fn a_feature_brings_its_code_in() {
    let case = Case::fixture("sources");
    let run = case.run(case.tool(&["-p", "layout", "--features", "metric", "-F", "`depth`"]));
    assert_eq!(each(&run.exits(0), "mutants", "status"), ["unreached"; 2]);
}

#[test]
#[cfg(unix)]
fn a_source_file_behind_a_link_that_leaves_the_workspace_stays_as_it_is() {
    let mut case = Case::of(crate::support::Project::with(&[
        ("a/b/Cargo.toml", &crate::support::manifest("inner", "2021")),
        ("src/lib.rs", ""),
        ("common/sum.rs", "pub fn sum(n: u8) -> u8 { n + 3 }"),
        (
            "a/b/src/lib.rs",
            "mod sum;
            pub fn total(n: u8) -> u8 { sum::sum(n) * 2 }
            #[test] fn adds() { assert_eq!(total(1), 8) }",
        ),
    ]));
    case.project.root.push("a/b");
    std::os::unix::fs::symlink("../../../common/sum.rs", case.project.root.join("src/sum.rs"))
        .unwrap();
    let run = case.run(case.tool(&[])).exits(0);
    assert!(each(&run, "mutants", "file").contains(&"../../common/sum.rs"));
    assert!(each(&run, "mutants", "status").iter().all(|status| *status == "killed"));
}

#[test]
fn an_edit_that_drops_the_only_clue_to_a_type_is_unviable() {
    let source = "fn fresh<T>() -> Vec<T> { Vec::new() }
        pub fn alone(n: u8) -> usize {
            let mut seen = fresh();
            seen.push(n); // expect unviable: `seen.push` to ``
            seen.len()
        }
        pub fn too_late(n: u8) -> Vec<u8> {
            let mut seen = fresh();
            seen.push(n); // expect unviable: `seen.push` to ``
            seen[0].count_ones(); // expect survived: `seen[0]` to ``
            seen
        }
        pub fn twice(n: u8) -> impl Fn() -> usize {
            let mut seen = fresh();
            seen.push(n); // expect killed: `seen.push` to ``
            seen.push(1u8); // expect killed: `seen.push` to ``
            move || seen.len()
        }
        pub static IS_NEW: fn(u8) -> bool = |n| {
            let mut seen = fresh();
            if !seen.contains(&n) { seen.clear() } // expect unviable: `!seen` to `true`
            seen.is_empty()
        };
        #[test] fn all() { assert!(alone(1) == 1 && too_late(1) == [1] && twice(1)() == 2 && IS_NEW(1)); }";
    let run = Case::with(&[("src/lib.rs", source)]).meets_marks(&[]);
    needs_no_fallback(&run);
    let mut killed = run.mutants().iter().filter(|mutant| mutant["status"] == "killed");
    assert!(killed.all(|mutant| mutant["engine"] == "switch"));
}

#[test]
fn a_test_of_a_line_and_a_column_is_an_ordinary_test() {
    let source = r#"#[track_caller] fn refuse() -> String { std::panic::Location::caller().to_string() }
pub fn check(n: u32) -> Result<u32, String> {
    if n > 9 { return Err(refuse()); } // expect killed: `return` to ``
    Ok(n)
}"#;
    let test =
        r#"#[test] fn refuses() { assert_eq!(shop::check(10).unwrap_err(), "src/lib.rs:3:27"); }"#;
    let test = test.replace('/', &std::path::MAIN_SEPARATOR.escape_default().to_string());
    let case = Case::with(&[("src/lib.rs", source), ("tests/place.rs", &test)]);
    case.meets_marks(&[]);
}

#[test]
fn errors_and_texts_are_switched_in_the_one_build() {
    let source = r#"
        fn check(unit: &str) -> Result<(), u8> {
            match unit {
                "kg" => Ok(()), // expect killed: `"kg"` to `"xyzzy"`
                "g" => Ok(()), // expect survived: `"g"` to `"xyzzy"`
                _ => Err(1), // expect killed: `Err` to `Ok(())`
            }
        }
        pub fn both(a: &str, b: &str) -> Result<(), u8> {
            check(a)?; // expect killed: `?` to ``
            check(b)?; // expect survived: `?` to ``
            Ok(())
        }
        #[test] fn t() { assert_eq!((both("kg", "kg"), both("m", "kg")), (Ok(()), Err(1))); }"#;
    let run = Case::with(&[("src/lib.rs", source)]).meets_marks(&[]);
    assert!(run.mutants().iter().all(|it| it["engine"] == "switch"));
    assert!(
        run.mutants()
            .iter()
            .any(|it| it["reason"] == "1 test reaches this, and `check(b)` never fails")
    );
}
