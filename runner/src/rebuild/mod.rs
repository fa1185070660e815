//! The rebuild engine, which defines a verdict: make the edit, and ask `cargo test`.

mod court;
mod slot;

use std::{
    collections::{BTreeSet, HashSet},
    sync::RwLock,
    time::Duration,
};

use mutator::Switchboard;
use report::{Engine, Status, Test, Verdict};

use self::{
    court::{Court, Doubt, Terms},
    slot::{Slot, Tests},
};
use crate::{
    Error, Event,
    cache::journal::{Entry, Journal},
    cargo::{self, Built, Presence},
    context::{Context, excerpt},
    error::check_disk,
    os::Limits,
    shim::Orders,
    workers,
};

/// How often failing tests are run before they count as always failing.
const TRIES: usize = 3;
/// A suite that is quicker than this is run several times, to find its flaky tests.
const QUICK: Duration = Duration::from_secs(5);

pub(crate) struct Rebuilder<'a> {
    context: &'a Context<'a>,
    slots: Vec<Slot<'a>>,
    terms: Option<Terms>,
}

/// What the switch engine has seen of the unmutated project, which spares a plain run of it.
#[derive(Default)]
pub(crate) struct Precedent {
    pub steady_tests: HashSet<String>,
    /// No test writes a file, opens a socket or starts a program.
    pub is_sealed: bool,
    pub build_time: Duration,
    pub test_time: Duration,
    /// Their compilation is not in `test_time`.
    pub doctests: usize,
    pub peak_memory: u64,
}

/// Judges every mutant that is still pending.
pub(crate) fn judge_all(context: &Context) -> Result<(), Error> {
    survey(context)?;
    let mut rebuilder = Rebuilder::new(context);
    rebuilder.prove_unmutated()?;
    rebuilder.judge(&context.pending())
}

/// A build that changes no meaning, and shows which code this configuration compiles.
fn survey(context: &Context) -> Result<(), Error> {
    context.begin("build", None);
    let catalog = context.job.catalog;
    let mut tree = context.tree("survey");
    tree.sync(catalog, |file| Switchboard::survey(&catalog.files[file]).render())?;
    tree.seed_from_siblings(context);
    let mut cargo = cargo::test_command(context, &tree, &Orders::new(context));
    cargo.arg("--no-run");
    let built = cargo::build(context, cargo, Limits::default(), &[])?;
    if built.compiled {
        tree.offer_as_seed(context)?;
        let presence = Presence::of(context, &tree, built.dep_infos(&tree));
        for at in context.pending() {
            if let Some(verdict) = presence.verdict_if_absent(context.mutant(at), Engine::Rebuild) {
                context.decide(at, verdict);
            }
        }
    }
    Ok(())
}

