//! The first pass over the files: the modules, and a position for each item that has a name.

use std::collections::{BTreeSet, HashMap};

use mutator::SourceFile;
use quote::ToTokens;
use syn::{Attribute, Item, UseTree, spanned::Spanned};

use super::items::{Api, Constant, Def, Module, Shape, Spot, Type, Visibility};

/// An item as it was parsed, and where it stands.
pub(super) struct Declared<T> {
    pub module: usize,
    pub file: usize,
    pub item: T,
}

pub(super) struct Import {
    pub module: usize,
    pub path: Vec<String>,
    /// `None` for a glob.
    pub name: Option<String>,
    pub visibility: Visibility,
}

#[derive(Default)]
pub(super) struct Declarations {
    /// These three are in the order of the [`Api`]'s own.
    pub types: Vec<Declared<Item>>,
    pub functions: Vec<Declared<syn::ItemFn>>,
    pub constants: Vec<Declared<(syn::Type, syn::Expr)>>,
    pub impls: Vec<Declared<syn::ItemImpl>>,
    pub macro_calls: Vec<Declared<syn::ItemMacro>>,
    pub imports: Vec<Import>,
    children: HashMap<(usize, String), usize>,
}

impl Declarations {
    pub fn add_file(&mut self, api: &mut Api, root: usize, (at, file): (usize, &SourceFile)) {
        let Some(syntax) = file.syntax() else { return };
        let names = file.module.split_terminator("::");
        let module = names.fold(root, |parent, name| self.child(api, parent, name));
        if api.modules[module].file.is_none() {
            let end = match syntax.items.last() {
                Some(last) if !file.text.ends_with('\n') => spot_after(file, last),
                _ => Some(Spot { after_line: file.text.lines().count(), indent: String::new() }),
            };
            (api.modules[module].file, api.modules[module].end) = (Some(at), end);
        }
        note_conditions(&mut api.modules[module], &syntax.attrs);
        syntax.items.into_iter().for_each(|item| self.add(api, module, (at, file), item));
    }

    /// A file that several test programs share is read as part of one only.
    pub fn share_helpers(&self, api: &mut Api) {
        for ((parent, name), empty) in &self.children {
            let is_twin = |(at, other): &(usize, &Module)| {
                other.file.is_some()
                    && other.name == *name
                    && api.is_test(*at)
                    && api.crate_of(*at).package == api.crate_of(*parent).package
            };
            if api.modules[*empty].file.is_none()
                && let Some((twin, _)) = api.modules.iter().enumerate().find(is_twin)
            {
                let bindings = api.modules[*parent].names.get_mut(name).into_iter().flatten();
                bindings
                    .filter(|it| it.0 == Def::Module(*empty))
                    .for_each(|it| it.0 = Def::Module(twin));
            }
        }
    }

    fn child(&mut self, api: &mut Api, parent: usize, name: &str) -> usize {
        *self.children.entry((parent, name.into())).or_insert_with(|| {
            let of_crate = api.modules[parent].of_crate;
            api.modules.push(Module {
                of_crate,
                parent: Some(parent),
                name: name.into(),
                ..Module::default()
            });
            api.modules.len() - 1
        })
    }

    fn add(
        &mut self,
        api: &mut Api,
        module: usize,
        (file, source): (usize, &SourceFile),
        item: Item,
    ) {
        let bind = |api: &mut Api, name: &syn::Ident, def, written: &syn::Visibility| {
            let binding = (def, visibility(api, module, written));
            api.modules[module].names.entry(name.to_string()).or_default().push(binding);
        };
        if let Some((name, written, attributes, generics)) = head_of_type(&item) {
            bind(api, name, Def::Type(api.types.len()), written);
            let (name, derives, (traits, functions)) =
                (name.to_string(), derives(attributes), Default::default());
            let borrows = generics.lifetimes().next().is_some();
            api.types.push(Type {
                name,
                module,
                shape: Shape::Other,
                borrows,
                derives,
                traits,
                functions,
            });
            return self.types.push(Declared { module, file, item });
        }
        match item {
            Item::Mod(it) => {
                let child = self.child(api, module, &it.ident.to_string());
                bind(api, &it.ident, Def::Module(child), &it.vis);
                note_conditions(&mut api.modules[child], &it.attrs);
                if let Some((braces, items)) = it.content {
                    let end = spot_before(source, braces.span.close().byte_range().start);
                    (api.modules[child].file, api.modules[child].end) = (Some(file), end);
                    items.into_iter().for_each(|item| self.add(api, child, (file, source), item));
                }
            }
            Item::Fn(item) => {
                bind(api, &item.sig.ident, Def::Function(self.functions.len()), &item.vis);
                self.functions.push(Declared { module, file, item });
            }
            Item::Const(syn::ItemConst { ident, vis, ty, expr, .. })
            | Item::Static(syn::ItemStatic { ident, vis, ty, expr, .. }) => {
                bind(api, &ident, Def::Constant(self.constants.len()), &vis);
                self.constants.push(Declared { module, file, item: (*ty, *expr) });
                let name = ident.to_string();
                api.constants.push(Constant { name, ty: Default::default(), literals: Vec::new() });
            }
            Item::Use(it) => {
                self.import(module, &it.tree, Vec::new(), visibility(api, module, &it.vis))
            }
            Item::ExternCrate(it) => {
                let name =
                    Some(it.rename.map_or(it.ident.to_string(), |(_, name)| name.to_string()));
                let visibility = visibility(api, module, &it.vis);
                self.imports.push(Import {
                    module,
                    path: vec![it.ident.to_string()],
                    name,
                    visibility,
                });
            }
            Item::Impl(item) => self.impls.push(Declared { module, file, item }),
            Item::Macro(item) if item.ident.is_none() => {
                self.macro_calls.push(Declared { module, file, item })
            }
            _ => {}
        }
    }

