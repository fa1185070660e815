//! The third stage: for each mutant, only the tests that could notice it. A mutant that the build
//! with every mutant in it cannot vouch for gets a build of its own.

mod compile_fail;
mod evidence;
mod expanded;
mod forecast;
mod lean;
mod log;
mod optimised;
mod order;
mod parts;
mod plain_only;
mod queue;
mod reason;
mod rebuilt;
pub(crate) mod runner;
pub(crate) mod switched;

use model::{Cause, Engine, SandboxLevel, Status, Verdict};
use mutator::{Form, MutantKey, Switch};
use sandbox::Level;

use self::{
    log::VerdictLog,
    plain_only::{Held, PlainOnly},
    rebuilt::Leads,
};
use crate::{
    build,
    cache::results,
    error::Error,
    job::Job,
    new_tests,
    packages::Wanted,
    policy::judge::Basis,
    record::{Recording, record},
    verdicts::Verdicts,
    wording::verdict,
};

/// The mutants are judged in this order. An interruption or the end of the time allowed is no error:
/// see [`Verdicts::stopped`].
pub fn judge(recording: &Recording, mutants: &[MutantKey]) -> Result<Verdicts, Error> {
    judge_again(recording, Verdicts::pending(recording.job().version.catalog, mutants))
}

/// Judges the mutants whose verdicts rest on a test that has been set aside since.
pub fn judge_again(recording: &Recording, verdicts: Verdicts) -> Result<Verdicts, Error> {
    let Recording { build, health, journal, .. } = recording;
    let (job, log) = (recording.job(), VerdictLog::new(recording, verdicts));
    let judged = log.settle(|| round(recording, &log));
    // With its files going, a test or a build can have failed through no mutant's fault.
    let is_whole = job.session.stop.check_state().and_then(|()| {
        recording.switched().map_or(Ok(()), |(switched, _)| switched.tree.check_whole())
    });
    let judged =
        is_whole.map_err(Error::from).and_then(|()| job.snapshot.check_unchanged()).and(judged);
    let stopped = match judged {
        Err(error @ (Error::System(sandbox::Error::StateRemoved(_)) | Error::Changed(_))) => {
            journal.discard();
            return Err(error);
        }
        Err(error) if !error.is_stop() => return Err(error),
        judged => judged.err(),
    };
    journal.heed(health)?;
    let mut verdicts = log.finish();
    let pins = health.pinning_text().into_iter().map(|name| {
        format!(
            "`{name}` was set aside: it also fails on an edit of no meaning, so it detects nothing."
        )
    });
    for note in build.notes.iter().cloned().chain(pins) {
        if !verdicts.notes.contains(&note) {
            verdicts.notes.push(note);
        }
    }
    let sandbox = Some(sandbox_level(recording));
    let other_dependents = build.other_dependents.clone();
    let verdicts =
        Verdicts { tests: health.listed(), sandbox, other_dependents, stopped, ..verdicts };
    if verdicts.stopped.is_none() {
        results::keep(&job.cache, job.version.catalog, &verdicts)?;
    }
    Ok(verdicts)
}

/// `None` unless the tests that are new since the last run detect all of the mutants.
pub fn judge_by_new_tests(job: &Job, mutants: &[MutantKey]) -> Result<Option<Verdicts>, Error> {
    let Some(new) = new_tests::find(job) else { return Ok(None) };
    let wanted = Wanted { mutants, coverage_of: None };
    let Some(build) = build::for_new_tests(job, wanted, new)? else { return Ok(None) };
    let recording = &record(build)?;
    let log = VerdictLog::new(recording, Verdicts::pending(job.version.catalog, mutants));
    let as_switched = |(at, key)| match by_the_build(recording, key) {
        Way::Switched(switch) => Some((at, key, switch)),
        Way::Decided(_) | Way::Rebuilt => None,
    };
    let Some(switched) = log.open().into_iter().map(as_switched).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    queue::judge(recording, &log, &PlainOnly::of(recording), &switched)?;
    job.snapshot.check_unchanged()?;
    let mut verdicts = log.finish();
    // The other tests were not asked whether they reach it.
    verdicts.all.iter_mut().for_each(|verdict| verdict.reached_by = None);
    (verdicts.tests, verdicts.sandbox) =
        (recording.health.listed(), Some(sandbox_level(recording)));
    Ok(if verdicts.undetected().is_empty() { Some(verdicts) } else { None })
}

