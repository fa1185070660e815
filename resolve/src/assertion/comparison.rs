//! Finds the part of a value in which a mutant's differs, and a condition on that part.

use super::{
    debug_text::Node,
    expected::{Scope, is_text, item_of, text_of},
    pattern::BINDING,
};
use crate::{
    api::{items::Shape, ty::Ty},
    code::{Code, Piece, code},
    hole::text_literal,
};

/// A longer expected value is hard to judge.
const LONGEST_EXPECTED: usize = 90;
pub(super) const COLLECT: &str = ".collect::<Vec<_>>()";
/// What a condition costs that knows of more than the crate's users do.
pub(super) const PRIVATE: usize = 9;

pub(super) enum Condition {
    Equal(Code, Code),
    Holds(Code),
}

pub(super) struct Comparison {
    pub condition: Condition,
    /// How much a reader would mind it.
    pub cost: usize,
    /// Any other value breaks it.
    pub is_whole: bool,
    pub today: String,
    pub mutated: Option<String>,
    /// The variant or the field that it is about.
    pub topic: String,
}

impl Comparison {
    pub fn new(
        condition: Condition,
        cost: usize,
        today: &str,
        mutated: Option<&str>,
    ) -> Comparison {
        Comparison {
            condition,
            cost,
            is_whole: true,
            today: today.into(),
            mutated: mutated.map(Into::into),
            topic: String::new(),
        }
    }

    fn of_part(self, cost: usize, topic: &str) -> Comparison {
        let topic = if self.topic.is_empty() { topic.into() } else { self.topic };
        Comparison { cost: self.cost + cost, is_whole: false, topic, ..self }
    }
}

impl Condition {
    pub fn assertion(&self) -> Code {
        match self {
            Condition::Equal(value, expected) => code!["assert_eq!(", value, ", ", expected, ");"],
            Condition::Holds(condition) => code!["assert!(", condition, ");"],
        }
    }

    fn expression(&self) -> Code {
        match self {
            Condition::Equal(value, expected) => code![value, " == ", expected],
            Condition::Holds(condition) => condition.clone(),
        }
    }
}

/// For a value that compares with a `&str`. Of a long text, one line is checked.
pub(super) fn of_text(value: &Code, today: &str, mutated: Option<&str>) -> Option<Comparison> {
    let quoted = mutated.map(text_literal);
    if today.len() <= LONGEST_EXPECTED {
        let condition = Condition::Equal(value.clone(), text_literal(today).into());
        return Some(Comparison::new(condition, 0, &text_literal(today), quoted.as_deref()));
    }
    fn only_in<'t>(text: &'t str, other: &str) -> Option<&'t str> {
        text.lines()
            .map(str::trim)
            .find(|it| (4..=LONGEST_EXPECTED).contains(&it.len()) && !other.contains(it))
    }
    let (not, line) = match only_in(today, mutated.unwrap_or("")) {
        Some(line) => ("", text_literal(line)),
        None => ("!", text_literal(only_in(mutated?, today)?)),
    };
    let texts = [format!("a text with {line}"), format!("a text without {line}")];
    let condition =
        Condition::Holds(code![not, value.before_a_dot(), format!(".contains({line})")]);
    Some(
        Comparison::new(condition, 0, &texts[not.len()], Some(&texts[1 - not.len()]))
            .of_part(5, ""),
    )
}

