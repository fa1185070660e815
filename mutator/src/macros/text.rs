//! Which macro calls which, as far as the text shows. It may name too many.

use crate::{
    SourceFile, Unit,
    words::{is_in_word, last_word},
};

pub fn macro_calls(text: &str) -> impl Iterator<Item = String> {
    let ends = text.split_inclusive('!').filter_map(|it| it.strip_suffix('!'));
    ends.map(|before| last_word(before).into())
}

impl SourceFile {
    /// The name and the rules of each macro that is no part of a function.
    pub fn macro_rules(&self) -> impl Iterator<Item = (&str, &str)> {
        let macros = self.outline.iter().filter(|it| it.is_macro());
        let rules = macros.filter_map(|it| self.text[it.span.clone()].split_once("macro_rules!"));
        rules.filter_map(|(_, it)| it.trim_start().split_once(|it| !is_in_word(it)))
    }
}

impl Unit {
    /// The names of the macros that it lies in.
    pub fn macros(&self) -> impl Iterator<Item = &str> {
        self.name.split("::").filter_map(|it| it.strip_suffix('!'))
    }
}
