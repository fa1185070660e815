//! The build with every mutant in it, with probes added to its tests. A probe runs many inputs in one
//! process, and switches the mutants on and off by itself.

pub(crate) mod library_source;
#[rustfmt::skip]
pub mod messages;

use std::{collections::BTreeSet, ops::Range, time::Duration};

use camino::Utf8Path;
use model::TestName;
use mutator::{Catalog, Change, MutantKey, Watch};
use sandbox::{Access, Permit};

pub use self::library_source::SEARCH_CRATE;
use self::messages::{Message, Order, Outcome, Target};
use crate::{
    additions::{self, Addition, Compiled},
    build::{Build, recompile::Recompiler, suite::Test, switched::Switched},
    error::Error,
    limits,
    record::{
        coverage::sign_bits,
        worker::{self, Place, Worker},
    },
    runtime::map::Setup,
};

const MAILBOX_BYTES: usize = 4 << 20;
/// For one input, beyond the time of its order.
const TIMEOUT: Duration = Duration::from_secs(4);
/// Ends the names of the programs, in place of cargo's hash.
const SUFFIX: &str = "-search";

pub struct SearchBuild<'j> {
    pub(crate) build: Build<'j>,
    pub(crate) switched: Switched<'j>,
}

/// One thread's means to run probes.
pub struct Searcher<'s, 'w> {
    build: &'s SearchBuild<'s>,
    worker: &'s mut Worker<'w>,
    permit: &'s Permit<'s>,
}

pub struct Reply {
    /// For the first of the inputs.
    pub outcomes: Vec<Outcome>,
    pub end: SearchEnd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SearchEnd {
    /// All is done, or the order's time is up.
    Returned,
    /// The next input did more than a read-only process can.
    NotReadOnly,
    /// It crashed or hung on the next input, with this target on, if any. Or that target led it to write.
    Died(Option<usize>),
}

impl<'j> SearchBuild<'j> {
    pub fn of(mut build: Build<'j>) -> Result<SearchBuild<'j>, Error> {
        let (job, sandbox) = (build.job(), build.cargo.sandbox);
        let can_serve =
            sandbox.read_only_filters().is_some() && job.version.toolchain.can_be_served();
        if !can_serve || !sandbox.can_observe() {
            return Err(Error::Usage(
                "a suggested test has to be shown to harm nothing, which only Linux's own back end \
                 can do, for a target with glibc"
                    .into(),
            ));
        }
        library_source::compile(job)?;
        let mut switched = build.take_switched()?;
        switched.mailbox_bytes = MAILBOX_BYTES;
        Ok(SearchBuild { build, switched })
    }

    /// `None` for a mutant that only a build of its own can switch on.
    pub fn target(&self, key: MutantKey) -> Option<Target> {
        // The search switches within one process.
        if self.switched.is_value(key) {
            return None;
        }
        let switch = self.switched.boards[key.file].switch(key.index)?;
        let (watched, sign) = match &self.build.job().version.catalog.get(key).1.change {
            Change::Watched(Watch { site, sign, conclusive: true, .. }) => {
                (self.switched.first_sites[key.file] + site, sign_bits(*sign))
            }
            _ => (0, 0),
        };
        let [site, choice, reach, watched] =
            [switch.site, switch.choice, switch.reach, watched].map(|it| it as u32);
        Some(Target { site, choice, reach, watched, sign: sign.into(), one_in: 1 })
    }

    /// The numbers of a file's sites, and some that follow them.
    pub fn sites_of(&self, file: usize) -> Range<usize> {
        self.switched.first_sites[file]..self.switched.first_sites[file + 1]
    }

    pub fn processors(&self) -> usize {
        self.build.job().settings.jobs
    }

    pub fn site_count(&self) -> usize {
        self.switched.site_count()
    }

    /// The position of the test program that has this root file, if tests can be asked of it by name.
    pub fn program(&self, root: &Utf8Path) -> Option<usize> {
        self.switched.suite.harness_at(&self.build.job().version.project.label_of(root))
    }

    /// What [`Self::compile`] would say, sooner. It builds nothing.
    pub fn check(&self, additions: &[Addition]) -> Result<Compiled, Error> {
        let (job, recompiler) = (
            self.build.job(),
            Recompiler::of_plain_text(&self.build.cargo, &self.switched, additions)?,
        );
        let (roots, options) =
            (roots_of(job.version.catalog, additions), library_source::options(job));
        let errors =
            recompiler.each(&roots, |root| recompiler.check_test_program(root, &options))?;
        let failures =
            roots.into_iter().zip(&errors).map(|(root, errors)| (Some(root), &errors[..]));
        Ok(Compiled::of(job.version.catalog, &self.switched.tree, additions, failures))
    }

    /// Compiles each test program that one of the additions is in.
    pub fn compile(&mut self, additions: &[Addition]) -> Result<Compiled, Error> {
        let job = self.build.job();
        let (catalog, files) =
            (job.version.catalog, BTreeSet::from_iter(additions.iter().map(|it| it.file)));
        let with_additions = |file: &usize| {
            (
                *file,
                additions::to_text(&self.switched.text_of(&catalog.files[*file]), *file, additions),
            )
        };
        let roots = roots_of(catalog, additions);
        let recompiler =
            Recompiler::new(&self.build.cargo, &self.switched, files.iter().map(with_additions))?;
        let options = library_source::options(job);
        let results =
            recompiler.each(&roots, |root| recompiler.test_program(root, SUFFIX, &options))?;
        drop(recompiler);
        let mut diagnostics = Vec::new();
        for (root, result) in roots.into_iter().zip(results) {
            match (result, self.program(root)) {
                (Ok(path), Some(at)) => {
                    let program = &mut self.switched.suite.programs[at];
                    (program.path, program.has_runtime) = (path.into(), true);
                }
                (Err(errors), _) => diagnostics.push((root, errors)),
                (Ok(_), None) => {}
            }
        }
        let failures = diagnostics.iter().map(|(root, errors)| (Some(*root), &errors[..]));
        Ok(Compiled::of(catalog, &self.switched.tree, additions, failures))
    }

    /// Has `work` done on each item, by as many threads as there are processors.
    pub fn map<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&mut Searcher, &I) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let pool = Worker::pool(self.build.job(), &self.switched, None)?;
        pool.map(items, |worker, permit, item| {
            work(&mut Searcher { build: self, worker, permit }, item)
        })
    }
}

