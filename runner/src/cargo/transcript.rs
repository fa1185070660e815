//! Reads the names of tests out of what the standard harness prints.

use model::{TestName, TestPart};

/// In the order in which their results were printed.
pub(crate) fn failed_tests(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| line.strip_suffix(" ... FAILED").and_then(name_in))
}

/// The test that was running when a harness with one thread was ended.
pub(crate) fn last_started(output: &str) -> Option<&str> {
    output.lines().rev().find_map(|line| name_in(line.split_once(" ... ")?.0))
}

/// The name of each test that has failed, with what it printed.
pub(crate) fn failures_with_output(output: &str) -> impl Iterator<Item = (&str, &str)> {
    output.split("\n---- ").filter_map(|part| part.split_once(" stdout ----\n"))
}

/// From the standard library's `thread 'NAME' (7) has overflowed its stack`.
pub(crate) fn overflowed_thread(output: &str) -> Option<&str> {
    let line = output.lines().find(|line| line.ends_with(" has overflowed its stack"))?;
    Some(line.split_once("thread '")?.1.rsplit_once('\'')?.0)
}

fn name_in(line: &str) -> Option<&str> {
    let name = line.strip_prefix("test ")?;
    Some(name.strip_suffix(" - should panic").unwrap_or(name))
}

/// From rustdoc's `src/lib.rs - fee (line 3)`, which `- compile fail` or the like may follow.
pub(crate) fn doc_test_name(printed: &str) -> TestName {
    let parts = || {
        let (start, rest) = printed.rsplit_once("(line ")?;
        let (file, item) = start.split_once(" - ")?;
        let (item, line) = (item.trim_end().to_owned(), rest.split(')').next()?.parse().ok()?);
        Some(TestName { file: mutator::with_slashes(file), part: TestPart::Doctest { item, line } })
    };
    parts().unwrap_or_else(|| TestName::program(printed))
}

/// How many tests each harness in the output set out to run.
pub(crate) fn announced_counts(output: &str) -> impl Iterator<Item = usize> {
    let count = |line: &str| {
        let (count, noun) = line.strip_prefix("running ")?.split_once(' ')?;
        if noun == "test" || noun == "tests" { count.parse().ok() } else { None }
    };
    output.lines().filter_map(count)
}
