//! Survivors, grouped by the test that is missing, and ranked by how likely that test is wanted.
//! Neither changes a verdict, a score or the gate.

mod bits;
mod declaration;
mod functions;
mod groups;
mod helpers;
mod noise;
mod rank;
mod tokens;
mod untested;

use std::collections::HashSet;

pub(crate) use declaration::owner;
pub(crate) use noise::Noise;

use model::Operator;

use crate::suggestions::Suggested;
use crate::{Mutant, Report};
use functions::Functions;

/// Survivors that one test is likely to kill together.
#[derive(Debug)]
pub(crate) struct Finding<'a> {
    pub kind: Kind,
    pub is_new: bool,
    /// Why it is likely not worth a test.
    pub noise: Option<Noise>,
    /// A test that kills its lead, or else one of the rest.
    pub suggested: Option<Suggested<'a>>,
    /// The one that stands for all.
    pub lead: &'a Mutant,
    /// The rest, in source order.
    pub others: Vec<&'a Mutant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Tests run the function, and detect none of its mutants, not even the loss of its body.
    UncheckedFunction,
    /// The survivors of one statement or condition, with those of the branch that it decides on.
    Statement,
    /// Unreached mutants with no reached one between them.
    UnreachedBranch,
    UnreachedFunction,
    /// Several methods of a type, of which tests run none.
    UnreachedType,
    /// Several functions of a file, of which tests run none.
    UnreachedFile,
}

impl Kind {
    /// Whether it is of whole functions that no test runs.
    pub fn is_uncalled(self) -> bool {
        matches!(self, Kind::UnreachedFunction | Kind::UnreachedType | Kind::UnreachedFile)
    }
}

impl<'a> Finding<'a> {
    pub fn len(&self) -> usize {
        1 + self.others.len()
    }

    pub fn mutants(&self) -> impl Iterator<Item = &'a Mutant> + use<'_, 'a> {
        std::iter::once(self.lead).chain(self.others.iter().copied())
    }

    /// The paths of the functions that it lies in, each once.
    pub fn functions(&self) -> Vec<&'a str> {
        let mut seen = HashSet::new();
        self.mutants().map(|it| &*it.function).filter(|path| seen.insert(*path)).collect()
    }
}

/// Every survivor of the report in exactly one finding, the best first.
pub(crate) fn findings(report: &Report) -> Vec<Finding<'_>> {
    let (new, suggested, functions) = (new_ids(report), report.suggested(), Functions::of(report));
    let is_new = |mutant: &Mutant| new.contains(&*mutant.id);
    // A survivor that a test used to catch points straight at the weakened test.
    let was_caught = |mutant: &Mutant| report.gate.caught_before.contains_key(&mutant.id);
    let mut findings = Vec::new();
    for (kind, mut others) in untested::fold(report, groups::of(&functions, is_new), is_new) {
        let noise = if others.iter().all(|it| functions.holding(it).is_test_helper) {
            Some(Noise::TestHelper)
        } else {
            noise::of(&others, report.file(&others[0].file).map_or("", |it| &it.source))
        };
        let is_condition =
            |mutant: &&Mutant| mutant.operator == Operator::Condition && kind == Kind::Statement;
        let lead = others.iter().position(|mutant| was_caught(mutant));
        let lead =
            others.remove(lead.or(others.iter().take(2).position(is_condition)).unwrap_or(0));
        let suggested = [lead].iter().chain(&others).find_map(|it| suggested.get(&*it.id)).copied();
        // A test that kills it refutes the guess that it changes nothing.
        let noise = noise.filter(|noise| suggested.is_none() || !noise.claims_no_effect());
        findings.push(Finding { kind, is_new: is_new(lead), noise, suggested, lead, others });
    }
    rank::sorted(report, &functions, findings)
}

/// The survivors to call new. A plain first run has nothing for them to be newer than.
pub(crate) fn new_ids(report: &Report) -> HashSet<&str> {
    let gate = &report.gate;
    if !gate.enforced && gate.against.is_none() {
        return HashSet::new();
    }
    gate.new.iter().map(String::as_str).collect()
}

/// The previous state's survivors that a test now detects, in source order.
pub(crate) fn fixed(report: &Report) -> Vec<&Mutant> {
    let ids: HashSet<&str> = report.gate.fixed.iter().map(String::as_str).collect();
    report.mutants.iter().filter(|mutant| ids.contains(mutant.id.as_str())).collect()
}
