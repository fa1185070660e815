//! The record, turned round: for each mutant, the tests that reach it and those that could notice.

use std::collections::HashSet;

use mutator::{Change, MutantKey, Sign, Switch, Watch};

use super::{build::Build, record::Recorded};
use crate::{
    cache::store::{Digest, digest},
    os::map::SharedMap,
    policy::runs::TestId,
    runtime::layout::{OBSERVED, OPAQUE, gap_sign, operator_sign, value_sign},
    task::Task,
};

pub(super) struct Coverage<'a> {
    task: Task<'a>,
    first_sites: &'a [usize],
    /// By id.
    tests: &'a [Recorded],
    /// For each site, the tests that reach it. Those that do least come first.
    reached_by: Vec<Vec<u32>>,
    /// The site of each function's entry, with its file and unit.
    pub entries: Vec<(usize, usize, usize)>,
    /// For each test: its name, and the text of every function that it enters.
    test_digests: Vec<Digest>,
    unit_digests: HashSet<Digest>,
    /// Each unit in which a test reaches anything, with its file.
    entered: HashSet<(usize, usize)>,
}

/// What one test's run with no mutant shows of a mutant that it reaches.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    /// The mutant would have given the same values.
    Same,
    Differs,
    Unknown,
}

impl<'a> Coverage<'a> {
    pub fn new(task: Task<'a>, build: &'a Build, tests: &'a [Recorded]) -> Coverage<'a> {
        // Reports show this order, so it does not depend on the clock.
        let mut order: Vec<usize> = (0..tests.len()).collect();
        order.sort_by_key(|at| {
            let Recorded { test, access, steps, .. } = &tests[*at];
            (test.is_group(), access.is_some(), (steps + 1).ilog2(), &test.name)
        });
        let first_sites = &build.first_sites[..];
        let mut reached_by = vec![Vec::new(); first_sites[first_sites.len() - 1]];
        for at in order {
            tests[at].sites.iter().for_each(|(site, _)| reached_by[*site as usize].push(at as u32));
        }
        let (mut entries, mut entered) = (Vec::new(), HashSet::new());
        for (file, source) in task.job.catalog.files.iter().enumerate() {
            let reached = (0..source.site_count())
                .filter(|at| !reached_by[first_sites[file] + at].is_empty());
            entered.extend(reached.filter_map(|site| Some((file, source.unit_of_site(site)?))));
            let of_file = source.units.iter().enumerate();
            entries.extend(
                of_file.filter_map(|(unit, u)| Some((first_sites[file] + u.entry?, file, unit))),
            );
        }
        let mut test_digests: Vec<Digest> = tests.iter().map(|r| digest(&[&r.test.name])).collect();
        let mut unit_digests = HashSet::new();
        for &(site, file, unit) in &entries {
            let of_unit = task.cache.keys.units[file][unit];
            unit_digests.insert(of_unit);
            for test in &reached_by[site] {
                test_digests[*test as usize] = test_digests[*test as usize].wrapping_add(of_unit);
            }
        }
        // A function that the build left as it was written does not show who enters it.
        let bare = entries.iter().filter(|(_, file, unit)| !build.boards[*file].is_marked(*unit));
        let bare = bare.fold(0, |sum: Digest, (_, file, unit)| {
            sum.wrapping_add(task.cache.keys.units[*file][*unit])
        });
        test_digests.iter_mut().for_each(|digest| *digest = digest.wrapping_add(bare));
        Coverage {
            task,
            first_sites,
            tests,
            reached_by,
            entries,
            test_digests,
            unit_digests,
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

    pub fn test(&self, test: TestId) -> &'a Recorded {
        &self.tests[test.0]
    }

    pub fn tests(&self) -> impl Iterator<Item = (TestId, &'a Recorded)> + use<'a> {
        (0..).map(TestId).zip(self.tests)
    }

    /// Stands for these tests and all that they enter, in any order.
    pub fn digest(&self, tests: &[TestId]) -> Digest {
        let mixed = |test: &TestId| {
            let own = self.test_digests[test.0];
            own.wrapping_mul(own >> 32 | 1)
        };
        tests.iter().map(mixed).fold(0, Digest::wrapping_add)
    }

    pub fn is_entered(&self, key: MutantKey) -> bool {
        self.entered.contains(&(key.file, self.task.job.catalog.get(key).1.unit))
    }

    /// The tests that have to be run.
    pub fn candidates(&self, key: MutantKey, switch: Switch) -> Vec<TestId> {
        let is_conclusive = matches!(
            self.task.job.catalog.get(key).1.change,
            Change::Watched(Watch { conclusive: true, .. })
        );
        self.reaching(switch.reach)
            .filter(|test| !is_conclusive || self.effect(key, *test) != Effect::Same)
            .collect()
    }

    pub fn effect(&self, key: MutantKey, test: TestId) -> Effect {
        let Change::Watched(watch) = &self.task.job.catalog.get(key).1.change else {
            return Effect::Unknown;
        };
        let bits = self.bits(test, self.first_sites[key.file] + watch.site);
        let sign = match watch.sign {
            Sign::Value(value) => value_sign(value),
            Sign::Gap(gap) => gap_sign(gap),
            Sign::Operator(operator) => operator_sign(operator),
        };
        if bits & sign != 0 {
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
        entries.map(|(_, file, unit)| self.task.cache.keys.units[*file][*unit])
    }

    pub fn is_unchanged(&self, function: &Digest) -> bool {
        self.unit_digests.contains(function)
    }
}
