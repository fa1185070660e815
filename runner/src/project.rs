//! The workspace as cargo describes it.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Dependency, DependencyKind, Edition, MetadataCommand, Package, Target};
use mutator::{CompileTime, CrateRoot, RootKind, real_path, with_slashes};

use crate::error::{At, Error};

#[derive(Debug)]
pub struct Project {
    /// Absolute, with symbolic links resolved.
    pub root: Utf8PathBuf,
    /// Below which the tool keeps its state.
    pub target_directory: Utf8PathBuf,
    /// Where plain cargo builds, and so where tests look for what it has built.
    pub(crate) cargo_target: Utf8PathBuf,
    members: Vec<Package>,
    default_members: Vec<String>,
}

impl Project {
    /// Reads the workspace of `manifest`, or else the one that `directory` is in.
    pub fn load(directory: &Utf8Path, manifest: Option<&Utf8Path>) -> Result<Project, Error> {
        let mut command = MetadataCommand::new();
        command.no_deps().current_dir(directory);
        if let Some(manifest) = manifest {
            command.manifest_path(real_path(manifest).unwrap_or(manifest.to_owned()));
        }
        let metadata = command.exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                Error::Usage(stderr.trim().trim_start_matches("error: ").to_owned())
            }
            other => Error::Usage(format!("could not ask cargo about the project: {other}")),
        })?;
        let defaults = &metadata.workspace_default_members;
        let is_default =
            |package: &&Package| defaults.is_missing() || defaults.contains(&package.id);
        let default_members = metadata.packages.iter().filter(is_default);
        Ok(Project {
            root: real_path(&metadata.workspace_root).at(&metadata.workspace_root)?,
            default_members: default_members.map(|package| package.name.to_string()).collect(),
            cargo_target: metadata.target_directory.clone(),
            target_directory: metadata.target_directory,
            members: metadata.packages,
        })
    }

    /// Where the tool keeps its builds and caches. Any build folder but the
    /// project's own may serve other projects too.
    pub fn state_directory(&self) -> Utf8PathBuf {
        let (all, above) = (self.target_directory.join("mutate"), self.target_directory.parent());
        if above.and_then(|above| real_path(above).ok()).as_ref() == Some(&self.root) {
            return all;
        }
        all.join("projects").join(&blake3::hash(self.root.as_str().as_bytes()).to_hex()[..12])
    }

    pub fn members(&self) -> Vec<String> {
        self.members.iter().map(|package| package.name.to_string()).collect()
    }

    pub(crate) fn member_folders(&self) -> impl Iterator<Item = &Utf8Path> {
        self.members.iter().map(folder)
    }

    /// The packages that plain `cargo test` would choose.
    pub fn default_members(&self) -> Vec<String> {
        self.default_members.clone()
    }

    /// Whether the workspace has a list of default members, and this one is not on it.
    pub(crate) fn is_kept_out_by_default(&self, package: &str) -> bool {
        let manifest = read_manifest(&self.root);
        let has_list = manifest.get("workspace").and_then(|it| it.get("default-members")).is_some();
        has_list && !self.default_members.iter().any(|other| other == package)
    }

    pub(crate) fn programs_of(&self, package: &str) -> impl Iterator<Item = &str> {
        self.targets_of(package).filter(|target| target.is_bin()).map(|target| &*target.name)
    }

    /// The members whose tests can run this one's code. Any test can start a program.
    pub fn testing(&self, packages: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let dependents = self.with_dependents(packages);
        if dependents.iter().any(|package| self.programs_of(package).next().is_some()) {
            return self.members().into_iter().collect();
        }
        dependents
    }

    pub(crate) fn has_doctests(&self, package: &str) -> bool {
        self.targets_of(package).any(|target| target.doctest)
    }

    /// Those without which the target with this root file is not built.
    pub fn required_features(&self, package: &str, root: &Utf8Path) -> &[String] {
        let target = self.targets_of(package).find(|it| it.src_path == root);
        target.map_or(&[], |it| &it.required_features)
    }

    /// The argument that has cargo choose the target with this root file, if `cargo test` tests it.
    pub(crate) fn selection_of_tests(&self, package: &str, root: &Utf8Path) -> Option<String> {
        self.targets_of(package).find(|it| it.src_path == root && it.test).map(selection)
    }

    /// The arguments that have cargo test a target which `cargo test` leaves out.
    pub(crate) fn selections_of_untested(&self) -> impl Iterator<Item = String> {
        let targets = self.members.iter().flat_map(|it| &it.targets);
        targets.filter(|it| !it.test && !it.is_custom_build()).map(selection)
    }

    /// How the tests of the target with this root file are named.
    pub fn label_of(&self, root: &Utf8Path) -> String {
        with_slashes(root.strip_prefix(&self.root).unwrap_or(root))
    }

    /// The target with this root file, and its package.
    pub fn target_at(&self, root: &Utf8Path) -> Option<(&Package, &Target)> {
        let mut all =
            self.members.iter().flat_map(|it| it.targets.iter().map(move |target| (it, target)));
        all.find(|(_, target)| target.src_path == root)
    }

    /// A member's features, each with whether it is on by default.
    pub fn features_of(&self, package: &str) -> BTreeMap<String, bool> {
        self.features_with(package, "default")
    }

    /// A member's features, each with whether this one turns it on.
    pub fn features_with(&self, package: &str, feature: &str) -> BTreeMap<String, bool> {
        let Some(Package { features, .. }) = self.member(package) else { return BTreeMap::new() };
        let mut all: BTreeMap<String, bool> =
            features.keys().map(|it| (it.clone(), false)).collect();
        let mut waiting = vec![feature];
        while let Some(name) = waiting.pop() {
            if all.get_mut(name).is_some_and(|is_on| !std::mem::replace(is_on, true)) {
                waiting.extend(features[name].iter().filter_map(|it| it.split('/').next()));
            }
        }
        all
    }

    pub(crate) fn dependencies_of(&self, package: &str) -> &[Dependency] {
        self.member(package).map_or(&[], |package| &package.dependencies)
    }

    fn targets_of(&self, package: &str) -> impl Iterator<Item = &Target> {
        self.member(package).into_iter().flat_map(|package| &package.targets)
    }

    /// The member that has this manifest.
    pub(crate) fn member_with(&self, manifest: &Utf8Path) -> Option<&str> {
        let member = self.members.iter().find(|package| package.manifest_path == manifest);
        member.map(|package| package.name.as_str())
    }

    /// The member whose folder holds a path.
    pub fn member_at(&self, path: &Utf8Path) -> Option<&str> {
        let holders = self.members.iter().filter(|package| path.starts_with(folder(package)));
        holders.max_by_key(|package| folder(package).as_str().len()).map(|p| p.name.as_str())
    }

    pub fn is_proc_macro(&self, package: &str) -> bool {
        let named = self.members.iter().filter(|it| it.name.as_str() == package);
        named.flat_map(|it| &it.targets).any(Target::is_proc_macro)
    }

    pub fn crate_roots(&self) -> Vec<CrateRoot> {
        let of_scripts = self.members.iter().flat_map(|it| self.used_by(it, DependencyKind::Build));
        let in_scripts = self.with_dependencies(of_scripts.collect());
        let macros = self.members.iter().filter(|it| it.targets.iter().any(Target::is_proc_macro));
        let in_macros = self.with_dependencies(macros.map(|it| it.name.as_str()).collect());
        let mut roots = Vec::new();
        for package in &self.members {
            for target in &package.targets {
                let kind = if target.is_custom_build() {
                    RootKind::BuildScript
                } else if target.is_bin() {
                    RootKind::Program(target.name.clone())
                } else if target.is_test() || target.is_example() || target.is_bench() {
                    if !target.test {
                        continue;
                    }
                    RootKind::Test
                } else {
                    RootKind::Library
                };
                roots.push(CrateRoot {
                    package: package.name.to_string(),
                    package_dir: folder(package).to_owned(),
                    path: target.src_path.clone(),
                    edition_2015: target.edition == Edition::E2015,
                    compile_time: match (&kind, package.name.as_str()) {
                        (RootKind::BuildScript, _) => CompileTime::InBuildScripts,
                        (RootKind::Library, name) if in_scripts.contains(name) => {
                            CompileTime::InBuildScripts
                        }
                        (RootKind::Library, name) if in_macros.contains(name) => {
                            CompileTime::InMacros
                        }
                        _ => CompileTime::Never,
                    },
                    kind,
                });
            }
        }
        roots
    }

    /// The given members, and those whose code or tests depend on one of them.
    pub fn with_dependents(&self, packages: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let mut found = self.with_users(packages);
        let uses_one = |it: &&Package| it.dependencies.iter().any(|d| found.contains(&d.name));
        let testers: Vec<String> =
            self.members.iter().filter(uses_one).map(|it| it.name.to_string()).collect();
        found.extend(testers);
        found
    }

    /// The unpublished libraries that other members use, and only as a dev-dependency.
    pub fn members_for_tests(&self) -> Vec<String> {
        let is_for_tests = |package: &&Package| {
            let others = self.members.iter().filter(|it| it.id != package.id);
            let all = others.flat_map(|it| &it.dependencies);
            let kinds = Vec::from_iter(all.filter(|it| package.name == it.name).map(|it| it.kind));
            package.publish.as_ref().is_some_and(Vec::is_empty)
                && !package.targets.iter().any(Target::is_bin)
                && !kinds.is_empty()
                && kinds.iter().all(|kind| *kind == DependencyKind::Development)
        };
        self.members.iter().filter(is_for_tests).map(|package| package.name.to_string()).collect()
    }

    /// The members whose own code may call a crate from outside the workspace.
    pub(crate) fn with_outside_dependencies(&self) -> impl Iterator<Item = String> {
        let has_one = |package: &&Package| {
            let mut used =
                package.dependencies.iter().filter(|it| it.kind == DependencyKind::Normal);
            used.any(|it| it.path.is_none() || self.member(&it.name).is_none())
        };
        self.members.iter().filter(has_one).map(|package| package.name.to_string())
    }

    /// The same as [`Self::with_dependents`], without those that only have one as a dev-dependency.
    fn with_users(&self, packages: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let mut found: BTreeSet<String> = packages.into_iter().collect();
        let is_new_user = |it: &Package, found: &BTreeSet<String>| {
            let mut used = it.dependencies.iter().filter(|d| d.kind != DependencyKind::Development);
            !found.contains(it.name.as_str()) && used.any(|d| found.contains(&d.name))
        };
        while let Some(user) = self.members.iter().find(|it| is_new_user(it, &found)) {
            found.insert(user.name.to_string());
        }
        found
    }

    /// By name alone, since `[patch]` can put a member in place of any source.
    fn used_by(&self, package: &Package, kind: DependencyKind) -> Vec<&str> {
        let named = package.dependencies.iter().filter(|d| d.kind == kind);
        named.filter_map(|d| self.member(&d.name)).map(|member| member.name.as_str()).collect()
    }

    /// These members, and those that their own code depends on.
    fn with_dependencies<'p>(&'p self, mut waiting: Vec<&'p str>) -> BTreeSet<&'p str> {
        let mut found = BTreeSet::new();
        while let Some(name) = waiting.pop() {
            if let Some(package) = self.member(name)
                && found.insert(name)
            {
                waiting.extend(self.used_by(package, DependencyKind::Normal));
            }
        }
        found
    }

    fn member(&self, name: &str) -> Option<&Package> {
        self.members.iter().find(|package| package.name.as_str() == name)
    }

    /// Folders outside the workspace that its manifests name: path dependencies and patches.
    pub(crate) fn outside_folders(&self) -> BTreeSet<Utf8PathBuf> {
        let mut found = BTreeSet::new();
        let mut waiting: Vec<Utf8PathBuf> = self.members.iter().map(|p| folder(p).into()).collect();
        waiting.push(self.root.clone());
        while let Some(folder) = waiting.pop() {
            if let Some(folder) = real_path(folder).ok().filter(|f| found.insert(f.clone())) {
                let mut paths = Vec::new();
                named_paths(&read_manifest(&folder), &mut paths);
                let named = paths.iter().map(|path| folder.join(path));
                waiting.extend(named.filter(|path| path.join("Cargo.toml").is_file()));
            }
        }
        found.retain(|folder| !folder.starts_with(&self.root));
        found
    }

    pub(crate) fn build_scripts(&self) -> Vec<Utf8PathBuf> {
        let targets = self.members.iter().flat_map(|package| &package.targets);
        let scripts = targets.filter(|target| target.is_custom_build());
        scripts.flat_map(|script| real_path(&script.src_path)).collect()
    }

    /// Whether the target's tests run under the standard harness. Cargo's metadata does not say.
    pub(crate) fn has_harness(&self, package: &str, target: &Target) -> bool {
        let Some(package) = self.member(package) else { return true };
        let manifest = read_manifest(folder(package));
        let is_ours = |table: &&toml::Value| {
            table.get("name").and_then(toml::Value::as_str) == Some(&target.name)
        };
        let table = match kind_of(target) {
            Some(kind) => manifest.get(kind).and_then(|l| l.as_array()?.iter().find(is_ours)),
            None => manifest.get("lib"),
        };
        table.and_then(|table| table.get("harness")?.as_bool()).unwrap_or(true)
    }
}

