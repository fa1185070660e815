//! Adds suggested tests to the sources, or writes the patch that would.

use std::{fs, io::Write};

use anyhow::{Context, bail};
use model::Suggestion;
use mutator::{Catalog, SourceFile};
use tempfile::NamedTempFile;

/// Each file with its new text.
fn changed<'c>(catalog: &'c Catalog, all: &[Suggestion]) -> Vec<(&'c SourceFile, String)> {
    let of_file = |file: &'c SourceFile| {
        let own = Vec::from_iter(all.iter().filter(|it| it.file == file.name));
        (!own.is_empty()).then(|| (file, resolve::with_tests(&file.text, &own)))
    };
    catalog.files.iter().filter_map(of_file).collect()
}

pub(super) fn patch(catalog: &Catalog, all: &[Suggestion]) -> String {
    let of_file = |(file, new): (&SourceFile, String)| {
        let (patch, formatter) = (
            diffy::create_patch(&file.text, &new),
            diffy::PatchFormatter::new().suppress_blank_empty(false),
        );
        let whole = formatter.fmt_patch(&patch).to_string();
        report::patch_header(&file.name) + whole.find("\n@@ ").map_or("", |at| &whole[at + 1..])
    };
    changed(catalog, all).into_iter().map(of_file).collect()
}

/// Each new text is written in full beside its file before the first takes its place.
pub(super) fn write(catalog: &Catalog, all: &[Suggestion]) -> anyhow::Result<()> {
    let mut ready = Vec::new();
    for (SourceFile { path, name, text, .. }, new) in changed(catalog, all) {
        let failure = || format!("could not write {name}, so nothing was written");
        let permissions = fs::metadata(path).with_context(failure)?.permissions();
        if fs::read_to_string(path).with_context(failure)? != *text {
            bail!(
                "{name} has changed since the last run, so nothing was written; run `cargo mutate` again first"
            );
        } else if permissions.readonly() {
            bail!("{name} is read-only, so nothing was written; `--patch` prints the change");
        }
        let mut next =
            NamedTempFile::new_in(path.parent().unwrap_or(path)).with_context(failure)?;
        next.write_all(new.as_bytes())
            .and_then(|()| next.as_file().set_permissions(permissions))
            .with_context(failure)?;
        ready.push((next, path));
    }
    ready.into_iter().try_for_each(|(next, path)| {
        next.persist(path).map(drop).with_context(|| format!("could not write {path}"))
    })
}
