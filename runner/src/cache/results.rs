//! The last complete run's verdicts, for when nothing at all has changed.

use std::{collections::HashMap, path::PathBuf};

use report::{Test, Verdict};
use serde::{Deserialize, Serialize};

use super::{Digest, keys::with_files, load, store};
use crate::{Error, context::Context};

#[derive(Serialize, Deserialize)]
struct Results {
    key: Digest,
    outside: Vec<PathBuf>,
    tests: Vec<Test>,
    notes: Vec<String>,
    verdicts: HashMap<String, Verdict>,
}

fn current(context: &Context) -> Option<Results> {
    let results: Results = load(&context.kept("results"))?;
    (results.key == with_files(context.keys.whole, &results.outside)).then_some(results)
}

/// Answers the whole job, or none of it.
pub(crate) fn recall(context: &Context) -> bool {
    let Some(mut results) = current(context) else { return false };
    let known = |at| Some((at, results.verdicts.remove(&context.mutant(at).1.id)?));
    let Some(verdicts) = context.pending().into_iter().map(known).collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    verdicts.into_iter().for_each(|(at, verdict)| context.decide(at, verdict));
    let mut outcome = context.outcome();
    (outcome.tests, outcome.notes) = (results.tests, results.notes);
    true
}

pub(crate) fn keep(context: &Context) -> Result<(), Error> {
    let outcome = context.outcome();
    // Verdicts name tests by position, so earlier ones hold only beside the same list.
    let earlier = current(context).filter(|earlier| earlier.tests == outcome.tests);
    let mut verdicts = earlier.map(|earlier| earlier.verdicts).unwrap_or_default();
    let judged = outcome.verdicts.iter().enumerate().filter(|(_, v)| v.engine.is_some());
    verdicts.extend(judged.map(|(at, verdict)| (context.mutant(at).1.id.clone(), verdict.clone())));
    let outside = context.keys.outside();
    let key = with_files(context.keys.whole, &outside);
    let (tests, notes) = (outcome.tests.clone(), outcome.notes.clone());
    store(&context.kept("results"), &Results { key, outside, tests, notes, verdicts })
}
