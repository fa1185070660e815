//! How each mutant stands in the switchable text, and how it is turned on.

use cargo_mutate_mutator::{
    Form::{self, Copy, Guard, Off, Rebuild},
    Switchboard,
};
use model::Operator::{self, *};

use crate::support::{each, file_of, forms, in_function};

#[track_caller]
fn check(family: Operator, text: &str, expected: &[Form]) {
    let file = file_of(family, text);
    assert_eq!(forms(&file, &Switchboard::new(&file, 0, true)), expected, "in {text}");
}

#[test]
fn an_edit_that_a_guard_cannot_express_gets_a_copy() {
    let table: &[(Operator, &str, &[Form])] = &[
        (Literal, "for _ in a..b {} for _ in a..=b {} v[a..b]", &[Guard, Guard, Guard]),
        (
            Literal,
            "g(a..b, v[a..=b]); for _ in 'a'..'z' {} match a { 0.. => b }",
            &[Copy, Copy, Copy, Copy],
        ),
        (
            Method,
            "g(a.min(b), a.rev(), a.lock().b.min(c).max(d), a.min(b.lock()))",
            &[Guard, Copy, Copy, Copy, Guard],
        ),
        (
            Bitwise,
            "g(&(A << 1 as u8), &(a << 1), A << 1, &{ A << 1 }, &|| A << 1)",
            &[Copy, Guard, Guard, Guard, Guard],
        ),
        (Literal, "&true", &[Copy]),
        (Logical, "g(!0 as u8, (a && B) as u8, (A && B) as u8)", &[Copy, Guard, Guard]),
        (Comparison, "g(#[a] (a == b), #[a] { a == b }, [0; a == b])", &[Copy, Guard, Copy]),
        (Deletion, "drop(a); || { drop(a); g(); }", &[Guard, Copy, Guard]),
        (Deletion, "match a { A if let B = b => 1, A if b => 2, _ => 3 }", &[Copy, Guard]),
    ];
    for (family, code, expected) in table {
        check(*family, &in_function(code), expected);
    }
}

#[test]
fn an_edit_that_regroups_across_the_cut_of_a_long_run_gets_a_copy() {
    // The last ten operators share one guard, and the first two another.
    let mut sums = vec![Guard; 24];
    sums[5] = Copy;
    check(Arithmetic, &in_function(&format!("a{}", " + a".repeat(12))), &sums);
    let mut products = vec![Guard; 24];
    (products[0], products[2]) = (Copy, Copy);
    check(Arithmetic, &in_function(&format!("a{}", " * a".repeat(12))), &products);
}

#[test]
fn what_no_copy_can_hold_is_rebuilt() {
    check(
        Comparison,
        "impl T { const A: bool = a == b; } static B: L = L::new(|| a == b);",
        &[Form::Probe, Guard],
    );
    check(Comparison, "#[used] static A: Flag = a == b;", &[Rebuild]);
    check(Comparison, "const A: bool = line!() == b;", &[Rebuild]);
    check(Comparison, "fn f() { const A: u8 = { while a == b {} 1 }; }", &[Copy]);
    check(Method, "fn f() -> Result<impl Iterator, E> { a.rev() }", &[Copy]);
    check(Method, "fn f() -> Option<impl Iterator> { a.rev() }", &[Copy]);
    check(Method, "fn f() -> Result<impl Iterator, impl Eq> { a.rev() }", &[Rebuild]);
    check(Method, "fn f() -> Box<impl Iterator> { a.rev() }", &[Rebuild]);
    check(Method, "fn f() -> impl Eq { a.rev() }", &[Rebuild]);
    check(Method, "fn f() -> impl Iterator { a.rev() }", &[Copy]);
    check(Method, "fn f() -> impl Iterator { return a.rev(); }", &[Rebuild]);
    check(Method, "fn f() { a.min(line!()); a.min(b) }", &[Rebuild, Guard]);
    check(Body, "fn f() { line!() }", &[Copy]);
}

#[test]
fn a_long_call_is_not_spelled_twice() {
    let call =
        |bytes: usize| in_function(&format!("a.min({})", "b".repeat(bytes - "a.min()".len())));
    check(Method, &call(2_000), &[Guard]);
    check(Method, &call(2_001), &[Copy]);
}

