//! The policy against a fake runner, whose tests do as a script says.

use std::time::Duration;

use model::TestName;
use proptest::{prelude::*, test_runner::RngSeed};

use super::{
    confirm::follows_seed,
    judge::{Basis, Judgement, judge, of_passing},
    runs::{Failure, FailureKind, Run, Subject, TestId, TestRunner, Traits},
    stability::{Health, Stability},
};
use crate::error::Error;
use sandbox::Overrun;

const FAILS: Option<FailureKind> = Some(FailureKind::Failed);
const SLOW: Option<FailureKind> = Some(FailureKind::OverStepLimit);
const HANGS: Option<FailureKind> =
    Some(FailureKind::Overran(Overrun::Timeout(Duration::from_secs(4))));

/// `script` gives the result of one test in one run.
struct Fake<S> {
    script: S,
    traits: Traits,
    shares_processes: bool,
    runs: Vec<Subject>,
    runs_allowed: usize,
    /// What a test that exceeds its step limit does if it is let run on.
    if_run_on: Option<FailureKind>,
    has_step_limit: bool,
}

fn fake<S: FnMut(usize, Subject, u32) -> Option<FailureKind>>(script: S) -> Fake<S> {
    let traits = Traits { cost: Duration::from_millis(1), ..Traits::default() };
    Fake {
        script,
        traits,
        shares_processes: false,
        runs: Vec::new(),
        runs_allowed: usize::MAX,
        if_run_on: HANGS,
        has_step_limit: true,
    }
}

impl<S: FnMut(usize, Subject, u32) -> Option<FailureKind>> TestRunner for Fake<S> {
    fn run(&mut self, tests: &[TestId], subject: Subject, seed: u32) -> Result<Run, Error> {
        if self.runs.len() == self.runs_allowed {
            return Err(sandbox::Error::Interrupted.into());
        }
        self.runs.push(subject);
        let mut run = Run { elapsed: self.traits.cost, ..Run::default() };
        for &test in tests {
            let result = (self.script)(test.0, subject, seed);
            let has_run_on = result == SLOW && !self.has_step_limit;
            let Some(kind) = (if has_run_on { self.if_run_on } else { result }) else { continue };
            run.failures.push(Failure { test, kind, output: String::new() });
            if let FailureKind::Overran(Overrun::Timeout(limit)) = kind {
                return Ok(Run { is_cut_short: tests.len() > 1, elapsed: limit, ..run });
            }
        }
        Ok(run)
    }

    fn lift_step_limit(&mut self) {
        self.has_step_limit = false;
    }

    fn traits(&self, _: TestId) -> Traits {
        self.traits
    }

    fn batch_length(&self, tests: &[TestId], most: usize) -> usize {
        if self.shares_processes { most.min(tests.len()) } else { 1 }
    }
}

fn name(text: &str) -> TestName {
    TestName::program(text)
}

fn fails_if(condition: bool) -> Option<FailureKind> {
    if condition { FAILS } else { None }
}

fn recorded(count: usize) -> (Health, Vec<TestId>) {
    let health = Health::default();
    let tests = (0..count)
        .map(|at| health.add_recorded(&name(&at.to_string()), Stability::Stable))
        .collect();
    (health, tests)
}

fn killer(judgement: &Judgement) -> Option<usize> {
    match judgement {
        Judgement::Detected(failure) => Some(failure.test.0),
        _ => None,
    }
}

#[test]
fn a_test_that_fails_only_with_the_mutant_kills_it() {
    let (health, tests) = recorded(3);
    let mut runner = fake(|test, subject, _| fails_if((test, subject) == (1, Subject::Mutant)));
    assert_eq!(killer(&judge(&mut runner, &health, &tests, &tests).unwrap()), Some(1));
    assert!(runner.runs.contains(&Subject::Unmutated));
}

#[test]
fn a_test_that_has_begun_to_fail_anyway_kills_nothing_and_loses_its_kills() {
    let (health, tests) = recorded(2);
    let mut runner = fake(|test, _, _| fails_if(test == 0));
    let judgement = judge(&mut runner, &health, &tests, &tests).unwrap();
    assert_eq!(judgement, Judgement::OnlyUnstableFails(tests[0]));
    assert!(!Basis::Killer(tests[0]).holds(&health) && Basis::Killer(tests[1]).holds(&health));
    assert_eq!(health.newly_set_aside(), [name("0")]);
}

