//! The workspace's crates as the compiler got them: their files, options, variables and dependencies.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::DependencyKind;
use model::Digest;
use mutator::{Catalog, Code, Item, Name, examples_in, real_path};

use super::outsiders::Outsiders;
use crate::{
    build::switched::Switched,
    cache::digest::digest,
    cargo::{
        artifacts::{label_in, package_name},
        dep_info::DepInfo,
    },
    job::Job,
};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Library,
    /// A library that the compiler runs.
    Macros,
    BuildScript,
    Program,
    Example,
    Tests,
    /// It stands for all of a package's.
    Doctests,
}

#[derive(Default)]
pub(super) struct Crate {
    pub package: String,
    pub role: Role,
    /// The name of its root file.
    pub label: String,
    pub executable: Option<Utf8PathBuf>,
    /// As positions in the catalog.
    pub root: Option<usize>,
    pub files: Vec<usize>,
    pub other_files: Vec<OtherFile>,
    /// Its edition, features, profile and `cfg`s.
    pub options: Digest,
    /// Those that the compiler read, and those that a build script set.
    pub variables: BTreeMap<String, String>,
    pub dependencies: Vec<Dependency>,
    /// All that its items have in them.
    names: HashSet<Name>,
}

/// A file that the compiler read, and that is not in the catalog.
pub(super) struct OtherFile {
    /// From the workspace root, or else its last name.
    pub name: String,
    pub is_generated: bool,
    pub code: Code,
    /// For a file that documentation includes.
    pub examples: Option<Code>,
}

pub(super) struct Dependency {
    /// As the code names it.
    pub name: Name,
    /// A member's name, or else the versions of a package and of all that it depends on.
    pub digest: Digest,
    pub member: Option<String>,
    pub is_only_for_tests: bool,
}

/// With the files of the packages that lie near the project, and are no members.
pub(super) fn of(job: &Job, build: &Switched) -> (Vec<Crate>, Vec<OtherFile>) {
    let files = job.version.catalog.files.iter().enumerate();
    let reader = Reader { job, build, places: files.map(|(at, it)| (&*it.path, at)).collect() };
    let (mut members, mut near) = (Vec::new(), Vec::new());
    for info in &build.compiled {
        match job.member_of(&build.tree, &info.artifact) {
            Some(package) => members.push((package, info)),
            None => near.push((info, reader.other_files(info, &[]))),
        }
    }
    let outsiders = Outsiders::new(
        job,
        build,
        near.iter().flat_map(|(info, files)| {
            files.iter().map(|file| (package_name(&info.artifact.package_id), file.code.digest))
        }),
    );
    let mut crates = Vec::from_iter(members.iter().map(|it| reader.read(*it, &outsiders)));
    for package in BTreeSet::from_iter(members.iter().map(|(package, _)| *package)) {
        let dependencies = reader.dependencies(package, Role::Doctests, &outsiders);
        // Only rustdoc reads a document that is included under `cfg(doctest)`.
        let files = job.version.catalog.files.iter().filter(|it| it.package == package);
        let documents = BTreeSet::from_iter(files.flat_map(|it| &it.documents));
        let other_files = documents.into_iter().filter_map(|it| reader.written(it, true)).collect();
        let (package, role) = (package.to_owned(), Role::Doctests);
        crates.push(Crate { package, role, dependencies, other_files, ..Crate::default() });
    }
    (crates, near.into_iter().flat_map(|(_, files)| files).collect())
}

struct Reader<'r> {
    job: &'r Job<'r>,
    build: &'r Switched<'r>,
    places: HashMap<&'r Utf8Path, usize>,
}

