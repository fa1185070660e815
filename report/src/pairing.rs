//! Which of today's mutants an earlier state had: by identity, never by count or by line.

use std::collections::{HashMap, HashSet};

use model::{Marks, Names, Operator, Status, TestName};
use serde::{Deserialize, Serialize};

use crate::{Mutant, MutantKinds, Report, matching::Matching};

/// A mutant as a previous state remembers it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    pub id: String,
    pub fingerprint: String,
    pub shape: String,
    pub names: Option<Names>,
    pub file: String,
    pub function: String,
    pub operator: Operator,
    pub edit: String,
    #[serde(flatten)]
    pub marks: Marks,
    pub status: Status,
    pub killed_by: Option<TestName>,
    /// Why a baseline took it in.
    pub accepted: Option<String>,
}

impl Known {
    /// Whether it is the same edit of the same code as `old`, but for layout, moves and renames.
    pub fn is_like(&self, old: &Known) -> bool {
        self.is_like_by(old, Names::mean_the_same)
    }

    fn is_like_by(&self, old: &Known, agree: Agreement) -> bool {
        if let (Some(names), Some(earlier)) = (&self.names, &old.names) {
            return self.shape == old.shape && agree(names, earlier);
        }
        // With no names, only the edit's text shows which functions the code calls. Where that is
        // cut short, a new id in the same function means that it calls another.
        let [text, old_text] =
            [self, old].map(|it| it.edit.split_whitespace().flat_map(str::chars));
        let has_moved = self.function != old.function;
        self.fingerprint == old.fingerprint
            && (self.operator == Operator::Body
                || text.eq(old_text) && (has_moved || !self.edit.contains('…')))
    }

    pub(crate) fn is_one_of(&self, kinds: &MutantKinds) -> bool {
        kinds.has(self.operator, self.marks)
    }

    /// Whether a state that mutated these `kinds` could not have had it.
    pub(crate) fn is_beyond(&self, kinds: &MutantKinds) -> bool {
        !kinds.is_empty() && !self.is_one_of(kinds)
    }
}

impl From<&Mutant> for Known {
    fn from(mutant: &Mutant) -> Known {
        Known {
            id: mutant.id.clone(),
            fingerprint: mutant.fingerprint.clone(),
            shape: mutant.shape.clone(),
            names: mutant.names.clone(),
            file: mutant.file.clone(),
            function: mutant.function.clone(),
            operator: mutant.operator,
            edit: mutant.description.clone(),
            marks: mutant.marks,
            // A run that tries for no proof finds it alive, and that is no news.
            status: if mutant.verdict.is_equivalent() {
                Status::Survived
            } else {
                mutant.verdict.status
            },
            killed_by: mutant.verdict.killed_by.clone(),
            accepted: None,
        }
    }
}

impl Report {
    pub fn survivors(&self) -> Vec<Known> {
        self.mutants.iter().filter(|m| m.verdict.status.is_survivor()).map(Known::from).collect()
    }

    /// Those of the `earlier` mutants that can be one of this report's, and the others. One that is
    /// still in the sources, and that this run has not judged, may well be there as itself.
    pub(crate) fn split_earlier(
        &self,
        earlier: Vec<Known>,
        is_gone: impl Fn(&Known) -> bool,
    ) -> (Vec<Known>, Vec<Known>) {
        let ids = HashSet::<&str>::from_iter(self.mutants.iter().map(|it| &*it.id));
        earlier.into_iter().partition(|old| ids.contains(&*old.id) || is_gone(old))
    }
}

/// For each of today's mutants, the position of the earlier one that it is.
pub type Pairing = Vec<Option<usize>>;

/// Whether one of today's mutants can be an earlier one that is alike.
type Rule<'a> = &'a dyn Fn(&Known, &Known) -> bool;

type Agreement = fn(&Names, &Names) -> bool;

/// Pairs by id, and what is left [by likeness](Known::is_like), one for one. `is_gone` tells
/// whether an earlier mutant has left the sources: one that is still there cannot also have moved.
pub fn pair(now: &[Known], earlier: &[Known], is_gone: impl Fn(&Known) -> bool) -> Pairing {
    let by_id: HashMap<&str, usize> =
        earlier.iter().enumerate().map(|(at, m)| (&*m.id, at)).collect();
    let mut pairing: Pairing = now.iter().map(|mutant| by_id.get(&*mutant.id).copied()).collect();

    // Equal edits in one function are numbered, so a new one can take an old one's id.
    let is_twin = |a: &Known, b: &Known| {
        (&a.file, &a.function) == (&b.file, &b.function)
            && (a.fingerprint == b.fingerprint || is_gone(b))
    };
    let is_nearby =
        |a: &Known, b: &Known| (a.file == b.file || a.function == b.function) && is_gone(b);
    let rules: [Rule; 3] = [&is_twin, &is_nearby, &|_, old| is_gone(old)];
    let hashes: [fn(&Known) -> &str; 2] = [|it| &it.shape, |it| &it.fingerprint];
    for hash_of in hashes {
        let taken: HashSet<usize> = pairing.iter().flatten().copied().collect();
        let mut alike: HashMap<&str, (Vec<usize>, Vec<usize>)> = HashMap::new();
        for at in (0..now.len()).filter(|at| pairing[*at].is_none()) {
            alike.entry(hash_of(&now[at])).or_default().0.push(at);
        }
        for at in (0..earlier.len()).filter(|at| !taken.contains(at)) {
            alike.entry(hash_of(&earlier[at])).and_modify(|(_, old)| old.push(at));
        }
        for (new, old) in alike.into_values() {
            let mut matching = Matching::new(new.len(), old.len());
            let fits = |rule: Rule, agree: Agreement, a: usize, b: usize| {
                let (a, b) = (&now[new[a]], &earlier[old[b]]);
                rule(a, b) && a.is_like_by(b, agree)
            };
            for agree in [Names::read_the_same, Names::mean_the_same] {
                rules
                    .iter()
                    .for_each(|rule| matching.add_first_fits(|a, b| fits(rule, agree, a, b)));
            }
            // A renamed name can fit two places, and may have taken the only one that fits another.
            matching.complete(|a, b| {
                fits(&|a, b| is_gone(b) || is_twin(a, b), Names::mean_the_same, a, b)
            });
            matching.pairs().for_each(|(a, b)| pairing[new[a]] = Some(old[b]));
        }
    }
    pairing
}
