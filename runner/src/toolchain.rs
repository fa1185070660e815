//! The compiler and the cargo configuration that plain `cargo test` would use here.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_config2::{PathAndArgs, TargetTripleRef};
use mutator::real_path;

use crate::{
    cargo::config::{self as cargo_config, ConfigSource, unusable},
    error::{At, Error},
};

/// The oldest Rust whose doctests can be captured.
const OLDEST_MINOR_VERSION: u32 = 78;

/// What `--target` and `--config` put above cargo's own configuration.
#[derive(Clone, Default)]
pub struct Overrides {
    pub target: Option<String>,
    /// In the order of a command line: the last counts most.
    pub config: Vec<ConfigSource>,
}

#[derive(Clone)]
pub struct Toolchain {
    /// What `rustc -vV` prints.
    pub(crate) version: String,
    /// Such as 95 for Rust 1.95.
    pub(crate) minor_version: u32,
    /// Where the user stands. Cargo's configuration and rustup's choice both follow from it.
    pub(crate) directory: Utf8PathBuf,
    pub(crate) cargo_home: Option<Utf8PathBuf>,
    pub(crate) rustc: PathBuf,
    pub(crate) rustdoc: PathBuf,
    pub(crate) triple: String,
    pub(crate) is_cross: bool,
    pub(crate) flags: Vec<String>,
    pub(crate) wrapper: Option<PathBuf>,
    pub(crate) workspace_wrapper: Option<PathBuf>,
    /// The program and arguments that go before each test program.
    pub(crate) runner: Vec<OsString>,
    /// The settings that are paths, resolved, each by its key.
    pub(crate) path_settings: Vec<(String, Utf8PathBuf)>,
    /// All that the configuration files say which can change what a test does.
    pub(crate) configuration: String,
    configuration_files: Vec<Utf8PathBuf>,
    /// What cargo would not find by itself.
    pub(crate) overrides: Overrides,
    /// The runner that the overrides set, which no variable can replace.
    given_runner: Option<toml::Value>,
}

impl Toolchain {
    /// For another checkout of the repository at `top`, with that one's configuration in place of
    /// the working tree's. The configuration above `top` still applies, and is not above the
    /// checkout. So cargo starts from just above `top`, and is given the checkout's files.
    pub fn for_checkout(&self, top: &Utf8Path, checkout: &Utf8Path) -> Result<Toolchain, Error> {
        let directory = real_path(&self.directory).at(&self.directory)?;
        let (Ok(below), Some(above)) = (directory.strip_prefix(top), top.parent()) else {
            return Toolchain::find(&directory, self.overrides.clone());
        };
        let there = checkout.join(below);
        let own = cargo_config::found_from(&there).filter(|path| path.starts_with(checkout));
        let mut config = Vec::from_iter(own.map(ConfigSource::File));
        config.reverse();
        config.extend(self.overrides.config.iter().filter_map(|source| match source {
            ConfigSource::File(path) if let Ok(name) = path.strip_prefix(top) => {
                Some(checkout.join(name)).filter(|it| it.is_file()).map(ConfigSource::File)
            }
            other => Some(other.clone()),
        }));
        Toolchain::find(above, Overrides { config, target: self.overrides.target.clone() })
    }

    /// Every configuration file that applies.
    pub fn configuration_files(&self) -> &[Utf8PathBuf] {
        &self.configuration_files
    }

