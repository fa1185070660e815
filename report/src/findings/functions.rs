//! What the rank needs to know of the function that holds a survivor.

use std::collections::HashMap;

use model::Operator;

use super::helpers;
use crate::{Mutant, Report};

/// Lines of code in the longest body that can be trivial: a setter has two.
const TRIVIAL_LINES: usize = 2;

/// By file and path. Each has its mutants, in source order.
pub(super) struct Functions<'r>(HashMap<(&'r str, &'r str), Function<'r>>);

pub(super) struct Function<'r> {
    pub mutants: Vec<&'r Mutant>,
    pub is_test_helper: bool,
}

impl<'r> Functions<'r> {
    pub fn of(report: &'r Report) -> Functions<'r> {
        let mut all: HashMap<_, Vec<&Mutant>> = HashMap::new();
        for mutant in &report.mutants {
            all.entry((&*mutant.file, &*mutant.function)).or_default().push(mutant);
        }
        let function = |(key, mutants): (_, Vec<&'r Mutant>)| {
            let has_survivor = mutants.iter().any(|it| it.verdict.status.is_survivor());
            let is_test_helper = has_survivor && helpers::is_test_helper(report, mutants[0]);
            (key, Function { mutants, is_test_helper })
        };
        Functions(all.into_iter().map(function).collect())
    }

    pub fn all(&self) -> impl Iterator<Item = &Function<'r>> {
        self.0.values()
    }

    /// The mutant has to be one of the report's.
    pub fn holding(&self, mutant: &'r Mutant) -> &Function<'r> {
        &self.0[&(&*mutant.file, &*mutant.function)]
    }
}

impl Function<'_> {
    /// A getter, a setter, a constant's wrapper, or a call that only passes its arguments on.
    pub fn is_trivial(&self) -> bool {
        use Operator::{Arithmetic, Bitwise, Body, Comparison, Logical, Method};
        let computes = |it: &&Mutant| {
            matches!(it.operator, Comparison | Arithmetic | Bitwise | Logical | Method)
        };
        let is_code = |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with("//");
        let is_short = |it: &&Mutant| {
            let lines = it.original.lines().map(str::trim).filter(is_code);
            it.operator == Body && lines.count() <= TRIVIAL_LINES
        };
        self.mutants.iter().any(is_short) && !self.mutants.iter().any(computes)
    }

    /// How many tests get to the mutant. For one that none gets to, it is how many come nearest.
    pub fn tests_near(&self, mutant: &Mutant) -> usize {
        let so_far = self.mutants.iter().rev().filter(|it| it.start <= mutant.start);
        so_far.filter_map(|it| it.verdict.reached_by).find(|tests| *tests > 0).unwrap_or(0)
    }

    /// The share of its scored mutants that tests detect, from 0 to 1.
    pub fn detected_share(&self) -> f64 {
        let summary: crate::Summary = self.mutants.iter().map(|it| it.verdict.status).collect();
        summary.score.unwrap_or(0.0) / 100.0
    }
}
