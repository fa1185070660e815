//! Files that users keep. Those in `frozen` were written by earlier builds, and are never edited.
//! A folder there is named after its commit, and holds what that stored for `fixtures/upgrade`.

use cargo_mutate_report::{Baseline, Previous, ReadError, Report};
use model::Status;
use serde_json::{Value, json};

const BASELINE: &str = include_str!("frozen/baseline-1.json");
const REPORT: &str = include_str!("frozen/report-1.json");
const FIRST: [&str; 2] =
    [include_str!("frozen/5b9e2d1/baseline.json"), include_str!("frozen/5b9e2d1/report.json")];
const SECOND: [&str; 2] =
    [include_str!("frozen/3a89141/baseline.json"), include_str!("frozen/3a89141/report.json")];

#[test]
fn a_format_1_baseline_opens_with_its_reasons() {
    let baseline = Baseline::parse(BASELINE).unwrap();
    let [survivor] = &baseline.survivors()[..] else { panic!("{baseline:?}") };
    assert_eq!((&*survivor.file, &*survivor.function), ("src/lib.rs", "is_taxed"));
    assert_eq!(survivor.accepted.as_deref(), Some("the law is unclear"));
    assert_eq!(Baseline::parse(&baseline.render()).unwrap(), baseline);
}

#[test]
fn a_format_1_report_opens_and_passes_against_its_baseline() {
    let mut report = Report::parse(REPORT).unwrap();
    assert_eq!(report.summary.score, Some(75.0));
    assert_eq!(report.summary.counts.of(Status::Killed), 3);
    for previous in [BASELINE, REPORT] {
        report.gate.new = vec!["stale".to_owned()];
        report.gate = crate::samples::gate_against(Previous::parse(previous).unwrap(), &report);
        assert!(report.gate.new.is_empty());
    }
}

#[test]
fn a_byte_order_mark_crlf_and_a_field_from_the_future_are_no_damage() {
    let text = BASELINE.replace('\n', "\r\n").replace("\"id\"", "\"later\":1,\"id\"");
    let read = Baseline::parse(&format!("\u{feff}{text}")).unwrap();
    assert_eq!(read, Baseline::parse(BASELINE).unwrap());
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    for text in [BASELINE, REPORT] {
        let newer = text.replace("\"format\": 1", "\"format\": 2");
        assert!(matches!(Previous::parse(&newer), Err(ReadError::Newer(2))));
        let conflicted = text.replacen('\n', "\n<<<<<<< HEAD\n", 1);
        assert!(matches!(Previous::parse(&conflicted), Err(ReadError::Conflicted)));
        assert!(matches!(Previous::parse(&text[..text.len() / 2]), Err(ReadError::Damaged(_))));
    }
}

#[test]
fn a_baseline_that_needs_no_upgrade_is_written_back_as_it_was() {
    assert_eq!(Baseline::parse(SECOND[0]).unwrap().render(), SECOND[0]);
}

/// Whether `whole` has every field of `part`, with the same value.
fn holds(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(key, value)| holds(&whole[key], value)),
        Value::Array(items) => items.iter().enumerate().all(|(at, item)| holds(&whole[at], item)),
        _ => whole == part,
    }
}

#[test]
fn the_files_of_earlier_releases_lose_nothing_but_retired_settings() {
    for [baseline, report] in [FIRST, SECOND] {
        let written = Baseline::parse(baseline).unwrap().render();
        let [written, stored] = [&written, baseline].map(|it| serde_json::from_str(it).unwrap());
        assert!(holds(&written, &stored), "{written:#}");

        let mut stored: Value = serde_json::from_str(report).unwrap();
        stored["run"]["options"].as_object_mut().unwrap().remove("macros").unwrap();
        let written = json!(Report::parse(report).unwrap());
        assert!(holds(&written, &stored), "{written:#}");
        assert_eq!(written["run"]["options"], stored["run"]["options"]);
    }
}

#[test]
fn the_first_release_excuses_the_survivors_in_macros_which_it_could_not_mutate() {
    let now = Report::parse(SECOND[1]).unwrap();
    for previous in FIRST {
        let gate = crate::samples::gate_against(Previous::parse(previous).unwrap(), &now);
        assert_eq!((gate.passed, gate.unbaselined.len()), (true, 3));
    }
}

#[test]
fn a_report_of_the_first_release_gains_statements_and_step_limits() {
    let mutants = Report::parse(FIRST[1]).unwrap().mutants;
    for mutant in &mutants {
        assert_eq!(mutant.verdict.over_budget, mutant.verdict.status == Status::Timeout);
        for other in &mutants {
            assert_eq!(mutant.statement == other.statement, mutant.line == other.line);
        }
    }
}

