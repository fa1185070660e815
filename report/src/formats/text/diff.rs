//! A mutant's edit in colour, as rustc shows a suggestion.

use anstyle::AnsiColor;

use super::page::{GUTTER, Page, place};
use crate::Mutant;
use crate::formats::View;
use crate::formats::snippet::{self, Row, Side};

/// The lines that the mutant changes, before and after, each with its number.
pub fn diff(source: &str, mutant: &Mutant) -> String {
    let view = View::default();
    let mut page = Page::new(&view);
    let rows = snippet::rows(source, mutant);
    write_rows(&mut page, &rows, gutter_width(&rows));
    page.finish()
}

/// Writes the mutant's place and diff, and returns the gutter's width for footnotes to match.
pub(super) fn write_placed(page: &mut Page, source: &str, mutant: &Mutant) -> usize {
    let rows = snippet::rows(source, mutant);
    let width = gutter_width(&rows);
    let mut place = place(page.view, mutant);
    if !mutant.function.is_empty() {
        place += &format!(" in {}", mutant.function);
    }
    page.arrow(width, &place);
    write_rows(page, &rows, width);
    width
}

fn gutter_width(rows: &[Row]) -> usize {
    rows.iter().filter_map(|row| row.line).max().map_or(1, |line| line.to_string().len())
}

fn write_rows(page: &mut Page, rows: &[Row], width: usize) {
    for Row { side, line, before, changed, after } in rows {
        let colour = match side {
            Side::Removed => AnsiColor::Red.on_default().bold(),
            Side::Added => AnsiColor::Green.on_default().bold(),
        };
        let line = line.map(|line| line.to_string()).unwrap_or_default();
        page.line(format_args!(
            "{GUTTER}{line:>width$}{GUTTER:#} {colour}{}{colour:#} \
             {before}{colour}{changed}{colour:#}{after}",
            side.sign()
        ));
    }
}
