//! What the rank needs to know of the function that holds a survivor.

use std::collections::HashMap;

use model::Operator;

use super::{declaration::Declaration, helpers};
use crate::{Mutant, Report, Summary};

/// Lines of code in the longest body that can be trivial: a setter has two.
const TRIVIAL_LINES: usize = 2;

/// By file and path. Each has its mutants, in source order.
pub(super) struct Functions<'r>(HashMap<(&'r str, &'r str), Function<'r>>);

/// What holds for all its mutants is worked out once, since a generated function can have thousands.
pub(super) struct Function<'r> {
    pub mutants: Vec<&'r Mutant>,
    pub is_test_helper: bool,
    pub is_public: bool,
    /// A getter, a setter, a constant's wrapper, or a call that only passes its arguments on.
    pub is_trivial: bool,
    /// The share of its scored mutants that tests detect, from 0 to 1.
    pub detected_share: f64,
    /// The start of each mutant that a test gets to, and how many do.
    reached: Vec<(usize, usize)>,
}

impl<'r> Functions<'r> {
    pub fn of(report: &'r Report) -> Functions<'r> {
        let mut all: HashMap<_, Vec<&Mutant>> = HashMap::new();
        for mutant in &report.mutants {
            all.entry((&*mutant.file, &*mutant.function)).or_default().push(mutant);
        }
        Functions(all.into_iter().map(|(key, it)| (key, Function::new(report, it))).collect())
    }

    pub fn all(&self) -> impl Iterator<Item = &Function<'r>> {
        self.0.values()
    }

    /// The mutant has to be one of the report's.
    pub fn holding(&self, mutant: &'r Mutant) -> &Function<'r> {
        &self.0[&(&*mutant.file, &*mutant.function)]
    }
}

impl<'r> Function<'r> {
    fn new(report: &Report, mutants: Vec<&'r Mutant>) -> Function<'r> {
        let summary: Summary = mutants.iter().map(|it| it.verdict.status).collect();
        let source = report.file(&mutants[0].file).map_or("", |it| &it.source);
        let reached = mutants.iter().filter_map(|it| Some((it.start, it.verdict.reached_by?)));
        Function {
            is_test_helper: summary.counts.missed() > 0
                && helpers::is_test_helper(report, mutants[0]),
            is_public: Declaration::of(mutants[0], source).is_some_and(|it| it.is_public()),
            is_trivial: is_trivial(&mutants),
            detected_share: summary.score.unwrap_or(0.0) / 100.0,
            reached: reached.filter(|(_, tests)| *tests > 0).collect(),
            mutants,
        }
    }

    /// How many tests get to the mutant. For one that none gets to, it is how many come nearest.
    pub fn tests_near(&self, mutant: &Mutant) -> usize {
        let so_far = self.reached.partition_point(|(start, _)| *start <= mutant.start);
        self.reached[..so_far].last().map_or(0, |(_, tests)| *tests)
    }
}

fn is_trivial(mutants: &[&Mutant]) -> bool {
    use Operator::{Arithmetic, Bitwise, Body, Comparison, Logical, Method};
    let computes =
        |it: &&Mutant| matches!(it.operator, Comparison | Arithmetic | Bitwise | Logical | Method);
    let is_code = |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with("//");
    let is_short = |it: &&Mutant| {
        let lines = it.original.lines().map(str::trim).filter(is_code);
        it.operator == Body && lines.count() <= TRIVIAL_LINES
    };
    mutants.iter().any(is_short) && !mutants.iter().any(computes)
}
