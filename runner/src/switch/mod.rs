//! The switch engine: one build with every mutant in it, one record of what each test reaches,
//! and for each mutant only the tests that could notice. What it cannot vouch for is rebuilt.

mod bench;
mod build;
mod converge;
mod coverage;
mod doctests;
mod judge;
mod reason;
mod record;
mod study;
mod suite;
mod worker;

use mutator::{Form, Switch};
use report::{Cause, Engine, Status, Test, Verdict};

use self::{
    bench::Bench, build::Build, coverage::Coverage, judge::Judge, record::Record, suite::Kind,
    worker::Worker,
};
use crate::{
    Error, Study,
    cache::journal::Journal,
    context::{Context, verdict},
    rebuild::{self, Precedent, Rebuilder},
    workers,
};

pub(crate) fn judge_all(context: &Context) -> Result<(), Error> {
    let mut rebuilder = Rebuilder::new(context);
    // Rustdoc compiles one program faster than many, but a few doctests need their own.
    for merges_doctests in [context.job.toolchain.can_merge_doctests(), false] {
        context.begin("build", None);
        let Some(build) = build::build(context, merges_doctests)? else {
            return if context.job.study == Study::Verdicts {
                rebuild::judge_all(context)
            } else {
                Err(rebuilder.why_no_build())
            };
        };
        let (suite, sites) = (&build.suite, build.first_sites[build.first_sites.len() - 1]);
        let crew = (0..context.job.settings.jobs).map(|_| Worker::new(context, suite, sites));
        let mut crew = crew.collect::<Result<Vec<_>, _>>()?;
        let record = record::record(context, &build.tree, suite, sites, &mut crew)?;
        let is_doctest =
            |test: &&suite::Test| matches!(suite.programs[test.program].kind, Kind::Doctest { .. });
        let has_failing_doctest =
            suite.tests.iter().filter(is_doctest).any(|t| record.failing.contains(&t.name));
        if merges_doctests && (has_failing_doctest || !suite.broken.is_empty()) {
            continue;
        }
        return judge_recorded(context, &build, record, &mut crew, &mut rebuilder);
    }
    Ok(())
}

fn judge_recorded(
    context: &Context,
    build: &Build,
    record: Record,
    crew: &mut [Worker],
    rebuilder: &mut Rebuilder,
) -> Result<(), Error> {
    let Record { tests, failing, tidy } = record;
    let bench = Bench::new(context, &build.tree, &tests, tidy);
    list_tests(context, &bench);
    let needs_plain_tree = !failing.is_empty() && !context.job.tolerates_failures;
    if needs_plain_tree {
        rebuilder.prove_unmutated()?;
        context.note(plain_tree_note(&failing));
    }

    let switched = sort_out(context, build);
    let coverage = Coverage::new(context, build, &tests);
    let journal = Journal::open(context, Engine::Switch)?;
    let judge =
        Judge { context, tree: &build.tree, bench: &bench, coverage: &coverage, journal: &journal };
    let held = judge_switched(&judge, crew, &switched, needs_plain_tree)?;

    rebuilder.rely_on(precedent(build, &bench));
    rebuilder.judge(&context.pending())?;
    // Where both engines agree, the switch engine has the better reason.
    for (at, verdict) in held.into_iter().filter(|(_, held)| held.status == Status::Survived) {
        if context.outcome().verdicts[at].status == Status::Survived {
            context.decide(at, verdict);
        }
    }
    let findings = study::answer(&judge, &build.suite, crew, &switched)?;
    context.outcome().findings = findings;
    Ok(())
}

