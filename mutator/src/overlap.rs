//! Whether two patterns can match the same value.

use syn::Pat;

use crate::{
    syntax::{alternatives, compact},
    tokens::last_name,
};

/// Whether the text shows that no value matches both.
pub(crate) fn are_disjoint(one: &Pat, other: &Pat) -> bool {
    let differ = |one: &Pat, other: &Pat| match (one, other, variant(one).zip(variant(other))) {
        (_, _, Some((one, other))) if one != other => true,
        (Pat::TupleStruct(one), Pat::TupleStruct(other), _) => {
            match (&one.elems.first(), &other.elems.first()) {
                (Some(one), Some(other)) => are_disjoint(one, other),
                _ => false,
            }
        }
        (Pat::Lit(one), Pat::Lit(other), _) => {
            value(&one.lit).zip(value(&other.lit)).is_some_and(|(a, b)| a != b)
        }
        _ => false,
    };
    let others = alternatives(other);
    alternatives(one).into_iter().all(|one| others.iter().all(|other| differ(one, other)))
}

/// The name of the variant that a pattern asks for. Two constants can be equal, so they have none.
fn variant(pattern: &Pat) -> Option<String> {
    let name = match pattern {
        Pat::Ident(it) => it.ident.to_string(),
        Pat::Path(syn::ExprPath { path, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => last_name(path),
        Pat::Struct(it) if it.path.segments.len() > 1 => last_name(&it.path),
        _ => return None,
    };
    let is_variant = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    if is_variant && name != "Self" { Some(name) } else { None }
}

fn value(literal: &syn::Lit) -> Option<String> {
    match literal {
        syn::Lit::Str(it) => Some(it.value()),
        syn::Lit::Char(it) => Some(it.value().to_string()),
        syn::Lit::Byte(it) => Some(it.value().to_string()),
        syn::Lit::Int(it) => Some(it.base10_digits().to_owned()),
        syn::Lit::Bool(it) => Some(compact(it)),
        _ => None,
    }
}
