//! Writes a value of one of the project's own types.

use super::{steps::Step, writer::Writer};
use crate::{
    api::{
        items::{Def, Fields, Function, Receiver, Shape, Visibility},
        ty::Ty,
    },
    code::{Code, Piece, Setter, code},
    hole::Kind,
};

/// How many ways to make a value a probe has, by how deep the value lies in others.
const WAYS: [usize; 5] = [5, 2, 1, 1, 1];
const MOST_VARIANTS: usize = 24;
const MOST_SETTERS: usize = 16;
const MOST_CHANGES: usize = 6;
/// A probe with more has enough ways already.
const MANY_HOLES: usize = 70;

#[derive(Clone, Copy)]
enum Way {
    Function(usize),
    Literal,
    Default,
    Constant(usize),
}

impl Writer<'_> {
    /// With `is_borrowed`, a reference to it will do.
    pub fn own_value(&mut self, ty: usize, arguments: &[Ty], is_borrowed: bool) -> Option<Code> {
        let (depth, repeats) =
            (self.within.len(), self.within.iter().filter(|it| **it == ty).count());
        let most = *WAYS.get(depth).filter(|_| repeats < 2)?;
        self.attempt(|it| {
            it.within.push(ty);
            let (mut all, mut ways) = (it.variants(ty, arguments, most), 0);
            for way in it.ways(ty) {
                if !all.is_empty() && (ways >= most || it.holes.len() > MANY_HOLES) {
                    break;
                }
                let made = it.attempt(|it| it.made(way, ty, arguments));
                ways += usize::from(made.is_some());
                all.extend(made);
            }
            let value = it.either(all)?;
            Some(it.with_setters(value, ty, is_borrowed))
        })
    }

    /// Makes a variable for a value that a method is called on, and may change it first.
    pub fn receiver(&mut self, ty: &Ty) -> Option<String> {
        let Ty::Own(at, arguments) = ty.pointee() else {
            let value = self.value(ty, "value")?;
            return Some(self.bind("value", value));
        };
        let value =
            match self.api.types[*at].borrows.then(|| self.made_from_variable(*at)).flatten() {
                Some(value) => value,
                None => self.own_value(*at, arguments, false)?,
            };
        let name = self.bind(&self.api.types[*at].name, value);
        let changes = |function: &Function| {
            function.receiver == Some(Receiver::Mutable)
                && (function.of_trait.is_none() || function.name == "next")
        };
        let all = self.api.functions_of(*at).filter(|(at, it)| changes(it) && self.may_call(*at));
        let mut all = Vec::from_iter(all.map(|(at, _)| at));
        all.sort_by_key(|at| self.api.functions[*at].parameters.is_empty());
        all.truncate(if all.iter().all(|it| self.api.functions[*it].is_setter()) {
            MOST_SETTERS
        } else {
            MOST_CHANGES
        });
        // A collection needs more than one item.
        let again = all.iter().filter(|it| !self.api.functions[**it].is_setter()).take(2);
        for function in Vec::from_iter(again.chain(&all).copied()) {
            self.within.extend([*at, usize::MAX]);
            if let Some(call) = self.attempt(|it| it.call(function, Some(Code::changed(&name)))) {
                let (hole, output) =
                    (self.new_hole(Kind::Bool, None), &self.api.functions[function].output);
                self.steps.push(Step::Optional(
                    hole,
                    if output.is("Result") { code![call, ".unwrap()"] } else { call },
                ));
            }
            self.within.clear();
        }
        Some(name)
    }

    /// A value that borrows needs its source in a variable.
    fn made_from_variable(&mut self, ty: usize) -> Option<Code> {
        let Way::Function(at) = *self.ways(ty).first()? else { return None };
        let function = &self.api.functions[at];
        let (receiver, owner) =
            (function.receiver.filter(|it| *it != Receiver::Owned)?, function.owner.as_ref()?);
        owner.own().filter(|it| !self.api.types[*it].borrows)?;
        self.attempt(|it| {
            let source = Piece::Local(it.receiver(owner)?, receiver == Receiver::Mutable);
            Some(unwrapped(it.call(at, Some(source.into()))?, &function.output))
        })
    }

    /// Those that tests and users would choose come first.
    fn ways(&self, ty: usize) -> Vec<Way> {
        let (api, it) = (self.api, &self.api.types[ty]);
        let rank = |function: &Function| {
            let has_text = function.parameters.iter().any(|it| it.ty == Ty::text());
            let is_of_itself = function.parameters.iter().any(|it| it.ty.own() == Some(ty));
            let of_place = match (function.receiver, function.own_type() == Some(ty)) {
                _ if api.is_test(function.module) => {
                    if has_text {
                        0
                    } else {
                        5
                    }
                }
                (None, true) if function.name == "new" || has_text => 1,
                (None, true) if function.trait_name() == "From" => 6,
                (None, _) => 3,
                (Some(_), false) if function.name.starts_with("build") => 1,
                (Some(_), _) => 6,
            };
            of_place
                + usize::from(function.parameters.is_empty())
                + usize::from(!has_text)
                + 2 * usize::from(is_of_itself)
        };
        let makers =
            self.sources.makers.get(&ty).into_iter().flatten().filter(|at| self.may_call(**at));
        let mut all =
            Vec::from_iter(makers.map(|at| (rank(&api.functions[*at]), Way::Function(*at))));
        if let Shape::Struct(fields) = &it.shape {
            let is_open = fields.all.iter().all(|it| it.visibility == Visibility::Everywhere);
            // Private fields have terms between them, which only a constructor keeps.
            let is_only_way = all.is_empty() && !it.derives.contains("Default") && !self.is_public;
            if is_open
                || is_only_way
                    && fields.all.iter().all(|it| api.sees(self.paths.from, it.visibility))
            {
                all.push((if is_open { 3 } else { 9 }, Way::Literal));
            }
        }
        all.extend(it.derives.contains("Default").then_some((4, Way::Default)));
        let constants =
            api.constants.iter().enumerate().filter(|(_, it)| it.ty == Ty::Own(ty, Vec::new()));
        all.extend(constants.map(|(at, _)| (7, Way::Constant(at))));
        // A value that is made from another of its type could have been written directly.
        all.retain(|(_, way)| !matches!(way, Way::Function(at) if api.functions[*at].receiver.is_some() && api.functions[*at].own_type() == Some(ty)));
        all.sort_by_key(|(rank, _)| *rank);
        all.into_iter().map(|(_, way)| way).collect()
    }

    fn made(&mut self, way: Way, ty: usize, arguments: &[Ty]) -> Option<Code> {
        match (way, &self.api.types[ty].shape) {
            (Way::Function(at), _) => {
                let function = &self.api.functions[at];
                let receiver = match (function.receiver, &function.owner) {
                    (Some(how), Some(Ty::Own(owner, arguments))) => {
                        Some(self.own_value(*owner, arguments, how != Receiver::Owned)?)
                    }
                    (Some(_), Some(other)) => Some(self.value(other, "value")?),
                    _ => None,
                };
                let value = unwrapped(self.call(at, receiver)?, &function.output);
                match function.output.content().unwrap_or(&function.output) {
                    Ty::Own(..) => Some(value),
                    Ty::Ref(_) if self.api.types[ty].implements("Clone") => {
                        Some(code![value, ".clone()"])
                    }
                    _ => None,
                }
            }
            (Way::Literal, Shape::Struct(fields)) => {
                Some(code![self.type_path(ty, arguments)?, self.fields(fields, arguments)?])
            }
            (Way::Constant(at), _) => self.path(Def::Constant(at)),
            _ => Some(code![self.type_path(ty, arguments)?, "::default()"]),
        }
    }

    fn variants(&mut self, ty: usize, arguments: &[Ty], ways: usize) -> Vec<Code> {
        let (Shape::Enum(variants), Some(path)) =
            (&self.api.types[ty].shape, self.path(Def::Type(ty)))
        else {
            return Vec::new();
        };
        let (plain, with_data): (Vec<_>, Vec<_>) =
            variants.iter().partition(|(_, it)| it.all.is_empty());
        let mut all = Vec::from_iter(
            plain
                .iter()
                .take(MOST_VARIANTS * ways)
                .map(|(name, _)| code![&path, format!("::{name}")]),
        );
        for (name, fields) in with_data.into_iter().take(3 * ways) {
            if all.is_empty() || self.holes.len() <= 2 * MANY_HOLES {
                all.extend(self.attempt(|it| {
                    Some(code![&path, format!("::{name}"), it.fields(fields, arguments)?])
                }));
            }
        }
        all
    }

    fn fields(&mut self, fields: &Fields, arguments: &[Ty]) -> Option<Code> {
        let mut all = Vec::new();
        for field in &fields.all {
            let value = self.value(&field.ty.with_arguments(arguments), &field.name)?;
            all.push(if fields.are_named {
                code![format!("{}: ", field.name), value]
            } else {
                value
            });
        }
        Some(match (fields.are_named, all.is_empty()) {
            (true, _) => code![" { ", Code::list(all), " }"],
            (false, true) => Code::default(),
            (false, false) => code!["(", Code::list(all), ")"],
        })
    }

    fn with_setters(&mut self, value: Code, ty: usize, is_borrowed: bool) -> Code {
        let fits =
            |it: &Function| it.is_setter() && (is_borrowed || it.receiver == Some(Receiver::Owned));
        let functions = self.api.functions_of(ty).filter(|(at, it)| fits(it) && self.may_call(*at));
        let mut setters = Vec::new();
        for (at, function) in Vec::from_iter(functions.take(MOST_SETTERS)) {
            if self.holes.len() <= 2 * MANY_HOLES
                && let Some(call) = self.attempt(|it| it.call(at, Some(Code::default())))
            {
                let takes_builder = function.receiver == Some(Receiver::Owned);
                setters.push(Setter { hole: self.new_hole(Kind::Bool, None), call, takes_builder });
            }
        }
        if setters.is_empty() { value } else { Piece::Builder(value, setters).into() }
    }

    /// With a value for each parameter.
    pub fn call(&mut self, at: usize, receiver: Option<Code>) -> Option<Code> {
        let (parameters, first) = (self.api.functions[at].parameters.iter(), self.holes.len());
        let arguments = parameters.map(|it| self.value(&it.ty, &it.name)).collect::<Option<_>>()?;
        self.holes[first..].iter_mut().for_each(|hole| _ = hole.maker.get_or_insert(at));
        self.call_with(at, receiver, arguments)
    }
}

fn unwrapped(value: Code, ty: &Ty) -> Code {
    if ty.content().is_some() { code![value, ".unwrap()"] } else { value }
}
