//! The rules of macros, the input of calls, and syntax that the parser does not know.

use cargo_mutate_mutator::{CompileError, Form, Obstacle, Switchboard, Visibility};
use model::Operator::{self, Arithmetic, Body, Comparison, Condition, Deletion, Literal};

use crate::support::{check, each, file, file_of, forms, original, units};

fn rule(matcher: &str, body: &str) -> String {
    format!("macro_rules! m {{ ({matcher}) => {{ {body} }} }}")
}

/// Checks all that a family makes of a rule's body.
#[track_caller]
fn check_rule(family: Operator, matcher: &str, body: &str, expected: &[&str]) {
    let file = file_of(family, &rule(matcher, body));
    let expected = Vec::from_iter(expected.iter().map(|body| rule(matcher, body)));
    assert_eq!(each(&file, |mutant| mutant.edit.apply(&file.text)), expected);
}

/// Of the first mutant.
fn form(family: Operator, text: &str) -> Form {
    let file = file_of(family, text);
    forms(&file, &Switchboard::new(&file, 0, true)).remove(0)
}

fn switchable(family: Operator, text: &str) -> String {
    Switchboard::new(&file_of(family, text), 0, true).render()
}

fn unmutated(text: &str) -> Vec<(String, Obstacle)> {
    let file = file(text);
    file.unmutated.iter().map(|it| (text[it.span.clone()].to_owned(), it.obstacle)).collect()
}

#[test]
fn every_kind_of_metavariable_is_read() {
    let matcher =
        "$v:vis $n:ident $l:lifetime $t:ty $p:pat $b:block $s:stmt $i:item $m:meta $e:expr";
    for body in [
        "$e == $crate::A",
        "#[$m] $v fn $n<$l>(a: &$l $t) { $s; $i if let $p = a $b a == $e }",
        "impl $t { fn f(&mut $n, b: u8) { $n == b } }",
        "let $p = $e == 1; g($p);",
        "{ loop $b; || $b; $e == 1 }",
    ] {
        check_rule(Comparison, matcher, body, &[&body.replace("==", "!=")]);
        assert_eq!(unmutated(&rule(matcher, body)), [], "{body}");
    }
}

#[test]
fn every_kind_of_repetition_is_read() {
    for body in [
        "g($($a),*, $($a,)* $(,)? x == y)",
        "$(g($a));* x == y",
        "[$([$($b == $a),*]),*]",
        "$($t)* fn f() { x == y }",
        "impl<$($t)*> S where $($t)* { fn f($($t)*) { x == y } }",
    ] {
        let matcher = "$($a:expr; $($b:expr)*),* $($t:tt)*";
        check_rule(Comparison, matcher, body, &[&body.replace("==", "!=")]);
        let name = units(&file_of(Comparison, &rule(matcher, body))).remove(0);
        assert_eq!(name.ends_with("::f"), body.contains("fn f"), "{name}");
    }
}

#[test]
fn a_unit_in_a_macro_is_named_as_it_is_written() {
    let text = "mod a { macro_rules! m { ($t:ty, $n:ident) => { impl T for $t { fn $n() -> [u8; $n] { a } } }; () => { 1 + a } } }";
    let file = file(text);
    assert_eq!(units(&file)[1..3], ["a::m!::<$t as T>::$n", "a::m!"]);
    assert_eq!(file.mutants[0].description, "replace the body of `$n` with `{ [0; $n] }`");
    assert_eq!(file.mutants[0].edit.replacement, "{ [0; $n] }");
}

#[test]
fn an_edit_leaves_each_repetition_whole_and_repeating() {
    let matcher = "$x:expr, $($a:expr),*";
    check_rule(Deletion, matcher, "$(g($a);)* h();", &[" h();", "$(g($a);)* "]);
    check_rule(Deletion, matcher, "$(g($a); h($x);)*", &["$(g($a); )*"]);
    check_rule(Deletion, matcher, "$(#[$a])* g(); 1", &[]);
    check_rule(Condition, matcher, "if $($a)&&* {}", &["if true {}", "if false {}"]);
    check_rule(Condition, matcher, "$(if $a { $x })*", &[]);
    check_rule(Body, matcher, "$(fn f() { $a })*", &[]);
}

