//! Reads out of the output of `cargo test` or of nextest which tests failed.

use model::TestName;

use crate::cargo::transcript::{doc_test_name, failed_tests, last_started};
use crate::nextest;

/// The name of all the tests together.
pub(super) fn all_tests() -> TestName {
    TestName::program("cargo test")
}

/// The name for a failure that no test and no program accounts for.
fn unnamed() -> TestName {
    TestName::program("the tests")
}

/// A test program, as the output names it.
#[derive(Clone)]
pub(super) struct Program {
    pub file_name: String,
    pub binary_id: String,
    /// Its root file, from the workspace root.
    pub label: String,
    /// Any other harness is one test. It may print the same lines, and mean something else by them.
    pub has_harness: bool,
    /// False if its package's tests do not judge.
    pub counts: bool,
    /// The argument that makes cargo run it, and few others.
    pub selection: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Passed,
    Failed,
    /// With whether the harness had one thread, and so has named the test that was running.
    Overran {
        is_serial: bool,
    },
}

/// In the order of the programs. One that fails with no word on which test did is named itself.
pub(super) fn failed_in(output: &str, programs: &[Program], ending: Ending) -> Vec<TestName> {
    if ending == Ending::Passed {
        return Vec::new();
    }
    let (harnesses, doctests) = output.split_once("   Doc-tests ").unwrap_or((output, ""));
    let sections: Vec<&str> = harnesses.split("     Running ").skip(1).collect();
    let (mut failed, mut is_accounted_for) = (Vec::new(), false);
    for (at, section) in sections.iter().enumerate() {
        let path =
            section.lines().next().and_then(|line| line.strip_suffix(')')).unwrap_or_default();
        let file_name = path.rsplit(std::path::is_separator).next();
        let Some(program) = programs.iter().find(|it| Some(&*it.file_name) == file_name) else {
            continue;
        };
        let in_full = |name: &str| TestName::function(&program.label, name);
        let results = if program.has_harness { section } else { "" };
        let mut names: Vec<TestName> = failed_tests(results).map(in_full).collect();
        names.sort();
        match ending {
            Ending::Overran { is_serial } if at + 1 == sections.len() && doctests.is_empty() => {
                let running = if is_serial { last_started(results) } else { None };
                names.push(running.map_or(TestName::program(&program.label), in_full));
            }
            _ if names.is_empty() && section.contains("\nerror: test failed") => {
                names.push(TestName::program(&program.label))
            }
            _ => {}
        }
        is_accounted_for |= !names.is_empty();
        if program.counts {
            failed.extend(names);
        }
    }
    let mut examples: Vec<TestName> = failed_tests(doctests).map(doc_test_name).collect();
    examples.sort();
    failed.extend(examples);
    let has_ended_in_doctests = !doctests.is_empty()
        && (ending != Ending::Failed || doctests.contains("\nerror: doctest failed"));
    if failed.is_empty()
        && (!is_accounted_for || has_ended_in_doctests || output.contains("\n[…]\n"))
    {
        failed.push(unnamed());
    }
    failed
}

pub(super) fn failed_under_nextest(
    output: &str,
    programs: &[Program],
    ending: Ending,
) -> Vec<TestName> {
    let known = nextest::transcript::failed_tests(output)
        .filter_map(|(id, name)| Some((programs.iter().find(|it| it.binary_id == id)?, name)));
    match (ending, Vec::from_iter(known)) {
        (Ending::Passed, _) => Vec::new(),
        (Ending::Failed, known) if !known.is_empty() => {
            let counted = known.into_iter().filter(|(program, _)| program.counts);
            let names = counted.map(|(program, name)| TestName::function(&program.label, name));
            std::collections::BTreeSet::from_iter(names).into_iter().collect()
        }
        _ => vec![unnamed()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failed(output: &str, ending: Ending) -> Vec<String> {
        let program = |file_name: &str, label: &str, counts| Program {
            file_name: file_name.into(),
            binary_id: file_name.into(),
            label: label.into(),
            has_harness: label.ends_with("lib.rs"),
            counts,
            selection: String::new(),
        };
        failed_in(
            output,
            &[
                program("a-1", "src/lib.rs", true),
                program("b-2", "other/lib.rs", false),
                program("c-3", "tests/own.rs", true),
            ],
            ending,
        )
        .iter()
        .map(ToString::to_string)
        .collect()
    }

    const OURS: &str = "     Running unittests src/lib.rs (target/debug/deps/a-1)\n";
    const THEIRS: &str = "     Running unittests src/lib.rs (target/debug/deps/b-2)\n";

    #[test]
    fn a_failure_has_the_name_of_its_test_or_else_of_its_program() {
        let output = format!("{OURS}test z ... FAILED\ntest y ... ok\nerror: test failed");
        assert_eq!(failed(&output, Ending::Failed), ["src/lib.rs: z"]);
        assert_eq!(failed(&format!("{OURS}\nerror: test failed"), Ending::Failed), ["src/lib.rs"]);
        let hung = format!("{OURS}test y ... ok\ntest z ... ");
        assert_eq!(failed(&hung, Ending::Overran { is_serial: true }), ["src/lib.rs: z"]);
        assert_eq!(failed(&hung, Ending::Overran { is_serial: false }), ["src/lib.rs"]);
    }

    #[test]
    fn a_harness_of_its_own_is_one_test_whatever_it_prints() {
        let output = "     Running tests/own.rs (target/debug/deps/c-3)\ntest z   ... FAILED\n";
        let failing = format!("{output}error: test failed");
        assert_eq!(failed(&failing, Ending::Failed), ["tests/own.rs"]);
        assert_eq!(failed(output, Ending::Overran { is_serial: true }), ["tests/own.rs"]);
    }

    #[test]
    fn only_a_failure_that_is_known_not_to_count_is_dropped() {
        assert!(failed(&format!("{THEIRS}test z ... FAILED\n"), Ending::Failed).is_empty());
        assert_eq!(failed("a new way to say so", Ending::Failed), ["the tests"]);
    }
}
