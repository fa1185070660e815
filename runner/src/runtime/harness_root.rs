// Takes the place of the standard harness's crate, `test`, and hands it only the tests that are asked
// for by name. The harness would copy and search its whole list at each start.
#![feature(test)]

extern crate test as standard;

pub use standard::*;

/// The options that take no value of their own, and that leave the names' meaning alone.
const OPTIONS: [&str; 4] = ["--exact", "--test-threads=1", "--ignored", "--include-ignored"];

pub fn test_main_static(tests: &[&TestDescAndFn]) {
    standard::test_main_static(chosen(tests).as_deref().unwrap_or(tests))
}

/// In the list's own order. `None` if the harness has to choose.
fn chosen<'t>(tests: &[&'t TestDescAndFn]) -> Option<Vec<&'t TestDescAndFn>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut places = Vec::new();
    for name in arguments.iter().filter(|it| !OPTIONS.contains(&it.as_str())) {
        // The compiler sorts the list. If it did not, a name would go unfound.
        places.push(tests.binary_search_by(|it| it.desc.name.as_slice().cmp(name)).ok()?);
    }
    if places.is_empty() || !arguments.iter().any(|it| it == "--exact") {
        return None;
    }
    places.sort_unstable();
    places.dedup();
    Some(places.into_iter().map(|at| tests[at]).collect())
}
