//! Ids and fingerprints. Baselines store both, so how they are made must never change.

use std::{fmt::Write, rc::Rc};

use model::Operator;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

use crate::tokens::is_punct;

/// The tokens around an edit, spelled so that layout and comments make no difference.
#[derive(Clone, Default)]
pub(crate) struct Spelling {
    /// Every token.
    pub exact: String,
    /// Without the names of functions and modules, which a rename or a move changes.
    pub nameless: String,
    /// What the shape is made from. Proposals that share a spelling share this.
    pub code: Rc<Code>,
}

#[derive(Default)]
pub(crate) struct Code {
    pub tokens: TokenStream,
    /// The tokens are one field of a struct expression.
    pub is_field: bool,
}

impl Spelling {
    pub fn of(node: impl ToTokens) -> Spelling {
        Spelling::of_code(Code { tokens: node.into_token_stream(), is_field: false })
    }

    pub fn of_field(field: &syn::FieldValue) -> Spelling {
        Spelling::of_code(Code { tokens: field.to_token_stream(), is_field: true })
    }

    fn of_code(code: Code) -> Spelling {
        let mut spelled = Spelling::default();
        spelled.spell(code.tokens.clone());
        let [exact, nameless] = [&spelled.exact, &spelled.nameless].map(|text| digest(&[text]));
        Spelling { exact, nameless, code: Rc::new(code) }
    }

    fn spell(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            let next = tokens.get(at + 1);
            match token {
                _ if is_doc(token) || (is_punct(Some(token), '#') && next.is_some_and(is_doc)) => {}
                // A formatter adds and removes these.
                TokenTree::Punct(punct) if matches!(punct.as_char(), ',' | ';') => {}
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.spell(group.stream());
                }
                TokenTree::Group(group) => {
                    self.push("(", true);
                    self.spell(group.stream());
                    self.push(")", true);
                }
                TokenTree::Ident(word) => {
                    let called = matches!(next, Some(TokenTree::Group(g)) if g.delimiter() == Delimiter::Parenthesis);
                    let qualifies = is_punct(next, ':') && is_punct(tokens.get(at + 2), ':');
                    let word = word.to_string();
                    let is_name = qualifies || (called && !word.starts_with(char::is_uppercase));
                    self.push(&word, !is_name);
                }
                TokenTree::Punct(punct) => {
                    self.push(punct.as_char().encode_utf8(&mut [0; 4]), punct.as_char() != ':');
                }
                TokenTree::Literal(literal) => {
                    self.push(&literal.to_string().replace("\r\n", "\n"), true);
                }
            }
        }
    }

    fn push(&mut self, token: &str, is_nameless: bool) {
        self.exact.extend([token, " "]);
        if is_nameless {
            self.nameless.extend([token, " "]);
        }
    }
}

fn is_doc(token: &TokenTree) -> bool {
    let TokenTree::Group(group) = token else { return false };
    let mut inner = group.stream().into_iter();
    group.delimiter() == Delimiter::Bracket
        && matches!(inner.next(), Some(TokenTree::Ident(word)) if word == "doc")
        && is_punct(inner.next().as_ref(), '=')
}

/// A replacement without the brackets, spaces and kept text that it needs in order to parse.
pub(crate) fn essence(family: Operator, replacement: &str) -> &str {
    match family {
        Operator::Body => replacement,
        Operator::Deletion => "",
        // The return type settles the value, and the tokens tell a `?` from a returned value.
        Operator::Error => "",
        Operator::Logical if replacement.ends_with(')') => "",
        _ => replacement.split_whitespace().next_back().unwrap_or_default(),
    }
}

/// Twelve hex digits.
pub(crate) fn digest(parts: &[&str]) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_bytes()).update(&[0]);
    }
    hasher.finalize().to_hex()[..12].to_owned()
}

/// A digest of every token but doc comments and trailing commas: any other edit can weaken a test.
pub(crate) fn strict_digest(inherited: &str, node: impl ToTokens) -> String {
    fn spell(tokens: TokenStream, out: &mut String) {
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            match token {
                _ if is_punct(Some(&token), '#') && tokens.next_if(is_doc).is_some() => {}
                _ if is_punct(Some(&token), ',') && tokens.peek().is_none() => {}
                TokenTree::Group(group) => {
                    let _ = write!(out, "{:?}( ", group.delimiter());
                    spell(group.stream(), out);
                    out.push_str(") ");
                }
                leaf => _ = write!(out, "{leaf} "),
            }
        }
    }
    let mut spelled = String::new();
    spell(node.into_token_stream(), &mut spelled);
    digest(&[inherited, &spelled.replace("\r\n", "\n")])
}
