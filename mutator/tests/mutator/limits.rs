//! Bounds on size and nesting, and growth below them.

use cargo_mutate_mutator::{Problem, Switchboard};

use crate::support::{Project, catalog, file, in_function};

const TOO_DEEP: &str = "line 1 is nested more deeply than the limit of 256 levels";
const TOO_LONG: &str = "the expression at line 1 is longer than the limit of 20000 tokens";

fn refusal(text: &str) -> Option<String> {
    match catalog(&[("lib.rs", text)]).problems.pop()? {
        Problem::Unparsed { error, .. } => Some(error.to_string()),
        other => panic!("{other:?}"),
    }
}

/// The limits apply to the tokens of a macro that is never parsed too, which is quicker.
fn refusal_of_tokens(tokens: &str) -> Option<String> {
    refusal(&format!("#[a(@;{tokens})] struct S;"))
}

#[test]
fn a_file_over_16_mib_is_refused() {
    let project = Project::new(&[]);
    let refusal = |bytes| {
        std::fs::write(project.library().path, [0xff]).unwrap();
        std::fs::File::options()
            .write(true)
            .open(project.library().path)
            .unwrap()
            .set_len(bytes)
            .unwrap();
        format!("{:?}", project.discover(&[project.library()]).problems)
    };
    assert!(refusal(16 << 20).contains("Unreadable"));
    assert!(refusal((16 << 20) + 1).contains("TooLarge"));
}

#[test]
fn brackets_nest_256_deep() {
    let nested = |depth: usize| {
        in_function(&format!("{}a + b{}", "(".repeat(depth - 1), ")".repeat(depth - 1)))
    };
    assert_eq!(file(&nested(256)).mutants.len(), 2);
    for depth in [257, 50_000] {
        assert_eq!(refusal(&nested(depth)).unwrap(), TOO_DEEP);
    }
}

#[test]
fn expressions_nest_256_deep_without_brackets_too() {
    let levels = [
        ("|| ", ""),
        ("!", ""),
        ("a = ", ""),
        ("a += ", ""),
        (".. ", ""),
        ("if ", " {}"),
        ("while ", " {}"),
        ("match ", " {}"),
        ("for a in ", " {}"),
    ];
    let nested = |(open, close): (&str, &str), depth| {
        [&open.repeat(depth), "a", &close.repeat(depth)].concat()
    };
    for level in levels {
        assert_eq!(refusal(&in_function(&nested(level, 257))).unwrap(), TOO_DEEP, "{level:?}");
    }
    assert_eq!(
        refusal(&in_function(&format!("if a {{}} else {{ {} }}", nested(levels[0], 256)))).unwrap(),
        TOO_DEEP
    );
    assert_eq!(
        refusal(&in_function(&format!("if a {{ {} }}", nested(levels[0], 256)))).unwrap(),
        TOO_DEEP
    );
    assert_eq!(refusal(&in_function(&format!("!a; {}", nested(levels[0], 256)))), None);
}

#[test]
fn the_stack_holds_the_deepest_type() {
    assert_eq!(refusal(&format!("type T = {}u8;", "& ".repeat(19_990))), None);
}

#[test]
fn a_run_has_20_000_tokens() {
    // What stands around a bracket counts too: here `a`, `(…)`, `struct` and `S`.
    assert_eq!(refusal_of_tokens(&"a ".repeat(19_996)), None);
    assert_eq!(refusal_of_tokens(&"a ".repeat(19_997)).unwrap(), TOO_LONG);
}

#[test]
fn every_way_to_nest_without_brackets_is_bounded() {
    let links = [
        ("!", 1),
        ("a + ", 2),
        ("if a {} else ", 4),
        ("if {a} {} else ", 4),
        ("{a}[0] + ", 3),
        ("{a} as T + ", 4),
        ("!#[a]", 1),
        ("|a, b| ", 5),
        ("move |a, b| ", 6),
        ("|a||a, b| ", 8),
        ("M<K, ", 2),
        ("M<&'a K, ", 2),
        ("M::<fn() -> K, ", 4),
        ("for S {} in ", 4),
    ];
    for (link, tokens) in links {
        let text = link.repeat(20_000 / tokens + 1);
        assert_eq!(refusal_of_tokens(&text).as_deref(), Some(TOO_LONG), "{link}");
    }
    let run = " + a".repeat(4_000);
    assert_eq!(refusal_of_tokens(&format!("(((a{run}){run}){run})")).unwrap(), TOO_LONG);
}

#[test]
fn long_lists_are_no_nesting() {
    let entries = [
        "a a a a a, ",
        "a a a a a; ",
        "a a a a {} ",
        "#[a] a a a a {} ",
        "(a) => {a} ",
        "#![a]#![a]#![a]#![a]#![a]",
        "A | B || C, ",
        "|a, b| c, ",
    ];
    for entry in entries {
        assert_eq!(refusal_of_tokens(&entry.repeat(4_100)), None, "{entry}");
    }
    for entry in ["M<K, V>, ", "a << b, ", "a <= b, ", "1 < b, "] {
        assert_eq!(
            refusal_of_tokens(&format!("{}{entry}", "a ".repeat(100)).repeat(210)),
            None,
            "{entry}"
        );
    }
}

#[test]
fn the_switchable_text_of_a_chain_grows_in_proportion() {
    let chains = [
        ("a", " + a", "", 2),
        ("a", " && a", "", 1),
        ("a", ".min(a)", "", 1),
        ("", "if a {} else ", "{}", 2),
    ];
    for (start, link, end, mutants_per_link) in chains {
        let size = |links: usize| {
            let file = file(&in_function(&[start, &link.repeat(links), end].concat()));
            assert_eq!(file.mutants.len(), links * mutants_per_link);
            Switchboard::new(&file, 0, true).render().len()
        };
        // Copies of the function have a fixed budget, which the shorter chain nearly uses up.
        let (short, long) = (size(1_000), size(2_000));
        assert!(short < 1_000_000 && long < short * 21 / 10, "{link}: {short}, then {long}");
    }
}
