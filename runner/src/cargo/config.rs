//! Cargo's configuration files, with those that they `include`.

use std::{fmt, fs};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_config2::{Config, ResolveOptions};
use toml::{Table, Value};

use crate::error::{At, Error};

/// Cargo refuses a circle of includes in its own words. This only ends the search.
const DEEPEST_INCLUDE: usize = 16;

/// What one `--config` gives cargo.
#[derive(Clone, Debug)]
pub enum ConfigSource {
    File(Utf8PathBuf),
    /// `KEY=VALUE`.
    Setting(String),
}

impl ConfigSource {
    /// A relative path starts at `root`.
    pub fn parse(argument: &str, root: &Utf8Path) -> Result<ConfigSource, Error> {
        let path = root.join(argument);
        if path.is_file() {
            let text = fs::read_to_string(&path).at(&path)?;
            return match text.trim_start_matches('\u{feff}').parse::<Table>() {
                Ok(_) => Ok(ConfigSource::File(path)),
                Err(error) => Err(Error::Usage(format!("could not use {path}: {error}"))),
            };
        }
        // Cargo takes one dotted key, and no table.
        let is_one_value = |(key, value): (&str, &str)| {
            !key.trim_start().starts_with('[') && !value.trim_start().starts_with('{')
        };
        if argument.split_once('=').is_some_and(is_one_value) && argument.parse::<Table>().is_ok() {
            return Ok(ConfigSource::Setting(argument.to_owned()));
        }
        Err(Error::Usage(format!(
            "`--config {argument}` is no file, and no TOML such as `profile.test.opt-level=1` or \
             `env.NAME=\"value\"`"
        )))
    }
}

impl fmt::Display for ConfigSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ConfigSource::File(path) => path.fmt(f),
            ConfigSource::Setting(setting) => setting.fmt(f),
        }
    }
}

pub(crate) struct ConfigFile {
    /// `None` for a setting on the command line.
    pub path: Option<Utf8PathBuf>,
    /// It comes from a `--config`, and so counts more than a variable.
    is_given: bool,
    table: Table,
    /// What its relative paths start from.
    base: Utf8PathBuf,
}

/// The files that cargo finds by itself. Here and below, the one that counts most comes first.
pub(crate) fn found_from(directory: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    cargo_config2::Walk::new(directory.as_std_path()).flat_map(Utf8PathBuf::try_from)
}

pub(crate) fn files_for(directory: &Utf8Path, given: &[ConfigSource]) -> Vec<ConfigFile> {
    let mut files = Vec::new();
    for source in given {
        match source {
            ConfigSource::File(path) => add_with_includes(path, DEEPEST_INCLUDE, &mut files),
            ConfigSource::Setting(setting) => {
                let (table, base) = (setting.parse().unwrap_or_default(), directory.to_owned());
                files.push(ConfigFile { path: None, is_given: true, table, base });
            }
        }
    }
    files.iter_mut().for_each(|file| file.is_given = true);
    for path in found_from(directory) {
        add_with_includes(&path, DEEPEST_INCLUDE, &mut files);
    }
    files
}

fn add_with_includes(path: &Utf8Path, depth: usize, files: &mut Vec<ConfigFile>) {
    let (Ok(text), Some(folder)) = (fs::read_to_string(path), path.parent()) else { return };
    let table: Table = text.trim_start_matches('\u{feff}').parse().unwrap_or_default();
    let listed = table.get("include").and_then(Value::as_array).into_iter().flatten();
    let included: Vec<Utf8PathBuf> = listed
        .filter_map(|entry| Some(folder.join(entry.get("path").unwrap_or(entry).as_str()?)))
        .collect();
    files.push(ConfigFile {
        path: Some(path.to_owned()),
        is_given: false,
        table,
        base: folder.parent().unwrap_or(folder).to_owned(),
    });
    if depth > 0 {
        included.iter().rev().for_each(|path| add_with_includes(path, depth - 1, files));
    }
}

/// What the files and the environment come to.
pub(crate) fn resolve(directory: &Utf8Path, files: &[ConfigFile]) -> Result<Config, Error> {
    if found_from(directory).map(Some).eq(files.iter().map(|file| file.path.clone())) {
        return Config::load_with_cwd(directory).map_err(unusable);
    }
    // The crate knows no `include`, so each file gets a folder of its own, in a chain.
    let chain = tempfile::tempdir().at(std::env::temp_dir())?;
    let mut folder = chain.path().to_owned();
    for file in files.iter().rev() {
        folder.push("_");
        let (path, text) = (folder.join(".cargo/config.toml"), file.standing_alone().to_string());
        sandbox::files::write_if_changed(&path, text.as_bytes()).at(&path)?;
    }
    let mut overridden = Vec::new();
    for file in files.iter().filter(|file| file.is_given) {
        variables_of(&file.table, "CARGO", &mut overridden);
    }
    let variables =
        std::env::vars_os().filter(|(name, _)| !overridden.iter().any(|it| name == &**it));
    let options = ResolveOptions::default().cargo_home(None).env(variables);
    Config::load_with_options(folder, options).map_err(unusable)
}

