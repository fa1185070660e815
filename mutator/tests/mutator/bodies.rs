//! The body family.

use model::Operator::Body;

use crate::support::{each, file_of, original, units};

const DEFAULT: &str = "Default::default()";

#[track_caller]
fn check(text: &str, values: &[&str]) {
    let expected: Vec<String> = values.iter().map(|value| format!("{{ {value} }}")).collect();
    assert_eq!(each(&file_of(Body, text), |m| m.edit.replacement.clone()), expected, "in {text}");
}

#[test]
fn values_fit_the_return_type() {
    let table: &[(&str, &[&str])] = &[
        ("bool", &["true", "false"]),
        ("(usize)", &["0", "1"]),
        ("i64", &["0", "1", "-1"]),
        ("f32", &["0.0", "1.0", "-1.0"]),
        ("char", &["'x'"]),
        ("String", &["String::new()", "\"xyzzy\".into()"]),
        ("&'a str", &["\"\"", "\"xyzzy\""]),
        ("Cow<'a, str>", &["\"\".into()", "\"xyzzy\".into()"]),
        ("Cow<'a, [u8]>", &[DEFAULT]),
        ("Option<u8>", &["None", "Some(0)", "Some(1)"]),
        ("Option<Option<i8>>", &["None", "Some(None)", "Some(Some(0))", "Some(Some(1))"]),
        ("Result<bool, E>", &["Ok(true)", "Ok(false)"]),
        ("io::Result<()>", &["Ok(())"]),
        ("fmt::Result", &["Ok(())"]),
        ("Vec<u8>", &["Vec::new()", "vec![0]"]),
        ("HashMap<u8, u8>", &[DEFAULT]),
        ("[char; 2]", &["['x'; 2]"]),
        ("(char,)", &["('x',)"]),
        ("(bool, char)", &["(true, 'x')", "(false, 'x')"]),
        ("&[u8]", &["&[]"]),
        ("&mut [u8]", &["&mut []"]),
        ("&mut char", &["Box::leak(Box::new('x'))"]),
        ("&(char,)", &["Box::leak(Box::new(('x',)))"]),
        ("Box<char>", &["Box::new('x')"]),
        ("sync::Arc<char>", &["sync::Arc::new('x')"]),
        ("Rc<str>", &[DEFAULT]),
        ("Box<[u8]>", &[DEFAULT]),
        ("impl Iterator<Item = u8> + 'a", &["std::iter::empty()"]),
        ("<T as Tr>::bool", &[DEFAULT]),
    ];
    for (returned, values) in table {
        check(&format!("fn f() -> {returned} {{ g() }}"), values);
    }
}

#[test]
fn some_types_have_no_value() {
    let types = [
        "!",
        "impl Fn()",
        "impl Iterator<Item = impl Eq>",
        "fn()",
        "Box<dyn A>",
        "&(dyn A)",
        "&Path",
        "&mut str",
        "Ordering",
        "(u8, fn())",
    ];
    for returned in types {
        check(&format!("fn f() -> {returned} {{ g() }}"), &[]);
    }
}

#[test]
fn the_whole_block_is_replaced() {
    let file = file_of(Body, "fn f() { g() } fn h() -> () { g() }");
    assert_eq!(
        each(&file, |m| (original(&file, m), m.edit.replacement.clone())),
        vec![("{ g() }", "{}".to_owned()); 2]
    );
    assert_eq!(file.mutants[0].description, "replace the body of `f` with `{}`");
}

#[test]
fn a_body_is_not_replaced_with_itself() {
    check("fn f() {} fn g() { () } fn h() { return; }", &[]);
    check("fn f() -> u8 { /* none */ 0 }", &["1"]);
    check("fn f() -> bool { return true; }", &["false"]);
    check("fn f() -> bool { Default::default() }", &["true"]);
    check("fn f() -> Vec<u8> { vec![] }", &["vec![0]"]);
    check("fn f() -> &str { \" \" }", &["\"\"", "\"xyzzy\""]);
    check("impl A { fn new() -> Self { Self::default() } }", &[]);
    check("impl Default for A { fn default() -> Self { g() } }", &[]);
    check("impl A { fn default() -> char { g() } }", &["'x'"]);
}

