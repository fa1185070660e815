//! Copies of a function, as it is and with each mutant, which the compiler has to make code for.

use mutator::{Edit, SourceFile, Span, is_in_word};
use quote::ToTokens;
use syn::{Attribute, Expr, ImplItem, Item, spanned::Spanned, visit::Visit};

/// The name that the standard library gets in the root of each crate.
pub(super) const STD: &str = "__mutate_std";

/// They change nothing of what a function does.
const INERT: [&str; 12] = [
    "doc",
    "inline",
    "cold",
    "must_use",
    "allow",
    "warn",
    "deny",
    "expect",
    "cfg",
    "deprecated",
    "rustfmt",
    "mutants",
];
/// With one of these, a copy is not the function: it has types or state of its own, or knows its place.
const UNCOPIED: [&str; 7] = ["impl", "static", "thread_local", "Location", "cfg", "line", "column"];

/// A function that can be copied.
pub(super) struct Original {
    pub name: String,
    pub body: Span,
    /// The line of the file that its copies follow.
    pub after_line: usize,
    /// Those whose operands can be evaluated twice.
    comparisons: Vec<Span>,
    /// From its `fn`, or what qualifies that, to its end.
    span: Span,
    name_span: Span,
    opening: String,
    /// `Self::Item` and its like, each with the type that it stands for.
    associated: Vec<(String, String)>,
}

/// It needs [`mutator::on_large_stack`].
pub(super) fn originals(file: &SourceFile) -> Vec<Original> {
    let mut all = Vec::new();
    // Next to unsafe code a mutant can have undefined behaviour, which the optimiser takes for any.
    if let Some(syntax) = file.syntax().filter(|it| !words(it).iter().any(|it| it == "unsafe")) {
        add(file, &syntax.items, file.text.lines().count(), &mut all);
    }
    all
}

fn add(file: &SourceFile, items: &[Item], after_line: usize, all: &mut Vec<Original>) {
    for item in items {
        match item {
            Item::Mod(it)
                if let (Some((braces, items)), Some(_)) = (&it.content, conditions(&it.attrs)) =>
            {
                let end = braces.span.close().byte_range().start;
                if file.text[..end].trim_end_matches([' ', '\t']).ends_with('\n') {
                    add(file, items, file.line_of(end) - 1, all);
                }
            }
            Item::Fn(it) => all.extend(original(&it.attrs, &it.sig, &it.block, after_line)),
            Item::Impl(block) => all.extend(methods(block, after_line).into_iter().flatten()),
            _ => {}
        }
    }
}

/// A trait's method is copied into a block of the type's own, with the trait in scope.
fn methods(block: &syn::ItemImpl, after_line: usize) -> Option<Vec<Original>> {
    let text = |node: &dyn ToTokens| node.to_token_stream().to_string();
    let import = block.trait_.as_ref().filter(|it| it.1.segments.len() > 1).map(|(_, path, _)| {
        let names = Vec::from_iter(path.segments.iter().map(|it| it.ident.to_string()));
        format!("use {}{} as _;", text(&path.leading_colon), names.join("::"))
    });
    let conditions = conditions(&block.attrs).filter(|_| is_concrete(&block.generics))?;
    let head = format!(
        "impl{} {} {} {{",
        text(&block.generics),
        text(&block.self_ty),
        text(&block.generics.where_clause)
    );
    let associated = block.items.iter().filter_map(|item| match item {
        ImplItem::Type(it) => Some((format!("Self::{}", it.ident), text(&it.ty))),
        _ => None,
    });
    let method = |item: &ImplItem| {
        let ImplItem::Fn(it) = item else { return None };
        let own = original(&it.attrs, &it.sig, &it.block, after_line)?;
        let opening = format!(
            "{conditions} const _: () = {{ {} {head} {}",
            import.as_deref().unwrap_or(""),
            own.opening
        );
        Some(Original { opening, associated: associated.clone().collect(), ..own })
    };
    Some(block.items.iter().filter_map(method).collect())
}

fn original(
    attributes: &[Attribute],
    signature: &syn::Signature,
    body: &syn::Block,
    after_line: usize,
) -> Option<Original> {
    let (name, all) = (signature.ident.to_string(), [words(signature), words(body)].concat());
    let is_macro = |at: usize| all.get(at + 1).is_some_and(|it| it == "!");
    let is_uncopied = |(at, word): (usize, &String)| match &**word {
        "line" | "column" => is_macro(at),
        "cfg" => !is_macro(at) && all[at..].iter().take(6).any(|it| it == "test"),
        "static" => at == 0 || all[at - 1] != "'",
        word => UNCOPIED.contains(&word),
    };
    let can_copy = is_concrete(&signature.generics)
        && signature.asyncness.is_none()
        && !all.iter().enumerate().any(is_uncopied);
    let comparisons = comparisons(body);
    let (start, body) = (signature.span().byte_range().start, body.span().byte_range());
    let opening = conditions(attributes)
        .filter(|_| can_copy && name.is_ascii() && !name.starts_with("r#"))?;
    let name_span = signature.ident.span().byte_range();
    Some(Original {
        name,
        comparisons,
        span: start..body.end,
        name_span,
        body,
        after_line,
        opening,
        associated: Vec::new(),
    })
}

