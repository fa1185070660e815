//! Survivors, folded by cause and ranked by which test is most worth writing.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::{Cause, Mutant, Report, Status};

/// Survivors that one test is likely to kill together.
#[derive(Debug)]
pub(crate) struct Finding<'a> {
    pub kind: Kind,
    pub is_new: bool,
    /// The one that stands for all.
    pub lead: &'a Mutant,
    /// The rest, in source order.
    pub others: Vec<&'a Mutant>,
}

/// In order of rank: a gap in code that looks tested misleads more than code with no test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    /// Tests run the function, and detect none of its mutants, not even the loss of its body.
    UncheckedFunction,
    /// Survivors on one line, with one cause.
    Line,
    /// Unreached mutants with no reached one between them.
    UnreachedBranch,
    UnreachedFunction,
}

impl<'a> Finding<'a> {
    pub fn len(&self) -> usize {
        1 + self.others.len()
    }

    pub fn mutants(&self) -> impl Iterator<Item = &'a Mutant> {
        std::iter::once(self.lead).chain(self.others.iter().copied())
    }
}

/// Every survivor of the report in exactly one finding: new ones first, then by kind and size.
pub(crate) fn findings(report: &Report) -> Vec<Finding<'_>> {
    let new = new_ids(report);
    let unchecked = unchecked_functions(report);
    let mut findings: Vec<Finding> = Vec::new();
    let mut positions = HashMap::new();
    // Stays the same along a stretch of unreached code, and so names that stretch.
    let mut reached_so_far = 0;
    for mutant in &report.mutants {
        let verdict = &mutant.verdict;
        if verdict.status.is_detected() || verdict.status == Status::Survived {
            reached_so_far += 1;
        }
        let (kind, place, cause) = match (verdict.status, verdict.cause) {
            (Status::Unreached, Some(Cause::FunctionUnreached)) => {
                (Kind::UnreachedFunction, 0, None)
            }
            (Status::Unreached, _) => (Kind::UnreachedBranch, reached_so_far, None),
            (Status::Survived, _) if unchecked.contains(&function_of(mutant)) => {
                (Kind::UncheckedFunction, 0, None)
            }
            (Status::Survived, cause) => (Kind::Line, mutant.line, cause.map(|cause| cause as u8)),
            _ => continue,
        };
        let is_new = new.contains(mutant.id.as_str());
        let key = (function_of(mutant), kind, place, cause, is_new);
        let at = *positions.entry(key).or_insert(findings.len());
        match findings.get_mut(at) {
            Some(finding) => finding.others.push(mutant),
            None => findings.push(Finding { kind, is_new, lead: mutant, others: Vec::new() }),
        }
    }

    // A survivor that a test used to catch points straight at the weakened test.
    let was_caught = |mutant: &Mutant| report.gate.caught_before.contains_key(&mutant.id);
    for finding in findings.iter_mut().filter(|finding| !was_caught(finding.lead)) {
        if let Some(at) = finding.others.iter().position(|mutant| was_caught(mutant)) {
            let caught = finding.others.remove(at);
            finding.others.insert(0, std::mem::replace(&mut finding.lead, caught));
        }
    }
    findings.sort_by_cached_key(|f| {
        let is_futile = f.mutants().all(|m| m.verdict.cause == Some(Cause::SameValue));
        (!f.is_new, !was_caught(f.lead), is_futile, f.kind, Reverse(f.len()))
    });
    findings
}

/// Each survivor on its own with whether it is new, in the order of the findings.
pub(crate) fn ranked_survivors(report: &Report) -> Vec<(&Mutant, bool)> {
    findings(report).iter().flat_map(|f| f.mutants().map(|mutant| (mutant, f.is_new))).collect()
}

/// The survivors to call new. A plain first run has nothing for them to be newer than.
pub(crate) fn new_ids(report: &Report) -> HashSet<&str> {
    let gate = &report.gate;
    let compared = gate.enforced || gate.against.is_some();
    gate.new.iter().filter(|_| compared).map(String::as_str).collect()
}

/// The previous state's survivors that a test now detects, in source order.
pub(crate) fn fixed(report: &Report) -> Vec<&Mutant> {
    let ids: HashSet<&str> = report.gate.fixed.iter().map(String::as_str).collect();
    report.mutants.iter().filter(|mutant| ids.contains(mutant.id.as_str())).collect()
}

fn function_of(mutant: &Mutant) -> (&str, &str) {
    (&mutant.file, &mutant.function)
}

fn unchecked_functions(report: &Report) -> HashSet<(&str, &str)> {
    let lost_body = |m: &&Mutant| m.operator == "body" && m.verdict.status == Status::Survived;
    let mut functions: HashSet<_> =
        report.mutants.iter().filter(lost_body).map(function_of).collect();
    for mutant in &report.mutants {
        if mutant.verdict.status.is_detected() || mutant.verdict.status == Status::Pending {
            functions.remove(&function_of(mutant));
        }
    }
    functions
}