/// With `holds_survivors`, those stay pending for the tests that cannot run here, and are returned.
fn judge_switched(
    judge: &Judge,
    crew: &mut [Worker],
    switched: &[(usize, Switch)],
    holds_survivors: bool,
) -> Result<Vec<(usize, Verdict)>, Error> {
    let (context, bench) = (judge.context, judge.bench);
    let (mut held, mut waiting) = (Vec::new(), switched.to_vec());
    while !waiting.is_empty() {
        context.begin("judge", Some(waiting.len()));
        let trusted: Vec<usize> =
            (0..bench.tests.len()).filter(|at| !bench.is_unstable(*at)).collect();
        let judged = workers::map(crew, &waiting, |worker, &(at, switch)| {
            let verdict =
                judge.verdict(worker, context.job.mutants[at], switch)?.unwrap_or_default();
            let is_held = holds_survivors && verdict.status.is_survivor();
            context.advance(at, if is_held { Verdict::default() } else { verdict.clone() });
            Ok(is_held.then_some((at, verdict)))
        });
        let vouched = judged.and_then(|judged| {
            held.extend(judged.into_iter().flatten());
            workers::map(crew, &trusted, |worker, test| bench.vouch_for(worker, *test))
        });

        // A test that has since proved unstable loses its kills, also if the run is ending.
        list_tests(context, bench);
        let fallen = trusted.into_iter().filter(|at| bench.is_unstable(*at));
        let fallen: Vec<&String> = fallen.map(|at| &bench.tests[at].test.name).collect();
        let is_retracted = |at: usize| {
            context.outcome().verdicts[at].killed_by.iter().any(|name| fallen.contains(&name))
        };
        waiting = switched.iter().copied().filter(|(at, _)| is_retracted(*at)).collect();
        waiting.iter().for_each(|(at, _)| context.decide(*at, Verdict::default()));
        vouched?;
    }
    Ok(held)
}

fn list_tests(context: &Context, bench: &Bench) {
    let test =
        |at: usize| Test { name: bench.tests[at].test.name.clone(), flaky: bench.is_unstable(at) };
    let mut outcome = context.outcome();
    // A plain run may have added a flaky test that cannot run here.
    let kept = outcome.tests.len().min(bench.tests.len());
    outcome.tests.splice(..kept, (0..bench.tests.len()).map(test));
}

fn plain_tree_note(failing: &[String]) -> String {
    let who = match failing {
        [only] => format!("`{only}` passes"),
        _ => format!("`{}` and {} more pass", failing[0], failing.len() - 1),
    };
    format!(
        "{who} only in a plain build, so each survivor was rebuilt. That is slow: \
         leave it out with `-- --skip NAME` if it judges no code."
    )
}

fn precedent(build: &Build, bench: &Bench) -> Precedent {
    let (tests, kinds) = (bench.tests, || build.suite.programs.iter().map(|program| program.kind));
    // A harness of the user's own would be handed a name that it does not expect.
    let takes_names = kinds().all(|kind| kind != Kind::Custom);
    let is_steady = |at: &usize| !bench.is_unstable(*at) && tests[*at].test.filters.len() == 1;
    let steady = (0..tests.len()).filter(|at| takes_names && is_steady(at));
    Precedent {
        steady_tests: steady.map(|at| tests[at].test.name.clone()).collect(),
        is_sealed: (0..tests.len()).all(|at| bench.is_sealed(at) || tests[at].test.is_group()),
        build_time: build.elapsed,
        test_time: tests.iter().map(|test| test.elapsed).sum(),
        doctests: kinds().filter(|kind| matches!(kind, Kind::Doctest { .. })).count(),
        peak_memory: tests.iter().map(|test| test.peak_memory).max().unwrap_or(0),
    }
}

/// Decides what the build alone has decided. Gives the mutants that can be switched on.
fn sort_out(context: &Context, build: &Build) -> Vec<(usize, Switch)> {
    let mut switched = Vec::new();
    for at in context.pending() {
        let (key, (file, mutant)) = (context.job.mutants[at], context.mutant(at));
        let board = &build.boards[key.file];
        let absent = build.presence.verdict_if_absent((file, mutant), Engine::Switch);
        if let Some(verdict) = absent.filter(|_| board.is_marked(mutant.unit)) {
            context.decide(at, verdict);
        } else if let Form::Unviable(complaint) = board.form(key.index) {
            context.decide(at, verdict(Status::Unviable, Engine::Switch, complaint));
        } else if *board.form(key.index) == Form::SameValue {
            let reason = "the constant has the same value with the edit, on this target";
            let survived = verdict(Status::Survived, Engine::Switch, reason);
            context.decide(at, Verdict { cause: Some(Cause::SameValue), ..survived });
        } else {
            switched.extend(board.switch(key.index).map(|switch| (at, switch)));
        }
    }
    switched
}
