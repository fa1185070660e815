//! The project as it was at the merge base, checked out beside the scratch trees.

use std::{fs, io, os::unix::fs::symlink};

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use mutator::Catalog;
use runner::Project;

use crate::{
    config::Config,
    git::Repository,
    trial::{Trial, Version},
    workspace,
};

pub struct Base {
    /// Stands for the workspace root.
    pub root: Utf8PathBuf,
    /// Empty if there was no project.
    pub catalog: Catalog,
    pub config: Config,
    project: Option<(Project, Vec<String>)>,
}

impl Base {
    pub fn open(
        trial: &Trial,
        repository: &Repository,
        commit: &str,
        packages: &[String],
    ) -> anyhow::Result<Base> {
        trial.session()?;
        let folder =
            runner::scratch_folder(&trial.workspace.project.state_directory(), "merge-base");
        let top = folder.join("tree").join(repository.top.file_name().unwrap_or("repository"));
        let mark = folder.join("commit");
        if fs::read_to_string(&mark).ok().as_deref() != Some(commit) {
            let _ = fs::remove_dir_all(&folder);
            repository.export(commit, &top).context("could not check out the merge base")?;
            furnish(repository, &top, &trial.workspace.project.target_directory)?;
            fs::write(&mark, commit)?;
        }
        let root = top.join(&repository.prefix);
        let project =
            Project::load(&trial.workspace.directory, Some(&root.join("Cargo.toml"))).ok();
        // Today's settings, so that both versions have the same mutants where they have the same code.
        let catalog =
            project.as_ref().map(|project| workspace::discover(project, &trial.workspace.config));
        let with_packages = |project: Project| {
            let is_whole = packages.len() == trial.workspace.project.members().len();
            let chosen = project
                .members()
                .into_iter()
                .filter(|name| is_whole || packages.contains(name))
                .collect();
            (project, chosen)
        };
        Ok(Base {
            catalog: catalog.transpose()?.unwrap_or_default(),
            // A change that mends a broken file moves no goalpost that was in force.
            config: Config::read(&root)
                .map_or_else(|_| trial.workspace.stored.clone(), |(config, _)| config),
            project: project.map(with_packages),
            root,
        })
    }

    pub fn version(&self) -> Option<Version<'_>> {
        let (project, packages) = self.project.as_ref()?;
        Some(Version { project, catalog: &self.catalog, packages, is_base: true })
    }
}

/// Adds what a commit lacks and its tests may need: ignored files, submodules, and neighbours.
fn furnish(repository: &Repository, top: &Utf8Path, target: &Utf8Path) -> anyhow::Result<()> {
    let staged = repository.files(&["--stage"])?;
    let submodules = staged
        .iter()
        .filter(|entry| entry.starts_with("160000"))
        .filter_map(|entry| Some(entry.split_once('\t')?.1));
    let ignored =
        repository.files(&["--others", "--ignored", "--exclude-standard", "--directory"])?;
    for path in ignored.iter().map(|path| path.trim_end_matches('/')).chain(submodules) {
        // What cannot be read is missed by the tests that need it, and they are then set aside.
        let _ = copy(&repository.top.join(path), &top.join(path), target);
    }
    let neighbours = repository
        .top
        .parent()
        .into_iter()
        .flat_map(|parent| parent.read_dir_utf8())
        .flatten()
        .flatten();
    for neighbour in neighbours.filter(|neighbour| neighbour.file_name() != ".git") {
        let _ = symlink(neighbour.path(), top.with_file_name(neighbour.file_name()));
    }
    Ok(())
}

fn copy(from: &Utf8Path, to: &Utf8Path, target: &Utf8Path) -> io::Result<()> {
    let (kind, name) = (from.symlink_metadata()?.file_type(), from.file_name().unwrap_or_default());
    if from == target || name == ".git" || runner::is_build_folder(from.as_ref()) {
        return Ok(());
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if kind.is_symlink() {
        symlink(fs::read_link(from)?, to)
    } else if runner::FOREIGN_FOLDERS.contains(&name) {
        symlink(from, to)
    } else if kind.is_dir() {
        from.read_dir_utf8()?
            .flatten()
            .try_for_each(|entry| copy(entry.path(), &to.join(entry.file_name()), target))
    } else if kind.is_file() && !to.exists() {
        fs::copy(from, to).map(drop)
    } else {
        Ok(())
    }
}
