//! Asks each build one of the audit's questions, and joins the answers.

use std::collections::{BTreeSet, HashSet};

use anyhow::bail;
use model::{Engine, TestName};
use mutator::MutantKey;
use runner::{
    Error, Recording, Settings, Verdicts, Version, Wanted, audit, build, judge, judge_again, record,
};

use crate::{invocation::Invocation, jobs::AllJobs, join::Joined};

pub struct Builds<'a> {
    pub invocation: &'a Invocation<'a>,
    pub version: Version<'a>,
    pub mutants: &'a [MutantKey],
}

/// A test, with the mutants that no other test detects.
pub struct SoleKiller {
    pub test: TestName,
    pub mutants: BTreeSet<MutantKey>,
}

impl Builds<'_> {
    /// Among the tests named in `only`, or else among all.
    pub fn hollow_tests(
        &self,
        only: Option<&[TestName]>,
    ) -> Result<(Verdicts, Vec<audit::HollowTest>), Error> {
        let (verdicts, answers) = self.ask(|recording, verdicts| {
            let hollow = audit::hollow_tests(recording, verdicts, only)?;
            Ok((recording.tests().cloned().collect(), hollow))
        })?;
        Ok((verdicts, hollow_in_each(answers)))
    }

    /// Each mutant with each test that detects it.
    pub fn killers(&self) -> Result<(Verdicts, BTreeSet<(MutantKey, TestName)>), Error> {
        let (verdicts, answers) = self.ask(audit::killers)?;
        Ok((verdicts, answers.into_iter().flatten().collect()))
    }

    /// For the test whose name ends in or holds `part`. `None` if no test was run.
    pub fn only_killed_by(&self, part: &str) -> anyhow::Result<(Verdicts, Option<SoleKiller>)> {
        let (verdicts, answers) = self.ask(|recording, verdicts| {
            let names: Vec<TestName> = named(part, recording.tests()).into_iter().collect();
            let alone = match &names[..] {
                [name] => audit::only_killed_by(recording, verdicts, name)?,
                _ => Vec::new(),
            };
            let all = verdicts.mutants.iter().zip(&verdicts.all);
            let detected = all.filter(|(_, it)| it.status.is_detected()).map(|(key, _)| *key);
            Ok((names, alone, Vec::from_iter(detected)))
        })?;
        let names = Vec::from_iter(named(part, answers.iter().flat_map(|(names, ..)| names)));
        let name = match &names[..] {
            _ if answers.is_empty() => return Ok((verdicts, None)),
            [name] => name,
            [] => bail!("no test is named `{part}`"),
            [one, other, ..] => bail!(
                "`{part}` names {} tests, such as `{one}` and `{other}`; give more of the name",
                names.len()
            ),
        };
        let (mut by_it, mut by_others) = (BTreeSet::new(), BTreeSet::new());
        for (names, alone, detected) in &answers {
            let alone: HashSet<_> =
                if names.contains(name) { alone.iter().collect() } else { HashSet::new() };
            for key in detected {
                if alone.contains(key) { &mut by_it } else { &mut by_others }.insert(*key);
            }
        }
        Ok((verdicts, Some(SoleKiller { test: name.clone(), mutants: &by_it - &by_others })))
    }

    /// A run that is stopped has no answers, since those of some builds alone could mislead.
    fn ask<T>(
        &self,
        question: impl Fn(&Recording, &Verdicts) -> Result<T, Error>,
    ) -> Result<(Verdicts, Vec<T>), Error> {
        let Builds { invocation, version, mutants } = *self;
        let (mut joined, mut answers) = (Joined::new(version.catalog, mutants), Vec::new());
        if Verdicts::pending(version.catalog, mutants).undetected().is_empty() {
            return Ok((joined.finish(), answers));
        }
        let mut answer = |recording: &Recording, mutants: &[MutantKey], joined: &mut Joined| {
            let mut verdicts = judge(recording, mutants)?;
            if verdicts.stopped.is_none() {
                match question(recording, &verdicts) {
                    Err(stop) if stop.is_stop() => verdicts.stopped = Some(stop),
                    answer => {
                        answers.push(answer?);
                        verdicts = judge_again(recording, verdicts)?;
                    }
                }
            }
            let all = verdicts.mutants.iter().zip(&verdicts.all);
            let built = all.filter(|(_, it)| it.status != model::Status::NotCompiled);
            let built: Vec<MutantKey> = built.map(|(key, _)| *key).collect();
            joined.add(invocation.noting(verdicts));
            Ok::<_, Error>(built)
        };
        // Only this engine runs a test on its own against a mutant.
        let settings = Settings { engine: Engine::Switch, ..invocation.settings.clone() };
        let wanted = Wanted { mutants, coverage_of: None };
        for jobs in &AllJobs::new(invocation, version, &settings).configured {
            let ended = invocation.run(version, || {
                let own = record(build(jobs.own()?, wanted)?)?;
                let job = jobs.with(own.other_dependents())?;
                let dependents = job.map(|job| record(build(job, wanted)?)).transpose()?;
                let built = answer(&own, mutants, &mut joined)?;
                dependents.map(|recording| answer(&recording, &built, &mut joined)).transpose()
            })?;
            if ended.is_none() {
                joined.cut_short();
            }
        }
        if invocation.stop().is_some() {
            answers.clear();
        }
        Ok((joined.finish(), answers))
    }
}

