//! Reads the [`Api`] from the sources.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use mutator::Catalog;
use runner::Project;

use super::{
    declare::Declarations,
    define,
    items::{Api, Crate, Module},
    resolver::bind_imports,
    test_code,
    typing::Typing,
};

/// It needs [`mutator::on_large_stack`].
pub(crate) fn read(project: &Project, catalog: &Catalog) -> Api {
    let (mut api, mut declarations) = (Api::default(), Declarations::default());
    let roots = BTreeSet::from_iter(catalog.files.iter().map(|file| &*file.root));
    roots.into_iter().for_each(|root| add_crate(&mut api, project, root));
    for at in 0..api.crates.len() {
        api.crates[at].dependencies = dependencies(&api, project, &api.crates[at]);
    }
    for (at, file) in catalog.files.iter().enumerate() {
        if let Some(root) = api.crates.iter().find(|it| it.root == file.root).map(|it| it.module) {
            declarations.add_file(&mut api, root, (at, file));
        }
    }
    declarations.share_helpers(&mut api);
    bind_imports(&mut api, &declarations.imports);
    define::all(&mut api, &declarations);
    let typing = |module| Typing::new(&api, &declarations, module);
    let functions = declarations.functions.iter();
    let functions = functions
        .filter_map(|it| test_code::of_function(typing(it.module), &catalog.files[it.file], it));
    let calls = declarations.macro_calls.iter().filter(|it| api.is_test(it.module));
    let calls =
        calls.filter_map(|it| test_code::of_macro(typing(it.module), &catalog.files[it.file], it));
    api.tests = functions.chain(calls).collect();
    api
}

fn add_crate(api: &mut Api, project: &Project, root: &Utf8Path) {
    let Some((package, target)) = project.target_at(root) else { return };
    let is_test = target.is_test() || target.is_example() || target.is_bench();
    api.crates.push(Crate {
        root: root.into(),
        name: target.name.replace('-', "_"),
        package: package.name.to_string(),
        edition: target.edition.as_str().into(),
        is_library: !is_test
            && !target.is_bin()
            && !target.is_custom_build()
            && !target.is_proc_macro(),
        module: api.modules.len(),
        dependencies: BTreeMap::new(),
    });
    api.modules.push(Module { of_crate: api.crates.len() - 1, is_test, ..Module::default() });
}

fn dependencies(api: &Api, project: &Project, user: &Crate) -> BTreeMap<String, usize> {
    let declared =
        project.target_at(&user.root).map_or(&[][..], |(package, _)| &package.dependencies);
    let name_for = |library: &Crate| match declared.iter().find(|it| it.name == library.package) {
        Some(it) => Some(it.rename.as_ref().unwrap_or(&library.name).replace('-', "_")),
        None if library.package == user.package && !user.is_library => Some(library.name.clone()),
        None => None,
    };
    let libraries = api.crates.iter().filter(|it| it.is_library);
    libraries.filter_map(|it| Some((name_for(it)?, it.module))).collect()
}
