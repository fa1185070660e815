//! What holds for any program, tried on generated ones. The seed is fixed.

use std::collections::BTreeSet;

use cargo_mutate_mutator::{Form, Switchboard};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::support::file;

const CASES: u32 = 32;

// In these, a space is any gap between tokens, `~` is a gap that may be empty, and each `$` is an
// expression. They parse wherever an operand can stand.
const LEAVES: &[&str] = &[
    "a",
    "0",
    "1",
    "-~1",
    "true",
    "*~p",
    "self.n",
    "\"é\nx\"",
    "(~a as u8~>=~b~)",
    "(~a as u8~>>~b~)",
];
const EXPRESSIONS: &[&str] = &[
    "$~+~$",
    "$~-~$",
    "$~*~$",
    "$ / $",
    "$ & $",
    "(~$~&&~$~||~$~)",
    "(~$ < $~)",
    "(~$~==~$~)",
    "(~$~+~$~>=~0~)",
    "!~$",
    "-~$",
    "(~&~$~)",
    "(~$ .. $~)",
    "v[~$ ..= $~]",
    "(~$~)~.min(~$~)",
    "v~.rev()~.filter(~|x|~$~)~.is_some()",
    "g(~$~,~|| {~$~}~)?",
    "vec![~$~]",
    "matches!(~$~,~-1..=5 if $~)",
    "(~S {~x:~$~,~..b~}~)",
    "(~if $ {~$~} else {~$~}~)",
    "(~match a {~1 if $~=>~$~,~2~=>~return,~_~=>~b~}~)",
];
const STATEMENTS: &[&str] = &[
    "let x~=~$~;",
    "g(~$~)~;",
    "x~+=~$~;",
    "#[cfg(~unix~)]~v.push(~$~);",
    "if $ {~return $;~}",
    "while $ {~if a {~continue;~}~break;~}",
    "for i in 0 .. $ {~g(i)~}",
    "match a {~A~=>~g(~$~),~B~=>~return,~_~=>~{}~}",
    "const C:~u8~=~$;",
];
const ITEMS: &[&str] = &[
    "fn f#()~{~$~}",
    "const fn f#()~->~Option<~u8~>~{~$~None~}",
    "fn f#()~->~impl Iterator~{~$~a~}",
    "impl T<~u8~> for S# {~async fn f(&self)~->~u8~{~$~0~}~}",
    "static S#:~L~=~L::new(||~{~$~});",
];
const GAPS: &[&str] = &[" ", "\n", "\n\t ", " /* é */ ", " // a < b\n"];

fn filled(
    templates: &'static [&str],
    part: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    (select(templates), vec(part, 3)).prop_map(|(template, parts)| {
        parts.iter().fold(template.to_owned(), |text, part| text.replacen('$', part, 1))
    })
}

fn items() -> impl Strategy<Value = Vec<String>> {
    let expression = select(LEAVES)
        .prop_map(str::to_owned)
        .prop_recursive(3, 12, 2, |inner| filled(EXPRESSIONS, inner));
    let block = vec(filled(STATEMENTS, expression), 0..3).prop_map(|all| all.join("~"));
    let named = |(at, item): (usize, String)| item.replacen('#', &at.to_string(), 1);
    vec(filled(ITEMS, block), 1..4)
        .prop_map(move |all| all.into_iter().enumerate().map(named).collect())
}

fn tight(items: &[String]) -> String {
    items.join(" ").replace('~', "")
}

fn spread(items: &[String], gaps: &[&str]) -> String {
    let text = items.join(" ");
    text.split([' ', '~']).zip(gaps.iter().cycle()).flat_map(|(token, gap)| [token, gap]).collect()
}

/// Tries a property on programs, each as its items and some gaps to lay them out with.
fn for_all(property: impl Fn(&[String], &[&str])) {
    let config = Config { cases: CASES, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&(items(), vec(select(GAPS), 7)), |(items, gaps)| {
        property(&items, &gaps);
        Ok(())
    });
    outcome.unwrap();
}

#[track_caller]
fn assert_parses(text: &str) {
    if let Err(error) = syn::parse_file(text) {
        panic!("{error} in {text}");
    }
}

fn ids(text: &str) -> BTreeSet<(String, String)> {
    file(text).mutants.into_iter().map(|mutant| (mutant.id, mutant.fingerprint)).collect()
}

#[test]
fn every_mutant_parses_and_differs() {
    for_all(|items, gaps| {
        for text in [tight(&items[..1]), spread(&items[..1], gaps)] {
            for mutant in file(&text).mutants {
                let mutated = mutant.edit.apply(&text);
                assert_ne!(mutated, text);
                assert_parses(&mutated);
            }
        }
    });
}

#[test]
fn the_switchable_text_parses_and_keeps_every_line() {
    for_all(|items, gaps| {
        // A copy drops comments, so each of these stays where it was, once.
        let number =
            |(at, line): (usize, &str)| line.replace("// a < b", &format!("// line {at}."));
        let numbered = Vec::from_iter(spread(items, gaps).split('\n').enumerate().map(number));
        for text in [tight(items), numbered.join("\n"), numbered.join("\r\n")] {
            let file = file(&text);
            let mut board = Switchboard::new(&file, 0, true);
            let guarded = board.render();
            (0..file.mutants.len()).step_by(7).for_each(|at| board.recall(at, Form::Copy));
            let comments = |text: &str| {
                Vec::from_iter(
                    text.lines().map(|l| l.split_once("// line").map(|p| p.1.to_owned())),
                )
            };
            for switchable in [guarded, board.render()] {
                assert_parses(&switchable);
                assert_eq!(comments(&switchable), comments(&text));
            }
        }
    });
}

#[test]
fn layout_comments_and_the_order_of_items_change_no_id() {
    for_all(|items, gaps| {
        let reversed = Vec::from_iter(items.iter().rev().map(|item| format!("/**Docs.*/{item}")));
        assert_eq!(ids(&spread(&reversed, gaps)), ids(&tight(items)));
    });
}

#[test]
fn line_ends_and_a_byte_order_mark_change_no_id() {
    for_all(|items, gaps| {
        let text = spread(items, gaps);
        assert_eq!(ids(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), ids(&text));
    });
}
