//! A text that needs no runtime, and still shows which functions run.

use super::{
    board::Switchboard,
    splice::{Layer, Owner, Splices},
};
use crate::source::Returns;

/// How an edit within a unit can show to a test that also runs the compiler.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Visibility {
    WhenEntered,
    /// Also by what it returns, which has such traits as `Send` by its body.
    InItsType,
    /// Also where the test expands the macro that it is in.
    WhenExpanded,
    /// Compiling the test can evaluate it, or it is not traced.
    Anywhere,
}

impl Switchboard<'_> {
    /// When it is first called, each function looks for the path `start` with its unit's position
    /// added. The compiler's messages may quote a signature, so that line is left alone if it can be.
    pub fn traced(&self, start: &str) -> String {
        let mut out = Splices::default();
        for (at, unit) in self.file.units.iter().enumerate().filter(|(at, _)| self.is_marked(*at)) {
            let (Some(function), Some(_)) = (&unit.function, self.file.entry_of(at)) else {
                continue;
            };
            if let Some(keyword) = &function.const_keyword {
                out.replace(keyword.clone(), Vec::new());
            }
            let code = self.file.text[function.inside.clone()].trim_start();
            let trace = format!(
                "#[allow(warnings)] {{extern crate std as __std; \
                 static __ONCE: __std::sync::Once = __std::sync::Once::new(); \
                 __ONCE.call_once(|| {{let _ = __std::fs::metadata(\"{start}{at}\");}});}};"
            );
            if function.has_braces {
                out.insert(
                    function.inside.end - code.len(),
                    Layer::Unit,
                    vec![(trace, Owner::Unit(at))],
                );
            }
        }
        out.apply(&self.file.text, 0..self.file.text.len()).0
    }

    pub fn visibility(&self, unit: usize) -> Visibility {
        if self.file.runs_in_builds() {
            Visibility::Anywhere
        } else {
            self.visibility_outside_macros(unit)
        }
    }

    /// The same, but for what a proc-macro expands to with the unit's help.
    pub fn visibility_outside_macros(&self, unit: usize) -> Visibility {
        let it = &self.file.units[unit];
        let is_traced = it.entry.is_some() && self.is_marked(unit);
        match &it.function {
            None => Visibility::Anywhere,
            Some(function) if !function.has_braces || !is_traced || it.has_inline_const => {
                Visibility::Anywhere
            }
            Some(function) if function.is_async || function.returns != Returns::Named => {
                if it.is_exported { Visibility::Anywhere } else { Visibility::InItsType }
            }
            Some(_) if it.is_exported => Visibility::WhenExpanded,
            Some(_) => Visibility::WhenEntered,
        }
    }
}