#[test]
fn copies_of_one_function_have_a_budget() {
    let text = format!("fn f() {{ /*{}*/ a.rev().rev().rev().rev() }}", " ".repeat(150_000));
    check(Method, &text, &[Copy, Copy, Copy, Rebuild]);
    check(Body, &text.replace("f()", "f() -> Option<i8>"), &[Copy, Copy, Copy, Copy]);
}

#[test]
fn only_mutants_that_are_asked_for_are_on() {
    let file = file_of(Comparison, "fn f() { a == b; dbg!(a == b) }");
    assert_eq!(forms(&file, &Switchboard::new(&file, 0, true)), [Guard, Off]);
    assert_eq!(forms(&file, &Switchboard::new(&file, 0, false)), [Off, Off]);
    assert_eq!(forms(&file, &Switchboard::survey(&file)), [Off, Off]);
}

#[test]
fn a_switch_is_numbered_among_all_files() {
    // Sites: 0 the entry, 1 and 3 the statements, 2 the call, 4 the constant.
    let file = file_of(Method, "fn f() -> ! { let c = a.min(b); a.rev() } const A: u8 = a.rev();");
    let board = Switchboard::new(&file, 100, true);
    let switches = [0, 1, 2].map(|at| board.switch(at).map(|s| (s.site, s.choice, s.reach)));
    assert_eq!(switches, [Some((102, 1, 102)), Some((100, 2, 103)), Some((104, 3, 104))]);
    assert_eq!(file.site_count(), 5);
}

#[test]
fn each_logical_operator_has_a_site_of_its_own() {
    let file = file_of(Logical, &in_function("a && b || c"));
    let board = Switchboard::new(&file, 0, true);
    assert_eq!([0, 1].map(|at| board.switch(at).unwrap().site), [3, 4]);
}

#[test]
fn recalling_only_moves_a_mutant_towards_the_plain_edit() {
    let file = file_of(Method, "fn f() { a.min(b); a.rev() } impl T { const A: T = a.rev(); }");
    let refused = Form::Unviable("no".into());
    let table = [
        (Off, [Guard, Copy, Rebuild]),
        (Guard, [Guard, Copy, Rebuild]),
        (Copy, [Copy, Copy, Rebuild]),
        (Rebuild, [Rebuild, Rebuild, Rebuild]),
        (refused.clone(), [refused.clone(), refused, Rebuild]),
    ];
    for (recalled, expected) in table {
        let mut board = Switchboard::new(&file, 0, true);
        (0..3).for_each(|mutant| board.recall(mutant, recalled.clone()));
        assert_eq!(forms(&file, &board), expected);
    }
}

#[test]
fn mutants_under_the_same_conditions_share_a_presence_variable() {
    let file = file_of(
        Literal,
        "#[cfg(a)] fn f() -> ! { g(true); #[cfg(b)] g(true); true } fn h() -> ! { true }",
    );
    let prefix = format!("MUTATE_{}_", &blake3::hash(b"lib.rs").to_hex()[..12]);
    assert_eq!(
        each(&file, |m| file.presence_variable(m)),
        [0, 1, 0, 2].map(|n| format!("{prefix}{n}"))
    );
    let mark = |n| format!("let _ = option_env!(\"{prefix}{n}\");");
    let expected = format!("#[cfg(a)] fn f() -> ! {{{}#[cfg(b)]{} g(true);", mark(0), mark(1));
    assert_eq!(Switchboard::survey(&file).render()[..expected.len()], expected);
}

#[test]
fn an_edit_that_changes_what_is_captured_gets_a_copy() {
    let table: &[(&str, &[Form])] = &[
        ("move || { g(&a); }", &[Copy]),
        ("async move { g(&a); }", &[Copy]),
        ("|| { g(a); }", &[Copy]),
        ("|| { g(&a); }", &[Guard]),
        ("move || { g(&a); g(&a); }", &[Guard, Guard]),
        ("move |b| { g(b); }", &[Guard]),
    ];
    for (code, expected) in table {
        check(Deletion, &format!("fn f(a: A) -> ! {{ {code} }}"), expected);
    }
}
