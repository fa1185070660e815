//! The words of Rust code that is only text here: names, keywords and numbers.

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Of strings and comments too.
pub fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_word(it)).filter(|word| !word.is_empty())
}

/// Empty if the text starts with anything else.
pub fn first_word(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_in_word).len()]
}

/// Empty if the text ends with anything else.
pub fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_in_word).len()..]
}

#[test]
fn a_word_has_letters_digits_and_underscores() {
    let text = "größe_2(a, \"b\").c1";
    assert_eq!(Vec::from_iter(words_in(text)), ["größe_2", "a", "b", "c1"]);
    assert_eq!([first_word(text), last_word(text)], ["größe_2", "c1"]);
    assert_eq!([first_word("(a)"), last_word("(a)")], ["", ""]);
}
