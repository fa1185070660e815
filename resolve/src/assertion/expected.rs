//! Writes the value that `Debug` has shown as an expression.

use std::time::Duration;

use super::debug_text::Node;
use crate::{
    api::{
        items::{Api, Def, Fields, Shape},
        paths::Paths,
        ty::Ty,
    },
    code::{Code, code},
    hole::{Number, bytes_literal, char_literal, range_of, text_literal, whole_literal},
};

/// What a test can name.
#[derive(Clone, Copy)]
pub(super) struct Scope<'s> {
    pub api: &'s Api,
    pub paths: &'s Paths,
    pub public: &'s Paths,
}

pub(super) fn is_text(ty: &Ty) -> bool {
    ty.pointee().is("str") || ty.pointee().is("String")
}

pub(super) fn text_of(node: &Node) -> Option<String> {
    syn::parse_str::<syn::LitStr>(node.text).ok().map(|it| it.value())
}

pub(super) fn item_of(ty: &Ty) -> Option<&Ty> {
    match ty.pointee() {
        Ty::Slice(item) | Ty::Array(item, _) => Some(item),
        Ty::Other(name, arguments) if name == "Vec" || name == "VecDeque" => arguments.first(),
        _ => None,
    }
}

/// For a type whose literals are patterns too.
pub(super) fn scalar(ty: &Ty, node: &Node) -> Option<String> {
    match ty {
        Ty::Other(name, _) if range_of(name).is_some() => {
            Some(whole_literal(node.text.parse().ok()?, &Number::of(name)))
        }
        _ if ty.is("bool") => Some(node.text.into()),
        _ if ty.is("char") => {
            Some(char_literal(syn::parse_str::<syn::LitChar>(node.text).ok()?.value()))
        }
        _ if *ty == Ty::text() => Some(text_literal(&text_of(node)?)),
        _ => None,
    }
}

impl<'s> Scope<'s> {
    /// One that it can be compared with, though that may be of another type.
    pub fn comparable(&self, ty: &Ty, node: &Node) -> Option<Code> {
        match item_of(ty) {
            _ if is_text(ty) => Some(text_literal(&text_of(node)?).into()),
            Some(item) if item.is("u8") => Some(bytes_literal(&bytes(node)?).into()),
            Some(item) => {
                let is_loose = item.is("String") || *item == Ty::text();
                let one = |it: &(&str, Node)| {
                    if is_loose { self.comparable(item, &it.1) } else { self.exact(item, &it.1) }
                };
                Some(code![
                    "[",
                    Code::list(node.items.iter().map(one).collect::<Option<Vec<_>>>()?),
                    "]"
                ])
            }
            None => self.exact(ty, node),
        }
    }

