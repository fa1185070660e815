//! Reads the names of tests out of what the standard harness prints.

/// In the order in which their results were printed.
pub(crate) fn failed_tests(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| line.strip_suffix(" ... FAILED").and_then(name_in))
}

/// The test that was running when a harness with one thread was ended.
pub(crate) fn last_started(output: &str) -> Option<&str> {
    output.lines().rev().find_map(|line| name_in(line.split_once(" ... ")?.0))
}

fn name_in(line: &str) -> Option<&str> {
    let name = line.strip_prefix("test ")?;
    Some(name.strip_suffix(" - should panic").unwrap_or(name))
}

/// From rustdoc's `src/lib.rs - fee (line 3)` to the form of every other test's name.
pub(crate) fn doc_test_name(printed: &str) -> String {
    let named = |(file, item)| format!("{}: {item}", mutator::with_slashes(file));
    printed.split_once(" - ").map_or(printed.to_owned(), named)
}

/// How many tests each harness in the output set out to run.
pub(crate) fn announced_counts(output: &str) -> impl Iterator<Item = usize> {
    let count = |line: &str| {
        let (count, noun) = line.strip_prefix("running ")?.split_once(' ')?;
        count.parse().ok().filter(|_| noun == "test" || noun == "tests")
    };
    output.lines().filter_map(count)
}
