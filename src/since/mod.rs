//! A change: everything between the merge base and the working tree.

mod base;
pub mod loosening;
pub mod test_set;
pub mod weakened;

use std::collections::HashSet;

use mutator::{Catalog, MutantKey};
use report::{Known, Previous, Report, Verdict, pair};
use runner::{Findings, Study};

pub use self::base::Base;
use crate::{
    git::Repository,
    in_diff::ChangedLines,
    output::count,
    selection::{Selection, globs},
    trial::Trial,
    workspace,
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
        let reached = self.widen(trial, base, catalog, selection)?;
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

    /// The units, as (file, unit) of today's catalog, that the weakened tests reached at the base.
    fn widen(
        &self,
        trial: &Trial,
        base: &Base,
        catalog: &Catalog,
        selection: &mut Selection,
    ) -> anyhow::Result<HashSet<(usize, usize)>> {
        let weakened = weakened::find(trial, base, catalog, &self.files)?;
        let Some(version) = base.version().filter(|_| !weakened.is_empty()) else {
            return Ok(HashSet::new());
        };
        if trial.workspace.config.widen == Some(false) {
            selection.notes.push(format!(
                "{}, but `widen = false` keeps the scope as it is.",
                weakened[0].why
            ));
            return Ok(HashSet::new());
        }
        let all = catalog
            .files
            .iter()
            .enumerate()
            .flat_map(|(at, file)| (0..file.units.len()).map(move |unit| (at, unit)));
        let outcome = match trial.study(version, &[], Study::Reach) {
            Err(
                runner::Error::DoesNotBuild(_)
                | runner::Error::Usage(_)
                | runner::Error::Internal(_),
            ) => {
                selection.notes.push(format!(
                    "{}, and the merge base does not build, so everything is in scope.",
                    weakened[0].why
                ));
                return Ok(all.collect());
            }
            outcome => outcome?,
        };
        let Findings::Reach(tests) = &outcome.findings else { return Ok(HashSet::new()) };

        let (mut functions, mut packages) = (HashSet::new(), HashSet::new());
        for weakening in &weakened {
            let affected = tests
                .iter()
                .filter(|test| weakening.tests.has(&test.package, &outcome.tests[test.test].name));
            let mut reached = HashSet::new();
            for test in affected {
                packages.insert(test.package.clone());
                reached.extend(test.units.iter().map(|(file, unit)| {
                    (&base.catalog.files[*file].name, &base.catalog.files[*file].units[*unit].name)
                }));
            }
            if !reached.is_empty() {
                selection.notes.push(format!(
                    "{}, so the {} reached before came into scope.",
                    weakening.why,
                    count(reached.len(), "function")
                ));
            }
            functions.extend(reached);
        }
        selection.notes.dedup();
        // No record shows who uses a constant or a proc-macro, so those of the tests' packages come too.
        let project = &trial.workspace.project;
        let is_used = |package: &String| {
            project.with_dependents([package.clone()]).iter().any(|user| packages.contains(user))
        };
        let used: HashSet<String> = project.members().into_iter().filter(is_used).collect();
        let was_reached = |(file, unit): &(usize, usize)| {
            let (file, unit) = (&catalog.files[*file], &catalog.files[*file].units[*unit]);
            functions.contains(&(&file.name, &unit.name))
                || (unit.entry.is_none() && used.contains(&file.package))
        };
        Ok(all.filter(was_reached).collect())
    }
}

/// Measures, at the merge base, those of the report's new survivors that were there. Takes the
/// ones that survive there too out of `gate.new`, and returns them. `accepted` excuse no other.
pub fn excuse_old_survivors(
    trial: &Trial,
    base: &Base,
    report: &mut Report,
    accepted: &[Known],
    is_gone: &impl Fn(&Known) -> bool,
) -> anyhow::Result<Vec<String>> {
    let new: HashSet<&String> = report.gate.new.iter().collect();
    let suspects: Vec<Known> =
        report.survivors().into_iter().filter(|m| new.contains(&m.id)).collect();
    let fingerprints: HashSet<&str> = suspects.iter().map(|m| &*m.fingerprint).collect();
    let functions: HashSet<(&str, &str)> =
        suspects.iter().map(|m| (&*m.file, &*m.function)).collect();
    let spent: HashSet<&str> = accepted.iter().map(|m| &*m.id).collect();
    let as_known = |key, verdict| Known::from(&workspace::describe(&base.catalog, key, verdict));
    let could_be_one = |key: &MutantKey| {
        let mutant = base.catalog.get(*key).1;
        (fingerprints.contains(&*mutant.fingerprint) || new.contains(&mutant.id))
            && !spent.contains(&*mutant.id)
            && {
                let old = as_known(*key, Verdict::default());
                is_gone(&old)
                    || new.contains(&old.id)
                    || functions.contains(&(&old.file, &old.function))
            }
    };
    let keys: Vec<MutantKey> = base.catalog.keys().filter(could_be_one).collect();
    let Some(version) = base.version().filter(|_| !keys.is_empty()) else { return Ok(Vec::new()) };
    let verdicts = match trial.study(version, &keys, Study::Verdicts) {
        Err(error @ (runner::Error::DoesNotBuild(_) | runner::Error::Usage(_))) => {
            let first = error
                .to_string()
                .lines()
                .find(|line| line.starts_with("error"))
                .unwrap_or("it fails")
                .to_owned();
            report.notes.push(format!("The merge base does not build ({first}), so some survivors may be old or new. A baseline would tell."));
            vec![Verdict::default(); keys.len()]
        }
        outcome => outcome?.verdicts,
    };
    let measured: Vec<Known> =
        keys.into_iter().zip(verdicts).map(|(key, verdict)| as_known(key, verdict)).collect();
    let is_open = |old: &Known| old.status == report::Status::Pending;
    let earlier: Vec<Known> =
        measured.iter().filter(|old| old.status.is_survivor() || is_open(old)).cloned().collect();

    let (mut excused, mut undecided) = (Vec::new(), HashSet::new());
    for (suspect, paired) in suspects.iter().zip(pair(&suspects, &earlier, is_gone)) {
        match paired {
            Some(at) if is_open(&earlier[at]) => undecided.extend([&suspect.id]),
            Some(_) => excused.push(suspect.id.clone()),
            None => {}
        }
    }
    report.complete &= undecided.is_empty();
    let cleared: HashSet<&String> = excused.iter().chain(undecided).collect();
    report.gate.new.retain(|id| !cleared.contains(id));
    report.recall_killers(&Previous { mutants: measured, operators: Vec::new() });
    Ok(excused)
}