#[test]
fn mutants_that_were_stored_with_no_fingerprint_are_not_alike() {
    let with_id = |id: &str| {
        let mut stored: Value = serde_json::from_str(REPORT).unwrap();
        for mutant in stored["mutants"].as_array_mut().unwrap() {
            let fields = mutant.as_object_mut().unwrap();
            fields["id"] = format!("{id}{}", fields["id"]).into();
            fields.remove("fingerprint");
        }
        Report::parse(&stored.to_string()).unwrap()
    };
    let gate = crate::samples::gate_against(Previous::from(&with_id("a")), &with_id("b"));
    assert_eq!(gate.new.len(), 1);
}

#[test]
fn a_survivor_that_was_stored_with_no_names_can_move_but_call_nothing_else() {
    for stored in [FIRST, SECOND].concat() {
        let new_after = |old_edit: &str, edit: &str, function: &str| {
            let mut now = Report::parse(SECOND[1]).unwrap();
            let mutant = now.mutants.iter_mut().find(|it| it.id == "f1415edb420e").unwrap();
            (mutant.id, mutant.shape) = ("another".to_owned(), "another".to_owned());
            (mutant.function, mutant.names) = (function.to_owned(), Some(model::Names::default()));
            mutant.description = mutant.description.replace("net < limit", edit);
            let previous =
                Previous::parse(&stored.replace("net < limit`", &format!("{old_edit}`")));
            crate::samples::gate_against(previous.unwrap(), &now).new.len()
        };
        assert_eq!(new_after("a.floor()<b", "a.floor() < b", "moved"), 0);
        assert_eq!(new_after("a.floor() < b", "a.sqrt() < b", "is_taxed"), 1);
        assert_eq!(new_after("a…", "a…", "moved"), 0);
        assert_eq!(new_after("a…", "a…", "is_taxed"), 1);
    }
}

#[test]
fn an_unknown_operator_is_named_and_an_unknown_phase_is_no_obstacle() {
    for text in SECOND {
        let later = text.replace("\"literal\"", "\"swap\"");
        let error = Previous::parse(&later).unwrap_err();
        assert!(matches!(&error, ReadError::UnknownOperator(name) if name == "swap"), "{error}");
    }
    let later = Report::parse(&SECOND[1].replace("\"record\"", "\"prove\"")).unwrap();
    assert_eq!(later.mutants, Report::parse(SECOND[1]).unwrap().mutants);
}

#[test]
fn json_of_the_wrong_form_is_damage() {
    for text in [
        "[]",
        "{}",
        r#"{"format": 1}"#,
        r#"{"format": 1, "survivors": {}}"#,
        r#"{"format": 1, "operators": [1], "survivors": {"a": {"f": [1, []]}}}"#,
        r#"{"format": 1, "mutants": [1, [], {}], "run": 1}"#,
    ] {
        assert!(matches!(Previous::parse(text), Err(ReadError::Damaged(_))), "{text}");
    }
}

#[test]
fn earlier_releases_excuse_the_unbraced_deletions_which_they_did_not_make() {
    let mut now = Report::parse(SECOND[1]).unwrap();
    now.mutants.push(cargo_mutate_report::Mutant {
        marks: model::Marks { is_unbraced: true, ..Default::default() },
        ..crate::samples::mutant("a/f/x", Status::Survived)
    });
    for previous in SECOND {
        let mut previous = Previous::parse(previous).unwrap();
        assert_eq!(crate::samples::gate_against(previous.clone(), &now).unbaselined, ["a/f/x"]);
        previous.kinds.unbraced = true;
        assert_eq!(crate::samples::gate_against(previous, &now).new, ["a/f/x"]);
    }
}

#[test]
fn earlier_releases_excuse_the_errors_and_texts_which_they_did_not_mutate() {
    let mut now = Report::parse(SECOND[1]).unwrap();
    let [mut error, mut text] =
        ["a/f/x", "a/f/y"].map(|id| crate::samples::mutant(id, Status::Survived));
    error.operator = model::Operator::Error;
    (text.operator, text.marks.is_text) = (model::Operator::Literal, true);
    now.mutants.extend([error, text]);
    now.run.kinds = cargo_mutate_report::MutantKinds::of(model::Operator::ALL);
    for previous in SECOND {
        let gate = crate::samples::gate_against(Previous::parse(previous).unwrap(), &now);
        assert_eq!((gate.passed, gate.unbaselined), (true, vec!["a/f/x".into(), "a/f/y".into()]));
    }
    let next = Baseline::parse(SECOND[0]).unwrap().tighten(&now, true, |_| false, None);
    let stored = Baseline::parse(&next.baseline.render()).unwrap();
    assert!(next.gained.is_empty() && stored.kinds.texts && stored == next.baseline);
}
