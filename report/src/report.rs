//! `report.json`. Users store it, so a field is only ever added, and with a default.

use std::collections::BTreeMap;

use model::{
    Marks, Names, Operator, Phase, SandboxLevel, Status, Suggestion, Test, TestName, Verdict,
};
use serde::{Deserialize, Serialize};

use crate::{
    kinds::MutantKinds,
    options::Options,
    score::Summary,
    stored::{FORMAT, ReadError, Stored},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// False when the run ended early, or a file in scope could not be read.
    pub complete: bool,
    pub summary: Summary,
    /// The packages that have a mutant in this report, sorted by name.
    #[serde(default)]
    pub packages: Vec<PackageReport>,
    /// The files that have a mutant in this report, sorted by path.
    pub files: Vec<FileReport>,
    /// Sorted by file, then by position.
    pub mutants: Vec<Mutant>,
    /// The best first. The formats work them out anew, so this is for scripts.
    #[serde(default)]
    pub findings: Vec<StoredFinding>,
    /// The tests that `suggest` has found for the survivors.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<Suggestion>,
    /// Code in the scope that holds logic, and of which no mutant could be made.
    #[serde(default)]
    pub unmutated: Vec<Unjudged>,
    /// How many lines of the files in scope hold logic: a mutant's start, or unmutated code.
    #[serde(default)]
    pub logic_lines: usize,
    /// The comparison with the previous state. Every run has one; only some enforce it.
    #[serde(default)]
    pub gate: Gate,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audit: Option<Audit>,
    /// Every test that ran. Mutants refer to them by position.
    #[serde(default)]
    pub tests: Vec<Test>,
    /// Sentences for the reader: why the scope grew, a marker that skips nothing, and the like.
    #[serde(default)]
    pub notes: Vec<String>,
    #[serde(default)]
    pub run: Run,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PackageReport {
    pub name: String,
    #[serde(flatten)]
    pub summary: Summary,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReport {
    /// Relative to the workspace root, with `/`.
    pub path: String,
    #[serde(flatten)]
    pub summary: Summary,
    /// The score in the previous state, where that state had one for the same scope.
    #[serde(default)]
    pub previous_score: Option<f64>,
    /// The text that the mutants' offsets point into, byte-order mark and CRLF included.
    #[serde(default)]
    pub source: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mutant {
    pub id: String,
    /// Like the id, but free of paths and names, so that it outlives a move or a rename.
    pub fingerprint: String,
    /// Like the fingerprint, but free of all names, and of what a formatter may change.
    pub shape: String,
    /// The names that the shape leaves out. A file of an earlier release has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names: Option<Names>,
    #[serde(default)]
    pub package: String,
    pub file: String,
    pub function: String,
    pub operator: Operator,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub start: usize,
    pub end: usize,
    pub original: String,
    pub replacement: String,
    /// The edit in one short line, such as "replace `>` with `>=` in `total > 100`".
    #[serde(default)]
    pub description: String,
    #[serde(flatten)]
    pub marks: Marks,
    /// An offset that the mutants of one statement, condition, match arm or field have in common.
    pub statement: usize,
    /// The innermost branch of an `if` or a `while` that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<Branch>,
    /// For a survivor, a position in [`Report::findings`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<usize>,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Branch {
    /// The [`Mutant::statement`] of its condition.
    pub condition: usize,
    pub taken_if: bool,
}

/// Survivors that one test is likely to kill together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredFinding {
    pub title: String,
    /// Their ids. The first stands for all.
    pub mutants: Vec<String>,
    /// Why it is likely not worth a test.
    pub noise: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gate {
    /// Whether the exit code followed from it, as under `check`. A plain run only compares.
    pub enforced: bool,
    /// No new survivor, no floor missed, and no loosening or unjudged code but what was allowed.
    /// An incomplete run can have this set and still give no answer: see [`Report::complete`].
    pub passed: bool,
    /// The previous state in words, such as "the merge base 1a2b3c4". `None` if there was none.
    pub against: Option<String>,
    /// The overall score of the previous state, where it had one for the same scope.
    pub previous_score: Option<f64>,
    /// Ids of the survivors that the previous state did not have.
    pub new: Vec<String>,
    /// Ids of the previous state's survivors that a test now detects. All are in `mutants`.
    pub fixed: Vec<String>,
    /// Ids of survivors that the baseline lacks, but that survive at the merge base too.
    pub inherited: Vec<String>,
    /// Ids of survivors that may be old or new, since the merge base gave no verdict on them.
    pub undecided: Vec<String>,
    /// Ids of survivors of a kind that the baseline's run could not mutate. They fail nothing.
    pub unbaselined: Vec<String>,
    /// Ids of the survivors on changed lines.
    pub changed: Vec<String>,
    /// One sentence for each skip, setting or baseline entry by which the change asks less.
    pub loosened: Vec<String>,
    pub loosening_allowed: bool,
    /// Changed code that no mutant judged.
    pub unjudged: Vec<Unjudged>,
    pub fails_on_unjudged: bool,
    /// One sentence for each floor that a score is under.
    pub below_floor: Vec<String>,
    /// For a new survivor's id, the test that caught it in the previous state.
    pub caught_before: BTreeMap<String, TestName>,
}

/// Some lines that no mutant judged, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unjudged {
    pub file: String,
    pub line: usize,
    pub end_line: usize,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    pub hollow_tests: Vec<HollowTest>,
    pub pseudo_tested: Vec<PseudoTested>,
}

/// A test that runs project code, though no mutant makes one of its own checks fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HollowTest {
    pub name: String,
    pub file: String,
    pub line: Option<usize>,
    pub label: Hollowness,
    /// What was observed, in a sentence.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hollowness {
    NoAssertion,
    SelfComparison,
    OnlyCrashes,
    NeverFails,
}

/// A function that tests run, and whose whole body can go with nothing failing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PseudoTested {
    pub name: String,
    pub file: String,
    pub line: usize,
    /// Ids of its body mutants.
    pub mutants: Vec<String>,
}

