//! Reads what the comparison of two versions needs from the disk, and has that made.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
};

use camino::Utf8PathBuf;
use mutator::{Catalog, SourceFile, real_path};
use runner::Behaviour;

use super::{
    base::Base,
    change::Change,
    inputs::{self, Changed, Role},
    weakened,
    widen::{self, Comparison, Side},
};
use crate::{selection::globs, workspace::Workspace};

pub fn compare(
    workspace: &Workspace,
    change: &Change,
    (base, before): (&Base, &Behaviour),
    (catalog, now): (&Catalog, &Behaviour),
) -> anyhow::Result<Comparison> {
    let project = base.version().map_or(&workspace.project, |version| version.project);
    let text_now = |file: &SourceFile| catalog.file(&file.name).map_or("", |it| &it.text);
    let files = base.catalog.files.iter().enumerate().map(|(at, file)| (at, file, text_now(file)));
    let edited: Vec<_> =
        files.filter(|(_, file, text)| file.text != *text && change.has(&file.name)).collect();

    let mut weakenings = weakened::by_test_code(&base.catalog, catalog, before);
    weakenings.extend(weakened::by_helpers_in_the_product(&edited, before, project));
    weakenings.extend(inputs::find(&other_files(workspace, change, base, catalog)?, before, now));

    let lines = edited.iter().flat_map(|(_, file, text)| weakened::lines_beyond(&file.text, text));
    let removed =
        lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let with_users = |package: String| (package.clone(), project.with_dependents([package]));
    let users: HashMap<_, _> = project.members().into_iter().map(with_users).collect();
    let can_run = |tests: &str, code: &str| users.get(code).is_some_and(|all| all.contains(tests));
    let (before, now) =
        (Side { catalog: &base.catalog, behaviour: before }, Side { catalog, behaviour: now });
    let mut comparison = widen::compare(before, now, &weakenings, &removed, can_run);
    // An earlier build may have read a file that is gone now.
    comparison.unread.retain(|name| workspace.root().join(name).exists());
    Ok(comparison)
}

fn other_files(
    workspace: &Workspace,
    change: &Change,
    base: &Base,
    catalog: &Catalog,
) -> anyhow::Result<Vec<Changed>> {
    let data = globs(&[&workspace.config.test_data[..], &base.config.test_data].concat())?;
    let times = |list: fn(&SourceFile) -> &[Utf8PathBuf], path: &Utf8PathBuf| {
        base.catalog.files.iter().flat_map(list).filter(|other| *other == path).count()
    };
    let is_only_a_document = |path: Utf8PathBuf| {
        let as_document = times(|it| &it.documents, &path);
        as_document > 0 && as_document == times(|it| &it.test_data, &path)
    };
    let sides = |name: &str| [&*base.root, workspace.root()].map(|root| root.join(name));
    let is_on_one_side = |name: &str| sides(name).iter().filter(|it| it.exists()).count() == 1;

    let mut names: BTreeSet<&str> = BTreeSet::new();
    for name in
        change.files.iter().filter(|it| catalog.file(it).or(base.catalog.file(it)).is_none())
    {
        let folders = name.match_indices('/').map(|(at, _)| &name[..at]);
        names.extend(folders.filter(|folder| is_on_one_side(folder)).chain([&**name]));
    }
    let describe = |name: &str| {
        let [then, now] = sides(name);
        let role = match name.rsplit('/').next().unwrap_or(name) {
            "rust-toolchain" | "rust-toolchain.toml" => Role::ForAllTests,
            _ if data.is_match(name) || base.changed_configuration.as_deref() == Some(name) => {
                Role::ForAllTests
            }
            "Cargo.toml" | "Cargo.lock" => Role::Manifest,
            _ if real_path(&then).is_ok_and(is_only_a_document) => {
                let [then, now] =
                    [then, now].map(|path| fs::read_to_string(path).unwrap_or_default());
                Role::Document { has_lost_an_example: inputs::has_lost_an_example(&then, &now) }
            }
            _ => Role::Other,
        };
        Changed { name: name.to_owned(), is_on_one_side: is_on_one_side(name), role }
    };
    Ok(names.into_iter().map(describe).collect())
}
