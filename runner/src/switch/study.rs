//! The questions that go beyond a verdict: which tests are hollow, and who kills what.

use std::collections::{BTreeSet, HashMap};

use mutator::{Catalog, Family, Switch};
use report::Status;

use super::{
    judge::Judge,
    suite::Suite,
    worker::{Failure, Trial, Worker},
};
use crate::{Error, Event, Findings, Study, TestAudit, TestReach, workers};

/// `switched` holds the position in the job of each mutant that is in the build.
pub(super) fn answer(
    judge: &Judge,
    suite: &Suite,
    crew: &mut [Worker],
    switched: &[(usize, Switch)],
) -> Result<Findings, Error> {
    let detected = || -> Vec<(usize, Switch)> {
        let verdicts = &judge.context.outcome().verdicts;
        switched.iter().copied().filter(|(at, _)| verdicts[*at].status.is_detected()).collect()
    };
    match &judge.context.job.study {
        Study::Reach => Ok(reach(judge, suite)),
        Study::Audit(only) => audit(judge, crew, switched, only.as_deref()),
        Study::Killers => killers(judge, crew, &detected()),
        Study::OnlyKilledBy(name) => only_killed_by(judge, crew, &detected(), name),
        Study::Verdicts | Study::Viability => Ok(Findings::None),
    }
}

fn reach(judge: &Judge, suite: &Suite) -> Findings {
    let of_test = |(test, recorded): (usize, &super::record::Recorded)| TestReach {
        test,
        package: suite.programs[recorded.test.program].package.clone(),
        units: Vec::new(),
    };
    let mut tests: Vec<TestReach> = judge.bench.tests.iter().enumerate().map(of_test).collect();
    for &(site, file, unit) in &judge.coverage.entries {
        judge.coverage.reaching(site).for_each(|test| tests[test].units.push((file, unit)));
    }
    Findings::Reach(tests)
}

/// The steady, single tests that could notice a mutant.
fn witnesses(judge: &Judge, (at, switch): (usize, Switch)) -> Vec<usize> {
    let mut tests = judge.coverage.candidates(judge.context.job.mutants[at], switch);
    tests.retain(|test| {
        !judge.bench.is_unstable(*test) && !judge.bench.tests[*test].test.is_group()
    });
    tests
}

fn killers(
    judge: &Judge,
    crew: &mut [Worker],
    detected: &[(usize, Switch)],
) -> Result<Findings, Error> {
    let pairs: Vec<_> = detected
        .iter()
        .flat_map(|m| witnesses(judge, *m).into_iter().map(move |test| (*m, test)))
        .collect();
    judge.context.begin("audit", Some(pairs.len()));
    let kills = workers::map(crew, &pairs, |worker, ((_, switch), test)| {
        judge.context.session.tell(Event::Advanced(None));
        Ok(judge.bench.convict(worker, *test, *switch)?.is_some())
    })?;
    let mut killers = vec![Vec::new(); judge.context.job.mutants.len()];
    pairs
        .iter()
        .zip(kills)
        .filter(|(_, kills)| *kills)
        .for_each(|(((at, _), test), _)| killers[*at].push(*test));
    Ok(Findings::Killers(killers))
}

fn only_killed_by(
    judge: &Judge,
    crew: &mut [Worker],
    detected: &[(usize, Switch)],
    name: &str,
) -> Result<Findings, Error> {
    let test = find_test(judge, name)?;
    judge.context.begin("audit", Some(detected.len()));
    let alone = workers::map(crew, detected, |worker, &(at, switch)| {
        judge.context.session.tell(Event::Advanced(None));
        let (it, others): (Vec<_>, Vec<_>) =
            witnesses(judge, (at, switch)).into_iter().partition(|other| *other == test);
        let is_alone = !it.is_empty()
            && judge.bench.convict(worker, test, switch)?.is_some()
            && judge.first_conviction(worker, &others, switch, &mut BTreeSet::new())?.0.is_none();
        Ok(is_alone.then_some(at))
    })?;
    Ok(Findings::OnlyKilledBy { test, mutants: alone.into_iter().flatten().collect() })
}