impl Reader<'_> {
    fn read(&self, (package, info): (&str, &DepInfo), outsiders: &Outsiders) -> Crate {
        let (artifact, tree) = (&info.artifact, &self.build.tree);
        let (target, catalog) = (&artifact.target, self.job.version.catalog);
        let root = tree.real_of(&target.src_path).and_then(|it| self.places.get(&*it).copied());
        let role = match () {
            _ if artifact.profile.test => Role::Tests,
            _ if target.is_custom_build() => Role::BuildScript,
            _ if target.is_bin() => Role::Program,
            _ if target.is_example() => Role::Example,
            _ if root.is_some_and(|at| catalog.files[at].runs_in_builds()) => Role::Macros,
            _ => Role::Library,
        };
        let files = info.files.iter().filter_map(|it| self.places.get(&**it).copied());
        let files = Vec::from_iter(BTreeSet::from_iter(files));
        let documents = Vec::from_iter(files.iter().flat_map(|at| &catalog.files[*at].documents));
        let scripts = self.build.built.scripts_of(&artifact.package_id);
        let read = info.variables.iter().map(|it| it.split_once('=').unwrap_or((it, "\0")));
        let set = scripts.flat_map(|it| &it.env).map(|(name, value)| (&**name, &**value));
        let variables = read.chain(set).filter(|(name, value)| {
            !mutator::is_presence_variable(name) && !Utf8Path::new(value).starts_with(&tree.output)
        });
        Crate {
            package: package.to_owned(),
            label: label_in(tree, artifact),
            executable: artifact.executable.clone(),
            other_files: self.other_files(info, &documents),
            options: self.build.built.options_of(artifact),
            variables: variables.map(|(name, it)| (name.into(), self.placeless(it))).collect(),
            dependencies: self.dependencies(package, role, outsiders),
            role,
            root,
            files,
            names: HashSet::new(),
        }
        .with_names(catalog)
    }

    fn other_files(&self, info: &DepInfo, documents: &[&Utf8PathBuf]) -> Vec<OtherFile> {
        let written = info.files.iter().filter(|it| !self.places.contains_key(it.as_path()));
        let written = written.filter_map(|real| self.written(real, documents.contains(&real)));
        let generated = info.generated.iter().map(|path| OtherFile {
            name: path.file_name().unwrap_or_default().to_owned(),
            is_generated: true,
            code: code_of(path, &self.text_of(path)),
            examples: None,
        });
        written.chain(generated).collect()
    }

    /// `None` beyond the repository. What lies there is the same for each commit, and caches watch it.
    fn written(&self, real: &Utf8Path, is_document: bool) -> Option<OtherFile> {
        let name = self.job.snapshot.name_of(real)?;
        let text = self.text_of(&self.build.tree.seen_as(real));
        let examples = if is_document { Some(examples_in(&text)) } else { None };
        Some(OtherFile { name, is_generated: false, code: code_of(real, &text), examples })
    }

    fn text_of(&self, seen: &Utf8Path) -> String {
        let bytes = std::fs::read(self.build.tree.stored_at(seen)).unwrap_or_default();
        String::from_utf8(bytes).map_or_else(
            |other| blake3::hash(other.as_bytes()).to_string(),
            |text| self.placeless(&text),
        )
    }

    /// The same in each checkout.
    fn placeless(&self, text: &str) -> String {
        let tree = &self.build.tree;
        text.replace(tree.output.as_str(), "\0").replace(tree.root.as_str(), "\0")
    }

    fn dependencies(&self, package: &str, role: Role, outsiders: &Outsiders) -> Vec<Dependency> {
        let project = self.job.version.project;
        let is_used = |kind| match kind {
            DependencyKind::Build => role == Role::BuildScript,
            DependencyKind::Development => {
                matches!(role, Role::Tests | Role::Example | Role::Doctests)
            }
            _ => role != Role::BuildScript,
        };
        let used = project.dependencies_of(package).iter().filter(|it| is_used(it.kind));
        let describe = |it: &cargo_metadata::Dependency| {
            let name = it.rename.as_ref().unwrap_or(&it.name).replace('-', "_");
            let is_elsewhere = |folder: &Utf8PathBuf| {
                real_path(folder).is_ok_and(|real| project.member_at(&real) != Some(&it.name))
            };
            let is_member =
                project.members().contains(&it.name) && !it.path.as_ref().is_some_and(is_elsewhere);
            let versions = outsiders.digest_of(&it.name).to_string();
            Dependency {
                name: Name::word(&name),
                digest: digest(&[&name, &it.name, &versions]),
                member: if is_member { Some(it.name.clone()) } else { None },
                is_only_for_tests: it.kind == DependencyKind::Development,
            }
        };
        used.map(describe).collect()
    }
}

fn code_of(path: &Utf8Path, text: &str) -> Code {
    if path.extension() == Some("rs") { Code::of_source(text) } else { Code::of_text(text) }
}

impl Crate {
    pub fn items<'c>(&self, catalog: &'c Catalog) -> impl Iterator<Item = &'c Item> {
        let items = self.files.iter().flat_map(|file| &catalog.files[*file].outline);
        items.filter(|item| !item.needs_test || self.role == Role::Tests)
    }

    /// Whether any of its code has this name.
    pub fn has(&self, name: Name) -> bool {
        self.names.contains(&name)
    }

    fn with_names(mut self, catalog: &Catalog) -> Crate {
        let bodies = self.items(catalog).filter_map(|item| Some(&item.body.as_ref()?.code));
        let code = self.items(catalog).map(|item| &item.code).chain(bodies);
        self.names = code.flat_map(|code| &code.mentions).copied().collect();
        self
    }
}
