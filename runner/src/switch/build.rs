//! The one build that holds every mutant.

use std::{
    collections::HashSet,
    fs,
    os::unix::net::{UnixListener, UnixStream},
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use mutator::Switchboard;
use rayon::prelude::*;

use super::{
    converge::{Converger, attend},
    suite::Suite,
};
use crate::{
    Error,
    cache::{hints::Hints, write_atomically},
    cargo::{self, Built, Presence},
    context::{Context, locked},
    error::At,
    os::Limits,
    runtime,
    shim::{Orders, Role, SwitchOrders, capture::TRANSCRIPT},
    tree::{self, Tree},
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
}

/// `None` if it fails in a way that no mutant can be blamed for.
pub(super) fn build<'a>(
    context: &'a Context,
    merges_doctests: bool,
) -> Result<Option<Build<'a>>, Error> {
    let runtime = OnceLock::new();
    let compile_runtime = || runtime::compile(context.job.toolchain, &context.session.state);
    let built = std::thread::scope(|scope| {
        scope.spawn(|| runtime.set(compile_runtime()));
        converge(context, &|| runtime.wait().is_ok(), merges_doctests)
    });
    runtime.into_inner().transpose()?;
    built
}

fn converge<'a>(
    context: &'a Context,
    has_runtime: &(dyn Fn() -> bool + Sync),
    merges_doctests: bool,
) -> Result<Option<Build<'a>>, Error> {
    let catalog = context.job.catalog;
    let mut first_sites = vec![0];
    for file in &catalog.files {
        first_sites.push(
            first_sites[first_sites.len() - 1] + file.site_count().next_multiple_of(SITE_BLOCK),
        );
    }
    let mut boards = switchboards(context, &first_sites);
    let mut texts: Vec<String> = boards.par_iter_mut().map(Switchboard::render).collect();
    let mut tree = context.tree("switch");
    tree.sync(catalog, |file| std::mem::take(&mut texts[file]))?;
    tree.seed_from_siblings(context);

    // After a killed build, or with another runtime, cargo may take a stale crate for built.
    let settled = context.kept("settled");
    let has_built_before = settled.exists();
    let digest = runtime::digest(context.job.toolchain);
    if fs::read_to_string(&settled).ok().as_ref() != Some(&digest) {
        catalog.files.iter().try_for_each(|file| tree.touch(&file.path))?;
    }
    write_atomically(&settled, b"")?;

    let converger = Mutex::new(Converger::new(tree, boards, catalog));
    let captures = context.kept("captures");
    let orders = SwitchOrders {
        socket: context.session.new_folder()?.join("socket").into(),
        runtime: runtime::path(context.job.toolchain, &context.session.state).into(),
        captures: captures.clone().into(),
        merges_doctests,
        is_incremental: has_built_before,
    };
    let (built, dep_infos) = loop {
        let built = run_cargo(context, &converger, &orders, has_runtime)?;
        let mut converger = locked(&converger);
        converger.failure.take().map_or(Ok(()), Err)?;
        for package in &context.tested {
            let transcript = fs::read(captures.join(package).join(TRANSCRIPT)).unwrap_or_default();
            converger.heed_doctests(&String::from_utf8_lossy(&transcript))?;
        }
        let dep_infos = built.compiled.then(|| built.dep_infos(&converger.tree));
        match (converger.end_round(dep_infos.as_deref())?, dep_infos) {
            (true, _) => {}
            (false, Some(dep_infos)) => break (built, dep_infos),
            (false, None) => {
                let first = built.complaint().lines().next().unwrap_or_default().to_owned();
                context.note(format!(
                    "The build with every mutant failed ({first}), so each was rebuilt."
                ));
                return Ok(None);
            }
        }
    };
    write_atomically(&settled, digest.as_bytes())?;
    let Converger { tree, boards, .. } =
        converger.into_inner().map_err(|_| Error::Internal("a thread panicked".into()))?;
    tree.offer_as_seed(context)?;
    Hints::keep(context, &boards)?;
    let presence = Presence::of(context, &tree, dep_infos);
    let suite = Suite::gather(context, &tree, &built, &captures)?;
    Ok(Some(Build { tree, boards, first_sites, presence, suite, elapsed: built.finished.elapsed }))
}

fn switchboards<'a>(context: &Context<'a>, first_sites: &[usize]) -> Vec<Switchboard<'a>> {
    let hints = Hints::recall(context);
    let wanted: HashSet<usize> = context.job.mutants.iter().map(|key| key.file).collect();
    let board = |(at, file): (usize, &'a mutator::SourceFile)| {
        let is_switched = wanted.contains(&at) || hints.switched.contains(&file.name);
        let mut board = Switchboard::new(file, first_sites[at], is_switched);
        hints.apply(context, at, &mut board);
        board
    };
    context.job.catalog.files.iter().enumerate().map(board).collect()
}

/// Builds, and has every test program and doctest noted in `captures` and not run.
fn run_cargo(
    context: &Context,
    converger: &Mutex<Converger>,
    switch: &SwitchOrders,
    has_runtime: &(dyn Fn() -> bool + Sync),
) -> Result<Built, Error> {
    let (session, toolchain) = (context.session, context.job.toolchain);
    let SwitchOrders { socket, captures, .. } = switch;
    tree::make_empty(captures)?;
    let listener = tree::remove(socket).and_then(|()| UnixListener::bind(socket)).at(socket)?;
    let mut orders = Orders::new(context);
    orders.switch = Some(switch.clone());
    let mut cargo = cargo::test_command(context, &locked(converger).tree, &orders);
    cargo.env(toolchain.runner_variable(), session.shim(Role::Runner)).arg("--no-fail-fast");

    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for wrapper in listener.incoming().take_while(|_| !is_over.load(Relaxed)).flatten() {
                scope.spawn(|| has_runtime().then(|| attend(converger, wrapper)));
            }
        });
        let built =
            cargo::build(context, cargo, Limits::default(), &context.job.settings.test_args);
        is_over.store(true, Relaxed);
        let _ = UnixStream::connect(socket);
        built
    })
}
