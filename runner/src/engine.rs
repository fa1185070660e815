//! The way of a job: from the cache, through the switch engine, to a rebuild for what is left.

use report::{Engine, Status, Verdict};

use crate::{
    Error, Job, Outcome, Session, Study,
    cache::results,
    context::Context,
    rebuild::{self, Rebuilder},
    switch,
    tree::snapshot::Snapshot,
};

/// An interruption or the end of the time allowed is no error: see [`Outcome::stopped`].
pub fn judge(session: &Session, job: &Job) -> Result<Outcome, Error> {
    let before_any_run = |key: &mutator::MutantKey| match &job.catalog.get(*key).1.skip {
        Some(skip) => Verdict {
            status: Status::Skipped,
            reason: Some(skip.to_string()),
            ..Verdict::default()
        },
        None => Verdict::default(),
    };
    let verdicts: Vec<Verdict> = job.mutants.iter().map(before_any_run).collect();
    let has_work = verdicts.iter().any(|verdict| verdict.status == Status::Pending);
    let outcome = Outcome { verdicts, ..Outcome::default() };
    if !has_work && !matches!(job.study, Study::Reach | Study::Viability) {
        return Ok(outcome);
    }

    let snapshot = Snapshot::take(job.project, &job.settings.own_files);
    let context = Context::new(session, job, &snapshot, outcome);
    if job.study == Study::Verdicts && !job.settings.fresh && results::recall(&context) {
        return Ok(context.finish());
    }
    let measured = match (&job.study, job.settings.engine) {
        (Study::Viability, _) => Rebuilder::new(&context).check_viability(&context.pending()),
        (Study::Verdicts, Engine::Rebuild) => rebuild::judge_all(&context),
        _ => switch::judge_all(&context),
    };
    match measured {
        Ok(()) if matches!(job.study, Study::Reach | Study::Viability) => {}
        Ok(()) => results::keep(&context)?,
        Err(stop @ (Error::Interrupted | Error::OutOfTime)) => {
            context.outcome().stopped = Some(stop)
        }
        Err(error) => return Err(error),
    }
    Ok(context.finish())
}