fn find_test(judge: &Judge, name: &str) -> Result<usize, Error> {
    let names = || judge.bench.tests.iter().map(|recorded| recorded.test.name.as_str()).enumerate();
    let ends_so = |whole: &str| {
        whole
            .strip_suffix(name)
            .is_some_and(|start| start.is_empty() || start.ends_with([' ', ':']))
    };
    let mut found: Vec<_> = names().filter(|(_, whole)| ends_so(whole)).collect();
    if found.is_empty() {
        found = names().filter(|(_, whole)| whole.contains(name)).collect();
    }
    match found[..] {
        [(test, _)] => Ok(test),
        [] => Err(Error::Usage(format!("no test is named `{name}`"))),
        [(_, one), (_, other), ..] => Err(Error::Usage(format!(
            "`{name}` names {} tests, such as `{one}` and `{other}`; give more of the name",
            found.len()
        ))),
    }
}

fn audit(
    judge: &Judge,
    crew: &mut [Worker],
    switched: &[(usize, Switch)],
    only: Option<&[String]>,
) -> Result<Findings, Error> {
    let (context, recorded) = (judge.context, judge.bench.tests);
    let verdicts = context.outcome().verdicts.clone();
    let (mut reached, mut suspects) = (vec![0; recorded.len()], vec![Vec::new(); recorded.len()]);
    for &(at, switch) in switched {
        judge.coverage.reaching(switch.reach).for_each(|test| reached[test] += 1);
        if verdicts[at].status.is_detected() {
            witnesses(judge, (at, switch))
                .into_iter()
                .for_each(|test| suspects[test].push((at, switch)));
        }
    }
    let is_asked_for = |name: &str| only.is_none_or(|only| only.iter().any(|other| other == name));
    let is_single =
        |test: &usize| !recorded[*test].test.is_group() && !judge.bench.is_unstable(*test);
    let tests: Vec<usize> = (0..recorded.len())
        .filter(|t| reached[*t] > 0 && is_single(t) && is_asked_for(&recorded[*t].test.name))
        .collect();
    let mut failures: HashMap<&String, Vec<&String>> = HashMap::new();
    for (killer, output) in
        verdicts.iter().filter_map(|v| v.killed_by.as_ref().zip(v.output.as_ref()))
    {
        failures.entry(killer).or_default().push(output);
    }
    context.begin("audit", Some(tests.len()));
    let hollow = workers::map(crew, &tests, |worker, &test| {
        context.session.tell(Event::Advanced(None));
        let mut its_failures = failures.get(&recorded[test].test.name).into_iter().flatten();
        if its_failures.any(|output| has_own_panic(context.job.catalog, output)) {
            return Ok(None);
        }
        // A lost body is the likeliest to fail a check, and a hang is the dearest to try.
        let mut suspects = suspects[test].clone();
        suspects.sort_by_key(|(at, _)| {
            (verdicts[*at].status == Status::Timeout, context.mutant(*at).1.family != Family::Body)
        });
        let mut crashes = 0;
        for (_, switch) in suspects {
            let first = judge.bench.run(worker, test, Some(switch))?;
            let is_own = is_own_check(context.job.catalog, &first);
            crashes += usize::from(first.failure.is_some() && !is_own);
            if is_own && judge.bench.confirm(worker, test, switch, first)?.is_some() {
                return Ok(None);
            }
        }
        Ok(Some(TestAudit { test, mutants: reached[test], crashes })
            .filter(|_| !judge.bench.is_unstable(test)))
    })?;
    Ok(Findings::Audit(hollow.into_iter().flatten().collect()))
}

/// A failure with no panic is a returned `Err`, or a panic that should have come.
fn is_own_check(catalog: &Catalog, trial: &Trial) -> bool {
    let output = &trial.output;
    trial.failure == Some(Failure::Failed)
        && (!output.contains("panicked at")
            || output.contains("panic did not contain expected")
            || has_own_panic(catalog, output))
}

/// Whether anything panicked outside the code under test and the standard library.
fn has_own_panic(catalog: &Catalog, output: &str) -> bool {
    output.split("panicked at ").skip(1).any(|panic| {
        let (place, message) = panic.split_once(":\n").unwrap_or((panic, ""));
        let mut parts = place.rsplitn(3, ':').skip(1);
        let (line, path) =
            (parts.next().and_then(|line| line.parse().ok()), parts.next().unwrap_or_default());
        let Some((file, line)) = catalog.file(path).zip(line) else {
            return !path.starts_with("/rustc/") && !path.starts_with("library/");
        };
        let holds_line = |unit: &mutator::Unit| {
            (file.line_of(unit.body.start)..=file.line_of(unit.body.end)).contains(&line)
        };
        // A doctest's lines are not always the file's, and can seem to lie in a function.
        let text = file.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let is_misplaced = message.starts_with("assertion") && !text.contains("assert");
        is_misplaced || !file.units.iter().any(|unit| unit.entry.is_some() && holds_line(unit))
    })
}
