//! Puts mutants into one build where no one's test can notice another.

use std::collections::BTreeSet;

use mutator::Span;

/// That a test fails on a mutant.
pub(super) struct Claim {
    pub draft: usize,
    pub wanted: usize,
    pub file: usize,
    pub span: Span,
    /// The site that a test has to reach to notice the mutant.
    pub site: u32,
    /// All that the test reaches, with the mutant or without.
    pub reached: BTreeSet<u32>,
}

/// The largest comes first.
pub(super) fn batches(claims: &[Claim]) -> Vec<Vec<&Claim>> {
    let mut all: Vec<Vec<&Claim>> = Vec::new();
    let mut order = Vec::from_iter(claims);
    order.sort_by_cached_key(|claim| {
        std::cmp::Reverse(claims.iter().filter(|it| !are_apart(claim, it)).count())
    });
    for claim in order {
        match all.iter_mut().find(|batch| batch.iter().all(|it| are_apart(claim, it))) {
            Some(batch) => batch.push(claim),
            None => all.push(vec![claim]),
        }
    }
    all.sort_by_key(|batch| std::cmp::Reverse(batch.len()));
    all
}

fn are_apart(one: &Claim, other: &Claim) -> bool {
    let overlap = one.file == other.file
        && one.span.start <= other.span.end
        && other.span.start <= one.span.end;
    !overlap && !one.reached.contains(&other.site) && !other.reached.contains(&one.site)
}

#[test]
fn a_mutant_that_another_test_reaches_gets_another_build() {
    let claim = |site: u32, reached: &[u32]| Claim {
        draft: 0,
        wanted: 0,
        file: 0,
        span: 10 * site as usize..10 * site as usize + 1,
        site,
        reached: reached.iter().copied().collect(),
    };
    let claims = [claim(1, &[1]), claim(2, &[1, 2]), claim(3, &[3])];
    let sites =
        batches(&claims).into_iter().map(|batch| Vec::from_iter(batch.iter().map(|it| it.site)));
    assert_eq!(Vec::from_iter(sites), [vec![1, 3], vec![2]]);
}
