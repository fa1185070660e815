//! Strings and characters, in the literal family.

use cargo_mutate_mutator::{Form, Switchboard};
use model::Operator::Literal;

use crate::support::{check, each, file_of, forms, in_function};

#[test]
fn one_that_is_compared_is_replaced() {
    check(Literal, r#"a == "kg""#, &[r#"a == "xyzzy""#]);
    check(Literal, r#""xyzzy" != a"#, &[r#""" != a"#]);
    check(Literal, r#"a == b"ab""#, &[r#"a == b"xx""#]);
    check(Literal, "a == Some(&b'-')", &[r"a == Some(&b'\x7f')"]);
    check(Literal, "a.trim().starts_with('#')", &[r"a.trim().starts_with('\x7f')"]);
    check(Literal, r#"g("a"); a.push('b'); a == b"""#, &[]);
}

#[test]
fn a_bound_moves_by_one_within_its_type() {
    check(Literal, "a >= 'b'", &["a >= 'a'"]);
    check(Literal, "'&' >= a", &[r"'\'' >= a"]);
    check(Literal, "a > 'é'", &[r"a > '\u{ea}'"]);
    check(Literal, r"a < '\0' || a <= b'\xff' || a > '\u{d7ff}'", &[]);
}

#[test]
fn one_that_is_matched_is_replaced() {
    check(Literal, r#"if let Some("a") = b {}"#, &[r#"if let Some("xyzzy") = b {}"#]);
    check(
        Literal,
        "matches!(a, '+' | 'a'..='f')",
        &[
            r"matches!(a, '\x7f' | 'a'..='f')",
            "matches!(a, '+' | 'b'..='f')",
            "matches!(a, '+' | 'a'..'f')",
        ],
    );
}

#[test]
fn they_are_marked_and_need_no_copy_before_a_wildcard() {
    let file = file_of(Literal, &in_function(r#"match a == 'a' { ("b", _) => true, _ => c }"#));
    assert_eq!(each(&file, |it| it.marks.is_text), [true, true, false]);
    assert_eq!(forms(&file, &Switchboard::new(&file, 0, true)), vec![Form::Guard; 3]);
}

#[test]
fn one_that_no_later_arm_could_take_stays() {
    let count = |arms: &str| {
        let file = file_of(Literal, &in_function(&format!("match a {{ {arms} }}")));
        file.mutants.iter().filter(|it| it.marks.is_text).count()
    };
    assert_eq!(count(r"b'\0' => b, b'\x01'..=b'\xff' => c"), 0);
    assert_eq!(count(r"Some(b'\0') => b, Some(b'\x01'..) => c, None => d"), 0);
    assert_eq!(count("Some('a') => b, Some(_) => c, None => d"), 1);
}
