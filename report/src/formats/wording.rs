//! The sentences that several formats share, and making users' text safe to show.

use std::borrow::Cow;
use std::cmp::Reverse;

use model::{Status, TestName};
use serde_json::Value;
use shell_words::quote;

use crate::findings::{Finding, Kind, owner};
use crate::{FileReport, Hollowness, Mutant, PackageReport, Report, Shard, Unjudged};

/// What a report amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Failed,
    Incomplete,
    Passed,
    /// Passed, though some of the changed code was not judged.
    PassedInPart,
    /// A complete run with no gate.
    Advisory,
}

impl Outcome {
    pub fn of(report: &Report) -> Outcome {
        match (report.gate.enforced, report.gate.passed, report.complete) {
            (true, false, _) => Outcome::Failed,
            (_, _, false) => Outcome::Incomplete,
            (true, true, true) if !report.gate.unjudged.is_empty() => Outcome::PassedInPart,
            (true, true, true) => Outcome::Passed,
            (false, _, true) => Outcome::Advisory,
        }
    }
}

/// The verdict in a few words, none of them the user's.
pub(super) fn headline(report: &Report) -> String {
    let gate = &report.gate;
    match Outcome::of(report) {
        Outcome::Failed => {
            let loosened = if gate.loosening_allowed { 0 } else { gate.loosened.len() };
            let unjudged = if gate.fails_on_unjudged { gate.unjudged.len() } else { 0 };
            let faults = [
                (gate.new.len(), count(gate.new.len(), "new survivor")),
                (loosened, format!("loosened in {}", count(loosened, "place"))),
                (unjudged, format!("{} unjudged", count(unjudged, "place"))),
                (gate.below_floor.len(), count(gate.below_floor.len(), "floor") + " missed"),
            ];
            let faults: Vec<_> = faults.into_iter().filter(|f| f.0 > 0).map(|f| f.1).collect();
            if faults.is_empty() {
                return "Gate failed".to_owned();
            }
            format!("Gate failed: {}", faults.join(", "))
        }
        Outcome::Incomplete => "No full answer: the run is incomplete".to_owned(),
        Outcome::PassedInPart => {
            format!(
                "No new survivors, but changed code is unjudged in {}",
                count(gate.unjudged.len(), "place")
            )
        }
        _ if report.mutants.is_empty() && gate.enforced => "Gate passed: nothing to mutate".into(),
        Outcome::Passed => "Gate passed: no new survivors".to_owned(),
        Outcome::Advisory => match (&report.audit, report.summary.counts.missed()) {
            (Some(audit), missed) => format!(
                "{}, {}, {}",
                count(audit.hollow_tests.len(), "hollow test"),
                count(audit.pseudo_tested.len(), "pseudo-tested function"),
                count(missed, "survivor"),
            ),
            _ if report.mutants.is_empty() => "Nothing to mutate".to_owned(),
            _ if report.summary.score.is_none() => "No mutant could be scored".to_owned(),
            (None, 0) => "No survivors".to_owned(),
            (None, missed) => count(missed, "survivor"),
        },
    }
}

/// "Score 75.0% (+5.0): 3 of 4 mutants detected; not scored: 1 unviable."
pub(super) fn score_sentence(report: &Report) -> Option<String> {
    let counts = &report.summary.counts;
    let proved = report.mutants.iter().filter(|it| it.verdict.is_equivalent()).count();
    let of_status = |status: Status| {
        let words = format!("{} {}", counts.of(status), status.name().replace('_', " "));
        match status {
            Status::Skipped if proved > 0 => format!("{words} ({proved} proved equivalent)"),
            _ => words,
        }
    };
    let unscored =
        [Status::Unviable, Status::NotCompiled, Status::Skipped, Status::Flaky, Status::Pending]
            .into_iter()
            .filter(|&status| counts.of(status) > 0)
            .map(of_status)
            .collect::<Vec<_>>()
            .join(", ");
    let mut sentences = Vec::new();
    if let Some(score) = report.summary.score {
        let mut figure = percent(Some(score));
        if report.run.sampled
            && let Some(points) = report.summary.margin()
        {
            figure += &format!(" ± {points:.1} from a sample");
        }
        if let Some(change) = change(Some(score), report.gate.previous_score) {
            figure += &format!(" ({change})");
        }
        let scored = count(counts.detected().saturating_add(counts.missed()), "mutant");
        sentences.push(format!("Score {figure}: {} of {scored} detected.", counts.detected()));
    }
    sentences.extend(unmutated_sentence(report));
    if !unscored.is_empty() {
        sentences.push(format!("Not scored: {unscored}."));
    }
    sentences.into_iter().reduce(|first, second| format!("{first} {second}"))
}

