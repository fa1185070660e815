//! The sentences about a suggested test that the formats share.

use std::collections::HashMap;

use anstyle::Style;
use model::{Kill, Suggestion};

use super::{
    View,
    wording::{clip, visible, visible_except},
};
use crate::Mutant;

/// Goes with a suggested test wherever it is shown.
pub(super) const CAVEAT: &str = "pins today's behaviour, so check that this is what you want";

/// Characters kept of a value.
const VALUE: usize = 120;

/// "`tests/shop.rs`, after `large_orders`". `prefix` goes before the path.
pub(super) fn place(test: &Suggestion, prefix: &str) -> String {
    let file = format!("`{prefix}{}`", test.file);
    match (&test.after, test.line) {
        _ if let Some(name) = &test.new_module => {
            format!("{file}, in a new `mod {name}` that has `use super::*;`")
        }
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

/// For a terminal, with all that it kills. `mutants` are by id.
pub fn suggested_test(test: &Suggestion, mutants: &HashMap<&str, &Mutant>, view: &View) -> String {
    const KILLS_SHOWN: usize = 4;
    let (bold, shown) = (Style::new().bold(), if view.all { usize::MAX } else { KILLS_SHOWN });
    let mut text = format!("{bold}{}{bold:#}:\n\n", visible(&place(test, &view.path_prefix)));
    text.extend(lines(test).map(|line| format!("    {line}").trim_end().to_owned() + "\n"));
    text.push('\n');
    for Kill { id, today, mutated } in test.kills.iter().take(shown) {
        let edit = mutants.get(&**id).map_or("", |it| &it.description);
        let kill = format!(
            "{id}, {edit}, which gives {} for {}",
            clip(mutated, VALUE),
            clip(today, VALUE)
        );
        text += &format!("  = {bold}kills{bold:#}: {}\n", visible(&kill));
    }
    if let Some(more @ 1..) = test.kills.len().checked_sub(shown) {
        text += &format!("  = {bold}kills{bold:#}: {more} more\n");
    }
    text + &format!("  = {bold}note{bold:#}: this {CAVEAT}\n")
}
