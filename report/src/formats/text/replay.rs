//! The answer to `--id`: whether each mutant is dead, and which test killed it.

use super::explain::write_verdict;
use super::page::{GOOD, Page, STRONG, WARN};
use crate::formats::View;
use crate::formats::wording::{self, visible};
use crate::{Mutant, Report};

pub(super) fn render(report: &Report, view: &View) -> String {
    let mut page = Page::new(view);
    report.mutants.iter().for_each(|mutant| write_verdict(&mut page, report, mutant));
    wording::notes(report).iter().for_each(|note| page.labelled(STRONG, "note", note));
    write_answers(&mut page, report);
    if let Some(alive) = report.mutants.iter().find(|it| it.verdict.status.is_survivor()) {
        let check =
            format!("cargo mutate check --id {}{}", alive.id, wording::replay_options(report));
        page.labelled(STRONG, "help", &format!("for a script, `{check}` fails while it lives"));
    }
    page.finish()
}

pub(super) fn write_answers(page: &mut Page, report: &Report) {
    for mutant in &report.mutants {
        let is_settled = mutant.verdict.status.is_detected() || mutant.verdict.is_equivalent();
        let style = if is_settled { GOOD } else { WARN };
        page.line(format_args!("{style}{}{style:#}", visible(&answer(mutant))));
    }
}

fn answer(mutant: &Mutant) -> String {
    let Mutant { id, verdict, .. } = mutant;
    match (verdict.status, &verdict.killed_by) {
        _ if mutant.verdict.is_equivalent() => {
            format!("Equivalent: it is proved that no test can kill {id}, so it needs none.")
        }
        (status, Some(test)) if status.is_detected() => format!("Killed: `{test}` catches {id}."),
        (status, None) if status.is_detected() => format!("Killed: {id} is caught."),
        (status, _) if status.is_survivor() => format!("Still alive: no test catches {id}."),
        (status, _) => format!("No answer: {id} is {}.", status.name().replace('_', " ")),
    }
}
