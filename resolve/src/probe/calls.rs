//! Writes a probe that calls one function, from its signature.

use heck::ToSnakeCase;

use super::{
    places::Place,
    steps::{Manner, Origin, Probe, Step},
    writer::{Sources, Writer},
};
use crate::{
    api::{
        items::{Api, Def, Frame, Function, Receiver},
        ty::Ty,
    },
    code::{Code, Piece, code},
    hole::{Kind, Number},
};

/// The standard traits whose one method has an operator.
const OPERATORS: [(&str, &str); 11] = [
    ("PartialEq", "=="),
    ("Add", "+"),
    ("Sub", "-"),
    ("Mul", "*"),
    ("Div", "/"),
    ("Rem", "%"),
    ("BitAnd", "&"),
    ("BitOr", "|"),
    ("BitXor", "^"),
    ("Shl", "<<"),
    ("Shr", ">>"),
];
/// A test has no use for calling their methods by name.
const IMPLICIT: [&str; 6] = ["Drop", "Hash", "Future", "Serialize", "Deserialize", "Visitor"];

/// `async_frame` is that of a test which can await.
pub(super) fn probe(
    sources: &Sources,
    at: usize,
    place: &Place,
    async_frame: Option<&Frame>,
) -> Option<Probe> {
    let (api, function) = (sources.api, &sources.api.functions[at]);
    let frame = if function.is_async {
        Frame { output: None, ..async_frame?.clone() }
    } else {
        Frame::plain()
    };
    let write = |is_public| {
        let mut writer = Writer::new(sources, place, is_public);
        writer.is_async = function.is_async;
        writer.entry(at, None)?;
        Some(writer.finish(Origin::Call(at), frame.clone(), stem(api, function)))
    };
    let mut probe =
        sources.is_public(at).then(|| write(true)).flatten().or_else(|| write(false))?;
    let outer = api
        .ancestors(function.module)
        .filter(|it| !api.ancestors(place.module).any(|own| own == *it));
    probe.conditions = outer
        .flat_map(|it| &api.modules[it].conditions)
        .chain(&function.conditions)
        .cloned()
        .collect();
    Some(probe)
}

pub(super) fn stem(api: &Api, function: &Function) -> String {
    let name = match function.trait_name() {
        "Display" => "display",
        "Debug" => "debug",
        "FromStr" => "parse",
        _ => function.name.trim_start_matches("r#"),
    };
    let owner = function.own_type().map(|it| api.types[it].name.to_snake_case());
    owner.filter(|it| !name.contains(it)).map_or(name.into(), |owner| format!("{owner}_{name}"))
}