    fn import(
        &mut self,
        module: usize,
        tree: &UseTree,
        mut path: Vec<String>,
        visibility: Visibility,
    ) {
        let (last, alias) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.import(module, &it.tree, path, visibility);
            }
            UseTree::Group(it) => {
                return it
                    .items
                    .iter()
                    .for_each(|it| self.import(module, it, path.clone(), visibility));
            }
            UseTree::Glob(_) => {
                return self.imports.push(Import { module, path, name: None, visibility });
            }
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        let name = alias.or(path.last().cloned());
        self.imports.push(Import { module, path, name, visibility });
    }
}

fn head_of_type(
    item: &Item,
) -> Option<(&syn::Ident, &syn::Visibility, &[Attribute], &syn::Generics)> {
    match item {
        Item::Struct(syn::ItemStruct { ident, vis, attrs, generics, .. })
        | Item::Enum(syn::ItemEnum { ident, vis, attrs, generics, .. })
        | Item::Union(syn::ItemUnion { ident, vis, attrs, generics, .. })
        | Item::Trait(syn::ItemTrait { ident, vis, attrs, generics, .. })
        | Item::Type(syn::ItemType { ident, vis, attrs, generics, .. }) => {
            Some((ident, vis, attrs, generics))
        }
        _ => None,
    }
}

pub(super) fn visibility(api: &Api, module: usize, written: &syn::Visibility) -> Visibility {
    match written {
        syn::Visibility::Public(_) => Visibility::Everywhere,
        syn::Visibility::Inherited => Visibility::Within(module),
        syn::Visibility::Restricted(it) if it.path.is_ident("crate") => {
            Visibility::Within(api.crate_of(module).module)
        }
        syn::Visibility::Restricted(_) => {
            Visibility::Within(api.modules[module].parent.unwrap_or(module))
        }
    }
}

fn derives(attributes: &[Attribute]) -> BTreeSet<String> {
    let lists = attributes.iter().filter(|it| it.path().is_ident("derive"));
    lists.flat_map(|it| super::literals::mentions(&it.meta).words).collect()
}

fn note_conditions(module: &mut Module, attributes: &[Attribute]) {
    let mut all = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    module.is_test |= all.any(needs_test);
    module.conditions.extend(conditions(attributes));
}

fn needs_test(attribute: &Attribute) -> bool {
    let text = attribute.meta.to_token_stream().to_string().replace(' ', "");
    text == "cfg(test)"
        || text.starts_with("cfg(all(test,")
        || text.starts_with("cfg(all(") && text.ends_with(",test))")
}

/// The `cfg` attributes that a test has to repeat, as outer ones.
pub(super) fn conditions(attributes: &[Attribute]) -> Vec<String> {
    let all = attributes.iter().filter(|it| it.path().is_ident("cfg") && !needs_test(it));
    all.filter_map(|it| Some(format!("#[{}]", it.meta.span().source_text()?))).collect()
}

/// Before a closing brace that starts its line, and one level further in.
fn spot_before(file: &SourceFile, brace: usize) -> Option<Spot> {
    let indent = indent_at(file, brace)?;
    let level = if file.text.contains("\n\t") { "\t" } else { "    " };
    Some(Spot { after_line: file.line_of(brace) - 1, indent: format!("{indent}{level}") })
}

/// After an item that has its lines to itself.
pub(super) fn spot_after(file: &SourceFile, item: &impl Spanned) -> Option<Spot> {
    let span = item.span().byte_range();
    let rest = file.text.get(span.end..)?.lines().next().unwrap_or("").trim();
    let indent =
        indent_at(file, span.start).filter(|_| rest.is_empty() || rest.starts_with("//"))?;
    // Nothing can follow a last line with no ending, unless that line is changed.
    let is_last = !file.text[span.end..].contains('\n');
    let after_line =
        if is_last { file.line_of(span.start) - 1 } else { file.line_of(span.end - 1) };
    Some(Spot { after_line, indent: indent.into() })
}

fn indent_at(file: &SourceFile, offset: usize) -> Option<&str> {
    let before = file.text.get(..offset)?.rsplit('\n').next()?.trim_start_matches('\u{feff}');
    if before.trim().is_empty() { Some(before) } else { None }
}
