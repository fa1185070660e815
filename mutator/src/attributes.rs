//! What attributes say about the code under them.

use quote::ToTokens;
use syn::{Attribute, Expr, Item, Meta, Token, punctuated::Punctuated};

use crate::tokens::{last_name, mentions};

/// Each attribute, with those inside `cfg_attr` too, and whether it stood inside one.
fn unfolded(attributes: &[Attribute]) -> Vec<(Meta, bool)> {
    fn unfold(meta: &Meta, conditional: bool, out: &mut Vec<(Meta, bool)>) {
        if meta.path().is_ident("cfg_attr") {
            arguments(meta).iter().skip(1).for_each(|inner| unfold(inner, true, out));
        } else {
            out.push((meta.clone(), conditional));
        }
    }
    let mut out = Vec::new();
    for attribute in attributes.iter().filter(|attribute| !attribute.path().is_ident("doc")) {
        unfold(&attribute.meta, false, &mut out);
    }
    out
}

/// The macro calls that give an attribute its value, as in `#[doc = include_str!("..")]`.
pub(crate) fn calls_for_values(attributes: &[Attribute]) -> Vec<syn::Macro> {
    let call_of = |meta: &Meta| match meta {
        Meta::NameValue(syn::MetaNameValue { value: Expr::Macro(call), .. }) => {
            Some(call.mac.clone())
        }
        _ => None,
    };
    let of_docs = attributes.iter().filter(|it| it.path().is_ident("doc"));
    let of_others = unfolded(attributes).into_iter().filter_map(|(meta, _)| call_of(&meta));
    of_docs.filter_map(|it| call_of(&it.meta)).chain(of_others).collect()
}

/// The brackets of an `#[inline(..)]`, with what is in them.
pub(crate) fn inline_argument(attributes: &[Attribute]) -> Option<crate::Span> {
    unfolded(attributes).into_iter().find_map(|(meta, _)| match meta {
        Meta::List(list) if list.path.is_ident("inline") => {
            Some(list.delimiter.span().join().byte_range())
        }
        _ => None,
    })
}

pub(crate) fn arguments(meta: &Meta) -> Vec<Meta> {
    let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
    let parsed = meta.require_list().and_then(|list| list.parse_args_with(parser));
    parsed.map(Vec::from_iter).unwrap_or_default()
}

/// `#[test]`, `#[tokio::test]` and their like, also inside `cfg_attr`.
pub(crate) fn is_test(attributes: &[Attribute]) -> bool {
    unfolded(attributes).iter().any(|(meta, _)| makes_a_test(meta))
}

/// Where a `cfg_attr` does not hold, its function is in the product. So that has to look like a
/// test too.
pub(crate) fn is_only_a_test(function: &syn::ItemFn) -> bool {
    let looks_so = function.sig.inputs.is_empty()
        && matches!(function.vis, syn::Visibility::Inherited)
        && (matches!(function.sig.output, syn::ReturnType::Default)
            || mentions(&function.sig.output, &["Result"]));
    let mut attributes = unfolded(&function.attrs).into_iter();
    attributes.any(|(meta, is_conditional)| makes_a_test(&meta) && (looks_so || !is_conditional))
}

fn makes_a_test(attribute: &Meta) -> bool {
    const NAMES: [&str; 8] = [
        "test",
        "bench",
        "rstest",
        "test_case",
        "test_matrix",
        "quickcheck",
        "proptest",
        "wasm_bindgen_test",
    ];
    NAMES.contains(&last_name(attribute.path()).as_str()) && !is_of_a_tool(attribute)
}

/// The compiler takes any attribute in these namespaces, and does nothing with it.
fn is_of_a_tool(attribute: &Meta) -> bool {
    const TOOLS: [&str; 5] = ["rustfmt", "clippy", "diagnostic", "rust_analyzer", "miri"];
    attribute.path().segments.first().is_some_and(|it| TOOLS.iter().any(|tool| it.ident == tool))
}

/// The compiler's own `#[test]`, which keeps its function out of every other build.
pub(crate) fn has_plain_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("test"))
}

