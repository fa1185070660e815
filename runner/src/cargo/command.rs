//! `cargo test` on a tree, as it would run on the user's own files.

use std::{fs, net::TcpListener, process::Command, sync::Arc};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::real_path;
use sandbox::{Finished, Purpose, Request, Sandbox, Tree, files, set_temporary};

use super::{artifacts::Built, progress, seed};
use crate::{
    cache::inputs::Reader,
    error::{At, Error, check_disk},
    job::Job,
    packages::Packages,
    shim::{orders::Orders, role::Role, rustc::LONG_EVALUATION},
    toolchain::Overrides,
};

/// Cargo, for some of a job's packages.
#[derive(Clone)]
pub(crate) struct Cargo<'j> {
    pub job: &'j Job<'j>,
    pub sandbox: &'j Sandbox,
    pub packages: Arc<Packages>,
}

impl<'j> Cargo<'j> {
    pub fn with(&self, packages: Packages) -> Cargo<'j> {
        Cargo { packages: packages.into(), ..*self }
    }

    pub fn command(&self) -> Command {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.current_dir(&self.job.version.toolchain.directory);
        cargo
    }

    /// A subcommand, with the packages.
    pub fn for_packages(&self, tree: &Tree, subcommand: &[&str]) -> Command {
        let (toolchain, options) = (self.job.version.toolchain, &self.job.settings.cargo);
        let mut cargo = self.command();
        cargo.args(subcommand).arg("--color=never");
        cargo.arg("--manifest-path").arg(tree.root.join("Cargo.toml"));
        // After `--package`, a name could also mean one of the dependencies.
        let mut others = self.job.version.project.members();
        others.retain(|member| !self.packages.built.contains(member));
        cargo.arg("--workspace").args(others.iter().map(|member| format!("--exclude={member}")));
        cargo.args(flags([("--locked", options.locked), ("--offline", options.offline)]));
        for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            // Cargo itself, or one that a test starts, would leave mutants among the user's builds.
            let key = if name.contains("TARGET") { "target-dir" } else { "build-dir" };
            if std::env::var_os(name).is_some() || toolchain.configuration.contains(key) {
                cargo.env(name, &tree.output);
            }
        }
        let Overrides { target, config } = &toolchain.overrides;
        cargo.args(target.iter().map(|target| format!("--target={target}")));
        cargo.args(config.iter().map(|source| format!("--config={source}")));
        if !config.is_empty() && toolchain.configuration.contains("build-dir") {
            cargo.arg(format!(
                "--config=build.build-dir={}",
                toml::Value::from(tree.output.as_str())
            ));
        }
        for (key, real) in &toolchain.path_settings {
            let place = self.in_the_copy(tree, real).map(|it| toml::Value::from(it.as_str()));
            cargo.args(place.map(|place| format!("--config={key}={place}")));
        }
        cargo
    }

    /// The same with the features.
    pub fn selecting(&self, tree: &Tree, subcommand: &[&str]) -> Command {
        let (mut cargo, options) = (self.for_packages(tree, subcommand), &self.job.settings.cargo);
        cargo.args(options.features.iter().map(|features| format!("--features={features}")));
        cargo.args(flags([
            ("--all-features", options.all_features),
            ("--no-default-features", options.no_default_features),
        ]));
        cargo
    }

    /// `None` for a path that runs see where the user does.
    fn in_the_copy(&self, tree: &Tree, real: &Utf8Path) -> Option<Utf8PathBuf> {
        if !tree.is_copy() || !real.starts_with(&self.job.version.project.root) {
            return None;
        }
        let place = tree.seen_as(real);
        Some(if real.as_str().ends_with(std::path::is_separator) { place.join("") } else { place })
    }

    /// For a plain build.
    pub fn orders(&self, tree: &Tree) -> Orders {
        let (job, toolchain) = (self.job, self.job.version.toolchain);
        let documented = if job.settings.doctests {
            Vec::from_iter(self.packages.tested.clone())
        } else {
            Vec::new()
        };
        let files = &job.version.catalog.files;
        Orders {
            wrapper: toolchain.wrapper.clone(),
            workspace_wrapper: toolchain.workspace_wrapper.clone(),
            rustdoc: toolchain.rustdoc.clone(),
            documented,
            merges_doctests: false,
            // A project that names the lint has a constant that is meant to take long.
            ends_long_evaluation: !files.iter().any(|it| it.text.contains(LONG_EVALUATION)),
            drops_debug_information: !self.wants_debug_information() && seed::is_of_the_user(tree),
            runtime: None,
            has_fixed_addresses: false,
            only_tests: None,
            only_packages: None,
            warnings: Vec::new(),
            doctest_notes: None,
            switch: None,
        }
    }

    pub fn profiles(&self) -> impl Iterator<Item = &str> {
        ["dev", "test"].into_iter().chain(self.job.settings.cargo.profile.as_deref())
    }

    /// It slows every link, and few tests need it. A variable keeps it.
    fn wants_debug_information(&self) -> bool {
        self.profiles().any(|profile| std::env::var_os(debug_variable(profile)).is_some())
    }

    /// Everything up to the arguments that say which targets to test, and what to do with them.
    pub fn test_command(&self, tree: &Tree, orders: &Orders) -> Command {
        let mut cargo = self.building(tree, orders, &["test"]);
        cargo.args(self.job.settings.cargo.profile.iter().map(|it| format!("--profile={it}")));
        cargo
    }

    /// Builds the tests, and runs none.
    pub fn build_command(&self, tree: &Tree, orders: &Orders) -> Command {
        self.build_command_for(tree, orders, &self.job.settings.targets.arguments())
    }

    /// The same for the tests that these arguments choose.
    pub fn build_command_for(&self, tree: &Tree, orders: &Orders, targets: &[String]) -> Command {
        // Cargo has no `--no-run` for doctests, so rustdoc is told to run none.
        let mut cargo =
            self.test_command(tree, &Orders { documented: Vec::new(), ..orders.clone() });
        cargo.args(targets).args(flags([("--no-run", !targets.iter().any(|it| it == "--doc"))]));
        cargo
    }

    /// A subcommand that builds in the tree, through the shims.
    pub fn building(&self, tree: &Tree, orders: &Orders, subcommand: &[&str]) -> Command {
        let (session, toolchain) = (self.job.session, self.job.version.toolchain);
        let runner = orders.switch.as_ref().map(|switch| switch.runner.to_string_lossy());
        let runner = runner.and_then(|shim| toolchain.runner_option(&shim));
        // Of several runners, nextest takes the first and cargo the last.
        let mut cargo = self.selecting(tree, &[subcommand, runner.as_deref().as_slice()].concat());
        cargo.args(runner);
        cargo.arg("--target-dir").arg(&tree.output);

        // Settings, and not variables, so that a cargo that a test starts is free of them.
        let mut set = |key: &str, value: toml::Value| {
            cargo.arg(format!("--config={key}={value}"));
        };
        if !self.wants_debug_information() && !orders.drops_debug_information {
            self.profiles()
                .for_each(|profile| set(&format!("profile.{profile}.debug"), false.into()));
        }
        set("term.quiet", false.into());
        set("term.verbose", false.into());
        set("term.progress.when", "never".into());
        set("build.rustc-workspace-wrapper", session.shim(Role::Rustc).as_str().into());
        set("build.rustdoc", session.shim(Role::Rustdoc).as_str().into());
        let wrapper = toolchain.wrapper.as_ref().map(|_| session.shim(Role::Wrapper));
        // With an empty one, cargo keeps no answers of the compiler's, and asks again in each run.
        if wrapper.is_some() || std::env::var_os("RUSTC_WRAPPER").is_some() {
            set("build.rustc-wrapper", wrapper.unwrap_or_default().as_str().into());
        }
        if toolchain.wrapper.is_some() || toolchain.workspace_wrapper.is_some() {
            // The user's sccache server would compile the real sources into the real build folder.
            let free = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
            cargo.envs(free.map(|address| ("SCCACHE_SERVER_PORT", address.port().to_string())));
            cargo.env_remove("SCCACHE_SERVER_UDS");
        }
        let here = std::env::var("PWD").ok().and_then(|here| real_path(here).ok());
        cargo.envs(here.and_then(|here| self.in_the_copy(tree, &here)).map(|place| ("PWD", place)));
        // The first three would override a setting above. In a git hook, the others would lead a
        // test's git to the user's repository.
        let wrappers = ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "RUSTDOC"];
        for name in wrappers.into_iter().chain(["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"]) {
            cargo.env_remove(name);
        }
        orders.give(&mut cargo);
        cargo
    }

    /// The settings of [`Self::building`] that decide what is built, for a cargo that a test starts.
    pub fn variables_for_tests(&self, orders: &Orders) -> Vec<(String, String)> {
        let shim = |role| self.job.session.shim(role).into_string();
        let mut variables =
            vec![orders.as_variable(), ("RUSTC_WORKSPACE_WRAPPER".into(), shim(Role::Rustc))];
        variables
            .extend(orders.wrapper.iter().map(|_| ("RUSTC_WRAPPER".into(), shim(Role::Wrapper))));
        if !self.wants_debug_information() && !orders.drops_debug_information {
            variables.extend(self.profiles().map(|it| (debug_variable(it), "false".into())));
        }
        variables
    }

    /// Runs a [`Self::test_command`] through `launch`, which gets the file for its standard output.
    pub fn build(
        &self,
        tree: &Tree,
        mut cargo: Command,
        test_args: &[String],
        launch: impl FnOnce(&mut Command, &Utf8Path) -> Result<Finished, Error>,
    ) -> Result<Built, Error> {
        cargo.arg("--message-format=json").arg("--").args(test_args);
        let (finished, messages) = self.with_stdout(|path| launch(&mut cargo, path))?;
        let built = Built::read(finished, &messages);
        if !built.blames_the_code() {
            check_disk(&built.finished)?;
        }
        if tree.is_copy() {
            built.check_is_of_the_copy(self.job.version.project)?;
        }
        Ok(built)
    }

    /// The same with no sandbox, for a tree in which no mutant is on.
    pub fn build_unmutated(
        &self,
        tree: &Tree,
        cargo: Command,
        test_args: &[String],
    ) -> Result<Built, Error> {
        let built = self.build(tree, cargo, test_args, |cargo, stdout| {
            set_temporary(cargo, stdout.parent().unwrap_or(stdout));
            let request = Request::new(cargo, tree, Purpose::Build);
            let request = Request { stdout: Some(stdout), is_trusted: true, ..request };
            Ok(progress::while_building(self.job.session, stdout, || {
                self.sandbox.run_trusted(request)
            })?)
        })?;
        // Later runs and other trees can then rely on the build.
        self.job.note_reads(Reader::Build, tree, &built.finished.seen)?;
        self.job.cache.inputs.keep()?;
        self.job.note_lock_file(tree);
        if built.compiled {
            seed::offer(tree, &self.job.session.state)?;
        }
        Ok(built)
    }

    /// What a command with no mutant prints, if it succeeds.
    pub fn answer(
        &self,
        tree: &Tree,
        command: &Command,
        purpose: Purpose,
    ) -> Result<Option<String>, Error> {
        let (finished, said) = self.with_stdout(|path| {
            let request = Request { stdout: Some(path), ..Request::new(command, tree, purpose) };
            Ok(self.sandbox.run_trusted(request)?)
        })?;
        Ok(if finished.succeeded() { Some(said) } else { None })
    }

    fn with_stdout(
        &self,
        run: impl FnOnce(&Utf8Path) -> Result<Finished, Error>,
    ) -> Result<(Finished, String), Error> {
        let folder = self.sandbox.temporary().new_folder()?;
        let path = folder.join("stdout");
        let finished = run(&path)?;
        let said = String::from_utf8_lossy(&fs::read(&path).at(&path)?).into_owned();
        files::remove(folder.as_ref()).at(&folder)?;
        Ok((finished, said))
    }
}

