//! The gate blames only the guilty: what survives at the merge base too is not new.

use std::collections::HashSet;

use mutator::{Catalog, MutantKey};
use report::{Known, Previous, Report, Status, Verdict, pair};
use runner::{Error, Study};

use super::Base;
use crate::{trial::Trial, workspace};

/// Compares with `previous`, if there is one, and what is still new then with the merge base.
pub fn compare(
    trial: &Trial,
    base: &Base,
    previous: Option<Previous>,
    report: &mut Report,
    is_gone: &impl Fn(&Known) -> bool,
) -> anyhow::Result<()> {
    if let Some(previous) = &previous {
        report.compare(previous, is_gone);
        report.recall_scores(previous, is_gone);
    }
    let new: HashSet<&String> = report.gate.new.iter().collect();
    let suspects: Vec<Known> =
        report.survivors().into_iter().filter(|mutant| new.contains(&mutant.id)).collect();
    let accepted = previous.as_ref().map(Previous::survivors).unwrap_or_default();
    let keys = forerunners(&base.catalog, &suspects, &accepted, is_gone);
    let measured = measure(trial, base, &keys, &mut report.notes)?;

    let is_open = |old: &Known| old.status == Status::Pending;
    let earlier: Vec<Known> =
        measured.iter().filter(|old| old.status.is_survivor() || is_open(old)).cloned().collect();
    let mut cleared = HashSet::new();
    for (suspect, paired) in suspects.iter().zip(pair(&suspects, &earlier, is_gone)) {
        let Some(at) = paired else { continue };
        cleared.insert(&suspect.id);
        if is_open(&earlier[at]) {
            report.complete = false;
        } else if previous.is_some() {
            report.gate.inherited.push(suspect.id.clone());
        }
    }
    report.gate.new.retain(|id| !cleared.contains(id));
    report.recall_killers(&Previous { mutants: measured, operators: Vec::new() });
    Ok(())
}

/// The merge base's mutants that a suspect could be. An `accepted` one excuses no other.
fn forerunners(
    base: &Catalog,
    suspects: &[Known],
    accepted: &[Known],
    is_gone: &impl Fn(&Known) -> bool,
) -> Vec<MutantKey> {
    let ids: HashSet<&str> = suspects.iter().map(|m| &*m.id).collect();
    let fingerprints: HashSet<&str> = suspects.iter().map(|m| &*m.fingerprint).collect();
    let functions: HashSet<(&str, &str)> =
        suspects.iter().map(|m| (&*m.file, &*m.function)).collect();
    let spent: HashSet<&str> = accepted.iter().map(|m| &*m.id).collect();
    let could_have_moved = |key: MutantKey| {
        let old = Known::from(&workspace::describe(base, key, Verdict::default()));
        is_gone(&old) || functions.contains(&(&old.file, &old.function))
    };
    let could_be_one = |key: &MutantKey| {
        let mutant = base.get(*key).1;
        let is_alike = fingerprints.contains(&*mutant.fingerprint);
        !spent.contains(&*mutant.id)
            && (ids.contains(&*mutant.id) || (is_alike && could_have_moved(*key)))
    };
    base.keys().filter(could_be_one).collect()
}

/// They stay pending if the merge base does not build.
fn measure(
    trial: &Trial,
    base: &Base,
    keys: &[MutantKey],
    notes: &mut Vec<String>,
) -> anyhow::Result<Vec<Known>> {
    let Some(version) = base.version() else { return Ok(Vec::new()) };
    let verdicts = match trial.study(version, keys, Study::Verdicts) {
        Err(error @ (Error::DoesNotBuild(_) | Error::Usage(_))) => {
            let error = error.to_string();
            let first = error.lines().find(|line| line.starts_with("error")).unwrap_or("it fails");
            notes.push(format!(
                "The merge base does not build ({first}), so some survivors may be old or new. \
                 A baseline would tell."
            ));
            vec![Verdict::default(); keys.len()]
        }
        outcome => outcome?.verdicts,
    };
    let known = |(key, verdict): (&MutantKey, Verdict)| {
        Known::from(&workspace::describe(&base.catalog, *key, verdict))
    };
    Ok(keys.iter().zip(verdicts).map(known).collect())
}
