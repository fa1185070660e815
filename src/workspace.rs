//! The project in hand: cargo's view of it, its settings, and its mutants.

use std::{collections::HashSet, time::Instant};

use anyhow::{Context, bail};
use camino::{Utf8Path, Utf8PathBuf};
use model::Verdict;
use mutator::{Catalog, Filters, MutantKey, Problem, SourceFile, real_path, with_slashes};
use regex::RegexSet;
use report::{Known, Unjudged};
use runner::Project;

use crate::{
    config::{Config, misplaced},
    options::Common,
    output,
    paths::{current_directory, path_prefix},
};

pub struct Workspace {
    /// Where the user stands.
    pub directory: Utf8PathBuf,
    pub project: Project,
    /// As the project has them on disk.
    pub stored: Config,
    /// With the command line's options.
    pub config: Config,
    pub opened: Instant,
}

pub fn find_project(common: &Common) -> anyhow::Result<Project> {
    let directory = current_directory()?;
    let mut project = Project::load(&directory, common.manifest_path.as_deref())?;
    if let Some(given) = &common.target_dir {
        project.target_directory = directory.join(given).components().collect();
    }
    Ok(project)
}

impl Workspace {
    pub fn open(common: &Common, options: &Config) -> anyhow::Result<Workspace> {
        let (opened, project) = (Instant::now(), find_project(common)?);
        let (stored, notice) = Config::read(&project.root)?;
        for notice in notice.into_iter().chain(misplaced::notices(&project)) {
            output::complain("note", &notice);
        }
        let (directory, mut options) = (current_directory()?, options.clone());
        // The settings are kept in the report, where a path starts at the root as a stored one does.
        for setting in &mut options.config {
            if let Ok(path) = real_path(directory.join(&*setting)) {
                *setting = path.strip_prefix(&project.root).map_or(path.to_string(), with_slashes);
            }
        }
        let config = stored.overridden_by(&options)?;
        Ok(Workspace { directory, project, stored, config, opened })
    }

    pub fn root(&self) -> &Utf8Path {
        &self.project.root
    }

    pub fn discover(&self) -> anyhow::Result<Catalog> {
        self.refuse_bad_markers(discover(&self.project, &self.config)?)
    }

    pub fn refuse_bad_markers(&self, catalog: Catalog) -> anyhow::Result<Catalog> {
        for problem in &catalog.problems {
            if let Problem::BadMarker { name, line, fault } = problem {
                bail!("{}{name}:{line}: {fault}", self.path_prefix());
            }
        }
        Ok(catalog)
    }

    /// What makes a path from the workspace root open from where the user stands.
    pub fn path_prefix(&self) -> String {
        path_prefix(self.root())
    }
}

pub fn mutator_options(config: &Config) -> mutator::Options {
    let filters = Filters {
        off: config.filters_off(),
        calls: config.skip_calls.clone(),
        // A bad pattern has been refused with the settings.
        cargo_mutants_patterns: RegexSet::new(&config.cargo_mutants_exclude_re).unwrap_or_default(),
    };
    mutator::Options { families: config.families(), filters }
}

pub fn discover(project: &Project, config: &Config) -> anyhow::Result<Catalog> {
    Catalog::discover(&project.root, &project.crate_roots(), &mutator_options(config))
        .context("could not read the sources")
}

/// A mutant as a report has it.
pub fn describe(catalog: &Catalog, key: MutantKey, verdict: Verdict) -> report::Mutant {
    let (file, mutant) = catalog.get(key);
    let (span, (line, column)) = (&mutant.edit.span, file.position(mutant.edit.span.start));
    report::Mutant {
        id: mutant.id.clone(),
        fingerprint: mutant.fingerprint.clone(),
        shape: mutant.shape.clone(),
        names: Some(mutant.names.clone()),
        package: file.package.clone(),
        file: file.name.clone(),
        function: file.units[mutant.unit].name.clone(),
        operator: mutant.family,
        line,
        column,
        start: span.start,
        end: span.end,
        original: file.text[span.clone()].to_owned(),
        replacement: mutant.edit.replacement.clone(),
        description: mutant.description.clone(),
        marks: mutant.marks,
        statement: mutant.statement,
        branch: mutant.branch.map(|(condition, taken_if)| report::Branch { condition, taken_if }),
        finding: None,
        verdict,
    }
}

/// A file's unmutated code as a report has it.
pub fn unmutated(file: &SourceFile) -> impl Iterator<Item = Unjudged> {
    file.unmutated.iter().map(|it| Unjudged {
        file: file.name.clone(),
        line: file.line_of(it.span.start),
        end_line: file.line_of(it.span.end),
        reason: it.obstacle.reason().to_owned(),
    })
}

/// Tells whether a mutant that an earlier state knew has left the sources, as far as they show.
pub fn gone_from<'c>(catalog: &'c Catalog, config: &Config) -> impl Fn(&Known) -> bool + use<'c> {
    let ids: HashSet<&str> = catalog.keys().map(|key| &*catalog.get(key).1.id).collect();
    let families = config.families();
    move |known| {
        let is_unread = |problem: &Problem| matches!(problem, Problem::Unparsed { name, .. } if *name == known.file);
        !ids.contains(&*known.id)
            && families.contains(&known.operator)
            && !catalog.problems.iter().any(is_unread)
    }
}

/// Changes with any source file, tests included.
pub fn digest_of_sources(catalog: &Catalog) -> String {
    let mut hasher = blake3::Hasher::new();
    for file in &catalog.files {
        hasher.update(file.name.as_bytes()).update(&[0]).update(file.text.as_bytes()).update(&[0]);
    }
    hasher.finalize().to_hex()[..32].to_owned()
}
