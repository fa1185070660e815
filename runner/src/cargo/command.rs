//! `cargo test` on a scratch tree, as it would run on the user's own.

use std::{
    fs::{self, File},
    process::Command,
};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::real_path;

use super::artifacts::Built;
use crate::{
    cache::inputs::Reader,
    error::{At, Error, check_disk},
    files,
    os::{
        plan::Plan,
        process::{Finished, Watch, set_temporary},
    },
    shim::{orders::Orders, role::Role, rustc::LONG_EVALUATION},
    task::Task,
    tree::{scratch::Tree, seed},
};

pub(crate) fn cargo(task: Task) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(&task.job.toolchain.directory);
    cargo
}

/// A subcommand, with the packages and the features.
pub(super) fn selecting(task: Task, tree: &Tree, subcommand: &[&str]) -> Command {
    let mut cargo = cargo(task);
    cargo.args(subcommand).arg("--color=never");
    cargo.arg("--manifest-path").arg(tree.root.join("Cargo.toml"));
    // After `--package`, a name could also mean one of the dependencies.
    let mut others = task.job.project.members();
    others.retain(|member| !task.packages.built.contains(member));
    cargo.arg("--workspace").args(others.iter().map(|member| format!("--exclude={member}")));
    let options = &task.job.settings.cargo;
    cargo.args(options.features.iter().map(|features| format!("--features={features}")));
    let flags = [
        ("--all-features", options.all_features),
        ("--no-default-features", options.no_default_features),
        ("--locked", options.locked),
        ("--offline", options.offline),
    ];
    cargo.args(flags.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag));
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        // Cargo itself, or one that a test starts, would leave mutants among the user's builds.
        let key = if name.contains("TARGET") { "target-dir" } else { "build-dir" };
        if std::env::var_os(name).is_some() || task.job.toolchain.configuration.contains(key) {
            cargo.env(name, tree.target());
        }
    }
    cargo.args(task.job.toolchain.given_files.iter().rev().map(|file| format!("--config={file}")));
    for (key, real) in &task.job.toolchain.path_settings {
        let place = in_the_copy(task, tree, real).map(|it| toml::Value::from(it.as_str()));
        cargo.args(place.map(|place| format!("--config={key}={place}")));
    }
    cargo
}

/// `None` for a path outside the workspace.
fn in_the_copy(task: Task, tree: &Tree, real: &Utf8Path) -> Option<Utf8PathBuf> {
    let place = tree.place_of(real).filter(|_| real.starts_with(&task.job.project.root))?;
    Some(if real.as_str().ends_with(std::path::is_separator) { place.join("") } else { place })
}

/// For a plain build.
pub(crate) fn orders(task: Task) -> Orders {
    let (job, toolchain) = (task.job, task.job.toolchain);
    Orders {
        wrapper: toolchain.wrapper.clone(),
        workspace_wrapper: toolchain.workspace_wrapper.clone(),
        rustdoc: toolchain.rustdoc.clone(),
        documented: task
            .packages
            .tested
            .iter()
            .filter(|_| job.settings.doctests)
            .cloned()
            .collect(),
        // A project that names the lint has a constant that is meant to take long.
        ends_long_evaluation: !job.catalog.files.iter().any(|it| it.text.contains(LONG_EVALUATION)),
        drops_debug_information: !wants_debug_information(task)
            && seed::is_of_the_user(&task.session.state),
        switch: None,
    }
}

fn profiles<'t>(task: Task<'t>) -> impl Iterator<Item = &'t str> {
    ["dev", "test"].into_iter().chain(task.job.settings.cargo.profile.as_deref())
}

/// It slows every link, and few tests need it. A variable keeps it.
fn wants_debug_information(task: Task) -> bool {
    let variable =
        |profile: &str| format!("CARGO_PROFILE_{}_DEBUG", profile.to_uppercase().replace('-', "_"));
    profiles(task).any(|profile| std::env::var_os(variable(profile)).is_some())
}

/// Everything up to the arguments that say which targets to test, and what to do with them.
pub(crate) fn test_command(task: Task, tree: &Tree, orders: &Orders) -> Command {
    let mut cargo = building(task, tree, orders, &["test"]);
    cargo.args(task.job.settings.cargo.profile.iter().map(|it| format!("--profile={it}")));
    cargo
}

/// Builds the tests, and runs none.
pub(crate) fn build_command(task: Task, tree: &Tree, orders: &Orders) -> Command {
    let targets = &task.job.settings.targets;
    // Cargo has no `--no-run` for doctests, so rustdoc is told to run none.
    let mut cargo = test_command(task, tree, &Orders { documented: Vec::new(), ..orders.clone() });
    cargo.args(targets.arguments()).args((!targets.doc).then_some("--no-run"));
    cargo
}