/// As a manifest and cargo's options name it. `None` for a library.
pub(crate) fn kind_of(target: &Target) -> Option<&'static str> {
    let kinds = [
        ("bin", target.is_bin()),
        ("test", target.is_test()),
        ("example", target.is_example()),
        ("bench", target.is_bench()),
    ];
    kinds.into_iter().find(|(_, is_so)| *is_so).map(|(kind, _)| kind)
}

/// The argument that has cargo choose it.
pub(crate) fn selection(target: &Target) -> String {
    kind_of(target).map_or("--lib".into(), |kind| format!("--{kind}={}", target.name))
}

fn folder(package: &Package) -> &Utf8Path {
    package.manifest_path.parent().unwrap_or(&package.manifest_path)
}

fn read_manifest(folder: &Utf8Path) -> toml::Table {
    read_table(&folder.join("Cargo.toml"))
}

/// Empty if it cannot be read, which the program that it is for reports in its own words.
pub(crate) fn read_table(path: &Utf8Path) -> toml::Table {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    text.trim_start_matches('\u{feff}').parse().unwrap_or_default()
}

fn named_paths(table: &toml::Table, paths: &mut Vec<String>) {
    for (key, value) in table {
        match value {
            toml::Value::String(path) if key == "path" => paths.push(path.clone()),
            toml::Value::Table(inner) => named_paths(inner, paths),
            _ => {}
        }
    }
}
