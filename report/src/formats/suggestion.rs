//! The sentences about a suggested test that the formats share.

use model::{Kill, Suggestion};

use super::wording::{clip, visible_except};

/// Goes with a suggested test wherever it is shown.
pub(super) const CAVEAT: &str = "pins today's behaviour, so check that this is what you want";

/// Characters kept of a value.
const VALUE: usize = 120;

/// "`tests/shop.rs`, after `large_orders`". `prefix` goes before the path.
pub(super) fn place(test: &Suggestion, prefix: &str) -> String {
    let file = format!("`{prefix}{}`", test.file);
    match (&test.after, test.line) {
        (Some(after), _) => format!("{file}, after `{after}`"),
        (None, 0) => file,
        (None, line) => format!("{file}, after line {line}"),
    }
}

/// What the test sees today, and with the mutant, each with its label. An unknown one is left out.
pub(super) fn values(kill: &Kill) -> impl Iterator<Item = (&'static str, String)> {
    let values = [("today", &kill.today), ("with the mutant", &kill.mutated)];
    let known = values.into_iter().filter(|(_, value)| !value.is_empty());
    known.map(|(label, value)| (label, clip(value, VALUE).into_owned()))
}

/// Its code, safe to print, and still fit to paste.
pub(super) fn lines(test: &Suggestion) -> impl Iterator<Item = String> {
    test.code.lines().map(|line| {
        // A CI runner takes a line that starts so for a command.
        let comment = if line.trim_start().starts_with("::") { "/**/" } else { "" };
        format!("{comment}{}", visible_except(line, &['\t']))
    })
}
