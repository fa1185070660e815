//! Gives a new build folder the dependencies that another has built.
//!
//! Only registry and git packages are taken. A local one has the other tree's paths compiled in.

use std::{collections::HashSet, fs, io, path::Path};

use camino::{Utf8Path, Utf8PathBuf};

use super::{Tree, set_time, snapshot::walk};
use crate::{Error, context::Context, write_atomically};

impl Tree<'_> {
    /// For a tree that has built nothing yet. Whatever fails here is only built again.
    pub fn seed_from_siblings(&self, context: &Context) {
        let note = context.session.state.join("cache/last-built");
        let Ok(other_root) = fs::read_to_string(note).map(Utf8PathBuf::from) else { return };
        // Both must build the same versions, also where the user has no lock file.
        let lock = self.root.join("Cargo.lock");
        if !lock.exists() {
            let _ = fs::copy(other_root.join("Cargo.lock"), lock);
        }
        if !self.target().exists() {
            self.seed_from(&other_root.join("target"));
        }
    }

    /// Lets new trees take this one's dependencies.
    pub fn offer_as_seed(&self, context: &Context) -> Result<(), Error> {
        write_atomically(
            &context.session.state.join("cache/last-built"),
            self.root.as_str().as_bytes(),
        )
    }

    fn seed_from(&self, other_target: &Utf8Path) {
        let local = self.local_packages();
        let mut profiles = Vec::new();
        walk(other_target.as_ref(), &mut |path, _| {
            let is_profile = path.join(".fingerprint").is_dir();
            profiles.extend(is_profile.then(|| path.to_owned()));
            !is_profile && path.parent() == Some(other_target.as_ref())
        });
        for from in profiles {
            let to =
                self.target().as_std_path().join(from.strip_prefix(other_target).unwrap_or(&from));
            let _ = seed_profile(&from, &to, &local);
        }
    }

    /// The lock file gives a source for every other package.
    fn local_packages(&self) -> HashSet<String> {
        let lock = fs::read_to_string(self.root.join("Cargo.lock")).unwrap_or_default();
        let lock: toml::Table = lock.parse().unwrap_or_default();
        let packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
        let local = packages.filter(|package| package.get("source").is_none());
        local.filter_map(|package| Some(package.get("name")?.as_str()?.to_owned())).collect()
    }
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
        std::os::unix::fs::symlink(fs::read_link(from)?, to)?;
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
