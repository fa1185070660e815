//! No changed code passes unseen: it is judged, or it is listed.

use crate::{shop::*, support::Run};

fn unjudged(run: &Run) -> Vec<String> {
    let place = |it: &serde_json::Value| {
        format!("{}:{}-{} {}", text(&it["file"]), it["line"], it["end_line"], text(&it["reason"]))
    };
    run.report["gate"]["unjudged"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn code_that_nothing_judged_gets_no_plain_pass() {
    let script = r#"fn main() {
        let path = std::env::var("OUT_DIR").unwrap() + "/made.rs";
        std::fs::write(path, "pub fn made(n: u8) -> bool { n > 1 }").unwrap();
    }"#;
    let project = shop();
    project.write(CONFIG, "exclude = ['fee.rs']\n");
    project.write("build.rs", script);
    project.append("Cargo.toml", "[workspace]\nmembers = ['rules']\n");
    project.append("src/lib.rs", "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));\n");
    project
        .append("src/lib.rs", "// mutate: skip it is old\npub fn old(n: u8) -> bool { n > 1 }\n");
    project.append(
        "src/lib.rs",
        "#[cfg(any())] fn formatted(n: u8) -> u8 { match n { 0 => 1, _ => n + 1 } }\n",
    );
    project.write("rules/Cargo.toml", &MANIFEST.replace("shop", "rules"));
    project.write("rules/src/lib.rs", UNTESTED);
    let project = project.branched();
    project.append("src/tax.rs", &format!("#[cfg(not(debug_assertions))]\n{UNTESTED}"));
    project.append("src/tax.rs", "macro_rules! twice {\n    ($op:tt) => { 1 $op 2 * 3 };\n}\n");
    project.append("src/tax.rs", "#[cfg_attr(any(), test)]\nfn helper() { panic!() }\n");
    project.append("src/tax.rs", "pub struct Id(u8);\npub fn id(n: u8) -> Id { Id(n) }\n");
    project.edit(
        "src/lib.rs",
        "{ match n { 0 => 1, _ => n + 1 } }",
        "{\nmatch n {\n0 => { 1 }\n_ => n + 1,\n}\n}",
    );
    project.edit("src/fee.rs", "total > 100", "total >= 101");
    project.edit("src/lib.rs", "n > 1", "n > 2");
    project.edit("build.rs", "n > 1", "n > 2");
    project.edit("Cargo.toml", "members", "exclude");
    let run = project.premerge(&[]).exits(0).says("unjudged in 8 places").never_says("Gate passed");
    assert_eq!(
        unjudged(&run),
        [
            "rules/src/lib.rs:1-1 its package has left the workspace",
            "src/fee.rs:2-2 the settings leave it out",
            "src/lib.rs:3-3 it includes code that a build script has written",
            "src/lib.rs:5-5 a marker skips it",
            "src/tax.rs:5-7 this build's `cfg` leaves it out",
            "src/tax.rs:9-9 it is in a macro, and is no item, statement or expression",
            "src/tax.rs:12-12 it is marked as a test, and no test of that name runs",
            "src/tax.rs:14-14 it has no mutant, and no test runs it",
        ]
    );
    project.premerge(&["--unjudged", "fail"]).exits(2).says("8 places unjudged");
}

#[test]
fn changed_code_behind_a_feature_is_judged_with_it_on() {
    let behind = |feature: &str, code: &str| format!("#[cfg(feature = \"{feature}\")]\n{code}");
    let test = "#[test] fn vat() { assert!(shop::vat::is_free(101) && !shop::vat::is_free(100)); }";
    let project = shop();
    project.append("Cargo.toml", "[features]\nvat = []\nbroken = []\n");
    project.append("src/lib.rs", &behind("vat", "pub mod vat;\n"));
    project.write("src/vat.rs", FEE);
    project.append("tests/shop.rs", &behind("vat", test));
    let project = project.branched();

    // The feature's tests are no excuse for one that plain `cargo test` has lost.
    project.edit("tests/shop.rs", "#[test]\nfn edge", &behind("vat", "#[test]\nfn edge"));
    project.edit("tests/shop.rs", " && !shop::vat::is_free(100)", "");
    project.append("src/tax.rs", &behind("vat", UNTESTED));
    project.append("src/tax.rs", &behind("broken", "pub fn f(n: u8) -> bool { n > nothing }\n"));
    let run = project.premerge(&["--operators=comparison,logical"]).exits(2);
    assert_eq!(run.blamed(), ["fee::is_free", "tax::is_odd", "vat::is_free"]);
    assert_eq!(unjudged(&run), ["src/tax.rs:9-9 this build's `cfg` leaves it out"]);
    run.says("Changed code needs `--features shop/broken`");
}

#[test]
fn a_change_that_mends_a_feature_keeps_the_rest_of_the_merge_base() {
    let behind = |code: &str| format!("#[cfg(feature = \"vat\")] {code}\n");
    let project = shop();
    project.append("Cargo.toml", "[features]\nvat = []\n");
    project.append("src/tax.rs", &behind("pub fn vat() -> u8 { sevn }"));
    project
        .append("tests/shop.rs", &behind("#[test] fn vat() { assert_eq!(shop::tax::vat(), 7) }"));
    let project = project.branched();
    project.edit("src/tax.rs", "sevn", "7");
    project.premerge(&[]).exits(0).says("Gate passed");
}

#[test]
fn nor_does_a_target_that_is_not_chosen_or_a_function_that_only_logs() {
    let project = shop();
    project.write(CONFIG, "lib = true\n");
    let project = project.branched();
    project.write("src/main.rs", "fn main() { println!() }\n");
    project.append("src/tax.rs", "pub fn note(n: u8) { if n > 1 { eprintln!() } }\n");
    let run = project.premerge(&[]).exits(0).never_says("Gate passed");
    assert_eq!(
        unjudged(&run),
        [
            "src/main.rs:1-1 none of the chosen tests builds its target",
            "src/tax.rs:4-4 a default filter skips all of it",
        ]
    );
}
