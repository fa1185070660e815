//! One switched mutant's verdict: the policy runs the tests of which the journal has nothing that holds.

use model::{Digest, Engine, TestName, TestPart, Verdict};
use mutator::{MutantKey, Switch};
use sandbox::Permit;

use super::{
    evidence::{Passes, Present, Standing, standing},
    optimised,
    order::{Candidate, KillRates, promise_of_names},
    reason,
    runner::SwitchRunner,
};
use crate::{
    build::switched::Switched,
    cache::journal::Evidence,
    cargo::transcript::failed_tests,
    error::Error,
    policy::{
        judge::{Basis, Judgement, judge},
        runs::{Failure, Subject, TestId, TestRunner},
    },
    rebuild::Suspect,
    record::{
        Recording,
        coverage::{Coverage, Effect},
        worker::Worker,
    },
    runtime::layout::{CANARY, MET_CANARY},
    withheld, wording,
};

/// How many tests have to miss the canary. One may take another path than it did in the record.
const CANARY_TRIES: usize = 4;

pub(crate) struct Judge<'r, 'j> {
    pub recording: &'r Recording<'j>,
    pub switched: &'r Switched<'j>,
    pub coverage: &'r Coverage<'j>,
    rates: KillRates,
}

pub(super) enum Answer {
    Judged(Box<Judged>),
    /// Only a rebuild can tell.
    Rebuild(Option<Suspect>),
}

pub(super) struct Judged {
    pub verdict: Verdict,
    pub basis: Basis,
    /// It survives, but leaves files otherwise than the original, where another test looks.
    pub has_left_files: bool,
    /// The tests that have passed with it, and that an optimised build could have run.
    pub optimisable: Vec<TestId>,
}

impl<'r, 'j> Judge<'r, 'j> {
    /// `None` if there is no build with every mutant in it.
    pub fn of(recording: &'r Recording<'j>) -> Option<Judge<'r, 'j>> {
        let (switched, coverage) = recording.switched()?;
        Some(Judge { recording, switched, coverage, rates: KillRates::default() })
    }

    pub fn runner<'s, 'w>(
        &'s self,
        worker: &'s mut Worker<'w>,
        permit: &'s Permit,
        switch: Switch,
    ) -> SwitchRunner<'s, 'w> {
        SwitchRunner::new(self.recording.job(), self.coverage, worker, permit, switch)
    }

    /// Switches on a mutant that ends its process, which a test that enters the function must meet.
    /// It does so for a read-only test and for one in the sandbox.
    pub(super) fn check_canary(&self, worker: &mut Worker, permit: &Permit) -> Result<(), Error> {
        for is_read_only in [true, false] {
            let entering = |&(site, ..): &(usize, usize, usize)| {
                let tests =
                    self.coverage.reaching(site).map(|test| (test, self.coverage.test(test)));
                let alike = tests.filter(|(_, recorded)| recorded.access.is_none() == is_read_only);
                alike.map(|(test, recorded)| (recorded.elapsed, test, site)).min()
            };
            let mut pairs: Vec<_> = self.coverage.entries.iter().filter_map(entering).collect();
            pairs.sort();
            let mut is_met = pairs.is_empty();
            for &(_, test, site) in pairs.iter().take(CANARY_TRIES) {
                if !is_met {
                    let canary = Switch { site, reach: site, choice: CANARY as usize };
                    self.runner(worker, permit, canary).run(&[test], Subject::Mutant, 0)?;
                    is_met = worker.map.happened(MET_CANARY);
                }
            }
            if !is_met {
                let name = self.recording.health.name(pairs[0].1);
                let why = format!("`{name}` did not meet a mutant that it must meet");
                return Err(Error::SelfCheck(why + ". Try `--engine rebuild`"));
            }
        }
        Ok(())
    }

