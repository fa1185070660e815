//! A project in a temporary folder, and the real binary, cargo and git to drive it with.
#![allow(dead_code, reason = "each test program uses a part")]

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_cargo-mutate");

pub struct Project {
    /// Its name has a space and an accent, as people's folders do.
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

/// How a command ended, and the report that it left, if any.
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub report: Value,
    pub debug_log: String,
}

impl Project {
    pub fn empty() -> Project {
        let folder = tempfile::tempdir().unwrap();
        let root = mutator::real_path(folder.path()).unwrap().join("café shop").into();
        fs::create_dir(&root).unwrap();
        Project { root, _folder: folder }
    }

    /// A package named `shop` with these files, and a plain manifest unless they have one.
    pub fn with(files: &[(&str, &str)]) -> Project {
        let project = Project::empty();
        project.write("Cargo.toml", &manifest("shop", "2021"));
        project.write(".gitignore", "target\nCargo.lock\n");
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// A copy of a folder in `fixtures`.
    pub fn fixture(name: &str) -> Project {
        let project = Project::empty();
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name), &project.root);
        project
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no `{old}`");
        self.write(name, &text.replacen(old, new, 1));
    }

    /// Any program, run in the root, free of what the surrounding test run has set.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let is_inherited = |name: &str| {
            ["GITHUB_", "GIT_", "CARGO_TARGET_DIR", "RUSTFLAGS", "CARGO_ENCODED_", "CARGO_PKG_"]
                .iter()
                .all(|start| !name.starts_with(start))
        };
        for (name, _) in std::env::vars().filter(|(name, _)| !is_inherited(name)) {
            command.env_remove(name);
        }
        command.current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        command.env("XDG_CACHE_HOME", self.root.with_file_name(".cache"));
        command
    }

    /// `cargo mutate` with these arguments, not yet started.
    pub fn tool(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(BINARY);
        let is_a_subcommand = arguments.first().is_some_and(|first| !first.starts_with('-'));
        let (subcommand, options) = arguments.split_at(is_a_subcommand.into());
        command.arg("mutate").args(subcommand);
        // Windows has no sandbox, and these projects' mutants harm nothing.
        let runs_tests = matches!(
            subcommand,
            [] | ["run" | "prepare" | "check" | "baseline" | "audit" | "verify"]
        );
        if cfg!(windows) && runs_tests {
            command.arg("--sandbox=off");
        }
        command.args(options);
        command
    }

    pub fn mutate(&self, arguments: &[&str]) -> Run {
        self.finish(self.tool(arguments).output().unwrap())
    }

    pub fn finish(&self, output: Output) -> Run {
        let left = |name| fs::read_to_string(self.root.join("target/mutate/report").join(name));
        Run {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            report: left("report.json")
                .map_or(Value::Null, |it| serde_json::from_str(&it).unwrap()),
            debug_log: left("debug.log").unwrap_or_default(),
        }
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = self.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]);
        let output = git.args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// Commits everything, on `main` in a new repository if there is none.
    pub fn commit(&self) {
        if !self.root.join(".git").exists() {
            self.git(&["init", "--quiet", "--initial-branch=main"]);
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Change"]);
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Run {
        let said = format!("{}\n{}", self.stdout, self.stderr);
        assert!(said.contains(text), "no `{text}` in:\n{said}");
        self
    }

    pub fn mutants(&self) -> &[Value] {
        self.report["mutants"].as_array().expect("there is a report")
    }
}

pub fn manifest(name: &str, edition: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"{edition}\"\n")
}

/// On Windows, git's own shell needs no such mark.
pub fn make_executable(path: &Path) {
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    assert!(path.is_file());
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (kind, to) = (entry.file_type().unwrap(), to.join(entry.file_name()));
        if kind.is_symlink() {
            runner::link(fs::read_link(entry.path()).unwrap(), to).unwrap();
        } else if kind.is_file() {
            fs::copy(entry.path(), to).unwrap();
        } else if entry.file_name() != "target" {
            copy(&entry.path(), &to);
        }
    }
}
