//! The user's arguments for the test harness.

use crate::{error::Error, options::without};

/// They change only what is printed, which has to stay as the tool reads it.
const ABOUT_OUTPUT: [&str; 6] =
    ["--nocapture", "--no-capture", "--show-output", "-q", "--quiet", "--report-time"];
const ABOUT_OUTPUT_WITH_VALUE: [&str; 3] = ["--format", "--color", "--logfile"];

/// Those that can change a result.
pub(crate) fn for_running(arguments: &[String]) -> Vec<String> {
    let mut kept = without(arguments, &ABOUT_OUTPUT_WITH_VALUE);
    kept.retain(|argument| !ABOUT_OUTPUT.contains(&argument.as_str()));
    kept
}

/// Those that choose tests.
pub(crate) fn for_choosing(arguments: &[String]) -> Vec<String> {
    without(&for_running(arguments), &["--test-threads"])
}

/// Whether it is still needed where tests are asked for by name.
pub(crate) fn is_about_ignored(argument: &str) -> bool {
    argument == "--ignored" || argument == "--include-ignored"
}

/// For a run in which no test is chosen.
pub(crate) fn check_none_expected(arguments: &[String]) -> Result<(), Error> {
    match for_choosing(arguments).join(" ") {
        chosen if chosen.is_empty() => Ok(()),
        chosen => Err(Error::Usage(format!(
            "the test arguments `{chosen}` match no test; `cargo test -- --list` shows the names"
        ))),
    }
}

#[test]
fn options_go_with_their_values() {
    let given = "--nocapture --format terse fee --color=always --test-threads 1 --skip slow";
    let given: Vec<String> = given.split(' ').map(Into::into).collect();
    assert_eq!(for_running(&given).join(" "), "fee --test-threads 1 --skip slow");
    assert_eq!(for_choosing(&given).join(" "), "fee --skip slow");
}
