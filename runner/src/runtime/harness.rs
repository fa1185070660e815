//! A front for the standard harness, with which a test starts as soon in a program of many tests as in
//! one of few. Its text is `harness_root.rs`.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use mutator::{Catalog, TestKind, is_in_word};

use crate::{
    error::{At, Error},
    toolchain::Toolchain,
};

pub(super) const SOURCE: &str = include_str!("harness_root.rs");
const NAME: &str = "__mutate_harness";
/// With fewer, it saves less time than it takes to compile.
const FEWEST_TESTS: usize = 200;

pub(crate) fn is_wanted(catalog: &Catalog) -> bool {
    let tests = catalog.files.iter().flat_map(|file| &file.tests);
    tests.filter(|it| it.kind == TestKind::Test).count() >= FEWEST_TESTS
        && !catalog.files.iter().any(|file| has_path_from_test(&file.text))
}

/// The front is in scope as `test` everywhere, which can make a path from that name ambiguous.
fn has_path_from_test(text: &str) -> bool {
    text.match_indices("test").any(|(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let is_first = !before.ends_with(is_in_word) && !before.ends_with("::");
        let is_declared = ["mod ", "use ", "crate "].iter().any(|it| before.ends_with(it));
        is_first && !after.starts_with(is_in_word) && (after.starts_with("::") || is_declared)
    })
}

pub(crate) fn path(toolchain: &Toolchain, state: &Utf8Path) -> Utf8PathBuf {
    state.join(format!("runtime/lib{NAME}-{}.rlib", super::digest(toolchain, state)))
}

/// Builds it at its [`path`]. If this toolchain's harness is another, nothing is there afterwards.
pub(crate) fn compile(toolchain: &Toolchain, state: &Utf8Path) -> Result<(), Error> {
    let (library, root) = (path(toolchain, state), state.join("runtime/harness_root.rs"));
    if super::is_intact(&library) {
        return Ok(());
    }
    sandbox::files::remove(library.as_ref()).at(&library)?;
    fs::write(&root, SOURCE).at(&root)?;
    let mut rustc = super::compiler(toolchain, state, (&root, NAME), &library);
    // The harness's crate is unstable. This allows it for the one crate alone.
    let output =
        rustc.arg(super::EDITION).env("RUSTC_BOOTSTRAP", NAME).output().at(&toolchain.rustc)?;
    if output.status.success() {
        return super::note_intact(&library);
    }
    tracing::debug!("the harness gets no front:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

#[test]
fn only_a_module_or_crate_named_test_is_in_the_way() {
    for text in ["use test::helper;", "use {a, test::b};", "mod test;", "extern crate test;"] {
        assert!(has_path_from_test(text), "{text}");
    }
    for text in ["#[test] fn a() {}", "mod tests {}", "use crate::test::b;", "use proptest::c;"] {
        assert!(!has_path_from_test(text), "{text}");
    }
}
