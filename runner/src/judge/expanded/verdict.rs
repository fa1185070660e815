//! The order of the steps for one macro's mutant, and why it lived if none has detected it.

use model::{Cause, Engine, Status, Verdict};

use super::trial::{Expander, Finding, Trial};
use crate::{
    error::Error,
    expansion::{
        callers::Role,
        compiler::{Outcome, Step},
    },
    judge::reason,
    policy::runs::TestId,
    rebuild::Rebuilt,
    wording::verdict,
};

/// Returns from a function that gives a [`Finding`], unless this one is nothing.
macro_rules! go_on {
    ($finding:expr) => {
        match $finding {
            Finding::Nothing => {}
            other => return Ok(other),
        }
    };
}

impl Trial<'_, '_, '_> {
    /// `None` if only a rebuild can tell.
    pub fn verdict(&mut self) -> Result<Option<Rebuilt>, Error> {
        let (callers, mut changed) = (&self.expander.callers, Vec::new());
        let reaching = (0..callers.len())
            .filter(|at| callers[*at].unmutated.sites.contains(&self.switch.reach));
        let reaching = Vec::from_iter(reaching);
        Ok(match self.find(&reaching, &mut changed)? {
            Finding::Nothing => Some(self.survivor(&reaching, &changed).into()),
            Finding::Verdict(it) => Some(*it),
            Finding::NeedsRebuild => None,
        })
    }

    /// `changed` gets the callers that expand to other code.
    fn find(&mut self, reaching: &[usize], changed: &mut Vec<usize>) -> Result<Finding, Error> {
        let Expander { judge, callers, .. } = self.expander;
        let (doctests, crates): (Vec<usize>, Vec<usize>) =
            reaching.iter().partition(|at| callers[**at].input.source.is_some());
        for at in crates {
            go_on!(self.expand(at, changed)?);
        }
        // No test kills a mutant with which any crate does not compile.
        for at in changed.clone().into_iter().skip(1) {
            go_on!(self.compile(at, Step::Check)?);
        }
        for at in changed.clone() {
            go_on!(self.compile_and_test(at)?);
        }
        // A test that reaches the edit while it runs must also have the code that the edit expands to.
        let mut at_run_time = judge.coverage.candidates(self.key, self.switch);
        let mut take = |tests: Vec<TestId>| {
            Vec::from_iter(at_run_time.extract_if(.., |it| tests.binary_search(it).is_ok()))
        };
        changed.iter().for_each(|at| drop(take(self.tests_of(*at))));
        let doctests = Vec::from_iter(doctests.into_iter().map(|at| (at, take(self.tests_of(at)))));
        go_on!(self.test(&at_run_time, None)?);
        for (at, at_run_time) in doctests {
            go_on!(self.expand(at, changed)?);
            go_on!(if changed.contains(&at) {
                self.compile_and_test(at)?
            } else {
                self.test(&at_run_time, None)?
            });
        }
        Ok(Finding::Nothing)
    }

    fn expand(&mut self, at: usize, changed: &mut Vec<usize>) -> Result<Finding, Error> {
        let (caller, outcome) = (&self.expander.callers[at], self.outcome(at, Step::Expand)?);
        // A macro can report an error apart from the tokens that it returns.
        let is_as_before = matches!(outcome, Outcome::Refused(_)) == caller.unmutated.is_refused;
        go_on!(self.finding(at, Step::Expand, outcome)?);
        if !is_as_before
            || caller.unmutated.digest.is_none()
            || self.worker.map.expanded() != caller.unmutated.digest
        {
            changed.push(at);
        }
        Ok(if caller.role == Role::Used && changed.contains(&at) {
            Finding::NeedsRebuild
        } else {
            Finding::Nothing
        })
    }

    fn compile_and_test(&mut self, at: usize) -> Result<Finding, Error> {
        let program = self.place_for_program(at);
        go_on!(self.compile(at, Step::Link(&program))?);
        let tests = self.tests_of(at);
        if let Role::Tests(position) = self.expander.callers[at].role
            && !self.has_no_new_test(position, &program)?
        {
            return Ok(Finding::NeedsRebuild);
        }
        match self.test(&tests, Some(&program))? {
            Finding::Verdict(_) if !self.is_faithful(at)? => Ok(Finding::NeedsRebuild),
            finding => Ok(finding),
        }
    }

    fn survivor(&self, reaching: &[usize], changed: &[usize]) -> Verdict {
        let Expander { judge, callers, .. } = self.expander;
        let (cause, reason) = match (reaching, changed) {
            (_, [first, ..]) => (
                Cause::MissingAssertion,
                format!(
                    "the macro expands to other code in {}, and no test fails",
                    callers[*first].label
                ),
            ),
            ([first, ..], []) => (
                Cause::MissingInput,
                format!(
                    "each call that reaches this expands to the same code, as in {}",
                    callers[*first].label
                ),
            ),
            ([], []) => {
                let catalog = judge.recording.job().version.catalog;
                let mut verdict =
                    reason::of_survivor(catalog, judge.coverage, self.key, self.switch);
                let (file, mutant) = catalog.get(self.key);
                let first_site = judge.switched.first_sites[self.key.file];
                let of_file = first_site..first_site + file.site_count();
                let mut sites =
                    callers.iter().flat_map(|it| it.unmutated.sites.range(of_file.clone()));
                if verdict.status == Status::Unreached
                    && sites.any(|it| file.unit_of_site(it - first_site) == Some(mutant.unit))
                {
                    let reason = format!(
                        "macro calls run `{}`, but none gets this far",
                        file.units[mutant.unit].name
                    );
                    (verdict.cause, verdict.reason) = (Some(Cause::BranchUnreached), Some(reason));
                }
                return verdict;
            }
        };
        Verdict { cause: Some(cause), ..verdict(Status::Survived, Engine::Switch, reason) }
    }
}
