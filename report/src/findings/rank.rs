//! The order of the findings: first what a maintainer would fix first.

use std::collections::{HashMap, HashSet};

use model::{Cause, Operator, Status};

use super::functions::Functions;
use super::{Finding, Kind, Noise, noise};
use crate::{Mutant, Report};

/// For code that this many tests reach, or more.
const WELL_USED: (usize, f64) = (64, 20.0);
/// For a `pub` function. A test can give it any input, while the callers of another may rule some out.
const PUBLIC: f64 = 12.0;
/// For a function whose other mutants are all detected: its tests are there to be added to.
const WELL_TESTED: f64 = 10.0;
/// For a finding of this many survivors, or more. A large one is a feature, and seldom a mere guard.
const LARGE: (usize, f64) = (8, 20.0);
/// For a file that the last commit changed. It halves with every [`HALF_LIFE`] commits since.
const JUST_CHANGED: f64 = 20.0;
const HALF_LIFE: f64 = 20.0;
const SUGGESTED: f64 = 40.0;
/// Taken off for each better finding in the same function, and in the same file, so that no one
/// place fills the first screen.
const SAME_FUNCTION: f64 = 6.0;
const SAME_FILE: f64 = 1.0;

/// No points lift a finding out of its class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Class {
    Logic,
    Trivial,
    Noise,
    TestHelper,
}

/// Whether it is old, was never caught, and is on unchanged lines; and its class.
type Tier = (bool, bool, bool, Class);

/// Findings with equal points stay in the order given.
pub(super) fn sorted<'r>(
    report: &Report,
    functions: &Functions<'r>,
    findings: Vec<Finding<'r>>,
) -> Vec<Finding<'r>> {
    let changed: HashSet<&String> = report.gate.changed.iter().collect();
    let rated = |it: Finding<'r>| {
        let was_caught = report.gate.caught_before.contains_key(&it.lead.id);
        let is_changed = it.mutants().any(|mutant| changed.contains(&mutant.id));
        let tier = (!it.is_new, !was_caught, !is_changed, class(functions, &it));
        (tier, points(report, functions, &it), it)
    };
    let mut rated: Vec<(Tier, f64, Finding)> = findings.into_iter().map(rated).collect();
    let sort = |rated: &mut [(Tier, f64, Finding)]| {
        rated.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    };
    sort(&mut rated);
    let mut penalties: HashMap<_, f64> = HashMap::new();
    for (tier, points, Finding { lead, .. }) in &mut rated {
        for (function, step) in [(Some(&lead.function), SAME_FUNCTION), (None, SAME_FILE)] {
            let penalty = penalties.entry((*tier, &lead.file, function)).or_default();
            *points -= *penalty;
            *penalty += step;
        }
    }
    sort(&mut rated);
    rated.into_iter().map(|(_, _, finding)| finding).collect()
}

fn class<'r>(functions: &Functions<'r>, finding: &Finding<'r>) -> Class {
    match finding.noise {
        Some(Noise::TestHelper) => Class::TestHelper,
        Some(_) => Class::Noise,
        None if finding.mutants().all(|it| functions.holding(it).is_trivial) => Class::Trivial,
        None => Class::Logic,
    }
}

fn points<'r>(report: &Report, functions: &Functions<'r>, finding: &Finding<'r>) -> f64 {
    let function = functions.holding(finding.lead);
    let age = report.run.commits_since_change.get(&finding.lead.file);
    let source = report.file(&finding.lead.file).map_or("", |it| &it.source);
    evidence(finding, source)
        + if function.is_public { PUBLIC } else { 0.0 }
        + on_log_scale(function.tests_near(finding.lead), WELL_USED)
        + on_log_scale(finding.len(), LARGE)
        + WELL_TESTED * function.detected_share
        + age.map_or(0.0, |commits| JUST_CHANGED * 0.5_f64.powf(f64::from(*commits) / HALF_LIFE))
        + if finding.suggested.is_some() { SUGGESTED } else { 0.0 }
}

/// Points for how likely it is that a test can kill one of its survivors. A mutant in code that never
/// runs is rarely equivalent, and one that changes a value to no effect often is.
fn evidence(finding: &Finding, source: &str) -> f64 {
    let of_one = |mutant: &Mutant| match (mutant.verdict.cause, mutant.operator) {
        _ if mutant.verdict.status == Status::Unreached => 50.0,
        (Some(Cause::MissingInput), Operator::Condition) => 40.0,
        (Some(Cause::MissingInput), _) => 30.0,
        (_, Operator::Deletion | Operator::Body) => 20.0,
        _ => 5.0,
    };
    let is_plain_exit = |mutant| noise::skips_plain_exit(mutant, source);
    match finding.kind {
        // An exit that no test takes is often a shortcut, or repeats a check of its callers.
        Kind::Statement if finding.mutants().any(is_plain_exit) => 25.0,
        Kind::UncheckedFunction => 50.0,
        // These are sure gaps, but ones that mislead nobody.
        Kind::UnreachedFile | Kind::UnreachedType => 40.0,
        Kind::UnreachedFunction => 15.0,
        Kind::Statement | Kind::UnreachedBranch => {
            finding.mutants().map(of_one).fold(0.0, f64::max)
        }
    }
}

/// From no points for 0 or 1, to all of them for `full` or more.
fn on_log_scale(number: usize, (full, points): (usize, f64)) -> f64 {
    points * (number.clamp(1, full) as f64).log(full as f64)
}