#[test]
fn nor_with_another_spelling_of_itself() {
    let table: &[(&str, &str, &[&str])] = &[
        (
            "u8",
            "0",
            &["0u8", "(0x0)", "return 0_u8;", "u8::default()", "u8::MIN", "let _ = a; 0", "b'\\0'"],
        ),
        ("i8", "-1", &["-1i8", "{ -(1) }"]),
        ("f32", "0.0", &["0.", "0f32", "0.00", "0 as f32", "<f32>::default()"]),
        ("bool", "false", &["(false)", "bool::default()"]),
        (
            "String",
            "String::new()",
            &[
                "\"\".to_string()",
                "\"\".into()",
                "String::from(\"\")",
                "std::string::String::default()",
            ],
        ),
        ("Cow<str>", "\"\".into()", &["Cow::Borrowed(\"\")", "Default::default()"]),
        ("&str", "\"\"", &["r\"\"", "Default::default()"]),
        (
            "Vec<u8>",
            "Vec::new()",
            &["Vec::default()", "Vec::<u8>::new()", "std::vec![]", "[].to_vec()"],
        ),
        ("Vec<u8>", "vec![0]", &["vec![0u8]"]),
        ("Option<u8>", "None", &["Option::None", "None::<u8>", "return None;"]),
        ("Option<u8>", "Some(0)", &["Option::Some(Default::default())"]),
        ("fmt::Result", "Ok(())", &["Ok(Default::default())", "return Result::Ok(());"]),
        ("&[u8]", "&[]", &["&[][..]", "b\"\"", "Default::default()"]),
        ("[u8; 2]", "[0; 2]", &["[0u8, 0]", "Default::default()"]),
        ("(u8, bool)", "(0, true)", &["(0u8, true)"]),
        ("Box<u8>", "Box::new(0)", &["Box::default()"]),
        ("HashMap<u8, u8>", DEFAULT, &["HashMap::new()", "HashMap::default()"]),
        ("impl Iterator<Item = u8>", "std::iter::empty()", &["iter::empty()", "[].into_iter()"]),
    ];
    for (returned, value, spellings) in table {
        let is_proposed = |body: &str| {
            let file = file_of(Body, &format!("fn f() -> {returned} {{ {body} }}"));
            file.mutants.iter().any(|it| it.edit.replacement == format!("{{ {value} }}"))
        };
        assert!(is_proposed("g()"), "{value}");
        spellings.iter().for_each(|body| assert!(!is_proposed(body), "{body}"));
    }
    check("fn f() -> f32 { -0.0 }", &["0.0", "1.0", "-1.0"]);
    check("fn f() -> u8 { g(); 0 }", &["0", "1"]);
    check("fn f() -> Name { \"\".into() } fn g() -> Name { Name::new() }", &[DEFAULT; 2]);
}

#[test]
fn a_derived_default_does_not_replace_its_own_fields() {
    let with = |definition: &str, value: &str| {
        format!(
            "{definition} impl A {{ fn new() -> Self {{ Self {{ a: {value}, b: Vec::new() }} }} }}"
        )
    };
    check(&with("#[derive(Default)] struct A;", "0"), &[]);
    check(&with("#[derive(Default)] struct A;", "1"), &[DEFAULT]);
    check(&with("struct A; impl Default for A {}", "0"), &[DEFAULT]);
}

#[test]
fn a_const_fn_gets_constant_values() {
    check("const fn f() -> A { g() }", &[]);
    check("const fn f() -> String { g() }", &["String::new()"]);
}

#[test]
fn default_is_not_called_on_a_type_that_has_none() {
    let file = file_of(
        Body,
        "#[derive(Clone)] #[repr(C)] struct Plain;
        #[derive(Clone, Default)] enum Derived {}
        struct Written; impl Default for Written {}
        #[magic] struct Unknown;
        type Alias = u8;
        fn plain() -> (u8, Plain) { g() }
        fn derived() -> Derived { g() }
        fn written() -> Written { g() }
        fn unknown() -> Unknown { g() }
        fn alias() -> Alias { g() }
        impl Plain { fn new() -> Self { g() } fn associated() -> Self::Plain { g() } }
        fn unbounded<T>() -> T { g() }
        fn bounded<T: Default>() -> T { g() }
        fn clause<T>() -> T where T: Default { g() }",
    );
    assert_eq!(
        units(&file),
        ["derived", "written", "unknown", "alias", "Plain::associated", "bounded", "clause"]
    );
}
