//! Writes a pattern that today's value matches, and that says no more than it must.

use super::{
    debug_text::Node,
    expected::{Scope, scalar, with_fields},
};
use crate::{
    api::{
        items::{Def, Shape},
        ty::Ty,
    },
    code::{Code, code},
};

/// The name of the part that a pattern cannot speak of.
pub(super) const BINDING: &str = "it";

/// What is left for a guard to check.
pub(super) type Rest<'n> = (Ty, &'n Node<'n>, Option<&'n Node<'n>>);

pub(super) struct Pattern<'n> {
    pub code: Code,
    pub rest: Option<Rest<'n>>,
    pub is_private: bool,
    /// The innermost that it names.
    pub variant: String,
}

impl Scope<'_> {
    pub fn is_enum(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Own(at, _) if matches!(self.api.types[*at].shape, Shape::Enum(_)))
    }

    pub fn pattern<'n>(
        &self,
        ty: &Ty,
        today: &'n Node,
        mutated: Option<&'n Node>,
    ) -> Option<Pattern<'n>> {
        let leaf = |code: Code, rest| {
            Some(Pattern { code, rest, is_private: false, variant: String::new() })
        };
        let alike = mutated.filter(|it| it.name == today.name);
        match ty {
            _ if let Some(literal) = scalar(ty, today).filter(|it| !it.contains(" - ")) => {
                leaf(literal.into(), None)
            }
            Ty::Other(_, arguments) if ty.content().is_some() && today.name != "None" => {
                let (held, node) =
                    (arguments.get(usize::from(today.name == "Err"))?, today.item(0)?);
                let inner = self.pattern(held, node, alike.and_then(|it| it.item(0)))?;
                Some(Pattern { code: code![format!("{}(", today.name), &inner.code, ")"], ..inner })
            }
            _ if ty.is("Option") => leaf("None".into(), None),
            Ty::Own(at, arguments) if self.is_enum(ty) => {
                let ((path, fields), is_private) =
                    (self.constructor(*at, today)?, self.public.of(&Def::Type(*at)).is_none());
                let mut all = vec![Code::from("..")];
                let mut whole = Pattern {
                    code: Code::default(),
                    rest: None,
                    is_private,
                    variant: today.name.into(),
                };
                if let Some((at, own, other)) =
                    alike.and_then(|it| today.differing(Some(it)).next())
                {
                    let (field, is_last) = (&fields.all[at], at + 1 == fields.all.len());
                    let inner = self.pattern(&field.ty.with_arguments(arguments), own, other)?;
                    all = match fields.are_named {
                        true => vec![code![format!("{}: ", field.name), inner.code]],
                        false => [vec!["_".into(); at], vec![inner.code]].concat(),
                    };
                    all.extend((!is_last || fields.are_named && at > 0).then(|| "..".into()));
                    whole = Pattern {
                        rest: inner.rest,
                        is_private: is_private || inner.is_private,
                        ..whole
                    };
                }
                Some(Pattern { code: with_fields(path, fields, all), ..whole })
            }
            _ => leaf(BINDING.into(), Some((Ty::Ref(ty.clone().into()), today, mutated))),
        }
    }
}
