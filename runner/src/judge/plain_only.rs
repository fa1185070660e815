//! The tests that only a rebuild can show a mutant to. Each survivor that they could notice gets one.
//!
//! They are those that pass only in a plain build, as one that runs the compiler does; doctests that
//! must not compile; and those that use a file which another test program leaves.

use std::{collections::BTreeSet, sync::OnceLock};

use model::{Cause, Status, TestName, Verdict};
use mutator::MutantKey;

use super::{compile_fail::Words, log::VerdictLog};
use crate::{
    error::Error,
    policy::{judge::Basis, stability::Stability},
    record::Recording,
    withheld::way_to_leave_out,
};

/// A mutant with its position, and what the other tests made of it.
pub(super) type Held = (usize, MutantKey, Verdict, Basis);

pub(super) struct PlainOnly<'r, 'j> {
    recording: &'r Recording<'j>,
    /// With the doctests that do not even compile against the switchable text.
    failing: Vec<&'r TestName>,
    words: OnceLock<Words>,
}

impl<'r, 'j> PlainOnly<'r, 'j> {
    pub fn of(recording: &'r Recording<'j>) -> PlainOnly<'r, 'j> {
        let mut failing = Vec::new();
        if let Some((switched, coverage)) = recording.switched() {
            failing.extend(
                coverage
                    .failing
                    .iter()
                    .map(|test| &test.name)
                    .chain(switched.suite.broken.iter().map(|(name, _)| name)),
            );
        }
        let health = &recording.health;
        failing.retain(|name| {
            !matches!(health.stability(health.named(name)), Stability::PinsText | Stability::Broken)
        });
        PlainOnly { recording, failing, words: OnceLock::new() }
    }

    /// Apart from the doctests that must not compile.
    pub fn is_empty(&self) -> bool {
        let uses_leftovers =
            self.recording.coverage.iter().any(|it| !it.using_leftovers.is_empty());
        self.failing.is_empty() && !uses_leftovers
    }

    /// Whether the verdict has to wait for these tests.
    pub fn may_notice(&self, key: MutantKey, verdict: &Verdict) -> bool {
        let is_open =
            matches!(verdict.status, Status::Survived | Status::Unreached | Status::Flaky);
        // A test that runs cargo can build a package that no other test does.
        is_open
            && verdict.cause != Some(Cause::SameValue)
            && (!self.failing.is_empty() || self.surely_needs_rebuild(key))
    }

    fn surely_needs_rebuild(&self, key: MutantKey) -> bool {
        let Some((switched, coverage)) = self.recording.switched() else { return false };
        let (suite, version) = (&switched.suite, self.recording.job().version);
        let file = version.catalog.get(key).0;
        let mut packages: BTreeSet<&String> =
            coverage.using_leftovers.iter().map(|it| &suite.programs[it.program].package).collect();
        let words = || self.words.get_or_init(|| Words::of(version.catalog));
        // Nothing can call the code of a proc-macro's own crate. Its expansions are compared instead.
        if !suite.compile_fail.is_empty()
            && (switched.boards[key.file].switch_in_macros(key.index).is_none()
                || !version.project.is_proc_macro(&file.package))
            && words().may_notice(
                (version.catalog, &switched.boards),
                key,
                suite.has_auto_trait_error,
            )
        {
            packages.extend(suite.compile_fail.keys());
        }
        !packages.is_empty()
            && version
                .project
                .testing([file.package.clone()])
                .iter()
                .any(|it| packages.contains(it))
    }

    /// Lets the verdict stand on each mutant that these tests cannot notice, and gives the others.
    pub fn release(&self, log: &VerdictLog, mut held: Vec<Held>) -> Result<Vec<Held>, Error> {
        let Recording { rebuilder, health, withheld, .. } = self.recording;
        let (Some((switched, coverage)), false) = (self.recording.switched(), held.is_empty())
        else {
            return Ok(held);
        };
        if let Some(user) = coverage.using_leftovers.first() {
            log.note(format!(
                "The tests of {} use a file that another test leaves, so each survivor was rebuilt.",
                switched.suite.programs[user.program].label
            ));
        }
        if self.failing.is_empty() {
            return Ok(held);
        }
        rebuilder.prove_once(health, withheld)?;
        // The plain run may have shown that some fail there too.
        let failing = PlainOnly::of(self.recording).failing;
        let trace = rebuilder.trace(&failing, &switched.boards)?;
        let catalog = self.recording.job().version.catalog;
        let stands = |(_, key, ..): &mut Held| {
            let is_unnoticed =
                trace.as_ref().is_some_and(|it| !it.may_notice(catalog, &switched.boards, *key));
            (failing.is_empty() || is_unnoticed) && !self.surely_needs_rebuild(*key)
        };
        held.extract_if(.., stands)
            .for_each(|(at, _, verdict, basis)| log.decide(at, verdict, basis));
        if let ([first, rest @ ..], false) = (&failing[..], held.is_empty()) {
            let who = if rest.is_empty() {
                format!("`{first}` passes")
            } else {
                format!("`{first}` and {} more pass", rest.len())
            };
            let way_out = way_to_leave_out(first).replace("--skip", "-- --skip");
            log.note(format!(
                "{who} only in a plain build, so each survivor that it could notice was rebuilt. That \
                 is slow: leave it out with `{way_out}` if it judges no code."
            ));
        }
        Ok(held)
    }
}
