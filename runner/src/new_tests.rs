//! The tests that have been written or edited since all were last recorded. Someone who names a mutant
//! has mostly just written a test for it, and one kill needs no other test to be built or run.

use std::collections::{BTreeSet, HashSet};

use model::{Engine, TestName};
use mutator::{Catalog, SourceFile, TestItem, TestKind};
use serde::{Deserialize, Serialize};

use crate::{
    cache::Part,
    error::Error,
    job::Job,
    settings::{Targets, TestTool},
};

/// With more, the others add little.
const MOST: usize = 50;

#[derive(Clone, Debug, Default)]
pub(crate) struct NewTests {
    /// The arguments that have cargo choose their programs.
    pub targets: BTreeSet<String>,
    pub names: HashSet<TestName>,
}

#[derive(Serialize, Deserialize)]
struct RecordedTests(BTreeSet<String>);

impl Part for RecordedTests {
    const NAME: &str = "tests";
}

pub(crate) fn note_recorded(job: &Job) -> Result<(), Error> {
    job.cache
        .keep(&RecordedTests(tests(job.version.catalog).map(|it| it.1.digest.clone()).collect()))
}

/// `None` if there are none, or if the user has chosen tests in a way that these may not fit.
pub(crate) fn find(job: &Job) -> Option<NewTests> {
    let (settings, project) = (&job.settings, job.version.project);
    let is_usual = (settings.engine, settings.test_tool) == (Engine::Switch, TestTool::Cargo)
        && settings.targets == Targets::default()
        && settings.test_args.is_empty();
    if !is_usual || settings.fresh {
        return None;
    }
    let (RecordedTests(recorded), mut new) = (job.cache.recall()?, NewTests::default());
    for (file, test) in tests(job.version.catalog).filter(|it| !recorded.contains(&it.1.digest)) {
        new.targets.insert(project.selection_of_tests(&file.package, &file.root)?);
        new.names.insert(TestName::function(project.label_of(&file.root), &test.name));
    }
    if (1..=MOST).contains(&new.names.len()) { Some(new) } else { None }
}

fn tests(catalog: &Catalog) -> impl Iterator<Item = (&SourceFile, &TestItem)> {
    let all = catalog.files.iter().flat_map(|file| file.tests.iter().map(move |it| (file, it)));
    all.filter(|(_, it)| it.kind == TestKind::Test)
}
