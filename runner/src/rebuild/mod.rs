//! The rebuild engine, which defines a verdict: make the edit, and ask `cargo test`.

mod slot;

use std::{
    collections::BTreeSet,
    sync::{Mutex, RwLock},
    time::Duration,
};

use mutator::Switchboard;
use report::{Cause, Engine, Status, Test, Verdict};

use self::slot::{Slot, TestRun};
use crate::{
    Error, Event,
    cache::journal::{Entry, Journal},
    cargo::{self, Built, Presence},
    context::{Context, excerpt, locked, verdict},
    error::check_disk,
    os::{End, Limits},
    shim::Orders,
    switch::past_limit,
    workers,
};

/// How often failing tests are run before they count as always failing.
const TRIES: usize = 3;

pub(crate) struct Rebuilder<'a> {
    context: &'a Context<'a>,
    slots: Vec<Slot<'a>>,
    /// Known once the unmutated tree has passed.
    limits: Option<(Limits, Limits)>,
}

/// What the workers share while they judge.
struct Court<'a> {
    context: &'a Context<'a>,
    build_limits: Limits,
    test_limits: Limits,
    /// Tests run under a read lock, and under the write lock to be the only ones running.
    stage: RwLock<()>,
    unstable: Mutex<BTreeSet<String>>,
}

/// Judges every mutant that is still pending.
pub(crate) fn judge_all(context: &Context) -> Result<(), Error> {
    let mut rebuilder = Rebuilder::new(context);
    // A build that changes no meaning, and shows which code this configuration compiles.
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
            let (file, mutant) = context.mutant(at);
            if !presence.has(file, mutant) {
                context.decide(at, not_compiled(Engine::Rebuild));
            }
        }
    }
    rebuilder.prove_unmutated()?;
    rebuilder.judge(&context.pending())
}

pub(crate) fn not_compiled(engine: Engine) -> Verdict {
    verdict(Status::NotCompiled, engine, "this build's `cfg` leaves the code out")
}

impl<'a> Rebuilder<'a> {
    pub fn new(context: &'a Context) -> Rebuilder<'a> {
        Rebuilder { context, slots: Vec::new(), limits: None }
    }

    fn build_unmutated(&mut self) -> Result<Built, Error> {
        self.context.begin("plain build", None);
        self.add_slots(1)?;
        let built = self.slots[0].build(Limits::default())?;
        if !built.compiled {
            let complaint = self.slots[0].tree.as_the_user_sees(&built.complaint());
            let is_misuse = built.artifacts.is_empty()
                && ["feature", "profile `"].iter().any(|w| complaint.contains(w))
                && built.errors.is_empty();
            return Err(if is_misuse {
                Error::Usage(complaint.trim_start_matches("error: ").into())
            } else {
                Error::DoesNotBuild(complaint)
            });
        }
        self.slots[0].tree.offer_as_seed(self.context)?;
        Ok(built)
    }

    /// For a study that only the switch engine can make, when its build has failed.
    pub fn why_no_build(&mut self) -> Error {
        let note = self.context.outcome().notes.pop().unwrap_or_default();
        self.build_unmutated().err().unwrap_or(Error::Internal(note))
    }

    /// Fails unless the project builds and its tests pass. Those that only sometimes do are noted.
    pub fn prove_unmutated(&mut self) -> Result<(), Error> {
        if self.limits.is_some() {
            return Ok(());
        }
        let (context, built) = (self.context, self.build_unmutated()?);
        let mut runs = vec![self.slots[0].test(&built, Limits::default(), true)?];
        let has_failures = !runs[0].failed.is_empty();
        // The switch engine has already looked for flaky tests, if it has listed any.
        let is_first_look =
            context.outcome().tests.is_empty() && runs[0].finished.elapsed < Duration::from_secs(5);
        for _ in (1..TRIES).filter(|_| has_failures || is_first_look) {
            runs.push(self.slots[0].test(&built, Limits::default(), true)?);
        }
        let failed: BTreeSet<&String> = runs.iter().flat_map(|run| &run.failed).collect();
        let is_steady = |name: &&String| runs.iter().all(|run| run.failed.contains(name));
        let names: Vec<String> = failed.iter().copied().filter(is_steady).cloned().collect();
        if !names.is_empty() && !context.job.tolerates_failures {
            let output = &runs[0].finished.output;
            check_disk(output)?;
            let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(1500))..];
            let output = if output.contains("\n---- ") {
                excerpt(output).unwrap_or_default()
            } else {
                tail.trim().to_owned()
            };
            return Err(Error::TestsFail { names, output });
        }
        failed.into_iter().for_each(|name| set_aside(context, name));