#[test]
fn a_mutant_that_only_an_unstable_test_reaches_is_no_survivor() {
    let (health, tests) = recorded(1);
    let judged = || judge(&mut fake(|_, _, _| None), &health, &tests, &tests).unwrap();
    let basis = Basis::of(&judged(), &tests, &health);
    assert_eq!(judged(), Judgement::Survived);
    health.set_aside(tests[0], Stability::Unstable);
    assert_eq!(judged(), Judgement::OnlyUnstableReaches(tests[0]));
    assert!(!basis.holds(&health));
}

#[test]
fn a_test_that_is_flaky_by_seed_leaves_survivors_in_the_score() {
    let (health, tests) = recorded(1);
    // The mutant draws once more, and so meets a bad seed where the record met a good one.
    let mut runner =
        fake(|_, subject, seed| fails_if((seed + u32::from(subject == Subject::Mutant)) % 3 == 1));
    runner.traits.is_seeded = true;
    assert_eq!(judge(&mut runner, &health, &tests, &tests).unwrap(), Judgement::Survived);
    assert_eq!(health.stability(tests[0]), Stability::SeedDependent);
}

#[test]
fn a_hang_takes_two_timeouts_and_a_plain_run_after_them() {
    let (health, tests) = recorded(1);
    (0..100).for_each(|_| health.note_unmutated_pass(tests[0]));
    let mut runner = fake(|_, subject, _| if subject == Subject::Mutant { HANGS } else { None });
    assert_eq!(killer(&judge(&mut runner, &health, &tests, &tests).unwrap()), Some(0));
    assert_eq!(runner.runs, [Subject::Mutant, Subject::Mutant, Subject::Unmutated]);
}

#[test]
fn a_stall_that_does_not_come_again_is_no_timeout() {
    let ((health, tests), mut stall) = (recorded(1), HANGS);
    let judgement = judge(&mut fake(|_, _, _| stall.take()), &health, &tests, &tests).unwrap();
    assert_eq!((judgement, health.is_stable(tests[0])), (Judgement::Survived, true));
}

#[test]
fn a_mutant_that_makes_a_stable_test_fail_often_is_killed() {
    let ((health, tests), mut count) = (recorded(1), 0);
    let mut runner = fake(|_, subject, _| {
        count += usize::from(subject == Subject::Mutant);
        fails_if(subject == Subject::Mutant && count % 2 == 1)
    });
    assert_eq!(killer(&judge(&mut runner, &health, &tests, &tests).unwrap()), Some(0));
}

#[test]
fn a_counted_overrun_of_a_read_only_test_needs_no_repeat() {
    let runs = |kind, is_read_only, is_seeded| {
        let (health, tests) = recorded(1);
        let mut runner =
            fake(|_, subject, _| if subject == Subject::Mutant { Some(kind) } else { None });
        (runner.traits.is_read_only, runner.traits.is_seeded) = (is_read_only, is_seeded);
        assert!(killer(&judge(&mut runner, &health, &tests[..1], &[]).unwrap()).is_some());
        runner.runs.len()
    };
    assert_eq!(runs(FailureKind::Loops, true, false), 1);
    assert!(runs(FailureKind::Loops, false, false) > 2 && runs(FailureKind::Loops, true, true) > 2);
}

#[test]
fn a_run_over_its_step_limit_is_let_run_on_once_no_other_test_kills() {
    let judged = |if_run_on, second: Option<FailureKind>| {
        let (health, tests) = recorded(2);
        let script =
            |test, subject, _| if subject == Subject::Mutant { [SLOW, second][test] } else { None };
        let mut runner = Fake { if_run_on, ..fake(script) };
        let judgement = judge(&mut runner, &health, &tests, &tests).unwrap();
        let kind =
            if let Judgement::Detected(failure) = judgement { Some(failure.kind) } else { None };
        (kind, runner.has_step_limit)
    };
    assert_eq!(judged(HANGS, FAILS), (FAILS, true));
    assert_eq!(judged(HANGS, None), (Some(FailureKind::RanOn(Duration::from_secs(4))), false));
    assert_eq!(judged(FAILS, None), (FAILS, false));
    assert_eq!(judged(None, SLOW), (None, false));
}

#[test]
fn a_refusal_is_neither_a_kill_nor_a_pass() {
    let judged = |second: Option<FailureKind>| {
        let (health, tests) = recorded(2);
        let results = [Some(FailureKind::Refused), second];
        let mut runner =
            fake(|test, subject, _| if subject == Subject::Mutant { results[test] } else { None });
        judge(&mut runner, &health, &tests, &tests).unwrap()
    };
    assert_eq!(judged(None), Judgement::Refused(TestId(0)));
    assert_eq!(killer(&judged(FAILS)), Some(1));
}