impl<'a> Rebuilder<'a> {
    pub fn new(context: &'a Context) -> Rebuilder<'a> {
        Rebuilder { context, slots: Vec::new(), terms: None }
    }

    fn build_unmutated(&mut self) -> Result<Built, Error> {
        self.context.begin("plain build", None);
        self.add_slots(1)?;
        let built = self.slots[0].build(Limits::default())?;
        if built.compiled {
            self.slots[0].tree.offer_as_seed(self.context)?;
            return Ok(built);
        }
        let complaint = self.slots[0].tree.as_the_user_sees(&built.complaint());
        let has_not_begun = built.artifacts.is_empty() && built.errors.is_empty();
        if has_not_begun && ["feature", "profile `"].iter().any(|word| complaint.contains(word)) {
            return Err(Error::Usage(complaint.trim_start_matches("error: ").into()));
        }
        Err(Error::DoesNotBuild(complaint))
    }

    /// For a study that only the switch engine can make, when its build has failed.
    pub fn why_no_build(&mut self) -> Error {
        let note = self.context.outcome().notes.pop().unwrap_or_default();
        self.build_unmutated().err().unwrap_or(Error::Internal(note))
    }

    /// Fails unless the project builds and its tests pass. Those that only sometimes do are noted.
    pub fn prove_unmutated(&mut self) -> Result<(), Error> {
        let (context, built) = (self.context, self.build_unmutated()?);
        let run = || self.slots[0].test(&built, Limits::default(), Tests::ToTheEnd);
        let mut runs = vec![run()?];
        // The switch engine has already looked for flaky tests, if it has listed any.
        let is_first_look = context.outcome().tests.is_empty() && runs[0].finished.elapsed < QUICK;
        if is_first_look || !runs[0].failed.is_empty() {
            runs.extend((1..TRIES).map(|_| run()).collect::<Result<Vec<_>, _>>()?);
        }
        let failed: BTreeSet<&String> = runs.iter().flat_map(|run| &run.failed).collect();
        let always_fails = |name: &&String| runs.iter().all(|run| run.failed.contains(name));
        let names: Vec<String> = failed.iter().copied().filter(always_fails).cloned().collect();
        let usual = &runs[0].finished;
        if !names.is_empty() && !context.job.tolerates_failures {
            check_disk(&usual.output)?;
            return Err(Error::TestsFail { names, output: why_tests_failed(&usual.output) });
        }
        failed.into_iter().for_each(|name| set_aside(context, name));
        self.rely_on(Precedent {
            build_time: built.finished.elapsed,
            test_time: usual.elapsed,
            peak_memory: usual.peak_memory,
            ..Precedent::default()
        });
        Ok(())
    }

    /// The first precedent stands.
    pub fn rely_on(&mut self, precedent: Precedent) {
        let Precedent { steady_tests, is_sealed, build_time, test_time, doctests, peak_memory } =
            precedent;
        let doctest_time = (Duration::from_millis(300) + build_time / 20) * doctests as u32;
        let clock = Duration::from_secs(3) + 4 * (test_time + doctest_time);
        let clock = self.context.job.settings.timeout.map_or(clock, |given| given + doctest_time);
        self.terms.get_or_insert(Terms {
            test: Limits::for_test(clock, peak_memory),
            steady_tests,
            keep_to_themselves: if is_sealed { true.into() } else { Default::default() },
        });
    }

    fn add_slots(&mut self, wanted: usize) -> Result<(), Error> {
        while self.slots.len() < wanted.min(self.context.job.settings.jobs) {
            self.slots.push(Slot::new(self.context, self.slots.len())?);
        }
        Ok(())
    }

    /// Comes after [`Self::prove_unmutated`] or [`Self::rely_on`].
    pub fn judge(&mut self, mutants: &[usize]) -> Result<(), Error> {
        let context = self.context;
        let Some(terms) = self.terms.take().filter(|_| !mutants.is_empty()) else { return Ok(()) };
        let journal = Journal::open(context, Engine::Rebuild)?;
        for &at in mutants {
            let earlier = journal.earlier(&context.mutant(at).1.id);
            context.decide(at, earlier.and_then(|entry| entry.verdict.clone()).unwrap_or_default());
        }
        // A test that proves unstable loses its kills, and they go round again.
        loop {
            let flaky = context.outcome().tests.clone().into_iter().filter(|test| test.flaky);
            let unstable: BTreeSet<String> = flaky.map(|test| test.name).collect();
            let is_open = |at: &usize| {
                let Verdict { status, killed_by, .. } = &context.outcome().verdicts[*at];
                *status == Status::Pending || killed_by.iter().any(|name| unstable.contains(name))
            };
            let waiting: Vec<usize> = mutants.iter().copied().filter(is_open).collect();
            if waiting.is_empty() {
                return Ok(());
            }
            waiting.iter().for_each(|at| context.decide(*at, Verdict::default()));
            context.begin("rebuild", Some(waiting.len()));
            self.add_slots(waiting.len())?;
            let court = Court { context, terms: &terms, stage: RwLock::new(()), unstable };
            let doubts = workers::map(&mut self.slots, &waiting, |slot, &at| {
                let (id, (verdict, doubt)) =
                    (context.mutant(at).1.id.clone(), court.judge(slot, at)?);
                journal.add(&Entry { id, verdict: Some(verdict.clone()), ..Entry::default() })?;
                context.advance(at, verdict);
                Ok(doubt)
            })?;
            if doubts.contains(&Doubt::UntilControlled) {
                court.control(&self.slots[0])?;
            }
        }
    }

    /// Gives a verdict only to the mutants that do not compile. With none, it builds the project.
    pub fn check_viability(&mut self, mutants: &[usize]) -> Result<(), Error> {
        let context = self.context;
        if mutants.is_empty() {
            return self.build_unmutated().map(drop);
        }
        context.begin("rebuild", Some(mutants.len()));
        self.add_slots(mutants.len())?;
        let check = |slot: &mut Slot, &at: &usize| {
            let built = slot.with_edit(at, |_, built| Ok(built))?;
            context.session.tell(Event::Advanced(None));
            if built.blames_the_code() {
                context.decide(at, slot.unviable(&built));
            }
            Ok(())
        };
        workers::map(&mut self.slots, mutants, check).map(drop)
    }
}

fn set_aside(context: &Context, name: &str) {
    let tests = &mut context.outcome().tests;
    match tests.iter_mut().find(|test| test.name == name) {
        Some(test) => test.flaky = true,
        None => tests.push(Test { name: name.to_owned(), flaky: true }),
    }
}

/// The first failing test's own words, or else the end of all that was printed.
fn why_tests_failed(output: &str) -> String {
    let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(1500))..];
    excerpt(output).filter(|_| output.contains("\n---- ")).unwrap_or_else(|| tail.trim().to_owned())
}