/// What makes the report evidence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// Name and version.
    pub tool: String,
    /// The first line of `rustc -V`.
    pub toolchain: String,
    pub commit: Option<String>,
    /// For each file that a recent commit changed, how many commits have come since.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commits_since_change: BTreeMap<String, u32>,
    /// The workspace's packages that only the tests of others use.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub packages_for_tests: Vec<String>,
    /// The workspace root below the repository root: empty, or ending in `/`.
    pub prefix: String,
    /// RFC 3339, in UTC.
    pub started: String,
    /// A digest of the text of every source file, tests included.
    pub sources: String,
    /// The settings that decide which mutants exist and how they are judged.
    pub options: Options,
    #[serde(flatten)]
    pub kinds: MutantKinds,
    /// The mutants were judged in a random order, so those that were are a sample of all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sampled: bool,
    pub shard: Option<Shard>,
    /// For a shard: a digest of which shard has each mutant of the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
    /// The weakest that any mutant had. `None` if none ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SandboxLevel>,
    pub phases: Vec<Phase>,
    /// Wall time of the whole run.
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 0.
    pub index: u32,
    pub count: u32,
}

impl Report {
    /// Sorts the mutants and scores them. `source_of` gives the text of a mutant's file.
    pub fn new(mut mutants: Vec<Mutant>, source_of: impl Fn(&str) -> String) -> Report {
        mutants.sort_by(|a, b| {
            (&a.file, a.start, a.end, &a.replacement, &a.id).cmp(&(
                &b.file,
                b.start,
                b.end,
                &b.replacement,
                &b.id,
            ))
        });
        let files = mutants
            .chunk_by(|a, b| a.file == b.file)
            .map(|of_file| FileReport {
                path: of_file[0].file.clone(),
                source: source_of(&of_file[0].file),
                ..FileReport::default()
            })
            .collect();
        let complete = mutants.iter().all(|m| m.verdict.status != Status::Pending);
        let mut report = Report { format: FORMAT, complete, files, mutants, ..Report::default() };
        report.rescore();
        report
    }

    /// With only some of its mutants. It has to have no gate yet.
    pub fn keeping(mut self, keeps: impl FnMut(&Mutant) -> bool) -> Report {
        self.mutants.retain(keeps);
        self.files.retain(|file| self.mutants.iter().any(|mutant| mutant.file == file.path));
        self.rescore();
        self
    }

    /// Brings the scores and the suggestions up to the mutants' verdicts.
    pub fn rescore(&mut self) {
        let summary_of = |mutants: &[Mutant]| mutants.iter().map(|m| m.verdict.status).collect();
        let by_file = self.mutants.chunk_by(|a, b| a.file == b.file);
        self.files
            .iter_mut()
            .zip(by_file)
            .for_each(|(file, of_it)| file.summary = summary_of(of_it));
        self.summary = summary_of(&self.mutants);
        self.packages = packages_of(&self.mutants);
        self.drop_idle_suggestions();
    }

    pub fn parse(text: &str) -> Result<Report, ReadError> {
        let mut report: Report = Stored::parse(text)?.read()?;
        // An earlier release stored none.
        if report.packages.is_empty() {
            report.packages = packages_of(&report.mutants);
        }
        Ok(report)
    }

    /// Of the lines that hold logic, in percent. `None` if no line is unmutated.
    pub fn unmutated_share(&self) -> Option<f64> {
        let lines = self.unmutated_lines();
        if lines == 0 {
            return None;
        }
        Some(100.0 * lines as f64 / self.logic_lines.max(lines) as f64)
    }

    pub(crate) fn unmutated_lines(&self) -> usize {
        let lines = |it: &Unjudged| it.end_line.saturating_sub(it.line).saturating_add(1);
        self.unmutated.iter().map(lines).fold(0, usize::saturating_add)
    }

    pub fn file(&self, path: &str) -> Option<&FileReport> {
        let at = self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
        self.files.get(at)
    }
}

fn packages_of(mutants: &[Mutant]) -> Vec<PackageReport> {
    let mut statuses: BTreeMap<&str, Vec<Status>> = BTreeMap::new();
    for mutant in mutants.iter().filter(|mutant| !mutant.package.is_empty()) {
        statuses.entry(&mutant.package).or_default().push(mutant.verdict.status);
    }
    let package = |(name, statuses): (&str, Vec<Status>)| PackageReport {
        name: name.to_owned(),
        summary: statuses.into_iter().collect(),
    };
    statuses.into_iter().map(package).collect()
}
