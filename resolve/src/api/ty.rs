//! A type, with each generic parameter of a function replaced by a type that would do.

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Ty {
    /// A position among the project's types, with its arguments.
    Own(usize, Vec<Ty>),
    /// Any other, by the last name of its path. `Iterator` and `Read` stand for any type with that trait.
    Other(String, Vec<Ty>),
    Ref(Box<Ty>),
    RefMut(Box<Ty>),
    Slice(Box<Ty>),
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    /// With the number of its parameters, and what it returns.
    Closure(usize, Box<Ty>),
    /// In a field: its type's parameter at this position.
    Parameter(usize),
    #[default]
    Unknown,
}

impl Ty {
    pub const UNIT: Ty = Ty::Tuple(Vec::new());

    pub fn named(name: &str) -> Ty {
        Ty::Other(name.into(), Vec::new())
    }

    pub fn text() -> Ty {
        Ty::Ref(Ty::named("str").into())
    }

    pub fn is(&self, name: &str) -> bool {
        matches!(self, Ty::Other(it, _) if it == name)
    }

    /// Without the references and the pointers around it.
    pub fn pointee(&self) -> &Ty {
        match self {
            Ty::Ref(inner) | Ty::RefMut(inner) => inner.pointee(),
            Ty::Other(name, arguments) if ["Box", "Rc", "Arc", "Cow"].contains(&&**name) => {
                arguments.first().map_or(self, Ty::pointee)
            }
            _ => self,
        }
    }

    /// What `unwrap` would give.
    pub fn content(&self) -> Option<&Ty> {
        match self {
            Ty::Other(name, arguments) if name == "Option" || name == "Result" => {
                Some(arguments.first().unwrap_or(const { &Ty::UNIT }))
            }
            _ => None,
        }
    }

    /// The project's type that it is, or points to.
    pub fn own(&self) -> Option<usize> {
        if let Ty::Own(at, _) = self.pointee() { Some(*at) } else { None }
    }

    pub fn with_arguments(&self, arguments: &[Ty]) -> Ty {
        let all = |types: &[Ty]| types.iter().map(|it| it.with_arguments(arguments)).collect();
        let boxed = |ty: &Ty| Box::new(ty.with_arguments(arguments));
        match self {
            Ty::Own(at, inner) => Ty::Own(*at, all(inner)),
            Ty::Other(name, inner) => Ty::Other(name.clone(), all(inner)),
            Ty::Ref(inner) => Ty::Ref(boxed(inner)),
            Ty::RefMut(inner) => Ty::RefMut(boxed(inner)),
            Ty::Slice(inner) => Ty::Slice(boxed(inner)),
            Ty::Array(inner, length) => Ty::Array(boxed(inner), *length),
            Ty::Tuple(inner) => Ty::Tuple(all(inner)),
            Ty::Parameter(at) => arguments.get(*at).cloned().unwrap_or_default(),
            Ty::Closure(..) | Ty::Unknown => self.clone(),
        }
    }
}
