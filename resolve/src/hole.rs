//! A literal that the search may change, and how its values are written.

use runner::search::messages::Value;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hole {
    pub kind: Kind,
    pub initial: Value,
    /// Of the parameter or the field that it is for.
    pub name: Option<String>,
    /// The function that makes another value of it. What that accepts in one probe, it does in all.
    pub maker: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Whole(Number),
    Real(Number),
    Bool,
    Char,
    /// Written as `b'a'`.
    Byte,
    Text,
    Bytes,
    Slice(Box<Kind>),
    Vector(Box<Kind>),
    /// Among so many pieces of code.
    Choice(usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Number {
    /// Empty where the compiler infers it.
    pub type_name: String,
    pub has_suffix: bool,
    pub is_hexadecimal: bool,
}

impl Number {
    pub fn of(type_name: &str) -> Number {
        Number { type_name: type_name.into(), ..Number::default() }
    }

    fn suffix(&self) -> &str {
        if self.has_suffix { &self.type_name } else { "" }
    }
}

/// The least and the greatest value of an integer type.
pub(crate) fn range_of(type_name: &str) -> Option<(i128, i128)> {
    let bits = match type_name.get(1..)? {
        "size" => usize::BITS,
        bits => bits.parse().ok().filter(|bits| [8, 16, 32, 64, 128].contains(bits))?,
    };
    match type_name.get(..1)? {
        "i" => Some((i128::MIN >> (128 - bits), i128::MAX >> (128 - bits))),
        "u" => Some((0, i128::MAX >> 127u32.saturating_sub(bits))),
        _ => None,
    }
}

impl Kind {
    /// For a primitive type that is no `str`.
    pub fn of_type(name: &str) -> Option<Kind> {
        match name {
            "bool" => Some(Kind::Bool),
            "char" => Some(Kind::Char),
            "f32" | "f64" => Some(Kind::Real(Number::of(name))),
            _ => range_of(name).map(|_| Kind::Whole(Number::of(name))),
        }
    }

    /// A value that most functions accept.
    pub fn usual(&self) -> Value {
        match self {
            Kind::Whole(_) => Value::Whole(1),
            Kind::Real(_) => Value::Real(1.0),
            Kind::Bool | Kind::Choice(_) => Value::Whole(0),
            Kind::Char | Kind::Byte => Value::Whole('a' as i128),
            Kind::Text => Value::Text("a".into()),
            Kind::Bytes => Value::Bytes(b"a".into()),
            Kind::Slice(item) | Kind::Vector(item) => Value::List(vec![item.usual()]),
        }
    }

    /// The value that a function is likeliest to have forgotten.
    pub fn least(&self) -> Value {
        match self.usual() {
            Value::Whole(_) => Value::Whole(0),
            Value::Real(_) => Value::Real(0.0),
            Value::Text(_) => Value::Text(String::new()),
            Value::Bytes(_) => Value::Bytes(Vec::new()),
            Value::List(_) => Value::List(Vec::new()),
        }
    }

    /// As far as it is known before the probe has run.
    pub fn range(&self) -> (i128, i128) {
        match self {
            Kind::Whole(number) => {
                range_of(&number.type_name).unwrap_or((i64::MIN.into(), u64::MAX.into()))
            }
            Kind::Bool => (0, 1),
            Kind::Char => (0, char::MAX as i128),
            Kind::Choice(count) => (0, *count as i128 - 1),
            Kind::Slice(item) | Kind::Vector(item) => item.range(),
            _ => (0, u8::MAX.into()),
        }
    }

    pub fn literal(&self, value: &Value) -> String {
        let list = |kind: &Kind, items: &[Value]| {
            Vec::from_iter(items.iter().map(|item| kind.literal(item))).join(", ")
        };
        match (self, value) {
            (Kind::Whole(number), Value::Whole(it)) => whole_literal(*it, number),
            (Kind::Real(number), Value::Real(it)) => real_literal(*it, number),
            (Kind::Bool, Value::Whole(it)) => (*it != 0).to_string(),
            (Kind::Char, Value::Whole(it)) => {
                char_literal(char::from_u32(*it as u32).unwrap_or('a'))
            }
            (Kind::Byte, Value::Whole(it)) => format!("b'{}'", escaped_byte(*it as u8, b'"')),
            (Kind::Slice(item), Value::List(items)) => format!("&[{}]", list(item, items)),
            (Kind::Vector(item), Value::List(items)) => format!("vec![{}]", list(item, items)),
            (_, Value::Text(it)) => text_literal(it),
            (_, Value::Bytes(it)) => bytes_literal(it),
            (_, Value::Whole(it)) => it.to_string(),
            (_, Value::Real(_) | Value::List(_)) => String::new(),
        }
    }

    /// A literal that gives a hole its type.
    pub fn anchor(&self) -> String {
        match self {
            Kind::Whole(number) => format!("0{}", number.type_name),
            Kind::Real(number) => format!("0.0{}", number.type_name),
            Kind::Bytes => r#"&b""[..]"#.into(),
            Kind::Slice(item) | Kind::Vector(item) => item.anchor(),
            _ => self.literal(&self.usual()),
        }
    }
}

pub(crate) fn whole_literal(value: i128, number: &Number) -> String {
    let (name, (least, greatest)) =
        (&number.type_name, range_of(&number.type_name).unwrap_or_default());
    let is_wide = greatest > u8::MAX.into() && name != "u128";
    match value {
        _ if is_wide && value == greatest => format!("{name}::MAX"),
        _ if is_wide && value == greatest - 1 => format!("{name}::MAX - 1"),
        _ if is_wide && value == least && least < 0 => format!("{name}::MIN"),
        10.. if number.is_hexadecimal => format!("0x{value:X}{}", number.suffix()),
        -99_999..=99_999 => format!("{value}{}", number.suffix()),
        _ => {
            let digits = value.unsigned_abs().to_string();
            let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
            let sign = if value < 0 { "-" } else { "" };
            format!("{sign}{}{}", Vec::from_iter(groups).join("_"), number.suffix())
        }
    }
}

fn real_literal(value: f64, number: &Number) -> String {
    let name = if number.type_name.is_empty() { "f64" } else { &number.type_name };
    match value {
        f64::INFINITY => format!("{name}::INFINITY"),
        f64::NEG_INFINITY => format!("{name}::NEG_INFINITY"),
        _ if value.is_nan() => format!("{name}::NAN"),
        _ if name == "f32" => format!("{:?}{}", value as f32, number.suffix()),
        _ => format!("{value:?}{}", number.suffix()),
    }
}

/// Beyond ASCII, only a Latin, Greek or Cyrillic letter is sure to look like what it is.
fn escaped(character: char, other_quote: char) -> String {
    match character {
        _ if character == other_quote => character.into(),
        '\0' => r"\0".into(),
        'À'..='ӿ' if character.is_alphabetic() => character.escape_debug().to_string(),
        _ => character.escape_default().to_string(),
    }
}

pub(crate) fn char_literal(character: char) -> String {
    format!("'{}'", escaped(character, '"'))
}

pub(crate) fn text_literal(text: &str) -> String {
    let is_plain = text.chars().all(|it| it == ' ' || it.is_ascii_graphic());
    match (text.contains('\\'), text.contains('"')) {
        (true, false) if is_plain => format!(r#"r"{text}""#),
        (_, true) if is_plain && !text.contains("\"#") => format!(r##"r#"{text}"#"##),
        // Clippy takes `\0` before a digit for an octal escape.
        _ => format!(
            "\"{}\"",
            String::from_iter(text.chars().map(|it| match it {
                '\0' if text.contains(char::is_numeric) => r"\x00".into(),
                _ => escaped(it, '\''),
            }))
        ),
    }
}

pub(crate) fn bytes_literal(bytes: &[u8]) -> String {
    format!("b\"{}\"", String::from_iter(bytes.iter().map(|it| escaped_byte(*it, b'\''))))
}

fn escaped_byte(byte: u8, other_quote: u8) -> String {
    if byte == other_quote { char::from(byte).into() } else { byte.escape_ascii().to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_read_back_from_its_literal() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet = Vec::from_iter("a1\"#\\'\n\r\0 {}é\u{202e}\u{301}😀".chars());
        for _ in 0..2000 {
            let text =
                String::from_iter((0..random.usize(..6)).flat_map(|_| random.choice(&alphabet)));
            let literal = text_literal(&text);
            assert!(!literal.contains(['\n', '\r', '\u{202e}']), "{literal}");
            assert_eq!(syn::parse_str::<syn::LitStr>(&literal).unwrap().value(), text);
            let bytes = syn::parse_str::<syn::LitByteStr>(&bytes_literal(text.as_bytes()));
            assert_eq!(bytes.unwrap().value(), text.as_bytes());
        }
    }

    #[test]
    fn a_large_number_is_written_as_a_reader_would() {
        let written = |value, name| whole_literal(value, &Number::of(name));
        assert_eq!(written(u32::MAX.into(), "u32"), "u32::MAX");
        assert_eq!(written(-1_234_567, "i64"), "-1_234_567");
        assert_eq!((written(255, "u8"), written(49151, "")), ("255".into(), "49151".into()));
        assert_eq!((range_of("i8"), range_of("u16")), (Some((-128, 127)), Some((0, 65535))));
    }
}
