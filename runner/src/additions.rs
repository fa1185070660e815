//! Lines that are added to the sources for one build, and what the compiler says of them.

use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use mutator::Catalog;
use sandbox::Tree;

#[derive(Clone, Debug)]
pub struct Addition {
    /// A position in the catalog.
    pub file: usize,
    /// How many of the file's lines come before it.
    pub after_line: usize,
    /// Whole lines.
    pub text: String,
}

/// An error or a warning within an addition.
#[derive(Clone, Debug)]
pub struct Complaint {
    pub addition: usize,
    /// From 0, within the addition. The columns count characters.
    pub line: usize,
    pub columns: Range<usize>,
    /// Of an error, such as `E0308`, or else the name of a lint.
    pub code: String,
    pub is_error: bool,
    /// A `use` item that would mend it.
    pub import: Option<String>,
}

#[derive(Debug, Default)]
pub struct Compiled {
    pub complaints: Vec<Complaint>,
    /// For each failure that no addition accounts for: its first error, and the root file of its crate
    /// if that is known.
    pub failures: Vec<(Option<Utf8PathBuf>, String)>,
}

/// With those of the additions that are in this file.
pub(crate) fn to_text(text: &str, file: usize, additions: &[Addition]) -> String {
    let (mut lines, mut done, mut whole) = (text.split_inclusive('\n'), 0, String::new());
    for (_, addition) in in_order(file, additions) {
        whole.extend(lines.by_ref().take(addition.after_line - done));
        if !whole.is_empty() && !whole.ends_with('\n') {
            whole.push('\n');
        }
        whole += &addition.text;
        done = addition.after_line;
    }
    whole.extend(lines);
    whole
}

fn in_order(file: usize, additions: &[Addition]) -> Vec<(usize, &Addition)> {
    let mut of_file =
        Vec::from_iter(additions.iter().enumerate().filter(|(_, it)| it.file == file));
    of_file.sort_by_key(|(_, it)| it.after_line);
    of_file
}

/// Which of the file's own lines a line of the whole text is. Both count from 1.
pub fn line_without_additions(file: usize, additions: &[Addition], line: usize) -> Option<usize> {
    let mut added = 0;
    for (_, addition) in in_order(file, additions) {
        if line <= addition.after_line + added {
            break;
        }
        added += addition.text.lines().count();
        if line <= addition.after_line + added {
            return None;
        }
    }
    Some(line - added)
}

/// The addition that holds a line of the whole text, and the line within it. Both count from 0.
fn locate(file: usize, additions: &[Addition], line: usize) -> Option<(usize, usize)> {
    let mut added = 0;
    for (at, addition) in in_order(file, additions) {
        let (start, length) = (addition.after_line + added, addition.text.lines().count());
        if (start..start + length).contains(&line) {
            return Some((at, line - start));
        }
        added += length;
    }
    None
}

impl Compiled {
    /// From what the compiler has said of each crate.
    pub(crate) fn of<'d>(
        catalog: &Catalog,
        tree: &Tree,
        additions: &[Addition],
        crates: impl Iterator<Item = (Option<&'d Utf8Path>, &'d [Diagnostic])>,
    ) -> Compiled {
        let place = |span: &DiagnosticSpan| {
            let real = tree.real_of(&tree.root.join(&span.file_name))?;
            let file = catalog.files.iter().position(|it| it.path == real)?;
            let (addition, line) = locate(file, additions, span.line_start.checked_sub(1)?)?;
            Some((
                addition,
                line,
                span.column_start.saturating_sub(1)..span.column_end.saturating_sub(1),
            ))
        };
        let complaint = |said: &Diagnostic| {
            let mut spans = Vec::from_iter(
                said.spans.iter().chain(said.children.iter().flat_map(|it| &it.spans)),
            );
            spans.sort_by_key(|span| !span.is_primary);
            let with_callers = spans.into_iter().flat_map(|span| {
                std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|it| &it.span))
            });
            let (addition, line, columns) = with_callers.into_iter().find_map(place)?;
            let code = said.code.as_ref().map(|it| it.code.clone()).unwrap_or_default();
            let is_error = said.level == DiagnosticLevel::Error;
            Some(Complaint { addition, line, columns, code, is_error, import: import_in(said) })
        };
        let mut compiled = Compiled::default();
        for (root, diagnostics) in crates {
            let complaints = Vec::from_iter(diagnostics.iter().filter_map(complaint));
            let first_error = diagnostics.iter().find(|it| it.level == DiagnosticLevel::Error);
            if let (Some(error), false) = (first_error, complaints.iter().any(|it| it.is_error)) {
                let text = error.rendered.as_ref().unwrap_or(&error.message);
                compiled.failures.push((root.map(Into::into), tree.as_the_user_sees(text)));
            }
            for said in diagnostics.iter().filter(|it| complaint(it).is_some()) {
                tracing::debug!("{}", said.rendered.as_ref().unwrap_or(&said.message));
            }
            compiled.complaints.extend(complaints);
        }
        compiled
    }
}

fn import_in(said: &Diagnostic) -> Option<String> {
    let suggested = said.children.iter().flat_map(|it| &it.spans);
    let imports = suggested.filter_map(|it| Some(it.suggested_replacement.as_ref()?.trim()));
    // The standard library's own path is the one that a reader knows.
    let imports = imports.filter(|it| it.starts_with("use ") && !it.contains("__mutate"));
    let imports = imports.map(|it| {
        it.replace("use crate::std::", "use std::").replace("use crate::alloc::", "use alloc::")
    });
    imports.min_by_key(|it| !it.starts_with("use std::"))
}

#[test]
fn each_added_line_is_found_again() {
    let addition = |file, after_line, text: &str| Addition { file, after_line, text: text.into() };
    let all = [addition(0, 2, "z\n"), addition(1, 0, "other\n"), addition(0, 1, "x\ny\n")];
    assert_eq!(to_text("a\nb", 0, &all), "a\nx\ny\nb\nz\n");
    let found = Vec::from_iter((0..5).map(|line| locate(0, &all, line)));
    assert_eq!(found, [None, Some((2, 0)), Some((2, 1)), None, Some((0, 0))]);
    let own = Vec::from_iter((1..=5).map(|line| line_without_additions(0, &all, line)));
    assert_eq!(own, [Some(1), None, None, Some(2), None]);
}
