//! From a selection to a report: what `run`, `check`, `baseline` and `audit` have in common.

use std::{
    cell::{Cell, OnceCell, RefCell},
    sync::Arc,
    time::{Instant, SystemTime},
};

use anyhow::Context;
use camino::Utf8PathBuf;
use mutator::{Catalog, MutantKey};
use report::{Phase, Report, Run, SandboxLevel};
use runner::{CargoOptions, Findings, Job, Outcome, Project, Session, Settings, Study, Toolchain};

use crate::{
    cli::{Printing, Scope},
    config::{self, Config},
    exit::{self, Exit},
    git::Repository,
    log, output,
    progress::Progress,
    selection::{Extent, Selection},
    workspace::{self, Workspace},
};

/// Settings that change neither which mutants exist nor how they are judged.
const NO_EVIDENCE: [&str; 3] = ["jobs", "max-time", "sandbox"];

pub struct Trial<'a> {
    pub workspace: Workspace,
    pub scope: &'a Scope,
    pub printing: &'a Printing,
    toolchain: Toolchain,
    pub settings: Settings,
    /// Started when something first has to run, and held to the end.
    session: OnceCell<Session>,
    progress: Arc<Progress>,
    started: (Instant, SystemTime),
    phases: RefCell<Vec<Phase>>,
    /// The weakest of all jobs.
    sandbox: Cell<Option<SandboxLevel>>,
    /// Why some job ended early.
    stopped: RefCell<Option<runner::Error>>,
}

/// One version of the project: the working tree, or the merge base.
#[derive(Clone, Copy)]
pub struct Version<'v> {
    pub project: &'v Project,
    pub catalog: &'v Catalog,
    pub packages: &'v [String],
    pub is_base: bool,
}