#[test]
fn a_guard_stands_only_where_a_repetition_keeps_its_meaning() {
    for (family, body, expected) in [
        (Arithmetic, "g($($a + 1),*)", Form::Guard),
        (Arithmetic, "g($($a),*) + 1", Form::Guard),
        (Arithmetic, "1 $(+ $a)*", Form::Copy),
        (Arithmetic, "1 $(+ $a)* + 2", Form::Copy),
        (Arithmetic, "$($t)* + 2", Form::Copy),
        (Comparison, "$($a > 1)&&*", Form::Copy),
        (Comparison, "$(g($a > 1))&&*", Form::Guard),
        (Condition, "if $($a)&&* {}", Form::Copy),
    ] {
        assert_eq!(form(family, &rule("$($a:expr),* $($t:tt)*", body)), expected, "{body}");
    }
}

#[test]
fn a_copy_in_a_rule_is_of_its_block_or_its_statement() {
    let copied = |body| switchable(Literal, &rule("", body));
    assert!(
        copied("{ let a = x..y; a }").contains("let a = x..y; a }, _ => { let a = x..=y; a }}")
    );
    assert!(
        copied("let a = x..y; g(a);")
            .contains("let a =  match ::__mutate::pick(0) {0 => x..y, _ => x..=y};")
    );
    for place in ["a[x..y].b", "*g(x..y)", "let a = g(x..y).b; a"] {
        assert!(!copied(place).contains("_ => "), "{place}");
    }
}

#[test]
fn a_call_that_can_lead_back_to_its_macro_is_never_copied() {
    let others = "macro_rules! back { () => { m!() } } macro_rules! away { () => { 1 } }";
    for (call, expected) in
        [("m", Form::Rebuild), ("back", Form::Rebuild), ("$m", Form::Rebuild), ("away", Form::Copy)]
    {
        let text = rule("$m:ident", &format!("g(x..y, {call}!())")) + others;
        assert_eq!(form(Literal, &text), expected, "{call}");
    }
}

#[test]
fn an_exported_macro_counts_as_compiled_wherever_it_is_defined() {
    let body = "{ #[cfg(b)] #[cfg($c)] g(x == y); }";
    let survey = |attributes| {
        let file =
            file_of(Comparison, &format!("#[cfg(a)] {attributes} {}", rule("$c:meta", body)));
        (
            Switchboard::survey(&file)
                .render()
                .replace(&file.presence_variable(&file.mutants[0]), "V"),
            file.text,
        )
    };
    let (exported, text) = survey("#[macro_export]");
    assert_eq!(exported, text + "const _: () = {#[cfg(a)]#[cfg(b)]let _ = option_env!(\"V\");};");
    assert!(survey("").0.contains("{ {#[cfg(b)]let _ = option_env!(\"V\"); #[cfg(b)]"));
}

#[test]
fn a_body_that_is_a_metavariable_gets_braces() {
    let text = switchable(Body, &rule("$b:block", "const fn f() $b"));
    assert!(
        text.contains("{  fn f() {let _") && text.ends_with("=> return {},_ => {}};$b} } }"),
        "{text}"
    );
}

#[test]
fn whatever_parses_in_a_call_is_mutated() {
    for call in [
        "other!(@)",
        "assert!(@, \"no\")",
        "vec![1 => @]",
        "json!({ \"a\": [@], b: 1 })",
        "select! { A | B = g(), if @ => { h(); } else => {} }",
        "select! { a = g() => { h(); } (b, c) = g() => @, }",
        "stream! { for a in b { yield @; } }",
        "cfg_if! { if #[cfg(a)] { g(@); } else { g(); } }",
        "html! { <a href={@}> </a> }",
        "thread_local! { static A: bool = @; }",
    ] {
        check(Comparison, &call.replace('@', "a == b"), &[&call.replace('@', "a != b")]);
    }
    check(Comparison, "stringify!(a == b); other! { #[a(b == c)] 1 }", &[]);
    check(Operator::Bitwise, "other! { A | B => 1, where T: Copy | Send, Red | Green }", &[]);
}

#[test]
fn a_macro_that_may_print_its_input_sees_the_plain_edit() {
    let in_function = |code: &str| format!("fn f() {{ {code} }}");
    let assertion = switchable(Comparison, &in_function("assert!(a == b);"));
    assert!(assertion.contains("{0 => assert!(a == b), _ => assert!(a != b)})"), "{assertion}");
    assert_eq!(form(Comparison, &in_function("other!(a == b);")), Form::Copy);
    assert_eq!(form(Comparison, &in_function("assert! { a == b } g();")), Form::Copy);
    assert_eq!(form(Comparison, &in_function("select! { a = g(a == b) => {} }")), Form::Guard);
    // No copy can stand here, and a literal may be a word of the macro's own.
    assert_eq!(form(Comparison, "fn f() -> impl T { other!(a == b) }"), Form::Guard);
    assert_eq!(form(Literal, "fn f() -> impl T { other!(true) }"), Form::Rebuild);
}

