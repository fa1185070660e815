//! Users' text stays text, and a damaged report renders all the same.

use cargo_mutate_report::{
    Format, Mutant, PackageReport, Report, View, diff, explain, patch, render,
};
use model::{Kill, Status, Suggestion, Test, TestName};
use proptest::prelude::*;

use crate::samples::{failing, fee, mutant, plain, rendered};

const HOSTILE: &str = "</script><!-- ``` | @name %0A,\n::error::x\r\x1b]0;t\x07\u{9b}\u{202e}";

/// A report with [`HOSTILE`] wherever a user can put text.
fn hostile() -> Report {
    let text = || HOSTILE.to_owned();
    let mut survivor = Mutant {
        file: text(),
        function: text(),
        description: text(),
        ..mutant(HOSTILE, HOSTILE, "@name", HOSTILE, Status::Survived)
    };
    survivor.verdict.reason = Some(text());
    survivor.verdict.output = Some(text());
    survivor.verdict.tests = vec![0];
    let mut report = failing(Report::new(vec![survivor], |_| text()), &[HOSTILE]);
    report.tests = vec![Test { name: TestName::parse(&text()), flaky: true }];
    let kills = vec![Kill { id: text(), today: text(), mutated: text() }];
    let after = Some(text());
    report.suggestions = vec![Suggestion {
        name: text(),
        file: text(),
        line: 1,
        after,
        code: text(),
        kills,
        new_module: Some(text()),
        indent: text(),
    }];
    report.packages = vec![PackageReport { name: text(), ..PackageReport::default() }; 2];
    report.notes = vec![text()];
    report.run.options.insert("test-args".to_owned(), vec![text()].into());
    report.gate.against = Some(text());
    report.gate.loosened = vec![text()];
    report.gate.caught_before.insert(text(), TestName::parse(&text()));
    report
}

#[test]
fn no_control_character_reaches_a_terminal() {
    let report = hostile();
    let survivor = &report.mutants[0];
    for text in [
        rendered(&report, Format::Text),
        rendered(&report, Format::Markdown),
        rendered(&report, Format::Github),
        explain(&report, survivor, &View::default()),
        diff(HOSTILE, survivor),
    ] {
        let text = plain(&text);
        assert!(text.contains("@name"));
        assert!(
            !text.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'),
            "{text:?}"
        );
    }
}

#[test]
fn the_text_format_issues_no_workflow_command() {
    let report = hostile();
    let explained = explain(&report, &report.mutants[0], &View::default());
    // A patch has to hold the source as it is.
    let (explained, _) = explained.split_once("Patch").unwrap();
    let text = plain(&(rendered(&report, Format::Text) + explained));
    assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
}

#[test]
fn an_annotation_is_one_command_with_its_own_properties() {
    let text = rendered(&hostile(), Format::Github);
    assert_eq!(text.lines().count(), 2, "a survivor and a loosening:\n{text}");
    let (properties, message) = text["::error ".len()..].split_once("::").unwrap();
    let keys: Vec<_> = properties.split(',').map(|pair| pair.split('=').next().unwrap()).collect();
    assert_eq!(keys, ["file", "line", "endLine", "col", "endColumn", "title"]);
    assert!(properties.contains("@name %250A%2C%0A%3A%3Aerror%3A%3Ax%0D"), "{properties}");
    assert!(message.contains("@name %250A,"), "{message}");
}

#[test]
fn the_page_has_the_same_tags_whatever_the_report_holds() {
    let tags = |report: &Report| rendered(report, Format::Html).matches('<').count();
    assert_eq!(tags(&hostile()), tags(&Report::default()));
}

proptest! {
    #[test]
    fn wrong_numbers_and_sources_cause_no_panic(
        numbers in prop::array::uniform5(prop_oneof![0..12usize, Just(usize::MAX)]),
        source in "[a🦀é\r\n\u{feff}`]{0,8}",
        original in "[a🦀\n]{0,1}",
        file in "src/fee\\.rs|elsewhere",
        enforced: bool,
    ) {
        let mut report = failing(fee(), &["b0"]);
        report.gate.enforced = enforced;
        report.files[0].source = source.clone();
        for mutant in &mut report.mutants {
            [mutant.start, mutant.end, mutant.line, mutant.column, _] = numbers;
            mutant.verdict.tests = vec![numbers[4]];
            mutant.original = original.clone();
            mutant.file = file.clone();
        }
        let view = View::default();
        for format in Format::ALL {
            prop_assert!(!render(&report, format, &view).is_empty());
        }
        let mutant = &report.mutants[0];
        prop_assert!(explain(&report, mutant, &view).contains(&mutant.id));
        let fits = source.get(mutant.start..mutant.end) == Some(&original);
        prop_assert_eq!(patch(&file, &source, mutant).is_empty(), !fits);
    }
}
