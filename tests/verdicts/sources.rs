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
