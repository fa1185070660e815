//! Digests of everything that a verdict can depend on.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
    sync::Mutex,
};

use mutator::SourceFile;

use crate::{
    Job,
    context::locked,
    tree::snapshot::{Snapshot, digest_into, stamp},
};

pub(crate) type Digest = u64;

/// Variables that differ from one shell or CI job to the next, and that say nothing to a test.
#[rustfmt::skip]
const PASSING: [&str; 22] = [
    "_", "PWD", "OLDPWD", "SHLVL", "LINES", "COLUMNS", "WINDOWID", "SSH_*", "TMUX*", "TERM_*",
    "XDG_SESSION*", "VSCODE_*", "STARSHIP_*", "ATUIN_*", "GITHUB_*", "RUNNER_*", "ACTIONS_*", "CI_*",
    "GITLAB_*", "INVOCATION_ID", "JOURNAL_STREAM", "HOSTNAME",
];

pub(crate) struct Keys {
    /// Everything but the bodies of functions that matter only to the tests that enter them.
    pub frame: Digest,
    /// Everything.
    pub whole: Digest,
    /// The name and body of each unit, by file.
    pub units: Vec<Vec<Digest>>,
    /// The files outside the workspace that the compiler read. Known once there is a build.
    outside: Mutex<BTreeSet<PathBuf>>,
}

pub(crate) fn digest(parts: &[&str]) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_bytes()).update(&[0xff]);
    }
    short(&hasher)
}

fn short(hasher: &blake3::Hasher) -> Digest {
    let mut bytes = [0; 8];
    hasher.finalize_xof().fill(&mut bytes);
    Digest::from_le_bytes(bytes)
}

impl Keys {
    pub fn new(
        job: &Job,
        snapshot: &Snapshot,
        built: &BTreeSet<String>,
        tested: &BTreeSet<String>,
    ) -> Keys {
        let (settings, files) = (job.settings, &job.catalog.files);
        let mut environment: Vec<_> = std::env::vars_os().collect();
        environment.retain(|(name, _)| !is_passing(&name.to_string_lossy()));
        environment.sort();
        let setting = (
            (
                &settings.cargo,
                settings.engine,
                settings.doctests,
                settings.timeout,
                &settings.test_args,
            ),
            (&job.toolchain.version, &job.toolchain.configuration, built, job.tolerates_failures),
            (
                std::env::current_exe().ok().map(|tool| stamp(&tool)),
                environment,
                snapshot.surroundings,
            ),
        );
        let mut frame = blake3::Hasher::new();
        frame.update(format!("{setting:?}").as_bytes());
        let sources: HashSet<&Path> = files.iter().map(|file| Path::new(&file.name)).collect();
        digest_into(
            &mut frame,
            snapshot.entries.iter().filter(|(path, _)| !sources.contains(path.as_path())),
        );
        files.iter().for_each(|file| add_outline(&mut frame, file));

        let mut whole = frame.clone();
        whole.update(format!("{tested:?}").as_bytes());
        for file in files {
            whole.update(file.text.as_bytes());
        }
        let of_units = |file: &SourceFile| {
            let parts =
                file.units.iter().map(|u| [&*file.name, &u.name, &file.text[u.body.clone()]]);
            parts.map(|parts| digest(&parts)).collect()
        };
        let units = files.iter().map(of_units).collect();
        Keys { frame: short(&frame), whole: short(&whole), units, outside: Mutex::default() }
    }

    pub fn add_outside(&self, files: impl IntoIterator<Item = PathBuf>) {
        locked(&self.outside).extend(files);
    }

    pub fn outside(&self) -> Vec<PathBuf> {
        locked(&self.outside).iter().cloned().collect()
    }
}

/// A key that also stands for the present state of these files.
pub(super) fn with_files(key: Digest, files: &[PathBuf]) -> Digest {
    digest(&[&key.to_string(), &files.iter().map(|file| stamp(file)).collect::<String>()])
}

fn is_passing(name: &str) -> bool {
    PASSING.iter().any(|p| p.strip_suffix('*').map_or(name == *p, |start| name.starts_with(start)))
}

fn add_outline(hasher: &mut blake3::Hasher, file: &SourceFile) {
    let mut bodies: Vec<_> =
        file.units.iter().filter(|u| u.self_contained).map(|u| &u.body).collect();
    bodies.sort_by_key(|body| body.start);
    hasher.update(file.name.as_bytes());
    let mut from = 0;
    for body in bodies {
        if body.start >= from {
            hasher.update(&file.text.as_bytes()[from..body.start]).update(&[0xff]);
            from = body.end;
        }
    }
    hasher.update(&file.text.as_bytes()[from..]);
}
