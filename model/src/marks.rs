//! The kinds of mutant that an operator gained after its first release.

use serde::{Deserialize, Serialize};

/// Which of those kinds a mutant is of. A baseline from before a kind does not fail on its survivors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// The edit lies in a macro's rules or input.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_macro: bool,
    /// It deletes a call or an assignment that is all of a match arm or a closure, with no braces.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unbraced: bool,
    /// It replaces a string or a character.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_text: bool,
}
