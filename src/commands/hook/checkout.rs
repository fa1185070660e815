//! A checkout of its own for what is being committed or pushed, so that the user's is left alone.
//!
//! It lies in the user's cache folder. Inside the repository, the working tree's cargo configuration
//! would apply to it. Its path is the same each time, which keeps builds and verdicts warm.

use std::fs::{self, File};

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use mutator::real_path;

use crate::git::{Content, Repository};

/// Removed when it is dropped.
pub struct Checkout {
    /// Stands for the top of the repository.
    pub top: Utf8PathBuf,
    folder: Utf8PathBuf,
    _lock: File,
}

impl Checkout {
    /// Waits for any other hook of this repository.
    pub fn make(
        repository: &Repository,
        content: &Content,
        target: &Utf8Path,
    ) -> anyhow::Result<Checkout> {
        let all = cache_folder()?;
        let folder = all.join(&blake3::hash(repository.top.as_str().as_bytes()).to_hex()[..16]);
        let _lock = File::create(folder.with_extension("lock"))?;
        _lock.lock()?;
        // A hook that was killed has left it behind.
        let _ = fs::remove_dir_all(&folder);
        let top = folder.join(repository.top.file_name().unwrap_or("repository"));
        let checkout = Checkout { top, folder, _lock };
        fill(repository, content, &checkout.top, target)?;
        checkout.link_neighbours(repository);
        Ok(checkout)
    }

    /// For relative paths that leave the repository.
    fn link_neighbours(&self, repository: &Repository) {
        let Some(Ok(neighbours)) = repository.top.parent().map(Utf8Path::read_dir_utf8) else {
            return;
        };
        // Cargo would read a configuration twice that it also finds further up.
        let is_found = |path: &Utf8Path| {
            path.ends_with(".cargo") && path.parent().is_some_and(|it| self.folder.starts_with(it))
        };
        for neighbour in neighbours.flatten() {
            if neighbour.file_name() != ".git" && !is_found(neighbour.path()) {
                let _ = runner::link(neighbour.path(), self.folder.join(neighbour.file_name()));
            }
        }
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

fn cache_folder() -> anyhow::Result<Utf8PathBuf> {
    let given = std::env::var_os("XDG_CACHE_HOME").map(std::path::PathBuf::from);
    let all =
        given.filter(|it| it.is_absolute()).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let all = all.context("there is no home folder; set XDG_CACHE_HOME")?;
    let folder = Utf8PathBuf::try_from(all)?.join("cargo-mutate");
    let made = fs::create_dir_all(&folder).and_then(|()| real_path(&folder));
    made.with_context(|| format!("could not make the folder {folder}"))
}

/// With its submodules, and with the working tree's ignored files, which its tests may need.
fn fill(
    repository: &Repository,
    content: &Content,
    top: &Utf8Path,
    target: &Utf8Path,
) -> anyhow::Result<()> {
    let copy = repository.duplicate(content, top)?;
    for (path, commit) in copy.submodules("HEAD")? {
        let submodule = Repository { top: repository.top.join(&path), prefix: String::new() };
        if submodule.top.join(".git").exists() {
            fill(&submodule, &Content::Commit(commit), &top.join(&path), target)
                .with_context(|| format!("could not check out the submodule {path}"))?;
        }
    }
    let ignored =
        repository.files(&["--others", "--ignored", "--exclude-standard", "--directory"])?;
    let mut lent = Vec::new();
    for path in ignored.iter().map(|path| path.trim_end_matches('/')) {
        let (from, to) = (repository.top.join(path), top.join(path));
        let is_built = target.starts_with(&from) || runner::is_build_folder(from.as_ref());
        // A path that the commit has stays as it is there, and nothing is written through a link.
        let is_free = to.symlink_metadata().is_err()
            && !to.ancestors().take_while(|it| *it != top).any(Utf8Path::is_symlink);
        // What cannot be read is missed by the tests that need it, which then say so.
        if is_free && !is_built && lend(&from, &to).is_ok() {
            lent.push(path);
        }
    }
    copy.ignore(&lent)
}

/// A folder may be huge, and cargo may write to a file such as `Cargo.lock`.
fn lend(from: &Utf8Path, to: &Utf8Path) -> std::io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if from.is_file() { fs::copy(from, to).map(drop) } else { runner::link(from, to) }
}
