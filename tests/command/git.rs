//! `check --since` in the many forms that a repository takes.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use crate::{shop::*, support::Project};

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let of_entry = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => BTreeMap::from([(path.clone(), fs::read(path).unwrap())]),
    };
    folder.read_dir().unwrap().flat_map(|entry| of_entry(entry.unwrap().path())).collect()
}

#[test]
fn odd_files_and_the_users_settings_mislead_nothing_and_git_is_left_as_it_was() {
    let project = shop();
    project.write("logo.png", "\0\u{1}");
    project.write("src/tax.rs", &TAX.replace('\n', "\r\n"));
    let project = project.branched();
    for (key, value) in [
        ("diff.noprefix", "true"),
        ("diff.external", "false"),
        ("diff.renames", "copies"),
        ("diff.relative", "true"),
        ("color.ui", "always"),
        ("core.quotePath", "true"),
    ] {
        project.git(&["config", key, value]);
    }
    project.write("logo.png", "\0\u{2}");
    project.git(&["stash", "--quiet"]);
    project.write("logo.png", "\0\u{3}");
    crate::support::make_executable(&project.root.join("src/fee.rs"));
    let moved = "src/tåx \"2\".rs";
    project.git(&["mv", "src/tax.rs", moved]);
    project.edit("src/lib.rs", "pub mod tax", "#[path = \"tåx \\\"2\\\".rs\"]\npub mod tax");
    project.append(moved, &UNTESTED.replace('\n', "\r\n"));

    let before = contents(&project.root.join(".git"));
    let run = project.premerge(&[]).exits(2);
    assert_eq!(run.mutated_files(), [moved]);
    assert_eq!(run.blamed(), ["tax::is_odd"]);
    assert!(before == contents(&project.root.join(".git")), "something in .git has changed");
}

#[test]
fn a_workspace_below_the_root_of_a_linked_worktree_at_a_detached_merge() {
    let mut project = Project::empty();
    project.write(".gitignore", "target\nCargo.lock\n");
    FILES.iter().for_each(|(name, text)| project.write(&format!("rust/shop/{name}"), text));
    project = project.branched();
    project.edit("rust/shop/tests/shop.rs", FEE_EDGE, "");
    project.commit();
    project.git(&["switch", "--quiet", "main"]);
    project.append("rust/shop/src/fee.rs", UNTESTED);
    project.commit();
    project.git(&["worktree", "add", "--quiet", "--detach", "../linked", "main"]);
    project.root = project.root.with_file_name("linked").join("rust/shop");
    project.git(&["merge", "--quiet", "--no-ff", "--no-edit", "change"]);

    let run = project.premerge(&[]).exits(2).says("`tests/shop.rs: edge` caught this before");
    assert_eq!(run.blamed(), ["fee::is_free"]);
    assert_eq!(run.report["run"]["prefix"], "rust/shop/");

    let id = text(&run.mutant("fee::is_free", ">=")["id"]);
    project.write("target/mutant.diff", &project.mutate(&["explain", "--patch", id]).stdout);
    project.git(&["apply", "target/mutant.diff"]);
    assert!(project.read("src/fee.rs").contains("total >= 100"));
}

#[test]
fn history_that_is_not_there_gets_a_remedy() {
    let project = shop();
    project.premerge(&[]).exits(1).says("no git repository").says("--in-diff");

    let mut project = project.branched();
    project.mutate(&["check", "--since", "mian"]).exits(1).says("no commit `mian`");
    project.mutate(&["check", "--since=--all"]).exits(1).says("no commit `--all`");
    project.write("README.md", "A shop.\n");
    project.commit();
    let origin = format!("file://{}", project.root.display());
    project.git(&["clone", "--quiet", "--depth=1", "--no-single-branch", &origin, "../shallow"]);
    project.root.set_file_name("shallow");
    let run = project.mutate(&["check", "--since", "origin/main"]).exits(1);
    run.says("no merge base").says("git fetch --unshallow");
}
