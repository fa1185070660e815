//! What one command holds from its start to its report: its settings, the lock, its times, and a stop.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use anyhow::Context;
use camino::Utf8PathBuf;
use model::{Phase, SandboxLevel, Stage};
use mutator::{Catalog, real_path};
use runner::{
    CargoOptions, ConfigSource, Error, Overrides, Session, Settings, Toolchain, Verdicts, Version,
};

use crate::{
    catalog_cache::CatalogCache,
    config::Config,
    exit::{self, Exit},
    log,
    options::{Printing, Scope},
    output, prepared,
    progress::Progress,
    workspace::Workspace,
};

pub struct Invocation<'w> {
    pub workspace: &'w Workspace,
    pub toolchain: Toolchain,
    pub settings: Settings,
    /// Where the report and the log go.
    pub out: Utf8PathBuf,
    pub started: (Instant, SystemTime),
    /// With `--id`.
    pub names_mutants: bool,
    /// With `--prepared`.
    pub prepared_build: Option<Utf8PathBuf>,
    /// Set if proofs of equivalence are wanted, to the ids of the survivors that need none.
    unproved: OnceCell<HashSet<String>>,
    is_verbose: bool,
    /// Started when something first has to run, and held to the end.
    session: OnceCell<Session>,
    catalog_cache: CatalogCache,
    pub progress: Arc<Progress>,
    phases: RefCell<Vec<Phase>>,
    sandbox: Cell<Option<SandboxLevel>>,
    stopped: RefCell<Option<Error>>,
}

impl<'w> Invocation<'w> {
    pub fn new(
        workspace: &'w Workspace,
        scope: &Scope,
        printing: &Printing,
    ) -> anyhow::Result<Invocation<'w>> {
        let mut settings = settings(&workspace.config, scope.fresh);
        settings.users_target = Some(workspace.project.target_directory.clone());
        if let Some(out) = &printing.out {
            let made = std::fs::create_dir_all(out).and_then(|()| real_path(out));
            let made = made.with_context(|| format!("could not make the folder {out}"))?;
            settings.own_files.extend(output::FILES.map(|name| made.join(name)));
        }
        for folder in scope.prepared.iter().flat_map(real_path) {
            settings.own_files.extend([prepared::BUILD, prepared::COSTS].map(|it| folder.join(it)));
        }
        Ok(Invocation {
            started: (workspace.opened, SystemTime::now()),
            toolchain: Toolchain::find(&workspace.directory, overrides(workspace)?)?,
            workspace,
            settings,
            out: printing.out.clone().unwrap_or_else(|| output::default_folder(&workspace.project)),
            names_mutants: !scope.id.is_empty(),
            prepared_build: scope.prepared.as_ref().map(|folder| folder.join(prepared::BUILD)),
            unproved: OnceCell::new(),
            is_verbose: scope.common.verbose,
            session: OnceCell::new(),
            catalog_cache: CatalogCache::of(&workspace.project),
            progress: Arc::default(),
            phases: RefCell::default(),
            sandbox: Cell::default(),
            stopped: RefCell::default(),
        })
    }

    /// Takes the project's lock, if this is the first call.
    pub fn session(&self) -> Result<&Session, Error> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let deadline = self.workspace.config.max_time.map(|time| self.started.0 + time.0);
        let (state, progress) =
            (self.workspace.project.state_directory(), Arc::clone(&self.progress));
        let session = Session::start(&state, deadline, move |event| progress.draw(event))?;
        log::start(&self.out, self.is_verbose);
        Ok(self.session.get_or_init(|| session))
    }

    /// From now on a proof of equivalence is tried for each survivor, but for those with these ids.
    pub fn prove_all_but(&self, ids: impl IntoIterator<Item = String>) {
        self.unproved.get_or_init(|| ids.into_iter().collect());
    }

    pub fn proves(&self, id: &str) -> bool {
        self.unproved.get().is_some_and(|ids| !ids.contains(id))
    }

    /// From now on, as they are found.
    pub fn show_survivors(&self) {
        self.progress.show_survivors(self.workspace.path_prefix());
    }

    pub fn discover(&self) -> anyhow::Result<Catalog> {
        let started = Instant::now();
        let catalog = self.catalog_cache.discover(self.workspace, self.settings.fresh)?;
        let seconds = started.elapsed().as_secs_f64();
        self.phases.borrow_mut().push(Phase {
            stage: Stage::Discover,
            of_merge_base: false,
            seconds,
        });
        Ok(catalog)
    }

    pub fn working_tree<'v>(&'v self, catalog: &'v Catalog, packages: &'v [String]) -> Version<'v> {
        let (project, toolchain) = (&self.workspace.project, &self.toolchain);
        Version { project, toolchain, catalog, packages, is_base: false }
    }

    /// Runs some of the runner's stages on a version, and keeps their times. `None` if the run is
    /// stopped before they end.
    pub fn run<T>(
        &self,
        version: Version,
        stages: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let session = self.session()?;
        self.catalog_cache.save(session)?;
        let ended = stages();
        self.progress.rest();
        let phase = |(stage, time): (Stage, Duration)| Phase {
            stage,
            of_merge_base: version.is_base,
            seconds: time.as_secs_f64(),
        };
        self.phases.borrow_mut().extend(session.take_times().into_iter().map(phase));
        match ended {
            Err(stop) if stop.is_stop() => {
                self.stopped.replace(Some(stop));
                Ok(None)
            }
            ended => ended.map(Some),
        }
    }

    /// Keeps what the report has to say of how these were reached.
    pub fn noting(&self, mut verdicts: Verdicts) -> Verdicts {
        self.sandbox.set(self.sandbox.get().into_iter().chain(verdicts.sandbox).min());
        if let Some(stop) = verdicts.stopped.take() {
            self.stopped.replace(Some(stop));
        }
        verdicts
    }

    pub fn phases(&self) -> Vec<Phase> {
        self.phases.borrow().clone()
    }

    /// The weakest of all jobs.
    pub fn sandbox(&self) -> Option<SandboxLevel> {
        self.sandbox.get()
    }

    /// Why some job ended early, and the exit code of that.
    pub fn stop(&self) -> Option<(String, Exit)> {
        self.stopped.borrow().as_ref().map(|stop| (stop.to_string(), exit::of_runner(stop)))
    }
}

