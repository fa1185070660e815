//! Which files have changed of late, for the rank of the findings.

use std::collections::BTreeMap;

use super::{Repository, answer};

const COMMITS: &str = "--max-count=100";
/// A commit that changes more Rust files is taken for a reformatting or a move.
const SWEEP: usize = 50;

impl Repository {
    /// For each Rust file that a recent commit changed, by its path in the workspace, how many
    /// commits have come since. Empty if git cannot say.
    pub fn commits_since_change(&self) -> BTreeMap<String, u32> {
        // The oldest commit of a shallow clone is a root, and would seem to change every file.
        let mut log = self.git(&["-c", "log.showRoot=false", "-c", "log.showSignature=false"]);
        log.args(["-c", "log.diffMerges=separate", "log", COMMITS, "--first-parent", "-m"]);
        log.args([
            "--format=%x01",
            "--name-only",
            "-z",
            "--no-renames",
            "--no-color",
            "HEAD",
            "--",
        ]);
        // A partial clone would ask its remote for the trees that it lacks.
        log.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        ages(&answer(&mut log).unwrap_or_default(), &self.prefix)
    }
}

/// In `log`, the newest commit is first. Each starts with U+0001, and each path ends with U+0000.
fn ages(log: &str, prefix: &str) -> BTreeMap<String, u32> {
    let mut ages = BTreeMap::new();
    for (age, commit) in (0..).zip(log.split('\u{1}').skip(1)) {
        let paths = commit.split('\0').map(|path| path.trim_start_matches('\n'));
        let sources = paths.filter(|path| path.ends_with(".rs"));
        let files: Vec<&str> = sources.filter_map(|path| path.strip_prefix(prefix)).collect();
        if files.len() <= SWEEP {
            for file in files {
                ages.entry(file.to_owned()).or_insert(age);
            }
        }
    }
    ages
}

#[cfg(test)]
mod tests {
    use camino::Utf8Path;

    use super::*;

    #[test]
    fn a_file_has_the_age_of_its_last_commit_that_is_no_sweep() {
        let sweep: String = (0..=SWEEP).map(|n| format!("shop/{n}.rs\0")).collect();
        let log =
            format!("\u{1}\0\n{sweep}\u{1}\0\nshop/1.rs\0b.rs\0\u{1}\0\nshop/1.rs\0shop/2.rs\0");
        assert_eq!(ages(&log, "shop/"), [("1.rs".into(), 1), ("2.rs".into(), 2)].into());
    }

    #[test]
    fn the_oldest_commit_of_a_shallow_clone_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let top = Utf8Path::from_path(folder.path()).unwrap();
        let repository = Repository::at(top.to_owned(), String::new());
        let git = |line: &str| repository.ask(&Vec::from_iter(line.split(' '))).unwrap();
        git("init --quiet");
        assert!(repository.commits_since_change().is_empty());
        for file in ["a.rs", "b.rs", "é c.rs", "notes.txt"] {
            std::fs::write(top.join(file), "").unwrap();
            git("add --all");
            git("-c user.name=a -c user.email=a@example.invalid commit --no-gpg-sign -m change");
        }
        let ages = [("é c.rs".to_owned(), 1), ("b.rs".to_owned(), 2)];
        assert_eq!(repository.commits_since_change(), ages.clone().into());
        git("clone --quiet --no-local --depth=3 . shallow");
        let shallow = Repository::at(top.join("shallow"), String::new());
        assert_eq!(shallow.commits_since_change(), [ages[0].clone()].into());
    }
}
