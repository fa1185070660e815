//! Asks git. Nothing here writes to the user's checkout, index, refs or objects.

mod combine;
mod history;
mod recent;

use std::{
    fs,
    process::{Command, Stdio},
    sync::OnceLock,
};

use anyhow::{Context, bail};
use camino::{Utf8Path, Utf8PathBuf};
use filetime::FileTime;
use mutator::real_path;
use tempfile::TempDir;

/// Settings of the user's that would change what plumbing does, or have it write.
const NEUTRAL: [&str; 6] = [
    "core.longpaths=true",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
];

/// Git sets these for a hook, relative to the folder that it starts the hook in.
pub const HOOK_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

pub struct Repository {
    pub top: Utf8PathBuf,
    /// The workspace root below the top: empty, or ending in `/`.
    pub prefix: String,
    /// Holds the commits that [`Repository::combine`] makes, and borrows the user's objects.
    own_objects: OnceLock<TempDir>,
}

impl Repository {
    pub fn at(top: Utf8PathBuf, prefix: String) -> Repository {
        Repository { top, prefix, own_objects: OnceLock::new() }
    }

    pub fn find(root: &Utf8Path) -> anyhow::Result<Repository> {
        let top = root.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.with_context(|| {
            format!(
                "{root} is in no git repository; `--since` needs one, and `--in-diff FILE` does not"
            )
        })?;
        let prefix = root.iter().skip(top.iter().count()).map(|name| format!("{name}/")).collect();
        Ok(Repository::at(top.to_owned(), prefix))
    }

    pub fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.args(NEUTRAL.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        for name in HOOK_VARIABLES {
            git.env_remove(name);
        }
        if let Some(folder) = self.own_objects.get() {
            git.env("GIT_OBJECT_DIRECTORY", folder.path());
        }
        git.current_dir(&self.top).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
        git
    }

    pub fn ask(&self, arguments: &[&str]) -> anyhow::Result<String> {
        answer(&mut self.git(arguments)).map(|answer| answer.trim_end_matches('\n').to_owned())
    }

    pub fn head(&self) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", "HEAD"]).ok()
    }

    pub fn commit_named(&self, name: &str) -> Option<String> {
        let name = format!("{name}^{{commit}}");
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name]).ok()
    }

    /// The git folder that all worktrees of this repository share.
    pub fn common_folder(&self) -> anyhow::Result<Utf8PathBuf> {
        Ok(real_path(self.top.join(self.ask(&["rev-parse", "--git-common-dir"])?))?)
    }

    pub fn path_of(&self, name: &str) -> anyhow::Result<Utf8PathBuf> {
        Ok(self.top.join(self.ask(&["rev-parse", "--git-path", name])?))
    }

    /// From the top. Uncommitted and untracked files count. A rename is a deletion and an addition.
    pub fn changes_since(&self, base: &str) -> anyhow::Result<Vec<String>> {
        // `git diff` refreshes the index that it is given.
        let folder = tempfile::tempdir()?;
        let (real, index) = (self.path_of("index")?, folder.path().join("index"));
        if fs::copy(&real, &index).is_ok() {
            // Git trusts no entry that is as young as the index, and so needs its true age.
            let age = FileTime::from_last_modification_time(&real.metadata()?);
            filetime::set_file_mtime(&index, age)?;
        }
        let mut diff = self.git(&[
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            "--no-ext-diff",
            "--no-color",
            "--no-relative",
            "--ignore-submodules=none",
            base,
            "--",
        ]);
        let listed = answer(diff.env("GIT_INDEX_FILE", index))?;
        let untracked = self.files(&["--others", "--exclude-standard"])?;
        Ok(listed.split_terminator('\0').map(str::to_owned).chain(untracked).collect())
    }

    pub fn files(&self, which: &[&str]) -> anyhow::Result<Vec<String>> {
        let listed = self.ask(&[&["ls-files", "-z"], which].concat())?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Whether any Rust file of the working tree holds one of these texts.
    pub fn sources_mention(&self, texts: &[String]) -> bool {
        let mut grep = self.git(&["grep", "--quiet", "--fixed-strings", "--untracked"]);
        grep.args(texts.iter().flat_map(|text| ["-e", text.as_str()])).args(["--", "*.rs"]);
        grep.status().ok().and_then(|status| status.code()) != Some(1)
    }

    /// The path and the commit of each submodule that a commit has.
    pub fn submodules(&self, commit: &str) -> anyhow::Result<Vec<(String, String)>> {
        let listed = self.ask(&["ls-tree", "-r", "-z", commit])?;
        let entries =
            listed.split('\0').filter_map(|it| it.strip_prefix("160000 commit ")?.split_once('\t'));
        Ok(entries.map(|(commit, path)| (path.to_owned(), commit.to_owned())).collect())
    }
}

pub fn answer(git: &mut Command) -> anyhow::Result<String> {
    let output = git.output().context("could not run git; is it installed?")?;
    if !output.status.success() {
        bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