impl<'a> Trial<'a> {
    pub fn new(scope: &'a Scope, printing: &'a Printing) -> anyhow::Result<Trial<'a>> {
        let started = (Instant::now(), SystemTime::now());
        let workspace = Workspace::open(&scope.common, &scope.config)?;
        let mut settings = settings(&workspace.config, scope.fresh);
        settings.own_files.push(workspace.root().join(config::BASELINE));
        if let Some(out) = &printing.out {
            let made = std::fs::create_dir_all(out).and_then(|()| out.canonicalize_utf8());
            let made = made.with_context(|| format!("could not make the folder {out}"))?;
            settings.own_files.extend(output::FILES.map(|name| made.join(name)));
        }
        Ok(Trial {
            toolchain: Toolchain::find(&workspace.directory)?,
            workspace,
            scope,
            printing,
            settings,
            session: OnceCell::new(),
            progress: Arc::default(),
            started,
            phases: RefCell::default(),
            sandbox: Cell::default(),
            stopped: RefCell::default(),
        })
    }

    /// Takes the project's lock, if this is the first call.
    pub fn session(&self) -> Result<&Session, runner::Error> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let deadline = self.workspace.config.max_time.map(|time| self.started.0 + time.0);
        let progress = Arc::clone(&self.progress);
        let session =
            Session::start(&self.workspace.project.state_directory(), deadline, move |event| {
                progress.draw(event)
            })?;
        log::start(&self.out(), self.scope.common.verbose);
        Ok(self.session.get_or_init(|| session))
    }

    pub fn discover(&self) -> anyhow::Result<Catalog> {
        let started = Instant::now();
        let catalog = self.workspace.discover()?;
        self.phases
            .borrow_mut()
            .push(Phase { name: "discover".into(), seconds: started.elapsed().as_secs_f64() });
        Ok(catalog)
    }

    pub fn working_tree<'v>(
        &'v self,
        catalog: &'v Catalog,
        selection: &'v Selection,
    ) -> Version<'v> {
        Version {
            project: &self.workspace.project,
            catalog,
            packages: &selection.packages,
            is_base: false,
        }
    }

    pub fn study(
        &self,
        version: Version,
        mutants: &[MutantKey],
        study: Study,
    ) -> Result<Outcome, runner::Error> {
        if mutants.is_empty() && !matches!(study, Study::Reach | Study::Viability) {
            return Ok(Outcome::default());
        }
        let job = Job {
            project: version.project,
            toolchain: &self.toolchain,
            catalog: version.catalog,
            settings: &self.settings,
            packages: version.packages,
            mutants,
            study,
            name: if version.is_base { "base" } else { "head" },
            tolerates_failures: version.is_base,
        };
        let outcome = runner::judge(self.session()?, &job);
        self.progress.rest();
        let mut outcome = outcome?;
        let of_version = |Phase { name, seconds }| Phase {
            name: if version.is_base { format!("merge base: {name}") } else { name },
            seconds,
        };
        self.phases.borrow_mut().extend(outcome.phases.drain(..).map(of_version));
        self.sandbox.set(self.sandbox.get().into_iter().chain(outcome.sandbox).min());
        if let Some(stop) = outcome.stopped.take() {
            self.stopped.replace(Some(stop));
        }
        Ok(outcome)
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped.borrow().is_some()
    }

    /// The report has no comparison yet, and counts every survivor as new.
    pub fn judge(
        &self,
        catalog: &Catalog,
        selection: &Selection,
        study: Study,
    ) -> anyhow::Result<(Report, Findings)> {
        let version = self.working_tree(catalog, selection);
        // The compiler has the better words for a syntax error, if it sees one too.
        if !selection.unparsed.is_empty() {
            self.study(version, &[], Study::Viability)?;
        }
        let Outcome { verdicts, tests, notes, findings, .. } =
            self.study(version, &selection.mutants, study)?;
        let mutants = selection
            .mutants
            .iter()
            .zip(verdicts)
            .map(|(key, verdict)| workspace::describe(catalog, *key, verdict));
        let source_of =
            |name: &str| catalog.file(name).map(|file| file.text.clone()).unwrap_or_default();
        let mut report = Report::new(mutants.collect(), source_of);
        let unparsed = selection.unparsed.iter().map(|(name, fault)| {
            format!("{name} was not mutated: {fault}. Exclude it to go on without it.")
        });
        report.notes = unparsed.chain(selection.notes.iter().cloned()).chain(notes).collect();
        report.complete &= selection.unparsed.is_empty();
        report.tests = tests;
        report.run = self.evidence(catalog, selection.is_partial);
        report.gate.new = report.survivors().into_iter().map(|survivor| survivor.id).collect();
        Ok((report, findings))
    }

    pub fn evidence(&self, catalog: &Catalog, is_partial: bool) -> Run {
        let config = &self.workspace.config;
        let mut options = config.entries();
        options.retain(|key, _| !NO_EVIDENCE.contains(&key.as_str()));
        if is_partial {
            options.insert(PARTIAL.to_owned(), true.into());
        }
        let repository = Repository::find(self.workspace.root()).ok();
        Run {
            tool: format!("cargo-mutate {}", env!("CARGO_PKG_VERSION")),
            toolchain: self.toolchain.name().to_owned(),
            commit: repository.as_ref().and_then(Repository::head),
            prefix: repository.map(|repository| repository.prefix).unwrap_or_default(),
            started: humantime::format_rfc3339_seconds(self.started.1).to_string(),
            sources: workspace::digest_of_sources(catalog),
            options,
            operators: config.families().iter().map(|family| family.name().to_owned()).collect(),
            shard: self.scope.shard,
            ..Run::default()
        }
    }

    pub fn out(&self) -> Utf8PathBuf {
        self.printing.out.clone().unwrap_or_else(|| output::default_folder(&self.workspace.project))
    }

    /// Adds what is only known at the end.
    pub fn complete(&self, report: &mut Report) {
        report.run.sandbox = self.sandbox.get();
        report.run.phases = self.phases.take();
        report.run.seconds = self.started.0.elapsed().as_secs_f64();
        if let Some(stop) = &*self.stopped.borrow() {
            report.complete = false;
            report
                .notes
                .push(format!("The run ended early: {stop}. The next one goes on from here."));
        }
    }

    /// Writes and prints the report, and gives the exit code that it calls for.
    pub fn finish(&self, mut report: Report, extent: Extent) -> anyhow::Result<Exit> {
        self.complete(&mut report);
        output::publish(&report, self.printing, Some(&self.workspace.project))?;
        Ok(self.exit(&report, extent))
    }

    pub fn exit(&self, report: &Report, extent: Extent) -> Exit {
        match self.stopped.borrow().as_ref().map(exit::of_runner) {
            Some(Exit::Interrupted) => Exit::Interrupted,
            _ => exit_of(report, extent == Extent::Everything),
        }
    }
}

/// The option in a report's evidence that says that it covers only a part of the workspace.
pub const PARTIAL: &str = "partial";

pub fn exit_of(report: &Report, is_whole: bool) -> Exit {
    if report.gate.enforced && !report.gate.passed {
        Exit::GateFailed
    } else if !report.complete {
        Exit::NoFullAnswer
    } else if is_whole && report.summary.score.is_none() {
        output::complain(
            "error",
            "no mutant could be scored, so this run says nothing of the tests",
        );
        Exit::NoFullAnswer
    } else {
        Exit::Passed
    }
}

fn settings(config: &Config, fresh: bool) -> Settings {
    let processors = || std::thread::available_parallelism().map_or(1, usize::from);
    Settings {
        cargo: CargoOptions {
            features: config.features.clone(),
            all_features: config.all_features,
            no_default_features: config.no_default_features,
            profile: config.profile.clone(),
            locked: config.locked,
            offline: config.offline,
        },
        jobs: config.jobs.map_or_else(processors, |jobs| jobs.get().into()),
        is_serial: config.jobs.is_some_and(|jobs| jobs.get() == 1),
        engine: config.engine.unwrap_or_default(),
        tries_every_edit: false,
        sandbox: config.sandbox.unwrap_or_default(),
        doctests: !config.no_doctests,
        timeout: config.timeout.map(|time| time.0),
        test_args: config.test_args.clone(),
        test_packages: config.test_package.clone(),
        names_packages: config.workspace || !config.package.is_empty(),
        fresh,
        own_files: Vec::new(),
    }
}
