//! The kinds of edit.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Family {
    Comparison,
    Arithmetic,
    Bitwise,
    Logical,
    Condition,
    Deletion,
    Body,
    Literal,
    Method,
}

impl Family {
    pub const ALL: [Family; 9] = [
        Family::Comparison,
        Family::Arithmetic,
        Family::Bitwise,
        Family::Logical,
        Family::Condition,
        Family::Deletion,
        Family::Body,
        Family::Literal,
        Family::Method,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Family {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Family::ALL.into_iter().find(|family| family.name() == name).ok_or_else(|| {
            let known = Family::ALL.map(Family::name).join(", ");
            format!("`{name}` is no operator family; the families are {known}")
        })
    }
}