impl Writer<'_> {
    /// `given` is a variable that holds the receiver.
    pub fn entry(&mut self, at: usize, given: Option<String>) -> Option<()> {
        let function = &self.api.functions[at];
        if IMPLICIT.contains(&function.trait_name()) {
            return None;
        }
        let owner = function.owner.as_ref().filter(|_| function.receiver.is_some());
        let mut changed = Vec::new();
        let receiver = match owner {
            Some(owner) => Some(given.or_else(|| self.receiver(owner))?),
            None => None,
        };
        if let (Some(name), Some(owner)) = (&receiver, owner) {
            if function.name == "fmt"
                || function.name == "next" && function.trait_name() == "Iterator"
            {
                self.show(Code::local(name), Manner::Whole, "", 0);
                match function.trait_name() {
                    "Display" => self.show_formatted(function, name),
                    "Iterator" => self.show(Code::local(name), Manner::Items, "items", 0),
                    _ => {}
                }
                return Some(());
            }
            changed.extend(
                (function.receiver == Some(Receiver::Mutable)).then(|| (name.clone(), owner)),
            );
        }
        let mut arguments = Vec::new();
        for parameter in &function.parameters {
            arguments.push(match &parameter.ty {
                Ty::RefMut(ty) => {
                    let name = self.variable(ty, &parameter.name)?;
                    changed.push((name.clone(), ty));
                    code!["&mut ", Code::changed(&name)]
                }
                ty if is_destination(&parameter.name, ty) => {
                    let name = self.variable(ty, &parameter.name)?;
                    changed.push((name.clone(), ty));
                    code!["&mut ", Code::changed(&name)]
                }
                Ty::Ref(ty) if matches!(**ty, Ty::Own(..)) => {
                    code!["&", Code::local(&self.receiver(ty)?)]
                }
                ty => self.value(ty, &parameter.name)?,
            });
        }
        let receiver = receiver
            .map(|name| Piece::Local(name, function.receiver == Some(Receiver::Mutable)).into());
        let call = self.call_with(at, receiver, arguments)?;
        if let ("Deref", [_, place @ ..]) = (function.trait_name(), &call.0[..]) {
            self.show(code!["*", Code(place.into())], Manner::Whole, "", 0);
            return Some(());
        }
        let says_nothing =
            function.output == Ty::UNIT || function.is_setter() && !changed.is_empty();
        let result = match says_nothing {
            true => {
                self.steps.push(Step::Do(call));
                None
            }
            false => Some(self.bind("result", call)),
        };
        self.observe_after(result.as_deref().map(|name| (name, &function.output)), &changed);
        Some(())
    }

    /// For a value that the call may change.
    fn variable(&mut self, ty: &Ty, name: &str) -> Option<String> {
        let value = match ty {
            Ty::Own(..) => return self.receiver(ty),
            _ if ty.is("String") => "String::new()".into(),
            _ if ty.is("Vec") && is_destination(name, ty) => "Vec::<u8>::new()".into(),
            _ => self.value(ty, name)?,
        };
        Some(self.bind(name, value))
    }

    /// Into a writer that fills up, and with a width if the implementation may heed one.
    fn show_formatted(&mut self, function: &Function, name: &str) {
        let (room, import) = (
            self.hole(Kind::Whole(Number::of("usize")), "room"),
            Piece::Import("use std::io::Write as _;"),
        );
        let full = code![
            "write!(&mut [0; 64][..",
            room,
            "], \"{}\", ",
            Code::local(name),
            ").is_err()",
            import
        ];
        self.show(full, Manner::Debug, "fails_on_a_full_writer", 3);
        let asks_for_width =
            |it: &Function| it.file == function.file && it.mentions.words.contains("width");
        if !self.api.functions.iter().any(asks_for_width) {
            return;
        }
        let width = self.hole(Kind::Whole(Number::of("usize")), "width");
        let with = |form: &str| {
            code![format!("format!(\"{{:{form}1$}}\", "), Code::local(name), ", ", &width, ")"]
        };
        if let Some(code) = self.either(["", ">", "^"].map(with).into()) {
            self.show(code, Manner::Debug, "padded", 2);
        }
    }

    pub fn call_with(
        &mut self,
        at: usize,
        receiver: Option<Code>,
        mut arguments: Vec<Code>,
    ) -> Option<Code> {
        let function = &self.api.functions[at];
        let operator =
            OPERATORS.iter().find(|it| it.0 == function.trait_name() && function.name != "ne");
        let owner = function.own_type().and_then(|ty| self.path(Def::Type(ty)));
        let (name, list) = (&function.name, Code::list(arguments.clone()));
        let call = match (receiver, function.trait_name()) {
            (Some(left), _) if let Some((_, operator)) = operator => {
                let mut right = arguments.pop()?;
                if *operator == "==" && right.0.first() == Some(&Piece::Text("&".into())) {
                    right.0.remove(0);
                }
                return Some(code![left, format!(" {operator} "), right]);
            }
            (Some(it), "Deref") => return Some(code!["&*", it]),
            (Some(it), "Index") => return Some(code!["&", it, "[", list, "]"]),
            (None, "FromStr") => return Some(code![list, ".parse::<", owner?, ">()"]),
            (Some(it), _) => code![it, format!(".{name}("), list, ")"],
            (None, _) => match &function.owner {
                None => code![self.path(Def::Function(at))?, "(", list, ")"],
                Some(Ty::Other(other, _)) => code![format!("{other}::{name}("), list, ")"],
                Some(Ty::Own(ty, generic)) if arguments.is_empty() => {
                    code![self.type_path(*ty, generic)?, format!("::{name}()")]
                }
                Some(_) => code![owner?, format!("::{name}("), list, ")"],
            },
        };
        Some(if function.is_async { code![call, ".await"] } else { call })
    }
}

/// Whether it stands for a generic writer, which a test would want to read afterwards.
fn is_destination(name: &str, ty: &Ty) -> bool {
    let is_buffer = ty.is("String") || *ty == Ty::Other("Vec".into(), vec![Ty::named("u8")]);
    is_buffer && ["w", "wtr", "writer", "out", "output", "dst", "sink"].contains(&name)
}
