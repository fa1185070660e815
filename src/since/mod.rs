//! A change: everything between the merge base and the working tree.

mod base;
mod inherited;
pub mod loosening;
mod manifest;
pub mod test_set;
pub mod weakened;
mod widen;

use std::collections::HashSet;

use mutator::{Catalog, MutantKey};

pub use self::{base::Base, inherited::compare};
use crate::{
    git::Repository,
    in_diff::ChangedLines,
    selection::{Selection, globs},
    trial::Trial,
};

pub struct Change {
    repository: Repository,
    pub commit: String,
    /// From the workspace root, each with whether it is new. Files outside it start with `../`.
    files: Vec<(String, bool)>,
}

impl Change {
    pub fn since(trial: &Trial, reference: &str) -> anyhow::Result<Change> {
        let repository = Repository::find(trial.workspace.root())?;
        let commit = repository.merge_base(reference)?;
        let up = "../".repeat(repository.prefix.matches('/').count());
        let from_root = |path: &str| {
            path.strip_prefix(&repository.prefix).map_or(format!("{up}{path}"), str::to_owned)
        };
        let target = &trial.workspace.project.target_directory;
        let mut changes = repository.changes_since(&commit)?;
        changes.retain(|change| !repository.top.join(&change.path).starts_with(target));
        let files = changes.iter().map(|change| (from_root(&change.path), change.is_new)).collect();
        Ok(Change { repository, commit, files })
    }

    pub fn label(&self) -> String {
        format!("the merge base {}", &self.commit[..self.commit.len().min(7)])
    }

    /// False only if it is plain, without reading the sources, that the gate has nothing to do.
    pub fn may_matter(&self, trial: &Trial) -> anyhow::Result<bool> {
        let data = globs(&trial.workspace.config.test_data)?;
        let is_code = |name: &str| {
            [".rs", ".toml", "mutate-baseline.json", ".cargo/config"]
                .iter()
                .any(|end| name.ends_with(end))
        };
        let altered =
            self.files.iter().filter(|(_, is_new)| !is_new).map(|(name, _)| name.as_str());
        let names: Vec<&str> = altered.clone().filter_map(|name| name.rsplit('/').next()).collect();
        Ok(self.files.iter().any(|(name, _)| is_code(name))
            || altered
                .clone()
                .any(|name| weakened::looks_like_test_data(name) || data.is_match(name))
            || (!names.is_empty() && self.repository.sources_mention(&names)))
    }

    pub fn open_base(&self, trial: &Trial, selection: &Selection) -> anyhow::Result<Base> {
        Base::open(trial, &self.repository, &self.commit, &selection.packages)
    }

    /// Keeps the changed files, and the code that weakened tests reached. Changed lines come first.
    pub fn narrow(
        &self,
        trial: &Trial,
        base: &Base,
        catalog: &Catalog,
        selection: &mut Selection,
    ) -> anyhow::Result<()> {
        let listed: HashSet<&str> = self.files.iter().map(|(name, _)| name.as_str()).collect();
        let mut lines = ChangedLines::default();
        for file in &catalog.files {
            // A file that nothing built before is new, however old its text.
            let before = base.catalog.file(&file.name).map(|old| old.text.as_str());
            if before.is_none() || (listed.contains(&*file.name) && before != Some(&file.text)) {
                lines.add(&file.name, before.unwrap_or_default(), &file.text);
            }
        }
        self.name_files_left_out(trial, catalog, selection);
        let weakened = weakened::find(trial, base, catalog, &self.files)?;
        let reached = widen::units(trial, base, catalog, &weakened, &mut selection.notes)?;
        let name_of = |key: &MutantKey| &catalog.files[key.file].name;
        selection.retain(|key| {
            lines.has_file(name_of(key)) || reached.contains(&(key.file, catalog.get(*key).1.unit))
        });
        selection.mutants.sort_by_cached_key(|key| {
            (!lines.touches(catalog, *key), !lines.has_file(name_of(key)))
        });
        selection.unparsed.retain(|(name, _)| listed.contains(name.as_str()));
        Ok(())
    }

    fn name_files_left_out(&self, trial: &Trial, catalog: &Catalog, selection: &mut Selection) {
        let selected: HashSet<&str> =
            selection.mutants.iter().map(|key| &*catalog.files[key.file].name).collect();
        let is_narrowed = trial.scope.shard.is_some()
            || trial.scope.in_diff.is_some()
            || !trial.scope.id.is_empty();
        for (name, _) in self.files.iter().filter(|(name, _)| name.ends_with(".rs") && !is_narrowed)
        {
            let is_support =
                name.split('/').any(|part| ["tests", "benches", "examples"].contains(&part));
            let why = match catalog.file(name) {
                Some(file) if !file.mutants.is_empty() && !selected.contains(name.as_str()) => {
                    "the settings leave it out"
                }
                None if is_support || selection.unparsed.iter().any(|(other, _)| other == name) => {
                    continue;
                }
                None if trial.workspace.root().join(name).exists() => {
                    "no target of this workspace includes it"
                }
                _ => continue,
            };
            selection.notes.push(format!("{name} changed, and was not mutated: {why}."));
        }
    }
}
