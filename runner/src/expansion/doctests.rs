//! Has rustdoc tell how it would compile each doctest on its own.

use std::{collections::HashMap, fs};

use camino::{Utf8Path, Utf8PathBuf};
use model::TestName;

use crate::{
    build::switched::Switched,
    cargo::{
        command::Cargo,
        test_args,
        transcript::{doc_test_name, failures_with_output},
    },
    error::Error,
    runtime,
    shim::{
        capture::TRANSCRIPT,
        compilation::{Compilation, DOCTEST_NOTE},
        orders::Orders,
    },
};

pub(super) struct Doctest {
    pub package: String,
    /// `None` for one that must not compile.
    pub name: Option<TestName>,
    pub compilation: Compilation,
    pub source: Utf8PathBuf,
}

/// Those of `packages`, each of which has been through rustdoc before. `None` if they cannot be told.
pub(super) fn note(
    cargo: &Cargo,
    switched: &Switched,
    packages: Vec<String>,
) -> Result<Option<Vec<Doctest>>, Error> {
    if packages.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let (job, tree) = (cargo.job, &switched.tree);
    let folder = job.cache.captures().join(".doctests");
    sandbox::files::make_empty(folder.as_ref())?;
    let orders = Orders {
        runtime: Some(runtime::path(job.version.toolchain, &job.session.state).into()),
        doctest_notes: Some(folder.clone().into()),
        documented: packages.clone(),
        ..cargo.orders(tree)
    };
    let mut command = cargo.test_command(tree, &orders);
    command.args(["--doc", "--no-fail-fast"]);
    cargo.build_unmutated(tree, command, &test_args::for_choosing(&job.settings.test_args))?;
    let of_packages = packages.iter().map(|package| read(package, &folder.join(package)));
    Ok(of_packages.collect::<Option<Vec<_>>>().map(|all| all.into_iter().flatten().collect()))
}

fn read(package: &str, folder: &Utf8Path) -> Option<Vec<Doctest>> {
    let transcript = String::from_utf8_lossy(&fs::read(folder.join(TRANSCRIPT)).ok()?).into_owned();
    if !transcript.contains("\ntest result: ") {
        return None;
    }
    // Each has failed with the name of its note, but for those that are meant not to compile.
    let mut names = HashMap::new();
    for (name, said) in failures_with_output(&transcript) {
        names
            .insert(said.lines().find(|line| line.starts_with(DOCTEST_NOTE))?, doc_test_name(name));
    }
    let mut doctests = Vec::new();
    for entry in folder.read_dir_utf8().ok()? {
        let path = entry.ok()?.into_path();
        if let Some(token) = path.file_name().filter(|it| it.starts_with(DOCTEST_NOTE))
            && path.extension().is_none()
        {
            doctests.push(Doctest {
                package: package.to_owned(),
                name: names.remove(token),
                compilation: Compilation::read(folder.as_ref(), token)?,
                source: path.with_extension("rs"),
            });
        }
    }
    doctests.sort_by(|a, b| a.name.cmp(&b.name));
    Some(doctests)
}
