//! One worker's own tree and build folder, where plain `cargo test` runs on one edit at a time.

use std::{collections::HashMap, path::Path, time::Duration};

use camino::Utf8PathBuf;
use report::{Engine, Status, Verdict};

use crate::{
    Error,
    cargo::{self, Built, doc_test_name, failed_tests},
    context::{Context, excerpt, verdict},
    os::{self, Finished, Limits},
    shim::Orders,
    tree::{self, Tree},
};

/// Marks the processes of one slot's tests.
const SLOT_VARIABLE: &str = "CARGO_MUTATE_SLOT";

pub(super) struct Slot<'a> {
    context: &'a Context<'a>,
    pub tree: Tree<'a>,
    orders: Orders,
    temporary: Utf8PathBuf,
    /// How long it takes to build after an edit to each package.
    build_times: HashMap<&'a str, Duration>,
}

#[derive(Clone, Copy)]
pub(super) enum Tests<'n> {
    /// As `cargo test` has it, a failing program is the last.
    UpToAFailure,
    ToTheEnd,
    Only(&'n str),
}

pub(super) struct TestRun {
    pub finished: Finished,
    /// A program that fails with no word on which test did is named itself.
    pub failed: Vec<String>,
}

impl<'a> Slot<'a> {
    pub fn new(context: &'a Context, number: usize) -> Result<Slot<'a>, Error> {
        let catalog = context.job.catalog;
        let mut tree = context.tree(&number.to_string());
        tree.sync(catalog, |file| catalog.files[file].text.clone())?;
        tree.seed_from_siblings(context);
        let orders = Orders::new(context);
        Ok(Slot {
            context,
            tree,
            orders,
            temporary: context.session.new_folder()?,
            build_times: HashMap::new(),
        })
    }

    /// Builds with the mutant's edit in place, and leaves it there for `work`.
    pub fn with_edit<T>(
        &mut self,
        mutant: usize,
        work: impl FnOnce(&Slot, Built) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (file, mutant) = self.context.mutant(mutant);
        // An edit can hang the build only where the compiler runs the code with no limit of its own.
        let can_hang = file.compile_time || !self.orders.ends_long_evaluation;
        if can_hang && !self.build_times.contains_key(&*file.package) {
            self.tree.touch(&file.path)?;
            self.build_times.insert(&file.package, self.build(Limits::default())?.finished.elapsed);
        }
        let usual = self.build_times.get(&*file.package).filter(|_| can_hang);
        let clock = usual.map(|usual| Duration::from_secs(10) + 10 * *usual);
        self.tree.rewrite(&file.path, mutant.edit.apply(&file.text), false)?;
        let built = self.build(Limits { clock, memory: None })?;
        let done = work(self, built);
        self.tree.rewrite(&file.path, file.text.clone(), false)?;
        done
    }

    pub fn unviable(&self, built: &Built) -> Verdict {
        let complaint = self.tree.as_the_user_sees(&built.complaint());
        let reason = built.errors.first().map_or("the build fails", |error| &error.message);
        Verdict {
            output: excerpt(&complaint),
            ..verdict(Status::Unviable, Engine::Rebuild, reason)
        }
    }

    pub fn build(&self, limits: Limits) -> Result<Built, Error> {
        let mut cargo = cargo::test_command(self.context, &self.tree, &self.orders);
        cargo.arg("--no-run");
        cargo::build(self.context, cargo, limits, &[])
    }

    /// Leaves the tree as it found it.
    pub fn test(&self, built: &Built, limits: Limits, tests: Tests) -> Result<TestRun, Error> {
        let mut cargo = cargo::test_command(self.context, &self.tree, &self.orders);
        cargo
            .args(matches!(tests, Tests::ToTheEnd).then_some("--no-fail-fast"))
            .arg("--")
            .args(&self.context.job.settings.test_args);
        if let Tests::Only(name) = tests {
            cargo.args(["--exact", name]);
        }
        cargo::prepare_test(&mut cargo, &self.temporary);
        cargo.env(SLOT_VARIABLE, &self.temporary);
        let mut tidy = self.tree.settle();
        let finished = os::run(cargo, None, limits, &self.context.session.stop);
        os::end_marked(SLOT_VARIABLE, self.temporary.as_os_str());
        self.tree.tidy_up(&mut tidy)?;
        tree::make_empty(self.temporary.as_ref())?;
        let mut finished = finished?;
        let failed = self.failures(built, &finished);
        finished.output = self.tree.as_the_user_sees(&finished.output);
        Ok(TestRun { finished, failed })
    }

    fn failures(&self, built: &Built, finished: &Finished) -> Vec<String> {
        let (programs, doctests) =
            finished.output.split_once("   Doc-tests ").unwrap_or((&finished.output, ""));
        let mut failed = Vec::new();
        let sections: Vec<&str> = programs.split("     Running ").skip(1).collect();
        for (at, section) in sections.iter().enumerate() {
            let path =
                section.lines().next().and_then(|line| line.strip_suffix(')')).unwrap_or_default();
            let Some((package, artifact)) =
                built.test_program(self.context, &self.tree, Path::new(path))
            else {
                continue;
            };
            let root = &artifact.target.src_path;
            let label = root.strip_prefix(&self.tree.root).unwrap_or(root);
            let mut names: Vec<String> =
                failed_tests(section).map(|name| format!("{label}: {name}")).collect();
            let was_cut_short = at + 1 == sections.len()
                && doctests.is_empty()
                && !matches!(finished.end, os::End::Exited(_));
            if names.is_empty() && (was_cut_short || section.contains("\nerror: test failed")) {
                names.push(label.to_string());
            }
            names.sort();
            failed.extend(names.into_iter().filter(|_| self.context.tested.contains(package)));
        }
        let mut examples: Vec<String> = failed_tests(doctests).map(doc_test_name).collect();
        examples.sort();
        failed.extend(examples);
        let names_none = failed_tests(&finished.output).next().is_none()
            && !finished.output.contains("\nerror: test failed");
        if failed.is_empty()
            && !finished.succeeded()
            && (names_none || finished.output.contains("\n[…]\n"))
        {
            failed.push("the tests".to_owned());
        }
        failed
    }
}
