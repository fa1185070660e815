//! Enough of Rust's tokens and brackets to take a short expression apart.

/// Characters read of an expression, which also bounds the recursion.
const WINDOW: usize = 200;

const PAIRS: [&str; 11] = ["<<", ">>", "::", "&&", "||", "==", "!=", "<=", ">=", "=>", ".."];
/// What binds no tighter than `|`, and so ends one of its operands.
const BOUNDS: [&str; 22] = [
    "|", "&&", "||", "==", "!=", "<", ">", "<=", ">=", "=", "=>", "..", ",", ";", ":", "{", "}",
    "return", "if", "match", "in", "while",
];

pub(super) fn number(word: &str) -> Option<u128> {
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let digits = word.split(['u', 'i']).next()?.replace('_', "");
    match digits.split_at_checked(2) {
        Some(("0x", digits)) => u128::from_str_radix(digits, 16).ok(),
        Some(("0o", digits)) => u128::from_str_radix(digits, 8).ok(),
        Some(("0b", digits)) => u128::from_str_radix(digits, 2).ok(),
        _ => digits.parse().ok(),
    }
}

type Split<'t, 's> = (&'t [&'s str], &'s str, &'t [&'s str]);

/// At the last of these operators that is outside all brackets, and has something on its left.
pub(super) fn split<'t, 's>(tokens: &'t [&'s str], operators: &[&str]) -> Option<Split<'t, 's>> {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate().skip(1).rev() {
        depth += nesting(token);
        if depth == 0 && operators.contains(token) {
            return Some((&tokens[..at], token, &tokens[at + 1..]));
        }
    }
    None
}

/// How many of the tokens belong to the operand. `direction` is -1 if they come in reverse.
pub(super) fn operand_length<'t>(
    tokens: impl Iterator<Item = &'t &'t str>,
    direction: i32,
) -> usize {
    let mut depth = 0;
    let is_inside = |token: &&&str| {
        depth += direction * nesting(token);
        depth > 0 || depth == 0 && !BOUNDS.contains(token)
    };
    tokens.take_while(is_inside).count()
}

pub(super) fn is_balanced(tokens: &[&str]) -> bool {
    let mut depth = 0;
    tokens.iter().all(|token| {
        depth += nesting(token);
        depth >= 0
    })
}

fn nesting(token: &str) -> i32 {
    match token {
        "(" | "[" => 1,
        ")" | "]" => -1,
        _ => 0,
    }
}

pub(super) fn window_at_end(text: &str) -> &str {
    text.char_indices().nth_back(WINDOW).map_or(text, |(start, _)| &text[start..])
}

pub(super) fn window(text: &str) -> &str {
    text.char_indices().nth(WINDOW).map_or(text, |(end, _)| &text[..end])
}

pub(super) fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for line in text.lines() {
        let mut rest = line.split("//").next().unwrap_or_default().trim_start();
        while let Some(first) = rest.chars().next() {
            let length = match rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()) {
                0 if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
                0 => first.len_utf8(),
                word => word,
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
