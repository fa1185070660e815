//! A mutant's name as cargo-mutants would write it, which the patterns for that tool are tried on.
//!
//! ```text
//! src/fee.rs:2:11: replace > with >= in Cart::is_free
//! src/fee.rs:9:9: replace <impl fmt::Display for Cart>::fmt -> fmt::Result with Ok(Default::default())
//! ```
//!
//! An edit that it does not make has our own description there, so a pattern for a function fits.

use model::Operator;
use quote::ToTokens;
use syn::ReturnType;

use crate::{
    operators::{ConditionOf, Node, Proposal},
    syntax::{expr_span, span_of},
};

/// What the functions of an `impl` have before their names.
pub(crate) fn of_impl(block: &syn::ItemImpl, text: &str) -> String {
    let self_type = written(&block.self_ty, text);
    match &block.trait_ {
        Some((_, implemented, _)) => {
            format!("<impl {} for {self_type}>", written(implemented, text))
        }
        None => self_type,
    }
}

/// The offset that the name points at, and the name without its place. `function` has its path.
pub(crate) fn of_mutant(
    node: Node,
    proposal: &Proposal,
    function: &str,
    text: &str,
) -> (usize, String) {
    let Proposal { edit, operator, description, .. } = proposal;
    let edited = match node {
        Node::Function { signature, block } => {
            let start = block.stmts.first().map_or(edit.span.start, |first| span_of(first).start);
            let value = edit.replacement.trim_matches(['{', '}', ' ']);
            let ReturnType::Type(_, returned) = &signature.output else {
                return (start, format!("replace {function} with ()"));
            };
            let returned = written(returned, text);
            let value = match value {
                "" => "()".to_owned(),
                "Ok(())" if returned.ends_with("fmt::Result") => "Ok(Default::default())".into(),
                _ => value.replace("Vec::new()", "vec![]"),
            };
            return (start, format!("replace {function} -> {returned} with {value}"));
        }
        Node::Condition { test, of: ConditionOf::MatchGuard } => {
            format!(
                "replace match guard {} with {}",
                one_line(&text[expr_span(test)]),
                edit.replacement
            )
        }
        Node::ArmBeforeWildcard { arm, .. } => {
            format!("delete match arm {}", written(&arm.pat, text))
        }
        Node::FieldBeforeBase { field, of, .. } => {
            let (field, of) = (written(&field.member, text), written(of, text));
            format!("delete field {field} from struct {of} expression")
        }
        // These descriptions go on to quote the expression, where the name has the function.
        _ if matches!(
            operator,
            Operator::Comparison | Operator::Arithmetic | Operator::Bitwise | Operator::Logical
        ) =>
        {
            description.split(" in `").next().unwrap_or_default().replace('`', "")
        }
        _ => description.split(" in `").next().unwrap_or_default().to_owned(),
    };
    (edit.span.start, format!("{edited} in {function}"))
}

fn written(node: &impl ToTokens, text: &str) -> String {
    one_line(text.get(span_of(node)).unwrap_or_default())
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
