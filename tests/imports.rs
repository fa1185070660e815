//! Imports run one way: no file of a crate leads back to itself through its `use` items.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{Item, UseTree};

/// A file's path of modules, which is empty for the crate's root.
type Module = Vec<String>;

/// Each file of the crate, with the paths that it imports from within the crate.
fn read(folder: &Path, above: &Module, files: &mut BTreeMap<Module, Vec<Module>>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut module = above.clone();
        module.extend((!["mod", "lib", "main"].contains(&&*name)).then_some(name));
        if path.is_dir() {
            read(&path, &module, files);
        } else if path.extension().is_some_and(|kind| kind == "rs") {
            let mut imports = Vec::new();
            for item in syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap().items {
                if let Item::Use(item) = item {
                    flatten(&item.tree, module.clone(), &mut imports);
                }
            }
            files.insert(module, imports);
        }
    }
}

/// Another crate's path comes out as one below `path`, where no file is.
fn flatten(tree: &UseTree, mut path: Module, imports: &mut Vec<Module>) {
    let (step, rest) = match tree {
        UseTree::Path(it) => (&it.ident, Some(&it.tree)),
        UseTree::Name(it) => (&it.ident, None),
        UseTree::Rename(it) => (&it.ident, None),
        UseTree::Glob(_) => return imports.push(path),
        UseTree::Group(it) => {
            return it.items.iter().for_each(|it| flatten(it, path.clone(), imports));
        }
    };
    match &*step.to_string() {
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "self" => {}
        name => path.push(name.to_owned()),
    }
    match rest {
        Some(rest) => flatten(rest, path, imports),
        None => imports.push(path),
    }
}

/// The files that lie on a circle of imports.
fn in_circles(source: &str) -> Vec<String> {
    let mut files = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source), &Module::new(), &mut files);
    let file_of = |path: &Module| {
        (0..=path.len()).rev().map(|end| path[..end].to_vec()).find(|it| files.contains_key(it))
    };
    let used_by = |file: &Module| -> Vec<Module> {
        files[file].iter().filter_map(file_of).filter(|other| other != file).collect()
    };
    let leads_back = |start: &&Module| {
        let (mut seen, mut waiting) = (BTreeSet::new(), used_by(start));
        while let Some(file) = waiting.pop() {
            waiting.extend(if seen.insert(file.clone()) { used_by(&file) } else { Vec::new() });
        }
        seen.contains(*start)
    };
    files.keys().filter(leads_back).map(|module| module.join("::")).collect()
}

#[test]
fn the_runner_and_the_command_have_no_circle() {
    for source in ["runner/src", "src"] {
        assert_eq!(in_circles(source), [""; 0], "in {source}");
    }
}