    /// Of that very type, if it has `==`.
    pub fn exact(&self, ty: &Ty, node: &Node) -> Option<Code> {
        let list = |types: &mut dyn Iterator<Item = &Ty>| {
            let all = types.zip(&node.items).map(|(ty, it)| self.exact(ty, &it.1));
            all.collect::<Option<Vec<_>>>().map(Code::list)
        };
        Some(match ty {
            _ if let Some(literal) = scalar(ty, node) => literal.into(),
            _ if !self.has_equality(ty) => return None,
            Ty::Ref(inner) if matches!(**inner, Ty::Slice(_)) => return None,
            Ty::Ref(inner) => code!["&", self.exact(inner, node)?],
            Ty::Array(item, _) => code!["[", list(&mut std::iter::repeat(&**item))?, "]"],
            Ty::Tuple(items) if items.len() != 1 => code!["(", list(&mut items.iter())?, ")"],
            Ty::Own(at, arguments) => {
                let (path, fields) = self.constructor(*at, node)?;
                let mut all = Vec::new();
                for (field, (_, value)) in fields.all.iter().zip(&node.items) {
                    let value = self
                        .exact(&field.ty.with_arguments(arguments), value)
                        .filter(|_| self.api.sees(None, field.visibility))?;
                    all.push(if fields.are_named {
                        code![format!("{}: ", field.name), value]
                    } else {
                        value
                    });
                }
                with_fields(path, fields, all)
            }
            Ty::Other(name, arguments) => match (&**name, node.name) {
                ("f32" | "f64", text)
                    if text.len() <= 6 && text.parse::<f64>().is_ok_and(f64::is_finite) =>
                {
                    text.into()
                }
                ("String", _) => format!("{}.to_string()", text_literal(&text_of(node)?)).into(),
                ("Cow" | "Box", _) if is_text(ty) => {
                    format!("{}.into()", text_literal(&text_of(node)?)).into()
                }
                ("Vec", _) if arguments.first()?.is("u8") => {
                    format!("{}.to_vec()", bytes_literal(&bytes(node)?)).into()
                }
                ("Vec", _) => {
                    code!["vec![", list(&mut std::iter::repeat(arguments.first()?))?, "]"]
                }
                ("Option", "None") => "None".into(),
                ("Option" | "Result", variant) => {
                    let held = arguments.get(usize::from(variant == "Err"))?;
                    code![format!("{variant}("), self.exact(held, node.item(0)?)?, ")"]
                }
                ("Ordering", variant) => {
                    code![self.standard("std::cmp::Ordering"), format!("::{variant}")]
                }
                ("Range" | "RangeInclusive", text)
                    if text.chars().all(|it| it.is_ascii_digit() || ".=".contains(it)) =>
                {
                    text.into()
                }
                ("Duration", text) => self.duration(duration_of(text)?),
                ("SystemTime", _) => {
                    let since = Duration::new(
                        node.item(0)?.text.parse().ok()?,
                        node.item(1)?.text.parse().ok()?,
                    );
                    let epoch = self.standard("std::time::UNIX_EPOCH");
                    if since.is_zero() { epoch } else { code![epoch, " + ", self.duration(since)] }
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The path of the struct or the variant that a derived `Debug` has shown, and its fields.
    pub fn constructor(&self, ty: usize, node: &Node) -> Option<(Code, &'s Fields)> {
        let (it, path) = (&self.api.types[ty], Code::path(self.paths.of(&Def::Type(ty))?));
        let found = match &it.shape {
            Shape::Struct(fields) => Some((path, fields)),
            Shape::Enum(all) => all
                .iter()
                .find(|it| it.0 == node.name)
                .map(|(name, fields)| (code![path, format!("::{name}")], fields)),
            Shape::Other => None,
        };
        found.filter(|(_, fields)| {
            it.derives.contains("Debug") && fields.all.len() == node.items.len()
        })
    }

    fn has_equality(&self, ty: &Ty) -> bool {
        const STANDARD: [&str; 16] = [
            "f32",
            "f64",
            "bool",
            "char",
            "str",
            "String",
            "Cow",
            "Box",
            "Vec",
            "Option",
            "Result",
            "Ordering",
            "Range",
            "RangeInclusive",
            "Duration",
            "SystemTime",
        ];
        match ty {
            Ty::Own(at, arguments) => {
                self.api.types[*at].derives.contains("PartialEq")
                    && arguments.iter().all(|it| self.has_equality(it))
            }
            Ty::Other(name, arguments) => {
                (STANDARD.contains(&&**name) || range_of(name).is_some())
                    && arguments.iter().all(|it| self.has_equality(it))
            }
            Ty::Ref(inner) | Ty::Slice(inner) | Ty::Array(inner, _) => self.has_equality(inner),
            Ty::Tuple(items) => items.iter().all(|it| self.has_equality(it)),
            _ => false,
        }
    }

    fn standard(&self, path: &str) -> Code {
        Code::path(self.paths.standard(path))
    }

    fn duration(&self, it: Duration) -> Code {
        let whole = |value: u128| whole_literal(value as i128, &Number::of("u64"));
        let call = match (it.as_secs(), it.subsec_nanos()) {
            (seconds, 0) => format!("from_secs({})", whole(seconds.into())),
            (..1000, part) if part % 1_000_000 == 0 => {
                format!("from_millis({})", whole(it.as_millis()))
            }
            (0, part) => format!("from_nanos({})", whole(part.into())),
            (seconds, part) => format!("new({}, {})", whole(seconds.into()), whole(part.into())),
        };
        code![self.standard("std::time::Duration"), "::", call]
    }
}

pub(super) fn with_fields(path: Code, fields: &Fields, all: Vec<Code>) -> Code {
    match (fields.are_named, fields.all.is_empty()) {
        (true, _) => code![path, " { ", Code::list(all), " }"],
        (false, true) => path,
        (false, false) => code![path, "(", Code::list(all), ")"],
    }
}

fn bytes(node: &Node) -> Option<Vec<u8>> {
    node.items.iter().map(|it| it.1.text.parse().ok()).collect()
}

fn duration_of(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let digits = 3 * ["ns", "µs", "ms", "s"].iter().position(|it| *it == unit)?;
    let (whole, part) = number.split_once('.').unwrap_or((number, ""));
    let nanoseconds: u128 = format!("{whole}{part:0<digits$}").parse().ok()?;
    Some(Duration::new(
        (nanoseconds / 1_000_000_000).try_into().ok()?,
        (nanoseconds % 1_000_000_000) as u32,
    ))
}

#[test]
fn a_duration_is_read_back_exactly() {
    for it in
        [Duration::ZERO, Duration::MAX, Duration::from_nanos(1001), Duration::from_millis(1500)]
    {
        assert_eq!(duration_of(&format!("{it:?}")), Some(it));
    }
}
