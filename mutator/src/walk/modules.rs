//! Where the file of a `mod` or an `include!` lies, by rustc's rules.

use camino::Utf8PathBuf;
use syn::{ext::IdentExt, visit::Visit};

use super::{
    findings::{Module, folder_of},
    scope::Exclusion,
    walker::Walker,
};
use crate::{
    Skip, attributes,
    syntax::{macro_arguments, span_of},
    tokens::{last_name, words},
};

impl<'a> Walker<'a, '_> {
    pub(super) fn module(&mut self, module: &syn::ItemMod) {
        let name = module.ident.unraw().to_string();
        let at = span_of(&module.ident).start;
        let (paths, only_paths) = attributes::module_paths(&module.attrs);
        let beside = self.scope.folder.clone().unwrap_or_else(|| folder_of(&self.module.file));
        self.scope.item.path = format!("{}{}::", self.scope.item.path, module.ident);
        if let Some((_, items)) = &module.content {
            let folder = paths.first().map_or_else(|| self.folder().join(name), |p| beside.join(p));
            self.scope.folder = Some(folder);
            self.scope.foreign_path += &format!("{}::", module.ident);
            items.iter().for_each(|item| self.visit_item(item));
            return;
        }
        // In a macro, the place of the call decides where its file is.
        if self.scope.macros.is_inside {
            return;
        }
        self.count_exclusions_as_used();
        for file in paths.iter().map(|path| beside.join(path)) {
            self.found.modules.push(self.declared(folder_of(&file), file, at));
        }
        if !only_paths {
            self.declare_by_name(&name, at, false);
        }
    }

    /// A macro that cannot be read may declare any module that it names and that has a file.
    /// A wrong guess does no harm: no build compiles that file's mutants.
    pub(super) fn guess_modules(&mut self, call: &syn::Macro) {
        let words = if self.scope.macros.is_inside { Vec::new() } else { words(&call.tokens) };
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
                    walker.scope.item.path = format!("{}{name}::", walker.scope.item.path);
                    walker.declare_by_name(name, span_of(&call.path).start, true);
                });
            }
        }
    }

    pub(super) fn include(&mut self, call: &syn::Macro, is_expression: bool) {
        if !self.scope.macros.is_inside
            && let Some(file) = self.named_file(call)
        {
            let module = self.declared(folder_of(&file), file, span_of(&call.path).start);
            self.found.modules.push(Module { is_expression, ..module });
        }
    }

    pub(super) fn included_file(&self, call: &syn::Macro) -> Option<Utf8PathBuf> {
        match last_name(&call.path).as_str() {
            "include_str" | "include_bytes" => self.lookups.real_path(&self.named_file(call)?),
            _ => None,
        }
    }

    /// The file of `include!("x")`, or of `include!(concat!(env!("CARGO_MANIFEST_DIR"), "/x"))`.
    fn named_file(&self, call: &syn::Macro) -> Option<Utf8PathBuf> {
        fn spell(expr: &syn::Expr, package_dir: &str) -> Option<String> {
            match expr {
                syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
                syn::Expr::Macro(call) => {
                    let parts = macro_arguments(&call.mac)?;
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
        let argument = macro_arguments(call)?.into_iter().next()?;
        let path = spell(&argument, self.module.root.package_dir.as_str())?;
        Some(folder_of(&self.module.file).join(path))
    }

    fn folder(&self) -> Utf8PathBuf {
        self.scope.folder.clone().unwrap_or_else(|| self.module.folder.clone())
    }

    fn declare_by_name(&mut self, name: &str, at: usize, is_guess: bool) {
        let folder = self.folder().join(name);
        for file in [folder.with_extension("rs"), folder.join("mod.rs")] {
            self.found.modules.push(Module { is_guess, ..self.declared(folder.clone(), file, at) });
        }
    }

    fn declared(&self, folder: Utf8PathBuf, file: Utf8PathBuf, declared_at: usize) -> Module<'a> {
        let mut inherited = self.scope.item.clone();
        // Each file says for itself whether it was generated.
        inherited.skips.retain(|(_, skip)| *skip != Skip::GENERATED);
        inherited.exclusions =
            inherited.exclusions.iter().map(Exclusion::in_another_file).collect();
        let root = self.module.root;
        Module { root, file, folder, inherited, is_expression: false, is_guess: false, declared_at }
    }
}
