//! Digests of everything that a verdict can depend on.

use std::{collections::HashSet, path::Path};

use mutator::SourceFile;

use super::{
    large::LargeFiles,
    store::{Digest, digest, short},
};
use crate::{
    job::Job,
    packages::Packages,
    tree::snapshot::{Entry, Snapshot},
};

/// Variables that differ from one shell or CI job to the next, and that say nothing to a test.
#[rustfmt::skip]
const PASSING: [&str; 23] = [
    "_", "PWD", "OLDPWD", "SHLVL", "LINES", "COLUMNS", "WINDOWID", "SSH_*", "TMUX*", "TERM_*",
    "XDG_SESSION*", "VSCODE_*", "STARSHIP_*", "ATUIN_*", "GITHUB_*", "RUNNER_*", "ACTIONS_*", "CI_*",
    "GITLAB_*", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "HOSTNAME",
];

pub(crate) struct Keys {
    /// Everything but comments, and the bodies of functions that matter only to the tests that enter them.
    pub frame: Digest,
    /// Everything.
    pub whole: Digest,
    /// The name and body of each unit, by file.
    pub units: Vec<Vec<Digest>>,
}

impl Keys {
    /// `epoch` stands for all that lies beyond the snapshot.
    pub(super) fn new(
        job: &Job,
        snapshot: &Snapshot,
        packages: &Packages,
        epoch: u64,
        large: &mut LargeFiles,
    ) -> Keys {
        let (settings, files) = (job.settings, &job.catalog.files);
        let mut environment: Vec<_> = std::env::vars_os().collect();
        environment.retain(|(name, _)| !is_passing(&name.to_string_lossy()));
        environment.sort();
        let tool = std::env::current_exe().ok().map(|tool| {
            large
                .name_of(&tool)
                .ok_or_else(|| tool.metadata().map(|it| (it.len(), it.modified().ok())).ok())
        });
        let setting = (
            (&settings.cargo, settings.engine, settings.tries_every_edit, settings.sandbox),
            (&settings.targets, settings.test_tool, settings.backend),
            (settings.doctests, settings.timeout, &settings.test_args, job.tolerates_failures),
            (
                &job.toolchain.version,
                &job.toolchain.configuration,
                &packages.built,
                &packages.optional,
            ),
            (tool, environment, epoch),
        );
        let mut frame = blake3::Hasher::new();
        frame.update(format!("{setting:?}").as_bytes());
        let sources: HashSet<&Path> = files.iter().map(|file| Path::new(&file.name)).collect();
        for (path, entry) in
            snapshot.entries.iter().filter(|(path, _)| !sources.contains(path.as_path()))
        {
            let by_name = match entry {
                Entry::File { executable, .. } => large
                    .name_of(&job.project.root.as_std_path().join(path))
                    .map(|name| format!("{path:?}{name}{executable}")),
                _ => None,
            };
            frame.update(by_name.unwrap_or_else(|| format!("{path:?}{entry:?}")).as_bytes());
        }
        let bodies_matter = files.iter().any(|file| includes_source_text(&file.text));
        for file in files {
            frame.update(file.name.as_bytes());
            file.outline(bodies_matter).for_each(|piece| _ = frame.update(piece.as_bytes()));
        }

        let mut whole = frame.clone();
        whole.update(format!("{:?}", packages.tested).as_bytes());
        for file in files {
            whole.update(file.text.as_bytes());
        }
        let of_units = |file: &SourceFile| {
            let parts =
                file.units.iter().map(|u| [&*file.name, &u.name, &file.text[u.body.clone()]]);
            parts.map(|parts| digest(&parts)).collect()
        };
        let units = files.iter().map(of_units).collect();
        Keys { frame: short(&frame), whole: short(&whole), units }
    }
}

/// The compiler opens such a file as it opens any module, so only the text shows this.
pub(crate) fn includes_source_text(text: &str) -> bool {
    let calls =
        ["include_str!", "include_bytes!"].into_iter().flat_map(|name| text.split(name).skip(1));
    calls.filter_map(|rest| rest.split([';', '}']).next()).any(|call| call.contains(".rs\""))
}

fn is_passing(name: &str) -> bool {
    PASSING.iter().any(|p| p.strip_suffix('*').map_or(name == *p, |start| name.starts_with(start)))
}