#[test]
fn a_verdict_on_passing_tests_has_a_basis_that_holds() {
    let (health, tests) = recorded(1);
    health.set_aside(tests[0], Stability::Unstable);
    assert!(Basis::of(&of_passing(&health, &tests), &tests, &health).holds(&health));
}

#[test]
fn a_guard_that_gives_up_on_any_run_leaves_the_verdict_to_a_rebuild() {
    for nth in 1..=2 {
        let ((health, tests), mut count) = (recorded(1), 0);
        let mut runner = fake(|_, subject, _| {
            count += 1;
            let kind = if count == nth { FailureKind::CannotVouch } else { FailureKind::Failed };
            if subject == Subject::Mutant { Some(kind) } else { None }
        });
        assert_eq!(judge(&mut runner, &health, &tests, &tests).unwrap(), Judgement::CannotVouch);
    }
}

#[test]
fn a_failure_that_depends_on_the_stack_needs_a_rebuild_only_if_no_other_test_kills() {
    for (second, expected) in [(FAILS, Some(1)), (None, None)] {
        let (health, tests) = recorded(2);
        let mut runner = fake(|test, subject, _| match (test, subject) {
            (_, Subject::Unmutated) => None,
            (0, _) => Some(FailureKind::DependsOnStack),
            _ => second,
        });
        let judgement = judge(&mut runner, &health, &tests, &tests).unwrap();
        assert_eq!(killer(&judgement), expected);
        assert_eq!(judgement == Judgement::CannotVouch, expected.is_none());
    }
}

#[test]
fn a_test_that_waits_passes_once_more_after_each_kill() {
    for (depends_on_the_moment, more) in [(false, 0), (true, 1)] {
        let (health, tests) = recorded(1);
        (0..100).for_each(|_| health.note_unmutated_pass(tests[0]));
        let mut runner = fake(|_, subject, _| fails_if(subject == Subject::Mutant));
        runner.traits.depends_on_the_moment = depends_on_the_moment;
        assert_eq!(killer(&judge(&mut runner, &health, &tests, &tests).unwrap()), Some(0));
        assert_eq!(runner.runs.len(), 2 + more);
    }
}

#[test]
fn the_passes_of_the_whole_suite_vouch_for_a_test_in_it() {
    let (health, tests) = recorded(2);
    (0..100).for_each(|_| health.note_unmutated_pass(tests[1]));
    let mut runner = fake(|_, subject, _| fails_if(subject == Subject::Mutant));
    runner.traits.part_of = Some(tests[1]);
    assert!(killer(&judge(&mut runner, &health, &tests[..1], &[]).unwrap()).is_some());
    assert_eq!(runner.runs, [Subject::Mutant; 2]);
}

#[test]
fn a_failure_that_comes_twice_in_many_runs_is_no_kill() {
    let ((health, tests), mut count) = (recorded(1), 0);
    (0..5000).for_each(|_| health.note_unmutated_pass(tests[0]));
    let mut runner = fake(|_, subject, _| {
        count += usize::from(subject == Subject::Mutant);
        fails_if(subject == Subject::Mutant && (count == 1 || count == 5))
    });
    assert_eq!(judge(&mut runner, &health, &tests, &tests).unwrap(), Judgement::Survived);
}

#[test]
fn a_seeded_test_kills_by_the_seed_that_it_was_recorded_with() {
    let (health, tests) = recorded(1);
    let mut runner = fake(|_, subject, seed| fails_if((subject, seed) == (Subject::Mutant, 0)));
    runner.traits.is_seeded = true;
    assert_eq!(killer(&judge(&mut runner, &health, &tests, &tests).unwrap()), Some(0));
}

#[test]
fn only_a_seed_that_decides_every_time_is_believed() {
    let follows = |fails: fn(u32) -> bool| follows_seed(0, 1, |seed| Ok(fails(seed))).unwrap();
    assert_eq!(
        [follows(|seed| seed == 1), follows(|_| true), follows(|_| false)],
        [true, false, false]
    );
}

