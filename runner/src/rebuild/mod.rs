//! A build with one edit in it, tested by plain `cargo test`. That defines a verdict.

mod failures;
pub(crate) mod pins;
mod runner;
mod selection;
mod slot;
mod suspect;
pub(crate) mod terms;
pub(crate) mod trace;
mod unmutated;

use std::{collections::BTreeSet, sync::OnceLock};

use model::{Cause, Engine, Stage, Status, TestName, TestPart, Verdict};
use mutator::{MutantKey, Switchboard};
use sandbox::{Capacity, Permit, Pool};

use self::{
    runner::{RebuildRunner, Tests},
    slot::{Compiled, Slot},
    terms::UnmutatedRun,
    trace::Trace,
};
pub(crate) use self::{
    suspect::{Suspect, Symptom},
    unmutated::Single,
};
use crate::{
    cargo::command::Cargo,
    error::Error,
    policy::{
        judge::{Basis, Judgement, judge},
        runs::Failure,
        stability::Health,
    },
    withheld::{self, Withheld},
    wording::{self, verdict},
};

pub(crate) struct Rebuilder<'j> {
    cargo: Cargo<'j>,
    slots: Pool<'j, Slot<'j>, Error>,
    tests: OnceLock<Tests>,
}

/// One mutant to rebuild, and the short cuts that are known to be safe for it.
pub(crate) struct Order<'o> {
    pub key: MutantKey,
    pub suspect: Option<&'o Suspect>,
    /// If there are any, it survives unless one of them fails.
    pub only_doctests: Vec<&'o TestName>,
    /// The doctests are known to pass in one program, which rustdoc builds far sooner than many.
    pub merges_doctests: bool,
    /// The only packages whose doctests could notice it.
    pub documented: Option<BTreeSet<String>>,
}

impl Order<'_> {
    pub fn plain(key: MutantKey) -> Self {
        Order {
            key,
            suspect: None,
            only_doctests: Vec::new(),
            merges_doctests: false,
            documented: None,
        }
    }
}

pub(crate) struct Rebuilt {
    pub verdict: Verdict,
    pub basis: Basis,
    /// Its killer also fails with no other test beside it.
    pub is_alone: bool,
    /// Its [`Suspect`] has shown the same symptom here.
    pub is_as_suspected: bool,
}

impl From<Verdict> for Rebuilt {
    fn from(verdict: Verdict) -> Rebuilt {
        Rebuilt { verdict, basis: Basis::None, is_alone: false, is_as_suspected: false }
    }
}

