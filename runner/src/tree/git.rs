//! A repository of its own for a scratch tree, so that a test can ask git and cannot write to the
//! user's. It borrows the objects, and copies the rest.

use std::{fs, path::Path, process::Command};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    error::{At, Error},
    files::{make_folder, remove, walk, write_if_changed},
};

/// The git folder of this work tree, and the one that it shares with the others.
pub(super) fn folders_of(repository: &Utf8Path) -> Option<[Utf8PathBuf; 2]> {
    let mut git = Command::new("git");
    git.args(["rev-parse", "--git-dir", "--git-common-dir"]).current_dir(repository);
    let answer = String::from_utf8(git.output().ok()?.stdout).ok()?;
    let (own, common) = answer.trim_end().split_once('\n')?;
    Some([own, common].map(|folder| repository.join(folder)))
}

pub(super) fn copy([own, common]: &[Utf8PathBuf; 2], to: &Utf8Path) -> Result<(), Error> {
    let to = to.join(".git");
    let mut files =
        vec![(to.join("objects/info/alternates").into(), format!("{common}/objects\n").into())];
    let mut take = |from: &Utf8Path, path: &Path| {
        if let (Ok(below), Ok(contents)) = (path.strip_prefix(from), fs::read(path)) {
            files.push((to.as_std_path().join(below), contents));
        }
        true
    };
    for (from, names) in [(own, &["HEAD", "index"][..]), (common, &["packed-refs", "shallow"])] {
        for name in names {
            take(from, from.join(name).as_ref());
        }
    }
    for name in ["refs", "reftable", "info"] {
        walk(common.join(name).as_ref(), |path, _| take(common, path));
    }
    // These two settings would lead git back to the user's files.
    let config = fs::read_to_string(common.join("config")).unwrap_or_default();
    let leads_back =
        |line: &&str| ["worktree", "bare"].iter().any(|key| line.trim().starts_with(key));
    let config: String = config.split_inclusive('\n').filter(|line| !leads_back(line)).collect();
    files.push((to.join("config").into(), config.into_bytes()));

    make_folder(to.as_ref()).at(&to)?;
    let wanted: std::collections::HashSet<&Path> =
        files.iter().map(|(path, _)| path.as_ref()).collect();
    walk(to.as_ref(), |path, found| {
        found.is_dir() || wanted.contains(path) || remove(path).is_ok()
    });
    make_folder(to.join("refs").as_ref()).at(&to)?;
    files.iter().try_for_each(|(path, contents)| write_if_changed(path, contents).at(path))
}
