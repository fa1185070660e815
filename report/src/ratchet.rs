//! Which survivors are new: by identity, never by count or by line.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{Baseline, Mutant, ReadError, Report, Status, Summary};

/// A mutant as a previous state remembers it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    pub id: String,
    pub fingerprint: String,
    pub file: String,
    pub function: String,
    pub operator: String,
    pub edit: String,
    pub status: Status,
    pub killed_by: Option<String>,
    /// Why a baseline took it in.
    pub accepted: Option<String>,
}

impl From<&Mutant> for Known {
    fn from(mutant: &Mutant) -> Known {
        Known {
            id: mutant.id.clone(),
            fingerprint: mutant.fingerprint.clone(),
            file: mutant.file.clone(),
            function: mutant.function.clone(),
            operator: mutant.operator.clone(),
            edit: mutant.description.clone(),
            status: mutant.verdict.status,
            killed_by: mutant.verdict.killed_by.clone(),
            accepted: None,
        }
    }
}

/// The state that a run is compared with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Previous {
    /// The survivors, and the other mutants where the state has those too.
    pub mutants: Vec<Known>,
    /// The families that the state looked at.
    pub operators: Vec<String>,
}

impl From<&Report> for Previous {
    fn from(report: &Report) -> Previous {
        let mutants = report.mutants.iter().map(Known::from).collect();
        Previous { mutants, operators: report.run.operators.clone() }
    }
}

impl From<Baseline> for Previous {
    fn from(baseline: Baseline) -> Previous {
        Previous { mutants: baseline.survivors(), operators: baseline.operators }
    }
}

/// For each of today's mutants, the position of the earlier one that it is.
pub type Pairing = Vec<Option<usize>>;

/// Whether one of today's mutants can be an earlier one with the same fingerprint.
type Rule<'a> = &'a dyn Fn(&Known, &Known) -> bool;

/// Pairs by id, and then what is left by fingerprint, one for one. `is_gone` tells whether an
/// earlier mutant has left the sources: one that is still there cannot also have moved.
pub fn pair(now: &[Known], earlier: &[Known], is_gone: impl Fn(&Known) -> bool) -> Pairing {
    let mut unpaired: HashMap<&str, usize> =
        earlier.iter().enumerate().map(|(at, m)| (&*m.id, at)).collect();
    let mut pairing: Pairing = now.iter().map(|mutant| unpaired.remove(&*mutant.id)).collect();
    let mut left: Vec<usize> = unpaired.into_values().collect();
    left.sort();
    let mut alike: HashMap<&str, Vec<usize>> = HashMap::new();
    left.into_iter().for_each(|at| alike.entry(&earlier[at].fingerprint).or_default().push(at));
    alike.remove("");

    // Equal edits in one function are numbered, so a new one can take an old one's id.
    let is_twin = |a: &Known, b: &Known| (&a.file, &a.function) == (&b.file, &b.function);
    let is_nearby =
        |a: &Known, b: &Known| (a.file == b.file || a.function == b.function) && is_gone(b);
    let rules: [Rule; 3] = [&is_twin, &is_nearby, &|_, old| is_gone(old)];
    for fits in rules {
        for (mutant, paired) in now.iter().zip(&mut pairing).filter(|(_, paired)| paired.is_none())
        {
            if let Some(candidates) = alike.get_mut(&*mutant.fingerprint) {
                let found = candidates.iter().position(|at| fits(mutant, &earlier[*at]));
                *paired = found.map(|at| candidates.remove(at));
            }
        }
    }
    pairing
}

impl Previous {
    /// Reads a baseline or a `report.json`, whichever it is.
    pub fn parse(text: &str) -> Result<Previous, ReadError> {
        #[derive(Deserialize)]
        struct Shape {
            mutants: Option<serde::de::IgnoredAny>,
        }
        match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(Shape { mutants: Some(_) }) => {
                Report::parse(text).map(|report| Previous::from(&report))
            }
            _ => Baseline::parse(text).map(Previous::from),
        }
    }

    pub fn survivors(&self) -> Vec<Known> {
        self.mutants.iter().filter(|mutant| mutant.status.is_survivor()).cloned().collect()
    }

    /// Whether this state says nothing of a family, such as one that a later release added.
    pub fn predates(&self, operator: &str) -> bool {
        !self.operators.is_empty() && !self.operators.iter().any(|known| known == operator)
    }
}

