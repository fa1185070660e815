//! The settings, which `.cargo/mutate.toml` and the command line spell alike.

mod cargo_flags;
mod cargo_mutants;
pub mod misplaced;

use std::{collections::BTreeMap, fs, io, time::Duration};

use anyhow::{Context, bail};
use camino::Utf8Path;
use model::{Engine, Operator};
use report::{RETIRED_SETTINGS, Rules};
use runner::{BackendChoice, SandboxMode, Service, Targets, TestTool};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::feature_sets::set::FeatureSet;

pub const FILE: &str = ".cargo/mutate.toml";
pub const BASELINE: &str = ".cargo/mutate-baseline.json";
/// One of these on the command line takes the place of all of them in the file.
const TARGET_KEYS: [&str; 8] =
    ["lib", "bins", "bin", "tests", "test", "examples", "all-targets", "doc"];

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// Mutate this package
    #[arg(short, long, value_name = "NAME", help_heading = "Selection")]
    pub package: Vec<String>,
    /// Mutate every package of the workspace
    #[arg(long, help_heading = "Selection")]
    pub workspace: bool,
    /// Only files that match this glob; one with no `/` matches a name in any folder
    #[arg(short, long, value_name = "GLOB", help_heading = "Selection")]
    pub file: Vec<String>,
    /// No file that matches this glob
    #[arg(short, long, value_name = "GLOB", help_heading = "Selection")]
    pub exclude: Vec<String>,
    /// Only mutants whose line in `list` matches
    #[arg(short = 'F', long, value_name = "REGEX", help_heading = "Selection")]
    pub re: Vec<String>,
    /// No mutant whose line in `list` matches
    #[arg(short = 'E', long, value_name = "REGEX", help_heading = "Selection")]
    pub exclude_re: Vec<String>,
    /// Only these families: comparison, arithmetic, bitwise, logical, condition, deletion, body,
    /// literal, method, error
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Selection")]
    pub operators: Vec<Operator>,

    /// Features to turn on, separated by commas or spaces
    #[arg(long, value_name = "LIST", help_heading = "Cargo")]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long, help_heading = "Cargo")]
    pub all_features: bool,
    /// Leave out the default features
    #[arg(long, help_heading = "Cargo")]
    pub no_default_features: bool,
    /// Judge with these features, such as `--all-features`; given several times, a mutant is
    /// detected if any set detects it
    #[arg(
        long = "feature-set",
        value_name = "OPTIONS",
        allow_hyphen_values = true,
        help_heading = "Cargo"
    )]
    pub feature_sets: Vec<FeatureSet>,
    /// Build with this profile
    #[arg(long, value_name = "NAME", help_heading = "Cargo")]
    pub profile: Option<String>,
    /// Build with the release profile
    #[arg(short, long, conflicts_with = "profile", help_heading = "Cargo")]
    pub release: bool,
    /// Build for this target
    #[arg(long, value_name = "TRIPLE", help_heading = "Cargo")]
    pub target: Option<String>,
    /// Override a value of cargo's configuration, or add a file of it
    #[arg(long, value_name = "KEY=VALUE|PATH", help_heading = "Cargo")]
    pub config: Vec<String>,
    /// Fail if Cargo.lock would change
    #[arg(long, help_heading = "Cargo")]
    pub locked: bool,
    /// Use no network
    #[arg(long, help_heading = "Cargo")]
    pub offline: bool,
    /// Both `--locked` and `--offline`
    #[arg(long, help_heading = "Cargo")]
    pub frozen: bool,

    /// How many processors to keep busy; with 1, no two runs overlap [default: all]
    #[arg(short, long, value_name = "N", help_heading = "Running")]
    pub jobs: Option<std::num::NonZeroU16>,
    /// `switch` builds once for all mutants, and `rebuild` once for each [default: switch]
    #[arg(long, value_name = "ENGINE", value_parser = keyword::<Engine>, help_heading = "Running")]
    pub engine: Option<Engine>,
    /// When to make a second, optimised build to save time: `auto`, `always` or `never` [default: auto]
    #[arg(long, value_name = "WHEN", value_parser = keyword::<runner::Optimise>, help_heading = "Running")]
    pub optimise: Option<runner::Optimise>,
    /// `auto` takes the best that the machine allows, `require` stops below full isolation, and
    /// `off` uses none [default: auto]
    #[arg(long, value_name = "MODE", value_parser = keyword::<SandboxMode>, help_heading = "Running")]
    pub sandbox: Option<SandboxMode>,
    /// Let tests connect to this HOST:PORT or socket path; mutants can change what it holds
    #[arg(long, value_name = "ADDRESS", help_heading = "Running")]
    pub allow_service: Vec<Service>,
    /// `portable` runs tests as on macOS and Windows, also on Linux [default: auto]
    #[arg(long, value_name = "NAME", env = "CARGO_MUTATE_BACKEND", value_parser = keyword::<BackendChoice>, help_heading = "Running")]
    pub backend: Option<BackendChoice>,
    /// The timeout of one test, such as `30` or `2m` [default: from each test's own time]
    #[arg(long, value_name = "TIME", help_heading = "Running")]
    pub timeout: Option<Time>,
    /// Stop after this long, with what is known by then
    #[arg(long, value_name = "TIME", help_heading = "Running")]
    pub max_time: Option<Time>,
    /// Arguments for the tests, as `cargo test` takes them, or for nextest
    #[arg(last = true, value_name = "TEST_ARGS")]
    pub test_args: Vec<String>,

    /// Only this package's tests judge [default: those of every package that uses a mutated one]
    #[arg(long, value_name = "NAME", help_heading = "Tests")]
    pub test_package: Vec<String>,
    /// Judge by the library's unit tests
    #[arg(long, help_heading = "Tests")]
    pub lib: bool,
    /// Judge by the programs' unit tests
    #[arg(long, help_heading = "Tests")]
    pub bins: bool,
    /// Judge by this program's unit tests
    #[arg(long, value_name = "NAME", help_heading = "Tests")]
    pub bin: Vec<String>,
    /// Judge by the tests in the examples
    #[arg(long, help_heading = "Tests")]
    pub examples: bool,
    /// Judge by the tests of every target, examples and benches too, and by no doctest
    #[arg(long, help_heading = "Tests")]
    pub all_targets: bool,
    /// Judge by all unit and integration tests
    #[arg(long, help_heading = "Tests")]
    pub tests: bool,
    /// Judge by this integration test
    #[arg(long, value_name = "NAME", help_heading = "Tests")]
    pub test: Vec<String>,
    /// Judge by the doctests alone
    #[arg(long, help_heading = "Tests")]
    pub doc: bool,
    /// Leave out the doctests
    #[arg(long, help_heading = "Tests")]
    pub no_doctests: bool,
    /// Give the verdicts of `cargo` test, or those of `nextest` [default: cargo]
    #[arg(long, value_name = "TOOL", value_parser = keyword::<TestTool>, help_heading = "Tests")]
    pub test_tool: Option<TestTool>,

    /// Fail if the score is under this
    #[arg(long, value_name = "PERCENT", help_heading = "Gate")]
    pub min_score: Option<f64>,
    /// Fail if any file's score is under this
    #[arg(long, value_name = "PERCENT", help_heading = "Gate")]
    pub min_file_score: Option<f64>,
    /// With `--since`, whether to `report` or `fail` on changed code that no mutant judged
    /// [default: report]
    #[arg(long, value_name = "WHAT", value_parser = keyword::<Response>, help_heading = "Gate")]
    pub unjudged: Option<Response>,

    #[arg(skip)]
    pub test_data: Vec<String>,
    #[arg(skip)]
    pub widen: Option<bool>,
    #[arg(skip)]
    pub loosening: Option<Response>,
    #[arg(skip)]
    pub skip_logging: Option<bool>,
    #[arg(skip)]
    pub skip_debug_assert: Option<bool>,
    #[arg(skip)]
    pub skip_capacity_hints: Option<bool>,
    #[arg(skip)]
    pub skip_debug_impls: Option<bool>,
    #[arg(skip)]
    pub skip_generated: Option<bool>,
    #[arg(skip)]
    pub skip_calls: Vec<String>,
    #[arg(skip)]
    pub cargo_mutants_exclude_re: Vec<String>,
}