    pub(super) fn verdict(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        key: MutantKey,
        switch: Switch,
    ) -> Result<Answer, Error> {
        let (Recording { health, journal, .. }, coverage) = (self.recording, self.coverage);
        let (job, candidates) = (self.recording.job(), coverage.candidates(key, switch));
        let (mutant, reaching) =
            (job.version.catalog.get(key).1, coverage.reaching_singly(switch.reach));
        let evidence = journal.evidence(key);
        let mut passes = match standing(evidence.iter().map(|it| &**it), &candidates, self) {
            Standing::Passes(passes) => passes,
            Standing::Kill(verdict, killer) => {
                let (mut verdict, name) = (verdict.clone(), health.name(killer));
                // It may have moved to another line.
                let is_named = |it: &TestId| {
                    Some(&coverage.test(*it).test.name) == verdict.killed_by.as_ref()
                        && self.fingerprint(*it) == self.fingerprint(killer)
                };
                if name.is_doctest() && !candidates.iter().any(is_named) {
                    verdict.killed_by = Some(name);
                }
                reason::add_tests(coverage, key, switch, &mut verdict);
                let (basis, optimisable) = (Basis::Killer(killer), Vec::new());
                let judged = Judged { verdict, basis, has_left_files: false, optimisable };
                return Ok(Answer::Judged(judged.into()));
            }
        };
        let (function, last_killer) =
            ((key.file, mutant.unit), self.last_killer(key, &passes.untried));
        let order =
            self.rates.order(function, last_killer, self.described(key, switch, &passes.untried));
        let mut runner = self.runner(worker, permit, switch);
        runner.has_hung = journal.has_hung(key);
        let is_safe = order.len() > 1 && !optimised::is_near_unsafe(job.version.catalog, key);
        if is_safe {
            runner.optimised =
                self.recording.optimised.get().into_iter().flatten().map(|it| &it.1).next();
        }
        let judgement = judge(&mut runner, health, &order, &reaching);
        // Also if the run is ending, a test that has been set aside loses its kills.
        journal.heed(health)?;
        let (judgement, detours) = (judgement?, Vec::from_iter(runner.detours.iter().copied()));
        let mut verdict = match &judgement {
            Judgement::CannotVouch => {
                let suspect = |(test, symptom)| Suspect {
                    test,
                    symptom,
                    usual: coverage.test(test).elapsed,
                    selection: self.switched.selection_of(job, coverage.test(test).test.program),
                    detours,
                };
                return Ok(Answer::Rebuild(runner.suspect.map(suspect)));
            }
            Judgement::Detected(failure) if coverage.uses_leftovers(failure.test) => {
                return Ok(Answer::Rebuild(None));
            }
            Judgement::Detected(failure) => {
                self.rates.note(function, &runner.passed.concat(), failure.test);
                let verdict = self.detected(failure);
                self.keep_kill(key, &verdict, failure.test, detours)?;
                verdict
            }
            Judgement::Survived => {
                if !runner.passed.is_empty() && !runner.has_left_files {
                    let of_run =
                        |run: &Vec<TestId>| run.iter().map(|it| self.fingerprint(*it)).collect();
                    passes.runs.extend(runner.passed.iter().map(of_run));
                    passes.detours.extend(detours);
                    let detours = Vec::from_iter(passes.detours);
                    journal.add(key, Evidence::Passes { runs: passes.runs, detours })?;
                }
                reason::of_survivor(job.version.catalog, coverage, key, switch)
            }
            Judgement::Refused(test) => withheld::refused(&health.name(*test), &runner.refused),
            Judgement::OnlyUnstableFails(test) => {
                wording::only_unstable_fails(Engine::Switch, &health.name(*test))
            }
            Judgement::OnlyUnstableReaches(test) => {
                wording::only_unstable_reaches(Engine::Switch, &health.name(*test))
            }
        };
        reason::add_tests(coverage, key, switch, &mut verdict);
        let has_left_files = runner.has_left_files && judgement == Judgement::Survived;
        Ok(Answer::Judged(Box::new(Judged {
            verdict,
            basis: Basis::of(&judgement, &reaching, health),
            has_left_files,
            optimisable: if is_safe {
                runner.passed.iter().skip(1).flatten().copied().collect()
            } else {
                Vec::new()
            },
        })))
    }

