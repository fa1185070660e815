//! For the commands that build and test as the last run did.

use std::num::NonZeroU16;

use anyhow::Context;
use report::{PARTIAL, Report};
use runner::{BackendChoice, SandboxMode, Service};

use crate::config::{Config, keyword};

/// The settings that a report does not keep, since they change no verdict.
#[derive(clap::Args)]
pub struct Running {
    /// How many processors to keep busy [default: all]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroU16>,

    /// auto, require or off [default: auto]
    #[arg(long, value_name = "MODE", value_parser = keyword::<SandboxMode>)]
    sandbox: Option<SandboxMode>,

    /// auto or portable [default: auto]
    #[arg(long, value_name = "NAME", env = "CARGO_MUTATE_BACKEND", value_parser = keyword::<BackendChoice>)]
    backend: Option<BackendChoice>,

    /// Let tests connect to this HOST:PORT or socket path
    #[arg(long, value_name = "ADDRESS")]
    allow_service: Vec<Service>,
}

impl Running {
    pub fn added_to(&self, config: Config) -> Config {
        let Running { jobs, sandbox, backend, ref allow_service } = *self;
        Config { jobs, sandbox, backend, allow_service: allow_service.clone(), ..config }
    }
}

/// How the report's run built and tested. Its mutants are known, so its filters are not needed.
pub fn config_of(report: &Report) -> anyhow::Result<Config> {
    let mut options = report.run.options.clone();
    options.retain(|key, _| ![PARTIAL, "file", "exclude", "re", "exclude-re"].contains(&&**key));
    Config::from_entries(options).context("the report has options that this release lacks")
}
