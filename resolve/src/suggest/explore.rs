//! Runs the search on all processors, and then makes cases of its finds.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use runner::{Error, Event, Job, locked, search::SearchBuild};

use super::prepare::Prepared;
use crate::{
    assertion::choice::Asserter,
    search::{
        cases::{Case, Refiner},
        explorer::Explorer,
    },
};

/// Until nothing is left to try, or until the `end`.
pub(super) fn explore(
    job: &Job,
    build: &SearchBuild,
    prepared: &Prepared,
    explorer: &mut Explorer,
    end: Instant,
) -> Result<(), Error> {
    let explorer = Mutex::new(explorer);
    let done = build.map(&vec![(); build.processors()], |searcher, ()| {
        while Instant::now() < end {
            let next = locked(&explorer).next();
            let Some(turn) = next else {
                if !locked(&explorer).is_busy() {
                    break;
                }
                job.session.check_stop()?;
                std::thread::sleep(Duration::from_millis(5));
                continue;
            };
            let (runnable, started) = (&prepared.probes[turn.probe], Instant::now());
            let reply =
                searcher.run((runnable.program, &runnable.path), &turn.order, turn.is_read_only)?;
            let found = locked(&explorer).note(turn, reply, started.elapsed());
            job.session.tell(Event::TimeLeft(end.saturating_duration_since(Instant::now())));
            (0..found).for_each(|_| job.session.tell(Event::Advanced(None)));
        }
        Ok(())
    });
    done.map(drop)
}

/// A find is not looked at if an earlier one's case kills its mutant just as well.
pub(super) fn cases(
    job: &Job,
    build: &SearchBuild,
    prepared: &Prepared,
    explorer: &Explorer,
    asserter: &Asserter,
) -> Result<Vec<Case>, Error> {
    let finds =
        explorer.attempts.iter().enumerate().filter_map(|(at, it)| Some((at, it.find.as_ref()?)));
    let (mut finds, least_costs) =
        (Vec::from_iter(finds), Mutex::new(HashMap::<usize, usize>::new()));
    finds.sort_by_key(|(_, find)| find.cost);
    job.session.begin(model::Stage::Shrink, Some(finds.len()));
    let cases = build.map(&finds, |searcher, (at, find)| {
        job.session.tell(Event::Advanced(None));
        if locked(&least_costs).get(at).is_some_and(|cost| *cost <= find.cost + 2) {
            return Ok(None);
        }
        let is_read_only = explorer.is_read_only(find.probe);
        // Each run of a probe that starts a program is slow.
        let is_near = |other: &usize| {
            is_read_only || prepared.wanted[*other].group == prepared.wanted[*at].group
        };
        let others = Vec::from_iter(finds.iter().map(|it| it.0).filter(is_near));
        let (runnable, wanted) = (&prepared.probes[find.probe], &prepared.wanted);
        let case = Refiner { searcher, runnable, is_read_only, wanted, asserter }
            .case(*at, find, &others)?;
        let mut least = locked(&least_costs);
        for check in case.iter().flat_map(|it| &it.checks) {
            check.kills.keys().for_each(|at| {
                _ = least
                    .entry(*at)
                    .and_modify(|it| *it = check.cost.min(*it))
                    .or_insert(check.cost)
            });
        }
        Ok(case)
    })?;
    Ok(cases.into_iter().flatten().collect())
}
