//! What a run could mutate. A later release adds operators and reaches more code, and the
//! survivors that this brings must not fail a gate that was green.

use std::collections::BTreeSet;

use model::{Marks, Operator};
use serde::{Deserialize, Serialize};

/// It is empty for a state that has looked at nothing yet, such as a baseline that does not exist.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MutantKinds {
    pub operators: BTreeSet<Operator>,
    /// Whether the rules and the input of macros were mutated too.
    pub macros: bool,
    /// Whether a call or an assignment that is all of a match arm or a closure was deleted too.
    pub unbraced: bool,
    /// Whether strings and characters were replaced too.
    pub texts: bool,
}

impl MutantKinds {
    /// What this release mutates with these operators.
    pub fn of(operators: impl IntoIterator<Item = Operator>) -> MutantKinds {
        let operators = operators.into_iter().collect();
        MutantKinds { operators, macros: true, unbraced: true, texts: true }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.operators.is_empty()
    }

    pub(crate) fn has(&self, operator: Operator, marks: Marks) -> bool {
        let Marks { in_macro, is_unbraced, is_text } = marks;
        self.operators.contains(&operator)
            && (self.macros || !in_macro)
            && (self.unbraced || !is_unbraced)
            && (self.texts || !is_text)
    }

    pub(crate) fn add(&mut self, other: &MutantKinds) {
        self.operators.extend(&other.operators);
        self.macros |= other.macros;
        self.unbraced |= other.unbraced;
        self.texts |= other.texts;
    }

    /// Each flag with its key in a baseline, and with what it covers in words.
    pub(crate) fn flags(&self) -> [(bool, &'static str, &'static str); 3] {
        [
            (self.macros, "macros", "macros"),
            (self.unbraced, "unbraced", "arms and closures with no braces"),
            (self.texts, "texts", "strings and characters"),
        ]
    }
}
