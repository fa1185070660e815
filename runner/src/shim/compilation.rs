//! How the compiler was called for one crate, so that the tool can call it again.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::options;

/// Guards nest far deeper than the code that they stand in. Only the pages in use cost memory.
pub(crate) const COMPILER_STACK: &str = "268435456";
/// How the name of a doctest's note starts. Its source lies beside it, with the extension `rs`.
pub(crate) const DOCTEST_NOTE: &str = "mutate-doctest-";
/// The starts of those that cargo sets. Others may be secrets, and are inherited anyway.
const VARIABLES: [&str; 7] = [
    "CARGO_PKG_",
    "CARGO_MANIFEST_",
    "CARGO_CRATE_",
    "CARGO_BIN_",
    "CARGO_TARGET_TMPDIR",
    "OUT_DIR",
    "UNSTABLE_RUSTDOC_TEST_",
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Compilation {
    pub words: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub directory: PathBuf,
}

impl Compilation {
    /// Notes this process's. `unit` is the name of the crate's dep-info file.
    pub(super) fn note(folder: &Path, unit: &str, words: &[OsString]) -> io::Result<()> {
        let text = |it: &OsString| it.to_string_lossy().into_owned();
        let variables = std::env::vars_os().map(|(name, value)| (text(&name), text(&value)));
        let compilation = Compilation {
            words: words.iter().map(text).collect(),
            variables: variables
                .filter(|(name, _)| VARIABLES.iter().any(|it| name.starts_with(it)))
                .collect(),
            directory: std::env::current_dir()?,
        };
        fs::create_dir_all(folder)?;
        fs::write(folder.join(unit), serde_json::to_vec(&compilation)?)
    }

    pub fn read(folder: &Path, unit: &str) -> Option<Compilation> {
        serde_json::from_slice(&fs::read(folder.join(unit)).ok()?).ok()
    }

    pub fn value_of(&self, option: &str) -> Option<&str> {
        self.words.iter().skip_while(|word| *word != option).nth(1).map(String::as_str)
    }

    /// Drops each `-C NAME=VALUE` with one of these names, be it one word or two.
    pub fn drop_settings(&mut self, names: &[&str]) {
        self.words = options::joined(&self.words);
        self.words.retain(|word| {
            let name = word.strip_prefix("-C").and_then(|it| it.split('=').next());
            !name.is_some_and(|it| names.contains(&it))
        });
    }
}

#[test]
fn a_setting_is_dropped_in_either_spelling() {
    let words = "a.rs -C lto -Copt-level=2 -C panic=abort".split(' ').map(Into::into).collect();
    let mut compilation = Compilation { words, variables: Vec::new(), directory: PathBuf::new() };
    compilation.drop_settings(&["lto", "opt-level"]);
    assert_eq!(compilation.words, ["a.rs", "-Cpanic=abort"]);
}
