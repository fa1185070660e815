//! Reports to render.

use cargo_mutate_report::{
    Audit, Format, HollowTest, Hollowness, Mutant, PseudoTested, Report, View, render,
};
use model::{Cause, Kill, Operator, Status, Suggestion, Test, TestName, Verdict};

pub const FEE: &str = "\
pub fn is_free(total: u32) -> bool {
    total > 100
}

pub fn refund(total: u32, days: u32) -> u32 {
    let fee = total / 10;
    total - fee * days
}
";

/// The mutant that replaces the first `original` in `source`. Its line and column are counted here.
pub fn mutant(id: &str, source: &str, original: &str, replacement: &str, status: Status) -> Mutant {
    let start = source.find(original).expect("the sample holds the original");
    let before = source[..start].trim_start_matches('\u{feff}');
    Mutant {
        id: id.to_owned(),
        file: "src/fee.rs".to_owned(),
        function: "fee::is_free".to_owned(),
        operator: Operator::Comparison,
        line: before.matches('\n').count() + 1,
        column: before.rsplit('\n').next().unwrap().chars().count() + 1,
        start,
        statement: source[..start].rfind('\n').map_or(0, |end| end + 1),
        end: start + original.len(),
        original: original.to_owned(),
        replacement: replacement.to_owned(),
        verdict: Verdict { status, ..Verdict::default() },
        ..Mutant::default()
    }
}

/// One mutant killed, one survived, and three in a function that no test runs.
pub fn fee() -> Report {
    let mut boundary = mutant("b0", FEE, "> 100", ">= 100", Status::Survived);
    boundary.verdict.reason = Some("2 tests reach this, none with `total == 100`".to_owned());
    boundary.verdict.cause = Some(Cause::MissingInput);
    boundary.verdict.tests = vec![1, 0];
    let mut killed = mutant("k0", FEE, "> 100", "<= 100", Status::Killed);
    killed.verdict.killed_by = Some(TestName::parse("tests/fee.rs: small"));
    killed.verdict.tests = vec![0, 1];
    killed.verdict.output = Some("assertion failed: !is_free(1)".to_owned());
    let unreached = [("u0", "/", "*"), ("u1", "- fee", "+ fee"), ("u2", "*", "+")].map(
        |(id, original, replacement)| {
            let mut mutant = mutant(id, FEE, original, replacement, Status::Unreached);
            mutant.function = "fee::refund".to_owned();
            mutant.operator = Operator::Arithmetic;
            mutant.verdict.cause = Some(Cause::FunctionUnreached);
            mutant
        },
    );
    let mutants = [boundary, killed].into_iter().chain(unreached).collect();
    let tests = ["tests/fee.rs: small", "tests/fee.rs: large"]
        .map(|name| Test { name: TestName::parse(name), flaky: false });
    Report { tests: tests.into(), ..Report::new(mutants, |_| FEE.to_owned()) }
}

/// `count` survivors that do not fold, a hundred to a file.
pub fn many(count: usize) -> Report {
    let source: String = (0..100).map(|line| format!("f({line}_000);\n")).collect();
    let survivor = |n: usize| Mutant {
        file: format!("src/part{:04}.rs", n / 100),
        ..mutant(
            &format!("m{n:05}"),
            &source,
            &format!("f({}_000);", n % 100),
            "",
            Status::Survived,
        )
    };
    Report::new((0..count).map(survivor).collect(), |_| source.clone())
}

/// A test of the boundary in [`fee`], which is said to kill these.
pub fn suggestion(ids: &[&str]) -> Suggestion {
    let kill =
        |id: &&str| Kill { id: id.to_string(), today: "false".into(), mutated: "true".into() };
    Suggestion {
        name: "at_100".to_owned(),
        file: "tests/fee.rs".to_owned(),
        line: 9,
        after: Some("large".to_owned()),
        code: "#[test]\nfn at_100() {\n    assert!(!is_free(100));\n}\n".to_owned(),
        kills: ids.iter().map(kill).collect(),
        ..Suggestion::default()
    }
}

/// The report as a `check` that failed on the survivors `new`.
pub fn failing(mut report: Report, new: &[impl ToString]) -> Report {
    report.gate.enforced = true;
    report.gate.against = Some("the baseline".to_owned());
    report.gate.new = new.iter().map(ToString::to_string).collect();
    report
}

pub fn passing(report: Report) -> Report {
    let mut report = failing(report, &[""; 0]);
    report.gate.passed = true;
    report
}

/// A hollow test for each label, and some pseudo-tested functions.
pub fn audited(labels: &[Hollowness], functions: usize) -> Report {
    let test = |(at, label): (usize, &Hollowness)| HollowTest {
        name: format!("smoke{at}"),
        file: "tests/fee.rs".to_owned(),
        line: if at == 0 { Some(7) } else { None },
        label: *label,
        reason: "it ran 4 mutants".to_owned(),
    };
    let function = |at| PseudoTested {
        name: format!("log{at}"),
        file: "src/fee.rs".to_owned(),
        line: 9,
        mutants: vec!["p0".to_owned(), "p1".to_owned()],
    };
    let hollow_tests = labels.iter().enumerate().map(test).collect();
    let audit = Audit { hollow_tests, pseudo_tested: (0..functions).map(function).collect() };
    Report { audit: Some(audit), ..fee() }
}

pub fn ids(report: &Report) -> Vec<String> {
    report.mutants.iter().map(|mutant| mutant.id.clone()).collect()
}

pub fn rendered(report: &Report, format: Format) -> String {
    render(report, format, &View::default())
}

pub fn text(report: &Report) -> String {
    plain(&rendered(report, Format::Text))
}

/// A survivor for each word of `source`, with that word as its id.
pub fn surviving_words(source: &str) -> Report {
    let survivor = |word| mutant(word, source, word, "x", Status::Survived);
    Report::new(source.split_whitespace().map(survivor).collect(), |_| source.to_owned())
}

pub fn by_id<'a>(report: &'a mut Report, id: &str) -> &'a mut Mutant {
    report.mutants.iter_mut().find(|mutant| mutant.id == id).expect("the sample has it")
}

/// `styled` without its colours. Any other escape sequence stays.
pub fn plain(styled: &str) -> String {
    regex::Regex::new("\x1b\\[[0-9;]*m").unwrap().replace_all(styled, "").into_owned()
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let at = rest.find(part).unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}"));
        rest = &rest[at + part.len()..];
    }
}

pub fn below_root(mut report: Report) -> Report {
    report.run.prefix = "my shop/".to_owned();
    report
}
