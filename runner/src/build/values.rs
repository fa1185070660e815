//! Tells the errors that come of choosing a constant's value when the program starts: those of code
//! that needs it sooner, or that needs a value of its own.

use std::collections::HashSet;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpanLine};
use mutator::words_in;

/// A static in a pattern or a constant, or one that is moved or changed. A mutant's copy of such code
/// has the same error, which is not its fault.
const OF_STATICS: [&str; 13] = [
    "E0013", "E0080", "E0158", "E0435", "E0507", "E0508", "E0530", "E0532", "E0594", "E0596",
    "E0658", "E0659", "E0747",
];
const EVALUATION_FAILED: &str = "E0080";
/// A call of a function that has lost its `const`, or a reference that no longer lives for ever.
const OF_CONSTANTS: [&str; 4] = ["E0015", "E0515", "E0597", "E0716"];

/// Whether code could have this error against the switchable text, and compile against the user's.
pub(crate) fn may_come_of_switching(error: &Diagnostic) -> bool {
    let code = error.code.as_ref().map_or("", |it| &it.code);
    OF_STATICS.contains(&code) || OF_CONSTANTS.contains(&code)
}

/// The words of an error that may name such a constant.
pub(super) fn suspects(error: &Diagnostic, is_in_a_mutant: bool) -> HashSet<String> {
    let code = error.code.as_ref().map_or("", |it| &it.code);
    let labels = error.spans.iter().filter_map(|span| span.label.clone());
    let said = Vec::from_iter(labels.chain([error.message.clone()]));
    // An edit can also make an evaluation fail by itself, as by an overflow.
    let is_of_a_static = OF_STATICS.contains(&code)
        && (code != EVALUATION_FAILED || said.iter().any(|it| it.contains("static")));
    if is_in_a_mutant && !is_of_a_static {
        return HashSet::new();
    }
    let quoted = error.spans.iter().flat_map(|span| &span.text).map(highlighted);
    let words = |text: String| Vec::from_iter(words_in(&text).map(str::to_owned));
    said.into_iter().chain(quoted).flat_map(words).collect()
}

fn highlighted(line: &DiagnosticSpanLine) -> String {
    let characters = line.text.chars().take(line.highlight_end.saturating_sub(1));
    characters.skip(line.highlight_start.saturating_sub(1)).collect()
}