/// Whether each is known to make no item with another name, and to use no doc comment.
pub(crate) fn are_inert(attributes: &[Attribute]) -> bool {
    #[rustfmt::skip]
    const INERT: [&str; 24] = [
        "cfg", "doc", "allow", "warn", "deny", "forbid", "expect", "inline", "cold", "must_use", "repr",
        "non_exhaustive", "deprecated", "track_caller", "path", "macro_export", "serde", "error",
        "instrument", "async_trait", "main", "skip", "exclude_re", "automatically_derived",
    ];
    #[rustfmt::skip]
    const DERIVES: [&str; 12] = [
        "Clone", "Copy", "Debug", "Default", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash",
        "Serialize", "Deserialize", "Error",
    ];
    unfolded(attributes).iter().all(|(meta, _)| match last_name(meta.path()).as_str() {
        "derive" => arguments(meta).iter().all(|it| DERIVES.contains(&&*last_name(it.path()))),
        name => INERT.contains(&name) || is_of_a_tool(meta),
    })
}

/// Like [`is_test_only`], but false for what rustdoc compiles.
pub(crate) fn is_only_for_unit_tests(attributes: &[Attribute]) -> bool {
    conditions(attributes).any(|it| needs_test(&it.meta) && !mentions(it, &["doctest"]))
}

/// Whether a `cfg` keeps the code out of every build but a test's.
pub(crate) fn is_test_only(attributes: &[Attribute]) -> bool {
    conditions(attributes).any(|attribute| needs_test(&attribute.meta))
}

pub(crate) fn needs_test(predicate: &Meta) -> bool {
    let inner = arguments(predicate);
    match last_name(predicate.path()).as_str() {
        "test" | "doctest" => true,
        "cfg" | "all" => inner.iter().any(needs_test),
        "any" => !inner.is_empty() && inner.iter().all(needs_test),
        _ => false,
    }
}

/// For a `cfg` such as `any(test, feature = "testing")`, the attribute under which the code is
/// also in the product.
pub(crate) fn beyond_tests(condition: &Attribute) -> Option<String> {
    fn without_test(predicate: &Meta) -> String {
        match last_name(predicate.path()).as_str() {
            "test" | "doctest" => "any()".to_owned(),
            name @ ("cfg" | "all" | "any") => {
                let inner: Vec<String> = arguments(predicate).iter().map(without_test).collect();
                format!("{name}({})", inner.join(","))
            }
            _ => predicate.to_token_stream().to_string(),
        }
    }
    let predicate = without_test(&condition.meta);
    // What cannot be parsed comes out empty.
    let is_whole = !predicate.contains("all()") && predicate != "cfg()";
    let names_test = mentions(&condition.meta, &["test", "doctest"]);
    if names_test && is_whole && predicate.contains("any()") {
        Some(format!("#[{predicate}]"))
    } else {
        None
    }
}

pub(crate) fn conditions(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"))
}

pub(crate) fn is_skipped(attributes: &[Attribute]) -> bool {
    unfolded(attributes).iter().any(|(meta, _)| is_of_cargo_mutants(meta, "skip"))
}

/// The pattern of each `#[mutants::exclude_re(..)]`. `None` for one that has no single string.
pub(crate) fn excluded_patterns(attributes: &[Attribute]) -> Vec<Option<String>> {
    let pattern = |meta: &Meta| {
        let parser = Punctuated::<syn::LitStr, Token![,]>::parse_terminated;
        let all = meta.require_list().ok()?.parse_args_with(parser).ok()?;
        if all.len() == 1 { Some(all[0].value()) } else { None }
    };
    let all = unfolded(attributes).into_iter();
    all.filter(|(meta, _)| is_of_cargo_mutants(meta, "exclude_re"))
        .map(|it| pattern(&it.0))
        .collect()
}

fn is_of_cargo_mutants(attribute: &Meta, name: &str) -> bool {
    attribute.path().segments.iter().map(|segment| &segment.ident).eq(["mutants", name].iter())
}

