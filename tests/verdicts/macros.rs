//! Code in macros, and code that would send many mutants to rebuilds.

use crate::{
    case::{Case, each, needs_no_fallback, text},
    support::Run,
};

fn rebuilt(run: &Run) -> Vec<&str> {
    let rebuilt = run.mutants().iter().filter(|mutant| mutant["engine"] == "rebuild");
    rebuilt.map(|mutant| text(&mutant["function"])).collect()
}

#[test]
fn rules_and_calls_are_judged_in_the_one_build() {
    let case = Case::fixture("macros");
    let run = case.meets_marks(&[]);
    needs_no_fallback(&run);
    // One is expanded in a constant, and the other's edit breaks the build of a doctest.
    assert_eq!(rebuilt(&run), ["exported::joined!", "rules::twice!"]);

    let run = case.run(case.tool(&["--re=elsewhere!|for_another_system!"])).exits(0);
    assert!(each(&run, "mutants", "status").iter().all(|status| *status == "not_compiled"));
}

#[test]
#[ignore = "slow"]
fn rebuilds_agree_on_macros() {
    Case::fixture("macros").meets_marks(&["--engine=rebuild"]);
}

#[test]
fn syntax_that_the_parser_lacks_costs_one_statement() {
    let source = "#![feature(default_field_values, postfix_match)]
        pub struct Retry { pub tries: u32 = 3 }
        pub fn tries(retry: Retry, extra: u32) -> u32 {
            let more = (extra * 2).match { n => n } * 1;
            retry.tries + more // expect killed: `+` to `-`
        }
        #[test] fn adds() { assert_eq!(tries(Retry { .. }, 1), 5); }";
    let mut case = Case::with(&[("src/lib.rs", source)]);
    case.set("RUSTC_BOOTSTRAP", "1");
    case.meets_marks(&[]);
    let run = case.run(case.tool(&[])).exits(0).says("src/lib.rs:4: the parser does not know");
    assert_eq!(run.says("Unmutated: 33.3% of the logic (1 of 3 lines)").report["logic_lines"], 3);
}

#[test]
fn a_long_match_of_ranges_needs_no_rebuild() {
    let arms: String = (1..=300).map(|n| format!("{n}0..={n}5 => {n},\n")).collect();
    let source = format!(
        "pub fn class(n: u32) -> u32 {{ match n {{ {arms} _ => 0 }} }}
        #[test] fn edges() {{ assert_eq!([9, 10, 15, 16].map(class), [0, 1, 1, 0]); }}"
    );
    let case = Case::with(&[("src/lib.rs", &source)]);
    let run = case.run(case.tool(&["--operators=literal"])).exits(0);
    assert_eq!(rebuilt(&run), [] as [&str; 0]);
    assert_eq!(run.report["summary"]["counts"]["killed"], 5);
    assert_eq!(run.mutants().len(), 1500);
}

/// As trybuild does, it builds a program against the library with a cargo of its own.
#[test]
#[cfg(target_os = "linux")]
fn a_test_that_runs_the_compiler_costs_a_rebuild_only_for_what_it_reaches() {
    let source = "
        pub fn shown(n: u32) -> u32 { n + 2 } // expect killed: `+` to `-`; expect survived: `+` to `*`
        pub fn tested(n: u32) -> u32 { n + 2 } // expect survived: `+` to `*`
        pub const fn untested(n: u32) -> u32 { n + 2 } // expect unreached: `+` to `*`
        #[test] fn unit() { assert_eq!(tested(2), 4); }";
    let test = "#[test] fn builds_and_runs() {
        let mut cargo = std::process::Command::new(env!(\"CARGO\"));
        cargo.args([\"run\", \"--manifest-path=user/Cargo.toml\", \"--target-dir=target/user\"]);
        assert_eq!(cargo.output().unwrap().stdout, b\"4\");
    }";
    let user =
        crate::support::manifest("user", "2021") + "[workspace]\n[dependencies]\nshop.path = '..'";
    let case = Case::with(&[
        ("src/lib.rs", source),
        ("tests/user.rs", test),
        ("user/Cargo.toml", &user),
        ("user/src/main.rs", "fn main() { print!(\"{}\", shop::shown(2)) }"),
    ]);
    assert_eq!(rebuilt(&case.meets_marks(&[])), ["shown"; 2]);
}

#[test]
fn a_macro_that_quotes_its_input_sees_the_plain_edit() {
    let source = "macro_rules! text { ($($t:tt)*) => { stringify!($($t)*) }; }
        macro_rules! rule { ($n:ident, $e:expr) => { pub fn $n() -> &'static str { text!($e) } }; }
        pub fn query() -> impl AsRef<str> { text!(a + b) } // expect killed: `+` to `-`
        rule!(sum, a + b); // expect killed: `+` to `-`
        pub fn next(n: u32) -> u32 { n + 1 } // expect killed: `+` to `-`
        #[test] fn quotes() { assert!(query().as_ref().contains('+') && sum() == \"a + b\" && next(1) == 2); }";
    let run = Case::with(&[("src/lib.rs", source)]).meets_marks(&["--operators=arithmetic"]);
    assert!(!rebuilt(&run).contains(&"next"));
}

#[test]
fn a_macro_that_only_has_the_name_of_a_logger_is_mutated() {
    let source = "macro_rules! event { ($q:expr, $e:expr) => { $q.push($e) }; }
        macro_rules! info { ($e:expr) => { println!(\"{}\", $e) }; }
        pub fn bill(queue: &mut Vec<u32>, n: u32) {
            event!(queue, n + 1); // expect survived: `+` to `-`
            info!(n + 2); // expect skipped: `+` to `-`
        }
        #[test] fn bills() { bill(&mut Vec::new(), 5); }";
    Case::with(&[("src/lib.rs", source)]).meets_marks(&["--operators=arithmetic"]);
}

#[test]
fn an_error_in_a_macros_argument_is_not_put_down_to_its_caller() {
    let source = r#"
macro_rules! ensure_equal {
    ($a:expr, $b:expr) => {{
        let (a, b) = ($a, $b);
        if a != b { // expect unviable: `a != b` to `false`; expect killed: `!=` to `==`
            return Err(format!("{a:?}, {b:?}"));
        }
    }};
}
macro_rules! ensure_none {
    ($a:expr, $none:expr) => { ensure_equal!($a, $none) };
}
pub fn last(all: &[u8], port: Option<u8>) -> Result<u8, String> {
    ensure_none!(port, None);
    Ok(*all.iter().rev().next().unwrap()) // expect killed: `.rev()` to ``
}
#[test]
fn is_the_last() { assert_eq!(last(&[1, 2], None), Ok(2)) }
"#;
    let run = Case::with(&[("src/lib.rs", source)]).meets_marks(&[]);
    needs_no_fallback(&run);
    assert!(!rebuilt(&run).contains(&"last"), "{:?}", rebuilt(&run));
}
