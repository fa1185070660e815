//! Builds of the project with no mutant in it.

use mutator::Switchboard;
use sandbox::{Purpose, Tree};

use crate::{
    cargo::{artifacts::Built, command::Cargo, dep_info, presence::Presence},
    error::Error,
    settings::Targets,
};

/// Whether or not it compiles.
pub(crate) fn try_build(cargo: &Cargo, tree: &Tree) -> Result<Built, Error> {
    cargo.build_unmutated(tree, cargo.build_command(tree, &cargo.orders(tree)), &[])
}

/// Fails unless it compiles.
pub(crate) fn build(cargo: &Cargo, tree: &Tree) -> Result<Built, Error> {
    let built = try_build(cargo, tree)?;
    if built.compiled {
        return Ok(built);
    }
    tree.check_whole()?;
    let complaint = tree.as_the_user_sees(&built.complaint());
    let has_not_begun = built.artifacts.is_empty() && built.errors.is_empty();
    if has_not_begun && (complaint.contains("--config cli option") || has_bad_option(cargo, tree)?)
    {
        return Err(Error::Usage(complaint.trim_start_matches("error: ").into()));
    }
    Err(Error::DoesNotBuild(complaint))
}

/// For a build that has not even begun: whether cargo accepts the project without the options.
fn has_bad_option(cargo: &Cargo, tree: &Tree) -> Result<bool, Error> {
    let settings = &cargo.job.settings;
    let has_options = !settings.cargo.features.is_empty()
        || settings.cargo.profile.is_some()
        || settings.targets != Targets::default();
    let mut command = cargo.for_packages(tree, &["tree", "--depth=0"]);
    Ok(has_options && cargo.answer(tree, command.arg("--quiet"), Purpose::Try)?.is_some())
}

/// A build that changes no meaning, and shows which code this configuration compiles.
pub(super) fn survey(cargo: &Cargo) -> Result<Option<Presence>, Error> {
    let files = &cargo.job.version.catalog.files;
    let tree =
        cargo.job.tree("survey", false, |file| Switchboard::survey(&files[file]).render())?;
    let built = try_build(cargo, &tree)?;
    if !built.compiled {
        return Ok(None);
    }
    Ok(Some(Presence::of(cargo, &dep_info::read_all(&tree, &built.artifacts)?)))
}
