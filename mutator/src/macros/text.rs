//! Which macro calls which, as far as the text shows. It may name too many.

use crate::SourceFile;

pub fn macro_calls(text: &str) -> impl Iterator<Item = String> {
    let ends = text.split_inclusive('!').filter_map(|it| it.strip_suffix('!'));
    ends.filter_map(|before| before.rsplit(is_no_letter).next()).map(Into::into)
}

pub fn is_no_letter(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

impl SourceFile {
    /// The name and the rules of each macro that is no part of a function.
    pub fn macro_rules(&self) -> impl Iterator<Item = (&str, &str)> {
        let macros = self.outline.iter().filter(|it| it.is_macro());
        let rules = macros.filter_map(|it| self.text[it.span.clone()].split_once("macro_rules!"));
        rules.filter_map(|(_, it)| it.trim_start().split_once(is_no_letter))
    }
}
