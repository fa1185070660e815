//! `baseline`, and `check` on the whole tree.

use crate::shop::*;

#[test]
fn a_baseline_only_tightens_unless_it_is_given_a_reason() {
    let project = shop();
    // With no previous state every survivor is new, however often it is asked.
    for _ in 0..2 {
        assert_eq!(project.mutate(&["check"]).exits(2).blamed(), ["tax::is_taxed"]);
    }
    project.write("target/earlier.json", &project.read(REPORT));
    project.mutate(&["check", "--baseline", "target/earlier.json"]).exits(0);
    project.mutate(&["baseline", "--from", "target/earlier.json"]).exits(0).says("1 survivor");
    let first = project.read(BASELINE);
    project.mutate(&["check", "--min-score", "90", "--min-file-score", "75"]).exits(0);
    project.mutate(&["check", "--min-file-score", "76"]).exits(2).says("src/tax.rs scores 75.0%");

    project.write("src/fee.rs", &format!("{UNTESTED}\n{FEE}"));
    project.write("src/tax.rs", &format!("// Moved down.\n\n{}", TAX.replace("    ", "\t")));
    assert_eq!(project.mutate(&["check"]).exits(2).blamed(), ["fee::is_odd"]);
    project.mutate(&["baseline"]).exits(2).says("left as it is").says("--accept");
    assert_eq!(project.read(BASELINE), first);

    project.mutate(&["baseline", "--accept", "goes next week"]).exits(0).says("3 added");
    project.append("tests/shop.rs", TAX_EDGE);
    project.mutate(&["baseline", "--file", "fee.rs"]).exits(0).says("0 added, 0 dropped");
    assert!(project.read(BASELINE).contains("net < limit"), "it was out of scope");
    project.mutate(&["baseline"]).exits(0).says("0 added, 1 dropped");
    assert!(!project.read(BASELINE).contains("net < limit"));
    assert_eq!(project.read(BASELINE).matches("goes next week").count(), 3);
}

#[test]
fn two_branches_that_fix_neighbours_merge_cleanly() {
    let project = shop();
    project.append("src/tax.rs", UNTESTED);
    project.mutate(&["baseline"]).exits(0);
    let project = project.branched();
    project.append("tests/shop.rs", TAX_EDGE);
    project.mutate(&["baseline"]).exits(0).says("1 dropped");
    project.commit();

    project.git(&["switch", "--quiet", "main"]);
    let parity =
        "#[test]\nfn odd() {\n    assert!(shop::tax::is_odd(1) && !shop::tax::is_odd(2));\n}\n";
    project.write("tests/shop.rs", &format!("{parity}{TESTS}"));
    project.mutate(&["baseline"]).exits(0).says("3 dropped");
    project.commit();

    project.git(&["merge", "--quiet", "--no-edit", "change"]);
    project.mutate(&["baseline"]).exits(0).says("holds 0 survivors: 0 added, 0 dropped");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_unusable_baseline_gets_a_remedy_and_stays_as_it_is() {
    let project = shop().branched();
    for (baseline, remedy) in [
        ("{\"format\": 1, \"operators\": [", "restore it"),
        ("", "restore it"),
        ("{\n<<<<<<< HEAD\n=======\n>>>>>>> change\n}\n", "either side of the merge"),
        ("{\"format\": 2}", "newer cargo-mutate"),
    ] {
        project.write(BASELINE, baseline);
        for command in [
            &["check"][..],
            &["check", "--since", "main"],
            &["check", "--baseline", BASELINE],
            &["baseline", "--accept", "all of it"],
        ] {
            project.mutate(command).exits(1).says(BASELINE).says(remedy);
        }
        assert_eq!(project.read(BASELINE), baseline);
    }
    project.mutate(&["check", "--baseline", "nowhere.json"]).exits(1).says("nowhere.json");
}

#[test]
fn a_run_that_is_out_of_time_passes_no_gate_and_writes_no_baseline() {
    let project = shop().branched();
    project.append("src/fee.rs", UNTESTED);
    for command in [&["check"][..], &["check", "--since", "main"], &["baseline"]] {
        let run = project.mutate(&[command, &["--max-time", "1ns"]].concat()).exits(3);
        assert_eq!(run.report["complete"], false);
        assert_eq!(distinct(run.says("--max-time").mutants(), "status"), ["pending"]);
    }
    project.mutate(&["baseline", "--from", REPORT]).exits(3);
    assert!(!project.root.join(BASELINE).exists());
}

#[test]
fn no_gate_fails_on_a_mutant_whose_plain_edit_does_not_compile() {
    let project = shop();
    project.mutate(&["baseline"]).exits(0);
    // Only the push tells the compiler what the vector holds.
    let function = "pub fn warm_up() {\n    let mut seen = fresh();\n    seen.push(1u8);\n}\n";
    let fresh = "// mutate: skip not the point\nfn fresh<T>() -> Vec<T> {\n    Vec::new()\n}\n";
    project.append("src/fee.rs", &format!("{function}{fresh}"));
    project.append("tests/shop.rs", "#[test]\nfn warms_up() {\n    shop::fee::warm_up();\n}\n");
    for command in ["check", "baseline"] {
        let run = project.mutate(&[command, "--operators", "deletion"]).exits(0);
        assert_eq!(run.mutant("fee::warm_up", "")["status"], "unviable");
    }
}
