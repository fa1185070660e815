//! What the shared build can settle about code that the compiler evaluates.

use cargo_mutate_mutator::{CompileError, Form, Switchboard};
use model::Operator;

use crate::support::{each, file, file_of, forms, original};

const CONSTANT: &str = "const A: u8 = b.min(c);";

/// The mutant's form after one error at the first place that has `text`.
fn after(code: &str, text: &str) -> Form {
    let file = file_of(Operator::Method, CONSTANT);
    let mut board = Switchboard::new(&file, 0, true);
    let start = board.render().find(text).expect(text);
    let primary = Vec::from([start; 1].map(|start| start..start + text.len()));
    let error = CompileError {
        code: Some(code.into()),
        message: "no".into(),
        primary,
        secondary: Vec::new(),
    };
    assert!(board.blame(&[error]));
    forms(&file, &board).remove(0)
}

#[test]
fn a_constant_keeps_its_value_beside_the_edited_one() {
    let file = file_of(Operator::Method, CONSTANT);
    let mut board = Switchboard::new(&file, 0, true);
    board.restore_values(|_| true);
    let probe = "{const __OLD: u8 = b.min(c); const __NEW: u8 = (b.max(c));\
                 const _: u8 = 1 / (__OLD != __NEW) as u8;}b.min(c)};";
    let text = board.render();
    assert!(text.ends_with(probe), "{text}");
    assert!(board.switch(0).is_none());
}

#[test]
fn a_function_holds_its_edited_body_where_it_never_runs() {
    let text = "const A: T = f(); const fn f() -> bool { b.min(c) }";
    for (family, probe) in [
        (Operator::Method, "if false {return { b.max(c) };} b.min(c) }"),
        (Operator::Body, "if false {return { true };} b.min(c) }"),
    ] {
        let file = file_of(family, text);
        let text = Switchboard::new(&file, 0, true).render();
        assert!(text.contains(probe.split(" b.min").next().unwrap()), "{text}");
        assert!(text.ends_with(";} b.min(c) }"), "{text}");
    }
}

#[test]
fn the_place_of_an_error_tells_an_unviable_edit_from_one_that_changes_nothing() {
    assert_eq!(after("E0080", "b.max(c)"), Form::Unviable("no".into()));
    assert_eq!(after("E0080", "1 / "), Form::SameValue);
    assert_eq!(after("E0369", "1 / "), Form::Rebuild);
    assert_eq!(after("E0401", "b.max(c)"), Form::Rebuild);
    assert_eq!(after("E0401", "b.min(c)"), Form::Rebuild);
}

#[test]
fn the_step_that_ends_a_constants_loop_gets_no_mutant() {
    let has_mutant = |item: &str, condition: &str, body: &str| {
        let file =
            file(&format!("{item} {{ while {condition} {{ {body} }} }};").replace(";;", ";"));
        each(&file, |mutant| original(&file, mutant).to_owned()).iter().any(|old| old == "+=")
    };
    let constant = "const A: () =";
    assert!(!has_mutant(constant, "i < n", "f(); i += 1;"));
    assert!(!has_mutant(constant, "i <= n", "i += 1;"));
    assert!(has_mutant(constant, "i < n", "if a { break } i += 1;"));
    assert!(has_mutant(constant, "i < n", "i += 2;"));
    assert!(has_mutant(constant, "i < n", "j += 1;"));
    assert!(has_mutant(constant, "i > n", "i += 1;"));
    assert!(has_mutant("const A: F = ||", "i < n", "i += 1;"));
}

#[test]
fn a_constant_in_a_doc_example_keeps_what_it_calls_const() {
    let is_kept = |example: &str| {
        let file = file(&format!("/// ```\n{example}\n/// ```\nconst fn f() {{}}"));
        file.entry_of(0).is_none()
    };
    assert!(is_kept("/// const A: u8 = f();"));
    assert!(is_kept("/// # pub static A: u8 =\n///     f();"));
    assert!(!is_kept("/// let a = f();"));
    assert!(!is_kept("/// const A: u8 = 1;\n/// f();"));
    assert!(!is_kept("/// const fn g() { f(); }"));
}