/// What the gate does about something that it lists.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Response {
    Fail,
    Report,
}

/// A number of seconds, or a text such as `90s` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub struct Time(pub Duration);

impl std::str::FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Time, String> {
        let seconds =
            text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let time = seconds.or_else(|| humantime::parse_duration(text).ok());
        let is_sane = |time: &Duration| !time.is_zero() && time.as_secs() < 1 << 32;
        time.filter(is_sane)
            .map(Time)
            .ok_or_else(|| format!("`{text}` is no time; write `30`, `90s` or `5m`"))
    }
}

impl TryFrom<Value> for Time {
    type Error = String;

    fn try_from(value: Value) -> Result<Time, String> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<Time> for String {
    fn from(time: Time) -> String {
        humantime::format_duration(time.0).to_string()
    }
}

pub fn keyword<T: serde::de::DeserializeOwned>(word: &str) -> Result<T, String> {
    serde_json::from_value(word.into()).map_err(|error| error.to_string())
}

/// The name of the file that the settings of the workspace at `root` come from.
pub fn file_in_force(root: &Utf8Path) -> &'static str {
    [FILE, cargo_mutants::FILE].into_iter().find(|name| root.join(name).exists()).unwrap_or(FILE)
}

impl Config {
    /// The settings of the workspace at `root`, and a notice about them if there is one.
    pub fn read(root: &Utf8Path) -> anyhow::Result<(Config, Option<String>)> {
        let text_of = |name: &str| match fs::read_to_string(root.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(|text| Some(text.trim_start_matches('\u{feff}').to_owned())),
        };
        let unusable = |name: &str| format!("could not use {}", root.join(name));
        if let Some(text) = text_of(FILE).with_context(|| unusable(FILE))? {
            return Config::parse(&text).with_context(|| unusable(FILE));
        }
        match text_of(cargo_mutants::FILE).with_context(|| unusable(cargo_mutants::FILE))? {
            Some(text) => {
                cargo_mutants::translate(&text).with_context(|| unusable(cargo_mutants::FILE))
            }
            None => Ok((Config::default(), None)),
        }
    }

