//! The committed list of accepted survivors. Users store it, so a field is only ever added.
//!
//! It has no line number and no time. A file or a function keeps its heading when its last
//! survivor goes, so that two branches that fix neighbours do not touch adjacent lines.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use model::{Marks, Names, Operator, Status};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    kinds::MutantKinds,
    pairing::{Known, pair},
    report::Report,
    stored::{FORMAT, ReadError, Stored},
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Baseline {
    #[serde(flatten)]
    pub kinds: MutantKinds,
    /// By file, and then by function.
    survivors: BTreeMap<String, BTreeMap<String, Vec<Entry>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    edit: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    accepted: Option<String>,
    operator: Operator,
    id: String,
    fingerprint: String,
    shape: String,
    #[serde(flatten)]
    marks: Marks,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    names: Option<Names>,
}

pub struct Tightened {
    pub baseline: Baseline,
    /// Ids of the survivors that the old one lacked, but for those of a kind that it lacked.
    pub gained: Vec<String>,
    pub dropped: usize,
}

impl Baseline {
    pub fn parse(text: &str) -> Result<Baseline, ReadError> {
        Stored::parse(text)?.read()
    }

    pub fn survivors(&self) -> Vec<Known> {
        let mut all = Vec::new();
        for (file, functions) in &self.survivors {
            for (function, entries) in functions {
                all.extend(entries.iter().cloned().map(|entry| Known {
                    id: entry.id,
                    fingerprint: entry.fingerprint,
                    shape: entry.shape,
                    names: entry.names,
                    file: file.clone(),
                    function: function.clone(),
                    operator: entry.operator,
                    edit: entry.edit,
                    marks: entry.marks,
                    status: Status::Survived,
                    killed_by: None,
                    accepted: entry.accepted,
                }));
            }
        }
        all
    }

    /// This baseline, brought up to a complete report. What the report did not look at stays.
    /// `is_whole` says that it looked at the whole workspace. Gains get the reason `accepted`.
    pub fn tighten(
        &self,
        report: &Report,
        is_whole: bool,
        is_gone: impl Fn(&Known) -> bool,
        accepted: Option<&str>,
    ) -> Tightened {
        let mut now = report.survivors();
        let (earlier, out_of_scope) = report.split_earlier(self.survivors(), &is_gone);
        let pairing = pair(&now, &earlier, &is_gone);
        let mut gained = Vec::new();
        for (mutant, paired) in now.iter_mut().zip(&pairing) {
            match paired {
                Some(at) => carry_over(&earlier[*at], mutant),
                None if mutant.is_beyond(&self.kinds) => {}
                None => {
                    mutant.accepted = accepted.map(str::to_owned);
                    gained.push(mutant.id.clone());
                }
            }
        }

        let paired: HashSet<usize> = pairing.into_iter().flatten().collect();
        let statuses: HashMap<&str, Status> =
            report.mutants.iter().map(|m| (&*m.id, m.verdict.status)).collect();
        let stays = |old: &Known| match statuses.get(&*old.id) {
            // Another machine, or another day, may still see it survive.
            Some(status) => matches!(status, Status::NotCompiled | Status::Flaky | Status::Pending),
            None => !is_whole && report.file(&old.file).is_none(),
        };
        let unpaired = earlier.into_iter().enumerate().filter(|(at, _)| !paired.contains(at));
        let (kept, dropped): (Vec<Known>, Vec<Known>) =
            unpaired.map(|(_, old)| old).partition(stays);

        let mut kinds = self.kinds.clone();
        if is_whole || kinds.is_empty() {
            kinds.add(&report.run.kinds);
        }
        let mut baseline = Baseline { kinds, survivors: self.headings(report, is_whole) };
        for Known {
            id,
            fingerprint,
            shape,
            names,
            file,
            function,
            operator,
            edit,
            accepted,
            marks,
            ..
        } in now.into_iter().chain(kept).chain(out_of_scope)
        {
            let entries = baseline.survivors.entry(file).or_default().entry(function).or_default();
            entries.push(Entry { edit, accepted, operator, id, fingerprint, shape, marks, names });
        }
        baseline
            .survivors
            .values_mut()
            .flat_map(BTreeMap::values_mut)
            .for_each(|entries| entries.sort());
        Tightened { baseline, gained, dropped: dropped.len() }
    }

    /// Every file that has a mutant, and each function that had a heading and is still there.
    fn headings(
        &self,
        report: &Report,
        is_whole: bool,
    ) -> BTreeMap<String, BTreeMap<String, Vec<Entry>>> {
        let functions: HashSet<(&str, &str)> =
            report.mutants.iter().map(|m| (&*m.file, &*m.function)).collect();
        let mut headings: BTreeMap<_, BTreeMap<_, _>> =
            report.files.iter().map(|file| (file.path.clone(), BTreeMap::new())).collect();
        for (file, of_file) in
            self.survivors.iter().filter(|(file, _)| !is_whole || report.file(file).is_some())
        {
            let kept = of_file
                .keys()
                .filter(|function| !is_whole || functions.contains(&(file, function)));
            headings
                .entry(file.clone())
                .or_default()
                .extend(kept.map(|function| (function.clone(), Vec::new())));
        }
        headings
    }

    pub fn render(&self) -> String {
        fn block(indent: &str, open: String, items: Vec<String>, close: char) -> String {
            let items = if items.is_empty() { String::new() } else { items.join(",\n") + "\n" };
            format!("{indent}{open}\n{items}{indent}{close}")
        }
        let of_function = |(function, entries): (&String, &Vec<Entry>)| {
            let line =
                |entry| format!("        {}", serde_json::to_string(entry).unwrap_or_default());
            block(
                "      ",
                format!("{}: [", json!(function)),
                entries.iter().map(line).collect(),
                ']',
            )
        };
        let of_file = |(file, functions): (&String, &BTreeMap<_, _>)| {
            block(
                "    ",
                format!("{}: {{", json!(file)),
                functions.iter().map(of_function).collect(),
                '}',
            )
        };
        let survivors = block(
            "  ",
            "\"survivors\": {".into(),
            self.survivors.iter().map(of_file).collect(),
            '}',
        );
        let operators: BTreeSet<&str> = self.kinds.operators.iter().map(|it| it.name()).collect();
        let flags = String::from_iter(
            self.kinds
                .flags()
                .iter()
                .filter(|it| it.0)
                .map(|it| format!("  \"{}\": true,\n", it.1)),
        );
        format!(
            "{{\n  \"format\": {FORMAT},\n  \"operators\": {},\n{flags}{survivors}\n}}\n",
            json!(operators)
        )
    }
}

/// The names tell of code elsewhere. They stay as they are while they still serve, so that a branch
/// does not rewrite the lines of survivors that it never touched.
fn carry_over(old: &Known, mutant: &mut Known) {
    mutant.accepted = old.accepted.clone();
    if let (Some(stored), Some(names)) = (&old.names, &mut mutant.names)
        && old.shape == mutant.shape
        && names.are_described_by(stored)
    {
        *names = stored.clone();
    }
}
