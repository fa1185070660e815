//! Errors in a macro's arguments. A copy or a probe in the macro's rule repeats those, and the compiler
//! reports a fault of that at the call, with no word of the macro.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};

use super::board::{Form, Switchboard};
use crate::{Unit, macro_calls, parse, tokens::is_punct};

/// The names of the macros whose calls in `text` have one of the offsets among their arguments.
pub fn macros_around(text: &str, offsets: &[usize]) -> Vec<BTreeSet<String>> {
    let tokens = parse::lex(text).unwrap_or_default();
    let names = offsets.iter().map(|offset| calls_around(tokens.clone(), *offset)).collect();
    proc_macro2::extra::invalidate_current_thread_spans();
    names
}

fn calls_around(mut tokens: TokenStream, offset: usize) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    loop {
        let all = Vec::from_iter(tokens);
        let at = all.iter().position(|it| it.span().byte_range().contains(&offset));
        let Some((before, [TokenTree::Group(group), ..])) = at.map(|at| all.split_at(at)) else {
            return names;
        };
        if let [.., TokenTree::Ident(name), mark] = before
            && is_punct(Some(mark), '!')
        {
            names.insert(name.to_string());
        }
        tokens = group.stream();
    }
}

fn is_of(unit: &Unit, macros: &BTreeSet<String>) -> bool {
    unit.is_macro && unit.macros().any(|it| macros.contains(it))
}

impl Switchboard<'_> {
    /// The macros that the rules of these call, and so may pass their arguments on to.
    pub fn called_by(&self, macros: &BTreeSet<String>) -> BTreeSet<String> {
        let of_items = self.file.macro_rules().filter(|(name, _)| macros.contains(*name));
        let units = self.file.units.iter().filter(|it| is_of(it, macros));
        let of_units = units.map(|it| &self.file.text[it.body.clone()]);
        of_items.map(|(_, rules)| rules).chain(of_units).flat_map(macro_calls).collect()
    }

    /// Leaves to a rebuild each mutant of these macros that repeats an argument. True if there was one.
    pub fn withdraw_repetitions(&mut self, macros: &BTreeSet<String>) -> bool {
        let units = (0..self.file.units.len()).filter(|at| is_of(&self.file.units[*at], macros));
        let repeats = |at: &usize| match self.forms[*at] {
            Form::Guard => self.file.mutants[*at].needs_probe,
            Form::Copy | Form::Probe => true,
            _ => false,
        };
        let repeating = Vec::from_iter(units.flat_map(|at| self.mutants_of(at)).filter(repeats));
        repeating.iter().for_each(|at| self.forms[*at] = Form::Rebuild);
        !repeating.is_empty()
    }

    /// Leaves these macros as the user wrote them. True if one was not already.
    pub fn strip_macros(&mut self, macros: &BTreeSet<String>) -> bool {
        let file = self.file;
        let units = (0..file.units.len()).filter(|at| is_of(&file.units[*at], macros));
        units.filter(|at| self.strip(*at)).count() > 0
    }
}

#[test]
fn only_the_calls_around_an_offset_count() {
    let text = "\u{feff}fn f() { a!(1); b![\"c!(\", !(d::e! { 2 }), 3] }";
    let offsets = ["1", "2", "3", "fn"].map(|it| text.find(it).unwrap());
    let names = macros_around(text, &offsets).into_iter().map(|it| Vec::from_iter(it).concat());
    assert_eq!(Vec::from_iter(names), ["a", "be", "b", ""]);
}
