//! Constants, statics and proc-macros, whose mutants mostly need no build of their own.

use crate::{
    case::{Case, each, needs_no_fallback},
    machine::Machine,
    support::Run,
};

#[test]
fn a_value_is_chosen_at_the_start_unless_the_compiler_needs_it() {
    let run = Case::fixture("values").meets_marks(&[]);
    needs_no_fallback(&run);
    assert_eq!(rebuilt(&run), ["LENGTH", "MARK", "SPAN", "COUNTER", "FOR_OTHERS", "system::UNIT"]);
}

#[test]
fn a_reference_to_a_value_lives_for_ever_under_any_name() {
    let source = "const MOST: u32 = 4 + 2; // expect killed: `+` to `-`
        use MOST as TOP;
        pub fn last() -> u32 {
            let all: &'static [u32] = &[1, TOP];
            *all.iter().rev().next().unwrap() // expect killed: `.rev()` to ``
        }
        #[test]
        fn is_six() { assert_eq!(last(), 6) }";
    Case::with(&[("src/lib.rs", source)]).meets_marks(&[]);
}

#[test]
#[ignore = "slow"]
fn a_macro_shares_code_and_constants_with_its_callers() {
    Case::fixture("macro_helpers").meets_marks(&[]);
}

fn proc_macros(machine: Machine) {
    let mut case = Case::fixture("proc_macros");
    case.machine = machine;
    let run = case.meets_marks(&[]);
    needs_no_fallback(&run);
    assert_eq!(rebuilt(&run), ["limit", "unless_slow"]);
}

#[test]
fn a_macro_is_rebuilt_only_if_it_changes_a_library_or_adds_a_test() {
    proc_macros(Machine::AsItIs);
}

#[test]
#[ignore = "slow"]
fn so_it_is_in_a_copy() {
    proc_macros(Machine::WithoutNamespaces);
}

/// The functions and constants whose mutants had a build of their own.
fn rebuilt(run: &Run) -> Vec<&str> {
    let all = each(run, "mutants", "function").into_iter().zip(each(run, "mutants", "engine"));
    all.filter(|(_, engine)| *engine == "rebuild").map(|(name, _)| name).collect()
}

#[test]
fn a_doctest_that_must_not_compile_rebuilds_only_what_it_leads_to() {
    let source = r#"
/// ```compile_fail
/// fn sends(_: impl Send) {}
/// sends(shop::renamed());
/// ```
pub async fn outer() { inner().await }
pub use outer as renamed;
async fn inner() {
    keep(std::rc::Rc::new(1)).await; // expect killed: `keep(` to ``
    keep(2).await; // expect unreached: `keep(` to ``
}
async fn keep<T>(_: T) {}
pub fn other(n: u8) -> u8 { n + 1 } // expect unreached: `+` to `-`
"#;
    let run = Case::with(&[("src/lib.rs", source)]).meets_marks(&[]);
    assert_eq!(rebuilt(&run), ["inner", "inner"]);
    let of_types = "/// ```compile_fail
        /// let _: u8 = shop::named();
        /// ```
        pub async fn named() -> u8 { 2 + 1 } // expect unreached: `+` to `-`
        pub async fn other() -> u8 { 3 + 1 } // expect unreached: `+` to `-`";
    assert_eq!(rebuilt(&Case::with(&[("src/lib.rs", of_types)]).meets_marks(&[])), ["named"]);
}
