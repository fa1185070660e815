//! Paths and file names that are spelled alike on every system.

use std::{io, path::Path};

use camino::{Utf8Path, Utf8PathBuf};

/// With links resolved, as cargo and git would spell it: on Windows, with no `\\?\` in front.
pub fn real_path(path: impl AsRef<Path>) -> io::Result<Utf8PathBuf> {
    Utf8PathBuf::try_from(dunce::canonicalize(path)?).map_err(|error| error.into_io_error())
}

/// As reports, ids and git spell a relative path.
pub fn with_slashes(path: impl AsRef<Utf8Path>) -> String {
    path.as_ref().as_str().replace(std::path::MAIN_SEPARATOR, "/")
}

#[test]
fn a_name_has_slashes_whatever_the_system_joins_with() {
    assert_eq!(with_slashes(Utf8Path::new("src").join("fee").join("mod.rs")), "src/fee/mod.rs");
}
