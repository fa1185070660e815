//! Takes the switched mutants through the workers. In a long run a sample comes first, which shows how
//! long the rest will take, and whether an optimised build pays.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Mutex,
    time::{Duration, Instant},
};

use model::Stage;
use mutator::{MutantKey, Switch};
use sandbox::{Permit, Pool, locked};

use super::{
    forecast::{self, Forecast, Pick, Trial},
    log::VerdictLog,
    optimised,
    plain_only::{Held, PlainOnly},
    switched::{Answer, Judge, Judged},
};
use crate::{
    build::variant,
    error::Error,
    policy::runs::TestId,
    rebuild::Suspect,
    record::{Recording, worker::Worker},
    session::Event,
    settings::Optimise,
};

/// With less time allowed, the order that the caller has chosen matters more than a sample.
const LEAST_TIME_LEFT: Duration = Duration::from_secs(600);

/// A position in the log, with its mutant.
pub(super) type Entry = (usize, MutantKey, Switch);

/// What the switch engine leaves to rebuilds.
#[derive(Default)]
pub(super) struct Left {
    /// Survivors that need one for the files that they leave.
    pub doubted: Vec<Held>,
    /// Survivors that may need one for a test that runs only in a plain build.
    pub held: Vec<Held>,
    pub suspects: HashMap<MutantKey, Suspect>,
}

struct Queue<'q, 'j> {
    judge: Judge<'q, 'j>,
    log: &'q VerdictLog<'q, 'j>,
    plain_only: &'q PlainOnly<'q, 'j>,
    left: Mutex<Left>,
}

pub(super) fn judge<'j>(
    recording: &Recording<'j>,
    log: &VerdictLog<'_, 'j>,
    plain_only: &PlainOnly<'_, 'j>,
    mutants: &[Entry],
) -> Result<Left, Error> {
    let (Some(judge), false) = (Judge::of(recording), mutants.is_empty()) else {
        return Ok(Left::default());
    };
    let (job, switched) = (recording.job(), judge.switched);
    let optimised = || recording.optimised.get()?.as_ref().map(|(variant, _)| variant);
    let mut pool = Worker::pool(job, switched, optimised())?;
    pool.once(|worker, permit| judge.check_canary(worker, permit))?;
    let queue = Queue { judge, log, plain_only, left: Mutex::default() };
    let costs = Vec::from_iter(mutants.iter().map(|entry| queue.cost(entry)));
    let (mut sample, mut forecast) = (Vec::new(), None);
    if job.session.stop.time_left() >= LEAST_TIME_LEFT {
        sample = forecast::sample(&costs, job.settings.jobs);
    }
    if !sample.is_empty() {
        forecast = Some(queue.try_out(&pool, mutants, &sample)?);
    }
    let mut expected = forecast.as_ref().map(|it| it.time);
    if let Some(programs) = queue.plan(forecast.as_ref()) {
        let built = optimised::build(recording, &programs)?;
        if recording.optimised.get_or_init(|| built).is_some() {
            expected = forecast.map(|it| it.time - it.saving);
        }
        pool = Worker::pool(job, switched, optimised())?;
    }
    let sampled = HashSet::<usize>::from_iter(sample.iter().map(|pick| pick.at));
    let mut rest = Vec::from_iter((0..mutants.len()).filter(|at| !sampled.contains(at)));
    if job.session.stop.time_left() >= LEAST_TIME_LEFT {
        // Most hangs only wait, and can do so while the others are judged.
        rest.sort_by_cached_key(|at| !recording.journal.has_hung(mutants[*at].1));
    }
    let (rest, costs): (Vec<_>, Vec<_>) =
        rest.into_iter().map(|at| (mutants[at], costs[at])).unzip();
    queue.finish(
        &pool,
        &Vec::from_iter(rest.into_iter().zip(forecast::shares(&costs))),
        expected,
    )?;
    Ok(std::mem::take(&mut locked(&queue.left)))
}

