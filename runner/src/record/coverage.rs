//! The record, turned round: for each mutant, the tests that reach it and those that could notice.

use std::collections::{BTreeSet, HashMap, HashSet};

use model::{Digest, Fingerprint, Status, TestName, Verdict};
use mutator::{Change, MutantKey, Sign, Switch, Watch};

use super::{
    batches,
    leftovers::{FileUsers, User},
    recorded::Recorded,
    recorder::Record,
};
use crate::{
    build::{
        suite::{Test, compile_fail_doctests},
        switched::Switched,
    },
    cache::digest::sum,
    fingerprint::{Fingerprints, Subject},
    job::Job,
    policy::runs::TestId,
    runtime::{
        layout::{OBSERVED, OPAQUE, gap_sign, operator_sign, value_sign},
        map::SharedMap,
    },
    withheld::Withheld,
};

pub(crate) struct Coverage<'a> {
    job: &'a Job<'a>,
    first_sites: Vec<usize>,
    /// By id.
    tests: Vec<Recorded>,
    names: Vec<String>,
    /// These three are as the record has them.
    pub failing: Vec<Test>,
    pub file_users: FileUsers,
    pub using_leftovers: BTreeSet<User>,
    /// See [`batches::of`].
    pub batches: Vec<Option<usize>>,
    /// For each site, the tests that reach it. Those that do least come first.
    reached_by: Vec<Vec<u32>>,
    /// For the site of each switched value, the other tests of the programs that have it. No name
    /// leads from them to the value, but a macro can make a name up, so they run too.
    not_naming: HashMap<usize, BTreeSet<u32>>,
    /// The site of each function's entry, with its file and unit.
    pub entries: Vec<(usize, usize, usize)>,
    /// For each test, the functions that it enters, each with its file.
    pub entered_by: Vec<Vec<(usize, usize)>>,
    pub unrecorded: Vec<Unrecorded>,
    /// Of the recorded tests, and then of the others.
    pub fingerprints: Fingerprints,
    /// What they have for each function, and for what each test ran.
    digests: HashSet<Digest>,
    /// Each unit in which a test reaches anything, with its file.
    entered: HashSet<(usize, usize)>,
}

/// A test that only a rebuild can show a mutant to, or that is withheld.
pub(crate) struct Unrecorded {
    pub name: TestName,
    pub package: String,
    program: Option<usize>,
}

