//! `check --since`: it fails on what the change made worse, and on nothing else.

use crate::{shop::*, support::Project};

#[test]
fn a_change_to_no_code_passes_with_no_build() {
    let project = shop().branched();
    project.write("README.md", "A shop.\n");
    assert!(project.premerge(&[]).exits(0).says("nothing to mutate").mutants().is_empty());
    let state: Vec<_> = project.root.join("target/mutate").read_dir().unwrap().collect();
    assert_eq!(state.len(), 1, "only the report: {state:?}");

    project.append("tests/shop.rs", "#[test]\nfn more() {\n    assert!(is_free(300));\n}\n");
    assert!(project.premerge(&[]).exits(0).mutants().is_empty(), "a new test widens nothing");
    project.write("src/stray.rs", UNTESTED);
    project.premerge(&[]).exits(0).says("src/stray.rs changed, and was not mutated");
}

#[test]
fn with_no_baseline_the_merge_base_is_measured() {
    let project = shop().branched();
    project.git(&["switch", "--quiet", "main"]);
    project.append("src/fee.rs", UNTESTED);
    project.commit();
    project.git(&["switch", "--quiet", "change"]);

    // The old survivor is in a changed file, and in a function with a new name.
    project.edit("src/tax.rs", "pub fn is_taxed", "pub use owes as is_taxed;\n\npub fn owes");
    project.commit();
    let run = project.premerge(&[]).exits(0).says("the merge base");
    assert_eq!(run.mutated_files(), ["src/tax.rs"]);
    assert_eq!(run.mutant("tax::owes", "<=")["status"], "survived");

    // A copy of it is new, though its file is not even tracked.
    project.append("src/lib.rs", "pub mod vat;\n");
    project.write("src/vat.rs", TAX);
    let run = project.premerge(&[]).exits(2).says("cargo mutate --id");
    assert_eq!(run.blamed(), ["vat::is_taxed"]);
    assert_eq!(run.listed("new").len(), 4);
}

#[test]
fn a_survivor_that_a_stale_baseline_lacks_is_inherited() {
    let project = shop();
    project.mutate(&["baseline"]).exits(0);
    project.append("src/tax.rs", UNTESTED);
    let project = project.branched();

    project.append("src/tax.rs", "// Touched.\n");
    project.append("tests/shop.rs", TAX_EDGE);
    let run = project.premerge(&[]).exits(0).says("the baseline at the merge base");
    assert_eq!(distinct(run.listed("inherited"), "function"), ["tax::is_odd"]);
    assert_eq!(distinct(run.listed("fixed"), "function"), ["tax::is_taxed"]);

    // Deleting well-tested code lowers the score, and fails nothing.
    project.write("src/fee.rs", "");
    project.write("tests/shop.rs", &format!("use shop::tax::is_taxed;\n{TAX_EDGE}"));
    project.append("tests/shop.rs", &TESTS[TESTS.find("#[test]\nfn taxed").unwrap()..]);
    assert!(project.premerge(&[]).exits(0).blamed().is_empty());
}

#[test]
fn the_change_that_brings_the_project_is_judged_whole() {
    let project = Project::empty().branched();
    FILES.iter().for_each(|(name, text)| project.write(name, text));
    assert_eq!(project.premerge(&[]).exits(2).blamed(), ["tax::is_taxed"]);
}

#[test]
fn a_test_weakened_in_one_package_is_followed_into_another_on_either_engine() {
    let app = MANIFEST.replace("shop", "app") + "[dependencies]\nshop = { path = \"../shop\" }\n";
    let project = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"*p\"]\ndefault-members = [\"app\"]\n"),
        ("app/Cargo.toml", &app),
        ("app/src/lib.rs", ""),
        ("app/tests/shop.rs", TESTS),
    ]);
    FILES[..4].iter().for_each(|(name, text)| project.write(&format!("shop/{name}"), text));
    let project = project.branched();
    project.edit("app/tests/shop.rs", FEE_EDGE, "");
    for engine in ["switch", "rebuild"] {
        let run = project.premerge(&["--engine", engine, "--re", "with `>=`|is_taxed", "-j", "1"]);
        let run = run.exits(2).says("caught this before this change");
        assert_eq!(run.mutated_files(), ["shop/src/fee.rs"]);
    }
}

#[test]
fn a_change_that_mends_the_merge_base_is_not_blamed_for_it() {
    let project = shop();
    project.edit("tests/shop.rs", "is_free(200)", "is_free(2)");
    let project = project.branched();
    project.write("tests/shop.rs", TESTS);
    project.append("src/tax.rs", "// Touched.\n");
    project.premerge(&[]).exits(0);

    // Where the merge base does not even build, old cannot be told from new.
    project.write("src/lib.rs", "pub mod fee;\npub mod tax;\nuse nothing::*;\n");
    project.commit();
    project.edit("src/lib.rs", "use nothing::*;\n", "");
    project.append("src/tax.rs", "// Again.\n");
    let run = project.mutate(&["check", "--since", "HEAD"]).exits(3);
    assert!(run.says("The merge base does not build").blamed().is_empty());
}

#[test]
fn changed_lines_are_judged_first() {
    let project = shop().branched();
    project.append("src/fee.rs", UNTESTED);
    project.write("tests/odd.rs", "#[test] fn odd() { assert!(shop::fee::is_odd(1)); }");
    let run = project.premerge(&["-v", "-j", "1", "--operators", "body"]).exits(2);
    let judged_at = |mutant: &serde_json::Value| {
        let logged = format!("{} is ", mutant["id"].as_str().unwrap());
        (run.stderr.find(&logged).unwrap(), mutant["function"].as_str().unwrap().to_owned())
    };
    let mut order: Vec<_> = run.mutants().iter().map(judged_at).collect();
    order.sort();
    let functions: Vec<&str> = order.iter().map(|(_, function)| &**function).collect();
    assert_eq!(functions, ["fee::is_odd", "fee::is_odd", "fee::is_free", "fee::is_free"]);
}