    pub fn find(directory: &Utf8Path, overrides: Overrides) -> Result<Toolchain, Error> {
        let given = Vec::from_iter(overrides.config.iter().rev().cloned());
        let files = cargo_config::files_for(directory, &given);
        let config = cargo_config::resolve(directory, &files)?;
        let rustc = config.build.rustc.clone().unwrap_or_else(|| "rustc".into());
        let output = Command::new(&rustc).arg("-vV").current_dir(directory).output().at(&rustc)?;
        let version = String::from_utf8_lossy(&output.stdout).into_owned();
        let field = |name: &str| version.lines().find_map(|line| line.strip_prefix(name));
        let minor = field("release: 1.").and_then(|rest| rest.split('.').next()?.parse().ok());
        let Some((host, minor_version)) = field("host: ").zip(minor) else {
            return Err(Error::Usage(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
        };
        if minor_version < OLDEST_MINOR_VERSION {
            return Err(Error::Usage(format!(
                "the project uses Rust 1.{minor_version}, and the oldest that can be mutated is \
                 1.{OLDEST_MINOR_VERSION}; choose a newer one, as in `cargo +stable mutate`"
            )));
        }
        let configured = config.build.target.iter().flatten().next().map(|target| target.triple());
        let chosen = overrides.target.as_deref().map(TargetTripleRef::from);
        let triple = chosen.as_ref().map(TargetTripleRef::triple).or(configured);
        let triple = triple.filter(|triple| *triple != "host-tuple").unwrap_or(host).to_owned();
        let mut configuration: String = files.iter().map(|file| file.for_tests()).collect();
        if let Some(target) = &overrides.target {
            if triple != host && !configuration.contains("build-std") {
                check_installed(&rustc, directory, target)?;
            }
            configuration += &format!("--target={target}");
        }
        let words = |runner: PathAndArgs| [vec![runner.path.into()], runner.args].concat();
        // An empty one turns a configured one off.
        let wrapper = |variable: &str, path: &Option<PathBuf>| {
            let is_off = std::env::var_os(variable).is_some_and(|value| value.is_empty());
            path.clone().filter(|path| !is_off && !path.as_os_str().is_empty())
        };
        let cargo_home =
            std::env::var_os("CARGO_HOME").map(|home| directory.as_std_path().join(home));
        let cargo_home = cargo_home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
        Ok(Toolchain {
            directory: directory.to_owned(),
            cargo_home: cargo_home.and_then(|home| home.try_into().ok()),
            rustdoc: config.build.rustdoc.clone().unwrap_or_else(|| "rustdoc".into()),
            flags: config.rustflags(&*triple).map_err(unusable)?.unwrap_or_default().flags,
            wrapper: wrapper("RUSTC_WRAPPER", &config.build.rustc_wrapper),
            workspace_wrapper: wrapper(
                "RUSTC_WORKSPACE_WRAPPER",
                &config.build.rustc_workspace_wrapper,
            ),
            runner: config.runner(&*triple).map_err(unusable)?.map(words).unwrap_or_default(),
            path_settings: cargo_config::path_settings(&files),
            configuration,
            given_runner: cargo_config::given_runner(&files, &triple),
            configuration_files: files.into_iter().filter_map(|file| file.path).collect(),
            overrides,
            is_cross: triple != host,
            rustc,
            triple,
            minor_version,
            version,
        })
    }

    /// Such as `rustc 1.95.0 (…)`.
    pub fn name(&self) -> &str {
        self.version.lines().next().unwrap_or_default()
    }

    /// Whether rustdoc is known to have the unstable flag that merges doctests of any edition.
    pub(crate) fn can_merge_doctests(&self) -> bool {
        self.minor_version >= 95 && self.runner.is_empty()
    }

    /// Whether the runtime can make a server of a test program. With no server in it, a program
    /// would just run its tests, with no filter.
    pub(crate) fn can_be_served(&self) -> bool {
        self.runner.is_empty() && self.triple.contains("-linux-gnu")
    }

    /// Whether a constant's value can be chosen when its program starts. That takes `unsafe extern`, and
    /// start-up functions that run in a known order.
    pub(crate) fn can_switch_values(&self) -> bool {
        self.minor_version >= 82 && self.triple.contains("-linux-")
    }

    /// Whether the runtime can enlarge the stack of a thread whose size the program sets.
    pub(crate) fn scales_stacks(&self) -> bool {
        self.triple.contains("-linux-gnu")
            && !self.flags.iter().any(|it| it.contains("+crt-static"))
    }

    /// The option that puts `program` in place of a runner which [`Self::runner_variable`] cannot
    /// replace. Cargo refuses to put a text over a list, so it has the form of that runner.
    pub(crate) fn runner_option(&self, program: &str) -> Option<String> {
        let value: toml::Value = if self.given_runner.as_ref()?.is_array() {
            vec![program].into()
        } else {
            program.into()
        };
        Some(format!("--config=target.{}.runner={value}", toml::Value::from(&*self.triple)))
    }

    /// The variable through which cargo takes a runner for this target.
    pub(crate) fn runner_variable(&self) -> String {
        format!("CARGO_TARGET_{}_RUNNER", self.triple.to_uppercase().replace(['-', '.'], "_"))
    }
}

/// Otherwise every crate would fail to build, and the project would get the blame.
fn check_installed(rustc: &Path, directory: &Utf8Path, target: &str) -> Result<(), Error> {
    let mut command = Command::new(rustc);
    command.args(["--print=target-libdir", "--target", target]).current_dir(directory);
    let output = command.output().at(rustc)?;
    let fault = if !output.status.success() {
        format!("`{target}` is no target; `rustc --print target-list` shows those there are")
    } else if !Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir() {
        format!("the target `{target}` is not installed; add it with `rustup target add {target}`")
    } else {
        return Ok(());
    };
    Err(Error::Usage(fault))
}

#[test]
fn overrides_count_more_than_the_files_and_the_last_counts_most() {
    let folder = tempfile::tempdir().unwrap();
    let root = real_path(folder.path()).unwrap();
    let triple = Toolchain::find(&root, Overrides::default()).unwrap().triple;
    let runner = |name: &str| format!("target.{triple}.runner = '{name}'");
    std::fs::create_dir(root.join(".cargo")).unwrap();
    std::fs::write(root.join(".cargo/config.toml"), runner("found")).unwrap();
    std::fs::write(root.join(".cargo/ci.toml"), runner("tools/file")).unwrap();
    let runner_with = |arguments: &[&str]| {
        let config = arguments.iter().map(|it| ConfigSource::parse(it, &root).unwrap()).collect();
        Toolchain::find(&root, Overrides { target: Some(triple.clone()), config }).unwrap().runner
    };
    assert_eq!(runner_with(&[]), ["found"]);
    assert_eq!(runner_with(&[".cargo/ci.toml", &runner("given now")]), ["given", "now"]);
    assert_eq!(
        runner_with(&[&runner("given"), ".cargo/ci.toml"]),
        [root.join("tools/file").as_os_str()]
    );
    for bad in ["absent.toml", "env.A=b", "env={A='b'}"] {
        assert!(matches!(ConfigSource::parse(bad, &root), Err(Error::Usage(_))), "{bad}");
    }
    let unknown = Overrides { target: Some("no-such-target".into()), config: Vec::new() };
    assert!(matches!(Toolchain::find(&root, unknown), Err(Error::Usage(_))));
}
