//! Which of a workspace's mutants a command is about.

use anyhow::{Context, bail};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use mutator::{Catalog, MutantKey, Problem};
use regex::RegexSet;
use report::Shard;

use crate::{cli::Scope, in_diff, workspace::Workspace};

/// What to take when the user names no package.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    AsCargoTest,
    WholeWorkspace,
}

pub struct Selection {
    pub packages: Vec<String>,
    pub mutants: Vec<MutantKey>,
    /// The files in scope that could not be read, each with its fault.
    pub unparsed: Vec<(String, String)>,
    pub extent: Extent,
    pub notes: Vec<String>,
}

/// How much of the workspace a selection covers, beyond what its stored settings leave out.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Extent {
    SomeMutants,
    SomeFiles,
    Everything,
}

/// As in `.gitignore`: with no `/` a pattern matches in any folder, and a folder matches all in it.
pub fn globs(patterns: &[String]) -> anyhow::Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let bare = pattern.trim_start_matches("./").trim_start_matches('/').trim_end_matches('/');
        let whole = if pattern.trim_end_matches('/').contains('/') {
            bare.into()
        } else {
            format!("**/{bare}")
        };
        for glob in [globset::escape(bare), format!("{whole}/**"), whole] {
            let built = GlobBuilder::new(&glob).literal_separator(true).build();
            set.add(built.with_context(|| format!("`{pattern}` is no glob"))?);
        }
    }
    Ok(set.build()?)
}

/// The line that `list` prints and `--re` matches, less the id.
pub fn name_of(catalog: &Catalog, key: MutantKey) -> String {
    let (file, mutant) = catalog.get(key);
    let (line, column) = file.position(mutant.edit.span.start);
    format!(
        "{}:{line}:{column}: {}: {}",
        file.name, file.units[mutant.unit].name, mutant.description
    )
}

impl Selection {
    pub fn new(
        workspace: &Workspace,
        catalog: &Catalog,
        scope: &Scope,
        reach: Reach,
    ) -> anyhow::Result<Selection> {
        let config = &workspace.config;
        let packages = packages(workspace, reach)?;
        let problems = catalog.problems.iter().filter_map(|problem| match problem {
            Problem::Unparsed { name, package, error, .. } => Some((name, package, error)),
            Problem::BadMarker { .. } => None,
        });
        let sources = catalog.files.iter().map(|file| (&file.name, &file.package));
        let all = sources.chain(problems.clone().map(|(name, package, _)| (name, package)));
        let names: Vec<&String> =
            all.filter(|(_, package)| packages.contains(package)).map(|(name, _)| name).collect();

        let (wanted, excluded) =
            (from_root(workspace, &config.file), from_root(workspace, &config.exclude));
        let matches_none = |pattern: &&String| {
            globs(&[(*pattern).clone()]).is_ok_and(|g| !names.iter().any(|name| g.is_match(name)))
        };
        if let Some(pattern) = wanted.iter().find(matches_none) {
            bail!(
                "no source file of {} matches `{pattern}`; `cargo mutate list` shows those there are",
                packages.join(", ")
            );
        }
        if let Some(pattern) = from_root(workspace, &scope.config.exclude).iter().find(matches_none)
        {
            bail!(
                "no source file matches the exclusion `{pattern}`; `cargo mutate list` shows those there are"
            );
        }
        let (wanted, excluded) = (globs(&wanted)?, globs(&excluded)?);
        let takes = |name: &str, package: &String| {
            packages.contains(package)
                && (wanted.is_empty() || wanted.is_match(name))
                && !excluded.is_match(name)
        };
        let taken: Vec<bool> =
            catalog.files.iter().map(|file| takes(&file.name, &file.package)).collect();
        let unparsed = problems.filter(|(name, package, _)| takes(name, package));
        let options = &scope.config;
        let is_narrowed = !options.file.is_empty()
            || !options.exclude.is_empty()
            || (packages.len() < workspace.project.members().len()
                && (workspace.stored.package.is_empty() || !options.package.is_empty()));
        let mut selection = Selection {
            mutants: catalog.keys().filter(|key| taken[key.file]).collect(),
            unparsed: unparsed.map(|(name, _, error)| (name.clone(), error.to_string())).collect(),
            notes: idle_markers(catalog, &taken),
            extent: if is_narrowed { Extent::SomeFiles } else { Extent::Everything },
            packages,
        };
        selection.match_names(catalog, &config.re, &config.exclude_re)?;
        let has_filter = !options.exclude.is_empty()
            || !options.exclude_re.is_empty()
            || !options.operators.is_empty();
        if selection.mutants.is_empty() && selection.unparsed.is_empty() && has_filter {
            bail!("the filters leave no mutant; `cargo mutate list` shows those there are");
        }
        if !options.re.is_empty() || !options.exclude_re.is_empty() || !options.operators.is_empty()
        {
            selection.extent = Extent::SomeMutants;
        }
        selection.narrow(workspace, catalog, scope)?;
        Ok(selection)
    }

