//! The stages of a search in order, and what to say of each survivor that is left.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use model::Stage;
use runner::{
    Build, Error, Job,
    confirmation::PlainBuilds,
    search::{SearchBuild, messages::Message},
};

use super::{
    answer::{Answer, Question, Unconfirmed},
    conclude::conclude,
    explore::{cases, explore},
    panics,
    prepare::{Prepared, prepare},
};
use crate::{
    api::read::read,
    assertion::choice::Asserter,
    confirm::trial::Trial,
    probe::steps::{Input, Origin},
    search::{cases::Case, explorer::Explorer},
    stability::{asks_the_outside, may_tell_the_outside},
    writing::draft,
};

/// With no deadline, the search for inputs gets the first, and the second for each survivor, up to the third.
const SEARCH_TIME: [Duration; 3] =
    [Duration::from_secs(3), Duration::from_millis(400), Duration::from_secs(80)];

/// Adds to the `answer`, also if it is stopped. The build has to have the survivors switched in.
pub fn suggest<'j>(
    job: &'j Job<'j>,
    build: Build<'j>,
    question: &Question,
    answer: &mut Answer,
) -> Result<(), Error> {
    let (project, catalog) = (job.version.project, job.version.catalog);
    job.session.begin(Stage::Probe, None);
    let mut build = SearchBuild::of(build)?;
    let api = &mutator::on_large_stack(|| read(project, catalog))
        .map_err(|error| Error::Internal(error.to_string()))?;
    let (prepared, groups) = prepare(job, api, &mut build, question)?;
    let (Prepared { probes, wanted, unswitched }, asserter) = (&prepared, &Asserter::new(api));
    let id = |at: usize| catalog.get(wanted[at].key).1.id.clone();
    for key in unswitched {
        let why = "the compiler evaluates this code, so each input would take a build of its own";
        answer.misses.insert(catalog.get(*key).1.id.clone(), why.into());
    }
    let mut explorer = Explorer::new(probes, wanted, groups, asserter, build.site_count());
    for Unconfirmed { origin, input, .. } in &answer.unconfirmed {
        let input = Input::take(&mut &input[..]).unwrap_or_default();
        let probe = probes
            .iter()
            .position(|it| it.probe.origin == *origin && it.probe.holes.len() == input.len());
        probe.into_iter().for_each(|at| explorer.suggest_input(at, input.clone()));
    }
    let (now, [least, each, most]) = (Instant::now(), SEARCH_TIME);
    let time = question.deadline.map_or(most.min(least + each * wanted.len() as u32), |it| {
        it.saturating_duration_since(now) / 2
    });
    job.session.begin(Stage::Search, Some(wanted.len()));
    let explored = explore(job, &build, &prepared, &mut explorer, now + time);
    answer.unconfirmed.retain(|old| {
        (0..wanted.len()).all(|at| explorer.attempts[at].find.is_none() || id(at) != old.id)
    });
    for (at, find) in
        explorer.attempts.iter().enumerate().filter_map(|(at, it)| Some((at, it.find.as_ref()?)))
    {
        let mut input = Vec::new();
        find.input.put(&mut input);
        answer.unconfirmed.push(Unconfirmed {
            id: id(at),
            origin: probes[find.probe].probe.origin,
            input,
        });
    }
    explored?;
    let mut cases = cases(job, &build, &prepared, &explorer, asserter)?;
    let found = panics::worth_telling(job, api, &build, &prepared, &explorer, asserter)?;
    answer.panics.retain(|old| found.iter().all(|it| (&it.file, it.line) != (&old.file, old.line)));
    answer.panics.extend(found);
    let unstable = drop_unstable(job, &build, &prepared, &mut cases);
    let shared_sites = &sites(job, &build, |file, _| file.has_global_state);
    let builds = &PlainBuilds::new(&build)?;
    let concluded = conclude(
        &Trial { job, api, probes, cases: &cases, wanted, shared_sites },
        builds,
        &mut answer.suggestions,
    );
    let killed = BTreeSet::from_iter(
        answer.suggestions.iter().flat_map(|it| &it.kills).map(|it| it.id.clone()),
    );
    answer.unconfirmed.retain(|it| !killed.contains(&it.id));
    answer.misses.retain(|id, _| !killed.contains(id));
    let harmful = concluded?;
    answer.unconfirmed.retain(|it| (0..wanted.len()).all(|at| id(at) != it.id));
    for at in (0..wanted.len()).filter(|at| !killed.contains(&id(*at))) {
        answer
            .misses
            .insert(id(at), why_not(&explorer, at, harmful.contains(&at), unstable.contains(&at)));
    }
    Ok(())
}