    fn parse(text: &str) -> anyhow::Result<(Config, Option<String>)> {
        let mut table: toml::Table = toml::from_str(text)?;
        let Some(retired) = RETIRED_SETTINGS.into_iter().find(|key| table.contains_key(*key))
        else {
            // Read from the text, so that an error shows its line.
            return Ok((toml::from_str(text)?, None));
        };
        table.retain(|key, _| !RETIRED_SETTINGS.contains(&key));
        let notice = format!("`{retired}` in {FILE} is no longer needed, and can be removed");
        Ok((table.try_into()?, Some(notice)))
    }

    /// These settings, with those that `options` has in their place. Exclusions and services add up.
    pub fn overridden_by(&self, options: &Config) -> anyhow::Result<Config> {
        let mut entries = self.entries();
        if options.workspace || !options.package.is_empty() {
            entries.retain(|key, _| key != "package" && key != "workspace");
        }
        if options.targets() != Targets::default() {
            entries.retain(|key, _| !TARGET_KEYS.contains(&&**key));
        }
        if self.release && self.profile.as_ref().is_some_and(|name| name != "release") {
            bail!("`release` and `profile` name different profiles; keep one of the two");
        }
        entries.extend(options.entries());
        let config = Config {
            exclude: [&self.exclude[..], &options.exclude].concat(),
            exclude_re: [&self.exclude_re[..], &options.exclude_re].concat(),
            allow_service: [&self.allow_service[..], &options.allow_service].concat(),
            // One spelling, so that runs with either compare.
            profile: options.profile().or(self.profile()).map(str::to_owned),
            release: false,
            ..Config::from_entries(entries)?
        };
        cargo_flags::refuse_among(
            &config.test_args,
            config.test_tool,
            options.test_args.is_empty(),
        )?;
        let floors =
            [self.min_score, self.min_file_score, options.min_score, options.min_file_score];
        if let Some(floor) =
            floors.into_iter().flatten().find(|floor| !(0.0..=100.0).contains(floor))
        {
            bail!("a floor of {floor} is no percentage; give one from 0 to 100");
        }
        for pattern in &config.cargo_mutants_exclude_re {
            regex::Regex::new(pattern).with_context(|| format!("`{pattern}` is no pattern"))?;
        }
        if config.doc && (config.targets().arguments().len() > 1 || !config.runs_doctests()) {
            bail!(
                "`--doc` goes with no other choice of tests, nor with `--no-doctests` or nextest"
            );
        }
        Ok(config)
    }

