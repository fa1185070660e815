//! Takes a version through the runner's three stages, once for each build that it needs.
//!
//! Each feature set is a build. So are the dependents that turn on more features of the chosen
//! packages: they judge only what the first build has left alive.

use std::collections::HashSet;

use model::{Status, Verdict};
use mutator::MutantKey;
use runner::{
    Behaviour, Error, Job, Recording, Verdicts, Version, Wanted, build, judge, judge_by_new_tests,
    record,
};

use crate::{
    feature_sets::set::FeatureSet,
    invocation::Invocation,
    jobs::{AllJobs, Jobs},
    join::Joined,
    proofs,
};

/// Each build is made when it is first needed.
pub struct Builds<'j> {
    jobs: &'j AllJobs<'j>,
    /// The files whose mutants may be asked for later. With these, each build is kept.
    files: Option<Vec<usize>>,
    sets: Vec<SetBuilds<'j>>,
    /// On the added sets that turned out to be of no use.
    notes: Vec<String>,
    /// For the merge base: why it does not build with an added set.
    pub failure: Option<Error>,
}

struct SetBuilds<'j> {
    jobs: &'j Jobs<'j>,
    /// It judges only the code that the user's sets leave out.
    is_added: bool,
    own: Option<Recording<'j>>,
    dependents: Option<Recording<'j>>,
}

pub fn verdicts(
    invocation: &Invocation,
    version: Version,
    mutants: &[MutantKey],
) -> Result<Verdicts, Error> {
    let jobs = AllJobs::new(invocation, version, &invocation.settings);
    Builds::new(&jobs, None).verdicts(mutants)
}

/// For the compiler's words on a file that the tool cannot parse.
pub fn check_that_it_builds(invocation: &Invocation, version: Version) -> Result<(), Error> {
    for jobs in &AllJobs::new(invocation, version, &invocation.settings).configured {
        invocation.run(version, || build(jobs.own()?, Wanted::default()).map(drop))?;
    }
    Ok(())
}

impl<'j> Builds<'j> {
    pub fn new(jobs: &'j AllJobs<'j>, files: Option<Vec<usize>>) -> Builds<'j> {
        let sets = jobs.configured.iter().map(|jobs| SetBuilds::new(jobs, false)).collect();
        Builds { jobs, files, sets, notes: Vec::new(), failure: None }
    }

    pub fn add_set(&mut self, set: FeatureSet) {
        self.sets.extend(self.jobs.add(set).map(|jobs| SetBuilds::new(jobs, true)));
    }

    /// Those that have not failed.
    pub fn added_sets(&self) -> impl Iterator<Item = &FeatureSet> {
        self.sets.iter().filter(|it| it.is_added).filter_map(|it| it.jobs.set())
    }

    pub fn verdicts(&mut self, mutants: &[MutantKey]) -> Result<Verdicts, Error> {
        let mut joined = Joined::new(self.jobs.version.catalog, mutants);
        let is_whole = self.for_each_set(|set, coverage_of| {
            let mutants = &match set.is_added {
                true => joined.with_status(|status| status == Status::NotCompiled),
                false => joined.with_status(|status| !status.is_detected()),
            };
            if mutants.is_empty() && set.own.is_none() {
                return Ok(());
            }
            set.judge(Wanted { mutants, coverage_of }, &mut joined)
        })?;
        if !is_whole {
            joined.cut_short();
        }
        let mut verdicts = joined.finish();
        verdicts.notes.extend(self.notes.iter().cloned());
        if self.failure.is_some() {
            let left_out = verdicts.all.iter_mut().filter(|it| it.status == Status::NotCompiled);
            left_out.for_each(|verdict| *verdict = Verdict::default());
        }
        Ok(verdicts)
    }

    /// What the tests do with no mutant. `None` if a build with every mutant in it fails, or the run is
    /// stopped.
    pub fn behaviour(&mut self) -> Result<Option<Behaviour>, Error> {
        let mut all = Some(Behaviour::default());
        let is_whole = self.for_each_set(|set, files| {
            for (label, new) in set.behaviours(files.unwrap_or_default())? {
                all = all.take().zip(new).map(|(all, new)| all.joined(new, &label, set.is_added));
            }
            Ok(())
        })?;
        Ok(if is_whole { all } else { None })
    }

    /// The ids of those that survived the first build in an earlier run, if nothing has changed since.
    pub fn likely_survivors(&self) -> Result<HashSet<String>, Error> {
        self.sets.first().map_or(Ok(HashSet::new()), |set| Ok(set.jobs.own()?.known_survivors()))
    }

    /// False if the run is stopped before all have had their turn.
    fn for_each_set(
        &mut self,
        mut work: impl FnMut(&mut SetBuilds<'j>, Option<&[usize]>) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let AllJobs { invocation, version, .. } = *self.jobs;
        let (mut is_whole, mut at) = (true, 0);
        while let Some(set) = self.sets.get_mut(at) {
            let (is_added, label) = (set.is_added, set.jobs.label());
            let ended = invocation.run(version, || work(set, self.files.as_deref()));
            if self.files.is_none() {
                (set.own, set.dependents) = (None, None);
            }
            match ended {
                // The change may be the one that adds the feature.
                Err(Error::Usage(_)) if version.is_base && self.sets.len() > 1 => {}
                // Or the one that mends it.
                Err(error @ Error::DoesNotBuild(_)) if is_added && version.is_base => {
                    self.failure = Some(error);
                }
                Err(
                    error @ (Error::Usage(_) | Error::DoesNotBuild(_) | Error::TestsFail { .. }),
                ) if is_added && !version.is_base => {
                    let why = error.to_string();
                    let why = why.lines().next().unwrap_or_default().trim_end_matches(':');
                    self.notes.push(format!("Changed code needs {label}, and with that {why}."));
                }
                ended => {
                    (is_whole, at) = (ended?.is_some() && is_whole, at + 1);
                    continue;
                }
            }
            self.sets.remove(at);
        }
        Ok(is_whole)
    }
}