        let usual = &runs[0].finished;
        let clock =
            context.job.settings.timeout.unwrap_or(Duration::from_secs(3) + 4 * usual.elapsed);
        let build = Limits {
            clock: Some(Duration::from_secs(20) + 10 * built.finished.elapsed),
            memory: None,
        };
        self.limits = Some((
            build,
            Limits { clock: Some(clock), memory: Some((1 << 30) + 4 * usual.peak_memory) },
        ));
        Ok(())
    }

    fn add_slots(&mut self, wanted: usize) -> Result<(), Error> {
        while self.slots.len() < wanted.min(self.context.job.settings.jobs) {
            self.slots.push(Slot::new(self.context, self.slots.len())?);
        }
        Ok(())
    }

    pub fn judge(&mut self, mutants: &[usize]) -> Result<(), Error> {
        let context = self.context;
        if mutants.is_empty() {
            return Ok(());
        }
        let journal = Journal::open(context, Engine::Rebuild)?;
        for &at in mutants {
            if let Some(verdict) =
                journal.earlier(&context.mutant(at).1.id).and_then(|entry| entry.verdict.clone())
            {
                context.decide(at, verdict);
            }
        }
        loop {
            let unstable: BTreeSet<String> = context
                .outcome()
                .tests
                .iter()
                .filter(|t| t.flaky)
                .map(|t| t.name.clone())
                .collect();
            let is_open = |at: &usize| {
                let verdict = &context.outcome().verdicts[*at];
                verdict.status == Status::Pending
                    || verdict.killed_by.as_ref().is_some_and(|name| unstable.contains(name))
            };
            let waiting: Vec<usize> = mutants.iter().copied().filter(is_open).collect();
            let Some((build_limits, test_limits)) =
                self.limits.or(waiting.is_empty().then(Default::default))
            else {
                self.prove_unmutated()?;
                continue;
            };
            if waiting.is_empty() {
                return Ok(());
            }
            waiting.iter().for_each(|at| context.decide(*at, Verdict::default()));
            context.begin("rebuild", Some(waiting.len()));
            self.add_slots(waiting.len())?;
            let court = Court {
                context,
                build_limits,
                test_limits,
                stage: RwLock::new(()),
                unstable: unstable.into(),
            };
            workers::map(&mut self.slots, &waiting, |slot, &at| {
                let verdict = court.judge(slot, at)?;
                journal.add(&Entry {
                    id: context.mutant(at).1.id.clone(),
                    verdict: Some(verdict.clone()),
                    ..Entry::default()
                })?;
                context.advance(at, verdict);
                Ok(())
            })?;
        }
    }

    /// Gives a verdict only to the mutants that do not compile.
    pub fn check_viability(&mut self, mutants: &[usize]) -> Result<(), Error> {
        let context = self.context;
        self.build_unmutated()?;
        context.begin("rebuild", Some(mutants.len()));
        self.add_slots(mutants.len())?;
        workers::map(&mut self.slots, mutants, |slot, &at| {
            let built = with_edit(context, slot, at, |slot| slot.build(Limits::default()))?;
            context.session.tell(Event::Advanced(None));
            if built.errors.iter().any(|error| !error.spans.is_empty()) {
                context.decide(at, unviable(slot, &built));
            }
            Ok(())
        })
        .map(drop)
    }
}

fn set_aside(context: &Context, name: &str) {
    let tests = &mut context.outcome().tests;
    match tests.iter_mut().find(|test| test.name == name) {
        Some(test) => test.flaky = true,
        None => tests.push(Test { name: name.to_owned(), flaky: true }),
    }
}

fn with_edit<T>(
    context: &Context,
    slot: &mut Slot,
    at: usize,
    work: impl FnOnce(&Slot) -> Result<T, Error>,
) -> Result<T, Error> {
    let (file, mutant) = context.mutant(at);
    slot.tree.rewrite(&file.path, mutant.edit.apply(&file.text), false)?;
    let done = work(slot);
    slot.tree.rewrite(&file.path, file.text.clone(), false)?;
    done
}

fn unviable(slot: &Slot, built: &Built) -> Verdict {
    let complaint = slot.tree.as_the_user_sees(&built.complaint());
    let reason = built.errors.first().map_or("the build fails", |error| &error.message);
    Verdict { output: excerpt(&complaint), ..verdict(Status::Unviable, Engine::Rebuild, reason) }
}

