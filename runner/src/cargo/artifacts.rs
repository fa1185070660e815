//! What a build made.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8Path;
use cargo_metadata::{
    Artifact, BuildScript, Message, PackageId, Target,
    diagnostic::{Diagnostic, DiagnosticLevel},
};
use model::Digest;
use mutator::with_slashes;
use sandbox::{Finished, Tree};

use crate::{
    cache::digest::digest,
    error::Error,
    project::{Project, selection},
};

pub(crate) struct Built {
    pub finished: Finished,
    /// Every target compiled, though a doctest may not have.
    pub compiled: bool,
    pub artifacts: Vec<Artifact>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    scripts: Vec<BuildScript>,
}

impl Built {
    pub fn read(finished: Finished, messages: &str) -> Built {
        let mut built = Built {
            finished,
            compiled: false,
            artifacts: Vec::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
            scripts: Vec::new(),
        };
        for message in Message::parse_stream(messages.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => built.artifacts.push(artifact),
                Message::CompilerMessage(said) if said.message.level == DiagnosticLevel::Error => {
                    built.errors.push(said.message);
                }
                Message::CompilerMessage(said) => built.warnings.push(said.message),
                Message::BuildScriptExecuted(script) => built.scripts.push(script),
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

    /// An error with a code is the compiler's own, and not that of a macro which the sandbox hinders.
    pub fn has_only_coded_errors(&self) -> bool {
        self.errors.iter().all(|error| error.code.is_some() || error.spans.is_empty())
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

    /// The package and the artifact of each program that `cargo test` runs.
    pub fn test_programs<'p>(
        &self,
        project: &'p Project,
        tree: &Tree,
    ) -> impl Iterator<Item = TestProgram<'p, '_>> {
        self.artifacts.iter().filter(|artifact| artifact.profile.test).filter_map(move |artifact| {
            let manifest = project.root.join(artifact.manifest_path.strip_prefix(&tree.root).ok()?);
            Some(TestProgram {
                package: project.member_at(&manifest)?,
                label: label_in(tree, artifact),
                path: artifact.executable.as_deref()?,
                target: &artifact.target,
            })
        })
    }

    /// Whether it has the crate with this root file, and not only that crate's tests.
    pub fn has_product(&self, tree: &Tree, label: &str) -> bool {
        self.artifacts.iter().any(|it| !it.profile.test && label_in(tree, it) == label)
    }

    /// What the package's build script has said.
    pub fn scripts_of(&self, package: &PackageId) -> impl Iterator<Item = &BuildScript> {
        self.scripts.iter().filter(move |script| script.package_id == *package)
    }

    /// How a crate was compiled, as far as that can change what its code does.
    pub fn options_of(&self, artifact: &Artifact) -> Digest {
        let Artifact { package_id, target, profile, features, .. } = artifact;
        let cfgs = BTreeSet::from_iter(self.scripts_of(package_id).map(|script| &script.cfgs));
        let checks = (&profile.opt_level, profile.debug_assertions, profile.overflow_checks);
        digest(&[&format!("{features:?} {checks:?} {:?} {cfgs:?}", target.edition)])
    }

    /// Fails if a member was built from the user's own folder, where there is no mutant.
    pub fn check_is_of_the_copy(&self, project: &Project) -> Result<(), Error> {
        let built = self.artifacts.iter().find_map(|it| project.member_with(&it.manifest_path));
        // Cargo refuses where it is asked for both the member and its copy.
        let collision = self.finished.output.split_once("collision in the lockfile: packages ");
        let refused = collision.and_then(|(_, rest)| rest.split(' ').next());
        match built.or(refused.filter(|name| project.members().iter().any(|it| it == name))) {
            None => Ok(()),
            Some(member) => Err(Error::SelfCheck(format!(
                "cargo takes `{member}` from its own folder, and not from the mutated copy. Name it \
                 by a relative `path`"
            ))),
        }
    }
}

pub(crate) struct TestProgram<'p, 'b> {
    pub package: &'p str,
    /// Its root file, from the workspace root.
    pub label: String,
    pub path: &'b Utf8Path,
    pub target: &'b Target,
}

impl TestProgram<'_, '_> {
    /// The argument that has cargo choose it.
    pub fn selection(&self) -> String {
        selection(self.target)
    }
}

/// Its root file, from the workspace root.
pub(crate) fn label_in(tree: &Tree, artifact: &Artifact) -> String {
    let root = &artifact.target.src_path;
    with_slashes(root.strip_prefix(&tree.root).unwrap_or(root))
}

/// An id is `SOURCE#NAME@VERSION`, or `SOURCE#VERSION` if the source ends in the name.
pub(crate) fn package_name(id: &PackageId) -> &str {
    let (source, rest) = id.repr.rsplit_once('#').unwrap_or((&id.repr, ""));
    let path = source.split('?').next().unwrap_or(source);
    rest.split_once('@').map_or(path.rsplit('/').next().unwrap_or(path), |(name, _)| name)
}

#[test]
fn a_name_is_read_from_either_kind_of_id() {
    for repr in
        ["path+file:///a/dep#0.1.0", "git+file:///dep?tag=a/b#1.0.0", "git+ssh://a@b/c#dep@1.0.0"]
    {
        assert_eq!(package_name(&PackageId { repr: repr.into() }), "dep");
    }
}
