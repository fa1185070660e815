//! Which of a workspace's mutants a command is about.

use std::collections::HashSet;

use anyhow::bail;
use globset::GlobSet;
use mutator::{Catalog, MutantKey, Problem, real_path, with_slashes};
use regex::RegexSet;
use report::Shard;

pub use crate::patterns::{globs, name_of};
use crate::{
    config::Config,
    idle_filters, in_diff,
    name::Name,
    options::Scope,
    order, prepared,
    split::{self, Item},
    workspace::Workspace,
};

/// What to take when the user names no package.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    AsCargoTest,
    WholeWorkspace,
}

#[derive(Clone)]
pub struct Selection {
    pub packages: Vec<String>,
    pub mutants: Vec<MutantKey>,
    /// The files that it is about, as positions in the catalog, also if they have no mutant.
    pub files: Vec<usize>,
    /// The files in scope that could not be read, each with its fault.
    pub unparsed: Vec<(String, String)>,
    pub extent: Extent,
    /// Whether it would be less than everything even with all of its shards.
    pub is_partial: bool,
    pub shard: Option<Shard>,
    /// With a shard: the digest of which shard has each mutant.
    pub split: Option<String>,
    /// It names mutants, lines or a shard, so the rest is another run's to judge.
    pub is_one_of_several: bool,
    pub notes: Vec<String>,
}

/// How much of the workspace a selection covers, beyond what its stored settings leave out.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Extent {
    SomeMutants,
    SomeFiles,
    Everything,
}

impl Selection {
    pub fn new(
        workspace: &Workspace,
        catalog: &Catalog,
        scope: &Scope,
        reach: Reach,
    ) -> anyhow::Result<Selection> {
        let options = &scope.config;
        let mut selection = Selection::of_files(workspace, catalog, options, reach)?;
        selection.match_names(catalog, &workspace.config, options)?;
        selection.notes.extend(idle_filters::settings(workspace, catalog, options)?);
        let drops_mutants = !options.exclude_re.is_empty() || !options.operators.is_empty();
        let is_empty = selection.mutants.is_empty() && selection.unparsed.is_empty();
        if is_empty && (drops_mutants || !options.exclude.is_empty()) {
            bail!("the filters leave no mutant; `cargo mutate list` shows those there are");
        }
        if drops_mutants || !options.re.is_empty() {
            selection.extent = Extent::SomeMutants;
        }
        selection.is_partial = selection.extent != Extent::Everything;
        selection.narrow(workspace, catalog, scope)?;
        order::uncommitted_first(workspace, catalog, &mut selection.mutants);
        Ok(selection)
    }

    fn of_files(
        workspace: &Workspace,
        catalog: &Catalog,
        options: &Config,
        reach: Reach,
    ) -> anyhow::Result<Selection> {
        let packages = packages(workspace, reach)?;
        let (wanted, excluded) = file_filters(workspace, catalog, options, &packages)?;
        let takes = |name: &str, package: &String| {
            packages.contains(package)
                && (wanted.is_empty() || wanted.is_match(name))
                && !excluded.is_match(name)
        };
        let taken: Vec<bool> =
            catalog.files.iter().map(|file| takes(&file.name, &file.package)).collect();
        let unparsed = catalog.problems.iter().filter_map(|problem| match problem {
            Problem::Unparsed { name, package, error, .. } if takes(name, package) => {
                Some((name.clone(), error.to_string()))
            }
            _ => None,
        });
        let is_narrowed = !options.file.is_empty()
            || !options.exclude.is_empty()
            || (packages.len() < workspace.project.members().len()
                && (workspace.stored.package.is_empty() || !options.package.is_empty()));
        Ok(Selection {
            mutants: catalog.keys().filter(|key| taken[key.file]).collect(),
            files: (0..taken.len()).filter(|at| taken[*at]).collect(),
            unparsed: unparsed.collect(),
            notes: idle_filters::markers(
                (0..taken.len()).filter(|at| taken[*at]).map(|at| &catalog.files[at]),
            ),
            extent: if is_narrowed { Extent::SomeFiles } else { Extent::Everything },
            is_partial: is_narrowed,
            shard: None,
            split: None,
            is_one_of_several: false,
            packages,
        })
    }

    pub fn retain(&mut self, keeps: impl FnMut(&MutantKey) -> bool) {
        self.mutants.retain(keeps);
        (self.extent, self.is_partial) = (Extent::SomeMutants, true);
    }

    fn match_names(
        &mut self,
        catalog: &Catalog,
        config: &Config,
        options: &Config,
    ) -> anyhow::Result<()> {
        if config.re.is_empty() && config.exclude_re.is_empty() {
            return Ok(());
        }
        let (wanted, excluded) = (RegexSet::new(&config.re)?, RegexSet::new(&config.exclude_re)?);
        // A stored pattern speaks of the whole workspace, whatever part this command is about.
        let tried: Vec<MutantKey> =
            if options.re.is_empty() { catalog.keys().collect() } else { self.mutants.clone() };
        let matched: HashSet<usize> =
            tried.iter().flat_map(|key| wanted.matches(&name_of(catalog, *key))).collect();
        let may_be_idle = options.re.is_empty() && !options.operators.is_empty();
        if let Some(at) = (0..wanted.len()).find(|at| !matched.contains(at) && !may_be_idle) {
            bail!(
                "no mutant matches `{}`; `cargo mutate list` shows the lines that it is tried on",
                config.re[at]
            );
        }
        self.mutants.retain(|key| {
            let name = name_of(catalog, *key);
            (wanted.is_empty() || wanted.is_match(&name)) && !excluded.is_match(&name)
        });
        Ok(())
    }

