//! What a build made, and what the compiler read to make it.

use std::{
    collections::HashSet,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{
    Artifact, Message,
    diagnostic::{Diagnostic, DiagnosticLevel},
};
use mutator::{Mutant, RootKind, SourceFile};
use report::{Cause, Engine, Status, Verdict};

use crate::{
    context::{Context, verdict},
    os::Finished,
    tree::Tree,
};

pub(crate) struct Built {
    pub finished: Finished,
    /// Every target compiled, though a doctest may not have.
    pub compiled: bool,
    pub artifacts: Vec<Artifact>,
    pub errors: Vec<Diagnostic>,
}

impl Built {
    pub fn read(finished: Finished, messages: &str) -> Built {
        let mut built =
            Built { finished, compiled: false, artifacts: Vec::new(), errors: Vec::new() };
        for message in Message::parse_stream(messages.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => built.artifacts.push(artifact),
                Message::CompilerMessage(said) if said.message.level == DiagnosticLevel::Error => {
                    built.errors.push(said.message);
                }
                Message::BuildFinished(end) => built.compiled = end.success,
                _ => {}
            }
        }
        built
    }

    /// Whether an error points at source text, and so is not the machine's fault.
    pub fn blames_the_code(&self) -> bool {
        self.errors.iter().any(|error| !error.spans.is_empty())
    }

    /// The compiler's errors and cargo's own, as they would be shown.
    pub fn complaint(&self) -> String {
        let mut seen = HashSet::new();
        let rendered = self.errors.iter().filter_map(|error| error.rendered.as_deref());
        let output = &self.finished.output;
        let cargos = output.find("error").map_or(&output[..], |at| &output[at..]);
        rendered
            .filter(|text| seen.insert(*text))
            .chain([cargos])
            .collect::<String>()
            .trim_end()
            .into()
    }

    /// The package and the artifact of the test program at a path.
    pub fn test_program<'c>(
        &self,
        context: &Context<'c>,
        tree: &Tree,
        program: &Path,
    ) -> Option<(&'c str, &Artifact)> {
        let is_it = |artifact: &&Artifact| {
            artifact.executable.as_ref().is_some_and(|path| {
                Some(path.as_std_path().file_name()) == Some(program.file_name())
            })
        };
        let artifact = self.artifacts.iter().find(is_it)?;
        let project = context.job.project;
        let manifest = project.root.join(artifact.manifest_path.strip_prefix(&tree.root).ok()?);
        Some((project.member_at(&manifest)?, artifact))
    }

    /// Of each of the workspace's own crates.
    pub fn dep_infos(&self, tree: &Tree) -> Vec<DepInfo> {
        let ours = self.artifacts.iter().filter(|a| a.manifest_path.starts_with(&tree.root));
        let paths: HashSet<_> =
            ours.filter_map(|artifact| dep_info_path(artifact.filenames.first()?)).collect();
        paths.iter().filter_map(|path| DepInfo::read(path, &tree.root)).collect()
    }
}

fn dep_info_path(output: &Utf8Path) -> Option<Utf8PathBuf> {
    let (folder, stem) = (output.parent()?, output.file_stem()?);
    let beside = [stem, stem.strip_prefix("lib").unwrap_or(stem)]
        .map(|stem| folder.join(format!("{stem}.d")));
    if folder.ends_with("deps") {
        return beside.into_iter().find(|path| path.exists());
    }
    // A program is linked or copied out of `deps`, and loses the hash in its name.
    let likeness =
        |path: &Utf8Path| path.metadata().map(|f| (f.len(), f.mtime(), f.mtime_nsec())).ok();
    let start = stem.replace('-', "_");
    let entries = folder.join("deps").read_dir_utf8().ok()?.flatten();
    let mut twins = entries.filter(|entry| entry.file_name().starts_with(&start));
    dep_info_path(twins.find(|twin| likeness(twin.path()) == likeness(output))?.path())
}

/// The compiler's list of the files and variables that one crate read.
pub(crate) struct DepInfo {
    pub name: String,
    /// With symbolic links resolved.
    pub files: Vec<PathBuf>,
    variables: Vec<String>,
}

impl DepInfo {
    fn read(path: &Utf8Path, root: &Utf8Path) -> Option<DepInfo> {
        let text = fs::read_to_string(path).ok()?;
        let files = text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.strip_suffix(':'));
        let variables = text.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
        Some(DepInfo {
            name: path.file_name()?.to_owned(),
            files: files
                .flat_map(|file| root.join(file.replace("\\ ", " ")).canonicalize())
                .collect(),
            variables: variables.map(str::to_owned).collect(),
        })
    }
}

/// Which parts of the sources a build compiled.
pub(crate) struct Presence {
    variables: HashSet<String>,
    /// The packages whose code no test needs, and that `cargo test` therefore leaves alone.
    unbuilt: HashSet<String>,
}

impl Presence {
    /// Also tells the cache of the files that were read outside the tree.
    pub fn of(context: &Context, tree: &Tree, dep_infos: Vec<DepInfo>) -> Presence {
        let root = tree.root.canonicalize().unwrap_or_default();
        let files: HashSet<&PathBuf> = dep_infos.iter().flat_map(|info| &info.files).collect();
        let is_scratch =
            |file: &&PathBuf| file.starts_with(&root) || file.starts_with(&context.session.state);
        context.keys.add_outside(files.iter().copied().filter(|file| !is_scratch(file)).cloned());

        let mut unbuilt: HashSet<String> = context.built.iter().cloned().collect();
        for code in context.job.project.crate_roots() {
            let place = tree.place_of(&code.path).and_then(|place| place.canonicalize().ok());
            let is_product = matches!(code.kind, RootKind::Library | RootKind::Program(_));
            if is_product && place.is_none_or(|place| files.contains(&place)) {
                unbuilt.remove(&code.package);
            }
        }
        Presence {
            variables: dep_infos.into_iter().flat_map(|info| info.variables).collect(),
            unbuilt,
        }
    }

    /// The verdict on a mutant that the build did not compile.
    pub fn verdict_if_absent(
        &self,
        (file, mutant): (&SourceFile, &Mutant),
        engine: Engine,
    ) -> Option<Verdict> {
        if self.variables.contains(&file.presence_variable(mutant)) {
            None
        } else if self.unbuilt.contains(&file.package) {
            let unreached = verdict(Status::Unreached, engine, "no test builds this package");
            Some(Verdict { cause: Some(Cause::FunctionUnreached), ..unreached })
        } else {
            Some(verdict(Status::NotCompiled, engine, "this build's `cfg` leaves the code out"))
        }
    }
}
