//! The project as it was at the merge base, checked out beside the scratch trees.

use std::{fs, io};

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use mutator::{Catalog, real_path};
use runner::{Project, Toolchain};

use super::change::Change;
use crate::{
    config::Config,
    git::Repository,
    tester::{Tester, Version},
    workspace,
};

pub struct Base {
    /// Stands for the workspace root.
    pub root: Utf8PathBuf,
    /// Empty if there was no project.
    pub catalog: Catalog,
    pub config: Config,
    /// A file of cargo's configuration that the working tree has otherwise, if there is one.
    pub changed_configuration: Option<String>,
    project: Option<(Project, Vec<String>)>,
    toolchain: Toolchain,
}

impl Base {
    pub fn open(tester: &Tester, change: &Change, packages: &[String]) -> anyhow::Result<Base> {
        let (Change { repository, commit, .. }, workspace) = (change, tester.workspace);
        tester.session()?;
        let folder = runner::scratch_folder(&workspace.project.state_directory(), "merge-base");
        let top = folder.join("tree").join(repository.top.file_name().unwrap_or("repository"));
        let mark = folder.join("checked-out");
        if fs::read_to_string(&mark).ok().as_ref() != Some(commit) {
            let _ = fs::remove_dir_all(&folder);
            let target = &workspace.project.target_directory;
            check_out(repository, commit, &top, target)
                .context("could not check out the merge base")?;
            link_neighbours(repository, &top);
            fs::write(&mark, commit)?;
        }
        let root = top.join(&repository.prefix);
        let project = Project::load(&workspace.directory, Some(&root.join("Cargo.toml"))).ok();
        // Today's settings, so that both versions have the same mutants where they have the same code.
        let catalog =
            project.as_ref().map(|project| workspace::discover(project, &workspace.config));
        let with_packages = |project: Project| {
            let is_whole = packages.len() == workspace.project.members().len();
            let chosen = project
                .members()
                .into_iter()
                .filter(|name| is_whole || packages.contains(name))
                .collect();
            (project, chosen)
        };
        let is_configuration = |name: &String| {
            let path = real_path(workspace.root().join(name)).unwrap_or_default();
            is_cargo_configuration(name) || tester.toolchain.configuration_files().contains(&path)
        };
        let changed_configuration = change.files.iter().find(|it| is_configuration(it)).cloned();
        let own = changed_configuration
            .as_ref()
            .map(|_| tester.toolchain.for_checkout(&repository.top, &top));
        Ok(Base {
            // One that cargo refuses was in force for no test.
            toolchain: own.and_then(Result::ok).unwrap_or_else(|| tester.toolchain.clone()),
            changed_configuration,
            catalog: catalog.transpose()?.unwrap_or_default(),
            // A change that mends a broken file moves no goalpost that was in force.
            config: Config::read(&root)
                .map_or_else(|_| workspace.stored.clone(), |(config, _)| config),
            project: project.map(with_packages),
            root,
        })
    }

    pub fn version(&self) -> Option<Version<'_>> {
        let (project, packages) = self.project.as_ref()?;
        Some(Version {
            project,
            toolchain: &self.toolchain,
            catalog: &self.catalog,
            packages,
            is_base: true,
        })
    }
}

fn is_cargo_configuration(name: &str) -> bool {
    let in_folder = name.rsplit_once(".cargo/").map(|(_, file)| file);
    in_folder.is_some_and(|file| !file.starts_with("mutate") && !file.starts_with("mutants"))
}

/// With its submodules as they were, and with today's ignored files, which its tests may need.
fn check_out(
    repository: &Repository,
    commit: &str,
    top: &Utf8Path,
    target: &Utf8Path,
) -> anyhow::Result<()> {
    repository.export(commit, top)?;
    let mut as_today =
        repository.files(&["--others", "--ignored", "--exclude-standard", "--directory"])?;
    for (path, commit) in repository.submodules(commit)? {
        let submodule = Repository { top: repository.top.join(&path), prefix: String::new() };
        // A shallow clone may lack that commit.
        if !submodule.top.join(".git").exists()
            || check_out(&submodule, &commit, &top.join(&path), target).is_err()
        {
            as_today.push(path);
        }
    }
    for path in as_today.iter().map(|path| path.trim_end_matches('/')) {
        // What cannot be read is missed by the tests that need it, and they are then set aside.
        let _ = copy(&repository.top.join(path), &top.join(path), target);
    }
    Ok(())
}

/// For relative paths that leave the repository.
fn link_neighbours(repository: &Repository, top: &Utf8Path) {
    let neighbours = repository
        .top
        .parent()
        .into_iter()
        .flat_map(|parent| parent.read_dir_utf8())
        .flatten()
        .flatten();
    for neighbour in neighbours.filter(|neighbour| neighbour.file_name() != ".git") {
        let _ = runner::link(neighbour.path(), top.with_file_name(neighbour.file_name()));
    }
}

fn copy(from: &Utf8Path, to: &Utf8Path, target: &Utf8Path) -> io::Result<()> {
    let (kind, name) = (from.symlink_metadata()?.file_type(), from.file_name().unwrap_or_default());
    if from == target || name == ".git" || runner::is_build_folder(from.as_ref()) {
        return Ok(());
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    if kind.is_symlink() {
        runner::link(fs::read_link(from)?, to)
    } else if runner::FOREIGN_FOLDERS.contains(&name) {
        runner::link(from, to)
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