/// What one test's run with no mutant shows of a mutant that it reaches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    /// The mutant would have given the same values.
    Same,
    Differs,
    Unknown,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(
        job: &'a Job,
        build: &Switched,
        record: Record,
        withheld: &[Withheld],
    ) -> Coverage<'a> {
        let Record { tests, failing, file_users, using_leftovers, .. } = record;
        let names: Vec<String> = tests.iter().map(|it| it.test.name.to_string()).collect();
        // Reports show this order, so it does not depend on any time.
        let mut order: Vec<usize> = (0..tests.len()).collect();
        order.sort_by_key(|at| {
            let Recorded { test, access, steps, .. } = &tests[*at];
            (test.is_group(), access.is_some(), (steps + 1).ilog2(), &names[*at])
        });
        let first_sites = build.first_sites.clone();
        let mut reached_by = vec![Vec::new(); first_sites[first_sites.len() - 1]];
        for at in order {
            tests[at].sites.iter().for_each(|(site, _)| reached_by[*site as usize].push(at as u32));
        }
        let (mut entries, mut entered) = (Vec::new(), HashSet::new());
        for (file, source) in job.version.catalog.files.iter().enumerate() {
            let reached = (0..source.site_count())
                .filter(|at| !reached_by[first_sites[file] + at].is_empty());
            entered.extend(reached.filter_map(|site| Some((file, source.unit_of_site(site)?))));
            let of_file = 0..source.units.len();
            entries.extend(
                of_file.filter_map(|unit| {
                    Some((first_sites[file] + source.entry_of(unit)?, file, unit))
                }),
            );
        }
        let mut entered_by = vec![Vec::new(); tests.len()];
        for &(site, file, unit) in &entries {
            reached_by[site].iter().for_each(|test| entered_by[*test as usize].push((file, unit)));
        }
        let unrecorded = unrecorded(build, &failing, withheld);
        let subjects = tests.iter().zip(&entered_by).map(|(recorded, entered)| Subject {
            name: &recorded.test.name,
            package: &build.suite.programs[recorded.test.program].package,
            program: Some(recorded.test.program),
            recorded: Some(recorded),
            entered,
        });
        let subjects =
            subjects.chain(unrecorded.iter().map(|Unrecorded { name, package, program }| {
                Subject { name, package, program: *program, recorded: None, entered: &[] }
            }));
        let fingerprints = Fingerprints::of(job, build, &Vec::from_iter(subjects));
        let mut not_naming = HashMap::new();
        for key in job.version.catalog.keys().filter(|key| build.is_value(*key)) {
            let users = fingerprints.users_of(job, key);
            let is_other = |test: &mut u32| users.binary_search(&(*test as usize)).is_err();
            if let Some(site) = build.reach_of(job.version.catalog, key) {
                let others = || reached_by[site].extract_if(.., is_other).collect();
                not_naming.entry(site).or_insert_with(others);
            }
        }
        let functions = fingerprints.functions.iter().flatten().copied();
        let digests = functions.chain(fingerprints.tests.iter().map(|it| it.ran)).collect();
        Coverage {
            job,
            names,
            batches: batches::of(&tests, &file_users),
            failing,
            file_users,
            using_leftovers,
            first_sites,
            tests,
            reached_by,
            not_naming,
            entries,
            entered_by,
            unrecorded,
            fingerprints,
            digests,
            entered,
        }
    }

    pub fn reaching(&self, site: usize) -> impl Iterator<Item = TestId> + Clone + use<'_> {
        self.reached_by[site].iter().map(|test| TestId(*test as usize))
    }

    /// The same without the groups, which only repeat their members, unless nothing else reaches it.
    pub fn reaching_singly(&self, site: usize) -> Vec<TestId> {
        let (groups, single): (Vec<_>, Vec<_>) =
            self.reaching(site).partition(|test| self.test(*test).test.is_group());
        if single.is_empty() { groups } else { single }
    }

    pub fn test(&self, test: TestId) -> &Recorded {
        &self.tests[test.0]
    }

    pub fn tests(&self) -> impl Iterator<Item = (TestId, &Recorded)> {
        (0..).map(TestId).zip(&self.tests)
    }

    pub fn name_as_text(&self, test: TestId) -> &str {
        &self.names[test.0]
    }

    pub fn fingerprint(&self, test: TestId) -> Fingerprint {
        self.fingerprints.tests[test.0]
    }

    /// The tests that could notice a mutant, by their positions among the fingerprints. One with no record
    /// could too, whether or not it is named here.
    pub fn witnesses(&self, build: &Switched, key: MutantKey) -> Vec<usize> {
        let tests = match (
            build.boards[key.file].switch(key.index),
            build.reach_of(self.job.version.catalog, key),
        ) {
            (Some(switch), _) if !self.is_value(switch) => self.candidates(key, switch),
            (_, Some(site)) => self.reaching(site).collect(),
            (_, None) => return self.fingerprints.users_of(self.job, key).to_vec(),
        };
        tests.into_iter().map(|test| test.0).collect()
    }

    /// Of all that the verdict of a rebuild can depend on: what its killer could run and read, or
    /// else the same for each test that could notice it. With `is_alone`, the killer needs no
    /// other test. `None` if that is not known.
    pub fn basis_of_rebuild(
        &self,
        build: &Switched,
        key: MutantKey,
        (verdict, is_alone): (&Verdict, bool),
    ) -> Option<Digest> {
        let others = self.tests.len()..self.fingerprints.tests.len();
        let tests = match (&verdict.killed_by, verdict.status) {
            (Some(killer), _) => {
                let names = self.tests.iter().map(|it| &it.test.name);
                vec![
                    names
                        .chain(self.unrecorded.iter().map(|it| &it.name))
                        .position(|it| it == killer)?,
                ]
            }
            (None, Status::Survived) => {
                self.witnesses(build, key).into_iter().chain(others).collect()
            }
            (None, _) => return None,
        };
        // What one test leaves can decide what another does.
        if !self.using_leftovers.is_empty() {
            return None;
        }
        let groups =
            self.tests().filter(|(_, it)| it.test.is_group() && !is_alone).map(|(id, _)| id.0);
        let is_near = |group: &usize| {
            tests.iter().any(|at| {
                self.tests
                    .get(*at)
                    .is_some_and(|it| it.test.program == self.tests[*group].test.program)
            })
        };
        let of = |at: usize| {
            sum([self.fingerprints.tests[at].could_run, self.fingerprints.tests[at].read])
        };
        let of_tests = tests.iter().copied().chain(groups.filter(is_near)).map(of);
        Some(sum(of_tests.chain(self.fingerprints.viability_of(self.job, key).map(|it| it.digest))))
    }

    /// Whether it could do otherwise under `cargo test`, where it finds what an earlier test has left.
    pub fn uses_leftovers(&self, test: TestId) -> bool {
        let program = self.test(test).test.program;
        [Some(test.0), None]
            .into_iter()
            .any(|test| self.using_leftovers.contains(&User { program, test }))
    }

    pub fn is_entered(&self, key: MutantKey) -> bool {
        self.entered.contains(&(key.file, self.job.version.catalog.get(key).1.unit))
    }

    /// The tests that have to be run.
    pub fn candidates(&self, key: MutantKey, switch: Switch) -> Vec<TestId> {
        let is_conclusive = matches!(
            self.job.version.catalog.get(key).1.change,
            Change::Watched(Watch { conclusive: true, .. })
        );
        let others = self.not_naming.get(&switch.reach).into_iter().flatten();
        self.reaching(switch.reach)
            .filter(|test| !is_conclusive || self.effect(key, *test) != Effect::Same)
            .chain(others.map(|test| TestId(*test as usize)))
            .collect()
    }

    /// Whether the test's program has the value, and the test is not known to use it.
    pub fn is_remote(&self, switch: Switch, test: TestId) -> bool {
        self.not_naming.get(&switch.reach).is_some_and(|it| it.contains(&(test.0 as u32)))
    }

    /// Whether it chooses the value of a constant or a static.
    pub fn is_value(&self, switch: Switch) -> bool {
        self.not_naming.contains_key(&switch.reach)
    }

    pub fn effect(&self, key: MutantKey, test: TestId) -> Effect {
        let Change::Watched(watch) = &self.job.version.catalog.get(key).1.change else {
            return Effect::Unknown;
        };
        let bits = self.bits(test, self.first_sites[key.file] + watch.site);
        if bits & sign_bits(watch.sign) != 0 {
            Effect::Differs
        } else if bits & (OBSERVED | OPAQUE) == OBSERVED {
            Effect::Same
        } else {
            Effect::Unknown
        }
    }

    fn bits(&self, test: TestId, site: usize) -> u8 {
        let sites = &self.tests[test.0].sites;
        sites.binary_search_by_key(&(site as u32), |(site, _)| *site).map_or(0, |at| sites[at].1)
    }

    /// The functions that the last run on `map` entered, and that none of `tests` had before.
    pub fn detours(&self, map: &SharedMap, tests: &[TestId]) -> impl Iterator<Item = Digest> {
        let is_detour = move |site: usize| {
            map.site(site) != 0 && tests.iter().all(|t| self.bits(*t, site) == 0)
        };
        let entries = self.entries.iter().filter(move |(site, ..)| is_detour(*site));
        entries.map(|(_, file, unit)| self.fingerprints.functions[*file][*unit])
    }

    /// Whether a function has this digest, or a test has run just this.
    pub fn has_digest(&self, digest: Digest) -> bool {
        self.digests.contains(&digest)
    }
}

fn unrecorded(build: &Switched, failing: &[Test], withheld: &[Withheld]) -> Vec<Unrecorded> {
    let suite = &build.suite;
    let withheld = suite.tests.iter().filter(|test| withheld.iter().any(|it| it.name == test.name));
    let run = failing.iter().chain(withheld).map(|test| Unrecorded {
        name: test.name.clone(),
        package: suite.programs[test.program].package.clone(),
        program: Some(test.program),
    });
    let must_not_compile = |package: &String| (compile_fail_doctests(package), package.clone());
    let compiled =
        suite.broken.iter().cloned().chain(suite.compile_fail.keys().map(must_not_compile));
    run.chain(compiled.map(|(name, package)| Unrecorded { name, package, program: None })).collect()
}

/// How the runtime notes a sign at its site.
pub(crate) fn sign_bits(sign: Sign) -> u8 {
    match sign {
        Sign::Value(value) => value_sign(value),
        Sign::Gap(gap) => gap_sign(gap),
        Sign::Operator(operator) => operator_sign(operator),
    }
}