/// The share of the logic that the score leaves out.
pub(super) fn unmutated_sentence(report: &Report) -> Option<String> {
    let share = percent(Some(report.unmutated_share()?.max(0.1)));
    let (lines, all) = (report.unmutated_lines(), report.logic_lines);
    Some(format!("Unmutated: {share} of the logic ({lines} of {}).", count(all.max(lines), "line")))
}

pub(super) const UNMUTATED: &str = "Logic that could not be mutated";

/// How the run stands to the previous state, where there is anything to say.
pub(super) fn comparison(report: &Report) -> Option<String> {
    let gate = &report.gate;
    let Some(against) = &gate.against else {
        if gate.enforced && !gate.new.is_empty() {
            return Some("There is no previous state, so every survivor is new.".to_owned());
        }
        return None;
    };
    let mut sentence =
        format!("Compared with {against}: {} new, {} fixed", gate.new.len(), gate.fixed.len());
    if !gate.inherited.is_empty() {
        sentence += &format!(", {} inherited from the merge base", gate.inherited.len());
    }
    if !gate.unbaselined.is_empty() {
        sentence += &format!(", {} of a kind newer than the baseline", gate.unbaselined.len());
    }
    Some(sentence + ".")
}

/// The report's notes, after what a reader must know to weigh the figures.
pub(super) fn notes(report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    if !report.complete {
        notes.push(match report.summary.counts.of(Status::Pending) {
            0 => "this report is incomplete: part of the scope was not judged".to_owned(),
            n => format!("this report is incomplete: {} not judged", count(n, "mutant")),
        });
    }
    if let Some(Shard { index, count }) = report.run.shard {
        notes.push(format!("this is shard {index}/{count}; `cargo mutate merge` joins them"));
    }
    notes.extend(report.notes.iter().cloned());
    notes
}

/// Each place as a line of text.
pub(super) fn places(places: &[Unjudged]) -> Vec<String> {
    let line = |Unjudged { file, line, end_line, reason }: &Unjudged| match line == end_line {
        true => format!("{file}:{line}: {reason}"),
        false => format!("{file}:{line}-{end_line}: {reason}"),
    };
    places.iter().map(line).collect()
}

/// What to do about a failed gate. `id` stands for a new survivor.
pub(super) fn next_steps(report: &Report, id: Option<&str>) -> Vec<String> {
    let gate = &report.gate;
    let mut steps = Vec::new();
    if let Some(id) = id {
        steps.extend([
            format!("search for a test that kills it: `cargo mutate suggest {id}`"),
            format!("write a test that fails with the edit, and try it: `{}`", replay(report, id)),
            format!("see the tests that reach it, and a patch: `cargo mutate explain {id}`"),
            "if no test can tell the difference, add `// mutate: skip REASON` or run \
             `cargo mutate baseline --accept REASON`; a reviewer lets either through with \
             `--allow-loosening`"
                .to_owned(),
        ]);
    }
    if !gate.loosened.is_empty() && !gate.loosening_allowed {
        steps.push(
            "undo what was loosened, or have a reviewer let it through with `--allow-loosening`"
                .to_owned(),
        );
    }
    if gate.fails_on_unjudged && !gate.unjudged.is_empty() {
        steps.push(
            "run the check in a build that has the unjudged code, or have a reviewer let it through \
             with `--unjudged report`"
                .to_owned(),
        );
    }
    if !gate.below_floor.is_empty() {
        steps.push("to raise a score, test the survivors that `cargo mutate` lists".to_owned());
    }
    steps
}