    fn narrow(
        &mut self,
        workspace: &Workspace,
        catalog: &Catalog,
        scope: &Scope,
    ) -> anyhow::Result<()> {
        let prefix = workspace.path_prefix();
        let is_named = |key: MutantKey, name: &str| {
            let (file, mutant) = catalog.get(key);
            Name::parse(name, &prefix).fits(
                &mutant.id,
                &file.name,
                file.position(mutant.edit.span.start),
            )
        };
        if let Some(name) =
            scope.id.iter().find(|name| !self.mutants.iter().any(|key| is_named(*key, name)))
        {
            bail!(
                "there is no mutant `{name}`; if the code has changed, `cargo mutate list` shows the new ids"
            );
        }
        if !scope.id.is_empty() {
            self.retain(|key| scope.id.iter().any(|name| is_named(*key, name)));
            self.files.clear();
        }
        if let Some(path) = &scope.in_diff {
            let changed = in_diff::read(path, workspace.root())?;
            self.retain(|key| changed.touches(catalog, *key));
            self.files.retain(|at| changed.has_file(&catalog.files[*at].name));
            self.unparsed.retain(|(name, _)| changed.has_file(name));
        }
        self.shard = scope.shard;
        self.is_one_of_several =
            scope.shard.is_some() || scope.in_diff.is_some() || !scope.id.is_empty();
        if let Some(shard) = scope.shard {
            let costs = scope.prepared.as_ref().map(|it| prepared::costs(it, (workspace, catalog)));
            self.keep_shard(catalog, shard, &costs.transpose()?.unwrap_or_default());
        }
        Ok(())
    }

    fn keep_shard(&mut self, catalog: &Catalog, shard: Shard, costs: &prepared::Costs) {
        let item = |key: &MutantKey| {
            let id = &catalog.get(*key).1.id;
            Item { id, cost: costs.get(id).copied().unwrap_or(0) }
        };
        let items = Vec::from_iter(self.mutants.iter().map(item));
        let shards = split::shards(&items, shard.count);
        let mut of_each = shards.iter();
        self.mutants.retain(|_| of_each.next() == Some(&shard.index));
        (self.split, self.extent) = (Some(split::digest(&items, &shards)), Extent::SomeMutants);
    }
}

fn packages(workspace: &Workspace, reach: Reach) -> anyhow::Result<Vec<String>> {
    let (config, members) = (&workspace.config, workspace.project.members());
    let named = |patterns: &[String]| -> anyhow::Result<Vec<String>> {
        let mut found = Vec::new();
        for pattern in patterns {
            let glob = globs(&[pattern.split('@').next().unwrap_or_default().to_owned()])?;
            if !members.iter().any(|member| glob.is_match(member)) {
                bail!("the workspace has no package `{pattern}`; it has {}", members.join(", "));
            }
            found.extend(members.iter().filter(|member| glob.is_match(member)).cloned());
        }
        Ok(found)
    };
    if let Some(name) = config.test_package.iter().find(|name| !members.contains(name)) {
        bail!("the workspace has no package `{name}` to test with; it has {}", members.join(", "));
    }
    match named(&config.package)? {
        chosen if !chosen.is_empty() && !config.workspace => Ok(chosen),
        _ if config.workspace || reach == Reach::WholeWorkspace => Ok(members),
        _ => Ok(workspace.project.default_members()),
    }
}

/// The wanted files and the excluded ones. Stored patterns start at the workspace root, and speak
/// of all of it. Those of the command line must match something in `packages`.
fn file_filters(
    workspace: &Workspace,
    catalog: &Catalog,
    options: &Config,
    packages: &[String],
) -> anyhow::Result<(GlobSet, GlobSet)> {
    let unparsed = catalog.problems.iter().filter_map(|problem| match problem {
        Problem::Unparsed { name, package, .. } => Some((name, package)),
        Problem::BadMarker { .. } => None,
    });
    let files: Vec<_> =
        catalog.files.iter().map(|file| (&file.name, &file.package)).chain(unparsed).collect();
    let require_matches = |patterns: &[String], packages: &[String]| {
        for pattern in patterns {
            let glob = globs(std::slice::from_ref(pattern))?;
            if !files.iter().any(|(name, of)| packages.contains(of) && glob.is_match(name)) {
                bail!(
                    "no source file of {} matches `{pattern}`; `cargo mutate list` shows those there are",
                    packages.join(", ")
                );
            }
        }
        Ok(())
    };
    let (mut wanted, mut excluded) =
        (from_root(workspace, &options.file), from_root(workspace, &options.exclude));
    require_matches(&wanted, packages)?;
    require_matches(&excluded, packages)?;
    if wanted.is_empty() {
        wanted.clone_from(&workspace.stored.file);
        require_matches(&wanted, &workspace.project.members())?;
    }
    excluded.extend(workspace.stored.exclude.iter().cloned());
    Ok((globs(&wanted)?, globs(&excluded)?))
}

/// A pattern that is the path of a file, from where the user stands, is turned into that file's name.
fn from_root(workspace: &Workspace, patterns: &[String]) -> Vec<String> {
    let resolve = |pattern: &String| {
        let path = real_path(workspace.directory.join(pattern)).ok()?;
        let is_a_path = pattern.contains(std::path::is_separator)
            && !workspace.root().join(pattern.trim_start_matches('/')).exists();
        let name = with_slashes(path.strip_prefix(workspace.root()).ok()?);
        if is_a_path { Some(format!("./{name}")) } else { None }
    };
    patterns.iter().map(|pattern| resolve(pattern).unwrap_or_else(|| pattern.clone())).collect()
}