impl<'j> SetBuilds<'j> {
    fn new(jobs: &'j Jobs<'j>, is_added: bool) -> SetBuilds<'j> {
        SetBuilds { jobs, is_added, own: None, dependents: None }
    }

    fn judge(&mut self, wanted: Wanted, joined: &mut Joined) -> Result<(), Error> {
        let invocation = self.jobs.invocation;
        let job = self.jobs.own()?;
        if invocation.names_mutants
            && wanted.coverage_of.is_none()
            && let Some(verdicts) = judge_by_new_tests(job, wanted.mutants)?
        {
            joined.add(invocation.noting(verdicts));
            return Ok(());
        }
        let own = Answer::of(&mut self.own, job, wanted)?;
        let (survivors, others) = match &own {
            Answer::Known(_, known) => (known.undetected(), &known.other_dependents[..]),
            Answer::ToBeJudged(recording) => {
                (wanted.mutants.to_vec(), recording.other_dependents())
            }
        };
        // Whatever keeps a dependent's tests from judging is said before any mutant runs.
        let mut dependents = None;
        if !survivors.is_empty()
            && let Some(job) = self.jobs.with(others)?
        {
            invocation.progress.hide_survivors();
            let wanted = Wanted { mutants: &survivors, ..wanted };
            dependents = Some(Answer::of(&mut self.dependents, job, wanted)?);
        }
        let (verdicts, survivors) = own.verdicts(invocation, wanted.mutants)?;
        joined.add(verdicts);
        if let Some(dependents) = dependents {
            joined.add(dependents.verdicts(invocation, &survivors)?.0);
        }
        Ok(())
    }

    /// Each with the name of its build.
    fn behaviours(&mut self, files: &[usize]) -> Result<Vec<(String, Option<Behaviour>)>, Error> {
        let of = |kept: &mut Option<Recording<'j>>, job: &'j Job<'j>| {
            if kept.is_none()
                && let Some(known) = job.known_behaviour(files)
            {
                return Ok(Some(known));
            }
            recorded(kept, job, Wanted { mutants: &[], coverage_of: Some(files) })?.behaviour(files)
        };
        let (label, own) = (self.jobs.label(), of(&mut self.own, self.jobs.own()?)?);
        let others = self.jobs.with(own.as_ref().map_or(&[], |it| &it.other_dependents))?;
        let mut all = vec![(label.clone(), own)];
        if let Some(job) = others {
            all.push((format!("{label} with its dependents"), of(&mut self.dependents, job)?));
        }
        Ok(all)
    }
}

enum Answer<'r, 'j> {
    /// Nothing has changed since an earlier run.
    Known(&'j Job<'j>, Box<Verdicts>),
    ToBeJudged(&'r Recording<'j>),
}

impl<'r, 'j> Answer<'r, 'j> {
    fn of(
        kept: &'r mut Option<Recording<'j>>,
        job: &'j Job<'j>,
        wanted: Wanted,
    ) -> Result<Self, Error> {
        Ok(match job.known_verdicts(wanted.mutants) {
            // With no mutant, a record still has its tests and its notes to give.
            Some(verdicts) if kept.is_none() || !wanted.mutants.is_empty() => {
                Answer::Known(job, verdicts.into())
            }
            _ => Answer::ToBeJudged(recorded(kept, job, wanted)?),
        })
    }

    /// Also the mutants that no test has detected, be they equivalent or not.
    fn verdicts(
        self,
        invocation: &Invocation,
        mutants: &[MutantKey],
    ) -> Result<(Verdicts, Vec<MutantKey>), Error> {
        let (job, build, mut verdicts) = match self {
            Answer::Known(job, verdicts) => (job, None, *verdicts),
            Answer::ToBeJudged(it) => (it.build.job(), Some(&it.build), judge(it, mutants)?),
        };
        let undetected = verdicts.undetected();
        if !job.version.is_base && verdicts.stopped.is_none() {
            let all = verdicts.mutants.iter().copied().zip(&mut verdicts.all);
            match proofs::set_aside(
                job,
                build,
                all.filter(|(key, _)| invocation.proves(&job.version.catalog.get(*key).1.id)),
            ) {
                Err(stop) if stop.is_stop() => verdicts.stopped = Some(stop),
                proved => proved?,
            }
        }
        Ok((invocation.noting(verdicts), undetected))
    }
}

fn recorded<'r, 'j>(
    kept: &'r mut Option<Recording<'j>>,
    job: &'j Job<'j>,
    wanted: Wanted,
) -> Result<&'r Recording<'j>, Error> {
    match kept {
        Some(recording) => Ok(recording),
        None => Ok(kept.insert(record(build(job, wanted)?)?)),
    }
}
