//! A build with one edit in it, tested by plain `cargo test`. That defines a verdict.

mod failures;
mod mutant;
pub(crate) mod part;
pub(crate) mod pins;
mod runner;
mod selection;
mod slot;
mod suspect;
pub(crate) mod terms;
pub(crate) mod trace;
mod unmutated;

use std::sync::OnceLock;

use model::{Stage, TestName};
use mutator::Switchboard;
use sandbox::{Capacity, Pool};

pub(crate) use self::{
    mutant::{Order, Rebuilt},
    suspect::{Suspect, Symptom},
    unmutated::Single,
};
use self::{part::Killers, runner::Tests, slot::Slot, terms::UnmutatedRun, trace::Trace};
use crate::{
    cargo::command::Cargo,
    error::Error,
    policy::stability::Health,
    withheld::{self, Withheld},
};

pub(crate) struct Rebuilder<'j> {
    cargo: Cargo<'j>,
    slots: Pool<'j, Slot<'j>, Error>,
    tests: OnceLock<Tests>,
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
        let killers = Killers::default();
        let judged = self.slots.map(&Vec::from_iter(0..mutants.len()), |slot, permit, &at| {
            let judged = mutant::judge(health, (tests, &killers), slot, permit, &mutants[at]);
            slot.choose_doctests(None, false);
            decide(at, slot.leave(mutants[at].key).and(judged)?)
        });
        judged.map(drop)
    }
}
