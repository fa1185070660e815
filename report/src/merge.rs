//! Joining the reports of shards into the report that one run would have given.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use model::{Phase, Test, TestName};

use crate::{Report, Run, Shard, suggestions};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("there is no report to merge")]
    Empty,
    #[error("{} of {count} shards did not report: {}", .count - .present, list(.first, *.count))]
    Missing { count: u32, present: u32, first: Vec<u32> },
    #[error("shard {}/{} is given twice", .0.index, .0.count)]
    Doubled(Shard),
    #[error("mutant {0:?} is in two shards")]
    Overlap(String),
    #[error("there is no shard {}/{}: shards count from 0", .0.index, .0.count)]
    OutOfRange(Shard),
    #[error("the shards are not of one run: they differ in {what}: {one} and {other}")]
    Mismatched { what: String, one: String, other: String },
    #[error(
        "shards {0}/{2} and {1}/{2} did not split the same mutants in the same way, so some may be \
         missing; give every shard the same selection, and the same `--prepared` folder or none"
    )]
    SplitOtherwise(u32, u32, u32),
    #[error("audits cannot be merged: a test is hollow only if it catches nothing in any shard")]
    Audit,
}

impl MergeError {
    /// Whether the shards at hand are sound, and only too few.
    pub fn is_missing(&self) -> bool {
        matches!(self, MergeError::Empty | MergeError::Missing { .. })
    }
}

/// The report of the whole run, with no comparison in it. The order of `shards` does not matter.
pub fn merge(mut shards: Vec<Report>) -> Result<Report, MergeError> {
    shards.sort_by_key(|report| shard_of(report).index);
    check(&shards)?;

    let tests = join_tests(&mut shards);
    let run = join_runs(&shards);
    let complete = shards.iter().all(|shard| shard.complete);
    // Each shard has all of these.
    let (unmutated, logic_lines) = (shards[0].unmutated.clone(), shards[0].logic_lines);
    let mut mutants = Vec::new();
    let mut sources = HashMap::new();
    let mut notes = Vec::new();
    let mut suggested = Vec::new();
    for shard in shards {
        mutants.extend(shard.mutants);
        sources.extend(shard.files.into_iter().map(|file| (file.path, file.source)));
        notes.extend(shard.notes);
        suggested.extend(shard.suggestions);
    }
    let mut seen = HashSet::new();
    notes.retain(|note| seen.insert(note.clone()));

    let merged = Report::new(mutants, |path| sources.get(path).cloned().unwrap_or_default());
    Ok(Report {
        complete: complete && merged.complete,
        suggestions: suggestions::join(suggested),
        tests,
        notes,
        run,
        unmutated,
        logic_lines,
        ..merged
    })
}

/// A report that is no shard is the only shard of its run.
fn shard_of(report: &Report) -> Shard {
    report.run.shard.unwrap_or(Shard { index: 0, count: 1 })
}

fn check(shards: &[Report]) -> Result<(), MergeError> {
    let first = shards.first().ok_or(MergeError::Empty)?;
    let mut indices = HashSet::new();
    let mut ids = HashSet::new();
    for report in shards {
        let shard = shard_of(report);
        if report.audit.is_some() {
            return Err(MergeError::Audit);
        }
        check_same_run(first, report)?;
        if shard.index >= shard.count {
            return Err(MergeError::OutOfRange(shard));
        }
        if !indices.insert(shard.index) {
            return Err(MergeError::Doubled(shard));
        }
        if report.run.split != first.run.split {
            return Err(MergeError::SplitOtherwise(
                shard_of(first).index,
                shard.index,
                shard.count,
            ));
        }
        if let Some(mutant) = report.mutants.iter().find(|mutant| !ids.insert(&mutant.id)) {
            return Err(MergeError::Overlap(mutant.id.clone()));
        }
    }
    let count = shard_of(first).count;
    let missing: Vec<u32> = (0..count).filter(|index| !indices.contains(index)).take(10).collect();
    if missing.is_empty() {
        return Ok(());
    }
    Err(MergeError::Missing { count, present: indices.len() as u32, first: missing })
}

fn check_same_run(one: &Report, other: &Report) -> Result<(), MergeError> {
    fn same<T: PartialEq + serde::Serialize>(what: &str, a: T, b: T) -> Result<(), MergeError> {
        if a == b {
            return Ok(());
        }
        let shown = |value: T| serde_json::to_string(&value).unwrap_or_default();
        Err(MergeError::Mismatched { what: what.to_owned(), one: shown(a), other: shown(b) })
    }
    same("the number of shards", shard_of(one).count, shard_of(other).count)?;
    let (one, other) = (&one.run, &other.run);
    same("the tool", &one.tool, &other.tool)?;
    same("the toolchain", &one.toolchain, &other.toolchain)?;
    same("the commit", &one.commit, &other.commit)?;
    same("their sources", &one.sources, &other.sources)?;
    for key in one.options.keys().chain(other.options.keys()).collect::<BTreeSet<_>>() {
        same(&format!("the option {key:?}"), one.options.get(key), other.options.get(key))?;
    }
    Ok(())
}

/// Every shard's tests in one list, with the mutants' positions moved to match.
fn join_tests(shards: &mut [Report]) -> Vec<Test> {
    // A shard runs only the tests that its mutants need. The longest list has the truest order.
    let mut shards: Vec<&mut Report> = shards.iter_mut().collect();
    shards.sort_by_key(|shard| Reverse(shard.tests.len()));
    let mut tests: Vec<Test> = Vec::new();
    let mut positions = HashMap::new();
    for shard in shards {
        let mut namesakes: HashMap<&TestName, usize> = HashMap::new();
        let mut moved = Vec::new();
        for test in &shard.tests {
            let nth = *namesakes.entry(&test.name).and_modify(|n| *n += 1).or_default();
            let at = *positions.entry((test.name.clone(), nth)).or_insert(tests.len());
            match tests.get_mut(at) {
                Some(known) => known.flaky |= test.flaky,
                None => tests.push(test.clone()),
            }
            moved.push(at);
        }
        for verdict in shard.mutants.iter_mut().map(|mutant| &mut mutant.verdict) {
            verdict.tests = verdict.tests.iter().filter_map(|&at| moved.get(at).copied()).collect();
        }
    }
    tests
}

/// Shards run side by side, so each time is that of the slowest.
fn join_runs(shards: &[Report]) -> Run {
    let runs = || shards.iter().map(|shard| &shard.run);
    let mut phases: Vec<Phase> = Vec::new();
    for phase in runs().flat_map(|run| &run.phases) {
        match phases
            .iter_mut()
            .find(|known| (known.stage, known.of_merge_base) == (phase.stage, phase.of_merge_base))
        {
            Some(known) => known.seconds = known.seconds.max(phase.seconds),
            None => phases.push(*phase),
        }
    }
    Run {
        shard: None,
        split: None,
        commits_since_change: runs().flat_map(|run| run.commits_since_change.clone()).collect(),
        sandbox: runs().filter_map(|run| run.sandbox).min(),
        phases,
        started: runs().map(|run| &run.started).min().cloned().unwrap_or_default(),
        seconds: runs().map(|run| run.seconds).fold(0.0, f64::max),
        ..runs().next().cloned().unwrap_or_default()
    }
}

fn list(indices: &[u32], count: u32) -> String {
    indices.iter().map(|index| format!("{index}/{count}")).collect::<Vec<_>>().join(", ")
}
