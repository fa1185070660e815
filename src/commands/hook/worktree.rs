//! Finds the workspace that an agent works in, which need not be where its hook starts.

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};

use crate::git::Repository;

/// `start` is where the hook starts, and `cwd` is where the agent stands. With `names_manifest`,
/// the hook has a `--manifest-path`, which holds only from `start` or its counterpart.
pub fn of_agent(
    start: &Utf8Path,
    cwd: &Utf8Path,
    names_manifest: bool,
) -> anyhow::Result<Utf8PathBuf> {
    let cwd = mutator::real_path(cwd)
        .with_context(|| format!("could not open {cwd}, the `cwd` of the stop event"))?;
    let fits = |folder: &Utf8Path| !names_manifest && is_in_project(folder);
    Ok(choose(start, counterpart(start, &cwd).as_deref(), &cwd, fits).to_owned())
}

fn choose<'p>(
    start: &'p Utf8Path,
    counterpart: Option<&'p Utf8Path>,
    cwd: &'p Utf8Path,
    is_in_project: impl Fn(&Utf8Path) -> bool,
) -> &'p Utf8Path {
    let found = counterpart.into_iter().chain([cwd]).find(|folder| is_in_project(folder));
    found.or(counterpart).unwrap_or(start)
}

/// The place of `start` in the worktree around `cwd`, if both are of one repository.
fn counterpart(start: &Utf8Path, cwd: &Utf8Path) -> Option<Utf8PathBuf> {
    let own = Repository::find(start).ok()?;
    let shared = own.common_folder().ok()?;
    // The nearest repository may be a submodule.
    let mut around = cwd.ancestors().filter_map(|folder| Repository::find(folder).ok());
    let worktree = around.find(|it| it.common_folder().is_ok_and(|folder| folder == shared))?;
    Some(worktree.top.join(own.prefix))
}

fn is_in_project(folder: &Utf8Path) -> bool {
    Repository::find(folder).is_ok_and(|repository| {
        let mut above = folder.ancestors().take_while(|it| it.starts_with(&repository.top));
        above.any(|it| it.join("Cargo.toml").is_file())
    })
}

#[test]
fn the_hooks_own_workspace_comes_first_and_always_in_the_agents_worktree() {
    let chosen = |counterpart: Option<&'static str>, projects: &[&str]| {
        let is_in_project = |folder: &Utf8Path| projects.contains(&folder.as_str());
        choose("start".into(), counterpart.map(Into::into), "cwd".into(), is_in_project).as_str()
    };
    assert_eq!(chosen(Some("twin"), &["start", "twin", "cwd"]), "twin");
    assert_eq!(chosen(Some("twin"), &["cwd"]), "cwd");
    assert_eq!(chosen(Some("twin"), &["start"]), "twin");
    assert_eq!(chosen(None, &["start", "cwd"]), "cwd");
    assert_eq!(chosen(None, &["start"]), "start");
}
