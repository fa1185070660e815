//! The compiler and the cargo configuration that plain `cargo test` would use here.

use std::{ffi::OsString, fs, path::PathBuf, process::Command};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_config2::{Config, PathAndArgs};

use crate::{Error, error::At};

pub struct Toolchain {
    /// What `rustc -vV` prints.
    pub(crate) version: String,
    /// Where the user stands. Cargo's configuration and rustup's choice both follow from it.
    pub(crate) directory: Utf8PathBuf,
    pub(crate) rustc: PathBuf,
    pub(crate) rustdoc: PathBuf,
    pub(crate) triple: String,
    pub(crate) flags: Vec<String>,
    pub(crate) wrapper: Option<PathBuf>,
    pub(crate) workspace_wrapper: Option<PathBuf>,
    /// The program and arguments that go before each test program.
    pub(crate) runner: Vec<OsString>,
    /// The `[env]` entries that are paths, resolved.
    pub(crate) path_variables: Vec<(String, Utf8PathBuf)>,
    /// The text of every configuration file that applies.
    pub(crate) configuration: String,
}

impl Toolchain {
    pub fn find(directory: &Utf8Path) -> Result<Toolchain, Error> {
        let unusable = |error: cargo_config2::Error| {
            let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
            Error::Usage(format!("{error}{}", cause.unwrap_or_default()))
        };
        let config = Config::load_with_cwd(directory).map_err(unusable)?;
        let rustc = config.build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let output = Command::new(&rustc).arg("-vV").current_dir(directory).output().at(&rustc)?;
        let version = String::from_utf8_lossy(&output.stdout).into_owned();
        let Some(host) = version.lines().find_map(|line| line.strip_prefix("host: ")) else {
            return Err(Error::Usage(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
        };
        let configured = config.build.target.iter().flatten().next();
        let triple = configured.map_or(host, |target| target.triple()).to_owned();
        let words = |runner: PathAndArgs| [vec![runner.path.into()], runner.args].concat();

        let files: Vec<PathBuf> = cargo_config2::Walk::new(directory.as_std_path()).collect();
        let texts: Vec<String> = files.iter().flat_map(fs::read_to_string).collect();
        let path_variables = config.env.iter().filter_map(|(name, entry)| {
            let path = Utf8PathBuf::from(entry.value.to_str()?);
            let is_written_so = texts.iter().any(|text| text.contains(path.as_str()));
            (path.is_absolute() && !is_written_so).then(|| (name.clone(), path))
        });
        Ok(Toolchain {
            directory: directory.to_owned(),
            rustdoc: config.build.rustdoc.clone().unwrap_or_else(|| "rustdoc".into()),
            flags: config.rustflags(&*triple).map_err(unusable)?.unwrap_or_default().flags,
            wrapper: config.build.rustc_wrapper.clone(),
            workspace_wrapper: config.build.rustc_workspace_wrapper.clone(),
            runner: config.runner(&*triple).map_err(unusable)?.map(words).unwrap_or_default(),
            path_variables: path_variables.collect(),
            configuration: texts.concat(),
            rustc,
            triple,
            version,
        })
    }

    /// Such as `rustc 1.95.0 (…)`.
    pub fn name(&self) -> &str {
        self.version.lines().next().unwrap_or_default()
    }

    /// Whether rustdoc is known to have the unstable flag that merges doctests of any edition.
    pub(crate) fn can_merge_doctests(&self) -> bool {
        let minor = self.name().split('.').nth(1).and_then(|minor| minor.parse().ok());
        minor.is_some_and(|minor: u32| minor >= 95) && self.runner.is_empty()
    }

    /// The variable through which cargo takes a runner for this target.
    pub(crate) fn runner_variable(&self) -> String {
        format!("CARGO_TARGET_{}_RUNNER", self.triple.to_uppercase().replace(['-', '.'], "_"))
    }
}