    pub fn targets(&self) -> Targets {
        let Config { lib, bins, tests, examples, all_targets: all, doc, .. } = *self;
        let (programs, named) = (self.bin.clone(), self.test.clone());
        Targets { lib, bins, programs, tests, named, examples, all, doc }
    }

    pub fn profile(&self) -> Option<&str> {
        if self.release { Some("release") } else { self.profile.as_deref() }
    }

    /// Without the `--` with which cargo-mutants parts cargo's arguments from those of the tests.
    pub fn arguments_for_tests(&self) -> Vec<String> {
        let mut arguments = self.test_args.clone();
        if let Some(at) = arguments.iter().position(|it| it == "--") {
            arguments.remove(at);
        }
        arguments
    }

    pub fn runs_doctests(&self) -> bool {
        let are_chosen = self.doc || self.targets() == Targets::default();
        are_chosen && !self.no_doctests && self.test_tool != Some(TestTool::Nextest)
    }

    /// The settings that are set, by key.
    pub fn entries(&self) -> BTreeMap<String, Value> {
        let Ok(Value::Object(all)) = serde_json::to_value(self) else { return BTreeMap::new() };
        let unset = serde_json::to_value(Config::default()).unwrap_or_default();
        all.into_iter().filter(|(key, value)| *value != unset[key]).collect()
    }

    /// Those that decide which mutants exist, or how they are judged.
    pub fn evidence(&self) -> BTreeMap<String, Value> {
        let others =
            ["allow-service", "backend", "jobs", "max-time", "optimise", "sandbox", "unjudged"];
        self.entries().into_iter().filter(|(key, _)| !others.contains(&key.as_str())).collect()
    }

    pub fn from_entries(entries: BTreeMap<String, Value>) -> serde_json::Result<Config> {
        serde_json::from_value(Value::Object(entries.into_iter().collect()))
    }

    /// The rules of a gate that has these floors.
    pub fn rules(&self) -> Rules {
        Rules { min_score: self.min_score, min_file_score: self.min_file_score, ..Rules::default() }
    }

    /// One feature to an entry, however they were separated.
    pub fn feature_names(&self) -> Vec<String> {
        let names = self.features.iter().flat_map(|list| list.split([',', ' ']));
        names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    pub fn families(&self) -> Vec<Operator> {
        let is_wanted =
            |family: &Operator| self.operators.is_empty() || self.operators.contains(family);
        Operator::ALL.into_iter().filter(is_wanted).collect()
    }

    /// The keys of the default filters that are turned off.
    pub fn filters_off(&self) -> Vec<&'static str> {
        let filters = [
            ("skip-logging", self.skip_logging),
            ("skip-debug-assert", self.skip_debug_assert),
            ("skip-capacity-hints", self.skip_capacity_hints),
            ("skip-debug-impls", self.skip_debug_impls),
            ("skip-generated", self.skip_generated),
        ];
        filters.into_iter().filter(|(_, is_on)| *is_on == Some(false)).map(|(key, _)| key).collect()
    }
}

#[test]
fn release_is_a_profile_and_an_option_takes_the_place_of_either_key() {
    let joined = |stored: &str, given: &str| {
        let [stored, given] = [stored, given].map(|it| toml::from_str::<Config>(it).unwrap());
        stored.overridden_by(&given).map(|it| serde_json::json!(it.entries()).to_string())
    };
    assert_eq!(joined("profile = 'a'", "release = true").unwrap(), r#"{"profile":"release"}"#);
    assert_eq!(joined("release = true", "profile = 'a'").unwrap(), r#"{"profile":"a"}"#);
    assert_eq!(joined("all-targets = true", "bin = ['a']").unwrap(), r#"{"bin":["a"]}"#);
    assert!(joined("release = true\nprofile = 'a'", "").is_err());
}
