//! One item of a file's outline.

use serde::{Deserialize, Serialize};

use super::code::{Code, Name};
use crate::Span;

/// The first item of a file stands for the file itself, as a module. An item comes before those in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub span: Span,
    /// Without its `body`, and without the items in it. The digest also covers where it stands.
    pub code: Code,
    pub body: Option<Body>,
    pub effect: Effect,
    /// The position of the module, `impl` or trait around it.
    pub within: Option<usize>,
    /// Only a build of its own crate's tests has it.
    pub needs_test: bool,
    /// It is a test, or is there for tests.
    pub is_test_code: bool,
    /// It has type or constant parameters, or stands in a trait or in an `impl` that has some.
    pub is_generic: bool,
    pub(super) kind: Kind,
}

/// The block of a function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    pub span: Span,
    pub code: Code,
    /// It matters only to a run that enters it.
    pub is_self_contained: bool,
}

/// The code whose meaning can change when an item comes, goes or changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// That which has one of these names.
    Names(Vec<Name>),
    /// That which has this name, and can also have a value of this type.
    Method { name: Name, owner: Name },
    /// All of the module around it, and of the modules in that.
    Module,
    /// All of its crate, and of the crates that use that.
    Crate,
}

/// What has to be known of an item to settle its effect, or that of others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Other,
    Module,
    Type(Name),
    Trait(Name),
    Alias(Name),
    Test,
    /// With the names that it may define by itself, if it makes tests and nothing else.
    Macro {
        name: Name,
        defines: Option<Vec<Name>>,
    },
    /// With the names that it may define, if it turns out to make tests.
    MacroCall {
        name: Name,
        defines: Vec<Name>,
        has_tests: bool,
    },
    /// Of something that may be a trait, whose methods can be called without its name.
    Import {
        source: Name,
        is_public: bool,
    },
    /// The head or a member of an `impl` of a trait, with the names in its type.
    Implementation {
        of_trait: Name,
        of_type: Vec<Name>,
    },
}

impl Item {
    pub fn is_module(&self) -> bool {
        self.kind == Kind::Module
    }

    pub fn is_test(&self) -> bool {
        self.kind == Kind::Test
    }

    /// The names in it mean what they do where it is called, which may be in another crate.
    pub fn is_macro(&self) -> bool {
        matches!(self.kind, Kind::Macro { .. })
    }

    /// The new name, if it is a `type` or an import under another name.
    pub fn alias(&self) -> Option<Name> {
        if let Kind::Alias(name) = self.kind { Some(name) } else { None }
    }

    /// With its body.
    pub fn whole_digest(&self) -> u64 {
        self.code.digest.wrapping_add(self.body.as_ref().map_or(0, |body| body.code.digest))
    }

    pub fn mentions(&self, name: Name) -> bool {
        self.code.has(name) || self.body.as_ref().is_some_and(|body| body.code.has(name))
    }
}
