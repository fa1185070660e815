//! Runs each test with no mutant, to learn what it reaches and what it needs of the sandbox.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
};

use model::Stage;
use sandbox::{Access, Fit, Level, Permit, Pool, locked};

use super::{
    groups,
    leftovers::{FileUsers, User},
    own_builds, real_path,
    recorded::{Files, Recorded},
    single::{Outcome, Recorder},
    worker::Worker,
};
use crate::{
    build::{
        suite::{Kind, Test, Threads},
        switched::Switched,
    },
    cargo::{command::Cargo, test_args},
    error::Error,
    session::Event,
    withheld::{Why, Withheld},
};

#[derive(Default)]
pub(super) struct Record {
    pub tests: Vec<Recorded>,
    /// The tests that fail here, alone or among the others of their program.
    pub failing: Vec<Test>,
    /// What the first of those printed.
    pub first_failure: Option<String>,
    pub withheld: Vec<Withheld>,
    pub file_users: FileUsers,
    /// The tests that find a file which another leaves, and that no group shows so.
    pub using_leftovers: BTreeSet<User>,
}

pub(super) fn record(cargo: &Cargo, switched: &Switched) -> Result<Record, Error> {
    let (Cargo { job, sandbox, .. }, suite, tree) = (cargo, &switched.suite, &switched.tree);
    job.session.begin(Stage::Record, Some(suite.tests.len()));
    let mut recorder = Recorder {
        job,
        sandbox,
        switched,
        at_real_path: None,
        for_cargo: own_builds::variables(cargo, tree),
        naming_cargo: own_builds::naming_cargo(job.version.catalog),
        found_running_cargo: Mutex::default(),
    };
    if tree.is_copy() && sandbox.level() != Level::None {
        recorder.at_real_path =
            Some(real_path::programs(suite, tree, job.version.project.root.as_str())?);
    }
    let pool = Worker::pool(job, switched, None)?;
    let mut outcomes = pool.map(&suite.tests, |worker, permit, test| {
        if recorder.is_found_running_cargo(test) {
            return Ok(Outcome::RunsCargo);
        }
        let outcome = recorder.alone(worker, permit, test)?;
        job.session.tell(Event::Advanced(None));
        Ok(outcome)
    })?;
    let all = suite.tests.iter().zip(&mut outcomes);
    let (tests, places): (Vec<_>, Vec<_>) =
        all.filter(|(test, _)| recorder.is_found_running_cargo(test)).unzip();
    if !tests.is_empty() {
        let again = recorder.with_cargo(&pool, &tests)?;
        places.into_iter().zip(again).for_each(|(place, outcome)| *place = outcome);
    }
    pool.idle_workers().iter_mut().try_for_each(|worker| worker.keep_servers(0))?;
    let (mut record, mut outputs) = (Record::default(), HashMap::new());
    for (test, outcome) in suite.tests.iter().zip(outcomes) {
        match outcome {
            Outcome::Passed(recorded) => record.tests.push(*recorded),
            Outcome::Failed(output) => {
                record.failing.push(test.clone());
                outputs.insert(&test.name, output);
            }
            Outcome::Withheld(why, sites) => {
                record.withheld.push(recorder.withheld(test, why, sites))
            }
            Outcome::Ignored | Outcome::RunsCargo => {}
        }
    }
    let sharing_files = recorder.note_file_users(&mut record);
    let groups = groups::of(job, switched, (&record.tests, &record.failing), &sharing_files);
    let groups = pool.map(&groups, |worker, permit, (group, access)| {
        recorder.together(worker, permit, group, access)
    })?;
    for group in groups.into_iter().flatten() {
        record.failing.retain(|test| test.program != group.test.program);
        record.tests.push(group);
    }
    let has_group =
        |at: &usize| record.tests.iter().any(|it| it.test.is_group() && it.test.program == *at);
    let ungrouped = sharing_files.into_iter().filter(|at| sandbox.can_observe() && !has_group(at));
    record
        .using_leftovers
        .extend(Vec::from_iter(ungrouped.map(|program| User { program, test: None })));
    record.first_failure = record.failing.first().and_then(|test| outputs.remove(&test.name));
    job.cache.inputs.keep()?;
    Ok(record)
}

