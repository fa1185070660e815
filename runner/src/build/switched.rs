//! The one build that holds every mutant.

use std::{
    collections::HashSet,
    fs,
    sync::{Mutex, OnceLock},
    time::{Duration, Instant},
};

use camino::Utf8Path;
use mutator::{Catalog, CompileTime, Form, MutantKey, SourceFile, Switchboard};
use rayon::prelude::*;
use sandbox::{Daemons, Tree, files::write_atomically, locked};

use super::{
    converge::{Converger, written_text},
    gather::gather,
    nextest,
    suite::{Kind, Program, Suite},
    wrappers::Wrappers,
};
use crate::{
    cache::{hints::Hints, inputs::Reader},
    cargo::{
        artifacts::Built,
        command::Cargo,
        dep_info::{self, DepInfo},
        presence::Presence,
    },
    error::Error,
    job::Job,
    nextest::command::check_installed,
    runtime::{self, harness},
    settings::TestTool,
    shim::{
        capture::{ERRORS, TRANSCRIPT},
        compilation::Compilation,
        orders::{Orders, SwitchOrders},
        role::Role,
    },
};

/// Each file's sites start at a multiple of this, so that most edits renumber no other file's.
const SITE_BLOCK: usize = 256;
/// Lies in a tree's build folder, and is empty while a build is going on.
const SETTLED: &str = ".mutate-settled";
const COMPILATIONS: &str = ".mutate-compilations";

pub(crate) struct Switched<'j> {
    /// The servers that nextest's setup scripts have started. They end before the tree goes.
    _daemons: Option<Daemons<'j>>,
    pub tree: Tree,
    pub boards: Vec<Switchboard<'j>>,
    /// For each file, and then the total.
    pub first_sites: Vec<usize>,
    pub presence: Presence,
    pub suite: Suite,
    pub merges_doctests: bool,
    pub built: Built,
    pub compiled: Vec<DepInfo>,
    /// The longest that this tree has taken to build, in this run or an earlier one.
    pub cold_time: Duration,
    /// How much a test and the tool can say to each other, beyond what the sites tell.
    pub mailbox_bytes: usize,
}

impl Switched<'_> {
    pub fn site_count(&self) -> usize {
        self.first_sites[self.first_sites.len() - 1]
    }

    /// As it is in the tree.
    pub fn text_of(&self, file: &SourceFile) -> String {
        written_text(&self.tree, file)
    }

    /// The argument that has cargo build a program of the suite, and few others.
    pub fn selection_of(&self, job: &Job, program: usize) -> String {
        let Program { package, label, kind, .. } = &self.suite.programs[program];
        let mut all = self.built.test_programs(job.version.project, &self.tree);
        match all.find(|it| (it.package, &it.label) == (package, label)) {
            Some(built) if !matches!(kind, Kind::Doctest { .. }) => built.selection(),
            _ => "--doc".into(),
        }
    }

    /// Whether a file that a program's test has read is one that the build made, and not the program itself.
    pub fn is_other_output(&self, job: &Job, program: &Program, read: &Utf8Path) -> bool {
        read.as_std_path() != program.path
            && self.tree.is_in_output(read)
            && self.tree.stored_at(read).is_file()
            && !read.starts_with(&job.session.state)
    }

    /// As the compiler's wrapper has noted it, with the variables that the crate is known to read.
    pub fn compilation_of(&self, info: &DepInfo) -> Option<Compilation> {
        let noted =
            Compilation::read(self.tree.own_output.join(COMPILATIONS).as_ref(), &info.name)?;
        let read = info.variables.iter().filter_map(|it| it.split_once('='));
        let of_scripts =
            self.built.scripts_of(&info.artifact.package_id).flat_map(|it| it.env.clone());
        let variables = read.map(|(name, value)| (name.into(), value.into())).chain(of_scripts);
        Some(Compilation { variables: variables.chain(noted.variables).collect(), ..noted })
    }

    /// Whether the mutant is chosen when a program starts. Each of that program's tests reaches its site.
    pub fn is_value(&self, key: MutantKey) -> bool {
        *self.boards[key.file].form(key.index) == Form::Value
    }

    /// The site that a test has to reach to notice a mutant. For one that is rebuilt, that is its
    /// function's entry. `None` if no site tells.
    pub fn reach_of(&self, catalog: &Catalog, key: MutantKey) -> Option<usize> {
        let ((file, mutant), board) = (catalog.get(key), &self.boards[key.file]);
        let entry = if board.is_marked(mutant.unit) { file.entry_of(mutant.unit) } else { None };
        let entry = entry.map(|entry| self.first_sites[key.file] + entry);
        board.switch(key.index).map(|switch| switch.reach).or(entry)
    }
}

