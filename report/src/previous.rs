//! The state that a run is compared with, and what a report takes over from it.

use std::collections::{BTreeSet, HashMap, HashSet};

use model::Status;
use serde::{Deserialize, Serialize};

use crate::{
    baseline::Baseline,
    kinds::MutantKinds,
    options::{self, Options, PARTIAL, verdict_options},
    pairing::Known,
    report::{Report, Run},
    score::Summary,
    stored::{ReadError, Stored},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Previous {
    /// The survivors, and the other mutants where the state has those too.
    pub mutants: Vec<Known>,
    pub kinds: MutantKinds,
    /// Those of its run. A baseline has none, and has only survivors.
    pub options: Option<Options>,
    /// The files that it looked at, if it says nothing of the others.
    pub only: Option<BTreeSet<String>>,
}

impl From<&Report> for Previous {
    fn from(report: &Report) -> Previous {
        let mutants = report.mutants.iter().map(Known::from).collect();
        let mut options = report.run.options.clone();
        if report.run.shard.is_some() {
            options.insert(PARTIAL.to_owned(), true.into());
        }
        Previous { mutants, kinds: report.run.kinds.clone(), options: Some(options), only: None }
    }
}

impl From<Baseline> for Previous {
    fn from(baseline: Baseline) -> Previous {
        Previous { mutants: baseline.survivors(), kinds: baseline.kinds, options: None, only: None }
    }
}

impl Previous {
    /// Reads a baseline or a `report.json`, whichever it is.
    pub fn parse(text: &str) -> Result<Previous, ReadError> {
        let stored = Stored::parse(text)?;
        if stored.is_report() {
            Ok(Previous::from(&stored.read::<Report>()?))
        } else {
            Ok(Previous::from(stored.read::<Baseline>()?))
        }
    }

    pub fn survivors(&self) -> Vec<Known> {
        self.mutants.iter().filter(|mutant| mutant.status.is_survivor()).cloned().collect()
    }

    /// The options by which this state judged otherwise than `run`, or left out some of its mutants.
    pub fn differences<'a>(&'a self, run: &'a Run) -> Vec<&'a str> {
        self.options.iter().flat_map(|own| options::differences(own, &run.options)).collect()
    }

    /// Whether it is known to have had other features, tests or the like than `run`.
    pub(crate) fn was_judged_otherwise(&self, run: &Run) -> bool {
        self.options
            .as_ref()
            .is_some_and(|own| verdict_options(own) != verdict_options(&run.options))
    }
}

impl Report {
    /// Notes, for each new survivor, the test that caught it in a previous state.
    pub fn recall_killers(&mut self, previous: &Previous) {
        let new: HashSet<&String> = self.gate.new.iter().collect();
        let caught = previous.mutants.iter().filter(|mutant| new.contains(&mutant.id));
        self.gate
            .caught_before
            .extend(caught.filter_map(|m| Some((m.id.clone(), m.killed_by.clone()?))));
    }

    /// Notes the score that a previous state had for each file, where both runs judged all of it.
    /// The overall score is noted if that holds for every file.
    pub fn recall_scores(&mut self, previous: &Previous, is_gone: impl Fn(&Known) -> bool) {
        if previous.options.is_none() {
            return;
        }
        let in_scope: HashSet<&str> = self.mutants.iter().map(|mutant| &*mutant.id).collect();
        let mut unlike: HashSet<&str> = HashSet::new();
        let mut by_file: HashMap<&str, Vec<Status>> = HashMap::new();
        for old in &previous.mutants {
            by_file.entry(&old.file).or_default().push(old.status);
            if old.status == Status::Pending || !(in_scope.contains(&*old.id) || is_gone(old)) {
                unlike.insert(&old.file);
            }
        }
        for mutant in &self.mutants {
            let was_seen = previous.kinds.has(mutant.operator, mutant.marks)
                && previous.only.as_ref().is_none_or(|files| files.contains(&mutant.file));
            if mutant.verdict.status == Status::Pending || !was_seen {
                unlike.insert(&mutant.file);
            }
        }

        let mut all = Vec::new();
        for file in self.files.iter_mut().filter(|file| !unlike.contains(&*file.path)) {
            let statuses = by_file.remove(&*file.path).unwrap_or_default();
            file.previous_score = statuses.iter().copied().collect::<Summary>().score;
            all.extend(statuses);
        }
        if self.files.iter().all(|file| !unlike.contains(&*file.path)) {
            self.gate.previous_score = all.into_iter().collect::<Summary>().score;
        }
    }
}