fn roots_of<'c>(catalog: &'c Catalog, additions: &[Addition]) -> Vec<&'c Utf8Path> {
    Vec::from_iter(BTreeSet::from_iter(additions.iter().map(|it| &*catalog.files[it.file].root)))
}

impl Searcher<'_, '_> {
    pub fn site_count(&self) -> usize {
        self.build.site_count()
    }

    /// Gives an order to the test at `path` in a program. One that `is_read_only` is ended when it
    /// tries to write, to connect or to start a program. Any other runs in the sandbox.
    pub fn run(
        &mut self,
        (program, path): (usize, &str),
        order: &Order,
        is_read_only: bool,
    ) -> Result<Reply, Error> {
        let name = TestName::function(&self.build.switched.suite.programs[program].label, path);
        let test = Test { filters: vec![path.to_owned()], ..Test::whole(name, program) };
        let mut bytes = Vec::new();
        order.put(&mut bytes);
        self.worker.map.post(&bytes);
        let run = worker::Order {
            tests: &[&test],
            setup: Setup::PLAIN,
            limits: limits::for_test(TIMEOUT + Duration::from_millis(order.milliseconds), 0),
            permit: self.permit,
            doubts_failure: false,
            binary: worker::Binary::Usual,
        };
        let ended = match is_read_only {
            true => self.worker.run_forked(run)?,
            false => Some(self.worker.run_in_sandbox(run, &Access::LEAST, Place::Tree)?),
        };
        let (answers, mutant) = (self.worker.map.answers(), self.worker.map.mutant());
        let mut rest = &answers[..];
        let outcomes =
            std::iter::from_fn(|| Outcome::take(&mut rest)).take(order.inputs.len()).collect();
        let end = match ended {
            None if mutant.is_none() => SearchEnd::NotReadOnly,
            Some(ended) if ended.failure.is_none() && mutant.is_none() => SearchEnd::Returned,
            _ => SearchEnd::Died(
                order.targets.iter().position(|it| Some((it.site, it.choice)) == mutant),
            ),
        };
        Ok(Reply { outcomes, end })
    }
}