/// No code is made for a generic function until something uses it.
fn is_concrete(generics: &syn::Generics) -> bool {
    generics.lifetimes().count() == generics.params.len()
}

/// Its `cfg` attributes. `None` if another may change what it does.
fn conditions(attributes: &[Attribute]) -> Option<String> {
    let is_inert = |it: &Attribute| {
        let all = words(&it.meta);
        let first =
            if all[0] == "cfg_attr" { all.iter().rfind(|it| *it != "always") } else { all.first() };
        first.is_some_and(|it| INERT.contains(&&**it))
    };
    let conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    attributes
        .iter()
        .all(is_inert)
        .then(|| conditions.map(|it| format!("#[{}]", it.meta.to_token_stream())).collect())
}

/// With each `!` and `'`.
fn words(node: &impl ToTokens) -> Vec<String> {
    let of = |token| match token {
        proc_macro2::TokenTree::Group(it) => words(&it.stream()),
        proc_macro2::TokenTree::Ident(it) => vec![it.to_string()],
        proc_macro2::TokenTree::Punct(it) if "!'".contains(it.as_char()) => vec![it.to_string()],
        _ => Vec::new(),
    };
    node.to_token_stream().into_iter().flat_map(of).collect()
}

fn comparisons(body: &syn::Block) -> Vec<Span> {
    struct Found(Vec<Span>);
    impl Visit<'_> for Found {
        fn visit_expr_binary(&mut self, it: &syn::ExprBinary) {
            use syn::BinOp::*;
            if matches!(it.op, Lt(_) | Le(_) | Gt(_) | Ge(_))
                && is_place(&it.left)
                && is_place(&it.right)
            {
                self.0.push(it.span().byte_range());
            }
            syn::visit::visit_expr_binary(self, it);
        }
    }
    fn is_place(expr: &Expr) -> bool {
        match expr {
            Expr::Field(syn::ExprField { base: expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. }) => is_place(expr),
            Expr::Unary(it) => matches!(it.op, syn::UnOp::Deref(_)) && is_place(&it.expr),
            _ => matches!(expr, Expr::Path(_) | Expr::Lit(_)),
        }
    }
    let mut found = Found(Vec::new());
    found.visit_block(body);
    found.0
}

impl Original {
    /// The edits of which one has to leave the code as it is. The optimiser can often tell that two
    /// comparisons agree, and yet keeps each as it was written. So the second edit aborts where they do not.
    pub fn edits(&self, text: &str, edit: &Edit) -> Vec<Edit> {
        let around = self
            .comparisons
            .iter()
            .find(|it| it.start <= edit.span.start && edit.span.end <= it.end);
        let agreement = around
            .filter(|it| **it != edit.span && !text[(*it).clone()].contains('\n'))
            .map(|span| {
                let (old, before, after) = (
                    &text[span.clone()],
                    &text[span.start..edit.span.start],
                    &text[edit.span.end..span.end],
                );
                let differs = format!("({old}) != ({before}{}{after})", edit.replacement);
                Edit {
                    span: span.clone(),
                    replacement: format!(
                        "({{ if {differs} {{ crate::{STD}::process::abort() }} {old} }})"
                    ),
                }
            });
        [edit.clone()].into_iter().chain(agreement).collect()
    }

    /// Whole lines, as many with an edit as with none. `symbol` is the name that its code gets.
    pub fn copy(
        &self,
        text: &str,
        edit: Option<&Edit>,
        symbol: &str,
        is_edition_2024: bool,
    ) -> String {
        let rest = match edit {
            None => text[self.name_span.end..self.span.end].to_owned(),
            Some(edit) => [
                &text[self.name_span.end..edit.span.start],
                &edit.padded_replacement(text),
                &text[edit.span.end..self.span.end],
            ]
            .concat(),
        };
        let rest =
            self.associated.iter().fold(rest, |rest, (name, ty)| replace_path(&rest, name, ty));
        let export = format!("export_name = \"{symbol}\"");
        let export = if is_edition_2024 { format!("unsafe({export})") } else { export };
        let closing = if self.opening.contains("const _") { "} };" } else { "" };
        format!(
            "{} #[{export}] {}{symbol}\n{rest} {closing}\n",
            self.opening,
            &text[self.span.start..self.name_span.start]
        )
    }
}

fn replace_path(text: &str, path: &str, with: &str) -> String {
    let mut parts = text.split(path);
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |all, part| {
        all + if part.starts_with(is_in_word) { path } else { with } + part
    })
}
