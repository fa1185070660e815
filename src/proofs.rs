//! Sets aside the survivors that provably no test can kill.

use model::{Cause, Status, Verdict};
use mutator::MutantKey;
use resolve::Candidates;
use runner::{Build, Error, Event, Job, without_tests};

const SAME_CODE: &str = "proved equivalent: it compiles to the same code as the original";
const SAME_VALUE: &str = "proved equivalent: the compiler gives the constant the same value";

/// With no `build`, one is made if a proof has to be tried.
pub fn set_aside<'v>(
    job: &Job,
    build: Option<&Build>,
    verdicts: impl Iterator<Item = (MutantKey, &'v mut Verdict)>,
) -> Result<(), Error> {
    let survivors = Vec::from_iter(verdicts.filter(|(_, verdict)| verdict.status.is_survivor()));
    if survivors.is_empty() {
        return Ok(());
    }
    let (mut known, id) =
        (job.known_proofs(), |key: &MutantKey| &job.version.catalog.get(*key).1.id);
    let untried =
        Vec::from_iter(survivors.iter().map(|it| it.0).filter(|key| !known.contains_key(id(key))));
    let candidates = Candidates::among(job.version.catalog, &untried)?;
    if !candidates.is_empty() {
        let proved = match build.filter(|it| it.is_switched()) {
            Some(build) => candidates.prove(job, build),
            None => without_tests(job, &untried).and_then(|build| candidates.prove(job, &build)),
        };
        // With no proof a survivor stays what it is, so the run can go on.
        let proved = match proved {
            Err(error) if !error.is_stop() => {
                let why = error.to_string();
                let why = why.lines().next().unwrap_or_default();
                job.session.tell(Event::Warning(&format!(
                    "no survivor could be proved equivalent: {why}"
                )));
                return Ok(());
            }
            proved => proved?,
        };
        known.extend(untried.iter().map(|key| (id(key).clone(), proved.contains(key))));
        job.keep_proofs(known.clone())?;
    }
    for (key, verdict) in survivors {
        let reason = match verdict.cause {
            Some(Cause::SameValue) => SAME_VALUE,
            _ if known.get(id(&key)) == Some(&true) => SAME_CODE,
            _ => continue,
        };
        (verdict.status, verdict.cause, verdict.reason) =
            (Status::Skipped, Some(Cause::Equivalent), Some(reason.into()));
    }
    Ok(())
}
