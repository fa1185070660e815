//! Where the file of a `mod` or an `include!` lies, by rustc's rules.

use camino::Utf8PathBuf;
use syn::{ext::IdentExt, visit::Visit};

use super::Walker;
use crate::{
    CrateRoot, Family, RootKind, Skip, attributes,
    syntax::{last_name, span_of, words},
};

/// A file to read, with what it inherits from the place that declares it.
#[derive(Clone)]
pub(crate) struct Module<'a> {
    pub root: &'a CrateRoot,
    /// As rustc would spell it. It need not exist: `cfg` may leave it out.
    pub file: Utf8PathBuf,
    /// Where the files of its own modules are.
    folder: Utf8PathBuf,
    pub path: String,
    pub is_test: bool,
    pub is_expression: bool,
    /// No plain declaration names it. One that does knows more, and is followed first.
    pub is_guess: bool,
    pub inherited: String,
    pub beyond_tests: String,
    pub skips: Vec<(Option<Family>, Skip)>,
    pub declared_at: usize,
}

impl<'a> Module<'a> {
    pub fn root(root: &'a CrateRoot) -> Self {
        Module {
            root,
            file: root.path.clone(),
            folder: folder_of(&root.path),
            path: String::new(),
            is_test: matches!(root.kind, RootKind::Test | RootKind::BuildScript),
            is_expression: false,
            is_guess: false,
            inherited: String::new(),
            beyond_tests: String::new(),
            skips: Vec::new(),
            declared_at: 0,
        }
    }
}

fn folder_of(file: &camino::Utf8Path) -> Utf8PathBuf {
    file.parent().unwrap_or(file).to_owned()
}

impl<'a> Walker<'a, '_> {
    pub(super) fn module(&mut self, module: &syn::ItemMod) {
        let name = module.ident.unraw().to_string();
        let at = span_of(&module.ident).start;
        let (paths, only_paths) = attributes::module_paths(&module.attrs);
        let beside = self.scope.folder.clone().unwrap_or_else(|| folder_of(&self.module.file));
        self.scope.path = format!("{}{}::", self.scope.path, module.ident);
        if let Some((_, items)) = &module.content {
            let folder = paths.first().map_or_else(|| self.folder().join(name), |p| beside.join(p));
            self.scope.folder = Some(folder);
            items.iter().for_each(|item| self.visit_item(item));
            return;
        }
        // In a macro, the place of the call decides where its file is.
        if self.scope.in_macro {
            return;
        }
        for file in paths.iter().map(|path| beside.join(path)) {
            self.declare(folder_of(&file), file, at);
        }
        if !only_paths {
            self.declare_by_name(&name, at);
        }
    }

    /// A macro that cannot be read may declare any module that it names and that has a file.
    /// A wrong guess does no harm: no build compiles that file's mutants.
    pub(super) fn guess_modules(&mut self, call: &syn::Macro) {
        let words = if self.scope.in_macro { Vec::new() } else { words(&call.tokens) };
        let is_definition = call.path.is_ident("macro_rules");
        for (nth, name) in words.iter().enumerate() {
            let is_declared = words[..nth].last().is_some_and(|before| before == "mod");
            let is_named = !is_definition && words.len() < 200;
            let folder = self.folder().join(name);
            if (is_declared || is_named)
                && (self.lookups.file(&folder.with_extension("rs")).is_some()
                    || self.lookups.is_folder(&folder))
            {
                self.nested(|walker| {
                    walker.scope.path = format!("{}{name}::", walker.scope.path);
                    walker.declare_by_name(name, span_of(&call.path).start);
                    walker.found.modules.iter_mut().rev().take(2).for_each(|m| m.is_guess = true);
                });
            }
        }
    }

    pub(super) fn include(&mut self, call: &syn::Macro, is_expression: bool) {
        if let Some(file) = self.named_file(call).filter(|_| !self.scope.in_macro) {
            self.declare(folder_of(&file), file, span_of(&call.path).start);
            self.found.modules.last_mut().into_iter().for_each(|m| m.is_expression = is_expression);
        }
    }

    pub(super) fn included_file(&self, call: &syn::Macro) -> Option<Utf8PathBuf> {
        let includes = matches!(last_name(&call.path).as_str(), "include_str" | "include_bytes");
        includes.then(|| self.lookups.real_path(&self.named_file(call)?)).flatten()
    }

    /// The file of `include!("x")`, or of `include!(concat!(env!("CARGO_MANIFEST_DIR"), "/x"))`.
    fn named_file(&self, call: &syn::Macro) -> Option<Utf8PathBuf> {
        fn spell(expr: &syn::Expr, package_dir: &str) -> Option<String> {
            match expr {
                syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
                syn::Expr::Macro(call) => {
                    let parts = super::macros::arguments(&call.mac)?;
                    let text: String =
                        parts.iter().map(|part| spell(part, package_dir)).collect::<Option<_>>()?;
                    match last_name(&call.mac.path).as_str() {
                        "concat" => Some(text),
                        "env" if text == "CARGO_MANIFEST_DIR" => Some(package_dir.to_owned()),
                        _ => None,
                    }
                }
                _ => None,
            }
        }
        let argument = super::macros::arguments(call)?.into_iter().next()?;
        let path = spell(&argument, self.module.root.package_dir.as_str())?;
        Some(folder_of(&self.module.file).join(path))
    }

    fn folder(&self) -> Utf8PathBuf {
        self.scope.folder.clone().unwrap_or_else(|| self.module.folder.clone())
    }

    fn declare_by_name(&mut self, name: &str, at: usize) {
        let folder = self.folder().join(name);
        self.declare(folder.clone(), folder.with_extension("rs"), at);
        self.declare(folder.clone(), folder.join("mod.rs"), at);
    }

    fn declare(&mut self, folder: Utf8PathBuf, file: Utf8PathBuf, declared_at: usize) {
        self.found.modules.push(Module {
            root: self.module.root,
            file,
            folder,
            path: self.scope.path.clone(),
            is_test: self.scope.is_test,
            is_expression: false,
            is_guess: false,
            inherited: self.scope.inherited.clone(),
            beyond_tests: self.scope.beyond_tests.clone(),
            skips: self.scope.skips.iter().filter(|s| s.1 != Skip::GENERATED).cloned().collect(),
            declared_at,
        });
    }
}