impl Court<'_> {
    fn judge(&self, slot: &mut Slot, at: usize) -> Result<Verdict, Error> {
        // A slot's first build is a long one, and would pass the limit that suits the later ones.
        let limits = if slot.tree.target().join(".rustc_info.json").exists() {
            self.build_limits
        } else {
            Limits::default()
        };
        let (verdict, needs_control) =
            with_edit(self.context, slot, at, |slot| self.try_edit(slot, limits))?;
        if !needs_control {
            return Ok(verdict);
        }
        // The failure may have nothing to do with the edit: try the same without it.
        let built = slot.build(Limits::default())?;
        if !built.compiled {
            return Err(Error::from_tool(
                "the unmutated project no longer builds",
                &built.complaint(),
            ));
        }
        let Some(killer) = &verdict.killed_by else { return Ok(verdict) };
        for _ in 0..TRIES {
            let control = self.test_alone(slot, &built)?;
            if control.failed.contains(killer) {
                check_disk(&control.finished.output)?;
                locked(&self.unstable).insert(killer.clone());
                set_aside(self.context, killer);
                break;
            }
        }
        Ok(verdict)
    }

    /// Also says whether the verdict is in doubt until the unmutated tree has been tried again.
    fn try_edit(&self, slot: &Slot, limits: Limits) -> Result<(Verdict, bool), Error> {
        let built = slot.build(limits)?;
        if !matches!(built.finished.end, End::Exited(_)) {
            return Ok((
                verdict(Status::Timeout, Engine::Rebuild, "the compiler passed its clock"),
                false,
            ));
        }
        if !built.compiled {
            return Ok((
                unviable(slot, &built),
                built.errors.iter().all(|error| error.spans.is_empty()),
            ));
        }
        let first = {
            let _beside_others = self.stage.read();
            slot.test(&built, self.test_limits, self.goes_on())?
        };
        let mut runs = vec![first];
        let is_beyond_doubt =
            matches!(runs[0].finished.end, End::Clock { idle: false, .. } | End::Memory { .. });
        while runs.len() < 2 && !is_beyond_doubt && self.killer(&runs[0]).is_some() {
            runs.push(self.test_alone(slot, &built)?);
        }
        let last = &runs[runs.len() - 1];
        let Some(killer) = self.killer(last).filter(|_| runs.len() == 1 || !last.failed.is_empty())
        else {
            return Ok((self.survivor(slot, &built, last)?, false));
        };
        let (status, reason) = past_limit(last.finished.end);
        let output = excerpt(&last.finished.output).filter(|_| status == Status::Killed);
        let is_first_kill =
            !self.context.outcome().verdicts.iter().any(|v| v.killed_by.as_ref() == Some(killer));
        let needs_control = !runs[0].failed.contains(killer)
            || (is_first_kill && self.context.job.settings.engine == Engine::Rebuild);
        Ok((
            Verdict {
                killed_by: Some(killer.clone()),
                output,
                ..verdict(status, Engine::Rebuild, reason)
            },
            needs_control,
        ))
    }

    fn survivor(&self, slot: &Slot, built: &Built, last: &TestRun) -> Result<Verdict, Error> {
        let mut always_failing = last.failed.clone();
        for _ in 0..2 * TRIES {
            if !always_failing.is_empty() {
                let again = self.test_alone(slot, built)?;
                always_failing.retain(|name| again.failed.contains(name));
            }
        }
        Ok(match always_failing.first().filter(|_| !self.context.job.tolerates_failures) {
            Some(name) => verdict(
                Status::Flaky,
                Engine::Rebuild,
                format!("only `{name}` failed, which is unstable"),
            ),
            None => Verdict {
                cause: Some(Cause::Unmeasured),
                ..verdict(Status::Survived, Engine::Rebuild, "every test passes with the edit")
            },
        })
    }

    fn test_alone(&self, slot: &Slot, built: &Built) -> Result<TestRun, Error> {
        let _alone = self.stage.write();
        slot.test(built, self.test_limits, self.goes_on())
    }

    /// A failure that does not count must not hide one that does.
    fn goes_on(&self) -> bool {
        !locked(&self.unstable).is_empty() || self.context.tested != self.context.built
    }

    fn killer<'r>(&self, run: &'r TestRun) -> Option<&'r String> {
        run.failed.iter().find(|name| !locked(&self.unstable).contains(*name))
    }
}
