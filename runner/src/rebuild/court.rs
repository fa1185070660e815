//! One rebuilt mutant's verdict, and the checks that a failure is its doing.

use std::{
    collections::{BTreeSet, HashSet},
    sync::{OnceLock, RwLock},
    time::Duration,
};

use report::{Cause, Engine, Status, Verdict};

use super::{
    QUICK, TRIES, set_aside,
    slot::{Slot, TestRun, Tests},
};
use crate::{
    Error,
    cargo::Built,
    context::{Context, excerpt, flaky, past_limit, verdict},
    error::check_disk,
    os::{self, End, Limits},
};

const SHORT_CLOCK: Duration = Duration::from_secs(6);

/// What the workers share while they judge.
pub(super) struct Court<'a> {
    pub context: &'a Context<'a>,
    pub terms: &'a Terms,
    /// Tests run under a read lock, and under the write lock to be the only ones running.
    pub stage: RwLock<()>,
    pub unstable: BTreeSet<String>,
}

/// What is known of the project with no mutant.
pub(super) struct Terms {
    pub test: Limits,
    /// Tests that have passed on their own, and that can be asked for by name.
    pub steady_tests: HashSet<String>,
    /// Whether the tests need no file outside their tree and no fixed port.
    pub keep_to_themselves: OnceLock<bool>,
}

/// Whether a verdict stands only if the unmutated tree does better: see [`Court::control`].
#[derive(PartialEq)]
pub(super) enum Doubt {
    None,
    UntilControlled,
}

impl Court<'_> {
    pub fn judge(&self, slot: &mut Slot, at: usize) -> Result<(Verdict, Doubt), Error> {
        let (verdict, doubt) = slot.with_edit(at, |slot, built| self.try_edit(slot, built))?;
        // A linker or a build script can fail for reasons of the machine's.
        if verdict.status == Status::Unviable && doubt == Doubt::UntilControlled {
            self.build_unmutated(slot)?;
            return Ok((verdict, Doubt::None));
        }
        Ok((verdict, doubt))
    }

    fn try_edit(&self, slot: &Slot, built: Built) -> Result<(Verdict, Doubt), Error> {
        if !matches!(built.finished.end, End::Exited(_)) {
            let verdict =
                verdict(Status::Timeout, Engine::Rebuild, "the compiler passed its clock");
            return Ok((verdict, Doubt::None));
        }
        if !built.compiled {
            let doubt = if built.blames_the_code() { Doubt::None } else { Doubt::UntilControlled };
            return Ok((slot.unviable(&built), doubt));
        }
        let mut first = {
            let _beside_others = self.stage.read();
            slot.test(&built, self.terms.test, self.all_that_count())?
        };
        if self.killer(&first).is_none() && !self.may_have_company(slot, &built) {
            first = self.test_alone(slot, &built, self.all_that_count())?;
        }
        let Some(suspect) = self.killer(&first) else {
            return Ok((self.survivor(slot, &built, first)?, Doubt::None));
        };
        // These are dear to repeat. A short clock is mostly its fixed margin, which no contention
        // between a test's threads uses up.
        let is_beyond_doubt = match first.finished.end {
            End::Clock { limit, idle } => !idle && limit < SHORT_CLOCK,
            end => matches!(end, End::Memory { .. }),
        };
        if is_beyond_doubt {
            return Ok((detected(&first, suspect), Doubt::UntilControlled));
        }
        if let Some((_, name)) =
            suspect.split_once(": ").filter(|_| self.terms.steady_tests.contains(suspect))
        {
            let alone = self.test_alone(slot, &built, Tests::Only(name))?;
            if alone.failed.contains(suspect) {
                return Ok((detected(&alone, suspect), Doubt::None));
            }
        }
        let again = self.test_alone(slot, &built, self.all_that_count())?;
        match self.killer(&again) {
            Some(killer) => Ok((detected(&again, killer), Doubt::UntilControlled)),
            None => Ok((self.survivor(slot, &built, again)?, Doubt::None)),
        }
    }

    fn build_unmutated(&self, slot: &Slot) -> Result<Built, Error> {
        let built = slot.build(Limits::default())?;
        if built.compiled {
            return Ok(built);
        }
        Err(Error::from_tool("the unmutated project no longer builds", &built.complaint()))
    }

    /// A failure in company is tried again alone, but a pass is believed. So the tests must not be
    /// able to take another slot's file or server for their own. These have just passed in `slot`.
    fn may_have_company(&self, slot: &Slot, built: &Built) -> bool {
        let passes_fenced = || {
            let _beside_others = self.stage.read();
            let own = [slot.tree.root.as_ref(), self.context.session.temporary.as_ref()];
            os::fenced(&own, || slot.test(built, self.terms.test, self.all_that_count()))
                .is_none_or(|run| run.is_ok_and(|run| self.killer(&run).is_none()))
        };
        self.context.job.settings.jobs == 1
            || *self.terms.keep_to_themselves.get_or_init(passes_fenced)
    }

    /// Runs the unmutated tests once more, or a few times if they are quick, and sets aside any
    /// that fails. That is one that flakes, or that litter outside the tree has broken.
    pub fn control(&self, slot: &Slot) -> Result<(), Error> {
        let built = self.build_unmutated(slot)?;
        for _ in 0..TRIES {
            let run = self.test_alone(slot, &built, Tests::ToTheEnd)?;
            if !run.failed.is_empty() {
                check_disk(&run.finished.output)?;
            }
            run.failed.iter().for_each(|name| set_aside(self.context, name));
            if run.finished.elapsed > QUICK {
                break;
            }
        }
        Ok(())
    }

    /// In `last`, no test failed that counts.
    fn survivor(&self, slot: &Slot, built: &Built, last: TestRun) -> Result<Verdict, Error> {
        let mut always_failing =
            if self.context.job.tolerates_failures { Vec::new() } else { last.failed };
        for _ in 0..2 * TRIES {
            if !always_failing.is_empty() {
                let again = self.test_alone(slot, built, Tests::ToTheEnd)?;
                always_failing.retain(|name| again.failed.contains(name));
            }
        }
        Ok(match always_failing.first() {
            Some(name) => flaky(Engine::Rebuild, name),
            None => Verdict {
                cause: Some(Cause::Unmeasured),
                ..verdict(Status::Survived, Engine::Rebuild, "every test passes with the edit")
            },
        })
    }

    fn test_alone(&self, slot: &Slot, built: &Built, tests: Tests) -> Result<TestRun, Error> {
        let _alone = self.stage.write();
        slot.test(built, self.terms.test, tests)
    }

    /// A failure that does not count must not hide one that does.
    fn all_that_count(&self) -> Tests<'static> {
        let all_count = self.unstable.is_empty() && self.context.tested == self.context.built;
        if all_count { Tests::UpToAFailure } else { Tests::ToTheEnd }
    }

    fn killer<'r>(&self, run: &'r TestRun) -> Option<&'r String> {
        run.failed.iter().find(|name| !self.unstable.contains(*name))
    }
}

fn detected(run: &TestRun, killer: &str) -> Verdict {
    let (status, reason) = past_limit(run.finished.end);
    let output = excerpt(&run.finished.output).filter(|_| status == Status::Killed);
    Verdict {
        killed_by: Some(killer.to_owned()),
        output,
        ..verdict(status, Engine::Rebuild, reason)
    }
}
