//! The styles and the building blocks of terminal output.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};

use crate::Mutant;
use crate::formats::View;
use crate::formats::wording::visible;

pub(super) const STRONG: Style = Style::new().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();

const LIST_ITEMS: usize = 10;

pub(super) struct Page<'a> {
    pub view: &'a View,
    text: String,
}

impl<'a> Page<'a> {
    pub fn new(view: &'a View) -> Page<'a> {
        Page { view, text: String::new() }
    }

    /// The caller has made any user's text in `line` [`visible`].
    pub fn line(&mut self, line: impl Display) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, "{line}");
    }

    pub fn end_paragraph(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// `label: text`, as rustc's `note:` and `help:`.
    pub fn labelled(&mut self, style: Style, label: &str, text: &str) {
        self.line(format_args!("{style}{label}{style:#}: {}", visible(text)));
    }

    /// `--> place`, after a gutter of `width` digits.
    pub fn arrow(&mut self, width: usize, place: &str) {
        self.line(format_args!("{:width$}{GUTTER}-->{GUTTER:#} {}", "", visible(place)));
    }

    /// `= label: text`, after a gutter of `width` digits.
    pub fn footnote(&mut self, width: usize, label: &str, text: &str) {
        let text = visible(text);
        self.line(format_args!(
            "{:width$} {GUTTER}={GUTTER:#} {STRONG}{label}{STRONG:#}: {text}",
            ""
        ));
    }

    /// How many of `available` items to show, where `limit` are enough.
    pub fn shown(&self, available: usize, limit: usize) -> usize {
        if self.view.all { available } else { available.min(limit) }
    }

    /// Says that `what` was left out, and where it is.
    pub fn left_out(&mut self, what: &str) {
        let report = self.view.full_report.as_deref().map(visible);
        let report = report.map(|path| format!(", or open {path}")).unwrap_or_default();
        self.line(format_args!("… and {what}: pass `--all`{report}"));
    }

    /// A heading and the first few items. Nothing if there are none.
    pub fn list(&mut self, style: Style, heading: &str, mut items: Vec<String>) {
        let hidden = items.split_off(self.shown(items.len(), LIST_ITEMS)).len();
        if hidden > 0 {
            items.push(format!("… and {hidden} more: pass `--all`"));
        }
        self.whole_list(style, heading, &items);
    }

    pub fn whole_list(&mut self, style: Style, heading: &str, items: &[String]) {
        if items.is_empty() {
            return;
        }
        self.line(format_args!("{style}{heading}:{style:#}"));
        for item in items {
            self.line(format_args!("  - {}", visible(item)));
        }
        self.end_paragraph();
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// `file:line:column`, as terminals and editors open it.
pub(super) fn place(view: &View, mutant: &Mutant) -> String {
    format!("{}{}:{}:{}", view.path_prefix, mutant.file, mutant.line, mutant.column)
}