fn overrides(workspace: &Workspace) -> Result<Overrides, Error> {
    let Config { target, config, .. } = &workspace.config;
    let sources = config.iter().map(|argument| ConfigSource::parse(argument, workspace.root()));
    Ok(Overrides { target: target.clone(), config: sources.collect::<Result<_, _>>()? })
}

fn settings(config: &Config, fresh: bool) -> Settings {
    let processors = || std::thread::available_parallelism().map_or(1, usize::from);
    Settings {
        cargo: CargoOptions {
            features: config.features.clone(),
            all_features: config.all_features,
            no_default_features: config.no_default_features,
            profile: config.profile.clone(),
            locked: config.locked || config.frozen,
            offline: config.offline || config.frozen,
        },
        jobs: config.jobs.map_or_else(processors, |jobs| jobs.get().into()),
        is_serial: config.jobs.is_some_and(|jobs| jobs.get() == 1),
        engine: config.engine.unwrap_or_default(),
        tries_every_edit: false,
        optimise: config.optimise.unwrap_or_default(),
        sandbox: config.sandbox.unwrap_or_default(),
        backend: config.backend.unwrap_or_default(),
        doctests: config.runs_doctests(),
        targets: config.targets(),
        test_tool: config.test_tool.unwrap_or_default(),
        timeout: config.timeout.map(|time| time.0),
        test_args: config.arguments_for_tests(),
        test_packages: config.test_package.clone(),
        names_packages: config.workspace || !config.package.is_empty(),
        services: config.allow_service.clone(),
        unifies_features: false,
        fresh,
        own_files: Vec::new(),
        users_target: None,
    }
}
