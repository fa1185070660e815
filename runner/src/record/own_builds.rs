//! Tests that run cargo on the project, mostly to build a helper program and then start it.
//!
//! That cargo finds the switchable text, so it is given the compiler's wrapper, and what it builds has
//! every mutant in it too. Its build is made once and kept, or each run would compile it again.

use std::{collections::BTreeSet, fs, path::Path};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::Catalog;
use sandbox::{Access, Observed, Tree, family, files};

use super::worker::{Ended, Place};
use crate::{
    build::switched::Switched,
    cache::inputs::Reader,
    cargo::command::Cargo,
    error::{At, Error},
    job::Job,
    runtime,
    shim::orders::Orders,
};

/// The digits of the hash in the name of most that cargo builds.
const HASH_LENGTH: usize = 16;
/// Where cargo keeps what the compiler has told it of itself.
const COMPILERS_ANSWERS: &str = ".rustc_info.json";

/// Whether a run has had the compiler read a file of the project's.
pub(super) fn compiles_the_project(job: &Job, tree: &Tree, seen: &Observed) -> bool {
    let sources = seen.compiled.iter().filter(|path| path.extension() == Some("rs"));
    let mut real = sources.filter_map(|path| tree.real_of(path));
    real.any(|it| job.snapshot.name_of(&it).is_some() && it.is_file())
}

/// The packages whose sources seem to start cargo.
pub(super) fn naming_cargo(catalog: &Catalog) -> BTreeSet<&str> {
    let names_it = |text: &str| text.contains("\"cargo\"") || text.contains("\"CARGO\"");
    catalog.files.iter().filter(|it| names_it(&it.text)).map(|it| it.package.as_str()).collect()
}

/// Whether a run with the [`variables`] has built the project, or has found it fresh.
pub(super) fn builds_the_project(job: &Job, tree: &Tree, seen: &Observed) -> bool {
    let is_stamp = |path: &Utf8PathBuf| {
        tree.is_in_output(path) && path.iter().any(|name| name == ".fingerprint")
    };
    compiles_the_project(job, tree, seen) || seen.read.iter().any(is_stamp)
}

/// With these, a test's cargo builds as ours did, and finds that build fresh.
pub(super) fn variables(cargo: &Cargo, tree: &Tree) -> Vec<(String, String)> {
    let Job { version, session, .. } = cargo.job;
    let folders = version.project.member_folders().map(|it| tree.seen_as(it).into());
    cargo.variables_for_tests(&Orders {
        runtime: Some(runtime::path(version.toolchain, &session.state).into()),
        only_packages: Some(folders.collect()),
        ..cargo.orders(tree)
    })
}

/// `run` runs one test with no mutant. If that builds anything, it runs again, and the build stays.
pub(super) fn keep_build(
    job: &Job,
    switched: &Switched,
    mut run: impl FnMut(Place, &Access) -> Result<Ended, Error>,
) -> Result<(), Error> {
    let (tree, Ended { failure, finished }) = (&switched.tree, run(Place::Tree, &Access::LEAST)?);
    let mut written = finished.seen.created.iter().chain(&finished.seen.changed);
    // Only the folder for builds can be put right afterwards.
    let writes_beside_sources =
        written.any(|it| tree.real_of(it).is_some_and(|it| job.snapshot.name_of(&it).is_some()));
    let has_built = compiles_the_project(job, tree, &finished.seen)
        || finished.seen.left.keys().any(|it| it.ends_with(COMPILERS_ANSWERS));
    if failure.is_some() || !finished.needs.is_empty() || writes_beside_sources || !has_built {
        return Ok(());
    }
    let programs = link_programs_aside(switched)?;
    let seen = run(Place::LastingTree, &finished.access).map(|ended| ended.finished.seen);
    for (aside, place) in &programs {
        // A rename between two links to one file leaves both.
        let put_back = family::replace(aside.as_ref(), place.as_ref());
        put_back.and_then(|()| files::remove(aside.as_ref())).at(place)?;
    }
    let seen = seen?;
    // If the sandbox has repeated the lasting run, that found its first files there already.
    for path in seen.created.union(&finished.seen.created).filter(|it| tree.is_in_output(it)) {
        let stored = tree.stored_at(path);
        let is_foreign = |below| !is_cargos(below, |it| tree.own_output.join(it).exists());
        if stored.strip_prefix(&tree.own_output).is_ok_and(is_foreign)
            && programs.iter().all(|(_, place)| *place != stored)
        {
            files::remove(stored.as_ref()).at(&stored)?;
        }
    }
    job.note_reads(Reader::Build, tree, &seen)
}

/// A build with other features replaces a program, and other tests expect the one that `cargo test`
/// made. Gives each link with its program.
fn link_programs_aside(switched: &Switched) -> Result<Vec<(Utf8PathBuf, Utf8PathBuf)>, Error> {
    let programs = switched.built.artifacts.iter().filter(|it| !it.profile.test);
    let link = |program: &Utf8PathBuf| {
        let place = switched.tree.stored_at(program);
        let aside = Utf8PathBuf::from(format!("{place}.mutate-aside"));
        files::remove(Path::new(&aside)).and_then(|()| fs::hard_link(&place, &aside)).at(&place)?;
        Ok((aside, place))
    };
    programs.filter_map(|it| it.executable.as_ref()).map(link).collect()
}

/// Whether cargo has made an entry of the folder for builds. What the test has made must go, or it could
/// pass for the work of a later run.
fn is_cargos(path: &Utf8Path, exists: impl Fn(&Utf8Path) -> bool) -> bool {
    let is_hash = |part: &str| {
        part.len() == HASH_LENGTH && part.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let signs = [path.with_extension("d"), path.join("CACHEDIR.TAG"), path.join(".cargo-lock")];
    path.iter().any(|name| name.split(['-', '.']).skip(1).any(is_hash))
        || path.ends_with(COMPILERS_ANSWERS)
        || signs.iter().any(|it| exists(it))
}

#[test]
fn what_a_test_writes_among_the_builds_is_not_cargos() {
    let there = ["debug/helper.d", "release/.cargo-lock", "tmp/own/CACHEDIR.TAG"];
    let is = |path: &str| is_cargos(path.into(), |it| there.map(Utf8Path::new).contains(&it));
    assert!(is("debug/deps/libshop-0123456789abcdef.rlib") && is("debug/helper"));
    assert!(is("release") && is("tmp/own") && is(".rustc_info.json"));
    assert!(!is("debug/deps/out.txt") && !is("debug/log") && !is("tmp/0123456789abcdef"));
}