impl Report {
    pub fn survivors(&self) -> Vec<Known> {
        self.mutants.iter().filter(|m| m.verdict.status.is_survivor()).map(Known::from).collect()
    }

    /// Fills in which survivors are new and which are fixed.
    pub fn compare(&mut self, previous: &Previous, is_gone: impl Fn(&Known) -> bool) {
        let (now, earlier) = (self.survivors(), previous.survivors());
        let pairing = pair(&now, &earlier, is_gone);
        let unpaired = now.iter().zip(&pairing).filter(|(_, paired)| paired.is_none());
        let (unbaselined, new): (Vec<_>, Vec<_>) =
            unpaired.map(|(m, _)| m).partition(|m| previous.predates(&m.operator));
        let ids = |mutants: Vec<&Known>| mutants.into_iter().map(|m| m.id.clone()).collect();
        (self.gate.new, self.gate.unbaselined) = (ids(new), ids(unbaselined));

        let paired: HashSet<usize> = pairing.into_iter().flatten().collect();
        let lost: HashSet<&str> = earlier
            .iter()
            .enumerate()
            .filter(|(at, _)| !paired.contains(at))
            .map(|(_, m)| &*m.id)
            .collect();
        let fixed =
            self.mutants.iter().filter(|m| m.verdict.status.is_detected() && lost.contains(&*m.id));
        self.gate.fixed = fixed.map(|mutant| mutant.id.clone()).collect();
        self.recall_killers(previous);
    }

    /// Notes, for each new survivor, the test that caught it in a previous state.
    pub fn recall_killers(&mut self, previous: &Previous) {
        let new: HashSet<&String> = self.gate.new.iter().collect();
        let caught = previous.mutants.iter().filter(|mutant| new.contains(&mutant.id));
        self.gate
            .caught_before
            .extend(caught.filter_map(|m| Some((m.id.clone(), m.killed_by.clone()?))));
    }

    /// Notes the scores that a previous state had for the same scope. A baseline has none.
    pub fn recall_scores(&mut self, previous: &Previous, is_gone: impl Fn(&Known) -> bool) {
        if previous.mutants.iter().all(|mutant| mutant.status.is_survivor()) {
            return;
        }
        let in_scope: HashSet<&str> = self.mutants.iter().map(|mutant| &*mutant.id).collect();
        let mut by_file: HashMap<&str, Vec<Status>> = HashMap::new();
        for mutant in previous.mutants.iter().filter(|m| in_scope.contains(&*m.id) || is_gone(m)) {
            by_file.entry(&mutant.file).or_default().push(mutant.status);
        }
        let mut all = Vec::new();
        for file in &mut self.files {
            let statuses = by_file.remove(&*file.path).unwrap_or_default();
            file.previous_score = statuses.iter().copied().collect::<Summary>().score;
            all.extend(statuses);
        }
        self.gate.previous_score = all.into_iter().collect::<Summary>().score;
    }

    /// Applies the floors, in percent, and decides whether the gate is passed.
    pub fn conclude(&mut self, min_score: Option<f64>, min_file_score: Option<f64>) {
        let below = |what: &str, score: Option<f64>, floor: Option<f64>| {
            let (score, floor) = score.zip(floor).filter(|(score, floor)| score < floor)?;
            Some(format!(
                "{what} scores {:.1}%, and the floor is {floor}%",
                (score * 10.0).floor() / 10.0
            ))
        };
        let files =
            self.files.iter().map(|file| below(&file.path, file.summary.score, min_file_score));
        let gate = &mut self.gate;
        gate.below_floor = [below("the whole", self.summary.score, min_score)]
            .into_iter()
            .chain(files)
            .flatten()
            .collect();
        gate.passed = gate.new.is_empty()
            && gate.below_floor.is_empty()
            && (gate.loosened.is_empty() || gate.loosening_allowed);
    }
}
