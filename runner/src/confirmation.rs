//! Plain builds of the project with some tests added, with the edits of some mutants or with none.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use camino::Utf8PathBuf;
use mutator::MutantKey;
use sandbox::{Capacity, End, Permit, Pool, Purpose, Request, Slot, Time, Tree, set_temporary};

use crate::{
    additions::{self, Addition, Compiled},
    build::{suite::Program, variant},
    cargo::transcript::failed_tests,
    error::Error,
    limits,
    search::SearchBuild,
    shim::orders::Orders,
};

/// A test that has one of these warnings would be no welcome gift.
const LINTS: [&str; 7] = [
    "unused_mut",
    "unused_variables",
    "unused_must_use",
    "unused_imports",
    "unused_parens",
    "deprecated",
    "overflowing_literals",
];

/// Each thread has a tree of its own.
pub struct PlainBuilds<'b, 'j> {
    trees: Pool<'b, PlainTree<'b, 'j>, Error>,
}

pub struct PlainTree<'b, 'j> {
    search: &'b SearchBuild<'j>,
    tree: Tree,
    slot: Slot,
    /// By their positions in the search's build, the programs of the last build here.
    programs: Vec<(usize, Program)>,
}

pub struct PlainBuild<'p, 'b, 'j> {
    own: &'p mut PlainTree<'b, 'j>,
    permit: &'p Permit<'p>,
}

/// How some tests have done in one process.
pub struct TestRun {
    pub has_passed: bool,
    /// It was ended at a limit, or the sandbox refused it something.
    pub is_hindered: bool,
    pub failed: Vec<String>,
    pub effects: Effects,
}

/// What a run has done beyond its own process, and outside its temporary folder.
#[derive(Debug, Default)]
pub struct Effects {
    pub written: BTreeSet<Utf8PathBuf>,
    pub started: BTreeSet<Utf8PathBuf>,
    /// Also what it has only asked about.
    pub read: BTreeSet<Utf8PathBuf>,
    pub addresses: BTreeSet<String>,
    pub writes_temporary_files: bool,
}

impl<'b, 'j> PlainBuilds<'b, 'j> {
    pub fn new(search: &'b SearchBuild<'j>) -> Result<Self, Error> {
        let (job, sandbox) = (search.build.job(), search.build.cargo.sandbox);
        let capacity = job.capacity()?;
        let trees =
            Pool::new(Capacity { workers: capacity.processors, ..capacity }, move |number| {
                let text_of = |file: usize| job.version.catalog.files[file].text.clone();
                let tree = job.tree(&format!("confirm-{number}"), false, text_of)?;
                Ok(PlainTree { search, tree, slot: sandbox.slot()?, programs: Vec::new() })
            });
        Ok(PlainBuilds { trees })
    }

    pub fn map<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&mut PlainBuild, &I) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        self.trees.map(items, |own, permit, item| work(&mut PlainBuild { own, permit }, item))
    }
}

