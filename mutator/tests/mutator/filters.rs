//! The default filters, and the settings that turn them off.

use cargo_mutate_mutator::{Filters, Options, Skip};
use model::Operator;

use crate::support::{each, file, file_of, file_with, in_function, original};

/// The setting of the filter that skips each mutant of a family, or "".
fn settings(family: Operator, text: &str, off: &[&'static str]) -> Vec<&'static str> {
    let options = Options {
        families: vec![family],
        filters: Filters { off: off.to_vec(), ..Filters::default() },
    };
    each(&file_with(text, &options), |mutant| match mutant.skip {
        Some(Skip::Filter { setting, .. }) => setting,
        _ => "",
    })
}

#[test]
fn each_filter_skips_its_code_until_it_is_turned_off() {
    let table = [
        ("skip-logging", "fn f() { info!(\"{}\", a == b); }"),
        ("skip-logging", "fn f() { tracing::other!(a == b); }"),
        ("skip-logging", "fn f() { log::other!(a == b); }"),
        ("skip-logging", "fn f() { eprintln!(\"{}\", a == b) }"),
        ("skip-logging", "fn f() { let c = dbg!(a == b); }"),
        ("skip-debug-assert", "fn f() { debug_assert_eq!(a == b, c); }"),
        ("skip-capacity-hints", "fn f() { Vec::with_capacity(g(a == b)) }"),
        ("skip-capacity-hints", "fn f() { let c = v.reserve(g(a == b)); }"),
        ("skip-debug-impls", "impl fmt::Debug for S { fn f() { a == b } }"),
        ("skip-generated", "\u{feff}// @generated\nfn f() { a == b }"),
        ("skip-generated", "/*\n * @generated\n */ fn f() { a == b }"),
    ];
    for (setting, text) in table {
        assert_eq!(settings(Operator::Comparison, text, &["other"]), [setting], "{text}");
        assert_eq!(settings(Operator::Comparison, text, &[setting]), [""], "{text}");
    }
}

#[test]
fn a_filter_covers_the_statement_or_condition_that_is_the_call() {
    let text = "fn f() { warn!(); v.reserve(1); v.shrink_to_fit(); with_capacity(1); println!(); g(); dbg!(a) }";
    let (log, hint) = ("skip-logging", "skip-capacity-hints");
    assert_eq!(settings(Operator::Deletion, text, &[]), [log, hint, hint, "", "", "", log]);
    assert_eq!(settings(Operator::Condition, "fn f() { if log_enabled!(a) {} }", &[]), [log; 2]);
}

#[test]
fn look_alikes_are_not_filtered() {
    for text in [
        "impl Display for Debug { fn f() { a == b } }",
        "fn f() { let c = g(a == b).reserve(1); }",
        "fn f() { std::println!(\"{}\", a == b); }",
        "fn f() { g(\"// @generated\", a == b) }",
        "use a;\n// @generated\nfn f() { a == b }",
    ] {
        assert_eq!(settings(Operator::Comparison, text, &[]), [""], "{text}");
    }
}

#[test]
fn a_skip_gives_its_reason() {
    let file = file_of(Operator::Deletion, "fn f() { info!(); }");
    let reason = file.mutants[0].skip.as_ref().unwrap().to_string();
    assert_eq!(reason, "logging (`skip-logging = false` tests it)");
    assert_eq!(Skip::Marker("slow".into()).to_string(), "marked `mutate: skip`: slow");
    assert_eq!(Skip::Attribute.to_string(), "marked `#[mutants::skip]`");
}

/// The original text of the mutants that no filter skips, once for each place.
fn tested(text: &str) -> Vec<String> {
    let file = file(text);
    assert!(!file.mutants.is_empty(), "{text}");
    let tested = file.mutants.iter().filter(|it| it.skip.is_none());
    let mut all = Vec::from_iter(tested.map(|it| original(&file, it).to_owned()));
    all.dedup();
    all
}

#[test]
fn a_branch_that_only_logs_is_skipped() {
    for code in [
        "if items.len() != 2 { eprintln!(); }",
        "if a > 1 { warn!() } else if !b { let n = a + 1; info!(\"{}\", n.describe()) } else {}",
        "if let Some(1..=9) = a.first() { if b { debug!(); } }",
        "match a + 1 { 1..=3 if b => info!(), 4 => { dbg!(a); } _ => () }",
        "for a in (0..n).rev() { trace!(); }",
        "items.iter().rev().for_each(|it| debug!());",
        "if v.capacity() > 2 * v.len() { v.shrink_to_fit(); }",
    ] {
        assert_eq!(tested(&in_function(code)), [""; 0], "{code}");
    }
    let text = "fn f() { if a { info!(); } }";
    assert_eq!(settings(Operator::Condition, text, &[]), ["skip-logging"; 2]);
    assert_eq!(settings(Operator::Condition, text, &["skip-logging"]), [""; 2]);
}

#[test]
fn what_else_such_a_branch_does_is_still_mutated() {
    let table: &[(&str, &[&str])] = &[
        ("if save(n + m).is_err() { warn!(); }", &["save(n + m).is_err()", "+"]),
        ("if !seen.insert(a) { warn!(); }", &["!seen.insert(a)"]),
        ("if a == b && save() { warn!(); }", &["a == b && save()", "==", "&&"]),
        ("if a { warn!(); } else if save() { info!(); }", &["a", "save()"]),
        ("if a { warn!(); } else { g() }", &["a"]),
        ("if a { g(); } else if b { warn!() }", &["a", "g();"]),
        ("if a { warn!(); return 1; }", &["a", "return 1;"]),
        ("if a { info!(\"{:?}\", v.pop()); }", &["a"]),
        ("if a { eprintln!(\"{}\", save()); }", &["a"]),
        ("if a { dbg!(save()); }", &["a"]),
        ("if a { dbg!(b) } else { dbg!(c) }", &["a"]),
        ("if a {}", &["a"]),
        ("while is_busy() { debug!(); }", &["is_busy()"]),
        ("for a in v.drain(..).rev() { debug!(); }", &[".rev()"]),
        ("match a { Low if b => warn!(), High => c, _ => {} }", &["High => c,"]),
        ("match a { Low if b => warn!(), other => c }", &["b"]),
        ("match a { Low => warn!(), _ => c }", &["Low => warn!(),"]),
    ];
    for (code, expected) in table {
        assert_eq!(tested(&in_function(code)), *expected, "{code}");
    }
}

#[test]
fn a_body_is_skipped_where_its_edit_only_drops_what_is_skipped() {
    let (log, hint) = ("skip-logging", "skip-capacity-hints");
    let table: &[(&str, &[&str])] = &[
        ("fn f() { self.a.shrink_to_fit(); for b in &mut self.b { b.reserve(1) } }", &[hint]),
        ("fn f() { info!(); if a { warn!() } }", &[log]),
        ("fn f() -> bool { info!(); true }", &[log, ""]),
        ("fn f() -> String { String::with_capacity(n) }", &[hint, ""]),
        ("fn f() { info!(); g(); }", &[""]),
        ("fn f() { stock.reserve(item, 2); }", &[""]),
        ("fn f() { if save() { info!(); } }", &[""]),
    ];
    for (text, expected) in table {
        assert_eq!(settings(Operator::Body, text, &[]), *expected, "{text}");
        assert!(settings(Operator::Body, text, &[log, hint]).concat().is_empty(), "{text}");
    }
}

#[test]
fn a_header_counts_if_it_says_that_a_tool_wrote_this_file() {
    let is_skipped = |header: &str| {
        settings(Operator::Comparison, &format!("{header}\nfn f() {{ a == b }}"), &[]) != [""]
    };
    for header in [
        "/* automatically generated by rust-bindgen 0.72.0 */",
        "// This file is @generated by prost-build.",
        "// This file is generated by rust-protobuf 3.4.0. Do not edit",
        "// Generated by the protocol buffer compiler.  DO NOT EDIT!",
        "// Copyright 2020\n//\n// MIT\n//\n//\n// Code generated by a tool; DO NOT EDIT.",
        "// DO NOT EDIT THIS FILE. IT WAS AUTOMATICALLY GENERATED BY:",
        "#![allow(\n    clippy::all\n)]\n//! Auto-generated.",
        "/*\n * WARNING: autogenerated file\n */",
        "// Tables of Unicode 15, do not edit by hand.",
    ] {
        assert!(is_skipped(header), "{header}");
    }
    for header in [
        "//! Wraps the types that are\n//! generated by bindgen.",
        "//! The code generated by bindgen is wrapped here.",
        "//! Auto-generated ids for users.",
        "//! Skips files that have `@generated` or \"do not edit\" in them.",
        "// Do not edit the table below without asking.",
        "/// Generated by the parser.",
        "use a;\n// Do not edit.",
    ] {
        assert!(!is_skipped(header), "{header}");
    }
}