    pub fn retain(&mut self, keeps: impl FnMut(&MutantKey) -> bool) {
        self.mutants.retain(keeps);
        self.extent = Extent::SomeMutants;
    }

    fn match_names(
        &mut self,
        catalog: &Catalog,
        wanted: &[String],
        excluded: &[String],
    ) -> anyhow::Result<()> {
        if wanted.is_empty() && excluded.is_empty() {
            return Ok(());
        }
        let (wanted_set, excluded) = (RegexSet::new(wanted)?, RegexSet::new(excluded)?);
        let mut has_matched = vec![false; wanted.len()];
        self.mutants.retain(|key| {
            let name = name_of(catalog, *key);
            let matches = wanted_set.matches(&name);
            matches.iter().for_each(|at| has_matched[at] = true);
            (wanted.is_empty() || matches.matched_any()) && !excluded.is_match(&name)
        });
        match has_matched.iter().position(|has| !has) {
            Some(at) => bail!(
                "no mutant matches `{}`; `cargo mutate list` shows the lines that it is tried on",
                wanted[at]
            ),
            None => Ok(()),
        }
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
        }
        if let Some(path) = &scope.in_diff {
            let changed = in_diff::read(path, workspace.root())?;
            self.retain(|key| changed.touches(catalog, *key));
            self.unparsed.retain(|(name, _)| changed.has_file(name));
        }
        if let Some(shard) = scope.shard {
            self.retain(|key| is_in(shard, &catalog.get(*key).1.id));
        }
        Ok(())
    }
}

/// How a user names a mutant: the start of its id, or `FILE:LINE` with an optional column.
pub enum Name<'a> {
    Id(&'a str),
    Place { file: &'a str, line: usize, column: Option<usize> },
}

impl<'a> Name<'a> {
    /// `prefix` is what stands before the paths that were printed.
    pub fn parse(text: &'a str, prefix: &str) -> Name<'a> {
        let split = |text: &'a str| {
            text.rsplit_once(':').and_then(|(rest, n)| Some((rest, n.parse().ok()?)))
        };
        let Some((rest, last)) = split(text) else { return Name::Id(text) };
        let (file, line, column) =
            split(rest).map_or((rest, last, None), |(file, line)| (file, line, Some(last)));
        Name::Place {
            file: file.strip_prefix(prefix).unwrap_or(file).trim_start_matches("./"),
            line,
            column,
        }
    }

    pub fn fits(&self, id: &str, path: &str, position: (usize, usize)) -> bool {
        match *self {
            Name::Id(start) => !start.is_empty() && id.starts_with(start),
            Name::Place { file, line, column } => {
                camino::Utf8Path::new(path).ends_with(file)
                    && position == (line, column.unwrap_or(position.1))
            }
        }
    }
}

fn is_in(shard: Shard, id: &str) -> bool {
    u64::from_str_radix(id, 16).unwrap_or(0) % u64::from(shard.count) == u64::from(shard.index)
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

/// A pattern that is the path of a file, from where the user stands, is turned into that file's name.
fn from_root(workspace: &Workspace, patterns: &[String]) -> Vec<String> {
    let resolve = |pattern: &String| {
        let path = workspace.directory.join(pattern).canonicalize_utf8().ok()?;
        let is_a_path = pattern.contains('/')
            && !workspace.root().join(pattern.trim_start_matches('/')).exists();
        Some(format!("./{}", path.strip_prefix(workspace.root()).ok()?)).filter(|_| is_a_path)
    };
    patterns.iter().map(|pattern| resolve(pattern).unwrap_or_else(|| pattern.clone())).collect()
}

fn idle_markers(catalog: &Catalog, taken: &[bool]) -> Vec<String> {
    let files =
        catalog.files.iter().zip(taken).filter(|(_, is_taken)| **is_taken).map(|(file, _)| file);
    let idle =
        files.flat_map(|file| file.markers.iter().filter(|m| !m.used).map(move |m| (file, m.line)));
    idle.map(|(file, line)| format!("The marker at {}:{line} skips nothing.", file.name)).collect()
}