/// Of the units that are `chosen` by their file and their text.
fn sites(
    job: &Job,
    build: &SearchBuild,
    is_chosen: impl Fn(&mutator::SourceFile, &str) -> bool,
) -> BTreeSet<u32> {
    let mut all = BTreeSet::new();
    for (at, file) in job.version.catalog.files.iter().enumerate() {
        let chosen = Vec::from_iter(
            file.units.iter().map(|it| is_chosen(file, &file.text[it.body.clone()])),
        );
        let own = build
            .sites_of(at)
            .enumerate()
            .filter(|(site, _)| file.unit_of_site(*site).is_some_and(|it| chosen[it]));
        all.extend(own.map(|(_, site)| site as u32));
    }
    all
}

/// Drops the assertions that may pin something of this day or this machine. Gives their mutants.
fn drop_unstable(
    job: &Job,
    build: &SearchBuild,
    prepared: &Prepared,
    cases: &mut [Case],
) -> BTreeSet<usize> {
    let (outside, mut dropped) =
        (sites(job, build, |_, text| asks_the_outside(text)), BTreeSet::new());
    for case in cases {
        let probe = &prepared.probes[case.probe].probe;
        let (test, is_outside) =
            (draft::call(probe, &case.input), !case.reached.is_disjoint(&outside));
        // A test that checks such a value shows that it is meant to stay the same.
        let is_checked = matches!(probe.origin, Origin::Slice { is_checked: true, .. });
        let is_unstable = |today: &str| {
            asks_the_outside(&test)
                || is_outside && (!is_checked || may_tell_the_outside(today, &test))
        };
        dropped.extend(
            case.checks
                .extract_if(.., |it| is_unstable(&it.assertion.today))
                .flat_map(|it| it.kills.into_keys()),
        );
    }
    dropped
}

fn why_not(explorer: &Explorer, at: usize, is_harmful: bool, is_unstable: bool) -> String {
    let (attempts, (inputs, is_reached, has_tried_to_write, gap)) =
        (&explorer.attempts[at], explorer.nearness(at));
    let tries = attempts.tries;
    match gap {
        _ if is_harmful => "a test was found, but it reads, writes, connects or starts more than the project's own".into(),
        _ if is_unstable => "an input shows it, but in a value that may depend on the clock, the environment or chance".into(),
        _ if attempts.find.is_some() => "an input shows it, but its test did not hold in plain builds".into(),
        _ if attempts.has_differed => "some inputs change a value, but only one that is private, or too large to assert".into(),
        _ if attempts.crashes > 0 => "some inputs make it hang or crash, and none gives another value".into(),
        _ if tries > 0 => format!("{tries} inputs reached it and changed nothing that shows; it may be equivalent"),
        Some(gap @ 1..) if is_reached => format!("none of {inputs} inputs tells it apart; its operands came within {gap} of each other"),
        _ if is_reached => format!("none of {inputs} inputs gives it operands that tell it apart; it may be equivalent"),
        _ if has_tried_to_write => "the calls that lead to it write, connect or start a program".into(),
        _ if inputs > 0 => format!("none of {inputs} inputs reached it"),
        _ => "no call that leads to it could be written".into(),
    }
}
