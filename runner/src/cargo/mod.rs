//! `cargo test` on a scratch tree, as it would run on the user's own.

mod artifacts;
mod transcript;

use std::{
    fs::{self, File},
    process::Command,
};

use camino::Utf8Path;

pub(crate) use self::{
    artifacts::{Built, DepInfo, Presence},
    transcript::{doc_test_name, failed_tests, last_started},
};
use crate::{
    Error,
    context::Context,
    error::{At, check_disk},
    os::{self, Limits},
    shim::{Orders, Role},
    tree::Tree,
};

/// Everything up to the arguments that say what to do with the tests.
pub(crate) fn test_command(context: &Context, tree: &Tree, orders: &Orders) -> Command {
    let (job, session) = (context.job, context.session);
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(&job.toolchain.directory).args(["test", "--color=never"]);
    cargo.arg("--manifest-path").arg(tree.root.join("Cargo.toml"));
    cargo.arg("--target-dir").arg(tree.target());
    if context.built.len() == job.project.members().len() {
        cargo.arg("--workspace");
    } else {
        cargo.args(context.built.iter().map(|package| format!("--package={package}")));
    }
    let options = &job.settings.cargo;
    cargo.args(options.features.iter().map(|features| format!("--features={features}")));
    cargo.args(options.profile.iter().map(|profile| format!("--profile={profile}")));
    let flags = [
        ("--all-features", options.all_features),
        ("--no-default-features", options.no_default_features),
        ("--locked", options.locked),
        ("--offline", options.offline),
    ];
    cargo.args(flags.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag));

    // Settings, and not variables, so that a cargo that a test starts is free of them.
    let mut set = |key: &str, value: toml::Value| {
        cargo.arg(format!("--config={key}={value}"));
    };
    for profile in ["dev", "test"].into_iter().chain(options.profile.as_deref()) {
        set(&format!("profile.{profile}.debug"), false.into());
    }
    set("term.quiet", false.into());
    set("term.verbose", false.into());
    set("term.progress.when", "never".into());
    set("build.rustc-workspace-wrapper", session.shim(Role::Rustc).as_str().into());
    set("build.rustdoc", session.shim(Role::Rustdoc).as_str().into());
    if job.toolchain.wrapper.is_some() {
        set("build.rustc-wrapper", session.shim(Role::Wrapper).as_str().into());
    }
    if job.toolchain.configuration.contains("build-dir") {
        set("build.build-dir", tree.target().as_str().into());
    }
    for (name, real) in &job.toolchain.path_variables {
        if let Some(place) = tree.place_of(real).filter(|_| real.starts_with(&job.project.root)) {
            set(&format!("env.{name}.value"), place.as_str().into());
        }
    }
    for name in REPLACED_VARIABLES {
        cargo.env_remove(name);
    }
    // A cargo that a test starts would leave mutants among the user's own builds.
    for (name, key) in [
        ("CARGO_TARGET_DIR", "target-dir"),
        ("CARGO_BUILD_TARGET_DIR", "target-dir"),
        ("CARGO_BUILD_BUILD_DIR", "build-dir"),
    ] {
        if std::env::var_os(name).is_some() || job.toolchain.configuration.contains(key) {
            cargo.env(name, tree.target());
        }
    }
    // In a git hook, these would lead a test's git to the user's repository.
    for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
        cargo.env_remove(name);
    }
    orders.give(&mut cargo);
    session.mark(&mut cargo);
    cargo
}

/// Each would override a setting that [`test_command`] makes.
const REPLACED_VARIABLES: [&str; 3] = ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "RUSTDOC"];

/// Runs a [`test_command`], and reads what it says that it built.
pub(crate) fn build(
    context: &Context,
    mut cargo: Command,
    limits: Limits,
    after: &[String],
) -> Result<Built, Error> {
    let messages = tempfile::NamedTempFile::new_in(&context.session.temporary)
        .at(&context.session.temporary)?;
    let path = messages.path();
    cargo.arg("--message-format=json").arg("--").args(after);
    let stdout = File::options().append(true).open(path).at(path)?;
    let finished = os::run(cargo, Some(stdout.into()), limits, &context.session.stop)?;
    let built = Built::read(finished, &String::from_utf8_lossy(&fs::read(path).at(path)?));
    if !built.finished.succeeded() {
        check_disk(&built.complaint())?;
    }
    Ok(built)
}

/// The environment of any test: its own temporary folder, and nothing that is slow or that writes
/// an expected value.
pub(crate) fn prepare_test(command: &mut Command, temporary: &Utf8Path) {
    command.env("TMPDIR", temporary).env("RUST_BACKTRACE", "0").env_remove("RUST_LIB_BACKTRACE");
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
