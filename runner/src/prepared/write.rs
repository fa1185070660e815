//! Builds and records each job, and writes the builds to a file.

use std::{collections::BTreeMap, fs::File, io};

use camino::{Utf8Path, Utf8PathBuf};
use model::Stage;
use mutator::MutantKey;
use tempfile::TempPath;

use super::{
    archive::Writer,
    cost,
    stored::{Build, Index, Origin, RUNTIME},
};
use crate::{
    build::{build, plain},
    error::{At, Error},
    job::Job,
    judge::{Way, by_the_build},
    packages::Wanted,
    record::record,
    verdicts::Verdicts,
};

/// Its file comes into place whole, or not at all.
pub struct Preparation {
    path: Utf8PathBuf,
    writer: Writer,
    unfinished: TempPath,
    index: Index,
    costs: BTreeMap<String, u64>,
}

impl Preparation {
    pub fn begin(path: &Utf8Path) -> Result<Preparation, Error> {
        let folder = path.parent().unwrap_or(path);
        let made = tempfile::Builder::new().make_in(folder, |at| File::create_new(at));
        let (file, unfinished) = made.at(path)?.into_parts();
        let (writer, index, costs) = (Writer::new(file).at(path)?, Index::new(), BTreeMap::new());
        Ok(Preparation { path: path.into(), writer, costs, unfinished, index })
    }

    /// Gives the dependents that need more features, and so a job of their own.
    pub fn add(&mut self, job: &Job, mutants: &[MutantKey]) -> Result<Vec<String>, Error> {
        let all = Verdicts::pending(job.version.catalog, mutants);
        let open = Vec::from_iter(all.open().map(|at| mutants[at]));
        if open.is_empty() {
            return Ok(Vec::new());
        }
        let recording = record(build(job, Wanted { mutants, coverage_of: None })?)?;
        for key in &open {
            let id = job.version.catalog.get(*key).1.id.clone();
            *self.costs.entry(id).or_default() += cost::of(&recording, *key);
        }
        let rebuilds =
            open.iter().any(|key| matches!(by_the_build(&recording, *key), Way::Rebuilt));
        let (cargo, others) =
            (recording.build.cargo.clone(), recording.other_dependents().to_vec());
        let mut trees = Vec::new();
        if recording.build.switched.is_ok() {
            trees.push("switch");
        }
        if recording.build.is_surveyed() {
            trees.push("survey");
        }
        // A tree notes the times of its files when it is dropped.
        drop(recording);
        if rebuilds {
            job.session.begin(Stage::PlainBuild, None);
            plain::build(&cargo, &job.plain_tree(0)?)?;
            trees.push("0");
        }
        self.add_build(job, &trees).map(|()| others)
    }

    /// Gives each mutant's cost by its id, in microseconds of a typical processor.
    pub fn finish(self) -> Result<BTreeMap<String, u64>, Error> {
        let Preparation { path, writer, unfinished, index, costs } = self;
        writer.finish(&serde_json::to_vec(&index).map_err(io::Error::from).at(&path)?).at(&path)?;
        sandbox::family::replace(&unfinished, path.as_ref()).at(&path)?;
        Ok(costs)
    }

    fn add_build(&mut self, job: &Job, trees: &[&str]) -> Result<(), Error> {
        let mut folders = BTreeMap::new();
        for below in trees.iter().map(|name| job.home_of_tree(name)).chain([RUNTIME.into()]) {
            let entries = self.writer.add_folder(job.session.state.join(&below).as_ref());
            folders.insert(below, entries.at(&self.path)?);
        }
        let (inputs, hints) = (job.cache.inputs.lists(), job.cache.recall().unwrap_or_default());
        let build = Build { origin: Origin::of(job), inputs, hints, folders };
        self.index.insert(job.cache.name.clone(), build);
        Ok(())
    }
}
