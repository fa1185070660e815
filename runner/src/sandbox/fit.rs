//! Finds the strongest protection under which a test passes with no mutant, so that the sandbox
//! changes no answer.

use super::{
    access::{Access, Protection},
    places::Places,
    unwatched::Sharing,
};
use crate::{error::Error, os::plan::Observed};

/// How often a test fails under the strongest protection before a weaker one is believed to help.
const TRIES: usize = 5;
/// Each round lets a test get further, and so ask for more.
const MOST_WIDENINGS: usize = 6;

/// One run with no mutant.
pub(crate) struct Attempt<T> {
    pub has_passed: bool,
    /// It took too long to be repeated often.
    pub is_dear: bool,
    pub seen: Observed,
    pub result: T,
}

impl<T> Attempt<T> {
    fn next_access(&self, access: &Access, places: &Places) -> Access {
        let mut wider = access.widened(&self.seen, places);
        // With no sandbox, another run may have been in its way, and neither need show a sign of it.
        let may_be_hindered =
            access.protection >= Protection::None || access.sharing != Sharing::Watched;
        wider.needs_to_be_alone |= !self.has_passed && may_be_hindered;
        wider
    }
}

pub(crate) struct Fit<T> {
    pub access: Access,
    /// `None` if it fails however it is run.
    pub passed: Option<T>,
    /// Its failures under the strongest protection.
    pub failed: Vec<T>,
    /// It both failed and passed under one protection.
    pub is_flaky: bool,
}

/// `possible` is what the machine allows, the strongest first. `run` gives `None` if the system
/// cannot set that boundary up.
pub(super) fn fit<T>(
    first: Access,
    possible: &[Protection],
    places: &Places,
    mut run: impl FnMut(&Access) -> Result<Option<Attempt<T>>, Error>,
) -> Result<Fit<T>, Error> {
    let mut attempt = |access: &mut Access| {
        let mut last = run(access)?;
        for _ in 0..MOST_WIDENINGS {
            match last.as_ref().map(|last| last.next_access(access, places)) {
                Some(wider) if wider != *access => *access = wider,
                _ => break,
            }
            last = run(access)?;
        }
        Ok::<_, Error>(last)
    };
    let mut fit = Fit { access: first, passed: None, failed: Vec::new(), is_flaky: false };
    let (mut weaker, mut is_dear) = (None, false);
    for nth in 1..=TRIES {
        match attempt(&mut fit.access)? {
            Some(Attempt { has_passed: true, result, .. }) => {
                return Ok(Fit { passed: Some(result), is_flaky: !fit.failed.is_empty(), ..fit });
            }
            Some(failure) => {
                is_dear = failure.is_dear;
                fit.failed.push(failure.result);
            }
            None => {}
        }
        // A flaky test mostly shows by now, and is spared a run with less protection.
        if nth == TRIES / 2 || (nth == 1 && is_dear) {
            let fallbacks = fit.access.fallbacks(possible);
            let skipped = if is_dear { fallbacks.len().saturating_sub(1) } else { 0 };
            // For a dear test, the weakest shows first whether any of them is worth trying.
            let is_hopeless = match fallbacks.get(skipped).filter(|_| is_dear) {
                Some(weakest) => !attempt(&mut weakest.clone())?.is_some_and(|it| it.has_passed),
                None => false,
            };
            for mut access in fallbacks.into_iter().filter(|_| !is_hopeless) {
                if let Some(passed) = attempt(&mut access)?.filter(|attempt| attempt.has_passed) {
                    weaker = Some((access, passed.result));
                    break;
                }
            }
            if is_dear {
                break;
            }
        }
    }
    Ok(match weaker {
        Some((access, result)) => Fit { access, passed: Some(result), ..fit },
        None => fit,
    })
}

#[cfg(test)]
mod tests {
    use super::{super::places::example, *};

    /// The fit of a test that passes as `passes` says, and the number of its runs.
    fn fit_of(is_dear: bool, mut passes: impl FnMut(&Access) -> bool) -> (Fit<()>, usize) {
        let mut runs = 0;
        let run = |access: &Access| {
            runs += 1;
            let seen = Observed { is_complete: true, ..Observed::default() };
            Ok(Some(Attempt { has_passed: passes(access), is_dear, seen, result: () }))
        };
        let fit = fit(Access::new(Protection::Isolated), &Protection::ALL, &example(), run);
        (fit.unwrap(), runs)
    }

    #[test]
    fn a_test_gets_the_strongest_protection_that_it_passes_under() {
        for (needed, is_dear) in
            Protection::ALL.into_iter().flat_map(|it| [(it, false), (it, true)])
        {
            let (fit, _) = fit_of(is_dear, |access| access.protection >= needed);
            assert_eq!(
                (fit.access.protection, fit.passed, fit.is_flaky),
                (needed, Some(()), false)
            );
        }
        assert_eq!(fit_of(false, |_| true).1, 1);
    }

    #[test]
    fn the_machines_network_comes_before_less_protection() {
        let (fit, _) = fit_of(false, |access| access.uses_service);
        assert_eq!(fit.access, Access { uses_service: true, ..Access::new(Protection::Isolated) });
    }

    #[test]
    fn a_flaky_test_keeps_its_protection() {
        let mut results = [false, false, true, false, true].into_iter();
        let (fit, _) = fit_of(false, |_| results.next().unwrap());
        assert_eq!((fit.access.protection, fit.is_flaky), (Protection::Isolated, true));
    }

    #[test]
    fn with_no_sandbox_a_failure_beside_other_runs_does_not_count() {
        let run = |access: &Access| {
            let seen = Observed { is_complete: true, ..Observed::default() };
            let has_passed = access.needs_to_be_alone;
            Ok(Some(Attempt { has_passed, is_dear: false, seen, result: () }))
        };
        let fit = fit(Access::new(Protection::None), &[Protection::None], &example(), run).unwrap();
        assert_eq!((fit.passed, fit.is_flaky), (Some(()), false));
    }

    #[test]
    fn a_test_that_always_hangs_is_run_twice() {
        let (fit, runs) = fit_of(true, |_| false);
        assert_eq!((fit.access.protection, fit.passed, runs), (Protection::Isolated, None, 2));
    }

    #[test]
    fn a_test_is_run_again_once_it_may_write_where_it_tried_to() {
        let run = |access: &Access| {
            let created_in = ["/srv/data".into()].into();
            let seen = Observed { is_complete: true, created_in, ..Observed::default() };
            Ok(Some(Attempt {
                has_passed: true,
                is_dear: false,
                seen,
                result: access.created_in.len(),
            }))
        };
        let fit =
            fit(Access::new(Protection::Isolated), &Protection::ALL, &example(), run).unwrap();
        assert_eq!(fit.passed, Some(1));
    }
}
