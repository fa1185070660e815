//! Some tokens, as a digest and the names in them.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use camino::Utf8Path;
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use serde::{Deserialize, Serialize};
use syn::ext::IdentExt;

use crate::{
    tokens::{is_group, is_punct, is_word},
    words::{last_word, words_in},
};

/// A way in which code can refer to something. Paths are not resolved: a name stands for all that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(u64);

impl Name {
    /// Any file that is included as data, by a path that a macro puts together.
    pub const ANY_INCLUDED: Name = Name(0);
    /// Any item, by a name that a macro puts together.
    pub const ANY_ITEM: Name = Name(1);

    /// An identifier.
    pub fn word(word: &str) -> Name {
        Name(hash(("word", word)))
    }

    /// This identifier where it calls a macro, is given to one that may call it, or is renamed.
    pub fn called(self) -> Name {
        Name(hash(("called", self)))
    }

    /// A test function, by its last name or by its path as the harness prints it.
    pub fn test(name: &str) -> Name {
        Name(hash(("test", name)))
    }

    /// A test or a module of tests that a macro makes.
    pub fn made_test(name: &str) -> Name {
        Name(hash(("made test", name)))
    }

    /// A string, or the end of a path in one. It may name a variable or a file.
    pub fn text(text: &str) -> Name {
        Name(hash(("text", last_part(text))))
    }

    /// The same within `include_str!` or `include_bytes!`.
    pub fn included(path: &str) -> Name {
        Name(hash(("included", last_part(path))))
    }

    /// The `mod` item that declares this file.
    pub fn module(file: &Utf8Path) -> Name {
        Name(hash(("module", file.as_str())))
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// It differs from one build of the tool to the next, so only caches may hold it.
pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// Of the tokens, so that comments and line breaks make no difference.
    pub digest: u64,
    /// Sorted.
    pub mentions: Vec<Name>,
}

impl Code {
    /// For text that need not be Rust. Any change to it counts.
    pub fn of_text(text: &str) -> Code {
        let mut mentions = Vec::from_iter(words_in(text).map(Name::word));
        let called = text.split_inclusive('!').filter_map(|it| it.strip_suffix('!')).map(last_word);
        mentions.extend(called.map(|word| Name::word(word).called()));
        mentions.extend(text.split('"').flat_map(|it| [Name::text(it), Name::included(it)]));
        Code::new(hash(text), mentions)
    }

    /// The same, with the names that only its tokens show, if it is Rust.
    pub fn of_source(text: &str) -> Code {
        let tokens = crate::parse::tokenize(text, false).unwrap_or_default();
        let more = Reading { keeps_docs: false, tests: None }.code(tokens).mentions;
        let Code { digest, mentions } = Code::of_text(text);
        Code::new(digest, [mentions, more].concat())
    }

    pub fn has(&self, name: Name) -> bool {
        self.mentions.binary_search(&name).is_ok()
    }

    pub(super) fn new(digest: u64, mut mentions: Vec<Name>) -> Code {
        mentions.sort_unstable();
        mentions.dedup();
        Code { digest, mentions }
    }
}

/// How to read some tokens.
#[derive(Clone, Copy)]
pub(super) struct Reading<'r> {
    /// A macro may use them.
    pub keeps_docs: bool,
    /// For test code, which may also call a test: the names of the file's tests.
    pub tests: Option<&'r HashSet<&'r str>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Code,
    MacroInput,
    Attribute,
    Include,
}

#[derive(Default)]
struct Found {
    names: Vec<Name>,
    /// The words that could be a macro's name, in another macro's input or before an `as`.
    given: Vec<Name>,
    /// Those that are variables.
    bound: HashSet<Name>,
}

