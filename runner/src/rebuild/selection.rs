//! The arguments that run one test, and few others.

use super::failures::Program;
use crate::{
    cargo::test_args,
    job::{Settings, TestTool},
};

/// Those for cargo, and those for the harness. `None` if the test cannot be asked for by name.
pub(super) fn of(
    name: &str,
    programs: &[Program],
    settings: &Settings,
) -> Option<(Vec<String>, Vec<String>)> {
    let given = &settings.test_args;
    let (label, within) =
        name.split_once(": ").map_or((name, None), |(label, it)| (label, Some(it)));
    let program = programs.iter().find(|program| program.label == label);
    let mut for_harness: Vec<String> = match settings.test_tool {
        TestTool::Cargo => {
            given.iter().filter(|it| test_args::is_about_ignored(it)).cloned().collect()
        }
        // Its profile and its retries hold for a single test too.
        TestTool::Nextest => {
            test_args::for_running(given).into_iter().filter(|it| it != "--exact").collect()
        }
    };
    let target = match within {
        // Rustdoc parts its arguments at spaces, so the filter is the item or else the file.
        Some(doctest) if doctest.contains("(line ") => {
            let item = doctest.split(' ').next().filter(|it| *it != "(line");
            let file = || label.replace('/', std::path::MAIN_SEPARATOR_STR);
            for_harness.push(item.map_or_else(file, Into::into));
            "--doc"
        }
        Some(test) => {
            for_harness.extend(["--exact".into(), test.into()]);
            &program?.selection
        }
        None => {
            for_harness = test_args::for_running(given);
            &program?.selection
        }
    };
    Some((vec![target.to_owned(), "--no-fail-fast".into()], for_harness))
}
