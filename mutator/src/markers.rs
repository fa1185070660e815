//! `// mutate: skip REASON` comments.

use proc_macro2::TokenStream;

use crate::{Family, SourceFile, Span, syntax::token_spans};

#[derive(Clone, Debug)]
pub struct Marker {
    pub line: usize,
    /// The one family that it skips, or `None` for all.
    pub family: Option<Family>,
    pub reason: String,
    /// Whether it skips a mutant or a module.
    pub used: bool,
    pub(crate) covers: Span,
}

impl Marker {
    pub(crate) fn skips(&self, family: Family, edit: &Span) -> bool {
        // A marker after the last line of a statement covers that statement's deletion.
        let ends_here = family == Family::Deletion && self.covers.contains(&(edit.end - 1));
        self.family.is_none_or(|only| only == family)
            && (self.covers.contains(&edit.start) || ends_here)
    }
}

/// An item, statement, match arm or field, which a marker can stand above.
pub(crate) struct Node {
    pub span: Span,
    /// Where its outer attributes and doc comments end.
    pub attributes_end: usize,
}

/// The markers of a file, and each malformed one's line and fault.
pub(crate) fn find(
    file: &SourceFile,
    tokens: TokenStream,
    nodes: &[Node],
) -> (Vec<Marker>, Vec<(usize, String)>) {
    let (mut markers, mut faults) = (Vec::new(), Vec::new());
    let mut tokens = token_spans(tokens);
    tokens.sort_by_key(|token| (token.start, std::cmp::Reverse(token.end)));
    tokens.dedup_by(|inner, outer| inner.end <= outer.end);
    let mut gap_start = 0;
    for next in tokens.into_iter().chain([file.text.len()..file.text.len()]) {
        let mut offset = gap_start;
        for (nth, piece) in file.text[gap_start..next.start].split_inclusive('\n').enumerate() {
            let line = file.line_of(offset);
            match read(piece) {
                Some(Ok((family, reason))) => {
                    let covers = if nth == 0 && gap_start > 0 {
                        line_span(file, line)
                    } else {
                        node_below(nodes, gap_start, next.start)
                            .unwrap_or_else(|| line_span(file, file.line_of(next.start)))
                    };
                    markers.push(Marker { line, family, reason, used: false, covers });
                }
                Some(Err(fault)) => faults.push((line, fault)),
                None => {}
            }
            offset += piece.len();
        }
        gap_start = next.end;
    }
    (markers, faults)
}

fn read(comment: &str) -> Option<Result<(Option<Family>, String), String>> {
    let comment = comment.trim_start_matches('\u{feff}').trim().strip_prefix("//")?;
    let rest = comment.trim_start().strip_prefix("mutate:")?.trim_start().strip_prefix("skip")?;
    if rest.starts_with(char::is_alphanumeric) {
        return None;
    }
    let (family, reason) = match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
        Some((name, reason)) => match name.trim().parse() {
            Ok(family) => (Some(family), reason),
            Err(fault) => return Some(Err(fault)),
        },
        None => (None, rest),
    };
    let reason = reason.trim_start_matches([':', '-', ' ']).trim();
    Some(match reason {
        "" => Err("this marker gives no reason; write `// mutate: skip REASON`".to_owned()),
        _ => Ok((family, reason.to_owned())),
    })
}

/// The outermost node that starts after a comment, or whose attributes the comment is among.
fn node_below(nodes: &[Node], previous_end: usize, next_start: usize) -> Option<Span> {
    let among_attributes =
        |node: &Node| node.span.start < previous_end && previous_end <= node.attributes_end;
    let node = nodes.iter().find(|node| node.span.start == next_start || among_attributes(node))?;
    Some(node.span.clone())
}

fn line_span(file: &SourceFile, line: usize) -> Span {
    file.line_starts[line - 1]..file.line_starts.get(line).copied().unwrap_or(file.text.len())
}