/// A subcommand that builds in the tree, through the shims.
pub(crate) fn building(task: Task, tree: &Tree, orders: &Orders, subcommand: &[&str]) -> Command {
    let (job, session) = (task.job, task.session);
    let mut cargo = selecting(task, tree, subcommand);
    cargo.arg("--target-dir").arg(tree.target());

    // Settings, and not variables, so that a cargo that a test starts is free of them.
    let mut set = |key: &str, value: toml::Value| {
        cargo.arg(format!("--config={key}={value}"));
    };
    if !wants_debug_information(task) && !orders.drops_debug_information {
        profiles(task).for_each(|profile| set(&format!("profile.{profile}.debug"), false.into()));
    }
    set("term.quiet", false.into());
    set("term.verbose", false.into());
    set("term.progress.when", "never".into());
    set("build.rustc-workspace-wrapper", session.shim(Role::Rustc).as_str().into());
    set("build.rustdoc", session.shim(Role::Rustdoc).as_str().into());
    let wrapper = job.toolchain.wrapper.as_ref().map(|_| session.shim(Role::Wrapper));
    set("build.rustc-wrapper", wrapper.unwrap_or_default().as_str().into());
    let here = std::env::var("PWD").ok().and_then(|here| real_path(here).ok());
    cargo.envs(here.and_then(|here| in_the_copy(task, tree, &here)).map(|place| ("PWD", place)));
    // The first three would override a setting above. In a git hook, the others would lead a
    // test's git to the user's repository.
    let wrappers = ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "RUSTDOC"];
    for name in wrappers.into_iter().chain(["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"]) {
        cargo.env_remove(name);
    }
    orders.give(&mut cargo);
    cargo
}

/// Runs a [`test_command`] through `launch`, which gets the file for its standard output.
pub(crate) fn build(
    task: Task,
    mut cargo: Command,
    test_args: &[String],
    launch: impl FnOnce(&mut Command, &Utf8Path) -> Result<Finished, Error>,
) -> Result<Built, Error> {
    cargo.arg("--message-format=json").arg("--").args(test_args);
    let (finished, messages) = with_stdout(task, |path| launch(&mut cargo, path))?;
    let built = Built::read(finished, &messages);
    if !built.finished.succeeded() {
        check_disk(&built.complaint())?;
    }
    built.check_is_of_the_copy(task.job.project)?;
    Ok(built)
}

/// The same with no sandbox, for a tree in which no mutant is on.
pub(crate) fn build_unmutated(
    task: Task,
    cargo: Command,
    test_args: &[String],
) -> Result<Built, Error> {
    build(task, cargo, test_args, |cargo, stdout| {
        set_temporary(cargo, stdout.parent().unwrap_or(stdout));
        run_unconfined(task, cargo, stdout, true)
    })
}

/// Comes after each [`build_unmutated`]. Later runs and other trees can then rely on the build.
pub(crate) fn note_build(task: Task, tree: &Tree, built: &Built) -> Result<(), Error> {
    task.cache.inputs.add(Reader::Build, tree, &built.finished.seen);
    task.cache.inputs.keep()?;
    if built.compiled { seed::offer(tree, &task.session.state) } else { Ok(()) }
}

/// What a command with no mutant prints, if it succeeds.
pub(crate) fn answer(task: Task, command: &Command) -> Result<Option<String>, Error> {
    let (finished, said) = with_stdout(task, |path| run_unconfined(task, command, path, false))?;
    Ok(finished.succeeded().then_some(said))
}

pub(crate) fn run_unconfined(
    task: Task,
    command: &Command,
    stdout: &Utf8Path,
    observes: bool,
) -> Result<Finished, Error> {
    let (stdout, plan) = (File::create(stdout).at(stdout)?, Plan { observes, ..Plan::default() });
    task.sandbox.backend.run(
        command,
        Some(stdout.into()),
        &plan,
        Watch::unlimited(&task.session.stop),
    )
}

fn with_stdout(
    task: Task,
    run: impl FnOnce(&Utf8Path) -> Result<Finished, Error>,
) -> Result<(Finished, String), Error> {
    let folder = task.session.new_folder()?;
    let path = folder.join("stdout");
    let finished = run(&path)?;
    let said = String::from_utf8_lossy(&fs::read(&path).at(&path)?).into_owned();
    files::remove(folder.as_ref()).at(&folder)?;
    Ok((finished, said))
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
