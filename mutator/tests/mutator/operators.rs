//! The families that edit an expression.

use model::Operator::{self, *};

use crate::support::{check, each, file_of, in_function};

#[test]
fn an_ordering_moves_its_boundary_and_is_negated() {
    check(Comparison, "a < b", &["a <= b", "a >= b"]);
    check(Comparison, "a <= b", &["a < b", "a > b"]);
    check(Comparison, "a > b", &["a >= b", "a <= b"]);
    check(Comparison, "a >= b", &["a > b", "a < b"]);
    check(Comparison, "a == b", &["a != b"]);
    check(
        Comparison,
        "(a != b) == (c == d)",
        &["(a == b) == (c == d)", "(a != b) != (c == d)", "(a != b) == (c != d)"],
    );
    check(Comparison, "g::<u8>(a << b)", &[]);
}

#[test]
fn arithmetic_and_bitwise_operators_swap_in_both_forms() {
    let table: [(Operator, &str, &[&str]); 10] = [
        (Arithmetic, "+", &["-", "*"]),
        (Arithmetic, "-", &["+", "/"]),
        (Arithmetic, "*", &["+", "/"]),
        (Arithmetic, "/", &["*", "%"]),
        (Arithmetic, "%", &["/", "+"]),
        (Bitwise, "&", &["|", "^"]),
        (Bitwise, "|", &["&", "^"]),
        (Bitwise, "^", &["&", "|"]),
        (Bitwise, "<<", &[">>"]),
        (Bitwise, ">>", &["<<"]),
    ];
    for (family, old, becomes) in table {
        for form in ["", "="] {
            let expected: Vec<String> =
                becomes.iter().map(|new| format!("a {new}{form} b")).collect();
            check(
                family,
                &format!("a {old}{form} b"),
                &Vec::from_iter(expected.iter().map(|s| &**s)),
            );
        }
    }
    check(
        Arithmetic,
        "a[i % n] %= b",
        &["a[i / n] %= b", "a[i + n] %= b", "a[i % n] /= b", "a[i % n] += b"],
    );
    check(Bitwise, "a += b << c", &["a += b >> c"]);
}

#[test]
fn other_uses_of_those_signs_are_left_alone() {
    check(Arithmetic, "let x: Box<dyn A + B> = *p; -x", &[]);
    check(Bitwise, "match &a { A | B => |x| x }", &[]);
}

#[test]
fn an_edit_that_changes_nothing_is_not_made() {
    check(Arithmetic, "a * 1", &["a + 1"]);
    check(Arithmetic, "a / 1", &["a % 1"]);
    check(Arithmetic, "a += 0", &["a *= 0"]);
    check(Arithmetic, "a + 1", &["a - 1", "a * 1"]);
    check(Bitwise, "a << 0", &[]);
    check(Bitwise, "a | 0", &["a & 0"]);
    check(Arithmetic, "a + \"text\"", &[]);
    check(Logical, "-0", &[]);
}

#[test]
fn an_edit_carries_what_it_needs_to_parse() {
    check(Comparison, "a as u8 >= b", &["(a as u8) < b", "a as u8 > b"]);
    check(Comparison, "c + a as u8>=b", &["c + (a as u8) <b", "c + a as u8>b"]);
    check(Bitwise, "a as u8 >> b", &["(a as u8) << b"]);
    check(Comparison, "a>=-b", &["a> -b", "a< -b"]);
    check(Arithmetic, "a-*b", &["a+ *b", "a/ *b"]);
    check(Logical, "if!a {}", &["if a {}"]);
    check(Logical, "a/-*b", &["a/ *b"]);
    check(Logical, "!unsafe { a } & b", &["(unsafe { a }) & b"]);
    check(Logical, "!unsafe { a }", &["unsafe { a }"]);
    check(Condition, "while(a) {}", &["while false {}"]);
    check(Literal, "if-1<a {}", &["if 0<a {}", "if-2<a {}"]);
    check(Literal, "a<0", &["a<1", "a< -1"]);
}

#[test]
fn logical_operators_swap_and_unary_ones_go() {
    check(Logical, "a && b || c", &["a || b || c", "a && b && c"]);
    check(Logical, "!a && -b", &["a && -b", "!a || -b", "!a && b"]);
    check(Logical, "!-a", &["-a", "!a"]);
    check(Logical, "*a", &[]);
    check(Logical, "if a && let B = b && !c {}", &["if a && let B = b && c {}"]);
}