/// The first line of a failure that no mutant can be blamed for.
pub(super) struct Unblamed(pub String);

/// `files` are those of the catalog whose mutants are wanted.
pub(super) fn build<'j>(
    cargo: &Cargo<'j>,
    files: &HashSet<usize>,
    merges_doctests: bool,
) -> Result<Result<Switched<'j>, Unblamed>, Error> {
    let (job, runtime) = (cargo.job, OnceLock::new());
    let (toolchain, state) = (job.version.toolchain, &job.session.state);
    let mut harness = None;
    if harness::is_wanted(job.version.catalog) {
        harness = Some(harness::path(toolchain, state));
    }
    let compile_runtime = || {
        runtime::compile(toolchain, state)?;
        harness.iter().try_for_each(|_| harness::compile(toolchain, state))
    };
    let built = std::thread::scope(|scope| {
        scope.spawn(|| runtime.set(compile_runtime()));
        build_with(cargo, files, &|| runtime.wait().is_ok(), harness.as_deref(), merges_doctests)
    });
    runtime.into_inner().transpose()?;
    built
}

fn build_with<'j>(
    cargo: &Cargo<'j>,
    files: &HashSet<usize>,
    has_runtime: &(dyn Fn() -> bool + Sync),
    harness: Option<&Utf8Path>,
    merges_doctests: bool,
) -> Result<Result<Switched<'j>, Unblamed>, Error> {
    let job = cargo.job;
    let (catalog, toolchain, state) =
        (job.version.catalog, job.version.toolchain, &job.session.state);
    let mut first_sites = vec![0];
    for file in &catalog.files {
        first_sites.push(
            first_sites[first_sites.len() - 1] + file.site_count().next_multiple_of(SITE_BLOCK),
        );
    }
    let mut boards = switchboards(job, files, &first_sites);
    let mut texts: Vec<String> = boards.par_iter_mut().map(Switchboard::render).collect();
    let tree = job.tree("switch", true, |file| std::mem::take(&mut texts[file]))?;
    let is_nextest = job.settings.test_tool == TestTool::Nextest;
    if is_nextest {
        check_installed(cargo, &tree)?;
    }

    let earlier_time = heed_runtime(job, &tree)?;

    let captures = job.cache.captures();
    let switch = SwitchOrders {
        socket: cargo.sandbox.temporary().new_folder()?.join("socket").into(),
        runtime: runtime::path(toolchain, state).into(),
        harness: harness.map(Into::into),
        captures: captures.clone().into(),
        compilations: tree.output.join(COMPILATIONS).into(),
        runner: job.session.shim(Role::Runner).into(),
        lister: if is_nextest { Some(toolchain.runner.clone()) } else { None },
        minor_version: toolchain.minor_version,
        is_incremental: earlier_time.is_some(),
    };
    let orders = &Orders { switch: Some(switch.clone()), merges_doctests, ..cargo.orders(&tree) };
    let converger = Mutex::new(Converger::new(&tree, boards, job));
    let wrappers =
        Wrappers { cargo, tree: &tree, converger: &converger, switch: &switch, has_runtime };
    let started = Instant::now();
    let (built, dep_infos) = match converge(&wrappers, orders, &captures)? {
        Ok(converged) => converged,
        Err(unblamed) => return Ok(Err(unblamed)),
    };
    let nextest_run = if is_nextest { Some(wrappers.run_nextest(orders)?) } else { None };
    let cold_time = earlier_time.unwrap_or_default().max(started.elapsed());
    note_settled(job, &tree, cold_time)?;
    let boards = std::mem::take(&mut locked(&converger).boards);
    drop(converger);
    Hints::keep(&job.cache, catalog, &job.snapshot, &boards)?;
    let (suite, _daemons) = match nextest_run {
        None => (gather(cargo, &tree, &built, &captures)?, None),
        Some((run, daemons)) => {
            job.note_reads(Reader::Build, &tree, &run.seen)?;
            match nextest::gather(cargo, &tree, orders, (&built, &run), &captures)? {
                Ok(suite) => (suite, Some(daemons)),
                Err(obstacle) => return Ok(Err(Unblamed(obstacle))),
            }
        }
    };
    Ok(Ok(Switched {
        _daemons,
        presence: Presence::of(cargo, &dep_infos),
        compiled: dep_infos,
        built,
        tree,
        boards,
        first_sites,
        suite,
        merges_doctests,
        cold_time,
        mailbox_bytes: 0,
    }))
}