    /// Its last killer, or else those of which no pass still holds.
    pub(super) fn tests_to_expect(&self, key: MutantKey, switch: Switch) -> Vec<TestId> {
        let (evidence, candidates) =
            (self.recording.journal.evidence(key), self.coverage.candidates(key, switch));
        match standing(evidence.iter().map(|it| &**it), &candidates, self) {
            Standing::Kill(..) => Vec::new(),
            Standing::Passes(Passes { untried, .. }) => {
                self.last_killer(key, &untried).map_or(untried, |killer| vec![killer])
            }
        }
    }

    pub(super) fn keep_kill(
        &self,
        key: MutantKey,
        verdict: &Verdict,
        test: TestId,
        detours: Vec<Digest>,
    ) -> Result<(), Error> {
        let (verdict, killer) = (verdict.clone(), self.recording.health.name(test));
        let test = self.fingerprint(test);
        self.recording.journal.add(key, Evidence::Kill { verdict, killer, test, detours })
    }

    fn last_killer(&self, key: MutantKey, among: &[TestId]) -> Option<TestId> {
        let last = self.recording.journal.last_killer(key)?;
        among.iter().copied().find(|test| {
            let name = &self.coverage.test(*test).test.name;
            match (&name.part, &last.part) {
                (TestPart::Doctest { item, .. }, TestPart::Doctest { item: other, .. }) => {
                    (&name.file, item) == (&last.file, other)
                }
                _ => *name == last,
            }
        })
    }

    fn described(&self, key: MutantKey, switch: Switch, tests: &[TestId]) -> Vec<Candidate> {
        let (file, mutant) = self.recording.job().version.catalog.get(key);
        let (before, after) = file.text.split_at(mutant.edit.span.start);
        let line =
            [before.rsplit('\n').next(), after.lines().next()].map(Option::unwrap_or_default);
        let code = format!("{} {}{}", file.units[mutant.unit].name, line[0], line[1]);
        let names: Vec<&str> = tests.iter().map(|it| self.coverage.name_as_text(*it)).collect();
        let describe = |(&test, by_name): (&TestId, f64)| {
            let recorded = self.coverage.test(test);
            // Other runs use the processor while a test sleeps.
            let cost = (recorded.elapsed + 3 * recorded.processor_time) / 4;
            Candidate {
                test,
                cost,
                batch: self.coverage.batches[test.0],
                is_group: recorded.test.is_group(),
                // With the same value, it could only miss an effect of the code that is dropped.
                promise: match self.coverage.effect(key, test) {
                    Effect::Same => 0.01,
                    _ if self.coverage.is_remote(switch, test) => 0.01,
                    Effect::Differs | Effect::Unknown => by_name,
                },
            }
        };
        tests.iter().zip(promise_of_names(&code, &names)).map(describe).collect()
    }

    pub(super) fn detected(&self, Failure { test, kind, output }: &Failure) -> Verdict {
        let test = &self.coverage.test(*test).test;
        let killer = match failed_tests(output).next() {
            Some(name) if test.is_group() => TestName::function(&test.name.file, name),
            _ => test.name.clone(),
        };
        wording::detected(
            Engine::Switch,
            killer,
            *kind,
            &self.switched.tree.as_the_user_sees(output),
        )
    }
}

impl Present for Judge<'_, '_> {
    fn fingerprint(&self, test: TestId) -> Digest {
        self.coverage.fingerprint(test).ran
    }

    fn has(&self, digest: Digest) -> bool {
        self.coverage.has_digest(digest)
    }

    fn is_stable(&self, test: TestId) -> bool {
        self.recording.health.is_stable(test)
    }
}
