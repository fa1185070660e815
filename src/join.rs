//! Joins what several builds of one version found. A test is one test in all that have it.

use std::collections::HashMap;

use model::{Status, Test, TestName, Verdict};
use mutator::{Catalog, MutantKey};
use runner::Verdicts;

/// The answer so far, to which each build's is added.
pub struct Joined {
    verdicts: Verdicts,
    /// Where each mutant's verdict is, and whether a build has given it one.
    positions: HashMap<MutantKey, (usize, bool)>,
    /// The position of each test, by its name and how many had that name before it.
    tests: HashMap<(TestName, usize), usize>,
}

impl Joined {
    pub fn new(catalog: &Catalog, mutants: &[MutantKey]) -> Joined {
        Joined::starting_from(Verdicts::pending(catalog, mutants))
    }

    fn starting_from(verdicts: Verdicts) -> Joined {
        let positions = verdicts.mutants.iter().enumerate().map(|(at, key)| (*key, (at, false)));
        let positions = positions.collect();
        Joined { verdicts, positions, tests: HashMap::new() }
    }

    pub fn with_status(&self, is_wanted: impl Fn(Status) -> bool) -> Vec<MutantKey> {
        let all = self.verdicts.mutants.iter().zip(&self.verdicts.all);
        all.filter(|(_, verdict)| is_wanted(verdict.status)).map(|(key, _)| *key).collect()
    }

    pub fn add(&mut self, mut more: Verdicts) {
        let moved = self.add_tests(&more.tests);
        for (key, mut verdict) in more.mutants.iter().zip(more.all) {
            let Some((at, is_judged)) = self.positions.get_mut(key) else { continue };
            let earlier = &mut self.verdicts.all[*at];
            if !*is_judged || weight(verdict.status) > weight(earlier.status) {
                verdict.tests.iter_mut().for_each(|test| *test = moved[*test]);
                *earlier = verdict;
            }
            *is_judged = true;
        }
        more.notes.retain(|note| !self.verdicts.notes.contains(note));
        self.verdicts.notes.extend(more.notes);
    }

    /// A build was stopped before its verdicts, so what the others left alive may yet be detected.
    pub fn cut_short(&mut self) {
        let is_open =
            |status| status != Status::Skipped && weight(status) < weight(Status::Pending);
        for verdict in
            self.verdicts.all.iter_mut().filter(|it| is_open(it.status) || it.is_equivalent())
        {
            *verdict = Verdict::default();
        }
        self.positions.values_mut().for_each(|(_, is_judged)| *is_judged = true);
    }

    pub fn finish(self) -> Verdicts {
        self.verdicts
    }

    /// Gives the position of each among all.
    fn add_tests(&mut self, tests: &[Test]) -> Vec<usize> {
        let (all, mut namesakes) = (&mut self.verdicts.tests, HashMap::new());
        let position = |test: &Test| {
            let nth = *namesakes.entry(test.name.clone()).and_modify(|n| *n += 1).or_default();
            let at = *self.tests.entry((test.name.clone(), nth)).or_insert(all.len());
            match all.get_mut(at) {
                Some(known) => known.flaky |= test.flaky,
                None => all.push(test.clone()),
            }
            at
        };
        tests.iter().map(position).collect()
    }
}

/// Of two builds' verdicts on a mutant, the heavier stands.
fn weight(status: Status) -> u8 {
    match status {
        Status::NotCompiled => 0,
        // A mutant is equivalent only if each build that has it proves so.
        Status::Skipped => 1,
        Status::Unreached => 2,
        Status::Survived => 3,
        Status::Flaky => 4,
        // A build that was cut short might have detected it.
        Status::Pending => 5,
        Status::Unviable => 6,
        Status::Killed | Status::Timeout => 7,
    }
}

#[cfg(test)]
mod tests {
    use Status::*;

    use super::*;

    fn verdicts(indices: &[usize], statuses: &[Status], tests: &[&str]) -> Verdicts {
        let verdict =
            |status: &Status| Verdict { status: *status, tests: vec![0], ..Verdict::default() };
        let test = |name: &&str| Test { name: TestName::parse(name), flaky: false };
        let mut verdicts = Verdicts::default();
        verdicts.mutants = indices.iter().map(|&index| MutantKey { file: 0, index }).collect();
        verdicts.all = statuses.iter().map(verdict).collect();
        verdicts.tests = tests.iter().map(test).collect();
        verdicts
    }

    fn after_one_build() -> Joined {
        let all = [0, 1, 2, 3, 4, 5];
        let mut joined = Joined::starting_from(verdicts(&all, &[Pending; 6], &[]));
        let first = [Killed, Survived, NotCompiled, NotCompiled, Survived, Unviable];
        joined.add(verdicts(&all, &first, &["a"]));
        joined
    }

    #[test]
    fn a_mutant_is_detected_by_any_build_and_left_out_only_by_all() {
        let mut joined = after_one_build();
        let asked =
            Vec::from_iter(joined.with_status(|it| !it.is_detected()).iter().map(|key| key.index));
        assert_eq!(asked, [1, 2, 3, 4, 5]);
        let second = [Killed, Unreached, NotCompiled, NotCompiled, Survived];
        joined.add(verdicts(&asked, &second, &["b", "a"]));
        let found = joined.finish().all.into_iter().map(|it| (it.status, it.tests[0]));
        let expected = [
            (Killed, 0),
            (Killed, 1),
            (Unreached, 1),
            (NotCompiled, 0),
            (Survived, 0),
            (Unviable, 0),
        ];
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn a_build_that_was_cut_short_leaves_no_survivor() {
        let mut joined = after_one_build();
        joined.cut_short();
        let found = Vec::from_iter(joined.finish().all.iter().map(|it| it.status));
        assert_eq!(found, [Killed, Pending, Pending, Pending, Pending, Unviable]);
    }
}
