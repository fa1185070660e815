//! The last complete run here, which a plain run is compared with. No gate ever is.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8PathBuf;
use report::{Known, Previous, Report};
use runner::{Project, write_atomically};
use serde::{Deserialize, Serialize};

use crate::selection::Extent;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    previous: Previous,
    /// The files that were looked at, until some run has looked at all.
    only: Option<BTreeSet<String>>,
}

fn path(project: &Project) -> Utf8PathBuf {
    project.state_directory().join("history.json")
}

impl History {
    /// `None` also if it is damaged: it is only a convenience.
    pub fn read(project: &Project) -> Option<History> {
        serde_json::from_slice(&std::fs::read(path(project)).ok()?).ok()
    }

    pub fn compare(&self, report: &mut Report, is_gone: &impl Fn(&Known) -> bool) {
        report.compare(&self.previous, is_gone);
        let is_unseen = |file: &String| self.only.as_ref().is_some_and(|seen| !seen.contains(file));
        let unseen: HashSet<&String> =
            report.mutants.iter().filter(|m| is_unseen(&m.file)).map(|m| &m.id).collect();
        report.gate.new.retain(|id| !unseen.contains(id));
        report.gate.against = Some("the last run here".to_owned());
        self.add_background(report, is_gone);
    }

    /// The scores and killers that a baseline does not hold.
    pub fn add_background(&self, report: &mut Report, is_gone: &impl Fn(&Known) -> bool) {
        report.recall_killers(&self.previous);
        report.recall_scores(&self.previous, is_gone);
    }

    /// A run of single mutants leaves it alone, so the next full run still shows what was fixed.
    pub fn update(
        earlier: Option<History>,
        project: &Project,
        report: &Report,
        extent: Extent,
    ) -> anyhow::Result<()> {
        if !report.complete || extent == Extent::SomeMutants {
            return Ok(());
        }
        let mut history = History { previous: Previous::from(report), only: None };
        if extent == Extent::SomeFiles {
            let earlier =
                earlier.unwrap_or(History { only: Some(BTreeSet::new()), ..History::default() });
            let others =
                earlier.previous.mutants.into_iter().filter(|m| report.file(&m.file).is_none());
            history.previous.mutants.extend(others);
            let files = report.files.iter().map(|file| file.path.clone());
            history.only = earlier.only.map(|seen| seen.into_iter().chain(files).collect());
        }
        Ok(write_atomically(&path(project), &serde_json::to_vec(&history)?)?)
    }
}
