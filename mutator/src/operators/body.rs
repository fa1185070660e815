//! Replaces a function's body with values that fit its return type.
//!
//! ```text
//! fn total(&self) -> u32 { self.sum() }   →   fn total(&self) -> u32 { 0 }
//!                                         →   fn total(&self) -> u32 { 1 }
//! ```

use model::Operator;
use syn::{Expr, Stmt};

use super::{
    Context, Node, Proposal,
    body_values::{self, DEFAULT},
    same_value::Assuming,
};
use crate::{
    Edit, Skip,
    filters::statements::{Reader, Work, is_inert},
    identity::Spelling,
    syntax::block_span,
};

pub(super) fn propose(node: Node, context: &Context) -> Vec<Proposal> {
    let Node::Function { signature, block } = node else { return Vec::new() };
    let statements = Vec::from_iter(block.stmts.iter().filter(|it| !is_inert(it)));
    // The id outlives edits to the body. The fingerprint has only the body to go by.
    let spelling = Spelling { exact: String::new(), ..Spelling::of(block) };
    let mut proposals = Vec::new();
    for value in body_values::of(signature, context.self_type) {
        let parsed = syn::parse_str(if value.text.is_empty() { "()" } else { &value.text }).ok();
        let gives = |assuming: Assuming| parsed.iter().any(|new| assuming.gives(&statements, new));
        let is_same = gives(Assuming::default());
        let calls_itself = signature.ident == "default" && value.text == DEFAULT;
        // The shared build can take a function's `const` away, and would then accept this body.
        let breaks_const = signature.constness.is_some() && !is_constant(&value.text);
        if is_same || calls_itself || breaks_const {
            continue;
        }
        let new = match value.text.as_str() {
            "" | "()" => "{}".to_owned(),
            text => format!("{{ {text} }}"),
        };
        let description = format!("replace the body of `{}` with `{new}`", signature.ident);
        let edit = Edit::new(block_span(block), new);
        let proposal = Proposal::new(Operator::Body, edit, description, &spelling);
        let derived = value.needs_default.as_deref();
        proposals.push(Proposal {
            repeats_derived: gives(Assuming { derived, ..Assuming::default() }),
            skip: parsed.as_ref().and_then(|new| filter_for(&statements, new, context.reader)),
            needs_default: value.needs_default,
            ..proposal
        });
    }
    proposals
}

fn is_constant(value: &str) -> bool {
    ![DEFAULT, "vec![", "Box::", "Rc::", "Arc::", ".into()"].iter().any(|call| value.contains(call))
}

/// The filter that skips all that these statements do besides giving `new`.
fn filter_for(statements: &[&Stmt], new: &Expr, reader: Reader) -> Option<Skip> {
    let (all, value) = (statements.len(), Assuming::default());
    let work_of = |some: &[&Stmt]| Work::of_all(some.iter().map(|it| reader.statement(it)));
    let work = if let Some(end) =
        [all.saturating_sub(1), all].into_iter().find(|end| value.gives(&statements[*end..], new))
    {
        work_of(&statements[..end])
    } else if (Assuming { any_capacity: true, ..value }).gives(statements, new) {
        reader.skipping(Skip::CAPACITY)
    } else {
        Work::Other
    };
    match work {
        Work::Skipped(skip) => Some(skip),
        _ => None,
    }
}
