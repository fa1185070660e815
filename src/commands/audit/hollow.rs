//! Names what is wrong with a test that no mutant made fail by a check of its own.

use std::collections::BTreeMap;

use model::{Operator, Status};
use report::{HollowTest, Hollowness, Mutant, PseudoTested, Report};
use runner::audit;

use super::test_code::TestCode;
use crate::output::count;

pub fn label(code: &TestCode, found: &audit::HollowTest) -> HollowTest {
    let name = &found.name;
    let root = name.file.as_str();
    let source = code.source_of(name);
    let mutants = count(found.mutants, "mutant");
    let (label, reason) = match source {
        Some((file, item)) if item.checks.count == 0 && !code.helpers_check(file, item) => (
            Hollowness::NoAssertion,
            format!("it reaches {mutants}, and neither it nor a helper checks anything"),
        ),
        Some((_, item)) if item.checks.self_comparisons > 0 => (
            Hollowness::SelfComparison,
            format!("it reaches {mutants}, and each changes both sides of its comparison alike"),
        ),
        _ if found.crashes > 0 => (
            Hollowness::OnlyCrashes,
            format!(
                "of the {mutants} that it reaches, {} made the code under test crash or hang, and none failed a check of its own",
                found.crashes
            ),
        ),
        _ => (
            Hollowness::NeverFails,
            format!("it passes with each of the {mutants} that it reaches"),
        ),
    };
    let (file, line) = source.map_or((root, None), |(file, item)| (&file.name, Some(item.line)));
    HollowTest { name: name.to_string(), file: file.to_owned(), line, label, reason }
}

/// The functions that tests run, and that can lose their body for any value tried.
pub fn pseudo_tested(report: &Report) -> Vec<PseudoTested> {
    let mut bodies: BTreeMap<(&str, usize), Vec<&Mutant>> = BTreeMap::new();
    for mutant in report
        .mutants
        .iter()
        .filter(|m| m.operator == Operator::Body && m.verdict.status != Status::Unviable)
    {
        bodies.entry((&mutant.file, mutant.start)).or_default().push(mutant);
    }
    let all_survive = |mutants: &Vec<&Mutant>| {
        mutants
            .iter()
            .all(|m| m.verdict.status == Status::Survived && m.verdict.reached_by.is_some())
    };
    let describe = |mutants: Vec<&Mutant>| PseudoTested {
        name: mutants[0].function.clone(),
        file: mutants[0].file.clone(),
        line: mutants[0].line,
        mutants: mutants.iter().map(|mutant| mutant.id.clone()).collect(),
    };
    bodies.into_values().filter(all_survive).map(describe).collect()
}