#[test]
fn conditions_become_constant() {
    check(Condition, "if a {}", &["if true {}", "if false {}"]);
    check(Condition, "while a {}", &["while false {}"]);
    check(
        Condition,
        "match a { b if c => d }",
        &["match a { b if true => d }", "match a { b if false => d }"],
    );
    check(
        Condition,
        "if (true) {} else if false {}",
        &["if false {} else if false {}", "if (true) {} else if true {}"],
    );
    check(Condition, "if let A = a {} while let A = a && b {} if b && let A = a {}", &[]);
}

#[test]
fn booleans_flip() {
    check(Literal, "g(true, false)", &["g(false, false)", "g(true, true)"]);
    check(Literal, "match a { true => b }; g::<true>(); if true {}", &[]);
}

#[test]
fn an_integer_moves_where_it_is_a_bound() {
    check(Literal, "a < 10", &["a < 11", "a < 9"]);
    check(Literal, "-1 == a", &["0 == a", "-2 == a"]);
    check(Literal, "a > 0xFu8", &["a > 0x10u8", "a > 0xEu8"]);
    check(Literal, "a > 0b1", &["a > 0b10", "a > 0b0"]);
    check(Literal, "a > 0o7", &["a > 0o10", "a > 0o6"]);
    for zero in ["0x0", "0b0", "0o0"] {
        check(Literal, &format!("a > {zero}"), &[&format!("a > {}1", &zero[..2]), "a > -1"]);
    }
    check(Literal, "g(1, a + 2, a < 1.5)", &[]);
}

#[test]
fn an_unsigned_bound_stays_above_zero() {
    for other in ["a.len()", "a.count()", "(a as u8)", "a.len() - b", "{let n: u8 = a; n}.len()"] {
        check(Literal, &format!("g({other} > 0)"), &[&format!("g({other} > 1)")]);
    }
    check(Literal, "a > 0u8", &["a > 1u8"]);
    check(Literal, "a.len() > 1", &["a.len() > 2", "a.len() > 0"]);
    check(Literal, "let n = a.len(); n > 0", &["let n = a.len(); n > 1"]);
    check(Literal, "a as i8 > 0", &["a as i8 > 1", "a as i8 > -1"]);
    let file = file_of(Literal, "fn f(a: u8, b: i8) { a > 0; b > 0; }");
    assert_eq!(each(&file, |m| m.edit.replacement.clone()), ["1", "1", "-1"]);
}

#[test]
fn ranges_open_close_and_move() {
    check(Literal, "0..5", &["1..5", "0..=5", "0..6", "0..4"]);
    check(Literal, "v[a..=b]", &["v[a..b]"]);
    check(Literal, "for _ in a..b {}", &["for _ in a..=b {}"]);
    check(Literal, "-a..0", &["-a..=0", "-a..1", "-a..-1"]);
    check(Literal, "0i8..", &["1i8..", "-1i8.."]);
    check(Literal, "g(a.., ..)", &[]);
}

#[test]
fn ranges_in_patterns_do_too() {
    let expected =
        ["0..=0", "-2..=0", "-1..0", "-1..=1", "-1..=-1"].map(|p| format!("matches!(a, {p})"));
    check(Literal, "matches!(a, -1..=0)", &expected.each_ref().map(|s| &**s));
    check(Literal, "match a { Some(0..) => b }", &["match a { Some(1..) => b }"]);
}

#[test]
fn a_pattern_bound_does_not_move_over_a_value_that_an_earlier_arm_takes() {
    // The edits to the range in the last arm.
    let edits = |earlier: &str, pattern: &str| {
        let file = file_of(
            Literal,
            &in_function(&format!("match a {{ {earlier} => b, {pattern} => c }}")),
        );
        let from = file.text.find("=> b").unwrap();
        let last = file.mutants.iter().filter(|mutant| mutant.edit.span.start > from);
        last.map(|mutant| mutant.edit.replacement.as_str()).collect::<Vec<_>>().join(" ")
    };
    for (earlier, pattern, expected) in [
        ("1..=8", "9..=20", "10 .. 21 19"),
        ("1..9", "n @ (9..=20)", "10 .. 21 19"),
        ("8 | 21", "9..=20", "10 .. 19"),
        ("1..=9", "9..=20", ".. 21 19"),
        ("20", "9..=20", "10 8 21"),
        ("20", "9..20", "10 8 19"),
        ("-9..=-3", "-2..", "-1"),
    ] {
        assert_eq!(edits(earlier, pattern), expected, "{pattern} after {earlier}");
    }
    for earlier in ["1..8", "1..=8 if c", "#[cfg(unix)] 1..=8", "LOW..=8", "30.."] {
        assert_eq!(edits(earlier, "9..=20"), "10 8 .. 21 19", "after {earlier}");
    }
    assert_eq!(edits("(1..=8, true)", "(9.., _)"), "10 8");
}

