//! The page's lists of what is no mutant: the gate's other faults, the audit and the notes.

use serde::Serialize;

use crate::formats::wording;
use crate::{PseudoTested, Report, Unjudged};

/// A heading and its items.
pub(super) type List<'a> = (&'static str, Vec<Item<'a>>);

/// A sentence, and the place that it links to if the page holds that place.
#[derive(Default, Serialize)]
pub(super) struct Item<'a> {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    mutant: Option<&'a str>,
    /// A file and a line.
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<(&'a str, usize)>,
}

/// The lists that have items, in the order of the page, and how many of them go before the findings.
pub(super) fn of(report: &Report) -> (Vec<List<'_>>, usize) {
    let gate = &report.gate;
    let loosened = if gate.loosening_allowed { "Loosened, and allowed" } else { "Loosened" };
    let hollow = report.audit.iter().flat_map(|audit| &audit.hollow_tests).map(|test| Item {
        text: format!("`{}` {}: {}", test.name, wording::hollowness(test.label), test.reason),
        mutant: None,
        place: test.line.map(|line| (test.file.as_str(), line)),
    });
    let pseudo_tested = report.audit.iter().flat_map(|audit| &audit.pseudo_tested);
    let flaky = report.tests.iter().filter(|test| test.flaky).map(|test| test.name.to_string());
    let mut lists = vec![
        ("Changed, and judged by no mutant", places(&gate.unjudged)),
        (loosened, sentences(gate.loosened.clone())),
        ("Under a floor", sentences(gate.below_floor.clone())),
        ("Hollow tests", hollow.collect()),
        ("Pseudo-tested functions", pseudo_tested.map(function).collect()),
    ];
    lists.retain(|(_, items)| !items.is_empty());
    // The notes of an incomplete report say what it lacks.
    let urgent = if report.complete { lists.len() } else { usize::MAX };
    let rest = [
        ("Flaky tests, set aside", sentences(flaky)),
        ("Notes", sentences(wording::notes(report))),
        (wording::UNMUTATED, places(&report.unmutated)),
    ];
    lists.extend(rest.into_iter().filter(|(_, items)| !items.is_empty()));
    let urgent = urgent.min(lists.len());
    (lists, urgent)
}

fn sentences<'a>(texts: impl IntoIterator<Item = String>) -> Vec<Item<'a>> {
    texts.into_iter().map(|text| Item { text, ..Item::default() }).collect()
}

fn places(places: &[Unjudged]) -> Vec<Item<'_>> {
    let texts = wording::places(places).into_iter().zip(places);
    texts.map(|(text, at)| Item { text, mutant: None, place: Some((&at.file, at.line)) }).collect()
}

fn function(function: &PseudoTested) -> Item<'_> {
    let PseudoTested { name, file, line, mutants } = function;
    Item {
        text: format!("`{name}` at {file}:{line}"),
        mutant: mutants.first().map(String::as_str),
        place: Some((file, *line)),
    }
}
