//! What one run leaves for the next. A cache may change the time taken, and never a verdict, so
//! every entry carries the digest of what it depends on, and a checksum of its own.

pub(crate) mod hints;
pub(crate) mod journal;
mod keys;
pub(crate) mod results;

use std::{fs, io::Write};

use camino::Utf8Path;
use serde::{Serialize, de::DeserializeOwned};

pub(crate) use self::keys::{Digest, Keys, digest};
use crate::{Error, error::At};

/// Replaces the file whole, or not at all.
pub fn write_atomically(path: &Utf8Path, contents: &[u8]) -> Result<(), Error> {
    use std::os::unix::fs::PermissionsExt;
    let folder = path.parent().filter(|folder| !folder.as_str().is_empty()).unwrap_or(".".as_ref());
    fs::create_dir_all(folder).at(folder)?;
    let mut builder = tempfile::Builder::new();
    let mut next =
        builder.permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder).at(path)?;
    next.write_all(contents).at(path)?;
    next.persist(path).map(drop).map_err(|failure| failure.error).at(path)
}

/// One line, led by its checksum.
fn seal(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("every map key is a string");
    format!("{:016x} {json}\n", digest(&[&json]))
}

/// `None` for a line that is damaged or cut short.
fn unseal<T: DeserializeOwned>(line: &str) -> Option<T> {
    let (checksum, json) = line.trim_end().split_once(' ')?;
    serde_json::from_str(json).ok().filter(|_| checksum == format!("{:016x}", digest(&[json])))
}

fn load<T: DeserializeOwned>(path: &Utf8Path) -> Option<T> {
    unseal(&fs::read_to_string(path).ok()?)
}

fn store(path: &Utf8Path, value: &impl Serialize) -> Result<(), Error> {
    write_atomically(path, seal(value).as_bytes())
}
