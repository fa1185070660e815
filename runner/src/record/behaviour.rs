//! Puts the build and the record into the terms of a [`Behaviour`].

use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::{Engine, TestName};
use mutator::{Form, MutantKey};

use super::coverage::Coverage;
use crate::{
    behaviour::{Behaviour, TestBehaviour},
    build::switched::Switched,
    job::Job,
    policy::stability::Health,
};

pub(super) fn of(job: &Job, build: &Switched, coverage: &Coverage, health: &Health) -> Behaviour {
    let fingerprints = &coverage.fingerprints;
    let describe = |at: usize, name: &TestName, package: &String| TestBehaviour {
        name: name.clone(),
        package: package.clone(),
        is_stable: true,
        fingerprint: fingerprints.tests[at],
        reads: fingerprints.reads_of[at].clone(),
        ..TestBehaviour::default()
    };
    let singles = coverage.tests().filter(|(_, it)| !it.test.is_group());
    let singles: HashMap<_, _> =
        singles.map(|(id, it)| ((it.test.program, it.test.filters.first()), id.0)).collect();
    let mut tests = Vec::new();
    for (id, recorded) in coverage.tests() {
        let test = &recorded.test;
        let members = test.filters.iter().filter_map(|it| singles.get(&(test.program, Some(it))));
        let members = Vec::from_iter(members.copied());
        // A member that passes only among the others has no fingerprint of its own.
        let is_explained = test.is_group() && members.len() == test.filters.len();
        tests.push(TestBehaviour {
            is_stable: health.is_stable(id),
            members: if is_explained { members } else { Vec::new() },
            units: Some(coverage.entered_by[id.0].clone()),
            ..describe(id.0, &test.name, &build.suite.programs[test.program].package)
        });
    }
    for test in &coverage.unrecorded {
        tests.push(describe(tests.len(), &test.name, &test.package));
    }
    let catalog = job.version.catalog;
    let with_id =
        |key| Some((catalog.get(key).1.id.clone(), witnesses(job, build, coverage, key)?));
    let with_dependents =
        |key| Some((catalog.get(key).1.id.clone(), fingerprints.viability_of(job, key)?.digest));
    let mut features = BTreeMap::<String, BTreeSet<_>>::new();
    for info in &build.compiled {
        if let Some(member) = job.member_of(&build.tree, &info.artifact) {
            let of_it = info.artifact.features.iter().cloned().collect();
            features.entry(member.to_owned()).or_default().insert(of_it);
        }
    }
    Behaviour {
        tests,
        mutants: catalog.keys().filter_map(with_id).collect(),
        dependents: catalog.keys().filter_map(with_dependents).collect(),
        reads: fingerprints.reads.clone(),
        unmutated_files: fingerprints.unmutated_files.clone(),
        features,
        has_unseen_reads: job.cache.inputs.is_partial(),
        other_dependents: Vec::new(),
    }
}

/// `None` for a mutant that gets no score.
fn witnesses(job: &Job, build: &Switched, coverage: &Coverage, key: MutantKey) -> Option<Vec<u32>> {
    let ((file, mutant), board) = (job.version.catalog.get(key), &build.boards[key.file]);
    // A function that the build left as it was written shows nothing.
    let is_marked = board.is_marked(mutant.unit);
    match (board.form(key.index), build.presence.verdict_if_absent((file, mutant), Engine::Switch))
    {
        _ if mutant.skip.is_some() => None,
        (_, Some(verdict)) if is_marked && verdict.status.is_survivor() => Some(Vec::new()),
        (_, Some(_)) if is_marked => None,
        (Form::Unviable(_), _) => None,
        (Form::SameValue, _) => Some(Vec::new()),
        _ => Some(coverage.witnesses(build, key).into_iter().map(|at| at as u32).collect()),
    }
}
