//! Tests that run cargo to build a helper program, and then start it.

use crate::{
    case::{Case, each, needs_no_fallback},
    machine::Machine,
    support::manifest,
};

const LIBRARY: &str = "
    pub fn fee(n: u32) -> u32 { n / 10 } // expect killed: `/` to `*`
    pub fn tax(n: u32) -> u32 { n * 2 } // expect killed: `*` to `/`; expect survived: `*` to `+`
    pub fn tip(n: u32) -> u32 { n + 1 } // expect killed: `+` to `-`
    pub fn save(path: &std::path::Path) {
        std::fs::write(path, \"x\").unwrap(); // expect killed: `std::fs::write` to ``
    }";

const TESTS: &str = r#"
    use std::process::Command;
    fn output(program: &str, arguments: &str) -> String {
        let output = Command::new(program).args(arguments.split_whitespace()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
    #[test] fn builds_a_program() {
        output("cargo", "build --bin fee");
        assert_eq!(output("target/debug/fee", ""), "5");
    }
    #[test] fn builds_an_example_apart() {
        output(env!("CARGO"), "build --example tax --features loud --target-dir target/helpers");
        assert_eq!(output("target/helpers/debug/examples/tax", ""), "4");
        let note = std::env::current_exe().unwrap().with_file_name("note");
        shop::save(&note);
        assert!(note.exists());
    }
    #[test] fn runs_a_program() {
        assert_eq!(output(&std::env::var("CARGO").unwrap(), "run --quiet --bin tip"), "8");
    }"#;

fn helpers_stay_on_the_one_build(machine: Machine) {
    let main = |call: &str| format!(r#"fn main() {{ print!("{{}}", shop::{call}) }}"#);
    let mut case = Case::with(&[
        ("Cargo.toml", &(manifest("shop", "2021") + "[features]\nloud = []")),
        ("src/lib.rs", LIBRARY),
        ("src/bin/fee.rs", &main("fee(50)")),
        ("src/bin/tip.rs", &main("tip(7)")),
        ("examples/tax.rs", &main("tax(2)")),
        ("tests/helpers.rs", TESTS),
    ]);
    case.machine = machine;
    let run = case.meets_marks(&[]);
    needs_no_fallback(&run);
    assert_eq!(each(&run, "mutants", "engine"), ["switch"; 5]);
}

#[test]
fn helpers_stay_on_the_one_build_when_isolated() {
    helpers_stay_on_the_one_build(Machine::AsItIs);
}

#[test]
#[ignore = "slow"]
fn helpers_stay_on_the_one_build_when_confined() {
    helpers_stay_on_the_one_build(Machine::WithoutNamespaces);
}

#[test]
#[ignore = "slow"]
fn a_constant_that_only_a_helper_uses_is_rebuilt() {
    let source = r#"
        pub const FEE: u32 = 2 + 3; // expect killed: `+` to `*`
        pub const TIP: u32 = 4 + 3; // expect survived: `+` to `*`
        #[test] fn runs_the_program() {
            let run = std::process::Command::new("cargo").arg("run").output().unwrap();
            assert_eq!(run.stdout, b"5 true");
        }"#;
    let main = r#"fn main() { print!("{} {}", shop::FEE, shop::TIP > 1) }"#;
    needs_no_fallback(
        &Case::with(&[("src/lib.rs", source), ("src/main.rs", main)]).meets_marks(&[]),
    );
}
