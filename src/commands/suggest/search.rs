//! Tries for a proof and then for a test, with each feature set of the run.

use std::collections::HashMap;

use model::Verdict;
use mutator::MutantKey;
use report::Report;
use resolve::{Answer, Question, suggest};
use runner::{Error, Version, without_tests};

use crate::{invocation::Invocation, jobs::AllJobs, proofs};

/// Each proof goes into the `report`. Unless it `searches_again`, it leaves out what the `answer` has
/// found no test for.
pub(super) fn resolve(
    invocation: &Invocation,
    version: Version,
    report: &mut Report,
    ids: &[String],
    answer: &mut Answer,
    searches_again: bool,
) -> Result<(), Error> {
    let keys: HashMap<&String, MutantKey> =
        version.catalog.keys().map(|key| (&version.catalog.get(key).1.id, key)).collect();
    let positions: HashMap<String, usize> =
        report.mutants.iter().enumerate().map(|(at, it)| (it.id.clone(), at)).collect();
    let is_open = |id: &&String| {
        !answer.has_test_for(id) && (searches_again || !answer.misses.contains_key(*id))
    };
    let mut open = Vec::from_iter(ids.iter().filter(is_open).map(|id| (keys[id], positions[id])));
    open.retain(|(_, at)| report.mutants[*at].verdict.status.is_survivor());
    let jobs = AllJobs::new(invocation, version, &invocation.settings);
    let deadline = invocation.workspace.config.max_time.map(|time| invocation.started.0 + time.0);
    let mut stages = || {
        // For each survivor, its verdict if every set so far has proved it equivalent.
        let mut proved: HashMap<usize, Option<Verdict>> = HashMap::new();
        for (nth, jobs) in
            jobs.configured.iter().enumerate().map(|(at, it)| (jobs.configured.len() - at, it))
        {
            open.retain(|(_, at)| !answer.has_test_for(&report.mutants[*at].id));
            if open.is_empty() {
                break;
            }
            let (job, all) = (jobs.own()?, Vec::from_iter(open.iter().map(|it| it.0)));
            let build = without_tests(job, &all)?;
            let mut verdicts =
                Vec::from_iter(open.iter().map(|(_, at)| report.mutants[*at].verdict.clone()));
            proofs::set_aside(job, Some(&build), all.iter().copied().zip(&mut verdicts))?;
            let mut survivors = Vec::new();
            for ((key, at), verdict) in open.iter().zip(verdicts) {
                let proof = proved.entry(*at).or_insert(Some(verdict.clone()));
                if !verdict.is_equivalent() {
                    *proof = None;
                    survivors.push((
                        *key,
                        verdict
                            .tests
                            .iter()
                            .filter_map(|it| Some(report.tests.get(*it)?.name.clone()))
                            .collect(),
                    ));
                } else if let (Some(proof), 1) = (proof, nth) {
                    report.mutants[*at].verdict = proof.clone();
                }
            }
            let tests = report.tests.iter().map(|it| it.name.clone()).collect();
            if !survivors.is_empty() {
                suggest(job, build, &Question { survivors, tests, deadline }, answer)?;
            }
        }
        Ok(())
    };
    invocation.run(version, &mut stages).map(drop)
}
