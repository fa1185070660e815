//! `--in-diff`, which needs no repository.

use std::fs::File;

use serde_json::Value;

use crate::{shop::*, support::Project};

const DIFF: &str = "target/change.diff";

fn functions(project: &Project, more: &[&str]) -> Vec<String> {
    let run = project.mutate(&[&["list", "--json", "--in-diff", DIFF], more].concat()).exits(0);
    let mutants: Vec<Value> = serde_json::from_str(&run.stdout).unwrap();
    distinct(&mutants, "function").into_iter().map(str::to_owned).collect()
}

fn save_diff(project: &Project, options: &[&str]) {
    project.git(&["add", "--all"]);
    project.write(DIFF, "");
    project.git(&[&["diff", "HEAD", &format!("--output={DIFF}")], options].concat());
}

#[test]
fn it_narrows_to_the_changed_lines_in_any_of_gits_spellings() {
    let project = shop();
    project.write("src/lib.rs", "pub mod fee;\n#[path = \"tåx \\\"2\\\".rs\"]\npub mod tax;\n");
    project.write("logo.png", "\0\u{1}");
    project.commit();
    project.git(&["mv", "src/tax.rs", "src/tåx \"2\".rs"]);
    project.append("src/tåx \"2\".rs", "pub fn no() -> bool { false }\n");
    project.append("src/fee.rs", &UNTESTED.replace('\n', "\r\n"));
    project.write("logo.png", "\0\u{2}");
    for options in [&[][..], &["--no-prefix"], &["--color"], &["-U0"], &["--binary"]] {
        save_diff(&project, options);
        assert_eq!(functions(&project, &[]), ["fee::is_odd", "tax::no"], "{options:?}");
    }

    let diff = File::open(project.root.join(DIFF)).unwrap();
    let output = project.tool(&["check", "--in-diff", "-"]).stdin(diff).output().unwrap();
    assert_eq!(project.finish(output).exits(2).blamed(), ["fee::is_odd", "tax::no"]);
}

#[test]
fn a_file_outside_the_workspace_is_not_taken_for_its_namesake() {
    let project = Project::with(&[("src/fee.rs", FEE)]);
    std::fs::remove_file(project.root.join("Cargo.toml")).unwrap();
    FILES.iter().for_each(|(name, text)| project.write(&format!("shop/{name}"), text));
    project.commit();
    project.append("src/fee.rs", UNTESTED);
    project.append("shop/src/tax.rs", UNTESTED);
    save_diff(&project, &[]);
    assert_eq!(functions(&project, &["--manifest-path", "shop/Cargo.toml"]), ["tax::is_odd"]);
}

#[test]
fn a_diff_that_does_not_fit_is_refused_and_an_empty_one_passes() {
    let project = shop();
    let hunk = |file: &str, line: &str| {
        format!("--- a/{file}\n+++ b/{file}\n@@ -2 +2 @@\n-    true\n+    {line}\n")
    };
    project.write(DIFF, &hunk("src/fee.rs", "total > 100"));
    assert_eq!(functions(&project, &[]), ["fee::is_free"]);
    for (diff, complaint) in [
        (hunk("src/fee.rs", "total > 7"), "src/fee.rs:2 differs; make the diff again"),
        (hunk("src/vat.rs", "true"), "there is no b/src/vat.rs"),
        ("--- a/src/fee.rs\n+++ b/src/fee.rs\n@@ -9 +8,0 @@\n-}\n".to_owned(), "fee.rs:9 differs"),
        ("src/fee.rs\n".to_owned(), "not a unified diff"),
    ] {
        project.write(DIFF, &diff);
        project.mutate(&["check", "--in-diff", DIFF]).exits(1).says(complaint);
    }
    project.write(DIFF, "");
    assert!(project.mutate(&["check", "--in-diff", DIFF]).exits(0).mutants().is_empty());
}
