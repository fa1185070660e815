//! The second pass: the fields of each type, and the signature of each function.

use syn::{Attribute, FnArg, Item, spanned::Spanned};

use super::{
    declare::{Declarations, Declared, conditions, visibility},
    items::{Api, Field, Fields, Function, Local, Receiver, Shape, Trait, Visibility},
    literals::mentions,
    ty::Ty,
    typing::{Typing, names},
};

pub(super) fn all(api: &mut Api, declarations: &Declarations) {
    for (at, Declared { module, item, .. }) in declarations.types.iter().enumerate() {
        api.types[at].shape = shape(Typing::new(api, declarations, *module), at, item);
    }
    for (at, Declared { module, item: (ty, value), .. }) in
        declarations.constants.iter().enumerate()
    {
        api.constants[at].ty = Typing::new(api, declarations, *module).ty(ty);
        api.constants[at].literals = mentions(value).literals;
    }
    for Declared { module, file, item } in &declarations.functions {
        let typing =
            Typing { generics: &[&item.sig.generics], ..Typing::new(api, declarations, *module) };
        let function = function(typing, *file, (&item.attrs, &item.vis, &item.sig, &item.block));
        api.functions.push(function);
    }
    for block in &declarations.impls {
        for method in methods(Typing::new(api, declarations, block.module), block) {
            if let Some(ty) = method.own_type() {
                api.types[ty].functions.push(api.functions.len());
                api.types[ty].traits.extend(method.of_trait.as_ref().map(|it| it.name.clone()));
            }
            api.functions.push(method);
        }
    }
    for at in 0..declarations.types.len() {
        let provided = provided_methods(api, declarations, at);
        api.functions.extend(provided);
    }
}

fn shape(typing: Typing, at: usize, item: &Item) -> Shape {
    let own = Ty::Own(at, Vec::new());
    let fields = |generics, written: &syn::Fields, is_of_variant| {
        let typing = Typing { parameters: Some(generics), own: Some(&own), ..typing };
        let field = |(at, it): (usize, &syn::Field)| Field {
            name: it.ident.as_ref().map_or(at.to_string(), ToString::to_string),
            ty: typing.ty(&it.ty),
            visibility: if is_of_variant {
                Visibility::Everywhere
            } else {
                visibility(typing.api, typing.module, &it.vis)
            },
        };
        Fields {
            all: written.iter().enumerate().map(field).collect(),
            are_named: matches!(written, syn::Fields::Named(_)),
        }
    };
    match item {
        Item::Struct(it) => Shape::Struct(fields(&it.generics, &it.fields, false)),
        Item::Enum(whole) => {
            let shown = whole.variants.iter().filter(|it| !is_hidden(&it.attrs));
            Shape::Enum(
                shown
                    .map(|it| (it.ident.to_string(), fields(&whole.generics, &it.fields, true)))
                    .collect(),
            )
        }
        _ => Shape::Other,
    }
}

fn methods(
    typing: Typing,
    Declared { file, item: block, .. }: &Declared<syn::ItemImpl>,
) -> Vec<Function> {
    let owner = Typing { generics: &[&block.generics], ..typing }.ty(&block.self_ty);
    let method = |item: &syn::ImplItem| {
        let syn::ImplItem::Fn(it) = item else { return None };
        let generics = &[&it.sig.generics, &block.generics];
        let typing = Typing { own: Some(&owner), generics, siblings: &block.items, ..typing };
        let mut method = function(typing, *file, (&it.attrs, &it.vis, &it.sig, &it.block));
        method.conditions.extend(conditions(&block.attrs));
        if let Some((_, path, _)) = &block.trait_ {
            method.of_trait = Some(Trait { name: names(path).pop()?, def: typing.def(path) });
            method.visibility = Visibility::Everywhere;
        }
        Some(method)
    };
    block.items.iter().filter_map(method).collect()
}

/// Those that a trait gives a body, as methods of one type that implements it.
fn provided_methods(api: &Api, declarations: &Declarations, at: usize) -> Vec<Function> {
    let Declared { module, file, item: Item::Trait(whole) } = &declarations.types[at] else {
        return Vec::new();
    };
    let (typing, name) = (Typing::new(api, declarations, *module), &whole.ident);
    let owner = typing.ty(&syn::parse_quote!(impl #name));
    let method = |item: &syn::TraitItem| {
        let syn::TraitItem::Fn(it) = item else { return None };
        let typing =
            Typing { own: Some(&owner), generics: &[&it.sig.generics, &whole.generics], ..typing };
        let method =
            function(typing, *file, (&it.attrs, &whole.vis, &it.sig, it.default.as_ref()?));
        let of_trait =
            Some(Trait { name: name.to_string(), def: Some(super::items::Def::Type(at)) });
        Some(Function { of_trait, ..method })
    };
    whole.items.iter().filter_map(method).collect()
}

type Parts<'p> = (&'p [Attribute], &'p syn::Visibility, &'p syn::Signature, &'p syn::Block);

fn function(
    typing: Typing,
    file: usize,
    (attributes, written, signature, body): Parts,
) -> Function {
    let parameter = |input: &FnArg| {
        let FnArg::Typed(it) = input else { return None };
        let name =
            if let syn::Pat::Ident(it) = &*it.pat { it.ident.to_string() } else { "value".into() };
        Some(Local {
            name: name.trim_start_matches('_').into(),
            ty: typing.ty(&it.ty),
            is_mutable: false,
        })
    };
    let receiver = signature.receiver().map(|it| match &*it.ty {
        syn::Type::Reference(it) if it.mutability.is_some() => Receiver::Mutable,
        syn::Type::Reference(_) => Receiver::Shared,
        _ => Receiver::Owned,
    });
    let has = |name: &str| {
        attributes.iter().any(|it| names(it.path()).last().is_some_and(|it| it == name))
    };
    let mut documentation = attributes
        .iter()
        .filter(|it| it.path().is_ident("doc"))
        .filter_map(|it| it.span().source_text());
    Function {
        name: signature.ident.to_string(),
        module: typing.module,
        file,
        span: signature.span().byte_range().start..body.span().byte_range().end,
        visibility: visibility(typing.api, typing.module, written),
        owner: typing.own.cloned(),
        of_trait: None,
        receiver,
        parameters: signature.inputs.iter().filter_map(parameter).collect(),
        output: typing.output(&signature.output),
        is_async: signature.asyncness.is_some(),
        is_callable: signature.unsafety.is_none()
            && signature.ident != "main"
            && !has("test")
            && !has("deprecated"),
        is_hidden: is_hidden(attributes),
        may_panic: documentation.any(|line| line.to_lowercase().contains("panic")),
        conditions: conditions(attributes),
        mentions: mentions(body),
    }
}

fn is_hidden(attributes: &[Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|it| it.meta.require_list().ok());
    lists.filter(|it| it.path.is_ident("doc")).any(|it| it.tokens.to_string() == "hidden")
}