impl PlainBuild<'_, '_, '_> {
    /// Builds these programs of the search's build. No two of the mutants may overlap.
    pub fn build(
        &mut self,
        programs: &BTreeSet<usize>,
        additions: &[Addition],
        mutants: &[MutantKey],
    ) -> Result<Compiled, Error> {
        self.write(additions, mutants)?;
        let PlainTree { search: SearchBuild { build, switched }, tree, slot, .. } = &*self.own;
        let (cargo, version) = (&build.cargo, build.job().version);
        let wanted = || programs.iter().map(|at| (*at, &switched.suite.programs[*at]));
        let orders = Orders {
            only_tests: Some(wanted().map(|(_, it)| PathBuf::from(&it.label)).collect()),
            warnings: LINTS.map(Into::into).into(),
            ..cargo.orders(tree)
        };
        let all = switched.built.test_programs(version.project, &switched.tree);
        let chosen = all.filter(|it| wanted().any(|(_, program)| program.label == it.label));
        let mut command = cargo.test_command(tree, &orders);
        command.args(BTreeSet::from_iter(chosen.map(|it| it.selection()))).arg("--no-run");
        // A mutant that can be switched is one that the compiler does not run.
        let built = cargo.build(tree, command, &[], |command, stdout| {
            set_temporary(command, &slot.temporary);
            let request =
                Request { stdout: Some(stdout), ..Request::new(command, tree, Purpose::Build) };
            Ok(cargo.sandbox.run_trusted(request)?)
        })?;
        let twin = |(at, program): (usize, &Program)| {
            let found =
                built.test_programs(version.project, tree).find(|it| it.label == program.label)?;
            Some((at, variant::moved(program, found.path.into(), (&switched.tree, tree))))
        };
        let twins = if built.compiled { wanted().filter_map(twin).collect() } else { Vec::new() };
        let said = [&built.errors[..], &built.warnings].concat();
        let mut compiled =
            Compiled::of(version.catalog, tree, additions, [(None, &said[..])].into_iter());
        if !built.compiled && built.errors.is_empty() {
            compiled.failures.push((None, built.complaint()));
        }
        self.own.programs = twins;
        Ok(compiled)
    }

    /// Runs a program of the last build in the sandbox. The arguments name tests exactly.
    pub fn run(
        &self,
        program: usize,
        arguments: &[&str],
        timeout: Duration,
    ) -> Result<TestRun, Error> {
        let PlainTree { search, tree, slot, programs } = &*self.own;
        let (_, program) = programs
            .iter()
            .find(|(at, _)| *at == program)
            .ok_or_else(|| Error::Internal("a program is to be run that was not built".into()))?;
        let (sandbox, toolchain) =
            (search.build.cargo.sandbox, search.build.job().version.toolchain);
        let mut command = program.command(toolchain, &slot.temporary);
        command.arg("--exact").args(arguments);
        let request = Request {
            limits: limits::for_test(timeout, 0),
            permit: Some(self.permit),
            reports_reads: true,
            ..Request::new(&command, tree, Purpose::Try)
        };
        let finished = sandbox.run(slot, request)?;
        let (seen, temporary) = (&finished.seen, slot.temporary_as_named());
        let outside = |sets: &[&BTreeSet<Utf8PathBuf>]| {
            sets.iter()
                .copied()
                .flatten()
                .filter(|it| !it.starts_with(&temporary))
                .cloned()
                .collect()
        };
        let effects = Effects {
            written: outside(&[&seen.created, &seen.changed]),
            started: outside(&[&seen.started]),
            read: outside(&[&seen.read, &seen.compiled, &seen.looked_at]),
            addresses: seen.unanswered.iter().map(ToString::to_string).collect(),
            writes_temporary_files: seen.created.iter().any(|it| it.starts_with(&temporary)),
        };
        Ok(TestRun {
            has_passed: finished.succeeded(),
            is_hindered: !finished.needs.is_empty() || matches!(finished.end, End::Overran(_)),
            failed: failed_tests(&finished.output).map(Into::into).collect(),
            effects,
        })
    }

    fn write(&self, additions: &[Addition], mutants: &[MutantKey]) -> Result<(), Error> {
        let (catalog, tree) = (self.own.search.build.job().version.catalog, &self.own.tree);
        for (at, file) in catalog.files.iter().enumerate() {
            let mut edits = Vec::from_iter(
                mutants.iter().filter(|it| it.file == at).map(|it| &catalog.get(*it).1.edit),
            );
            edits.sort_by_key(|edit| std::cmp::Reverse(edit.span.start));
            let mut text = file.text.clone();
            for edit in edits {
                // The lines stay as many, so that the additions come where they should.
                text.replace_range(edit.span.clone(), &edit.padded_replacement(&file.text));
            }
            let text = additions::to_text(&text, at, additions).into_bytes();
            if !std::fs::read(tree.stored_at(&tree.seen_as(&file.path)))
                .is_ok_and(|old| old == text)
            {
                tree.write(&file.path, text, Time::Now, None)?;
            }
        }
        Ok(())
    }
}