fn debug_variable(profile: &str) -> String {
    format!("CARGO_PROFILE_{}_DEBUG", profile.to_uppercase().replace('-', "_"))
}

/// Those that are on.
fn flags<const N: usize>(all: [(&'static str, bool); N]) -> impl Iterator<Item = &'static str> {
    all.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag)
}

/// The environment of any test: its own temporary folder, and nothing that is slow or that writes
/// an expected value.
pub(crate) fn prepare_test(command: &mut Command, temporary: &Utf8Path) {
    set_temporary(command, temporary).env("RUST_BACKTRACE", "0").env_remove("RUST_LIB_BACKTRACE");
    command.env("INSTA_UPDATE", "no").env("INSTA_FORCE_PASS", "0");
    command.env("PROPTEST_MAX_SHRINK_ITERS", "0");
    if std::env::var_os("PROPTEST_RNG_SEED").is_none() {
        command.env("PROPTEST_RNG_SEED", "1");
    }
    for name in [
        "INSTA_FORCE_UPDATE",
        "INSTA_FORCE_UPDATE_SNAPSHOTS",
        "UPDATE_EXPECT",
        "TRYBUILD",
        "TRYCMD",
        "SNAPSHOTS",
        "UPDATE_GOLDENFILES",
        "RUST_TEST_NOCAPTURE",
    ] {
        command.env_remove(name);
    }
}