impl<'j> Rebuilder<'j> {
    pub fn new(cargo: &Cargo<'j>) -> Result<Rebuilder<'j>, Error> {
        // Each worker costs a build of the workspace, so there are no spare ones.
        let capacity = cargo.job.capacity()?;
        let (capacity, for_slots) =
            (Capacity { workers: capacity.processors, ..capacity }, cargo.clone());
        let slots = Pool::new(capacity, move |number| Slot::new(for_slots.clone(), number));
        Ok(Rebuilder { cargo: cargo.clone(), slots, tests: OnceLock::new() })
    }

    /// Fails unless the project builds and its tests pass. Those that only sometimes do are set aside.
    pub fn prove(&self, health: &Health, withheld: &[Withheld]) -> Result<UnmutatedRun, Error> {
        self.cargo.job.session.begin(Stage::PlainBuild, None);
        self.slots
            .once(|slot, permit| unmutated::prove(&self.cargo, health, withheld, slot, permit))
    }

    /// Sets the terms for the runs with a mutant.
    pub fn rely_on(&self, run: UnmutatedRun, health: &Health) {
        if !run.refused.is_empty() {
            let job = self.cargo.job;
            job.session.warn_once(withheld::warning(&[run.as_withheld()], &job.settings.services));
        }
        self.tests.get_or_init(|| Tests::new(run, health));
    }

    pub fn prove_once(&self, health: &Health, withheld: &[Withheld]) -> Result<(), Error> {
        if self.tests.get().is_none() {
            self.rely_on(self.prove(health, withheld)?, health);
        }
        Ok(())
    }

    /// Whether these tests pass in a plain build, each on its own.
    pub fn pass_alone(&self, tests: &[Single]) -> Result<bool, Error> {
        self.cargo.job.session.begin(Stage::PlainBuild, None);
        self.slots.once(|slot, permit| unmutated::pass_alone(slot, permit, tests))
    }

    /// What `tests` reach in a plain build. `None` if that cannot be told.
    pub fn trace(
        &self,
        tests: &[&TestName],
        boards: &[Switchboard],
    ) -> Result<Option<Trace>, Error> {
        let (Some(Tests { unmutated, .. }), false) = (self.tests.get(), tests.is_empty()) else {
            return Ok(None);
        };
        self.cargo.job.session.begin(Stage::PlainBuild, None);
        self.slots.once(|slot, permit| {
            Trace::of(self.cargo.job, slot, permit, unmutated, (tests, boards))
        })
    }

    /// `decide` gets each mutant's position in `mutants`, with its verdict.
    pub fn judge(
        &self,
        (health, withheld): (&Health, &[Withheld]),
        mutants: &[Order],
        decide: &(dyn Fn(usize, Rebuilt) -> Result<(), Error> + Sync),
    ) -> Result<(), Error> {
        if !mutants.is_empty() {
            self.prove_once(health, withheld)?;
        }
        let (Some(tests), false) = (self.tests.get(), mutants.is_empty()) else { return Ok(()) };
        self.cargo.job.session.begin(Stage::Rebuild, Some(mutants.len()));
        let judged = self.slots.map(&Vec::from_iter(0..mutants.len()), |slot, permit, &at| {
            let judged = judge_one(health, tests, slot, permit, &mutants[at]);
            slot.choose_doctests(None, false);
            decide(at, slot.leave(mutants[at].key).and(judged)?)
        });
        judged.map(drop)
    }
}

fn judge_one(
    health: &Health,
    tests: &Tests,
    slot: &mut Slot,
    permit: &Permit,
    order: &Order,
) -> Result<Rebuilt, Error> {
    let key = order.key;
    slot.prepare(&tests.unmutated, permit)?;
    // Rustdoc compiles all the doctests that it merges, however few are to run.
    slot.choose_doctests(order.documented.as_ref(), false);
    if !order.only_doctests.is_empty()
        && let Compiled::Yes(built) = slot.build_mutant(key, Some("--doc"), permit)?
        && RebuildRunner::new(health, tests, slot, permit, key, &built)
            .doctests_pass(&order.only_doctests)?
    {
        return Ok(survived().into());
    } else if let Some(suspect) = order.suspect
        && let Compiled::Yes(built) = slot.build_mutant(key, Some(&suspect.selection), permit)?
        && let Some(Failure { test, kind, output }) =
            RebuildRunner::new(health, tests, slot, permit, key, &built).failure_of(suspect)?
    {
        let verdict = wording::detected(Engine::Rebuild, health.name(test), kind, &output);
        return Ok(Rebuilt { basis: Basis::Killer(test), is_as_suspected: true, ..verdict.into() });
    }
    slot.choose_doctests(order.documented.as_ref(), order.merges_doctests);
    let built = match slot.build_mutant(key, None, permit)? {
        Compiled::Yes(built) => built,
        Compiled::No(verdict) => return Ok(verdict.into()),
    };
    let mut runner = RebuildRunner::new(health, tests, slot, permit, key, &built);
    let judgement = judge_by_all(&mut runner, health, tests)?;
    let basis = Basis::of(&judgement, &[], health);
    let verdict = match judgement {
        Judgement::Detected(failure) => wording::detected(
            Engine::Rebuild,
            health.name(failure.test),
            failure.kind,
            &failure.output,
        ),
        Judgement::Refused(test) => withheld::refused(&health.name(test), &runner.refused),
        Judgement::OnlyUnstableFails(test) | Judgement::OnlyUnstableReaches(test) => {
            wording::only_unstable_fails(Engine::Rebuild, &health.name(test))
        }
        Judgement::Survived | Judgement::CannotVouch if !tests.unmutated.refused.is_empty() => {
            tests.unmutated.as_withheld().verdict()
        }
        Judgement::Survived | Judgement::CannotVouch => survived(),
    };
    let is_alone = matches!(basis, Basis::Killer(test) if runner.failed_alone.contains(&test));
    Ok(Rebuilt { basis, is_alone, ..verdict.into() })
}

/// A mutant can fail another test in each run, so that none is to blame. They are then judged as one.
fn judge_by_all(
    runner: &mut RebuildRunner,
    health: &Health,
    tests: &Tests,
) -> Result<Judgement, Error> {
    let judgement = judge(runner, health, &[tests.all], &[])?;
    let (Judgement::Survived, Some(test)) = (&judgement, runner.failing_in_turn()) else {
        return Ok(judgement);
    };
    let together = health.named(&TestName { part: TestPart::Together, ..health.name(test) });
    Ok(match judge(runner, health, &[together], &[])? {
        Judgement::Survived => Judgement::OnlyUnstableFails(test),
        judgement => judgement,
    })
}

fn survived() -> Verdict {
    let verdict = verdict(Status::Survived, Engine::Rebuild, "every test passes with the edit");
    Verdict { cause: Some(Cause::Unmeasured), ..verdict }
}
