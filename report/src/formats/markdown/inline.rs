//! Users' text as Markdown that shows it and does nothing else.
//!
//! A backslash does not stop a mention, a link or a quick action, but a code span does. So
//! whatever is not a plain word goes into one.

use crate::formats::wording::{clip, visible};

/// Characters kept of one text, so that no item outgrows its section.
const LENGTH: usize = 400;

/// A sentence in which pairs of backticks mark code.
pub(super) fn prose(text: &str) -> String {
    let text = clip(text, LENGTH);
    let text = visible(&text);
    let mut markdown = String::new();
    if text.matches('`').count() % 2 == 1 {
        push_words(&mut markdown, &text);
        return markdown;
    }
    for (at, piece) in text.split('`').enumerate() {
        match at % 2 {
            0 => push_words(&mut markdown, piece),
            _ => push_code(&mut markdown, piece),
        }
    }
    markdown
}

pub(super) fn code(text: &str) -> String {
    let mut markdown = String::new();
    push_code(&mut markdown, &visible(&clip(text, LENGTH)));
    markdown
}

/// Code in a table, where a bar ends the cell even inside a code span.
pub(super) fn cell(text: &str) -> String {
    if !text.contains('|') {
        return code(text);
    }
    let entity = |c: char| match c.is_ascii_punctuation() {
        true => format!("&#{};", u32::from(c)),
        false => c.to_string(),
    };
    format!("<code>{}</code>", visible(&clip(text, LENGTH)).chars().map(entity).collect::<String>())
}

/// More backticks than `text` has in a row, and no fewer than `least`.
pub(super) fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn push_words(markdown: &mut String, text: &str) {
    for (at, word) in text.split(' ').enumerate() {
        if at > 0 && !markdown.is_empty() {
            markdown.push(' ');
        }
        let bare = word.trim_end_matches([',', '.', ':', ';', ')']);
        let stem = bare.trim_start_matches('(');
        let is_word = stem.chars().all(|c| c.is_alphanumeric() || "'-".contains(c));
        let is_figure = stem.chars().all(|c| c.is_ascii_digit() || ".%+-".contains(c));
        // At the start of a line, a sign or a figure could open a list or draw a rule.
        let opens_block = markdown.is_empty()
            && (word.starts_with(['-', '+']) || is_figure && word.ends_with(['.', ')']));
        if (is_word || is_figure) && !opens_block {
            markdown.push_str(word);
        } else {
            push_code(markdown, bare);
            markdown.push_str(&word[bare.len()..]);
        }
    }
}

fn push_code(markdown: &mut String, text: &str) {
    if text.is_empty() {
        return;
    }
    // Two fences that touch would read as one.
    if markdown.ends_with('`') {
        markdown.push(' ');
    }
    let fence = fence(text, 1);
    let padding = if text.contains('`') { " " } else { "" };
    markdown.extend([&fence, padding, text, padding, &fence]);
}
