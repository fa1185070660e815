//! Asks git. Nothing here writes to the user's checkout, index, refs or objects.

use std::{
    fs,
    process::{Command, Stdio},
};

use anyhow::{Context, bail};
use camino::{Utf8Path, Utf8PathBuf};
use mutator::real_path;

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

/// A state of the sources that git holds.
#[derive(Debug, PartialEq)]
pub enum Content {
    /// What the next commit would have.
    Staged,
    Commit(String),
}

pub struct Repository {
    pub top: Utf8PathBuf,
    /// The workspace root below the top: empty, or ending in `/`.
    pub prefix: String,
}

impl Repository {
    pub fn find(root: &Utf8Path) -> anyhow::Result<Repository> {
        let top = root.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.with_context(|| {
            format!(
                "{root} is in no git repository; `--since` needs one, and `--in-diff FILE` does not"
            )
        })?;
        let prefix = root.iter().skip(top.iter().count()).map(|name| format!("{name}/")).collect();
        Ok(Repository { top: top.to_owned(), prefix })
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.args(NEUTRAL.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        for name in HOOK_VARIABLES {
            git.env_remove(name);
        }
        git.current_dir(&self.top).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
        git
    }

    fn ask(&self, arguments: &[&str]) -> anyhow::Result<String> {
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

    fn path_of(&self, name: &str) -> anyhow::Result<Utf8PathBuf> {
        Ok(self.top.join(self.ask(&["rev-parse", "--git-path", name])?))
    }

    pub fn merge_base(&self, reference: &str) -> anyhow::Result<String> {
        let is_shallow = self.ask(&["rev-parse", "--is-shallow-repository"])? == "true";
        let deepen = "this clone is shallow, so fetch the history with `git fetch --unshallow` (in GitHub Actions, check out with `fetch-depth: 0`)";
        let Some(commit) = self.commit_named(reference) else {
            bail!(
                "git knows no commit `{reference}`; {}",
                if is_shallow { deepen } else { "check the name, or fetch that branch" }
            );
        };
        let Ok(base) = self.ask(&["merge-base", &commit, "HEAD"]) else {
            bail!(
                "`{reference}` and HEAD have no merge base; {}",
                if is_shallow { deepen } else { "name the branch that this one comes from" }
            );
        };
        Ok(base)
    }

    /// From the top. Uncommitted and untracked files count. A rename is a deletion and an addition.
    pub fn changes_since(&self, base: &str) -> anyhow::Result<Vec<String>> {
        // `git diff` refreshes the index that it is given.
        let folder = tempfile::tempdir()?;
        let (real, index) = (self.path_of("index")?, folder.path().join("index"));
        if fs::copy(&real, &index).is_ok() {
            // Git trusts no entry that is as young as the index, and so needs its true age.
            fs::File::open(&index)?.set_modified(real.metadata()?.modified()?)?;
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

    /// Checks a commit out into an empty folder, as a repository that borrows this one's objects.
    pub fn export(&self, commit: &str, folder: &Utf8Path) -> anyhow::Result<()> {
        self.lend_objects(folder)?;
        self.check_out(commit, folder)
    }

    /// As [`Self::export`], with the history and the settings that it takes to ask git there.
    pub fn duplicate(&self, content: &Content, folder: &Utf8Path) -> anyhow::Result<Repository> {
        self.lend_objects(folder)?;
        let commit = match content {
            Content::Commit(commit) => commit,
            Content::Staged => &self.commit_staged(folder)?,
        };
        self.check_out(commit, folder)?;

        let (own, common) = (folder.join(".git"), self.common_folder()?);
        // Only a shallow clone has it.
        let _ = fs::copy(common.join("shallow"), own.join("shallow"));
        let storage = self.ask(&["config", "lfs.storage"]).unwrap_or_else(|_| "lfs".into());
        for (key, value) in [
            ("include.path", common.join("config").as_str()),
            ("core.repositoryFormatVersion", "1"),
            ("core.bare", "false"),
            ("extensions.objectFormat", &self.ask(&["rev-parse", "--show-object-format"])?),
            ("lfs.storage", common.join(storage).as_str()),
        ] {
            self.ask(&["config", "--file", own.join("config").as_str(), key, value])?;
        }
        Ok(Repository { top: folder.to_owned(), prefix: self.prefix.clone() })
    }

    /// Has a repository that [`Self::duplicate`] made take no notice of these paths.
    pub fn ignore(&self, paths: &[&str]) -> anyhow::Result<()> {
        let special = regex::Regex::new(r"[\\*?\[ ]").expect("the pattern is valid");
        let line = |path: &&str| format!("/{}\n", special.replace_all(path, r"\$0"));
        let info = self.top.join(".git/info");
        fs::create_dir_all(&info)?;
        Ok(fs::write(info.join("exclude"), paths.iter().map(line).collect::<String>())?)
    }

    fn lend_objects(&self, folder: &Utf8Path) -> anyhow::Result<()> {
        let own = folder.join(".git");
        fs::create_dir_all(own.join("objects/info"))?;
        fs::create_dir_all(own.join("refs"))?;
        let objects = self.path_of("objects")?;
        Ok(fs::write(own.join("objects/info/alternates"), format!("{objects}\n"))?)
    }

    /// With this repository's settings, and the files, index and objects of the one in `folder`.
    fn git_for(&self, folder: &Utf8Path, arguments: &[&str]) -> Command {
        let mut git = self.git(arguments);
        git.env("GIT_WORK_TREE", folder).env("GIT_INDEX_FILE", folder.join(".git/index"));
        git.env("GIT_OBJECT_DIRECTORY", folder.join(".git/objects"));
        git
    }

    fn check_out(&self, commit: &str, folder: &Utf8Path) -> anyhow::Result<()> {
        fs::write(folder.join(".git/HEAD"), format!("{commit}\n"))?;
        answer(&mut self.git_for(folder, &["read-tree", "--reset", "-u", commit])).map(drop)
    }

    /// Makes a commit on top of `HEAD` that only the repository in `folder` has.
    fn commit_staged(&self, folder: &Utf8Path) -> anyhow::Result<String> {
        // `git commit --all` and `git commit PATH` give their hooks an index of its own.
        let staged = match std::env::var("GIT_INDEX_FILE") {
            Ok(path) => self.top.join(path),
            Err(_) => self.path_of("index")?,
        };
        let index = folder.join(".git/index");
        if staged.exists() {
            fs::copy(staged, &index)?;
        }
        let tree = answer(&mut self.git_for(folder, &["write-tree"]))?;
        fs::remove_file(index)?;

        let mut commit = self.git_for(folder, &["commit-tree", "--no-gpg-sign", "-m", "Staged"]);
        commit.args(self.head().iter().flat_map(|head| ["-p", head])).arg(tree.trim_end());
        for role in ["AUTHOR", "COMMITTER"] {
            commit.env(format!("GIT_{role}_NAME"), "cargo-mutate");
            commit.env(format!("GIT_{role}_EMAIL"), "cargo-mutate@example.invalid");
        }
        Ok(answer(&mut commit)?.trim_end().to_owned())
    }
}

fn answer(git: &mut Command) -> anyhow::Result<String> {
    let output = git.output().context("could not run git; is it installed?")?;
    if !output.status.success() {
        bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
