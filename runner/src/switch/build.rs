//! The one build that holds every mutant.

use std::{
    collections::HashSet,
    fs,
    sync::{Mutex, OnceLock},
    time::Duration,
};

use camino::Utf8PathBuf;
use mutator::{Switchboard, with_slashes};
use rayon::prelude::*;

use super::{
    converge::Converger, gather::gather, nextest, sharing, suite::Suite, wrappers::Wrappers,
};
use crate::{
    behaviour::Crate,
    cache::{hints::Hints, inputs::Reader},
    cargo::{
        command,
        dep_info::{self, DepInfo},
        presence::Presence,
    },
    error::Error,
    files::write_atomically,
    job::{Study, TestTool},
    runtime,
    schedule::locked,
    shim::{
        capture::{ERRORS, TRANSCRIPT},
        orders::{Orders, SwitchOrders},
        role::Role,
    },
    task::Task,
    tree::scratch::Tree,
};

/// Each file's sites start at a multiple of this, so that most edits renumber no other file's.
const SITE_BLOCK: usize = 256;

pub(super) struct Build<'a> {
    pub tree: Tree<'a>,
    pub boards: Vec<Switchboard<'a>>,
    /// For each file, and then the total.
    pub first_sites: Vec<usize>,
    pub presence: Presence,
    pub suite: Suite,
    pub elapsed: Duration,
    /// The files of each of the tree's crates, with its root file if it is a test program.
    pub compiled: Vec<(Option<String>, Vec<Utf8PathBuf>)>,
    pub crates: Vec<(Crate, String)>,
}

/// The first line of a failure that no mutant can be blamed for.
pub(super) struct Unblamed(pub String);

pub(super) fn build<'a>(
    task: Task<'a>,
    merges_doctests: bool,
) -> Result<Result<Build<'a>, Unblamed>, Error> {
    let runtime = OnceLock::new();
    let compile_runtime = || runtime::compile(task.job.toolchain, &task.session.state);
    let built = std::thread::scope(|scope| {
        scope.spawn(|| runtime.set(compile_runtime()));
        converge(task, &|| runtime.wait().is_ok(), merges_doctests)
    });
    runtime.into_inner().transpose()?;
    built
}

fn converge<'a>(
    task: Task<'a>,
    has_runtime: &(dyn Fn() -> bool + Sync),
    merges_doctests: bool,
) -> Result<Result<Build<'a>, Unblamed>, Error> {
    let catalog = task.job.catalog;
    let mut first_sites = vec![0];
    for file in &catalog.files {
        first_sites.push(
            first_sites[first_sites.len() - 1] + file.site_count().next_multiple_of(SITE_BLOCK),
        );
    }
    let mut boards = switchboards(task, &first_sites);
    let mut texts: Vec<String> = boards.par_iter_mut().map(Switchboard::render).collect();
    let tree = task.tree("switch", |file| std::mem::take(&mut texts[file]))?;

    // After a killed build, or with another runtime, cargo may take a stale crate for built.
    let settled = task.cache.path("settled");
    let has_built_before = settled.exists();
    let digest = runtime::digest(task.job.toolchain, &task.session.state);
    if fs::read_to_string(&settled).ok().as_ref() != Some(&digest) {
        catalog.files.iter().try_for_each(|file| tree.touch(&file.path))?;
    }
    write_atomically(&settled, b"")?;

    let converger = Mutex::new(Converger::new(tree, boards, catalog));
    let captures = task.cache.path("captures");
    let is_nextest = task.job.settings.test_tool == TestTool::Nextest;
    let switch = SwitchOrders {
        socket: task.session.new_folder()?.join("socket").into(),
        runtime: runtime::path(task.job.toolchain, &task.session.state).into(),
        captures: captures.clone().into(),
        runner: task.session.shim(Role::Runner).into(),
        lister: is_nextest.then(|| task.job.toolchain.runner.clone()),
        minor_version: task.job.toolchain.minor_version,
        merges_doctests,
        is_incremental: has_built_before,
    };
    let orders = &Orders { switch: Some(switch.clone()), ..command::orders(task) };
    let wrappers = Wrappers { task, converger: &converger, switch: &switch, has_runtime };
    let (built, dep_infos) = loop {
        let built = wrappers.run_cargo(orders)?;
        let mut converger = locked(&converger);
        converger.failure.take().map_or(Ok(()), Err)?;
        command::note_build(task, &converger.tree, &built)?;
        for package in &task.packages.tested {
            let [transcript, errors] = [TRANSCRIPT, ERRORS].map(|name| {
                let bytes = fs::read(captures.join(package).join(name)).unwrap_or_default();
                String::from_utf8_lossy(&bytes).into_owned()
            });
            converger
                .heed_doctests(&transcript, &Vec::from_iter(errors.lines().map(Into::into)))?;
        }
        let dep_infos =
            built.compiled.then(|| dep_info::read_all(&converger.tree, &built.artifacts));
        let dep_infos = dep_infos.transpose()?;
        match (converger.end_round(dep_infos.as_deref())?, dep_infos) {
            (true, _) => {}
            (false, Some(dep_infos)) => break (built, dep_infos),
            (false, None) => {
                let first = built.complaint().lines().next().unwrap_or_default().to_owned();
                return Ok(Err(Unblamed(first)));
            }
        }
    };
    let nextest_run = is_nextest.then(|| wrappers.run_nextest(orders)).transpose()?;
    write_atomically(&settled, digest.as_bytes())?;
    let Converger { tree, boards, .. } =
        converger.into_inner().map_err(|_| Error::Internal("a thread panicked".into()))?;
    Hints::keep(task.cache, catalog, &boards)?;
    let files_of = |info: &DepInfo| {
        let root = info
            .test_root
            .as_ref()
            .map(|it| with_slashes(it.strip_prefix(&tree.root).unwrap_or(it)));
        (root, info.files.clone())
    };
    let (compiled, crates): (Vec<_>, _) =
        (dep_infos.iter().map(files_of).collect(), built.crates(&tree));
    let presence = Presence::of(task, &tree, dep_infos);
    let mut suite = match nextest_run {
        None => gather(task, &tree, &built, &captures)?,
        Some(run) => {
            task.cache.inputs.add(Reader::Build, &tree, &run.seen);
            let captures = nextest::read(&captures)?;
            if let Some(why) = nextest::obstacle(&built, &run, &captures) {
                return Ok(Err(Unblamed(why)));
            }
            nextest::gather(task, &tree, orders, &built, captures)?
        }
    };
    if !task.sandbox.backend.can_observe() {
        sharing::estimate(task, &tree, &compiled, &mut suite);
    }
    Ok(Ok(Build {
        tree,
        boards,
        first_sites,
        presence,
        suite,
        elapsed: built.finished.elapsed,
        compiled,
        crates,
    }))
}

fn switchboards<'a>(task: Task<'a>, first_sites: &[usize]) -> Vec<Switchboard<'a>> {
    let hints = if task.job.settings.fresh { Hints::default() } else { Hints::recall(task.cache) };
    let mut wanted: HashSet<usize> = task.job.mutants.iter().map(|key| key.file).collect();
    if let Study::Behaviour(files) = &task.job.study {
        wanted.extend(files);
    }
    let board = |(at, file): (usize, &'a mutator::SourceFile)| {
        let is_switched = wanted.contains(&at) || hints.switched.contains(&file.name);
        let mut board = Switchboard::new(file, first_sites[at], is_switched);
        hints.apply(task.cache, task.job.catalog, at, &mut board);
        board
    };
    task.job.catalog.files.iter().enumerate().map(board).collect()
}
