//! Finds what a path names, by the rules of `use`.

use std::collections::HashSet;

use super::{
    declare::Import,
    items::{Api, Def, Visibility},
};

/// Each round follows one more import in a chain of them.
const MOST_ROUNDS: usize = 16;

/// A name can stand for a type and for a value. It gives nothing for a name that is not known.
pub(super) fn resolve(api: &Api, module: usize, path: &[String]) -> Vec<Def> {
    let Some((first, rest)) = path.split_first() else { return Vec::new() };
    let of_crate = api.crate_of(module);
    let within = |module: usize, name: &str| match name {
        "self" => vec![Def::Module(module)],
        "super" => Vec::from_iter(api.modules[module].parent.map(Def::Module)),
        _ => api.modules[module]
            .names
            .get(name)
            .into_iter()
            .flatten()
            .map(|it| it.0.clone())
            .collect(),
    };
    let mut found = within(module, first);
    found.retain(|def| rest.is_empty() || !matches!(def, Def::Function(_) | Def::Constant(_)));
    if found.is_empty() {
        found = match (&**first, of_crate.dependencies.get(first)) {
            ("crate", _) => vec![Def::Module(of_crate.module)],
            ("std" | "core" | "alloc", _) => vec![Def::Outside("std".into())],
            (_, Some(library)) => vec![Def::Module(*library)],
            _ if of_crate.edition == "2015" => within(of_crate.module, first),
            _ => Vec::new(),
        };
    }
    rest.iter().fold(found, |outer, name| {
        let step = |def: Def| match def {
            Def::Module(module) => within(module, name),
            Def::Outside(path) => vec![Def::Outside(format!("{path}::{name}"))],
            _ => Vec::new(),
        };
        outer.into_iter().flat_map(step).collect()
    })
}

/// Gives each module the names that it imports.
pub(super) fn bind_imports(api: &mut Api, imports: &[Import]) {
    // A name that a module declares or imports hides the same name in its globs.
    let declared = api
        .modules
        .iter()
        .enumerate()
        .flat_map(|(at, it)| it.names.keys().map(move |name| (at, name.clone())));
    let imported = imports.iter().filter_map(|it| Some((it.module, it.name.clone()?)));
    let explicit: HashSet<(usize, String)> = declared.chain(imported).collect();
    let settle = |api: &mut Api| {
        for _ in 0..MOST_ROUNDS {
            if imports.iter().filter(|import| bind(api, import, &explicit)).count() == 0 {
                break;
            }
        }
    };
    settle(api);
    for Import { module, path, name, visibility } in imports {
        if let Some(name) = name.as_ref().filter(|_| resolve(api, *module, path).is_empty()) {
            add(api, *module, name, (Def::Outside(path.join("::")), *visibility));
        }
    }
    settle(api);
}

/// True if it adds anything.
fn bind(api: &mut Api, import: &Import, explicit: &HashSet<(usize, String)>) -> bool {
    let Import { module, path, name, visibility } = import;
    let mut new = Vec::new();
    for def in resolve(api, *module, path) {
        match (name, def) {
            (Some(name), def) => new.push((name.clone(), (def, *visibility))),
            (None, Def::Module(source)) => {
                for (name, bindings) in &api.modules[source].names {
                    let is_hidden = explicit.contains(&(*module, name.clone()));
                    for (def, own) in
                        bindings.iter().filter(|it| !is_hidden && api.sees(Some(*module), it.1))
                    {
                        let narrower =
                            if *visibility == Visibility::Everywhere { own } else { visibility };
                        new.push((name.clone(), (def.clone(), *narrower)));
                    }
                }
            }
            (None, _) => {}
        }
    }
    new.into_iter().filter(|(name, binding)| add(api, *module, name, binding.clone())).count() > 0
}

fn add(api: &mut Api, module: usize, name: &str, binding: (Def, Visibility)) -> bool {
    let bindings = api.modules[module].names.entry(name.into()).or_default();
    // An import such as `use time::time` would else lead through itself for ever.
    let is_outside = |def: &Def| matches!(def, Def::Outside(_));
    let is_new =
        !bindings.iter().any(|it| *it == binding || is_outside(&it.0) && is_outside(&binding.0));
    if is_new {
        bindings.push(binding);
    }
    is_new
}
