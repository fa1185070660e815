//! Which survivors make one finding, and in which order findings come.

use cargo_mutate_report::{Branch, Mutant, Report};
use model::{Cause, Status};

use crate::samples::{failing, fee, mutant, text};

fn noted(mut report: Report) -> Report {
    report.note_findings();
    report
}

/// The ids in each finding, the best first.
fn groups(report: Report) -> Vec<String> {
    noted(report).findings.iter().map(|it| it.mutants.join(" ")).collect()
}

fn of(source: &str, mutants: impl Into<Vec<Mutant>>) -> Report {
    Report::new(mutants.into(), |_| source.to_owned())
}

/// The survivor that replaces `word`, and has it as its id.
fn survivor(source: &str, word: &str, cause: Cause) -> Mutant {
    let status = if cause == Cause::BranchUnreached { Status::Unreached } else { Status::Survived };
    let mut mutant = mutant(word, source, word, "x", status);
    mutant.verdict.cause = Some(cause);
    mutant
}

fn with(operator: &str, replacement: &str, mutant: Mutant) -> Mutant {
    Mutant { operator: operator.parse().unwrap(), replacement: replacement.to_owned(), ..mutant }
}

#[test]
fn each_survivor_names_its_finding_and_nothing_else_changes() {
    let report = noted(fee());
    let named = Vec::from_iter(report.mutants.iter().map(|it| (&*it.id, it.finding)));
    assert_eq!(
        named,
        [("k0", None), ("b0", Some(0)), ("u0", Some(1)), ("u1", Some(1)), ("u2", Some(1))]
    );
    assert_eq!((&report.summary, &report.gate), (&fee().summary, &fee().gate));
}

#[test]
fn a_statement_is_one_finding_on_however_many_lines() {
    let source = "one\ntwo three\n";
    let mutants = [("one", 0), ("two", 0), ("three", 8)].map(|(word, statement)| Mutant {
        statement,
        ..survivor(source, word, Cause::MissingInput)
    });
    assert_eq!(groups(of(source, mutants)), ["one two", "three"]);
}

#[test]
fn a_branch_that_no_test_needs_goes_with_its_condition() {
    let source = "if stale {\nthen\n} else {\notherwise\n}";
    let condition = with("condition", "false", survivor(source, "stale", Cause::MissingInput));
    let within = |word, taken_if, cause| Mutant {
        branch: Some(Branch { condition: 3, taken_if }),
        ..survivor(source, word, cause)
    };
    let mutants = [
        Mutant { statement: 3, ..condition },
        within("then", true, Cause::BranchUnreached),
        within("otherwise", false, Cause::MissingAssertion),
    ];
    assert_eq!(groups(of(source, mutants)), ["stale then", "otherwise"]);
}

#[test]
fn a_reached_mutant_parts_two_unreached_branches() {
    let source = "one\ntwo\nthree\nfour\n";
    let mut mutants =
        ["one", "two", "three", "four"].map(|word| survivor(source, word, Cause::BranchUnreached));
    mutants[2].verdict.status = Status::Killed;
    assert_eq!(groups(of(source, mutants)), ["one two", "four"]);
}

#[test]
fn a_function_that_no_test_checks_is_one_finding() {
    let source = "{\none\ntwo\n}";
    let found = |body, status| {
        let body = with("body", body, mutant("body", source, source, "", Status::Survived));
        let one = mutant("one", source, "one", "x", Status::Survived);
        groups(of(source, [body, one, mutant("two", source, "two", "x", status)]))
    };
    assert_eq!(found("{ 0 }", Status::Survived), ["body one two"]);
    assert_eq!(found("{ 0 }", Status::Killed), ["body", "one"]);
    assert_eq!(found("{}", Status::Killed), ["body one"]);
}

#[test]
fn new_then_changed_then_the_surest_come_first_and_noise_last() {
    let source = "same\nrebuilt\nvalue\nunreached\n";
    let mut report = of(
        source,
        [
            ("same", Cause::SameValue),
            ("rebuilt", Cause::Unmeasured),
            ("value", Cause::MissingInput),
            ("unreached", Cause::BranchUnreached),
        ]
        .map(|(word, cause)| survivor(source, word, cause)),
    );
    assert_eq!(groups(report.clone()), ["unreached", "value", "rebuilt", "same"]);
    report.gate.changed = vec!["rebuilt".to_owned()];
    assert_eq!(groups(report.clone()), ["rebuilt", "unreached", "value", "same"]);
    assert_eq!(groups(failing(report, &["same"])), ["same", "rebuilt", "unreached", "value"]);
}

#[test]
fn noise_is_told_from_its_surroundings() {
    let noise = |source: &str, mutant| noted(of(source, [mutant])).findings.remove(0).noise;
    let edit = |source, word, operator, replacement| {
        with(operator, replacement, survivor(source, word, Cause::MissingInput))
    };
    let bits = "0x80 | (c & 0x3f)";
    assert!(noise(bits, edit(bits, "|", "bitwise", "^")).unwrap().contains("no bit in common"));
    assert_eq!(noise(bits, edit(bits, "|", "bitwise", "&")), None);
    let alloc = "if null {\n    handle_alloc_error(layout);\n}";
    assert!(noise(alloc, edit(alloc, "null", "condition", "false")).unwrap().contains("cannot"));
    assert_eq!(noise(alloc, edit(alloc, "null", "condition", "true")), None);
    let function = "<Id as Hash>::hash".to_owned();
    let hash = Mutant { function, ..edit("feed", "feed", "deletion", "") };
    assert!(noise("feed", hash).unwrap().contains("weaker hash"));
}

#[test]
fn noise_is_named() {
    let noise = |source: &str, word, operator| {
        let mutant = with(operator, "false", survivor(source, word, Cause::MissingAssertion));
        let description = format!("replace `{word}`");
        let report = of(source, [Mutant { statement: 0, description, ..mutant }]);
        let noise = noted(report.clone()).findings.remove(0).noise;
        assert_eq!(text(&report).contains("likely noise"), noise.is_some());
        noise.unwrap_or_default()
    };
    for (source, word, operator, kind) in [
        ("panic!(\"{}\", f(a) + 1)", "+", "arithmetic", "wording"),
        ("backoff *= 2;", "backoff *= 2;", "deletion", "a wait or a size"),
        ("if none {\n// Quick.\nreturn 0; }", "none", "condition", "early exit"),
        ("items.shrink_to_fit();", "items.shrink_to_fit();", "deletion", "a wait or a size"),
        ("drop(guard);", "drop(guard);", "deletion", "releases"),
    ] {
        assert!(noise(source, word, operator).contains(kind), "{source}");
    }
    assert_eq!(noise("a.expect(\"some\") + 1", "+", "arithmetic"), "");
    assert_eq!(noise("if none { return Err(Empty); }", "none", "condition"), "");
}
