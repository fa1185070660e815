//! What became of the survivors that were asked for, as text and as JSON.

use std::collections::{BTreeSet, HashMap};

use anstyle::Style;
use model::Suggestion;
use report::{Mutant, Report, View, visible};
use resolve::{Answer, Panic};
use serde::Serialize;

use crate::output::count;

const TESTS_SHOWN: usize = 10;
const MISSES_SHOWN: usize = 5;

#[derive(Serialize)]
pub(super) struct Summary {
    format: u32,
    /// False if the search was stopped.
    complete: bool,
    /// The best finding's comes first.
    pub suggestions: Vec<Suggestion>,
    /// Ids.
    equivalent: Vec<String>,
    unresolved: Vec<Unresolved>,
    panics: Vec<Panic>,
    note: &'static str,
    #[serde(rename = "applied")]
    pub is_applied: bool,
    #[serde(skip)]
    asked: usize,
    #[serde(skip)]
    stop: Option<String>,
}

#[derive(Serialize)]
struct Unresolved {
    id: String,
    tried: String,
}

impl Summary {
    /// `stop` is why the search has ended early.
    pub fn of(report: &Report, asked: &[String], answer: &Answer, stop: Option<&str>) -> Summary {
        let ranks: HashMap<&String, usize> = asked.iter().zip(0..).collect();
        let rank =
            |test: &Suggestion| test.kills.iter().filter_map(|it| ranks.get(&it.id)).min().copied();
        let mut suggestions =
            Vec::from_iter(answer.suggestions.iter().filter(|it| rank(it).is_some()).cloned());
        suggestions.sort_by_key(rank);
        let proved = report
            .mutants
            .iter()
            .filter(|it| it.verdict.is_equivalent() && ranks.contains_key(&it.id));
        let equivalent = Vec::from_iter(proved.map(|it| it.id.clone()));
        let left = asked.iter().filter(|id| !answer.has_test_for(id) && !equivalent.contains(id));
        let tried = |id| {
            answer
                .misses
                .get(id)
                .map_or("the search was stopped first", |it: &String| it)
                .to_owned()
        };
        let kept = format!(
            " {} kept, for the next search to confirm.",
            count(answer.unconfirmed(), "input")
        );
        Summary {
            format: 1,
            complete: stop.is_none(),
            unresolved: left.map(|id| Unresolved { id: id.clone(), tried: tried(id) }).collect(),
            panics: answer.panics.clone(),
            note: "Each test pins today's behaviour. Check that its values are what you want.",
            is_applied: false,
            asked: asked.len(),
            stop: stop.map(|why| {
                format!(
                    " The search ended early: {why}.{}",
                    if answer.unconfirmed() > 0 { &kept } else { "" }
                )
            }),
            suggestions,
            equivalent,
        }
    }

    pub fn tally(&self) -> String {
        let (tests, killed) =
            (self.suggestions.len(), self.asked - self.equivalent.len() - self.unresolved.len());
        let mut text = match tests {
            _ if self.asked == 0 => "The last run has no such survivor.".into(),
            0 => format!("No test was found for {}.", count(self.asked, "survivor")),
            _ => format!(
                "{} {} {killed} of {}.",
                count(tests, "test"),
                if tests == 1 { "kills" } else { "kill" },
                count(self.asked, "survivor")
            ),
        };
        if !self.equivalent.is_empty() {
            text += &format!(" Proved equivalent, and in need of none: {}.", self.equivalent.len());
        }
        text + self.stop.as_deref().unwrap_or("")
    }

    pub fn text(&self, report: &Report, view: &View) -> String {
        let mutants: HashMap<&str, &Mutant> =
            report.mutants.iter().map(|it| (&*it.id, it)).collect();
        let (prefix, bold) = (&view.path_prefix, Style::new().bold());
        let shown = |most| if view.all { usize::MAX } else { most };
        let mut parts = Vec::from_iter(
            self.suggestions
                .iter()
                .take(shown(TESTS_SHOWN))
                .map(|it| report::suggested_test(it, &mutants, view)),
        );
        let of_id = |id: &str, what: &str| {
            let place = mutants
                .get(id)
                .map(|it| format!("{prefix}{}:{}: {}", it.file, it.line, it.description));
            format!("{} [{id}]\n  = {}\n", visible(&place.unwrap_or_default()), visible(what))
        };
        let proved = self
            .equivalent
            .iter()
            .take(shown(0))
            .map(|id| of_id(id, "proved equivalent: no test can kill it"));
        let missed = self
            .unresolved
            .iter()
            .take(shown(MISSES_SHOWN))
            .map(|it| of_id(&it.id, &format!("no test: {}", it.tried)));
        parts.extend(Some(String::from_iter(proved.chain(missed))).filter(|it| !it.is_empty()));
        for Panic { file, line, message, code } in &self.panics {
            let code = String::from_iter(code.lines().map(|it| format!("  | {}\n", visible(it))));
            parts.push(format!(
                "{bold}Possible bug{bold:#}: {prefix}{}:{line} panics with no mutant: {}\n{code}",
                visible(file),
                visible(message)
            ));
        }
        let mut end = format!("{bold}{}{bold:#}\n", self.tally());
        if self.suggestions.len() > shown(TESTS_SHOWN)
            || self.unresolved.len() > shown(MISSES_SHOWN)
        {
            end += "`--all` shows every test, and what was tried for each survivor that is left.\n";
        }
        let files = BTreeSet::from_iter(self.suggestions.iter().map(|it| &it.file));
        match (files.len(), self.is_applied) {
            (0, _) => {}
            (files, true) => end += &format!("Added to {}. {}\n", count(files, "file"), self.note),
            (_, false) => {
                end += "The same command with `--apply` adds the tests, and with `--patch` prints them as a patch.\n"
            }
        }
        parts.push(end);
        parts.join("\n")
    }
}