impl Queue<'_, '_> {
    /// At most, unless a test that has killed it no longer does.
    fn cost(&self, &(_, key, switch): &Entry) -> Duration {
        let tests = self.judge.tests_to_expect(key, switch);
        tests.iter().map(|it| self.judge.coverage.test(*it).elapsed).sum()
    }

    /// Each mutant comes with its share of the `expected` time.
    fn finish(
        &self,
        pool: &Pool<Worker, Error>,
        mutants: &[(Entry, f64)],
        expected: Option<Duration>,
    ) -> Result<(), Error> {
        let (session, started, done) =
            (self.judge.recording.job().session, Instant::now(), Mutex::new(0.0));
        session.begin(Stage::Judge, Some(mutants.len()));
        let judged = pool.map(mutants, |worker, permit, &(entry, share)| {
            self.one(worker, permit, entry)?;
            if let Some(expected) = expected {
                let mut done = locked(&done);
                *done += share;
                session.tell(Event::TimeLeft(forecast::time_left(
                    expected,
                    started.elapsed(),
                    *done,
                )));
            }
            Ok(())
        });
        judged.map(drop)
    }

    fn try_out(
        &self,
        pool: &Pool<Worker, Error>,
        mutants: &[Entry],
        sample: &[Pick],
    ) -> Result<Forecast, Error> {
        let (job, started) = (self.judge.recording.job(), Instant::now());
        job.session.begin(Stage::Judge, Some(sample.len()));
        let trials = pool.map(sample, |worker, permit, &pick| {
            let started = Instant::now();
            let tests = self.one(worker, permit, mutants[pick.at])?;
            let tests = tests.into_iter().map(|test| self.judge.coverage.test(test));
            let savings = tests.map(|it| (it.test.program, optimised::saving(it))).collect();
            Ok(Trial { pick, elapsed: started.elapsed(), savings })
        })?;
        Ok(forecast::of(&trials, started.elapsed(), job.settings.jobs))
    }

    /// Tells how long the rest will take. Gives the programs to optimise, if that is to be done.
    fn plan(&self, forecast: Option<&Forecast>) -> Option<BTreeSet<usize>> {
        let Judge { recording, switched, .. } = self.judge;
        let job = recording.job();
        let cost = variant::cost_of_optimising(job, switched);
        tracing::debug!("{forecast:?}, and an optimised build would cost {cost:?}");
        let is_open =
            recording.optimised.get().is_none() && variant::can_be_optimised(job, switched);
        let pays = |it: &Forecast| it.saving > cost && job.session.stop.time_left() > 3 * cost;
        let programs = match (job.settings.optimise, forecast) {
            (Optimise::Always, _) if is_open => Some((0..switched.suite.programs.len()).collect()),
            (Optimise::Auto, Some(it)) if is_open && pays(it) => Some(it.programs.clone()),
            _ => None,
        };
        if let Some(&Forecast { time, saving, .. }) = forecast {
            let time = if programs.is_some() { time - saving + cost } else { time };
            job.session.tell(Event::Estimate(time));
        }
        programs
    }

    /// Gives the tests that have passed, and that an optimised build could have run.
    fn one(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        (at, key, switch): Entry,
    ) -> Result<Vec<TestId>, Error> {
        let judged = match self.judge.verdict(worker, permit, key, switch)? {
            Answer::Judged(judged) => judged,
            Answer::Rebuild(suspect) => {
                locked(&self.left).suspects.extend(suspect.map(|it| (key, it)));
                self.log.advance();
                return Ok(Vec::new());
            }
        };
        let Judged { verdict, basis, has_left_files, optimisable } = *judged;
        if has_left_files {
            locked(&self.left).doubted.push((at, key, verdict, basis));
            self.log.advance();
        } else if self.plain_only.may_notice(key, &verdict) {
            locked(&self.left).held.push((at, key, verdict, basis));
            self.log.advance();
        } else {
            self.log.announce(at, verdict, basis);
        }
        Ok(optimisable)
    }
}