#[test]
fn tests_are_listed_if_recorded_or_set_aside_and_pins_are_not_flaky() {
    let (health, tests) = recorded(2);
    health.named(&name("only named"));
    health.set_aside(health.named(&name("shaky")), Stability::Unstable);
    health.set_aside(tests[1], Stability::PinsText);
    let listed =
        Vec::from_iter(health.listed().into_iter().map(|test| (test.name.to_string(), test.flaky)));
    assert_eq!(listed, [("0".into(), false), ("1".into(), false), ("shaky".to_owned(), true)]);
    assert_eq!((health.pinning_text(), health.named(&name("1"))), (vec![name("1")], tests[1]));
    assert!(health.is_recorded(tests[0]) && !health.is_recorded(health.named(&name("shaky"))));
}

/// Of `jobs` jobs of 20 harmless mutants, with one test that fails at this rate whatever runs: the
/// mutants that stand as killed at the end, and all that were ever called so.
fn false_kills(rate: f64, unmutated_setup: Duration, jobs: usize) -> (usize, usize) {
    let (mut random, mut standing, mut ever) = (fastrand::Rng::with_seed(11), 0, 0);
    for _ in 0..jobs {
        let (health, tests) = recorded(1);
        // The record sets a test aside at its first failure.
        if random.f64() < rate {
            continue;
        }
        let mut runner = fake(|_, _, _| fails_if(random.f64() < rate));
        runner.traits.unmutated_setup = unmutated_setup;
        let judged = (0..20).map(|_| judge(&mut runner, &health, &tests, &tests).unwrap());
        let kills = judged.filter(|judgement| killer(judgement).is_some()).count();
        ever += kills;
        standing += if health.is_stable(tests[0]) { kills } else { 0 };
    }
    (standing, ever)
}

/// With `--nocapture` it prints the figures that `docs/verdicts.md` gives.
#[test]
fn a_flaky_test_fakes_at_most_one_kill_in_a_thousand() {
    const JOBS: usize = 1000;
    for rate in [0.02, 0.05, 0.1, 0.2, 0.5, 0.8] {
        for unmutated_setup in [Duration::ZERO, Duration::from_secs(1)] {
            let (standing, ever) = false_kills(rate, unmutated_setup, JOBS);
            println!(
                "rate {rate}, {unmutated_setup:?} to set a run with no mutant up: {standing} stand, of {ever}"
            );
            assert!(ever <= JOBS * 20 / 1000, "{ever} false kills at a rate of {rate}");
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Passes,
    Kills,
    HangsWithTheMutant,
    AlwaysFails,
    AlwaysHangs,
}

fn acting(kinds: &[Kind]) -> impl FnMut(usize, Subject, u32) -> Option<FailureKind> {
    |test, subject, _| match (kinds[test], subject) {
        (Kind::AlwaysFails, _) | (Kind::Kills, Subject::Mutant) => FAILS,
        (Kind::AlwaysHangs, _) | (Kind::HangsWithTheMutant, Subject::Mutant) => HANGS,
        _ => None,
    }
}

fn suites() -> impl Strategy<Value = Vec<Kind>> {
    use Kind::*;
    let others = prop::sample::select(vec![Kills, HangsWithTheMutant, AlwaysFails, AlwaysHangs]);
    prop::collection::vec(prop_oneof![6 => Just(Passes), 1 => others], 0..24)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Default::default() })]

    #[test]
    fn order_and_batches_never_change_whether_a_mutant_is_detected(kinds in suites(), shares_processes: bool, seed: u64) {
        let (health, mut tests) = recorded(kinds.len());
        fastrand::Rng::with_seed(seed).shuffle(&mut tests);
        let mut runner = Fake { shares_processes, ..fake(acting(&kinds)) };
        let judgement = judge(&mut runner, &health, &tests, &tests).unwrap();
        let detects = |kind: &Kind| matches!(kind, Kind::Kills | Kind::HangsWithTheMutant);
        prop_assert_eq!(killer(&judgement).is_some(), kinds.iter().any(detects));
        prop_assert!(killer(&judgement).is_none_or(|test| detects(&kinds[test])));
        prop_assert_eq!(judgement == Judgement::Survived, kinds.iter().all(|kind| *kind == Kind::Passes));
    }

    #[test]
    fn an_interruption_gives_no_verdict(kinds in suites(), share in 0.0..1.0f64) {
        let judged = |runs_allowed| {
            let ((health, tests), mut runner) = (recorded(kinds.len()), Fake { runs_allowed, ..fake(acting(&kinds)) });
            (judge(&mut runner, &health, &tests, &tests), runner.runs.len())
        };
        let needed = judged(usize::MAX).1;
        let cut_short = judged((needed as f64 * share) as usize).0;
        prop_assert!(needed == 0 || cut_short.is_err_and(|error| error.is_stop()));
    }
}
