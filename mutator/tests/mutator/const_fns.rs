//! Code that the compiler runs, and so cannot be switched.

use cargo_mutate_mutator::{CrateRoot, Form, Switchboard};
use model::Operator;

use crate::support::{Project, catalog, file, file_of, forms};

const FUNCTIONS: &str = "const fn a() { b(); } const fn b() {} const fn c() {}
    impl S { const fn new() { Self::d() } const fn d() {} } impl T { const fn new() {} }";

#[test]
fn a_const_fn_is_kept_where_the_compiler_may_call_it() {
    let table: &[(&str, &[&str])] = &[
        ("fn f() { a(); other!(c()); } const X: u8 = c;", &[]),
        ("const X: u8 = a();", &["a", "b"]),
        ("static X: u8 = m::c::<u8>();", &["c"]),
        ("const X: S = S::new();", &["S::new", "S::d"]),
        ("const X: S = x.new();", &["S::new", "S::d", "T::new"]),
        ("struct U([u8; c()]);", &["c"]),
        ("type U = [u8; c()];", &["c"]),
        ("fn f(x: [u8; c()]) {}", &["c"]),
        ("fn f<const N: u8 = { c() }>() {}", &["c"]),
        ("fn f() { g::<{ c() }>(); x.g::<{ b() }>() }", &["b", "c"]),
        ("fn f() { [0; c()]; const { b() } }", &["b", "c"]),
        ("trait U { type V: W<{ c() }>; } impl U for S { type V = [u8; b()]; }", &["b", "c"]),
        ("odd! { const A = c(); }", &["c"]),
        ("macro_rules! m { () => { const A: u8 = c(); fn f() { b() } } }", &["c"]),
        ("#[test] fn f() { odd!(const c()); thread_local!(b()); }", &["c"]),
        ("#[cfg(test)] macro_rules! m { () => { #[test] fn f() { b() } } }", &[]),
    ];
    for (user, expected) in table {
        let found = catalog(&[
            ("lib.rs", FUNCTIONS.replace("const fn c", "mod user; const fn c").as_str()),
            ("user.rs", user),
        ]);
        let file = &found.files[0];
        let kept = (0..file.units.len())
            .filter(|at| file.entry_of(*at).is_none())
            .map(|at| &file.units[at]);
        assert_eq!(Vec::from_iter(kept.map(|unit| unit.name.as_str())), *expected, "{user}");
    }
}

#[test]
fn a_kept_function_gains_no_call_to_the_runtime() {
    let file =
        file_of(Operator::Comparison, "const X: u8 = f(); const fn f() { loop { a == b; } }");
    let mut board = Switchboard::new(&file, 0, true);
    assert_eq!(forms(&file, &board), [Form::Probe]);
    assert!(file.entry_of(1).is_none());
    let text = board.render();
    assert!(text.contains("const fn f") && !text.contains("__mutate"), "{text}");
}

#[test]
fn any_other_loses_its_keyword_until_it_is_restored() {
    let file = file_of(
        Operator::Comparison,
        "impl S { const fn f() { a == b } const fn g() { a == b } fn h() { a == b } }",
    );
    let mut board = Switchboard::new(&file, 0, true);
    assert!(!board.render().contains("const"));
    assert!(!board.restore_const(|name| name == "h"));
    assert!(board.restore_const(|name| name == "g"));
    assert!(!board.restore_const(|name| name == "g"));
    assert_eq!(forms(&file, &board), [Form::Guard, Form::Rebuild, Form::Guard]);
    assert_eq!([0, 1, 2].map(|unit| board.is_marked(unit)), [true, false, true]);
    assert!(board.render().contains(" const fn g() { a == b } "));
}

#[test]
fn all_that_a_build_script_uses_is_rebuilt() {
    let code = "fn f() { a }";
    let project = Project::new(&[("lib.rs", "mod a;"), ("a.rs", code), ("other.rs", code)]);
    let other = CrateRoot { path: project.dir.join("other.rs"), ..project.library() };
    let found = project.discover(&[
        CrateRoot {
            compile_time: cargo_mutate_mutator::CompileTime::InBuildScripts,
            ..project.library()
        },
        other,
    ]);
    let facts = found
        .files
        .iter()
        .map(|file| (file.runs_in_builds(), forms(file, &Switchboard::new(file, 0, true))));
    assert_eq!(
        Vec::from_iter(facts),
        [(true, vec![Form::Probe]), (true, vec![]), (false, vec![Form::Copy])]
    );
}

#[test]
fn forced_inlining_goes_where_there_are_guards_and_a_lean_text_has_only_its_mutants() {
    let file = file_of(
        Operator::Comparison,
        "#[inline(always)] fn f() { loop { a == b; } } const fn g() { loop { a == b; } }",
    );
    let mut board = Switchboard::new(&file, 0, true);
    assert!(board.render().starts_with("#[inline        ]"));
    let lean = board.lean(&[0]).render();
    assert!(lean.starts_with("#[inline(always)]") && !lean.contains("const"), "{lean}");
    assert_eq!((lean.matches("__mutate").count(), lean.matches("a != b").count()), (1, 1));
}

#[test]
fn a_template_gets_nothing_added_and_its_mutants_are_copies_of_the_function_around_it() {
    let template = "quote! { fn made(n: u8) -> bool { loop { if n > 1 { return true; } } } }";
    let file = file(&format!("fn maker() -> Tokens {{ {template} }}"));
    let mut board = Switchboard::new(&file, 0, true);
    assert!(forms(&file, &board).iter().all(|form| *form == Form::Copy));
    assert!(file.mutants.iter().all(|mutant| file.units[mutant.unit].name == "maker"));
    let text = board.render();
    for template in [
        template,
        &template.replace('>', ">=").replace("->=", "->"),
        "quote! { fn made(n: u8) -> bool { true } }",
    ] {
        assert!(text.contains(template), "{text}");
    }
}

#[test]
fn a_return_in_a_closure_leaves_room_for_a_second_body() {
    let form = |code: &str| {
        let file =
            file_of(Operator::Body, &format!("fn f() -> impl Iterator<Item = u8> {{ {code} }}"));
        forms(&file, &Switchboard::new(&file, 0, true))[0].clone()
    };
    assert_eq!([form("a.map(|b| return b)"), form("return a")], [Form::Copy, Form::Rebuild]);
}