/// After a killed build, or with another runtime, cargo may take a stale crate for built. Gives the time
/// that [`note_settled`] has noted, or `None` if the tree has never been built.
pub(super) fn heed_runtime(job: &Job, tree: &Tree) -> Result<Option<Duration>, Error> {
    let path = tree.own_output.join(SETTLED);
    let earlier = fs::read_to_string(&path).ok();
    write_atomically(&path, b"")?;
    let Some(earlier) = earlier else { return Ok(None) };
    let (digest, milliseconds) = earlier.split_once(' ').unwrap_or_default();
    if digest != runtime::digest(job.version.toolchain, &job.session.state) {
        job.version.catalog.files.iter().try_for_each(|file| tree.touch(&file.path))?;
    }
    Ok(Some(Duration::from_millis(milliseconds.parse().unwrap_or(0))))
}

pub(super) fn note_settled(job: &Job, tree: &Tree, time: Duration) -> Result<(), Error> {
    let digest = runtime::digest(job.version.toolchain, &job.session.state);
    let note = format!("{digest} {}", time.as_millis());
    Ok(write_atomically(&tree.own_output.join(SETTLED), note.as_bytes())?)
}

/// Runs cargo until each crate has been built from the last text.
fn converge(
    wrappers: &Wrappers,
    orders: &Orders,
    captures: &Utf8Path,
) -> Result<Result<(Built, Vec<DepInfo>), Unblamed>, Error> {
    loop {
        let built = wrappers.run_cargo(orders)?;
        let mut converger = locked(wrappers.converger);
        converger.failure.take().map_or(Ok(()), Err)?;
        for package in &wrappers.cargo.packages.tested {
            let [transcript, errors] = [TRANSCRIPT, ERRORS].map(|name| {
                let bytes = fs::read(captures.join(package).join(name)).unwrap_or_default();
                String::from_utf8_lossy(&bytes).into_owned()
            });
            converger
                .heed_doctests(&transcript, &Vec::from_iter(errors.lines().map(Into::into)))?;
        }
        if built.compiled {
            let dep_infos = dep_info::read_all(wrappers.tree, &built.artifacts)?;
            if !converger.end_round(Some(&dep_infos))? {
                return Ok(Ok((built, dep_infos)));
            }
        } else if !converger.end_round(None)? {
            return Ok(Err(Unblamed(
                built.complaint().lines().next().unwrap_or_default().to_owned(),
            )));
        }
    }
}

fn switchboards<'j>(
    job: &'j Job,
    wanted: &HashSet<usize>,
    first_sites: &[usize],
) -> Vec<Switchboard<'j>> {
    let hints = if job.settings.fresh {
        Hints::default()
    } else {
        Hints::recall(&job.cache, job.version.catalog, &job.snapshot)
    };
    let files = &job.version.catalog.files;
    let is_switched = |at: usize| wanted.contains(&at) || hints.switched.contains(&files[at].name);
    let is_in_macros = |at: usize| files[at].compile_time == CompileTime::InMacros;
    // The runtime is compiled for the tests' machine, and macros run on this one.
    let switches_macros = !job.version.toolchain.is_cross
        && (0..files.len()).any(|at| is_in_macros(at) && is_switched(at));
    let board = |(at, file): (usize, &'j SourceFile)| {
        if is_in_macros(at) && !switches_macros {
            return Switchboard::survey(file);
        }
        let mut board = Switchboard::new(file, first_sites[at], is_switched(at));
        if !job.version.toolchain.can_switch_values() {
            board.restore_values(|_| true);
        }
        hints.apply(file, &mut board);
        board
    };
    files.iter().enumerate().map(board).collect()
}