impl Recorder<'_> {
    /// Records all the tests of the programs that run cargo: see [`own_builds`].
    fn with_cargo(
        &self,
        pool: &Pool<Worker, Error>,
        tests: &[&Test],
    ) -> Result<Vec<Outcome>, Error> {
        let Recorder { job, switched, .. } = self;
        job.session.begin(Stage::Record, Some(tests.len()));
        pool.idle_workers().iter_mut().try_for_each(|worker| worker.keep_servers(0))?;
        for test in tests {
            switched.suite.programs[test.program].for_cargo.get_or_init(|| self.for_cargo.clone());
            // No other run may go on while the tree changes.
            pool.once(|worker, permit| {
                own_builds::keep_build(job, switched, |place, access| {
                    worker.run_in_sandbox(self.order(&[test], 0, permit), access, place)
                })
            })?;
        }
        pool.map(tests, |worker, permit, test| {
            job.session.tell(Event::Advanced(None));
            self.alone(worker, permit, test)
        })
    }

    fn together(
        &self,
        worker: &mut Worker,
        permit: &Permit,
        group: &Test,
        access: &Access,
    ) -> Result<Option<Recorded>, Error> {
        for threads in [Threads::One, Threads::AsCargoHasIt] {
            let group = Test { threads, ..group.clone() };
            let fit =
                self.sandbox.fit(access.clone(), |it| self.attempt(worker, permit, &group, it))?;
            if let Fit::Passes { access, result, is_flaky } = fit
                && let Outcome::Passed(recorded) = result.settled(access, is_flaky)
            {
                return Ok(Some(*recorded));
            }
        }
        Ok(None)
    }

    fn withheld(&self, test: &Test, why: Why, sites: Option<Vec<u32>>) -> Withheld {
        let suite = &self.switched.suite;
        // `--skip` is exact only if the user's filters are too, and it holds for every program.
        let can_be_skipped = !test.filters.is_empty()
            && test_args::for_choosing(&self.job.settings.test_args).is_empty()
            && suite.tests.iter().filter(|other| other.filters == test.filters).count() == 1
            && suite.programs.iter().all(|program| program.kind != Kind::Custom);
        let package = suite.programs[test.program].package.clone();
        Withheld { name: test.name.clone(), package, why, sites, can_be_skipped }
    }

    /// Gives the programs in which one test may find a file that another leaves.
    fn note_file_users(&self, record: &mut Record) -> BTreeSet<usize> {
        let Record { tests, failing, file_users, using_leftovers, .. } = record;
        let user = |at: usize| User { program: tests[at].test.program, test: Some(at) };
        (0..tests.len()).for_each(|at| file_users.add(user(at), &tests[at].files));
        let read_only = tests.iter().filter(|it| it.access.is_none()).map(|it| it.test.program);
        let with_read_only =
            BTreeSet::from_iter(read_only.chain(failing.iter().map(|it| it.program)));
        for (at, program) in self.switched.suite.programs.iter().enumerate() {
            let seen = locked(&program.seen);
            // It also has what the other tests did before they turned out to need the sandbox.
            let (read, looked_at) = seen.by_read_only.clone();
            if with_read_only.contains(&at) {
                let files = Files { read, looked_at, ..Files::default() };
                file_users.add(User { program: at, test: None }, &files);
            }
            file_users.is_partial |= seen.is_partial && tests.len() > 1;
        }
        let mut sharing = BTreeSet::new();
        for (at, Recorded { test, files, .. }) in tests.iter().enumerate() {
            let finding = file_users.that_find(user(at), &files.left);
            // Programs run one after the other, in this order.
            using_leftovers.extend(finding.iter().filter(|user| user.program > test.program));
            if finding.iter().any(|user| user.program == test.program)
                || !self.sandbox.can_observe()
            {
                sharing.insert(test.program);
            }
        }
        sharing
    }
}