/// False if the documentation is plain text, in which any block of code is in another language.
pub(crate) fn may_have_doctest(attributes: &[Attribute]) -> bool {
    const OF_RUST: [&str; 7] = [
        "rust",
        "ignore",
        "should_panic",
        "no_run",
        "compile_fail",
        "test_harness",
        "standalone_crate",
    ];
    let mut text = String::new();
    for attribute in attributes.iter().filter(|it| it.path().is_ident("doc")) {
        match &attribute.meta {
            Meta::NameValue(syn::MetaNameValue {
                value: Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(line), .. }),
                ..
            }) => text.extend([&line.value(), "\n"]),
            Meta::NameValue(_) => return true,
            Meta::List(_) | Meta::Path(_) => {}
        }
    }
    let mut is_in_block = false;
    text.lines().any(|line| match line.trim().strip_prefix("```") {
        Some("") if is_in_block => !std::mem::take(&mut is_in_block),
        _ if is_in_block => false,
        Some(language) => {
            is_in_block = true;
            language.is_empty()
                || OF_RUST.contains(&language)
                || !language.chars().all(|it| it.is_ascii_lowercase())
        }
        None => ["```", "~~~", "    ", "\t"].iter().any(|start| line.contains(start)),
    })
}

pub(crate) fn has(attributes: &[Attribute], name: &str) -> bool {
    unfolded(attributes).iter().any(|(meta, _)| meta.path().is_ident(name))
}

/// Where a type gets a `Default` from. Of several types with one name, the greatest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DefaultSource {
    #[default]
    None,
    Derived,
    Unknown,
}

pub(crate) fn default_source(attributes: &[Attribute]) -> DefaultSource {
    const INERT: [&str; 7] = ["repr", "cfg", "allow", "non_exhaustive", "must_use", "serde", "doc"];
    let of_derive = |name: &Meta| match last_name(name.path()).as_str() {
        "Default" => DefaultSource::Derived,
        other if other.contains("Default") => DefaultSource::Unknown,
        _ => DefaultSource::None,
    };
    let source = |(meta, _): &(Meta, bool)| match last_name(meta.path()).as_str() {
        "derive" => arguments(meta).iter().map(of_derive).max().unwrap_or_default(),
        other if INERT.contains(&other) => DefaultSource::None,
        _ => DefaultSource::Unknown,
    };
    unfolded(attributes).iter().map(source).max().unwrap_or_default()
}

/// The `#[path]` values of a module, and whether one of them always applies.
pub(crate) fn module_paths(attributes: &[Attribute]) -> (Vec<String>, bool) {
    let (mut paths, mut certain) = (Vec::new(), false);
    for (meta, conditional) in unfolded(attributes) {
        if let Meta::NameValue(pair) = meta
            && pair.path.is_ident("path")
            && let Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) = pair.value
        {
            paths.push(path.value());
            certain |= !conditional;
        }
    }
    (paths, certain)
}

macro_rules! attributes_of {
    ($node:expr, $kind:ident: $($variant:ident)*) => {
        match $node {
            $($kind::$variant(inner) => &inner.attrs,)*
            _ => &[],
        }
    };
}

pub(crate) fn of_item(item: &Item) -> &[Attribute] {
    attributes_of!(item, Item: Const Enum ExternCrate Fn ForeignMod Impl Macro Mod Static Struct
        Trait TraitAlias Type Union Use)
}

pub(crate) fn of_impl_item(item: &syn::ImplItem) -> &[Attribute] {
    use syn::ImplItem;
    attributes_of!(item, ImplItem: Const Fn Type Macro)
}

pub(crate) fn of_trait_item(item: &syn::TraitItem) -> &[Attribute] {
    use syn::TraitItem;
    attributes_of!(item, TraitItem: Const Fn Type Macro)
}

pub(crate) fn of_expr(expr: &Expr) -> &[Attribute] {
    attributes_of!(expr, Expr: Array Assign Async Await Binary Block Break Call Cast Closure Const
        Continue Field ForLoop If Index Let Lit Loop Macro Match MethodCall Paren Path Range
        Reference Repeat Return Struct Try Tuple Unary Unsafe While)
}
