//! The crates and doctests that call the workspace's proc-macros, and what each reaches in them.

use std::{collections::BTreeSet, time::Duration};

use model::{Stage, TestName};
use sandbox::{Pool, locked};

use super::{
    compiler::{Compiler, Input, Outcome, Step},
    doctests::{self, Doctest},
    outsiders,
};
use crate::{
    build::{
        suite::{Kind, Test},
        switched::Switched,
    },
    cargo::{command::Cargo, dep_info::DepInfo},
    error::Error,
    limits::{self, MAX_WAIT},
    project::read_table,
    record::worker::Worker,
    runtime::map::Setup,
    session::Event,
    shim::capture::TRANSCRIPT,
    snapshot::LOCK_FILE,
};

pub(crate) struct Caller {
    pub role: Role,
    pub package: String,
    /// Its root file, or the doctest's name.
    pub label: String,
    pub input: Input,
    pub unmutated: Expansion,
}

#[derive(Default)]
pub(crate) struct Expansion {
    pub sites: BTreeSet<usize>,
    /// Of the code that the macros have put out.
    pub digest: Option<u64>,
    pub is_refused: bool,
    pub elapsed: Duration,
}

/// In the order in which they are asked: any that does not compile makes a mutant unviable, but a
/// doctest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Other crates are built with it, or a test starts it.
    Used,
    /// With its position in the suite.
    Tests(usize),
    /// Such as an example.
    OnlyCompiled,
    /// With the position of its program, if it runs.
    Doctest(TestName, Option<usize>),
    MustNotCompile,
}

/// Of the macros that these packages are part of. `None` if some caller cannot be followed.
pub(crate) fn find(
    cargo: &Cargo,
    switched: &Switched,
    pool: &Pool<Worker, Error>,
    packages: BTreeSet<String>,
) -> Result<Option<Vec<Caller>>, Error> {
    let (job, tree) = (cargo.job, &switched.tree);
    let (project, lock_file) = (job.version.project, tree.stored_at(&tree.root.join(LOCK_FILE)));
    let packages = project.with_dependents(packages);
    if outsiders::use_any(&read_table(&lock_file), &project.members(), |it| packages.contains(it)) {
        return Ok(None);
    }
    let has_doctests = |it: &&String| job.cache.captures().join(it).join(TRANSCRIPT).exists();
    let documented = packages.iter().filter(has_doctests).cloned().collect();
    let Some(doctests) = doctests::note(cargo, switched, documented)? else { return Ok(None) };
    let if_wanted = |info: &DepInfo| {
        let package = job.member_of(tree, &info.artifact)?;
        if packages.contains(package) { Some(of_crate(switched, package, info)) } else { None }
    };
    let doctests = doctests.into_iter().map(|it| Some(of_doctest(switched, it)));
    let all = switched.compiled.iter().filter_map(if_wanted).chain(doctests);
    let Some(mut callers) = all.collect::<Option<Vec<_>>>() else { return Ok(None) };
    if !has_every_doctest(switched, &packages, &callers) {
        return Ok(None);
    }
    callers.iter_mut().for_each(|it| add_variables(switched, it));

    job.session.begin(Stage::Expand, Some(callers.len()));
    let compiler = Compiler { job, switched };
    let terms = (Setup { observing: true, ..Setup::PLAIN }, limits::only(MAX_WAIT));
    let expansions = pool.map(&callers, |worker, permit, caller| {
        let (outcome, elapsed) =
            compiler.run((worker, permit), &caller.input, Step::Expand, terms)?;
        job.session.tell(Event::Advanced(None));
        let sites = worker.map.reached().into_iter().map(|(site, _)| site as usize);
        let is_refused = matches!(outcome, Outcome::Refused(_));
        Ok(match (outcome, &caller.role) {
            (Outcome::Compiled, _) | (Outcome::Refused(Some(_)), Role::MustNotCompile) => {
                Some(Expansion {
                    sites: sites.collect(),
                    digest: worker.map.expanded(),
                    is_refused,
                    elapsed,
                })
            }
            _ => {
                tracing::debug!("{} cannot be expanded on its own", caller.label);
                None
            }
        })
    })?;
    for (caller, expansion) in callers.iter_mut().zip(expansions) {
        let Some(expansion) = expansion else { return Ok(None) };
        caller.unmutated = expansion;
    }
    callers.retain(|it| !it.unmutated.sites.is_empty());
    callers.sort_by(|a, b| a.role.cmp(&b.role));
    Ok(Some(callers))
}

impl Caller {
    fn new(role: Role, package: &str, label: String, input: Input) -> Caller {
        Caller { role, package: package.to_owned(), label, input, unmutated: Expansion::default() }
    }
}

/// `None` if it was not noted how the crate is compiled.
fn of_crate(switched: &Switched, package: &str, info: &DepInfo) -> Option<Caller> {
    let (programs, artifact) = (&switched.suite.programs, &info.artifact);
    let role = match &artifact.executable {
        Some(path) if let Some(at) = programs.iter().position(|it| it.path == *path) => {
            Role::Tests(at)
        }
        Some(path) => {
            let is_started = programs.iter().any(|program| {
                let seen = locked(&program.seen);
                seen.is_partial || seen.read.iter().any(|it| it.file_name() == path.file_name())
            });
            if is_started { Role::Used } else { Role::OnlyCompiled }
        }
        None => Role::Used,
    };
    let root = &artifact.target.src_path;
    let label = root.strip_prefix(&switched.tree.root).unwrap_or(root).to_string();
    let input = Input { compilation: switched.compilation_of(info)?, source: None };
    Some(Caller::new(role, package, label, input))
}

fn of_doctest(
    switched: &Switched,
    Doctest { package, name, compilation, source }: Doctest,
) -> Caller {
    let input = Input { compilation, source: Some(source) };
    let Some(name) = name else {
        return Caller::new(
            Role::MustNotCompile,
            &package,
            "a `compile_fail` doctest".into(),
            input,
        );
    };
    let suite = &switched.suite;
    let is_it = |test: &&Test| test.name == name && suite.programs[test.program].package == package;
    let program = suite.tests.iter().find(is_it).map(|test| test.program);
    Caller::new(Role::Doctest(name.clone(), program), &package, name.to_string(), input)
}

fn has_every_doctest(switched: &Switched, packages: &BTreeSet<String>, callers: &[Caller]) -> bool {
    let found = callers.iter().filter_map(|it| match it.role {
        Role::Doctest(_, program) => program,
        _ => None,
    });
    let found = BTreeSet::from_iter(found);
    switched.suite.programs.iter().enumerate().all(|(at, it)| {
        !matches!(it.kind, Kind::Doctest { .. })
            || !packages.contains(&it.package)
            || found.contains(&at)
    })
}

/// A macro may read any variable that cargo sets, and its package's tests have got those too.
fn add_variables(switched: &Switched, caller: &mut Caller) {
    if let Some(program) = switched.suite.programs.iter().find(|it| it.package == caller.package) {
        caller.input.compilation.variables.splice(..0, program.variables.iter().cloned());
    }
}