/// Those whose names end in `part`, or else those whose names hold it.
fn named<'n>(part: &str, names: impl Iterator<Item = &'n TestName>) -> BTreeSet<TestName> {
    let holding: Vec<&TestName> = names.filter(|name| name.to_string().contains(part)).collect();
    let ends_so = |name: &TestName| {
        let whole = name.to_string();
        whole
            .strip_suffix(part)
            .is_some_and(|start| start.is_empty() || start.ends_with([' ', ':']))
    };
    let has_exact = holding.iter().any(|name| ends_so(name));
    holding.into_iter().filter(|name| !has_exact || ends_so(name)).cloned().collect()
}

/// Each build gives its tests, and the hollow ones among them. A test is hollow if it is so in each
/// build that has it.
fn hollow_in_each(
    builds: Vec<(HashSet<TestName>, Vec<audit::HollowTest>)>,
) -> Vec<audit::HollowTest> {
    let (mut hollow, mut seen) = (Vec::<audit::HollowTest>::new(), HashSet::new());
    for (tests, found) in builds {
        let hollow_here = HashSet::<&TestName>::from_iter(found.iter().map(|it| &it.name));
        hollow.retain(|it| !tests.contains(&it.name) || hollow_here.contains(&it.name));
        hollow.extend(found.into_iter().filter(|it| !seen.contains(&it.name)));
        seen.extend(tests);
    }
    hollow
}

#[test]
fn a_test_is_hollow_only_if_no_build_shows_otherwise() {
    let build = |tests: &str, hollow: &str| {
        let hollow = hollow.split(' ').map(TestName::parse);
        let hollow = hollow.map(|name| audit::HollowTest { name, mutants: 1, crashes: 0 });
        (tests.split(' ').map(TestName::parse).collect(), hollow.collect())
    };
    let left = hollow_in_each(vec![build("a b c d", "a b c"), build("e d b a", "e d a")]);
    assert_eq!(Vec::from_iter(left.iter().map(|it| it.name.to_string())), ["a", "c", "e"]);
}

#[test]
fn a_whole_name_is_preferred_to_a_part_of_one() {
    let all = ["src/lib.rs tests::add", "src/lib.rs tests::add_twice"].map(TestName::parse);
    assert_eq!(Vec::from_iter(named("add", all.iter())), all[..1]);
    assert_eq!(Vec::from_iter(named("ad", all.iter())), all);
}
