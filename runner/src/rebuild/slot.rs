//! One worker's own tree and build folder, where plain `cargo test` runs on one edit at a time.

use std::{
    collections::{BTreeSet, HashMap},
    process::Command,
    time::Duration,
};

use camino::Utf8Path;
use model::{Engine, Status, TestName, Verdict};
use mutator::{MutantKey, SourceFile};
use sandbox::{
    Access, End, Finished, Limits, Need, Permit, Purpose, Request, Time, Tree, set_temporary,
};

use super::{
    failures::{Ending, Program, all_tests, failed_in, failed_under_nextest},
    terms::UnmutatedRun,
};
use crate::{
    build::plain,
    cargo::{
        artifacts::Built,
        command::{Cargo, prepare_test},
    },
    error::{Error, check_disk},
    limits::SLOW_TEST,
    nextest,
    settings::TestTool,
    shim::orders::Orders,
    withheld,
    wording::{excerpt, verdict},
};

pub(super) const ONE_THREAD: &str = "--test-threads=1";
/// A build that fails with no error in the code, as when a linker dies, has to do so this often.
const BUILD_TRIES: usize = 3;

pub(super) struct Slot<'j> {
    pub cargo: Cargo<'j>,
    pub tree: Tree,
    orders: Orders,
    sandbox_slot: sandbox::Slot,
    /// How long it takes to build after an edit to each package.
    build_times: HashMap<&'j str, Duration>,
    /// Whether the project builds in the sandbox with no mutant, once that has been tried.
    builds_in_sandbox: Option<bool>,
    build_access: Access,
    is_prepared: bool,
    /// The mutant that is in the tree.
    edit: Option<MutantKey>,
}

pub(super) enum Compiled {
    Yes(Box<Built>),
    No(Verdict),
}

/// One run of `cargo test`.
#[derive(Clone, Copy)]
pub(super) struct TestOrder<'o> {
    pub programs: &'o [Program],
    /// For cargo, and for the harness.
    pub arguments: (&'o [String], &'o [String]),
    pub access: &'o Access,
    pub limits: Limits,
    pub is_unmutated: bool,
    pub permit: &'o Permit<'o>,
}

pub(super) struct TestRun {
    pub finished: Finished,
    pub failed: Vec<TestName>,
}

