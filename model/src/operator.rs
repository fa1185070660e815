//! The kinds of edit.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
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
pub enum Operator {
    #[default]
    Comparison,
    Arithmetic,
    Bitwise,
    Logical,
    Condition,
    Deletion,
    Body,
    Literal,
    Method,
    Error,
}

impl Operator {
    pub const ALL: [Operator; 10] = [
        Operator::Comparison,
        Operator::Arithmetic,
        Operator::Bitwise,
        Operator::Logical,
        Operator::Condition,
        Operator::Deletion,
        Operator::Body,
        Operator::Literal,
        Operator::Method,
        Operator::Error,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Operator {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Operator::ALL.into_iter().find(|operator| operator.name() == name).ok_or_else(|| {
            let known = Operator::ALL.map(Operator::name).join(", ");
            format!("`{name}` is no operator family; the families are {known}")
        })
    }
}
