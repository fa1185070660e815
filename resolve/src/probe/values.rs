//! Writes a value of a primitive type, or of one from the standard library.

use super::writer::Writer;
use crate::{
    api::ty::Ty,
    code::{Code, Piece, code},
    hole::{Kind, Number},
};

const LONGEST_ARRAY: usize = 8;

impl Writer<'_> {
    /// `name` is that of the parameter or the field.
    pub fn value(&mut self, ty: &Ty, name: &str) -> Option<Code> {
        self.attempt(|it| match ty {
            Ty::Own(at, arguments) => it.own_value(*at, arguments, false),
            Ty::Other(other, arguments) => it.other(other, arguments, name),
            Ty::Ref(inner) => it.reference(inner, name),
            Ty::RefMut(inner) => Some(code!["&mut ", it.value(inner, name)?]),
            Ty::Slice(item) => it.vector(item, name),
            Ty::Array(item, length) if *length <= LONGEST_ARRAY => {
                Some(code!["[", it.values(std::iter::repeat_n(&**item, *length), name)?, "]"])
            }
            Ty::Array(item, length) => {
                Some(code!["[", it.value(item, name)?, format!("; {length}]")])
            }
            Ty::Tuple(items) => {
                Some(code!["(", it.values(items, name)?, if items.len() == 1 { ",)" } else { ")" }])
            }
            Ty::Closure(count, output) => {
                Some(code![format!("|{}| ", vec!["_"; *count].join(", ")), it.value(output, name)?])
            }
            Ty::Parameter(_) => it.value(&Ty::named("i32"), name),
            Ty::Unknown => None,
        })
    }

    fn values<'t>(&mut self, types: impl IntoIterator<Item = &'t Ty>, name: &str) -> Option<Code> {
        types.into_iter().map(|ty| self.value(ty, name)).collect::<Option<Vec<_>>>().map(Code::list)
    }

    fn reference(&mut self, to: &Ty, name: &str) -> Option<Code> {
        Some(match to {
            _ if to.is("str") => self.hole(Kind::Text, name),
            _ if to.is("Path") => {
                code![self.standard("std::path::Path"), "::new(", self.hole(Kind::Text, name), ")"]
            }
            _ if to.is("OsStr") => {
                code![self.standard("std::ffi::OsStr"), "::new(", self.hole(Kind::Text, name), ")"]
            }
            Ty::Slice(item) if item.is("u8") => self.hole(Kind::Bytes, name),
            Ty::Slice(item) if let Some(kind) = scalar(item) => {
                self.hole(Kind::Slice(kind.into()), name)
            }
            Ty::Slice(item) => code!["&", self.list(item, name, Piece::ForSearch("vec!"))?],
            _ => code!["&", self.value(to, name)?],
        })
    }

    fn vector(&mut self, item: &Ty, name: &str) -> Option<Code> {
        if item.is("u8") {
            return Some(code![self.hole(Kind::Bytes, name), ".to_vec()"]);
        } else if let Some(kind) = scalar(item) {
            return Some(self.hole(Kind::Vector(kind.into()), name));
        }
        self.list(item, name, Piece::Text("vec!".into()))
    }

    /// `start` goes before its brackets.
    fn list(&mut self, item: &Ty, name: &str, start: Piece) -> Option<Code> {
        // Literals of bytes are arrays, which differ in type by their lengths.
        let is_of_bytes = matches!(item, Ty::Ref(it) if **it == Ty::Slice(Ty::named("u8").into()));
        let item = if is_of_bytes { &Ty::named("Read") } else { item };
        let lengths: &[usize] = match item {
            // What an item points to would not outlive the choice among several lists.
            Ty::Ref(_) => &[2],
            _ if self.within.len() > 1 => &[1, 0],
            _ => &[1, 0, 2],
        };
        let of_length = |length: &usize| {
            self.attempt(|it| {
                Some(code![
                    start.clone(),
                    "[",
                    it.values(std::iter::repeat_n(item, *length), name)?,
                    "]"
                ])
            })
        };
        let all = lengths.iter().filter_map(of_length).collect();
        self.either(all)
    }

    fn other(&mut self, other: &str, arguments: &[Ty], name: &str) -> Option<Code> {
        let (first, whole) =
            (arguments.first().unwrap_or(&Ty::Unknown), |name| Kind::Whole(Number::of(name)));
        Some(match other {
            _ if let Some(kind) = Kind::of_type(other) => self.hole(kind, name),
            "String" => code![self.hole(Kind::Text, name), ".to_string()"],
            "PathBuf" | "OsString" | "Bytes" | "BytesMut" => {
                code![self.hole(Kind::Text, name), ".into()"]
            }
            "Read" => code!["&", self.hole(Kind::Bytes, name), "[..]"],
            "Box" | "Rc" | "Arc" | "Cow" if first.is("str") => {
                code![self.hole(Kind::Text, name), ".into()"]
            }
            "Box" | "Rc" | "Arc" | "Cow" if matches!(first, Ty::Slice(_)) => {
                code![self.value(first, name)?, ".into()"]
            }
            "Cursor" if matches!(first, Ty::Ref(it) if matches!(**it, Ty::Slice(_))) => {
                code![
                    self.standard("std::io::Cursor"),
                    "::new(",
                    self.other("Read", &[], name)?,
                    ")"
                ]
            }
            "Cursor" => {
                code![self.standard("std::io::Cursor"), "::new(", self.value(first, name)?, ")"]
            }
            "Box" => code!["Box::new(", self.value(first, name)?, ")"],
            "Rc" => code![self.standard("std::rc::Rc"), "::new(", self.value(first, name)?, ")"],
            "Arc" => {
                code![self.standard("std::sync::Arc"), "::new(", self.value(first, name)?, ")"]
            }
            "Vec" => self.vector(first, name)?,
            "Iterator" => code![self.vector(first, name)?, ".into_iter()"],
            "VecDeque" | "HashSet" | "BTreeSet" => {
                code![self.vector(first, name)?, ".into_iter().collect()"]
            }
            "HashMap" | "BTreeMap" => code![
                self.vector(&Ty::Tuple(arguments.get(..2)?.into()), name)?,
                ".into_iter().collect()"
            ],
            "Option" => {
                let some = self.value(first, name).map(|it| code!["Some(", it, ")"]);
                self.either(["None".into()].into_iter().chain(some).collect())?
            }
            "Result" => code!["Ok(", self.value(first, name)?, ")"],
            "Range" => code![self.value(first, "start")?, "..", self.value(first, "end")?],
            "RangeInclusive" => {
                code![self.value(first, "start")?, "..=", self.value(first, "end")?]
            }
            "Duration" => {
                let path = self.standard("std::time::Duration");
                let seconds = code![&path, "::from_secs(", self.hole(whole("u64"), "seconds"), ")"];
                let nanoseconds =
                    code![&path, "::from_nanos(", self.hole(whole("u64"), "nanoseconds"), ")"];
                let both = code![
                    path,
                    "::new(",
                    self.hole(whole("u64"), "seconds"),
                    ", ",
                    self.hole(whole("u32"), "nanoseconds"),
                    ")"
                ];
                self.either(vec![seconds, nanoseconds, both])?
            }
            "SystemTime" => code![
                self.standard("std::time::UNIX_EPOCH"),
                " + ",
                self.other("Duration", &[], name)?
            ],
            "Ordering" => {
                let path = self.standard("std::cmp::Ordering");
                self.either(["::Equal", "::Less", "::Greater"].map(|it| code![&path, it]).into())?
            }
            _ if let Some(kind) =
                other.strip_prefix("NonZero").and_then(|it| Kind::of_type(&it.to_lowercase())) =>
            {
                code![
                    self.standard(&format!("std::num::{other}")),
                    "::new(",
                    self.hole(kind, name),
                    ").unwrap()"
                ]
            }
            // The compiler would refuse these, and one round of it costs more than this list.
            "Formatter" | "Error" | "Instant" | "File" | "TcpStream" | "Context" | "Pin"
            | "Command" | "str" => return None,
            _ => "Default::default()".into(),
        })
    }
}

/// For a type whose values are single literals.
fn scalar(ty: &Ty) -> Option<Kind> {
    match ty {
        Ty::Other(name, _) => Kind::of_type(name),
        _ if *ty == Ty::text() => Some(Kind::Text),
        _ => None,
    }
}
