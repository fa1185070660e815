//! What searches have found for the sources as they are, so that `--apply` adds the tests that were shown.

use std::{collections::BTreeSet, fs};

use anyhow::bail;
use camino::Utf8PathBuf;
use model::Suggestion;
use mutator::Catalog;
use report::Report;
use resolve::Answer;
use runner::write_atomically;
use serde::{Deserialize, Serialize};

use crate::workspace::{Workspace, digest_of_sources};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    /// The digests of the sources: at the run, and with the tests that `--apply` has added since.
    at_the_run: String,
    now: String,
    /// The tool, the toolchain and the options of the run.
    terms: String,
    /// The ids of the survivors that those tests kill.
    pub applied: BTreeSet<String>,
    pub answer: Answer,
}

fn path(workspace: &Workspace) -> Utf8PathBuf {
    workspace.project.state_directory().join("suggestions.json")
}

impl State {
    /// Fails if anything but `--apply` has changed the sources since the run.
    pub fn open(
        workspace: &Workspace,
        catalog: &Catalog,
        report: &Report,
        is_fresh: bool,
    ) -> anyhow::Result<State> {
        let (run, now) = (&report.run, digest_of_sources(catalog));
        let terms = serde_json::to_string(&(
            &run.tool,
            &run.toolchain,
            report::verdict_options(&run.options),
        ))?;
        let stored =
            fs::read(path(workspace)).ok().and_then(|it| serde_json::from_slice::<State>(&it).ok());
        match stored
            .filter(|it| (&it.at_the_run, &it.now, &it.terms) == (&run.sources, &now, &terms))
        {
            Some(state) if is_fresh => Ok(State { answer: Answer::default(), ..state }),
            Some(state) => Ok(state),
            None if run.sources == now || report.mutants.is_empty() => {
                Ok(State { at_the_run: now.clone(), now, terms, ..State::default() })
            }
            None => {
                let changed = report
                    .files
                    .iter()
                    .find(|it| catalog.file(&it.path).is_none_or(|now| now.text != it.source));
                let what =
                    changed.map_or("a source file".into(), |it| workspace.path_prefix() + &it.path);
                bail!(
                    "{what} has changed since the last run, so nothing was written; run `cargo mutate` again first"
                )
            }
        }
    }

    pub fn is_of_the_run(&self) -> bool {
        self.at_the_run == self.now
    }

    pub fn save(&self, workspace: &Workspace) -> anyhow::Result<()> {
        Ok(write_atomically(&path(workspace), &serde_json::to_vec(self)?)?)
    }

    /// The other tests are forgotten, since their lines have moved.
    pub fn after_adding(
        mut self,
        workspace: &Workspace,
        added: &[Suggestion],
    ) -> anyhow::Result<()> {
        if !added.is_empty() {
            self.applied.extend(added.iter().flat_map(|it| &it.kills).map(|it| it.id.clone()));
            self.now = digest_of_sources(&workspace.discover()?);
            self.answer.forget_tests();
        }
        self.save(workspace)
    }
}
