//! Splits a file into its items.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Ident, ImplItem, TraitItem, Visibility, ext::IdentExt};

use super::{
    code::{Code, Name, Reading, hash},
    effects,
    item::{Body, Effect, Item, Kind},
};
use crate::{
    Span, attributes,
    inventory::imports,
    syntax::{block_span, span_of},
    tokens::{last_name, mentions, words},
};

/// What is known of a file beyond its tokens.
pub(crate) struct Source<'s> {
    pub name: &'s str,
    pub path: &'s camino::Utf8Path,
    pub length: usize,
    /// The path of its module, ending in `::`.
    pub module: &'s str,
    pub is_test_code: bool,
    /// The last names of its test functions.
    pub tests: HashSet<&'s str>,
    /// The file of each `mod`, by the offset of its name.
    pub modules: Vec<(usize, Utf8PathBuf)>,
}

pub(crate) fn of_file(source: &Source, file: &syn::File) -> Vec<Item> {
    let mut splitter = Splitter::new(source);
    let attributes = &file.attrs;
    let place = splitter.add_root(quote!(#(#attributes)*), attributes);
    file.items.iter().for_each(|item| splitter.item(item, &place));
    splitter.items
}

/// For a file that `include!` puts in the place of an expression.
pub(crate) fn of_expression(source: &Source, tokens: TokenStream) -> Vec<Item> {
    let mut splitter = Splitter::new(source);
    splitter.add_root(tokens, &[]);
    splitter.items
}

struct Splitter<'s> {
    source: &'s Source<'s>,
    items: Vec<Item>,
    /// The macros so far, each with its digest if it hides an earlier one. A macro means the last
    /// definition before its call.
    macros: Vec<(Name, Option<u64>)>,
    /// How many `#[macro_use]` there have been.
    macro_uses: usize,
}

/// What an item takes over from those around it.
#[derive(Clone)]
struct Place {
    within: Option<usize>,
    module: String,
    needs_test: bool,
    is_test_code: bool,
    /// An attribute that may be a macro can make anything of it.
    is_macro_input: bool,
    is_generic: bool,
}

impl Place {
    fn below(&self, attributes: &[Attribute]) -> Place {
        let needs_test = self.needs_test || attributes::is_only_for_unit_tests(attributes);
        Place {
            needs_test,
            is_test_code: self.is_test_code || needs_test,
            is_macro_input: self.is_macro_input || !attributes::are_inert(attributes),
            ..self.clone()
        }
    }
}

fn word(ident: &Ident) -> Name {
    Name::word(&ident.unraw().to_string())
}

fn named(ident: &Ident) -> Effect {
    if ident == "_" { Effect::Crate } else { Effect::Names(vec![word(ident)]) }
}

/// Lifetimes aside.
fn has_parameters(generics: &syn::Generics) -> bool {
    generics.params.len() > generics.lifetimes().count()
}

/// The tokens that `quote!` adds have no place.
fn extent(tokens: &TokenStream) -> Span {
    let spans = tokens.clone().into_iter().map(|token| token.span().byte_range());
    spans
        .filter(|span| !span.is_empty())
        .reduce(|first, it| first.start..it.end)
        .unwrap_or_default()
}

impl<'s> Splitter<'s> {
    fn new(source: &'s Source) -> Splitter<'s> {
        Splitter { source, items: Vec::new(), macros: Vec::new(), macro_uses: 0 }
    }

    fn add_root(&mut self, tokens: TokenStream, attributes: &[Attribute]) -> Place {
        let Source { module, is_test_code, length, path, .. } = *self.source;
        let (module, needs_test, is_macro_input) = (module.to_owned(), false, false);
        let place = Place {
            within: None,
            module,
            needs_test,
            is_test_code,
            is_macro_input,
            is_generic: false,
        };
        let root = self.add(tokens, Effect::Names(Vec::new()), Kind::Module, &place);
        let Code { digest, mut mentions } = std::mem::take(&mut root.code);
        mentions.push(Name::module(path));
        (root.span, root.code) = (0..length, Code::new(digest, mentions));
        Place { within: Some(0), is_macro_input, ..place.below(attributes) }
    }

    fn item(&mut self, item: &syn::Item, outer: &Place) {
        use syn::Item::*;
        let attributes = attributes::of_item(item);
        let place = &outer.below(attributes);
        let (effect, kind) = match item {
            Fn(function) => return self.free_function(function, outer),
            Mod(module) => return self.module(module, place),
            Impl(block) => return self.impl_block(block, place),
            Trait(definition) => return self.trait_block(definition, place),
            Use(import) => return self.import(import, place),
            Macro(call) => return self.item_macro(call, place),
            Struct(syn::ItemStruct { ident, .. })
            | Enum(syn::ItemEnum { ident, .. })
            | Union(syn::ItemUnion { ident, .. }) => (named(ident), Kind::Type(word(ident))),
            Type(alias) => (named(&alias.ident), Kind::Alias(word(&alias.ident))),
            Const(syn::ItemConst { ident, .. }) | Static(syn::ItemStatic { ident, .. }) => {
                (named(ident), Kind::Other)
            }
            _ => (Effect::Crate, Kind::Other),
        };
        let effect = if effects::reaches_out(|it| it.item(item)) { Effect::Crate } else { effect };
        self.add(item.to_token_stream(), effect, kind, place);
        self.macro_uses += usize::from(attributes::has(attributes, "macro_use"));
    }

    fn free_function(&mut self, function: &syn::ItemFn, outer: &Place) {
        let syn::ItemFn { attrs, vis, sig, block } = function;
        let (head, mut place) = (quote!(#(#attrs)* #vis #sig), outer.below(attrs));
        let (mut names, mut kind) = (vec![word(&sig.ident)], Kind::Other);
        if attributes::is_only_a_test(function) {
            let (name, is_built_in) = (sig.ident.to_string(), attributes::has_plain_test(attrs));
            if is_built_in || outer.is_test_code {
                (names, kind) = (Vec::new(), Kind::Test);
            }
            names.extend([Name::test(&name), Name::test(&format!("::{}{name}", place.module))]);
            // Whatever its other attributes make of it, they make tests.
            (place.is_test_code, place.is_macro_input) = (true, outer.is_macro_input);
            place.needs_test |= is_built_in;
        }
        self.function((head, sig, block), (Effect::Names(names), kind), &place);
    }

    fn function(
        &mut self,
        (head, signature, block): (TokenStream, &syn::Signature, &syn::Block),
        (effect, kind): (Effect, Kind),
        place: &Place,
    ) {
        let parameters = signature.inputs.iter().filter_map(|it| match it {
            syn::FnArg::Typed(typed) if let syn::Pat::Ident(name) = &*typed.pat => {
                Some(word(&name.ident))
            }
            _ => None,
        });
        let (span, mut code) =
            (block_span(block), self.code(block.to_token_stream(), parameters.collect(), place));
        let reaches_out = effects::reaches_out(|it| it.block(block)) || effects::exports(&code);
        let item = self.add(head, if reaches_out { Effect::Crate } else { effect }, kind, place);
        code.digest = hash((item.code.digest, code.digest));
        // The caller of a function that returns `impl Trait` gets a type that the body chooses.
        let is_self_contained = !reaches_out && !mentions(&signature.output, &["impl"]);
        item.span.end = span.end;
        item.is_generic |=
            has_parameters(&signature.generics) || mentions(&signature.inputs, &["impl"]);
        item.body = Some(Body { span, code, is_self_contained });
    }

    fn module(&mut self, module: &syn::ItemMod, place: &Place) {
        let syn::ItemMod { attrs, vis, ident, content, .. } = module;
        let at = span_of(ident).start;
        let files = self.source.modules.iter().filter(|(declared_at, _)| *declared_at == at);
        let files = Vec::from_iter(files.map(|(_, file)| Name::module(file)));
        let (within, macros) = (Some(self.items.len()), hash(&self.macros));
        let effect = Effect::Names([vec![word(ident)], files].concat());
        let item = self.add(quote!(#(#attrs)* #vis mod #ident), effect, Kind::Module, place);
        match content {
            // Its file can call each macro so far.
            None => item.code.digest = hash((item.code.digest, macros)),
            Some((braces, items)) => {
                item.span.end = braces.span.close().byte_range().end;
                let module = format!("{}{ident}::", place.module);
                let inner = Place { within, module, is_macro_input: false, ..place.clone() };
                items.iter().for_each(|item| self.item(item, &inner));
            }
        }
        self.macro_uses += usize::from(attributes::has(attrs, "macro_use"));
    }

    fn impl_block(&mut self, block: &syn::ItemImpl, place: &Place) {
        let syn::ItemImpl { attrs, defaultness, unsafety, generics, trait_, self_ty, .. } = block;
        let (bounds, of) =
            (&generics.where_clause, trait_.as_ref().map(|(not, it, _)| quote!(#not #it)));
        let head =
            quote!(#(#attrs)* #defaultness #unsafety impl #generics #of for #self_ty #bounds);
        let parameters = Vec::from_iter(generics.type_params().map(|it| word(&it.ident)));
        let names = words(self_ty).into_iter().map(|it| Name::word(&it));
        let of_type = Vec::from_iter(names.filter(|it| !parameters.contains(it)));
        let kind = match trait_ {
            Some((_, path, _)) => {
                Kind::Implementation { of_trait: Name::word(&last_name(path)), of_type }
            }
            None => Kind::Other,
        };
        // The compiler calls a trait's methods by itself, as for `?` or at the end of a scope.
        let effect_of = |member: &Ident| match &**self_ty {
            _ if trait_.is_some() => Effect::Crate,
            syn::Type::Path(owner) => {
                Effect::Method { name: word(member), owner: Name::word(&last_name(&owner.path)) }
            }
            _ => named(member),
        };
        let is_generic = has_parameters(generics);
        let inner = Place { within: Some(self.items.len()), is_generic, ..place.clone() };
        let effect = if trait_.is_some() { Effect::Crate } else { Effect::Names(Vec::new()) };
        self.add(head, effect, kind.clone(), place).span = span_of(block);
        for member in &block.items {
            let (place, kind) = (&inner.below(attributes::of_impl_item(member)), kind.clone());
            match member {
                ImplItem::Fn(syn::ImplItemFn { attrs, vis, defaultness, sig, block }) => {
                    let head = quote!(#(#attrs)* #vis #defaultness #sig);
                    self.function((head, sig, block), (effect_of(&sig.ident), kind), place);
                }
                ImplItem::Const(syn::ImplItemConst { ident, .. })
                | ImplItem::Type(syn::ImplItemType { ident, .. }) => {
                    self.add(member.to_token_stream(), effect_of(ident), kind, place);
                }
                _ => _ = self.add(member.to_token_stream(), Effect::Crate, kind, place),
            }
        }
    }

    fn trait_block(&mut self, definition: &syn::ItemTrait, place: &Place) {
        let syn::ItemTrait { attrs, vis, unsafety, ident, generics, supertraits, .. } = definition;
        let bounds = &generics.where_clause;
        let head = quote!(#(#attrs)* #vis #unsafety trait #ident #generics: #supertraits #bounds);
        let inner = Place { within: Some(self.items.len()), is_generic: true, ..place.clone() };
        self.add(head, named(ident), Kind::Trait(word(ident)), place).span = span_of(definition);
        for member in &definition.items {
            let place = &inner.below(attributes::of_trait_item(member));
            let effect = match member {
                TraitItem::Fn(syn::TraitItemFn { sig: syn::Signature { ident, .. }, .. })
                | TraitItem::Const(syn::TraitItemConst { ident, .. })
                | TraitItem::Type(syn::TraitItemType { ident, .. }) => named(ident),
                _ => Effect::Crate,
            };
            match member {
                TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(block), .. }) => self
                    .function((quote!(#(#attrs)* #sig), sig, block), (effect, Kind::Other), place),
                _ => _ = self.add(member.to_token_stream(), effect, Kind::Other, place),
            }
        }
    }

    /// One item for each name, so that one more changes none.
    fn import(&mut self, import: &syn::ItemUse, place: &Place) {
        let syn::ItemUse { attrs, vis, leading_colon, tree, .. } = import;
        let is_public = !matches!(vis, Visibility::Inherited);
        for (name, whole) in imports(tree, String::new()) {
            let (path, is_renamed) =
                whole.split_once(" as ").map_or((&*whole, false), |(path, _)| (path, true));
            let parts = path.split("::").filter(|part| *part != "self");
            let (first, source) = (parts.clone().next(), parts.last().unwrap_or_default());
            let name = if name == "self" { source } else { &name }.trim_start_matches("r#");
            // Those of the standard library's traits take no other method's place.
            let may_be_a_trait = source.starts_with(char::is_uppercase)
                && source.contains(char::is_lowercase)
                && !matches!(first, Some("std" | "core" | "alloc"));
            let (effect, kind) = match name {
                "" => (if is_public { Effect::Crate } else { Effect::Module }, Kind::Other),
                _ if is_renamed && (may_be_a_trait || name == "_") => (
                    if is_public { Effect::Crate } else { Effect::Module },
                    Kind::Alias(Name::word(name)),
                ),
                _ if may_be_a_trait => (
                    Effect::Names(vec![Name::word(name)]),
                    Kind::Import { source: Name::word(source), is_public },
                ),
                _ if is_renamed => {
                    (Effect::Names(vec![Name::word(name)]), Kind::Alias(Name::word(name)))
                }
                _ => (Effect::Names(vec![Name::word(name)]), Kind::Other),
            };
            let path: TokenStream = whole.parse().unwrap_or_else(|_| tree.to_token_stream());
            let tokens = quote!(#(#attrs)* #vis #leading_colon #path);
            self.add(tokens, effect, kind, place).span = span_of(import);
        }
    }

    fn item_macro(&mut self, call: &syn::ItemMacro, place: &Place) {
        let (tokens, input) = (call.to_token_stream(), &call.mac.tokens);
        let has_tests = effects::makes_only_tests(input);
        let names = effects::possible_names(input.clone());
        let mut defines =
            Vec::from_iter(names.iter().flat_map(|it| [Name::word(it), Name::made_test(it)]));
        match &call.ident {
            Some(ident) if call.mac.path.is_ident("macro_rules") => {
                let (name, defines) = (word(ident), if has_tests { Some(defines) } else { None });
                let digest = self
                    .add(tokens, named(ident), Kind::Macro { name, defines }, place)
                    .code
                    .digest;
                let hides_one = self.macros.iter().any(|(other, _)| *other == name);
                self.macros.push((name, if hides_one { Some(digest) } else { None }));
            }
            _ => {
                let name = Name::word(&last_name(&call.mac.path));
                defines.extend(words(input).iter().map(|it| Name::made_test(it)));
                let is_plain = !place.is_macro_input && !effects::may_define_more(input);
                let kind = if is_plain {
                    Kind::MacroCall { name, defines, has_tests }
                } else {
                    Kind::Other
                };
                self.add(
                    tokens,
                    Effect::Crate,
                    kind,
                    &Place { is_macro_input: true, ..place.clone() },
                );
            }
        }
    }

    fn code(&self, tokens: TokenStream, bound: HashSet<Name>, place: &Place) -> Code {
        let tests = if place.is_test_code { Some(&self.source.tests) } else { None };
        let mut code = Reading { keeps_docs: place.is_macro_input, tests }.code_with(tokens, bound);
        if self.macros.iter().any(|(name, _)| code.has(*name)) {
            code.digest = hash((code.digest, &self.macros));
        }
        code
    }

    fn add(&mut self, tokens: TokenStream, effect: Effect, kind: Kind, place: &Place) -> &mut Item {
        let (span, mut code) = (extent(&tokens), self.code(tokens, HashSet::new(), place));
        let around = place.within.map_or(hash(self.source.name), |at| self.items[at].code.digest);
        code.digest = hash((code.digest, around, self.macro_uses));
        let is_open = place.is_macro_input || effects::exports(&code);
        let (effect, kind) = match kind {
            Kind::Import { .. } | Kind::Implementation { .. } if is_open => {
                (Effect::Crate, Kind::Other)
            }
            _ if is_open => (Effect::Crate, kind),
            _ => (effect, kind),
        };
        let (&Place { within, needs_test, is_test_code, is_generic, .. }, body) = (place, None);
        self.items.push(Item {
            span,
            code,
            body,
            effect,
            within,
            needs_test,
            is_test_code,
            is_generic,
            kind,
        });
        let last = self.items.len() - 1;
        &mut self.items[last]
    }
}
