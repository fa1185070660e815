//! A test that would kill some survivors.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// Of the test function.
    pub name: String,
    /// Where it belongs: relative to the workspace root, with `/`.
    pub file: String,
    /// The line of that file which it follows.
    pub line: usize,
    /// The test that it follows, if any.
    pub after: Option<String>,
    /// The name of the test module that it belongs in, if that has to be added to the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_module: Option<String>,
    /// What each of its lines starts with in the file.
    #[serde(default)]
    pub indent: String,
    /// With its attributes, and with no indentation.
    pub code: String,
    pub kills: Vec<Kill>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kill {
    /// The mutant's.
    pub id: String,
    /// The value that the test pins.
    pub today: String,
    /// What the mutant gives in its place, or else does, such as "a panic".
    pub mutated: String,
}