#[test]
fn a_call_among_items_has_units_of_its_own() {
    let text = "a! { S: T { fn f(x) { x == y } } } b!(|x| x == y, true); c! { const A = x == y; }
        d! { #[test] fn t(x in y) { x == y } } trait T { e! { fn g() { x == y } } }";
    let file = file_of(Comparison, text);
    assert_eq!(units(&file), ["f", "(macro input)", "(macro input)", "T::g"]);
    let board = Switchboard::new(&file, 0, true);
    assert_eq!(forms(&file, &board), [Form::Guard, Form::Guard, Form::Rebuild, Form::Guard]);
    assert!(file_of(Literal, text).mutants.is_empty());
}

#[test]
fn a_mutant_in_a_macro_takes_no_id_from_one_outside() {
    let both = file_of(Comparison, "fn f() { other!(a == b); a == b; }");
    assert_eq!(each(&both, |mutant| mutant.marks.in_macro), [true, false]);
    assert_eq!(both.mutants[1].id, file_of(Comparison, "fn f() { a == b; }").mutants[0].id);
    assert_eq!(both.mutants[0].fingerprint, both.mutants[1].fingerprint);
    assert_ne!(both.mutants[0].id, both.mutants[1].id);
}

#[test]
fn an_edit_keeps_its_id_when_its_code_moves_into_a_macro() {
    let id = |text| file_of(Comparison, text).mutants.remove(0).id;
    assert_eq!(id("fn f() { other!(a == b); }"), id("fn f() { a == b; }"));
}

#[test]
fn a_macro_gives_no_type_outside_it_a_mutant() {
    let text = "struct S; fn f() -> S { g() }".to_owned() + &rule("", "impl Default for S {}");
    assert!(file(&text).mutants.is_empty());
}

#[test]
fn logic_that_does_not_parse_is_listed() {
    let input = |text: &str| (text.to_owned(), Obstacle::MacroInput);
    assert_eq!(unmutated("fn f() { m!(@ a > b @ Vec<T> -> &c @ + Send); }"), [input(">")]);
    assert_eq!(
        unmutated("fn f() { m!(@ if @\n@ a && b\n\n@ c <<= d); }"),
        [input("if @\n@ a &&"), input("<<=")]
    );
    assert_eq!(unmutated(&rule("$o:tt", "a $o b * c")), [input("*")]);
    assert_eq!(unmutated(&rule("", &rule("", "a + b"))), [("+".into(), Obstacle::InnerMacro)]);
    assert_eq!(
        unmutated("fn f() { asm!(\"\", in(reg) (a + b)); }"),
        [("+".into(), Obstacle::Assembly)]
    );
    for unlisted in [
        "#[test] fn f() { m!(@ a > b); }",
        "fn f() { debug!(?a > b); }",
        "fn f() { m!(@ a > b); } // mutate: skip it is a grammar",
    ] {
        assert_eq!(unmutated(unlisted), [], "{unlisted}");
    }
    assert_eq!(file("fn f() -> ! { m!(@ a > b);\ng(a + b);\nm!(@ a > b);\n}").logic_lines(), 3);
}

#[test]
fn unknown_syntax_costs_the_least_item_or_statement_that_holds_it() {
    let text = "#![a] struct S { a: u8 = 3 }
        mod m { impl S { odd fn f() { a == b } fn g() { if a { odd odd; b == c; } } } }
        #[test] odd fn t() { a == b }
        fn h() { a == b }";
    let file = file_of(Comparison, text);
    assert_eq!(units(&file), ["m::S::f", "m::S::g", "h"]);
    assert_eq!(each(&file, |mutant| original(&file, mutant)), ["=="; 3]);
    assert_eq!(unmutated(text), [("odd".into(), Obstacle::Syntax)]);
}

#[test]
fn a_macro_that_is_expanded_in_a_constant_is_left_as_it_was() {
    let file = file_of(Arithmetic, &(rule("", "a + b") + "fn f() { a + b }"));
    let mut board = Switchboard::new(&file, 0, true);
    let at = board.render().find("::__mutate::operands").unwrap();
    let holder = board.holder(&(at..at));
    assert_eq!((holder.is_added, holder.is_mutant, holder.macro_unit), (true, false, Some(0)));
    let error = CompileError {
        code: Some("E0015".into()),
        primary: std::iter::once(at..at + 1).collect(),
        ..Default::default()
    };
    assert!(board.blame(&[error]));
    assert_eq!(forms(&file, &board), [Form::Rebuild, Form::Rebuild, Form::Guard, Form::Guard]);
    assert!(board.render().starts_with(&rule("", "a + b")));
}

#[test]
fn a_macro_that_refuses_its_input_gets_it_as_it_was() {
    let file = file_of(Arithmetic, "m!(a + b);");
    let mut board = Switchboard::new(&file, 0, true);
    let whole = 0..board.render().find(");const").unwrap();
    assert!(board.blame(&[CompileError { primary: [whole].into(), ..Default::default() }]));
    assert_eq!(board.render(), file.text);
}

#[test]
fn ranges_before_a_wildcard_are_tested_in_a_match_guard() {
    let arms = |arms: &str| format!("fn f() {{ match a {{ {arms} }} }}");
    for (code, expected) in [
        ("1..=5 | 7 => a, _ => b", Form::Guard),
        ("n @ Some(1..=5) if c => a, other => b", Form::Guard),
        ("1..=5 => a, 6.. => b", Form::Copy),
        ("1..=5 => a, _ if c => b, OTHER => b", Form::Copy),
        ("(1..=5, n) => a, _ => b", Form::Copy),
        ("1..=5 if let A = c => a, _ => b", Form::Copy),
    ] {
        assert_eq!(form(Literal, &arms(code)), expected, "{code}");
        let text = Switchboard::new(&file(&arms(code)), 0, true).render();
        assert!(syn::parse_file(&text).is_ok(), "{text}");
    }
    let text = switchable(Literal, "fn f() { matches!(a, 'a'..='c' | 'x' if b) }");
    let tests = " ref __value if (match ::__mutate::pick(3) {0 => match *__value {'a'..='c' => true, _ => false}, \
        1 => match *__value {'b'..='c' => true, _ => false}, \
        2 => match *__value {'a'..'c' => true, _ => false}, _ => false} || match ::__mutate::pick(4) \
        {0 => match *__value {'x' => true, _ => false}, \
        3 => match *__value {'\\x7f' => true, _ => false}, _ => false}) && ( b))";
    assert!(text.contains(tests), "{text}");
}

#[test]
fn a_trace_leaves_signatures_alone_and_says_what_it_cannot_show() {
    let text = "fn a() {\n g(); } async fn b() {} fn c() -> impl T { g() } const D: u8 = 1 + 2;
        #[macro_export] macro_rules! m { () => { fn e() {} } }";
    let file = file(text);
    let board = Switchboard::new(&file, 0, true);
    let traced = board.traced("/at/");
    assert!(traced.starts_with("fn a() {\n #[allow") && traced.contains("metadata(\"/at/1\")"));
    assert!(syn::parse_file(&traced).is_ok());
    let of =
        |name: &str| board.visibility(file.units.iter().position(|it| it.name == name).unwrap());
    use Visibility::*;
    assert_eq!(
        ["a", "b", "c", "D", "m!::e"].map(of),
        [WhenEntered, InItsType, InItsType, Anywhere, WhenExpanded]
    );
}

#[test]
fn what_a_callers_build_evaluates_is_present_and_visible_with_no_call() {
    let exported = |body: &str| format!("#[macro_export] {}", rule("$n:expr", body));
    for (text, expected) in [
        (exported("const _: () = assert!($n < 9);"), Form::Rebuild),
        (exported("const IS_SMALL: bool = $n < 9;"), Form::Rebuild),
        (exported("{ const _: () = assert!($n < 9); $n }"), Form::Copy),
        (exported("fn f() { const _: () = assert!($n < 9); }"), Form::Copy),
        ("fn f<const N: u8>() { const { assert!(N < 9) } }".to_owned(), Form::Copy),
    ] {
        let file = file_of(Comparison, &text);
        let mut board = Switchboard::new(&file, 0, true);
        assert_eq!(forms(&file, &board), [expected.clone(), expected], "{text}");
        let visibility = board.visibility(file.mutants[0].unit);
        assert!(matches!(visibility, Visibility::Anywhere | Visibility::WhenExpanded), "{text}");
        // Nothing in the workspace need expand the macro, so its mark has to stand after it.
        let rendered = board.render();
        let mark = format!("option_env!(\"{}\");", file.presence_variable(&file.mutants[0]));
        assert!(rendered.contains(&mark), "{rendered}");
        assert_eq!(rendered.ends_with(&(mark + "};")), text.contains("macro_export"), "{rendered}");
    }
}

#[test]
fn a_value_that_starts_with_a_block_stays_one_value() {
    let text =
        "const A: u8 = unsafe { a } as u8 + 1; fn f() { g(|a| unsafe { a } as u8 + h(a..b)); }";
    let text = Switchboard::new(&file(text), 0, true).render();
    assert!(syn::parse_file(&text).is_ok(), "{text}");
}
