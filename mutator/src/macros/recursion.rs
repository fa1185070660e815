//! The calls in a macro that can lead back to it. A copy of one would multiply at each level.
//!
//! This goes by names, so it errs towards "can".

use std::collections::{HashMap, HashSet};

use proc_macro2::{TokenStream, TokenTree};

use crate::parse::is_punct;

/// A `macro_rules!`, with the name and the offset of each call in it.
pub(crate) struct Definition {
    name: String,
    calls: Vec<(String, usize)>,
}

/// Stands for the macro of `$callback!(..)`.
const ANY: &str = "$";

impl Definition {
    pub fn new(name: String, rules: TokenStream) -> Definition {
        let mut definition = Definition { name, calls: Vec::new() };
        definition.collect(rules);
        definition
    }

    fn collect(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for at in 0..tokens.len() {
            match &tokens[at..] {
                [TokenTree::Group(group), ..] => self.collect(group.stream()),
                [TokenTree::Ident(name), mark, TokenTree::Group(_), ..]
                    if is_punct(Some(mark), '!') =>
                {
                    let is_given = is_punct(tokens[..at].last(), '$');
                    let called = if is_given { ANY.to_owned() } else { name.to_string() };
                    self.calls.push((called, name.span().byte_range().start));
                }
                _ => {}
            }
        }
    }
}

/// For each file's definitions, the offsets of those calls, in order.
pub(crate) fn calls_that_lead_back(files: &[Vec<Definition>]) -> Vec<Vec<usize>> {
    let mut callers: HashMap<&str, HashSet<&str>> = HashMap::new();
    for Definition { name, calls } in files.iter().flatten() {
        calls.iter().for_each(|(called, _)| _ = callers.entry(called).or_default().insert(name));
    }
    let of_definition = |definition: &Definition| {
        let mut leading_back = HashSet::new();
        let mut waiting = vec![&*definition.name];
        while let Some(name) = waiting.pop() {
            if leading_back.insert(name) {
                waiting.extend(callers.get(name).into_iter().flatten());
            }
        }
        let calls = definition.calls.iter();
        let calls = calls.filter(|(called, _)| called == ANY || leading_back.contains(&**called));
        calls.map(|(_, at)| *at).collect::<Vec<_>>()
    };
    files.iter().map(|definitions| definitions.iter().flat_map(of_definition).collect()).collect()
}