impl<'j> Slot<'j> {
    pub fn new(cargo: Cargo<'j>, number: usize) -> Result<Slot<'j>, Error> {
        let (tree, sandbox_slot) = (cargo.job.plain_tree(number)?, cargo.sandbox.slot()?);
        if cargo.job.settings.test_tool == TestTool::Nextest {
            nextest::command::check_installed(&cargo, &tree)?;
        }
        Ok(Slot {
            orders: cargo.orders(&tree),
            cargo,
            tree,
            sandbox_slot,
            build_times: HashMap::new(),
            builds_in_sandbox: None,
            build_access: Access::LEAST,
            is_prepared: false,
            edit: None,
        })
    }

    /// For the runs from now on. `None` stands for all packages.
    pub fn choose_doctests(&mut self, packages: Option<&BTreeSet<String>>, merges_doctests: bool) {
        self.orders = Orders { merges_doctests, ..self.cargo.orders(&self.tree) };
        self.orders.documented.retain(|it| packages.is_none_or(|chosen| chosen.contains(it)));
    }

    pub fn write(&self, file: &SourceFile, text: String) -> Result<(), Error> {
        Ok(self.tree.write(&file.path, text.into_bytes(), Time::Now, None)?)
    }

    /// For a tree with no edit in it.
    pub fn build_unmutated(&self) -> Result<Built, Error> {
        plain::build(&self.cargo, &self.tree)
    }

    /// The same for only the programs that these arguments choose, whether or not they compile.
    pub fn build_unmutated_part(&self, selections: &[String]) -> Result<Built, Error> {
        self.cargo.build_unmutated(&self.tree, self.build_command(selections), &[])
    }

    /// Leaves the edit in place, until [`Self::leave`].
    pub fn build_mutant(&mut self, key: MutantKey, permit: &Permit) -> Result<Compiled, Error> {
        for nth in 1.. {
            let (built, is_trusted) = self.build_edit(key, &[], permit)?;
            let (needs, is_proven) = (&built.finished.needs, self.builds_in_sandbox.is_some());
            let is_the_edits =
                built.blames_the_code() && (is_proven || built.has_only_coded_errors());
            let is_hindered = self.is_hindered(&built, is_trusted);
            if is_hindered && is_proven {
                let needs = if needs.is_empty() { &[Need::Unknown].into() } else { needs };
                return Ok(Compiled::No(withheld::refused(
                    &TestName::program("cargo build"),
                    needs,
                )));
            } else if !is_hindered && built.compiled {
                return Ok(Compiled::Yes(built.into()));
            } else if !is_hindered && matches!(built.finished.end, End::Overran(_)) {
                return Ok(Compiled::No(verdict(
                    Status::Timeout,
                    Engine::Rebuild,
                    "the compiler exceeded its timeout",
                )));
            } else if !is_hindered && (is_the_edits || nth >= BUILD_TRIES) {
                return Ok(Compiled::No(self.unviable(&built)));
            }
            // The sandbox or the machine may be at fault, and not the edit.
            self.leave(key)?;
            let unmutated = self.build(&[], false, Limits::default(), permit)?;
            let is_good = unmutated.compiled && unmutated.finished.needs.is_empty();
            if !is_good {
                self.build_unmutated()?;
            }
            self.builds_in_sandbox = Some(is_good);
        }
        Err(Error::Internal("a build was tried without end".into()))
    }

    /// The same for only the programs that these arguments choose, if any. `None` if anything goes wrong, which
    /// the whole build then explains.
    pub fn build_part(
        &mut self,
        key: MutantKey,
        selections: &[String],
        permit: &Permit,
    ) -> Result<Option<Built>, Error> {
        let (built, is_trusted) = self.build_edit(key, selections, permit)?;
        Ok(if built.compiled && !self.is_hindered(&built, is_trusted) { Some(built) } else { None })
    }

    /// With whether that had no sandbox.
    fn build_edit(
        &mut self,
        key: MutantKey,
        selections: &[String],
        permit: &Permit,
    ) -> Result<(Built, bool), Error> {
        let (file, mutant) = self.cargo.job.version.catalog.get(key);
        let limits = self.limits_for_build(file)?;
        // To write it again would void what has been built.
        if self.edit != Some(key) {
            self.write(file, mutant.edit.apply(&file.text))?;
            self.edit = Some(key);
        }
        // Such a build runs none of the mutated code.
        let is_trusted = self.builds_in_sandbox == Some(false) && !file.runs_in_builds();
        Ok((self.build(selections, is_trusted, limits, permit)?, is_trusted))
    }

    fn is_hindered(&self, built: &Built, is_trusted: bool) -> bool {
        !built.finished.needs.is_empty() || (self.builds_in_sandbox == Some(false) && !is_trusted)
    }

    /// An edit can hang the build only where the compiler runs the code with no limit of its own.
    fn limits_for_build(&mut self, file: &'j SourceFile) -> Result<Limits, Error> {
        if !file.runs_in_builds() && self.orders.ends_long_evaluation {
            return Ok(Limits::default());
        } else if !self.build_times.contains_key(&*file.package) {
            self.tree.touch(&file.path)?;
            self.build_times.insert(&file.package, self.build_unmutated()?.finished.elapsed);
        }
        Ok(crate::limits::only(SLOW_TEST + 10 * self.build_times[&*file.package]))
    }

    fn build(
        &mut self,
        selections: &[String],
        is_trusted: bool,
        limits: Limits,
        permit: &Permit,
    ) -> Result<Built, Error> {
        let command = self.build_command(selections);
        let built = self.cargo.build(&self.tree, command, &[], |command, stdout| {
            set_temporary(command, &self.sandbox_slot.temporary);
            let request = self.build_request(command, stdout, &self.build_access, permit);
            let (sandbox, request) = (self.cargo.sandbox, Request { limits, ..request });
            Ok(if is_trusted {
                sandbox.run_trusted(request)?
            } else {
                sandbox.run(&self.sandbox_slot, request)?
            })
        })?;
        self.build_access = built.finished.access.clone();
        Ok(built)
    }

    /// With no `selections`, for all the tests.
    pub fn build_command(&self, selections: &[String]) -> Command {
        match selections {
            [] => self.cargo.build_command(&self.tree, &self.orders),
            some => self.cargo.build_command_for(&self.tree, &self.orders, some),
        }
    }

    fn build_request<'r>(
        &'r self,
        command: &'r Command,
        stdout: &'r Utf8Path,
        access: &'r Access,
        permit: &'r Permit,
    ) -> Request<'r> {
        Request {
            stdout: Some(stdout),
            access,
            permit: Some(permit),
            ..Request::new(command, &self.tree, Purpose::Build)
        }
    }

    /// Takes the edit out again.
    pub fn leave(&mut self, key: MutantKey) -> Result<(), Error> {
        let file = self.cargo.job.version.catalog.get(key).0;
        self.edit = None;
        // What a build writes in the tree stays there, and this one may have run the mutant.
        if file.runs_in_builds() {
            self.reset()?;
        } else {
            self.tree.check_whole()?;
        }
        self.write(file, file.text.clone())
    }

    fn reset(&self) -> Result<(), Error> {
        if self.tree.reset()? {
            // A build script may have written what is now gone.
            self.cargo
                .job
                .version
                .project
                .build_scripts()
                .iter()
                .try_for_each(|it| self.tree.touch(it))?;
        }
        Ok(())
    }

    /// Comes before the first mutant. Tests that start cargo themselves run once so that what they
    /// build is kept, or each run would build all of their dependencies again.
    pub fn prepare(&mut self, unmutated: &UnmutatedRun, permit: &Permit) -> Result<(), Error> {
        if std::mem::replace(&mut self.is_prepared, true) {
            return Ok(());
        }
        self.cargo.job.add_held_files(&self.tree)?;
        if unmutated.needs_warm_up {
            self.build_unmutated()?;
            let command = self
                .test_command((&self.cargo.job.settings.targets.arguments(), &unmutated.arguments));
            let stdout = self.sandbox_slot.folder.join("stdout");
            self.cargo.sandbox.run(
                &self.sandbox_slot,
                self.build_request(&command, &stdout, &unmutated.access, permit),
            )?;
            self.reset()?;
        }
        Ok(())
    }

    fn unviable(&self, built: &Built) -> Verdict {
        let complaint = self.tree.as_the_user_sees(&built.complaint());
        let reason = built.errors.first().map_or("the build fails", |error| &error.message);
        Verdict {
            output: excerpt(&complaint),
            ..verdict(Status::Unviable, Engine::Rebuild, reason)
        }
    }

    pub fn programs(&self, built: &Built) -> Vec<Program> {
        let project = self.cargo.job.version.project;
        let programs = built.test_programs(project, &self.tree).map(|it| Program {
            file_name: it.path.file_name().unwrap_or_default().to_owned(),
            binary_id: nextest::transcript::binary_id(it.package, it.target),
            selection: it.selection(),
            has_harness: project.has_harness(it.package, it.target),
            label: it.label,
            counts: self.cargo.packages.tested.contains(it.package),
        });
        programs.collect()
    }

    pub fn test(&self, order: TestOrder) -> Result<TestRun, Error> {
        let TestOrder { programs, arguments, access, limits, is_unmutated, permit } = order;
        let command = self.test_command(arguments);
        let request = Request {
            access,
            limits,
            permit: Some(permit),
            is_trusted: is_unmutated,
            // So no two slots run tests at once, where that could matter.
            names: &[all_tests().to_string()],
            ..Request::new(&command, &self.tree, Purpose::Try)
        };
        let mut finished = self.cargo.sandbox.run(&self.sandbox_slot, request)?;
        let ending = match finished.end {
            End::Exited(0) => Ending::Passed,
            End::Overran(_) => {
                Ending::Overran { is_serial: arguments.1.iter().any(|it| it == ONE_THREAD) }
            }
            _ => check_disk(&finished).map(|()| Ending::Failed)?,
        };
        let failed = match self.cargo.job.settings.test_tool {
            TestTool::Cargo => failed_in(&finished.output, programs, ending),
            TestTool::Nextest => failed_under_nextest(&finished.output, programs, ending),
        };
        finished.output = self.tree.as_the_user_sees(&finished.output);
        Ok(TestRun { finished, failed })
    }

    fn test_command(&self, (for_cargo, for_harness): (&[String], &[String])) -> Command {
        let Slot { cargo, tree, orders, .. } = self;
        let mut command = match cargo.job.settings.test_tool {
            TestTool::Nextest => nextest::command::run(cargo, tree, orders, for_cargo, for_harness),
            TestTool::Cargo => {
                let mut command = cargo.test_command(tree, orders);
                command.args(for_cargo).arg("--").args(for_harness);
                command
            }
        };
        prepare_test(&mut command, &self.sandbox_slot.temporary);
        command
    }
}