impl Scope<'_> {
    /// With no `mutated` value, any that says something of today's will do.
    pub fn compare(
        &self,
        value: &Code,
        ty: &Ty,
        today: &Node,
        mutated: Option<&Node>,
    ) -> Option<Comparison> {
        let whole = self.as_a_whole(value, ty, today, mutated);
        // Where only the variant matters, its fields would be noise.
        if whole.is_some()
            && today.text.len() > LONGEST_EXPECTED / 2
            && let Some(found) = self.by_pattern(value, ty, today, mutated)
        {
            return Some(found)
                .filter(|it| it.cost <= 2)
                .map(|it| Comparison { cost: 0, ..it })
                .or(whole);
        }
        let found = whole.or_else(|| self.by_a_part(value, ty, today, mutated));
        found
            .or_else(|| self.by_pattern(value, ty, today, mutated))
            .or_else(|| self.as_debug_text(value, ty, today, mutated))
    }

    fn as_a_whole(
        &self,
        value: &Code,
        ty: &Ty,
        today: &Node,
        mutated: Option<&Node>,
    ) -> Option<Comparison> {
        let (inner, other) = (ty.pointee(), mutated.map(|it| it.text));
        let method = |call: &str| code![value.before_a_dot(), call];
        let plain = code!["*".repeat(pointers(ty)), value];
        let condition = match today.text {
            "()" => return None,
            _ if is_text(ty) => {
                let value = if pointers(ty) > 1 || ty.is("Box") || ty.is("Rc") || ty.is("Arc") {
                    code!["&", method("[..]")]
                } else {
                    value.clone()
                };
                return of_text(&value, &text_of(today)?, mutated.and_then(text_of).as_deref());
            }
            "true" if inner.is("bool") => Condition::Holds(plain),
            "false" if inner.is("bool") => {
                Condition::Holds(code!["!", if pointers(ty) > 0 { plain } else { method("") }])
            }
            "None" if inner.is("Option") && self.exact(inner, today).is_none() => {
                Condition::Holds(method(".is_none()"))
            }
            "[]" if let Some(count) = counted(value) => Condition::Equal(count, "0".into()),
            "[]" if item_of(ty).is_some() => Condition::Holds(method(".is_empty()")),
            text if (inner.is("f64") || inner.is("f32")) && text.len() > 6 => {
                let (exact, other) =
                    (text.parse::<f64>().ok()?, other.and_then(|it| it.parse::<f64>().ok()));
                let is_apart = other.is_none_or(|it| (it - exact).abs() > 2e-4 || it.is_nan())
                    && exact.abs() < 1e6;
                let rounded = format!("{} {:.4}", if exact < 0.0 { '+' } else { '-' }, exact.abs());
                let condition =
                    Condition::Holds(code!["(", plain, format!(" {rounded}).abs() < 1e-4")]);
                return is_apart.then(|| {
                    Comparison::new(condition, 0, text, mutated.map(|it| it.text)).of_part(1, "")
                });
            }
            _ => {
                let expected = self
                    .comparable(inner, today)
                    .filter(|it| it.text().len() <= LONGEST_EXPECTED)?;
                let is_direct = item_of(ty).is_none()
                    || pointers(ty) == 0
                    || matches!(ty, Ty::Ref(it) if matches!(**it, Ty::Slice(_)));
                let is_array_of_bytes = matches!(inner, Ty::Array(item, _) if item.is("u8"));
                let value = match item_of(ty) {
                    Some(_) if is_direct && !is_array_of_bytes => value.clone(),
                    Some(_) => code!["&", method("[..]")],
                    None => plain,
                };
                Condition::Equal(value, expected)
            }
        };
        let is_private = self.names_private_type(inner);
        let variant = std::iter::successors(Some(today), |it| it.item(0))
            .map(|it| it.name)
            .find(|it| !["Ok", "Err", "Some"].contains(it));
        let topic = variant.filter(|it| {
            it.starts_with(char::is_uppercase) && inner.content().unwrap_or(inner).own().is_some()
                || today.name == "Err"
        });
        Some(Comparison {
            topic: topic.unwrap_or("").into(),
            ..Comparison::new(condition, if is_private { PRIVATE } else { 0 }, today.text, other)
        })
    }

    fn names_private_type(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Own(at, _) => self.public.of(&crate::api::items::Def::Type(*at)).is_none(),
            Ty::Other(_, all) | Ty::Tuple(all) => {
                all.iter().any(|it| self.names_private_type(it.pointee()))
            }
            _ => false,
        }
    }

    fn by_a_part(
        &self,
        value: &Code,
        ty: &Ty,
        today: &Node,
        mutated: Option<&Node>,
    ) -> Option<Comparison> {
        let part = |access: String| code![value.before_a_dot(), access];
        let length = || {
            let [own, other] = [Some(today), mutated]
                .map(|it| it.map(|it| format!("a length of {}", it.items.len())));
            let condition = Condition::Equal(
                counted(value).unwrap_or_else(|| part(".len()".into())),
                today.items.len().to_string().into(),
            );
            Some(Comparison::new(condition, 0, &own?, other.as_deref()).of_part(3, "len"))
        };
        let mut differing = today.differing(mutated).take(8);
        match ty.pointee() {
            _ if item_of(ty).is_some()
                && mutated.is_none_or(|it| it.items.len() != today.items.len()) =>
            {
                length()
            }
            _ if let Some(item) = item_of(ty) => differing.find_map(|(at, own, other)| {
                Some(self.compare(&part(format!("[{at}]")), item, own, other)?.of_part(2, ""))
            }),
            Ty::Tuple(items) => differing.find_map(|(at, own, other)| {
                Some(
                    self.compare(&part(format!(".{at}")), items.get(at)?, own, other)?
                        .of_part(1, ""),
                )
            }),
            Ty::Own(at, arguments) if let Shape::Struct(fields) = &self.api.types[*at].shape => {
                let is_derived = self.api.types[*at].derives.contains("Debug")
                    && fields.all.len() == today.items.len();
                let of_field = |(at, own, other): (usize, &Node, Option<&Node>)| {
                    let field = fields
                        .all
                        .get(at)
                        .filter(|it| is_derived && self.api.sees(self.paths.from, it.visibility))?;
                    let found = self.compare(
                        &part(format!(".{}", field.name)),
                        &field.ty.with_arguments(arguments),
                        own,
                        other,
                    )?;
                    Some(found.of_part(
                        if self.api.sees(None, field.visibility) { 1 } else { PRIVATE },
                        &field.name,
                    ))
                };
                differing.filter_map(of_field).min_by_key(|it| it.cost)
            }
            option if option.is("Option") && !self.is_enum(option.content()?) => {
                let inner = Ty::Ref(option.content()?.clone().into());
                let found = self.compare(
                    &part(".as_ref().unwrap()".into()),
                    &inner,
                    today.item(0)?,
                    mutated.and_then(|it| it.item(0)),
                )?;
                Some(found.of_part(3, ""))
            }
            _ => None,
        }
    }

    fn by_pattern(
        &self,
        value: &Code,
        ty: &Ty,
        today: &Node,
        mutated: Option<&Node>,
    ) -> Option<Comparison> {
        let inner = ty.pointee();
        let pattern = self.pattern(inner, today, mutated).filter(|it| !it.variant.is_empty())?;
        let mut found = Comparison::new(
            Condition::Holds(Code::default()),
            0,
            today.text,
            mutated.map(|it| it.text),
        );
        let mut guard = Code::default();
        if let Some((ty, own, other)) = &pattern.rest {
            found = self.compare(&BINDING.into(), ty, own, *other)?.of_part(3, "");
            guard = code![" if ", found.condition.expression()];
        }
        let borrow = match ty {
            Ty::Ref(it) if pointers(it) == 0 => String::new(),
            _ => format!(
                "{}{}",
                if pattern.rest.is_some() { "&" } else { "" },
                "*".repeat(pointers(ty))
            ),
        };
        let condition =
            Condition::Holds(code!["matches!(", borrow, value, ", ", pattern.code, guard, ")"]);
        Some(
            Comparison { condition, topic: pattern.variant, ..found }
                .of_part(if pattern.is_private { PRIVATE } else { 2 }, ""),
        )
    }

    /// A derived text names private fields, which is no promise to anyone.
    fn as_debug_text(
        &self,
        value: &Code,
        ty: &Ty,
        today: &Node,
        mutated: Option<&Node>,
    ) -> Option<Comparison> {
        let is_by_hand = ty.own().is_some_and(|at| self.api.types[at].traits.contains("Debug"));
        let is_plain = ["BTreeMap", "BTreeSet", "PathBuf", "Path", "f32", "f64", "Bytes"]
            .iter()
            .any(|it| ty.pointee().is(it));
        let is_welcome = (is_by_hand || is_plain) && today.text.len() <= LONGEST_EXPECTED;
        let found = of_text(
            &code!["format!(\"{:?}\", ", value, ")"],
            today.text,
            mutated.map(|it| it.text),
        )
        .filter(|_| is_welcome)?;
        Some(Comparison { cost: 10, ..found })
    }
}

/// The number of an iterator's items, for a value that collects them.
fn counted(value: &Code) -> Option<Code> {
    let iterator = value.0.strip_suffix(&[Piece::Text(COLLECT.into())])?;
    Some(code![Code(iterator.into()), ".count()"])
}

/// How many times it has to be dereferenced.
fn pointers(ty: &Ty) -> usize {
    match ty {
        _ if std::ptr::eq(ty, ty.pointee()) => 0,
        Ty::Ref(inner) | Ty::RefMut(inner) => 1 + pointers(inner),
        Ty::Other(_, arguments) => 1 + arguments.first().map_or(0, pointers),
        _ => 0,
    }
}