fn sandbox_level(recording: &Recording) -> SandboxLevel {
    match recording.build.cargo.sandbox.level() {
        Level::Isolated => SandboxLevel::Isolated,
        Level::Confined => SandboxLevel::Confined,
        Level::None => SandboxLevel::None,
    }
}

/// Gives a verdict to each mutant that is open.
fn round<'j>(recording: &Recording<'j>, log: &VerdictLog<'_, 'j>) -> Result<(), Error> {
    let plain_only = PlainOnly::of(recording);
    let (mut switched, mut held) = (Vec::new(), Vec::new());
    for (at, key) in log.open() {
        match by_the_build(recording, key) {
            Way::Decided(verdict) if plain_only.may_notice(key, &verdict) => {
                held.push((at, key, verdict, Basis::None))
            }
            Way::Decided(verdict) => log.decide(at, verdict, Basis::None),
            Way::Switched(switch) => switched.push((at, key, switch)),
            Way::Rebuilt => {}
        }
    }
    let left = queue::judge(recording, log, &plain_only, &switched)?;
    lean::judge(recording, log, &left.suspects)?;
    held.extend(left.held);
    let mut held = plain_only.release(log, held)?;
    let mut leads = Leads { suspects: left.suspects, ..Leads::default() };
    if plain_only.is_empty() {
        leads.for_compile_fail.extend(held.iter().map(|(_, key, ..)| *key));
    }
    held.extend(left.doubted);
    let open = log.open();
    let keys = Vec::from_iter(open.iter().map(|(_, key)| *key));
    rebuilt::judge(recording, &keys, &leads, &|nth, rebuilt, basis| {
        // Where no test fails under either engine, the switch engine has the better reason.
        let says_more = |(at, _, verdict, _): &&Held| {
            *at == open[nth].0
                && rebuilt.status == Status::Survived
                && matches!(verdict.status, Status::Survived | Status::Flaky)
        };
        match held.iter().find(says_more) {
            Some((at, _, verdict, basis)) => log.announce(*at, verdict.clone(), basis.clone()),
            None => log.announce(open[nth].0, rebuilt, basis),
        }
    })
}

pub(crate) enum Way {
    Decided(Verdict),
    Switched(Switch),
    Rebuilt,
}

/// What the build alone says of a mutant.
pub(crate) fn by_the_build(recording: &Recording, key: MutantKey) -> Way {
    let (job, build) = (recording.job(), &recording.build);
    let ((file, mutant), settings) = (job.version.catalog.get(key), &job.settings);
    let board = recording.switched().map(|(switched, _)| &switched.boards[key.file]);
    let absent = |engine| build.presence()?.verdict_if_absent((file, mutant), engine);
    let is_known = !settings.tries_every_edit
        && (build.is_surveyed() || board.is_some_and(|it| it.is_marked(mutant.unit)));
    let engine = if board.is_some() { settings.engine } else { Engine::Rebuild };
    if !build.cargo.packages.built.contains(&file.package) {
        return Way::Decided(verdict(
            Status::NotCompiled,
            engine,
            "its package does not build here",
        ));
    } else if is_known && let Some(verdict) = absent(engine) {
        return Way::Decided(verdict);
    }
    let (Some(board), Engine::Switch) = (board, engine) else { return Way::Rebuilt };
    match board.form(key.index) {
        Form::Unviable(complaint) => Way::Decided(verdict(Status::Unviable, engine, complaint)),
        Form::SameValue => {
            let reason = "the constant has the same value with the edit, on this target";
            Way::Decided(Verdict {
                cause: Some(Cause::SameValue),
                ..verdict(Status::Survived, engine, reason)
            })
        }
        _ => board.switch(key.index).map_or(Way::Rebuilt, Way::Switched),
    }
}
