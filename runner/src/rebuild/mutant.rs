//! One rebuilt mutant's verdict: by the short cuts that its order allows, or else by all of `cargo test`.

use std::collections::BTreeSet;

use model::{Cause, Engine, Status, TestName, TestPart, Verdict};
use mutator::MutantKey;
use sandbox::Permit;

use super::{
    part::{Killers, Parts},
    runner::{RebuildRunner, Tests},
    slot::{Compiled, Slot},
    suspect::Suspect,
};
use crate::{
    error::Error,
    policy::{
        self,
        judge::{Basis, Judgement},
        runs::Failure,
        stability::Health,
    },
    withheld,
    wording::{self, verdict},
};

/// One mutant to rebuild, and the short cuts that are known to be safe for it.
pub(crate) struct Order<'o> {
    pub key: MutantKey,
    pub suspect: Option<&'o Suspect>,
    /// The selection of its program, or none if that needs the rest of the build.
    pub built_for_suspect: &'o [String],
    /// If there are any, it survives unless one of them fails.
    pub only_doctests: Vec<&'o TestName>,
    /// The doctests are known to pass in one program, which rustdoc builds far sooner than many.
    pub merges_doctests: bool,
    /// The only packages whose doctests could notice it.
    pub documented: Option<BTreeSet<String>>,
    pub parts: Option<Parts<'o>>,
}

impl Order<'_> {
    pub fn plain(key: MutantKey) -> Self {
        Order {
            key,
            suspect: None,
            built_for_suspect: &[],
            only_doctests: Vec::new(),
            merges_doctests: false,
            documented: None,
            parts: None,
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

pub(super) fn judge(
    health: &Health,
    (tests, killers): (&Tests, &Killers),
    slot: &mut Slot,
    permit: &Permit,
    order: &Order,
) -> Result<Rebuilt, Error> {
    let key = order.key;
    slot.prepare(&tests.unmutated, permit)?;
    // Rustdoc compiles all the doctests that it merges, however few are to run.
    slot.choose_doctests(order.documented.as_ref(), false);
    if !order.only_doctests.is_empty()
        && let Some(built) = slot.build_part(key, &["--doc".into()], permit)?
        && RebuildRunner::new(health, tests, slot, permit, key, &built)
            .doctests_pass(&order.only_doctests)?
    {
        return Ok(survived().into());
    } else if let Some(suspect) = order.suspect
        && let Some(built) = slot.build_part(key, order.built_for_suspect, permit)?
        && let Some(Failure { test, kind, output }) =
            RebuildRunner::new(health, tests, slot, permit, key, &built).failure_of(suspect)?
    {
        let verdict = wording::detected(Engine::Rebuild, health.name(test), kind, &output);
        return Ok(Rebuilt { basis: Basis::Killer(test), is_as_suspected: true, ..verdict.into() });
    }
    let (file, mutant) = slot.cargo.job.version.catalog.get(key);
    let place = (key.file, file.item_at(mutant.edit.span.start));
    if let Some(parts) = &order.parts
        && let Some(part) = &killers.likeliest(place, parts)
        && let Some(built) = slot.build_part(key, &part.built, permit)?
        && parts.affected_product.iter().all(|root| built.has_product(&slot.tree, root))
    {
        let mut runner = RebuildRunner::new(health, tests, slot, permit, key, &built).within(part);
        if let Judgement::Detected(failure) = judge_by_all(&mut runner, health)?
            && let Some(selection) = runner.selection_of(failure.test)
        {
            killers.note(place, selection);
            tracing::debug!("`{}` was enough for a kill", part.run);
            return Ok(detected(health, &runner, &failure));
        }
    }
    slot.choose_doctests(order.documented.as_ref(), order.merges_doctests);
    let built = match slot.build_mutant(key, permit)? {
        Compiled::Yes(built) => built,
        Compiled::No(verdict) => return Ok(verdict.into()),
    };
    let mut runner = RebuildRunner::new(health, tests, slot, permit, key, &built);
    let judgement = judge_by_all(&mut runner, health)?;
    let basis = Basis::of(&judgement, &[], health);
    let verdict = match judgement {
        Judgement::Detected(failure) => {
            runner.selection_of(failure.test).into_iter().for_each(|it| killers.note(place, it));
            return Ok(detected(health, &runner, &failure));
        }
        Judgement::Refused(test) => withheld::refused(&health.name(test), &runner.refused),
        Judgement::OnlyUnstableFails(test) | Judgement::OnlyUnstableReaches(test) => {
            wording::only_unstable_fails(Engine::Rebuild, &health.name(test))
        }
        Judgement::Survived | Judgement::CannotVouch if !tests.unmutated.refused.is_empty() => {
            tests.unmutated.as_withheld().verdict()
        }
        Judgement::Survived | Judgement::CannotVouch => survived(),
    };
    Ok(Rebuilt { basis, ..verdict.into() })
}

fn detected(health: &Health, runner: &RebuildRunner, failure: &Failure) -> Rebuilt {
    let Failure { test, kind, output } = failure;
    let verdict = wording::detected(Engine::Rebuild, health.name(*test), *kind, output);
    Rebuilt {
        basis: Basis::Killer(*test),
        is_alone: runner.failed_alone.contains(test),
        ..verdict.into()
    }
}

/// A mutant can fail another test in each run, so that none is to blame. They are then judged as one.
fn judge_by_all(runner: &mut RebuildRunner, health: &Health) -> Result<Judgement, Error> {
    let judgement = policy::judge::judge(runner, health, &[runner.all], &[])?;
    let (Judgement::Survived, Some(test)) = (&judgement, runner.failing_in_turn()) else {
        return Ok(judgement);
    };
    let together = health.named(&TestName { part: TestPart::Together, ..health.name(test) });
    Ok(match policy::judge::judge(runner, health, &[together], &[])? {
        Judgement::Survived => Judgement::OnlyUnstableFails(test),
        judgement => judgement,
    })
}

fn survived() -> Verdict {
    let verdict = verdict(Status::Survived, Engine::Rebuild, "every test passes with the edit");
    Verdict { cause: Some(Cause::Unmeasured), ..verdict }
}
