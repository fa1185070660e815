//! Turns a written type into a [`Ty`], and chooses a type for each generic parameter by its bounds.

use syn::{GenericArgument, Item, PathArguments, Type, TypeParamBound, WherePredicate};

use super::{
    declare::Declarations,
    items::{Api, Def},
    resolver::resolve,
    ty::Ty,
};

/// Aliases and bounds can lead back to themselves.
const DEEPEST: usize = 8;

/// Where a type is written.
#[derive(Clone, Copy)]
pub(super) struct Typing<'t> {
    pub api: &'t Api,
    pub declarations: &'t Declarations,
    pub module: usize,
    pub own: Option<&'t Ty>,
    /// Of the function and of its `impl` block.
    pub generics: &'t [&'t syn::Generics],
    /// Of the type or the alias whose definition this is.
    pub parameters: Option<&'t syn::Generics>,
    /// Of the `impl` block, for its associated types.
    pub siblings: &'t [syn::ImplItem],
    pub depth: usize,
}

pub(super) fn names(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|it| it.ident.to_string()).collect()
}

impl<'t> Typing<'t> {
    pub fn new(api: &'t Api, declarations: &'t Declarations, module: usize) -> Typing<'t> {
        Typing {
            api,
            declarations,
            module,
            own: None,
            generics: &[],
            parameters: None,
            siblings: &[],
            depth: 0,
        }
    }

    pub fn ty(&self, written: &Type) -> Ty {
        let inner = Typing { depth: self.depth + 1, ..*self };
        match written {
            _ if self.depth > DEEPEST => Ty::Unknown,
            Type::Reference(it) if it.mutability.is_some() => {
                Ty::RefMut(inner.pointee(&it.elem).into())
            }
            Type::Reference(it) => Ty::Ref(inner.pointee(&it.elem).into()),
            Type::Slice(it) => Ty::Slice(inner.ty(&it.elem).into()),
            Type::Array(it) => match &it.len {
                syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(length), .. }) => Ty::Array(
                    inner.ty(&it.elem).into(),
                    length.base10_parse().unwrap_or(usize::MAX),
                ),
                _ => Ty::Unknown,
            },
            Type::Tuple(it) => Ty::Tuple(it.elems.iter().map(|it| inner.ty(it)).collect()),
            Type::Paren(syn::TypeParen { elem, .. }) | Type::Group(syn::TypeGroup { elem, .. }) => {
                inner.ty(elem)
            }
            Type::ImplTrait(it) => inner.satisfying(it.bounds.iter().collect()),
            Type::TraitObject(it) => inner.satisfying(it.bounds.iter().collect()),
            Type::BareFn(it) => Ty::Closure(it.inputs.len(), inner.output(&it.output).into()),
            Type::Path(it) if it.qself.is_none() => inner.path(&it.path),
            _ => Ty::Unknown,
        }
    }

    pub fn output(&self, written: &syn::ReturnType) -> Ty {
        if let syn::ReturnType::Type(_, it) = written { self.ty(it) } else { Ty::UNIT }
    }

    pub fn def(&self, path: &syn::Path) -> Option<Def> {
        let mut found = resolve(self.api, self.module, &names(path)).into_iter();
        found.find(|def| matches!(def, Def::Type(_) | Def::Outside(_)))
    }

    /// A parameter that may be unsized is the `str` itself, and not a reference to it.
    fn pointee(&self, written: &Type) -> Ty {
        let is_maybe = |bound: &&TypeParamBound| matches!(bound, TypeParamBound::Trait(it) if matches!(it.modifier, syn::TraitBoundModifier::Maybe(_)));
        match (self.ty(written), written) {
            (Ty::Ref(inner), Type::Path(it))
                if self.bounds_of(&it.path).is_some_and(|it| it.iter().any(is_maybe)) =>
            {
                *inner
            }
            (ty, _) => ty,
        }
    }

    pub fn path(&self, path: &syn::Path) -> Ty {
        let (all, arguments) = (names(path), self.arguments(path));
        let position =
            self.parameters.and_then(|it| it.type_params().position(|it| path.is_ident(&it.ident)));
        if let Some(position) = position {
            return Ty::Parameter(position);
        } else if let Some(bounds) = self.bounds_of(path) {
            return self.satisfying(bounds);
        }
        match (&all[..], self.def(path)) {
            ([only], _) if only == "Self" => self.own.cloned().unwrap_or_default(),
            ([first, name], _) if first == "Self" => {
                let of_it = |item: &syn::ImplItem| match item {
                    syn::ImplItem::Type(it) if it.ident == name => Some(self.ty(&it.ty)),
                    _ => None,
                };
                self.siblings.iter().find_map(of_it).unwrap_or_default()
            }
            (_, Some(Def::Type(at))) => match &self.declarations.types[at].item {
                Item::Type(alias) => {
                    let there = Typing::new(self.api, self.declarations, self.api.types[at].module);
                    let there =
                        Typing { parameters: Some(&alias.generics), depth: self.depth, ..there };
                    there.ty(&alias.ty).with_arguments(&arguments)
                }
                _ => Ty::Own(at, arguments),
            },
            (_, Some(Def::Outside(path))) => {
                Ty::Other(path.rsplit("::").next().unwrap_or("").into(), arguments)
            }
            _ => Ty::Other(all.last().cloned().unwrap_or_default(), arguments),
        }
    }

    fn arguments(&self, path: &syn::Path) -> Vec<Ty> {
        let Some(PathArguments::AngleBracketed(written)) =
            path.segments.last().map(|it| &it.arguments)
        else {
            return Vec::new();
        };
        let of = |argument: &GenericArgument| match argument {
            GenericArgument::Type(ty) | GenericArgument::AssocType(syn::AssocType { ty, .. }) => {
                Some(self.ty(ty))
            }
            _ => None,
        };
        written.args.iter().filter_map(of).collect()
    }

    /// `None` unless it names a generic parameter. A bound on a reference to it counts too.
    fn bounds_of(&self, path: &syn::Path) -> Option<Vec<&'t TypeParamBound>> {
        let (name, all) = (path.get_ident()?, self.generics.iter());
        let declared = all.clone().flat_map(|it| it.type_params()).find(|it| it.ident == *name)?;
        let is_it = |ty: &Type| {
            let ty = if let Type::Reference(it) = ty { &it.elem } else { ty };
            matches!(ty, Type::Path(it) if it.path.is_ident(name))
        };
        let clauses = all.flat_map(|it| &it.where_clause).flat_map(|it| &it.predicates);
        let more = clauses.filter_map(|clause| match clause {
            WherePredicate::Type(it) if is_it(&it.bounded_ty) => Some(&it.bounds),
            _ => None,
        });
        Some(declared.bounds.iter().chain(more.flatten()).collect())
    }

    fn satisfying(&self, bounds: Vec<&TypeParamBound>) -> Ty {
        let traits = bounds.into_iter().filter_map(|it| {
            if let TypeParamBound::Trait(it) = it { Some(&it.path) } else { None }
        });
        traits.filter_map(|path| self.implementor(path)).next().unwrap_or(Ty::named("i32"))
    }

    /// `None` for a trait that an integer may have.
    fn implementor(&self, path: &syn::Path) -> Option<Ty> {
        let (last, def) = (path.segments.last()?, self.def(path));
        if let Some(Def::Type(at)) = def {
            let is_of_it = |it: &&super::declare::Declared<syn::ItemImpl>| {
                let there = Typing::new(self.api, self.declarations, it.module);
                it.item
                    .trait_
                    .as_ref()
                    .is_some_and(|(_, path, _)| there.def(path) == Some(Def::Type(at)))
            };
            let all = self.declarations.impls.iter().filter(|it| {
                it.item.trait_.as_ref().is_some_and(|it| {
                    it.1.segments.last().is_some_and(|it| it.ident == self.api.types[at].name)
                })
            });
            let simplest = all.filter(is_of_it).min_by_key(|it| {
                (it.item.generics.type_params().count(), self.api.is_test(it.module))
            })?;
            let there = Typing::new(self.api, self.declarations, simplest.module);
            let there =
                Typing { generics: &[&simplest.item.generics], depth: self.depth + 1, ..there };
            return Some(there.ty(&simplest.item.self_ty));
        }
        let (first, bytes) =
            (self.arguments(path).into_iter().next(), Ty::Slice(Ty::named("u8").into()));
        let is_text = |ty: &Ty| {
            ["str", "String", "Path", "PathBuf", "OsStr", "OsString"]
                .iter()
                .any(|it| ty.pointee().is(it))
        };
        let is_of_io = matches!(&def, Some(Def::Outside(path)) if path.contains("io::"));
        Some(match (&*last.ident.to_string(), &last.arguments) {
            (_, PathArguments::Parenthesized(it)) => {
                Ty::Closure(it.inputs.len(), self.output(&it.output).into())
            }
            ("AsRef" | "Borrow" | "Into", _) if first.as_ref().is_some_and(is_text) => Ty::text(),
            ("AsRef" | "Borrow", _) if first == Some(bytes.clone()) => Ty::Ref(bytes.into()),
            ("Borrow", _) if !matches!(first, Some(Ty::Slice(_))) => first?,
            ("AsRef", _) if first.as_ref()?.own().is_some() => first?,
            ("AsRef" | "Borrow", _) => Ty::Ref(first?.into()),
            // An `into()` of the test's own would leave the type open.
            ("Into", _) if let Some(Ty::Slice(item)) = first.as_ref().map(Ty::pointee) => {
                Ty::Other("Vec".into(), vec![(**item).clone()])
            }
            ("Into" | "TryInto", _) => first?,
            ("ToString" | "Display", _) => Ty::text(),
            ("Read" | "BufRead", _) => Ty::named("Read"),
            ("Write", _) if is_of_io => Ty::Other("Vec".into(), vec![Ty::named("u8")]),
            ("Write", _) => Ty::named("String"),
            ("IntoIterator", _) => Ty::Other("Vec".into(), vec![first.unwrap_or(Ty::named("i32"))]),
            ("ToSocketAddrs" | "Future" | "Error", _) => Ty::Unknown,
            ("RangeBounds", _) => Ty::Other("Range".into(), vec![first?]),
            (name, _) if name.ends_with("Iterator") => {
                Ty::Other("Iterator".into(), vec![first.unwrap_or(Ty::named("i32"))])
            }
            _ => return None,
        })
    }
}