/// A finding in one line.
pub(super) fn title(finding: &Finding) -> String {
    let lead = finding.lead;
    let mutants = count(finding.len(), "mutant");
    match finding.kind {
        Kind::UnreachedFunction => format!("no test runs `{}` ({mutants})", lead.function),
        Kind::UnreachedType | Kind::UnreachedFile => {
            let (noun, whole) = match (finding.kind, owner(&lead.function)) {
                (Kind::UnreachedType, Some(name)) => ("methods of", name),
                _ => ("functions in", &*lead.file),
            };
            let number = finding.functions().len();
            format!("no test runs any of {number} {noun} `{whole}` ({mutants})")
        }
        Kind::UnreachedBranch if finding.len() > 1 => {
            format!("no test gets to this part of `{}` ({mutants})", lead.function)
        }
        Kind::UncheckedFunction if finding.len() > 1 => {
            format!("no test notices a change to `{}` ({mutants})", lead.function)
        }
        _ => edit(lead).into_owned(),
    }
}

/// The mutant's edit in one line, also for a report that does not describe it.
pub(super) fn edit(mutant: &Mutant) -> Cow<'_, str> {
    if !mutant.description.is_empty() {
        return Cow::Borrowed(&mutant.description);
    }
    let original = clip(&mutant.original, 60);
    Cow::Owned(match mutant.replacement.as_str() {
        "" => format!("delete `{original}`"),
        replacement => format!("replace `{original}` with `{}`", clip(replacement, 60)),
    })
}

/// A survivor in one sentence, for tools that show a message beside the code.
pub(super) fn survivor_message(report: &Report, mutant: &Mutant) -> String {
    let status = mutant.verdict.status.name();
    let mut message = format!("Mutant {status}: {}", edit(mutant));
    if let Some(reason) = &mutant.verdict.reason {
        message += &format!(" ({reason})");
    }
    if let Some(caught) = caught_before(report, mutant) {
        message += &format!("; {caught}");
    }
    visible(&message).into_owned()
}

/// A finding in one sentence, as [`survivor_message`] gives for its lead.
pub(super) fn finding_message(report: &Report, finding: &Finding) -> String {
    let mut message = survivor_message(report, finding.lead);
    if !finding.others.is_empty() {
        message += &format!(
            "; one test should also kill {}",
            count(finding.others.len(), "more survivor")
        );
    }
    message
        + &finding
            .noise
            .map(|it| format!("; likely noise: {}", it.explanation()))
            .unwrap_or_default()
}

pub(super) fn caught_before(report: &Report, mutant: &Mutant) -> Option<String> {
    let test = report.gate.caught_before.get(&mutant.id)?;
    Some(format!("`{test}` caught this before this change"))
}

pub(super) fn hollowness(label: Hollowness) -> &'static str {
    match label {
        Hollowness::NoAssertion => "has no assertion",
        Hollowness::SelfComparison => "compares the code with itself",
        Hollowness::OnlyCrashes => "fails only when the code crashes",
        Hollowness::NeverFails => "never fails",
    }
}

/// The names of the tests that reach a mutant, nearest first.
pub(super) fn tests_of<'a>(
    report: &'a Report,
    mutant: &'a Mutant,
) -> impl Iterator<Item = &'a TestName> {
    mutant.verdict.tests.iter().filter_map(|&at| Some(&report.tests.get(at)?.name))
}

/// The nearest test, unless the reason names it already.
pub(super) fn nearest_test<'a>(report: &'a Report, mutant: &'a Mutant) -> Option<&'a TestName> {
    let reason = mutant.verdict.reason.as_deref().unwrap_or_default();
    tests_of(report, mutant).next().filter(|test| !reason.contains(&format!("`{test}`")))
}

