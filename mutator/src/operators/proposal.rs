//! What an operator gives back.

use std::rc::Rc;

use model::{Marks, Operator};

use crate::{Change, Edit, Skip, Span, identity::Spelling, site::Shape};

pub(crate) struct Proposal {
    pub operator: Operator,
    pub edit: Edit,
    pub description: String,
    /// The tokens around the edit, which the mutant's id is made from.
    pub spelling: Spelling,
    /// With no guard, the mutant gets an edited copy of its function, which is true to any edit.
    pub guard: Option<Guard>,
    pub change: Change<Guard>,
    /// The edit takes code away, and with it what the compiler learns about types from that code.
    pub drops_code: bool,
    /// The edit drops no code, and may still leave a type unknown.
    pub may_lose_type: bool,
    /// The edit calls for this type's `Default`, and is not made if the type plainly has none.
    pub needs_default: Option<String>,
    /// It is not made either if that type derives its `Default`.
    pub repeats_derived: bool,
    /// All that the edit takes away is code that this filter skips.
    pub skip: Option<Skip>,
    pub marks: Marks,
}

/// Text to put around `span`, which switches an edit on at run time. Among the proposals for one
/// node, guards of the same span and kind are one guard.
#[derive(Clone)]
pub(crate) struct Guard {
    pub span: Span,
    pub shape: Rc<Shape>,
}

impl Guard {
    pub fn new(span: Span, shape: Shape) -> Guard {
        Guard { span, shape: Rc::new(shape) }
    }
}

impl Proposal {
    pub fn new(operator: Operator, edit: Edit, description: String, spelling: &Spelling) -> Self {
        Proposal {
            operator,
            edit,
            description,
            spelling: spelling.clone(),
            guard: None,
            change: Change::Unknown,
            drops_code: false,
            needs_default: None,
            may_lose_type: false,
            repeats_derived: false,
            skip: None,
            marks: Marks::default(),
        }
    }

    pub fn behind(self, guard: impl Into<Option<Guard>>) -> Proposal {
        Proposal { guard: guard.into(), ..self }
    }

    pub fn changing(self, change: Change<Guard>) -> Proposal {
        Proposal { change, ..self }
    }

    pub fn dropping_code(self) -> Proposal {
        Proposal { drops_code: true, ..self }
    }
}
