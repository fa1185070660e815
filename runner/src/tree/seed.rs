//! Gives a new build folder the dependencies that another has built.
//!
//! Only registry and git packages are taken. A local one has the other tree's paths compiled in.

use std::{collections::HashSet, fs, io, path::Path};

use camino::{Utf8Path, Utf8PathBuf};

use super::scratch::Tree;
use crate::{
    error::Error,
    files::{set_time, walk, write_atomically},
    os::family::link,
};

/// Holds the root of the tree that was built last.
const NOTE: &str = "cache/last-built";

/// Does nothing for a tree that has built before. Whatever fails here is only built again.
pub(crate) fn take(tree: &Tree, state: &Utf8Path) {
    let Ok(other_root) = fs::read_to_string(state.join(NOTE)).map(Utf8PathBuf::from) else {
        return;
    };
    // Both must build the same versions, also where the user has no lock file.
    let lock = tree.root.join("Cargo.lock");
    if !lock.exists() {
        let _ = fs::copy(other_root.join("Cargo.lock"), &lock);
    }
    if tree.target().exists() {
        return;
    }
    let (other_target, local) = (other_root.join("target"), local_packages(&lock));
    walk(other_target.as_ref(), |path, _| {
        let is_profile = path.join(".fingerprint").is_dir();
        if let Some(below) = path.strip_prefix(&other_target).ok().filter(|_| is_profile) {
            let _ = seed_profile(path, &tree.target().as_std_path().join(below), &local);
        }
        !is_profile && path.parent() == Some(other_target.as_ref())
    });
}

/// Lets new trees take this one's dependencies.
pub(crate) fn offer(tree: &Tree, state: &Utf8Path) -> Result<(), Error> {
    write_atomically(&state.join(NOTE), tree.root.as_str().as_bytes())
}

/// The lock file gives a source for every other package.
fn local_packages(lock: &Utf8Path) -> HashSet<String> {
    let lock: toml::Table =
        fs::read_to_string(lock).unwrap_or_default().parse().unwrap_or_default();
    let packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
    let local = packages.filter(|package| package.get("source").is_none());
    local.filter_map(|package| Some(package.get("name")?.as_str()?.to_owned())).collect()
}

fn seed_profile(from: &Path, to: &Path, local: &HashSet<String>) -> io::Result<()> {
    // Every part of one unit's output has the same hash after a dash.
    let hash_of = |name: &str| name.split('.').next()?.rsplit_once('-').map(|(_, h)| h.to_owned());
    let names = |part: &str| -> Vec<String> {
        let entries = fs::read_dir(from.join(part)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    };
    let is_foreign = |name: &&String| {
        !local.is_empty() && name.rsplit_once('-').is_some_and(|(name, _)| !local.contains(name))
    };
    let foreign: HashSet<_> =
        names(".fingerprint").iter().filter(is_foreign).map(|n| hash_of(n)).collect();
    // The fingerprints come last, so that none vouches for a file that did not arrive.
    for part in ["deps", "build", ".fingerprint"] {
        fs::create_dir_all(to.join(part))?;
        for name in names(part).iter().filter(|name| foreign.contains(&hash_of(name))) {
            copy(&from.join(part).join(name), &to.join(part).join(name))?;
        }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let found = from.symlink_metadata()?;
    if found.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
    } else if found.is_symlink() {
        link(fs::read_link(from)?, to)?;
    } else {
        // The compiler replaces these whole, so two folders can share one.
        let is_shared = from.extension().is_some_and(|kind| kind == "rlib" || kind == "rmeta");
        if !is_shared || fs::hard_link(from, to).is_err() {
            fs::copy(from, to)?;
            set_time(to, found.modified()?)?;
        }
    }
    Ok(())
}