/// The variables that these settings take the place of. Flags add up, and so replace none.
fn variables_of(table: &Table, prefix: &str, variables: &mut Vec<String>) {
    for (key, value) in table {
        let name = format!("{prefix}_{}", key.to_uppercase().replace(['-', '.'], "_"));
        match value {
            Value::Table(inner) => variables_of(inner, &name, variables),
            Value::Array(_) if key.ends_with("flags") => {}
            _ => variables.push(name),
        }
    }
}

/// The runner that a `--config` sets for this target, as it is written there.
pub(crate) fn given_runner(files: &[ConfigFile], triple: &str) -> Option<Value> {
    let mut given = files.iter().filter(|file| file.is_given);
    given.find_map(|file| file.table.get("target")?.get(triple)?.get("runner").cloned())
}

pub(crate) fn unusable(error: cargo_config2::Error) -> Error {
    let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
    Error::Usage(format!("{error}{}", cause.unwrap_or_default()))
}

/// The settings that are paths, each by its key: `[env]` entries that are marked `relative`, as
/// cargo writes them out, and `[patch]` entries.
pub(crate) fn path_settings(files: &[ConfigFile]) -> Vec<(String, Utf8PathBuf)> {
    fn entries(table: Option<&Value>) -> impl Iterator<Item = (Value, &Value)> {
        let entries = table.and_then(Value::as_table).into_iter().flatten();
        entries.map(|(name, entry)| (name.as_str().into(), entry))
    }
    let mut settings: Vec<(String, Option<Utf8PathBuf>)> = Vec::new();
    for file in files {
        let resolved = |path: Option<&Value>| Some(file.base.join(path?.as_str()?));
        for (name, entry) in entries(file.table.get("env")) {
            let is_relative = entry.get("relative") == Some(&true.into());
            let path = if is_relative { resolved(entry.get("value")) } else { None };
            settings.push((format!("env.{name}.value"), path));
        }
        for (source, patches) in entries(file.table.get("patch")) {
            for (name, patch) in entries(Some(patches)) {
                settings.push((format!("patch.{source}.{name}.path"), resolved(patch.get("path"))));
            }
        }
    }
    // The first file that has a key decides.
    settings.sort_by(|one, other| one.0.cmp(&other.0));
    settings.dedup_by(|later, first| later.0 == first.0);
    settings.into_iter().filter_map(|(key, path)| Some((key, path?))).collect()
}

impl ConfigFile {
    /// Its settings, but for those that cannot change what a test does.
    pub fn for_tests(&self) -> String {
        #[rustfmt::skip]
        const OTHERS: [&str; 13] = [
            "alias", "cache", "cargo-new", "credential-alias", "doc", "future-incompat-report", "http",
            "include", "install", "net", "registries", "registry", "term",
        ];
        let mut table = self.table.clone();
        table.retain(|key, _| !OTHERS.contains(&key));
        table.to_string()
    }

    /// With the paths of its programs made absolute.
    fn standing_alone(&self) -> Table {
        let mut table = self.table.clone();
        table.remove("include");
        if let Some(Value::Table(build)) = table.get_mut("build") {
            for key in ["rustc", "rustdoc", "rustc-wrapper", "rustc-workspace-wrapper"] {
                build.get_mut(key).into_iter().for_each(|program| self.anchor(program));
            }
        }
        let targets = table.get_mut("target").and_then(Value::as_table_mut).into_iter().flatten();
        for runner in targets.filter_map(|(_, target)| target.get_mut("runner")) {
            if let Value::String(line) = runner {
                *runner = line.split_whitespace().collect::<Vec<_>>().into();
            }
            runner.get_mut(0).into_iter().for_each(|program| self.anchor(program));
        }
        table
    }

    /// A bare name is looked up in `PATH`.
    fn anchor(&self, program: &mut Value) {
        if let Some(path) = program.as_str().filter(|path| path.contains(std::path::is_separator)) {
            *program = self.base.join(path).as_str().into();
        }
    }
}