#[test]
fn methods_become_their_opposites() {
    let pairs = [
        ("min(b)", "max(b)"),
        ("min()", "max()"),
        ("any(p)", "all(p)"),
        ("is_some()", "is_none()"),
        ("is_ok()", "is_err()"),
        ("first()", "last()"),
        ("starts_with(b)", "ends_with(b)"),
        ("saturating_add(b)", "saturating_sub(b)"),
        ("checked_add(b)", "checked_sub(b)"),
        ("wrapping_add(b)", "wrapping_sub(b)"),
    ];
    for (one, other) in pairs {
        check(Method, &format!("a.{one}"), &[&format!("a.{other}")]);
        check(Method, &format!("a.{other}"), &[&format!("a.{one}")]);
    }
    check(Method, "cmp::min(a, b)", &["cmp::max(a, b)"]);
    check(Method, "a.min(b, c); a.first(b); a.min; min(a, b); T::min(a); T::other(a, b)", &[]);
}

#[test]
fn adaptors_are_dropped() {
    for adaptor in ["rev()", "filter(p)", "skip(n)", "take(n)"] {
        check(Method, &format!("a.{adaptor}.sum()"), &["a.sum()"]);
    }
    check(Method, "a.take()", &[]);
    check(
        Method,
        "a.rev()?.b[c.rev()].await.g(d.rev())",
        &[
            "a?.b[c.rev()].await.g(d.rev())",
            "a.rev()?.b[c].await.g(d.rev())",
            "a.rev()?.b[c.rev()].await.g(d)",
        ],
    );
}

#[test]
fn a_description_quotes_the_code() {
    let table = [
        (Comparison, "a == b", "replace `==` with `!=` in `a == b`"),
        (Bitwise, "x * a << b", "replace `<<` with `>>` in `x * a << b`"),
        (Bitwise, "a <<= b", "replace `<<=` with `>>=` in `a <<= b`"),
        (Logical, "(a) && b", "replace `&&` with `||` in `(a) && b`"),
        (Logical, "!a[0]", "delete `!` in `!a[0]`"),
        (Condition, "while a {}", "replace the condition `a` with `false`"),
        (Literal, "true", "replace `true` with `false`"),
        (Literal, "a > 0u8", "replace `0u8` with `1u8` in `a > 0u8`"),
        (Literal, "a..b", "replace `..` with `..=` in `a..b`"),
        (
            Method,
            "a\n    .b?\n    .min(c,\n d)\n.max()",
            "replace `max` with `min` in `a.b?.min(c, d).max()`",
        ),
        (Method, "a.rev()", "delete `.rev()`"),
        (Deletion, "g();", "delete `g();`"),
        (Deletion, "S { a: 1, ..b }", "delete the field `a: 1,`"),
        (Deletion, "match a { A => b, _ => c }", "delete the match arm `A`"),
    ];
    for (family, code, expected) in table {
        assert_eq!(
            each(&file_of(family, &in_function(code)), |m| m.description.clone()),
            [expected]
        );
    }
    let long = file_of(Deletion, &in_function(&format!("{}();", "é".repeat(70))));
    assert_eq!(long.mutants[0].description, format!("delete `{}…`", "é".repeat(60)));
}

#[test]
fn families_are_named() {
    let names = "comparison, arithmetic, bitwise, logical, condition, deletion, body, literal, method, error";
    assert_eq!(Operator::ALL.map(|family| family.to_string()).join(", "), names);
    assert_eq!(
        Vec::from_iter(names.split(", ").map(|n| n.parse::<Operator>().unwrap())),
        Operator::ALL
    );
    let fault = format!("`x` is no operator family; the families are {names}");
    assert_eq!("x".parse::<Operator>(), Err(fault));
}

#[test]
fn a_description_quotes_all_that_its_operator_binds() {
    let quoted = |family, code: &str| {
        let quote = |it: &str| it.rsplit('`').nth(1).unwrap().to_owned();
        let mut all = each(&file_of(family, &in_function(code)), |m| quote(&m.description));
        all.dedup();
        all
    };
    let word = "(hi as u16) << 8 | lo as u16";
    assert_eq!(quoted(Bitwise, word), ["(hi as u16) << 8", word]);
    assert_eq!(quoted(Arithmetic, "a - b * c - d"), ["a - b * c", "b * c", "a - b * c - d"]);
    assert_eq!(quoted(Logical, "a || b && c"), ["a || b && c", "b && c"]);
    let long = format!("{} && b && c", "a".repeat(70));
    assert_eq!(quoted(Logical, &long)[1], "… b && c");
}