/// The command that judges one mutant again, in the build and with the tests of the report's run.
pub(super) fn replay(report: &Report, id: &str) -> String {
    format!("cargo mutate --id {id}{}", replay_options(report))
}

const REPLAYED_FLAGS: [&str; 11] = [
    "all-features",
    "no-default-features",
    "no-doctests",
    "release",
    "frozen",
    "lib",
    "bins",
    "examples",
    "tests",
    "all-targets",
    "doc",
];
const REPLAYED_VALUES: [&str; 10] = [
    "allow-service",
    "features",
    "profile",
    "target",
    "config",
    "test-package",
    "bin",
    "test",
    "test-tool",
    "timeout",
];

/// The options that give a replay the report's build and tests, each with a space before it.
pub(super) fn replay_options(report: &Report) -> String {
    let values = |key: &str| match report.run.options.get(key) {
        Some(Value::Array(values)) => values.iter().filter_map(Value::as_str).collect(),
        value => Vec::from_iter(value.and_then(Value::as_str)),
    };
    let mut command = String::new();
    for key in REPLAYED_FLAGS {
        if report.run.options.get(key).is_some_and(|value| *value != false) {
            command += &format!(" --{key}");
        }
    }
    for key in REPLAYED_VALUES {
        command.extend(values(key).into_iter().map(|value| format!(" --{key} {}", quote(value))));
    }
    command.extend(
        values("feature-sets").into_iter().map(|set| format!(" --feature-set={}", quote(set))),
    );
    let arguments: Vec<_> = values("test-args").into_iter().map(quote).collect();
    if !arguments.is_empty() {
        command += &format!(" -- {}", arguments.join(" "));
    }
    command
}

/// The files in the order to keep them when not all fit: moved scores, then most survivors.
pub(super) fn files_by_interest(report: &Report) -> Vec<&FileReport> {
    let mut files: Vec<_> = report.files.iter().collect();
    files.sort_by_cached_key(|file| {
        let moved = change(file.summary.score, file.previous_score).is_some();
        Reverse((moved, file.summary.counts.missed()))
    });
    files
}

/// The packages of a workspace, the one with the most survivors first. A lone package is left out,
/// since its score is the total.
pub(super) fn packages_by_interest(report: &Report) -> Vec<&PackageReport> {
    if report.packages.len() < 2 {
        return Vec::new();
    }
    let mut packages: Vec<_> = report.packages.iter().collect();
    packages.sort_by_key(|package| Reverse(package.summary.counts.missed()));
    packages
}

/// The path from the repository's root, which is what hosting services resolve.
pub(super) fn repository_path(report: &Report, file: &str) -> String {
    format!("{}{file}", report.run.prefix)
}

pub(super) fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Never rounds up to 100%, which would hide a survivor.
pub(super) fn percent(score: Option<f64>) -> String {
    match score {
        Some(score) if score < 100.0 => format!("{:.1}%", score.min(99.9)),
        Some(_) => "100.0%".to_owned(),
        None => "-".to_owned(),
    }
}

/// The move in points, where it is large enough to show.
pub(super) fn change(score: Option<f64>, previous: Option<f64>) -> Option<String> {
    let points = score? - previous?;
    if points.abs() >= 0.05 { Some(format!("{points:+.1}")) } else { None }
}

/// At most `limit` characters and an ellipsis.
pub(super) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((at, _)) => Cow::Owned(format!("{}…", &text[..at])),
        None => Cow::Borrowed(text),
    }
}

/// `text` on one line, with what would steer a terminal or reorder the line written as escapes.
pub fn visible(text: &str) -> Cow<'_, str> {
    visible_except(text, &[])
}

pub(super) fn visible_except<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let steers = |c: char| {
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        (c.is_control() || reorders) && !kept.contains(&c)
    };
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if steers(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}
