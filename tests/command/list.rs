//! `list`, and through it how options and settings choose mutants. Nothing here builds.

use std::process::Stdio;

use serde_json::Value;

use crate::{
    shop::*,
    support::{Project, manifest},
};

/// What `list` finds when it is run in `folder`.
fn listed(project: &Project, folder: &str, arguments: &[&str]) -> Vec<Value> {
    let mut list = project.tool(&[&["list", "--json"], arguments].concat());
    let output = list.current_dir(project.root.join(folder)).output().unwrap();
    serde_json::from_str(&project.finish(output).exits(0).stdout).unwrap()
}

#[test]
fn it_shows_places_and_edits_with_no_build() {
    let project = shop();
    let run = project.mutate(&["list", "--diff"]).exits(0);
    run.says("src/fee.rs:2:11: fee::is_free: replace `>` with `>=`").says("total >= 100");
    for mutant in listed(&project, ".", &["--file", "fee.rs"]) {
        let offset = |field: &str| mutant[field].as_u64().unwrap() as usize;
        assert_eq!(mutant["original"], FEE[offset("start")..offset("end")]);
    }
    assert!(!project.root.join("target").exists());
}

#[test]
fn options_narrow_it() {
    let project = shop();
    for options in [["-f", "src/tax.rs"], ["-e", "fee.rs"], ["-F", "is_taxed"], ["-E", "is_free"]] {
        assert_eq!(distinct(&listed(&project, ".", &options), "file"), ["src/tax.rs"]);
    }
    assert_eq!(distinct(&listed(&project, "src", &["-f", "./tax.rs"]), "file"), ["src/tax.rs"]);
    let two = listed(&project, ".", &["--operators", "body,literal"]);
    assert_eq!(distinct(&two, "operator"), ["body", "literal"]);
}

#[test]
fn stored_filters_speak_of_the_whole_workspace_wherever_the_user_stands() {
    let project = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"fee\", \"tax\"]\nresolver = \"2\"\n"),
        ("fee/Cargo.toml", &manifest("fee", "2021")),
        ("fee/src/lib.rs", FEE),
        ("tax/Cargo.toml", &manifest("tax", "2021")),
        ("tax/src/lib.rs", TAX),
    ]);
    let config = r#"
        file = ["fee/**", "tax/**"]
        re = ["is_free", "is_taxed"]
        exclude = ["src/lib.rs"]
    "#;
    project.write(CONFIG, config);
    assert_eq!(distinct(&listed(&project, ".", &[]), "package"), ["fee", "tax"]);
    assert_eq!(distinct(&listed(&project, ".", &["-p", "tax"]), "package"), ["tax"]);
    assert_eq!(distinct(&listed(&project, "fee", &[]), "package"), ["fee"]);
    assert_eq!(distinct(&listed(&project, "fee", &["--workspace"]), "package"), ["fee", "tax"]);

    project.write(CONFIG, "file = [\"vat/**\"]\n");
    project.mutate(&["list"]).exits(1).says("`vat/**`");
}

#[test]
fn a_cargo_mutants_config_applies_until_we_have_our_own() {
    let project = shop();
    let theirs = "exclude_globs = [\"fee.rs\"]\ntimeout_multiplier = 2.0\nerror_values = []\n";
    project.write(".cargo/mutants.toml", theirs);
    let run = project.mutate(&["list"]).exits(0).never_says("src/fee.rs").says("src/tax.rs");
    assert_eq!(run.stderr.lines().count(), 1);
    run.says("`error_values`, `timeout_multiplier`");

    project.write(CONFIG, "");
    project.mutate(&["list"]).exits(0).says("src/fee.rs").never_says("mutants.toml");
}

#[test]
fn skips_keep_their_reason_and_an_idle_marker_is_reported() {
    let project = shop();
    let idle = "// mutate: skip just in case\npub struct Cart;\n";
    project.write("src/fee.rs", &format!("// mutate: skip set by law\n{FEE}{idle}"));
    project.mutate(&["list"]).exits(0).says("set by law").says("src/fee.rs:5 skips nothing");
    assert_eq!(distinct(&listed(&project, ".", &["-f", "fee.rs"]), "status"), ["skipped"]);
}

#[test]
fn colour_is_for_those_who_want_it() {
    let project = shop();
    let is_coloured = |arguments: &[&str], variables: &[&str]| {
        let mut list = project.tool(&[&["list", "--diff"], arguments].concat());
        list.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        list.envs(variables.iter().map(|name| (name, "1")));
        project.finish(list.output().unwrap()).exits(0).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[], &[]));
    assert!(is_coloured(&[], &["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&[], &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(!is_coloured(&["--color", "never"], &["CLICOLOR_FORCE"]));
    assert!(is_coloured(&["--color", "always"], &["NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let project = shop();
    for arguments in [&["list"][..], &["list", "--json"], &["completions", "bash"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project.tool(arguments).stdout(writer).stderr(Stdio::piped()).output();
        assert_eq!(project.finish(output.unwrap()).exits(0).stderr, "");
    }
}

#[test]
fn a_stored_exclusion_that_matches_nothing_is_reported() {
    let project = shop();
    let config = "exclude = ['gone.rs', 'tax.rs']\nexclude-re = ['renamed', 'is_taxed']\nskip-calls = ['never']";
    project.write(CONFIG, config);
    let run = project.mutate(&["list"]).exits(0);
    assert_eq!(run.stderr.lines().count(), 3, "{}", run.stderr);
    run.says("`gone.rs` in .cargo/mutate.toml matches no source file")
        .says("`renamed` in .cargo/mutate.toml matches no mutant")
        .says("`never` in .cargo/mutate.toml matches no call");
}

#[test]
fn a_settings_file_that_is_not_read_is_reported() {
    let project = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"fee\"]\nresolver = \"2\"\n"),
        ("fee/Cargo.toml", &manifest("fee", "2021")),
        ("fee/src/lib.rs", FEE),
        (CONFIG, ""),
    ]);
    assert_eq!(project.mutate(&["list"]).exits(0).stderr, "");
    for name in ["mutate.toml", "fee/mutate.toml", "fee/.cargo/mutate.toml"] {
        project.write(name, "");
        project.mutate(&["list"]).exits(0).says(&format!(" {name} is not read"));
    }
}

#[test]
fn the_patterns_for_cargo_mutants_skip_what_they_name_there() {
    let project = shop();
    let patterns = "exclude_re = ['^src/fee.rs:2:11: replace > with >= in is_free$', 'with ==']";
    project.write(".cargo/mutants.toml", patterns);
    let all = listed(&project, ".", &[]);
    let skipped = all.iter().filter(|it| it["status"] == "skipped").map(|it| &it["replacement"]);
    assert_eq!(Vec::from_iter(skipped), [">="]);
    project.mutate(&["list"]).exits(0).says("`with ==` in .cargo/mutants.toml matches no mutant");

    project
        .write("src/fee.rs", &format!("#[cfg_attr(any(), mutants::exclude_re(\"old\"))]\n{FEE}"));
    project.mutate(&["list"]).exits(0).says("at src/fee.rs:1 matches no mutant");
}

#[test]
fn a_flag_of_cargo_among_the_test_arguments_is_refused_before_any_build() {
    let project = shop();
    project.mutate(&["--", "--all-features"]).exits(1).says("`cargo mutate --all-features`");
    assert!(!project.root.join("target").exists());
}
