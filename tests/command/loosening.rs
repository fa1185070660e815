//! A change cannot move its own goalposts.

use crate::{shop::*, support::Project};

fn with_config(config: &str) -> Project {
    let project = shop();
    project.write(CONFIG, config);
    project.branched()
}

#[test]
fn a_new_skip_fails_until_a_reviewer_allows_it() {
    let project = shop().branched();
    for skip in [
        "// mutate: skip too hard",
        "#[cfg_attr(any(), mutants::skip)]",
        "// Auto-generated.",
        "#[cfg_attr(any(), mutants::exclude_re(\"with\"))]",
    ] {
        project.write("src/tax.rs", &format!("{skip}\n{TAX}"));
        let run = project.premerge(&[]).exits(2).says("loosened the gate");
        assert!(matches!(run.loosened()[..], [only] if only.contains("4 mutants newly skipped")));
        assert_eq!(project.premerge(&["--allow-loosening"]).exits(0).loosened(), run.loosened());
    }

    project.write("src/tax.rs", &format!("// mutate: skip too hard\n{TAX}"));
    project.commit();
    project.edit("src/tax.rs", "net < limit", "\n\nnet <= limit");
    let run = project.mutate(&["check", "--since", "HEAD"]).exits(0);
    assert!(run.loosened().is_empty(), "the marker is old");
}

#[test]
fn each_narrower_setting_is_listed() {
    let before = "min-score = 80\nskip-logging = false\ntest-data = [\"cases\"]\n";
    let project = with_config(before);
    for (line, sentence) in [
        ("exclude = [\"tax.rs\"]", "`exclude` gained `tax.rs`"),
        ("exclude-re = [\"is_taxed\"]", "`exclude-re` gained `is_taxed`"),
        ("file = [\"fee.rs\"]", "`file` narrowed to `fee.rs`"),
        ("operators = [\"body\"]", "`operators` lost `comparison`"),
        ("timeout = \"1ms\"", "`timeout` is shorter"),
        ("widen = false", "`widen` is off"),
        ("loosening = \"report\"", "`loosening` only reports"),
    ] {
        project.write(CONFIG, &format!("{before}{line}\n"));
        project.premerge(&[]).exits(2).says(&format!("{CONFIG}: {sentence}"));
    }
    project.write(CONFIG, "min-score = 70\n");
    let run = project.premerge(&[]).exits(2).says("`min-score` fell from 80 to 70");
    run.says("`skip-logging` is on again").says("`test-data` lost `cases`");

    project.write(CONFIG, &before.replace("80", "90"));
    assert!(project.premerge(&[]).exits(0).loosened().is_empty());
}

#[test]
fn a_cargo_mutants_config_is_watched_too() {
    let project = shop().branched();
    project.write(".cargo/mutants.toml", "exclude_globs = [\"tax.rs\"]\n");
    project.premerge(&[]).exits(2).says(".cargo/mutants.toml: `exclude` gained `tax.rs`");
}

#[test]
fn the_config_at_the_merge_base_can_make_it_a_mere_report() {
    let project = with_config("loosening = \"report\"\n");
    project.append(CONFIG, "exclude = [\"tax.rs\"]\n");
    assert_eq!(project.premerge(&[]).exits(0).loosened().len(), 1);
}

#[test]
fn a_reviewer_can_let_an_accepted_survivor_through() {
    let project = shop().branched();
    project.mutate(&["baseline"]).exits(0);
    assert!(project.premerge(&[]).exits(0).loosened().is_empty(), "its survivors are all old");

    // Once into a first baseline, and once into one that the merge base has.
    for function in [UNTESTED, "pub fn is_none(n: u32) -> bool {\n    n == 0\n}\n"] {
        project.append("src/fee.rs", function);
        project.mutate(&["baseline", "--accept", "equivalent"]).exits(0);
        let refused = project.premerge(&[]).exits(2).says("(accepted: equivalent)");
        let allowed = project.premerge(&["--allow-loosening"]).exits(0);
        assert_eq!(allowed.loosened(), refused.loosened());
        assert_eq!(allowed.loosened().len(), refused.listed("new").len());
        project.commit();
        project.git(&["branch", "--force", "main"]);
    }
}
