//! The error family.

use cargo_mutate_mutator::{Form, Switchboard};
use model::Operator::Error;

use crate::support::{check, each, file_of, forms, original};

#[test]
fn the_question_mark_of_a_statement_goes() {
    check(Error, "a()?; b().await?; c", &["a(); b().await?; c", "a()?; b().await; c"]);
    check(Error, "if a { b()? } c", &["if a { b(); } c"]);
    check(Error, "match a { 1 => b()?, _ => {} };", &["match a { 1 => { b(); }, _ => {} };"]);
    check(Error, "let a = b()?; c()?.d(); Err(e)?; f()?", &[]);
}

#[test]
fn a_returned_value_becomes_success_or_nothing() {
    let table: &[(&str, &[(&str, &str)])] = &[
        ("-> Result<u8, E> { if a { return Err(b); } Ok(1) }", &[("Err(b)", "Ok(0)")]),
        (
            "-> fmt::Result { match a { 1 => Err(b), _ => { Err(c) } } }",
            &[("Err(b)", "Ok(())"), ("Err(c)", "Ok(())")],
        ),
        (
            "-> Option<u8> { let a = Some(1); if a { Some(b) } else { None } }",
            &[("Some(b)", "None")],
        ),
        ("-> Option<u8> { g(|| { return Some(1); }, async { return Some(2); }) }", &[]),
        ("{ g(|| -> Result<bool> { Err(a) }) }", &[("Err(a)", "Ok(true)")]),
        ("-> Option<u8> { Some(a) }", &[]),
        ("-> Option<impl Eq> { g(); Some(a) }", &[]),
        ("-> Result<Plain> { g(); Err(a) } struct Plain;", &[]),
        ("-> Outcome { g(); Err(a) }", &[]),
    ];
    for (rest, expected) in table {
        let file = file_of(Error, &format!("fn f() {rest}"));
        let edits = file.mutants.iter().map(|it| (original(&file, it), &*it.edit.replacement));
        assert_eq!(Vec::from_iter(edits), *expected, "{rest}");
    }
}

#[test]
fn each_has_a_guard_and_an_id_that_braces_do_not_change() {
    let with = |arm: &str| {
        file_of(Error, &format!("fn f() -> Option<u8> {{ match a {{ _ => {arm} }} Some(1) }}"))
    };
    let file = with("g()?,");
    assert_eq!(forms(&file, &Switchboard::new(&file, 0, true)), [Form::Guard, Form::Guard]);
    assert_eq!(each(&file, |it| it.id.clone()), each(&with("{ g()?; }"), |it| it.id.clone()));
}
