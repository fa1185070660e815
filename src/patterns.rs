//! The globs that choose files, and the lines that choose mutants.

use anyhow::Context;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use mutator::{Catalog, MutantKey};

/// As in `.gitignore`: with no `/` a pattern matches in any folder, and a folder matches all in it.
pub fn globs(patterns: &[String]) -> anyhow::Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let bare = pattern.trim_start_matches("./").trim_start_matches('/').trim_end_matches('/');
        let whole = if pattern.trim_end_matches('/').contains('/') {
            bare.into()
        } else {
            format!("**/{bare}")
        };
        for glob in [globset::escape(bare), format!("{whole}/**"), whole] {
            let built = GlobBuilder::new(&glob).literal_separator(true).build();
            set.add(built.with_context(|| format!("`{pattern}` is no glob"))?);
        }
    }
    Ok(set.build()?)
}

/// The line that `list` prints and `--re` matches, less the id.
pub fn name_of(catalog: &Catalog, key: MutantKey) -> String {
    let (file, mutant) = catalog.get(key);
    let (line, column) = file.position(mutant.edit.span.start);
    format!(
        "{}:{line}:{column}: {}: {}",
        file.name, file.units[mutant.unit].name, mutant.description
    )
}

#[test]
fn globs_are_as_in_gitignore() {
    let matches = |pattern: &str, name| globs(&[pattern.to_owned()]).unwrap().is_match(name);
    assert!(matches("fee.rs", "shop/src/fee.rs") && matches("src/gen", "src/gen/a/b.rs"));
    assert!(!matches("src/*.rs", "shop/src/fee.rs") && !matches("src/*.rs", "src/gen/a.rs"));
}
