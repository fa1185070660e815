//! Hollow tests, by label, and pseudo-tested functions.

use super::page::{Page, STRONG, WARN};
use crate::Audit;
use crate::formats::wording::{self, count, visible};

/// Entries shown under each label.
const ENTRIES: usize = 15;

pub(super) fn write(page: &mut Page, audit: &Audit) {
    let prefix = &page.view.path_prefix;
    let mut tests: Vec<_> = audit.hollow_tests.iter().collect();
    tests.sort_by_key(|test| test.label as u8);
    for alike in tests.chunk_by(|a, b| a.label == b.label) {
        let shown = page.shown(alike.len(), ENTRIES);
        for test in &alike[..shown] {
            let title = format!("`{}` {}", test.name, wording::hollowness(test.label));
            write_title(page, "hollow test", &title);
            let line = test.line.map(|line| format!(":{line}")).unwrap_or_default();
            page.arrow(1, &format!("{prefix}{}{line}", test.file));
            page.footnote(1, "why", &test.reason);
            page.end_paragraph();
        }
        write_rest(page, alike.len() - shown, "more such test");
    }

    let shown = page.shown(audit.pseudo_tested.len(), ENTRIES);
    for function in &audit.pseudo_tested[..shown] {
        let title = format!("tests run `{}`, and pass without its body", function.name);
        write_title(page, "pseudo-tested", &title);
        page.arrow(1, &format!("{prefix}{}:{}", function.file, function.line));
        if let Some(id) = function.mutants.first() {
            page.footnote(1, "help", &format!("`cargo mutate explain {id}` names the tests"));
        }
        page.end_paragraph();
    }
    write_rest(page, audit.pseudo_tested.len() - shown, "more pseudo-tested function");
}

fn write_title(page: &mut Page, label: &str, title: &str) {
    page.line(format_args!("{WARN}{label}{WARN:#}{STRONG}: {}{STRONG:#}", visible(title)));
}

fn write_rest(page: &mut Page, hidden: usize, noun: &str) {
    if hidden > 0 {
        page.left_out(&count(hidden, noun));
        page.end_paragraph();
    }
}
