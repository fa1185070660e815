//! Literals by their value, and the parts of a format string.

use proc_macro2::Literal;

use crate::words::{is_in_word, last_word};

/// One spelling for `0xFF` and `0xff`, for `1.` and `1.0`, and for a string however it is wrapped.
pub(super) fn canonical(literal: &Literal) -> String {
    let text = literal.to_string();
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return string(literal).map_or(text.replace("\r\n", "\n"), |value| format!("{value:?}"));
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    let Some((whole, rest)) = text.split_once('.') else { return text };
    let (fraction, suffix) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
    match fraction.trim_end_matches('0') {
        "" if !suffix.is_empty() => format!("{whole}{suffix}"),
        fraction => format!("{whole}.{fraction}{suffix}"),
    }
}

pub(super) fn string(literal: &Literal) -> Option<String> {
    if !literal.to_string().starts_with(['"', 'r']) {
        return None;
    }
    match syn::Lit::new(literal.clone()) {
        syn::Lit::Str(text) => Some(text.value().replace("\r\n", "\n")),
        _ => None,
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Position(usize),
    Name(&'a str),
}

/// A format string, cut wherever it refers to an argument.
pub(super) fn pieces(format: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut positions) = (Vec::new(), 0..);
    let mut next = || Piece::Position(positions.next().unwrap_or_default());
    let (mut rest, mut from) = (format, 0);
    while let Some(open) = rest[from..].find('{').map(|at| from + at + 1) {
        if rest[open..].starts_with('{') {
            from = open + 1;
            continue;
        }
        let Some((inside, after)) = rest[open..].split_once('}') else { break };
        let (value, style) = inside.split_once(':').unwrap_or((inside, ""));
        if !value.trim_end().chars().all(is_in_word) {
            from = open;
            continue;
        }
        pieces.push(Piece::Text(&rest[..open]));
        // `.*` takes its argument before the value does.
        let precision = style.split_once(".*").map(|(before, after)| (before, next(), after));
        pieces.push(if value.trim_end().is_empty() { next() } else { argument(value.trim_end()) });
        match precision {
            Some((before, taken, after)) => {
                cut_style(before, &mut pieces);
                pieces.extend([Piece::Text("."), taken, Piece::Text(after)]);
            }
            None => cut_style(style, &mut pieces),
        }
        pieces.push(Piece::Text("}"));
        (rest, from) = (after, 0);
    }
    pieces.push(Piece::Text(rest));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

/// A width or a precision may be an argument, as in `>width$.2$`.
fn cut_style<'a>(style: &'a str, pieces: &mut Vec<Piece<'a>>) {
    for part in style.split_inclusive('$') {
        let before_dollar = part.strip_suffix('$').unwrap_or_default();
        let word = last_word(before_dollar);
        // A zero before it is a flag.
        let word = if word.len() > 1 { word.strip_prefix('0').unwrap_or(word) } else { word };
        let (text, word) = match word {
            "" => (part, None),
            word => (&before_dollar[..before_dollar.len() - word.len()], Some(argument(word))),
        };
        let (text, dot) = text.strip_suffix('.').map_or((text, ""), |text| (text, "."));
        pieces.extend([Piece::Text(text), Piece::Text(dot)].into_iter().chain(word));
    }
}

fn argument(word: &str) -> Piece<'_> {
    word.parse().map_or(Piece::Name(word), Piece::Position)
}
