//! What git and cargo add to the order of the findings, and a workspace's scores.

use serde_json::json;

use crate::shop::{MANIFEST, UNTESTED};
use crate::support::Project;

#[test]
fn a_file_that_just_changed_leads_and_a_package_for_tests_comes_last() {
    let manifest =
        format!("{MANIFEST}[workspace]\n[dev-dependencies]\nrig = {{ path = \"rig\" }}\n");
    let project = Project::with(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", "pub mod a;\npub mod b;\n"),
        ("src/a.rs", UNTESTED),
        ("src/b.rs", UNTESTED),
        ("tests/shop.rs", "#[test]\nfn rigged() {\n    rig::is_odd(1);\n}\n"),
        ("rig/Cargo.toml", &MANIFEST.replace("\"shop\"", "\"rig\"\npublish = false")),
        ("rig/src/lib.rs", UNTESTED),
    ]);
    project.commit();
    project.append("src/b.rs", "// Changed.\n");
    project.commit();

    let run = project.mutate(&["--workspace"]).exits(0).says("only tests use this code");
    let headings = Vec::from_iter(run.stdout.lines().filter(|line| line.starts_with("In ")));
    assert_eq!(headings, ["In src/b.rs:", "In src/a.rs:", "In rig/src/lib.rs:"]);
    assert_eq!(run.report["run"]["commits_since_change"], json!({ "src/b.rs": 0 }));
    assert_eq!([0, 1].map(|at| &run.report["packages"][at]["name"]), ["rig", "shop"]);
}