impl Reading<'_> {
    pub fn code(self, tokens: TokenStream) -> Code {
        self.code_with(tokens, HashSet::new())
    }

    /// `bound` are the variables that are declared outside it.
    pub fn code_with(self, tokens: TokenStream, bound: HashSet<Name>) -> Code {
        let (mut hasher, mut found) = (DefaultHasher::new(), Found { bound, ..Found::default() });
        self.read(tokens, Within::Code, &mut hasher, &mut found);
        let Found { mut names, given, bound } = found;
        names.extend(given.into_iter().filter(|it| !bound.contains(it)).map(Name::called));
        Code::new(hasher.finish(), names)
    }

    fn read(self, tokens: TokenStream, within: Within, out: &mut DefaultHasher, found: &mut Found) {
        let (tokens, mut at) = (Vec::from_iter(tokens), 0);
        while let Some(token) = tokens.get(at) {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            at += 1;
            let names = &mut found.names;
            match token {
                TokenTree::Punct(mark)
                    if mark.as_char() == '#' && !self.keeps_docs && doc_length(after) > 0 =>
                {
                    at += doc_length(after);
                }
                TokenTree::Punct(mark) => {
                    (0u8, mark.as_char(), mark.spacing() == Spacing::Joint).hash(out)
                }
                TokenTree::Group(group) => {
                    let inner = within_group(before, within);
                    if inner == Within::Include && !is_one_string(group.stream()) {
                        names.push(Name::ANY_INCLUDED);
                    }
                    (1u8, group.delimiter() as u8).hash(out);
                    self.read(group.stream(), inner, out, found);
                    2u8.hash(out);
                }
                TokenTree::Ident(ident) => {
                    let word = ident.unraw().to_string();
                    (3u8, &word).hash(out);
                    let is_macro = is_punct(after.first(), '!');
                    if (is_macro && (word == "line" || word == "column")) || word == "Location" {
                        let place = ident.span().start();
                        (place.line, place.column).hash(out);
                    } else if is_macro && (word == "paste" || word == "concat_idents") {
                        names.push(Name::ANY_ITEM);
                    }
                    if self.tests.is_some_and(|tests| may_be_a_test(&word, before, after, tests)) {
                        names.push(Name::test(&word));
                    }
                    let name = Name::word(&word);
                    names.push(name);
                    if is_macro {
                        names.push(name.called());
                    } else if is_word(before.last(), &["let", "mut"]) {
                        found.bound.insert(name);
                    } else if is_word(after.first(), &["as"])
                        || (within != Within::Code && stands_alone(before, after))
                    {
                        found.given.push(name);
                    }
                }
                TokenTree::Literal(literal) => {
                    let text = literal.to_string().replace("\r\n", "\n");
                    (4u8, &text).hash(out);
                    add_names_in_string(&text, within, names);
                    // `#[serde(with = "module")]` calls these two of that module.
                    if within == Within::Attribute && is_word(before.iter().nth_back(1), &["with"])
                    {
                        names.extend(["serialize", "deserialize"].map(Name::word));
                    }
                }
            }
        }
    }
}

/// How many tokens after a `#` are those of a doc comment.
fn doc_length(after: &[TokenTree]) -> usize {
    let at = usize::from(is_punct(after.first(), '!'));
    let Some(TokenTree::Group(group)) = after.get(at) else { return 0 };
    let mut inner = group.stream().into_iter();
    let is_doc = group.delimiter() == Delimiter::Bracket
        && is_word(inner.next().as_ref(), &["doc"])
        && is_punct(inner.next().as_ref(), '=');
    if is_doc { at + 1 } else { 0 }
}

fn within_group(before: &[TokenTree], outer: Within) -> Within {
    match before {
        [.., name, mark]
            if is_punct(Some(mark), '!')
                && is_word(Some(name), &["include_str", "include_bytes"]) =>
        {
            Within::Include
        }
        [.., mark] if is_punct(Some(mark), '#') => Within::Attribute,
        [.., TokenTree::Ident(_), mark] if is_punct(Some(mark), '!') && outer == Within::Code => {
            Within::MacroInput
        }
        _ => outer,
    }
}

/// Whether a word is no metavariable, field or method, and has none of those nor more of a path after it.
fn stands_alone(before: &[TokenTree], after: &[TokenTree]) -> bool {
    let is_in_a_path = is_punct(after.first(), ':') && is_punct(after.get(1), ':');
    let has_dot = is_punct(before.last(), '.') || is_punct(after.first(), '.');
    !is_in_a_path && !has_dot && !is_punct(before.last(), '$')
}

fn is_one_string(tokens: TokenStream) -> bool {
    matches!(Vec::from_iter(tokens)[..], [TokenTree::Literal(_)])
}

/// A test takes no argument and belongs to no type. One of another file has to be called.
fn may_be_a_test(
    word: &str,
    before: &[TokenTree],
    after: &[TokenTree],
    tests: &HashSet<&str>,
) -> bool {
    let is_of_a_type = match before {
        [.., TokenTree::Ident(owner), _, colon] if is_punct(Some(colon), ':') => {
            owner.to_string().starts_with(char::is_uppercase)
        }
        _ => is_punct(before.last(), '.') || is_word(before.last(), &["fn"]),
    };
    !is_of_a_type
        && match after.first() {
            Some(next @ TokenTree::Group(group)) if is_group(next, Delimiter::Parenthesis) => {
                group.stream().is_empty()
            }
            _ => tests.contains(word),
        }
}

fn add_names_in_string(literal: &str, within: Within, names: &mut Vec<Name>) {
    let inside = literal.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
    let Some((text, _)) = inside else { return };
    names.push(Name::text(text));
    match within {
        Within::Include => names.push(Name::included(text)),
        // As in `#[serde(default = "limit")]`.
        Within::Attribute => names.extend(words_in(text).map(Name::word)),
        // A format string names variables and constants in braces.
        Within::Code | Within::MacroInput => {
            let holes = text.split('{').skip(1).filter_map(|rest| rest.split('}').next());
            names.extend(holes.flat_map(words_in).map(Name::word));
        }
    }
}
