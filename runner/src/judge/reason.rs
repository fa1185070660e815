//! Why a mutant lived, as far as the record shows it and no further.

use model::{Cause, Engine, Operator, Status, Verdict};
use mutator::{Catalog, Change, MutantKey, Switch};

use crate::{
    policy::runs::TestId,
    record::coverage::{Coverage, Effect},
    wording::verdict,
};

pub(super) fn of_survivor(
    catalog: &Catalog,
    coverage: &Coverage,
    key: MutantKey,
    switch: Switch,
) -> Verdict {
    let (file, mutant) = catalog.get(key);
    let tests = nearest_first(coverage, key, switch);
    let effects: Vec<Effect> = tests.iter().map(|test| coverage.effect(key, *test)).collect();
    let differing = effects.iter().filter(|effect| **effect == Effect::Differs).count();
    let nearest = tests.first().map_or("", |test| coverage.name_as_text(*test));
    let (reach, pass) = if tests.len() == 1 {
        ("1 test reaches".into(), "it passes")
    } else {
        (format!("{} tests reach", tests.len()), "they pass")
    };
    // A copy of the function is only known to have got as far as the edited statement.
    let surely_ran = switch.site == switch.reach;
    let unchecked = |what: String| {
        (Cause::MissingAssertion, format!("{what}, and no test fails; the nearest is `{nearest}`"))
    };
    let unit = &file.units[mutant.unit];
    let (cause, reason) = match &mutant.change {
        _ if coverage.is_value(switch) && tests.is_empty() => {
            (Cause::FunctionUnreached, format!("no test uses `{}`", unit.name))
        }
        _ if coverage.is_value(switch) => (
            Cause::Unmeasured,
            format!("{} may use this, and {pass} with the edit", count(tests.len())),
        ),
        _ if tests.is_empty() && coverage.is_entered(key) => {
            (Cause::BranchUnreached, format!("tests run `{}`, but none gets this far", unit.name))
        }
        _ if tests.is_empty() => {
            (Cause::FunctionUnreached, format!("no test runs `{}`", unit.name))
        }
        Change::Watched(watch) if effects.iter().all(|effect| *effect == Effect::Same) => {
            (Cause::MissingInput, format!("{reach} this, {}", watch.absent))
        }
        Change::Watched(_) if differing > 0 => {
            unchecked(format!("the edited expression takes another value in {}", count(differing)))
        }
        Change::Certain if surely_ran && mutant.family == Operator::Deletion => {
            unchecked(format!("the edit skips this in {}", count(tests.len())))
        }
        Change::Certain if surely_ran => unchecked(format!(
            "the edited expression takes another value in {}",
            count(tests.len())
        )),
        _ => (
            Cause::Unmeasured,
            format!("{reach} this, and {pass} with the edit; the nearest is `{nearest}`"),
        ),
    };
    let status = if tests.is_empty() { Status::Unreached } else { Status::Survived };
    Verdict { cause: Some(cause), ..verdict(status, Engine::Switch, reason) }
}

pub(super) fn add_tests(
    coverage: &Coverage,
    key: MutantKey,
    switch: Switch,
    verdict: &mut Verdict,
) {
    verdict.tests = nearest_first(coverage, key, switch).iter().map(|test| test.0).collect();
    verdict.reached_by = Some(verdict.tests.len());
    verdict.tests.truncate(Verdict::TESTS_KEPT);
    verdict.tests.shrink_to_fit();
}

fn count(tests: usize) -> String {
    if tests == 1 { "1 test".to_owned() } else { format!("{tests} tests") }
}

/// The tests that reach it: first those that it is known to affect, then those that do least else.
fn nearest_first(coverage: &Coverage, key: MutantKey, switch: Switch) -> Vec<TestId> {
    let mut tests = coverage.reaching_singly(switch.reach);
    tests.sort_by_cached_key(|test| {
        let is_example = coverage.test(*test).test.filters.is_empty();
        (coverage.effect(key, *test) != Effect::Differs, is_example)
    });
    tests
}
