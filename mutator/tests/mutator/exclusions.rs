//! `#[mutants::exclude_re]`, the stored patterns for cargo-mutants, and `skip-calls`.

use cargo_mutate_mutator::{Filters, Options, Problem, Skip, SourceFile};

use crate::support::{catalog, file, file_with, original};

fn skipped(file: &SourceFile) -> Vec<String> {
    let skipped = file.mutants.iter().filter(|it| it.skip.is_some());
    skipped.map(|it| format!("{} → {}", original(file, it), it.edit.replacement)).collect()
}

#[test]
fn a_pattern_is_tried_on_the_name_that_cargo_mutants_gives() {
    let text = "mod m { impl fmt::Display for A<u8> { fn fmt() -> fmt::Result { g() } } }
impl B { fn f() -> Vec<u8> { match !a { Some(b) if b > c => S { d: e, ..f }, _ => g } } }
fn h() { i(); }";
    for (pattern, expected) in [
        (
            r"replace m::<impl fmt::Display for A<u8>>::fmt -> fmt::Result with Ok\(Default::default\(\)\)$",
            "→ { Ok(()) }",
        ),
        (r"^lib.rs:2:30: replace B::f -> Vec<u8> with vec!\[\]$", "→ { Vec::new() }"),
        ("^lib.rs:2:54: replace > with >= in B::f$", "> → >="),
        (": delete ! in B::f$", "! → "),
        (r": delete match arm Some\(b\) in B::f$", "..f }, → "),
        (": replace match guard b > c with true in B::f$", "b > c → true"),
        (": delete field d from struct S expression in B::f$", "d: e, → "),
        (r": replace h with \(\)$", "→ {}"),
        (" in h$", "i(); → "),
    ] {
        let cargo_mutants_patterns = regex::RegexSet::new([pattern]).unwrap();
        let filters = Filters { cargo_mutants_patterns, ..Filters::default() };
        let file = file_with(text, &Options { filters, ..Options::default() });
        let found = skipped(&file);
        assert!(found.len() == 1 && found[0].ends_with(expected), "{pattern}: {found:?}");
        assert_eq!(file.used_entries, [Skip::by_stored_pattern(pattern)]);
    }
}

#[test]
fn the_attribute_covers_its_item_and_is_a_marker() {
    let file = file(
        r#"#[cfg_attr(any(), mutants::exclude_re("replace > with >="))]
        #[mutants::exclude_re("with ==")]
        fn f() -> ! { a > b }
        fn g() -> ! { c > d }"#,
    );
    assert_eq!(skipped(&file), ["> → >="]);
    assert_eq!(Vec::from_iter(file.markers.iter().map(|it| it.used)), [true, false]);

    let root = r#"#[mutants::exclude_re("with true")] mod a;"#;
    let found = catalog(&[("lib.rs", root), ("a.rs", "fn f() -> bool { a }")]);
    assert_eq!(skipped(found.file("a.rs").unwrap()), ["{ a } → { true }"]);
}

#[test]
fn a_bad_attribute_is_a_problem() {
    for input in [r#"("(")"#, "(1)", ""] {
        let found = catalog(&[("lib.rs", &format!("#[mutants::exclude_re{input}] fn f() {{}}"))]);
        assert!(matches!(found.problems[..], [Problem::BadMarker { line: 1, .. }]), "{input}");
    }
}

#[test]
fn a_named_call_is_skipped_with_its_arguments() {
    let filters = Filters { calls: vec!["count".into()], ..Filters::default() };
    let text = "fn f() -> ! { m::count::<u8>(!a); let b = s.count(-c) == d; other(); e }";
    let file = file_with(text, &Options { filters, ..Options::default() });
    assert_eq!(skipped(&file), ["m::count::<u8>(!a); → ", "! → ", "- → "]);
}
