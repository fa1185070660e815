//! Which tests judge, and with which features.

use crate::{
    case::{Case, chosen_engines, each},
    support::manifest,
};

/// Each function has one mutant, and one kind of test that notices it.
fn with_every_kind_of_test() -> Case {
    Case::with(&[
        (
            "src/lib.rs",
            "pub fn by_unit() -> bool { true }
            pub fn by_integration() -> bool { true }
            /// ```
            /// assert!(shop::by_example());
            /// ```
            pub fn by_example() -> bool { true }
            #[test] fn unit() { assert!(by_unit()); }",
        ),
        (
            "src/main.rs",
            "fn main() {} fn own() -> bool { true } #[test] fn t() { assert!(own()); }",
        ),
        ("tests/outside.rs", "#[test] fn t() { assert!(shop::by_integration()); }"),
    ])
}

#[test]
fn only_the_chosen_targets_judge() {
    let case = with_every_kind_of_test();
    case.project
        .write("examples/e.rs", "fn main() {} #[test] fn t() { assert!(shop::by_example()); }");
    let table: [(&[&str], _); 5] = [
        (&["--lib"], [true, false, false, false]),
        (&["--bins", "--test=outside"], [false, true, false, true]),
        (&["--bin=shop", "--examples"], [false, false, true, true]),
        (&["--all-targets"], [true; 4]),
        (&["--doc"], [false, false, true, false]),
    ];
    for ((chosen, expected), engine) in
        table.into_iter().flat_map(|row| chosen_engines().iter().map(move |it| (row, *it)))
    {
        let run =
            case.run(case.tool(&[chosen, &[engine, "--operators=literal"]].concat())).exits(0);
        let statuses = each(&run, "mutants", "status");
        assert_eq!(
            Vec::from_iter(statuses.iter().map(|it| *it == "killed")),
            expected,
            "{chosen:?}"
        );
        // The program's mutant is the last, and its own test kills it wherever that is chosen.
        let unbuilt = statuses.iter().position(|it| *it == "not_compiled");
        assert_eq!(unbuilt, if expected[3] { None } else { Some(3) }, "{chosen:?} {engine}");
    }
    case.run(case.tool(&["--test=absent"])).exits(1).says("no test target named `absent`");
    case.run(case.tool(&["--doc", "--lib"])).exits(1).says("`--doc` goes with no other");
}

#[test]
#[cfg(unix)]
fn the_profile_the_target_and_the_configuration_reach_the_build_and_the_tests() {
    let source = r#"
        pub fn fee(n: u32) -> u32 { n + 1 } // expect killed: `+` to `-`
        #[cfg(debug_assertions)] pub fn slow(n: u32) -> u32 { n + 1 } // expect not_compiled: `+` to `-`
        #[cfg(given)] #[test] fn t() {
            assert_eq!((fee(2), std::env::var("BY_RUNNER")), (3, Ok("yes".into())));
            assert!(std::env::current_exe().unwrap().iter().any(|it| it == env!("TRIPLE")));
        }"#;
    let case = Case::with(&[("src/lib.rs", source)]);
    let printed = case.command("rustc").arg("--print=host-tuple").output().unwrap().stdout;
    let triple = String::from_utf8(printed).unwrap().trim().to_owned();
    case.project
        .write("ci.toml", &format!("build.rustflags = ['--cfg=given']\nenv.TRIPLE = '{triple}'"));
    let runner = format!("--config=target.{triple}.runner=['env', 'BY_RUNNER=yes']");
    let options = ["--release", "--lib", "--target", &triple, "--config=ci.toml", &runner];
    case.meets_marks_on_chosen_engines(&options);
}

#[test]
fn the_choice_in_a_cargo_mutants_file_holds() {
    let case = with_every_kind_of_test();
    case.project.write("tests/live.rs", "#[test] fn needs_a_service() { panic!() }");
    case.project.write(".cargo/mutants.toml", "additional_cargo_test_args = ['--lib']");
    let run = case.run(case.tool(&["--operators=literal"])).exits(0);
    assert_eq!(each(&run, "tests", "name"), ["src/lib.rs: unit"]);
}

fn with_features() -> Case {
    let source = "
        #[cfg(feature = \"fast\")] pub fn fee(n: u32) -> u32 { n + 1 } // expect killed: `+` to `-`
        #[cfg(not(feature = \"fast\"))] pub fn fee(n: u32) -> u32 { 1 + n } // expect killed: `+` to `*`
        #[cfg(feature = \"tax\")] pub fn tax(n: u32) -> u32 { n * 2 } // expect unreached: `*` to `+`
        #[cfg(windows)] pub fn other(n: u32) -> u32 { n * 2 } // expect not_compiled: `*` to `+`
        pub fn both(n: u32) -> u32 { n - 1 } // expect killed: `-` to `+`
        #[test] fn fees() { assert_eq!(fee(3), 4); }
        #[cfg(feature = \"tax\")] #[test] fn only_with_tax() { assert_eq!(both(3), 2); }";
    let features = "[features]\ndefault = ['fast']\nfast = []\ntax = []\n";
    Case::with(&[("src/lib.rs", source), ("Cargo.toml", &(manifest("shop", "2021") + features))])
}

#[test]
fn a_mutant_is_detected_if_any_feature_set_detects_it() {
    let case = with_features();
    case.meets_marks_on_both_engines(&[
        "--feature-set",
        "--no-default-features",
        "--feature-set=--all-features",
    ]);
    case.run(case.tool(&["--feature-set=tax"])).exits(1).says("`tax` is no feature set");
}

#[test]
fn the_sets_that_init_suggests_guard_a_test_behind_a_feature() {
    let project = with_features().project;
    let sets = r#"feature-sets = ["--all-features", "--no-default-features"]"#;
    project.mutate(&["init"]).exits(0).says(sets);
    project.edit(".cargo/mutate.toml", &format!("# {sets}"), sets);
    project.write(
        "src/lib.rs",
        &project.read("src/lib.rs").replace("#[cfg(feature = \"tax\")] #[test]", "//"),
    );
    project.write(
        "tests/tax.rs",
        "#[cfg(feature = \"tax\")] #[test] fn t() { assert_eq!(shop::both(3), 2); }",
    );
    project.commit();
    project.write("tests/tax.rs", "#[cfg(feature = \"tax\")] #[test] fn t() { shop::both(3); }");
    project.mutate(&["check", "--since=HEAD"]).exits(2).says("in both");
}
