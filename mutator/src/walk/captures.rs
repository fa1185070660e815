//! Edits that change what a closure or an async block captures, and so when a value is dropped.
//! A guard keeps the original text beside the edit, and with it the original capture.

use std::collections::HashMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::{Edit, Span, locals::Locals, tokens::is_punct, words::words_in};

pub(crate) struct Captures {
    /// A site that is passed when the closure is made. The edit counts even if it is never called.
    pub anchor: usize,
    /// For each outer variable that it may take by value, from the first such use to the last.
    taken: HashMap<String, Span>,
}

impl Captures {
    pub fn of(body: TokenStream, is_move: bool, locals: &Locals, anchor: usize) -> Captures {
        let start = body.clone().into_iter().next().map_or(0, |it| it.span().byte_range().start);
        let mut captures = Captures { anchor, taken: HashMap::new() };
        captures.collect(body, is_move, false);
        captures.taken.retain(|name, _| locals.is_bound_before(name, start));
        captures
    }

    /// Without `move`, a variable counts as moved only where it is a whole argument.
    fn collect(&mut self, tokens: TokenStream, is_move: bool, in_arguments: bool) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            let (before, next) = (tokens[..at].last(), tokens.get(at + 1));
            match token {
                TokenTree::Group(group) => {
                    let is_call = group.delimiter() == Delimiter::Parenthesis
                        && matches!(before, Some(TokenTree::Ident(_)));
                    self.collect(group.stream(), is_move, is_call);
                }
                TokenTree::Ident(name) => {
                    let is_whole =
                        [before, next].into_iter().all(|it| it.is_none() || is_punct(it, ','));
                    let is_field = is_punct(before, '.') && !is_punct(tokens[..at - 1].last(), '.');
                    if (is_move && !is_field) || (in_arguments && is_whole) {
                        let span = name.span().byte_range();
                        self.taken.entry(name.to_string()).or_insert(span.clone()).end = span.end;
                    }
                }
                _ => {}
            }
        }
    }

    pub fn are_changed_by(&self, edit: &Edit) -> bool {
        let is_kept = |name: &str| words_in(&edit.replacement).any(|word| word == name);
        let is_within = |uses: &Span| edit.span.start <= uses.start && uses.end <= edit.span.end;
        self.taken.iter().any(|(name, uses)| is_within(uses) && !is_kept(name))
    }
}
