//! A mutant's edit as the few lines that a reader needs, and where it ends.

use super::wording::{clip, visible};
use crate::Mutant;

/// Lines shown of each side of an edit. A function's body can be hundreds.
const LINES_KEPT: usize = 6;
/// Characters shown of each part of a line.
const WIDTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Removed,
    Added,
}

impl Side {
    pub fn sign(self) -> char {
        match self {
            Side::Removed => '-',
            Side::Added => '+',
        }
    }
}

/// One line of a diff, safe to print. `changed` is the part that the edit touches.
#[derive(Debug)]
pub(super) struct Row {
    pub side: Side,
    /// `None` for the row that stands for lines left out.
    pub line: Option<usize>,
    pub before: String,
    pub changed: String,
    pub after: String,
}

pub(super) fn rows(source: &str, mutant: &Mutant) -> Vec<Row> {
    let (before, after) = rest_of_lines(source, mutant);
    let mut rows = side(Side::Removed, mutant.line, before, &mutant.original, after);
    if [before, &mutant.replacement, after].iter().any(|part| !part.trim().is_empty()) {
        rows.extend(side(Side::Added, mutant.line, before, &mutant.replacement, after));
    }
    rows
}

/// What stands before the edit on its first line, and after it on its last.
/// Both are empty if the mutant does not fit the source.
pub(super) fn rest_of_lines<'a>(source: &'a str, mutant: &Mutant) -> (&'a str, &'a str) {
    if source.get(mutant.start..mutant.end) != Some(&mutant.original) {
        return ("", "");
    }
    let before = source[..mutant.start].rsplit('\n').next().unwrap_or_default();
    let after = source[mutant.end..].lines().next().unwrap_or_default();
    (before.trim_start_matches('\u{feff}'), after)
}

/// A line and a column, both from 1.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(super) struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub fn of(mutant: &Mutant) -> Position {
        Position { line: mutant.line.max(1), column: mutant.column.max(1) }
    }

    /// The position just past `text`, if it starts here. `width` counts a line's columns.
    pub fn past(self, text: &str, width: fn(&str) -> usize) -> Position {
        match text.rsplit_once('\n') {
            None => Position { column: self.column.saturating_add(width(text)), ..self },
            Some((_, last)) => Position {
                line: self.line.saturating_add(text.matches('\n').count()),
                column: 1 + width(last),
            },
        }
    }
}

pub(super) fn characters(text: &str) -> usize {
    text.chars().count()
}

fn side(side: Side, first_line: usize, before: &str, changed: &str, after: &str) -> Vec<Row> {
    let lines: Vec<&str> = changed.split('\n').collect();
    let last = lines.len() - 1;
    let row = |at: usize| Row {
        side,
        line: Some(first_line.saturating_add(at)),
        before: if at == 0 { printable(&clip_start(before)) } else { String::new() },
        changed: printable(&clip(lines[at].trim_end_matches('\r'), WIDTH)),
        after: if at == last { printable(&clip(after, WIDTH)) } else { String::new() },
    };
    if lines.len() <= LINES_KEPT {
        return (0..=last).map(row).collect();
    }
    let head = LINES_KEPT - 3;
    let gap = Row {
        side,
        line: None,
        before: format!("… {} more lines", last - head),
        changed: String::new(),
        after: String::new(),
    };
    (0..head).map(row).chain([gap, row(last)]).collect()
}

fn clip_start(text: &str) -> String {
    match text.char_indices().nth_back(WIDTH) {
        Some((at, _)) => format!("…{}", &text[at..]),
        None => text.to_owned(),
    }
}

fn printable(code: &str) -> String {
    visible(&code.replace('\t', "    ")).into_owned()
}
