//! `cargo mutate init`: writes a config file, CI jobs or a hook, and overwrites nothing.

mod agents;
mod install;
mod pipeline;
mod yaml;

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};

use anyhow::{Context, bail};
use camino::{Utf8Path, Utf8PathBuf};
use runner::Project;
use serde_json::json;

use self::{
    install::Install,
    pipeline::Pipeline,
    yaml::{github_string, gitlab_string, yaml_string},
};
use crate::{
    config::{self, Config},
    feature_sets::suggest,
    output, workspace,
};

const LOCAL_ACTION: &str = ".github/actions/cargo-mutate";
const GITLAB_JOBS: &str = ".gitlab/mutate.yml";
const FIRST_NIGHT: &str =
    "nights fail until today's survivors are accepted: commit what `cargo mutate baseline` writes";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What to write [default: .cargo/mutate.toml]
    #[command(subcommand)]
    target: Option<Target>,

    /// Print the files, and write nothing
    #[arg(long, global = true)]
    print: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Target {
    /// GitHub workflows: a pull-request check and a nightly run
    Github {
        #[command(flatten)]
        ci: Ci,

        /// Use the action at this address, as `uses:` takes it, and write no copy of it
        #[arg(long, value_name = "ADDRESS")]
        action: Option<String>,
    },
    /// GitLab jobs: a merge-request check and a nightly run
    Gitlab {
        #[command(flatten)]
        ci: Ci,

        /// The pipelines that the check joins [default: those that .gitlab-ci.yml has]
        #[arg(long, value_name = "KIND")]
        pipeline: Option<Pipeline>,
    },
    /// A stop hook for Claude Code, which sends the agent back to its new survivors
    #[command(visible_alias = "hook")]
    Claude,
    /// A short section in AGENTS.md, which teaches a coding agent to kill its survivors
    Agents,
}

#[derive(Debug, clap::Args)]
struct Ci {
    #[command(flatten)]
    install: Install,

    /// How many jobs share the nightly run
    #[arg(long, value_name = "N", default_value_t = 4)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=200))]
    shards: u8,
}

/// Files to write, and what is left for the user to do.
#[derive(Default)]
struct Plan {
    files: Vec<(Utf8PathBuf, String)>,
    next: Vec<String>,
}

/// The workspace within its repository, whose root is where services look for their files.
struct Place<'a> {
    repository: &'a Utf8Path,
    /// With `/`, and `.` for the root.
    directory: String,
}

pub fn run(args: Args, project: &Project) -> anyhow::Result<()> {
    let place = Place::of(&project.root);
    let plan = match &args.target {
        None => config(project)?,
        Some(Target::Github { ci, action }) => github(&place, ci, action.as_deref()),
        Some(Target::Gitlab { ci, pipeline }) => gitlab(&place, ci, *pipeline),
        Some(Target::Claude) => claude(&place)?,
        Some(Target::Agents) => {
            return output::print_verbatim(&agents::add(&project.root, args.print)?);
        }
    };
    let said = if args.print { plan.listing() } else { plan.write()? };
    output::print_verbatim(&said)
}

fn config(project: &Project) -> anyhow::Result<Plan> {
    let (mut plan, catalog) = (Plan::default(), workspace::discover(project, &Config::default())?);
    let features: HashMap<_, _> =
        project.members().into_iter().map(|it| (it.clone(), project.features_of(&it))).collect();
    let mutated =
        catalog.files.iter().filter(|file| !file.mutants.is_empty() || file.path == file.root);
    let mut sets =
        suggest::sets(mutated.filter_map(|it| Some((&*it.text, features.get(&it.package)?))));
    if sets.is_empty() {
        sets = vec!["--no-default-features", "--all-features"];
    } else {
        plan.next.push(format!("features hide some code from a plain run; `feature-sets = {sets:?}` in the file brings it in"));
    }
    let text = fill(include_str!("init/mutate.toml"), &[("SETS", format!("{sets:?}"))]);
    plan.add(project.root.join(config::FILE), &text);
    if project.root.join(".cargo/mutants.toml").exists() {
        plan.next
            .push("copy what you need from .cargo/mutants.toml, which is no longer read".into());
    }
    Ok(plan)
}

fn github(place: &Place, ci: &Ci, action: Option<&str>) -> Plan {
    let mut plan = Plan::default();
    plan.next.extend(ci.install.advice());
    let shards: Vec<u8> = (0..ci.shards).collect();
    let values = [
        ("ACTION", yaml_string(action.unwrap_or(&format!("./{LOCAL_ACTION}")))),
        ("INSTALL", ci.install.action_inputs()),
        ("DIRECTORY", github_string(&place.directory)),
        ("SHARD_LIST", format!("{shards:?}")),
    ];
    for (name, template) in [
        ("mutate.yml", include_str!("init/github-check.yml")),
        ("mutate-label.yml", include_str!("init/github-label.yml")),
        ("mutate-restart.yml", include_str!("init/github-restart.yml")),
        ("mutate-nightly.yml", include_str!("init/github-nightly.yml")),
    ] {
        plan.add(place.repository.join(".github/workflows").join(name), &fill(template, &values));
    }
    if action.is_none() {
        let path = place.repository.join(LOCAL_ACTION).join("action.yml");
        plan.add(path, include_str!("../../action.yml"));
    }
    plan.next.push(
        "make `mutate` a required check, and create the label `mutate-allow-loosening`".into(),
    );
    plan.next.push(format!("{FIRST_NIGHT}, or run the nightly workflow once with `start-afresh`"));
    plan
}

fn gitlab(place: &Place, ci: &Ci, pipeline: Option<Pipeline>) -> Plan {
    let (mut plan, root_file) = (Plan::default(), place.repository.join(".gitlab-ci.yml"));
    let existing = fs::read(&root_file).ok();
    let found = existing.as_deref().map(|text| Pipeline::used_by(&String::from_utf8_lossy(text)));
    let pipeline = pipeline.or(found).unwrap_or(Pipeline::MergeRequest);
    plan.next.extend(ci.install.advice());
    let values = [
        ("INSTALL", ci.install.gitlab_variables()),
        ("DIRECTORY", gitlab_string(&place.directory)),
        ("CHECK_RULE", pipeline.rule().to_owned()),
        ("SHARDS", ci.shards.to_string()),
    ];
    plan.add(place.repository.join(GITLAB_JOBS), &fill(include_str!("init/gitlab.yml"), &values));

    if existing.is_some() {
        plan.next.push(format!("list `local: {GITLAB_JOBS}` under `include:` in .gitlab-ci.yml"));
        plan.next.push(pipeline.advice().to_owned());
    } else {
        plan.add(
            root_file,
            &format!("include:\n  - local: {GITLAB_JOBS}\n{}", pipeline.workflow()),
        );
    }
    plan.next
        .push("add a nightly pipeline schedule, and the label `mutate-allow-loosening`".into());
    plan.next
        .push(format!("{FIRST_NIGHT}, or run the job `mutate-start-afresh` after the first night"));
    plan
}

fn claude(place: &Place) -> anyhow::Result<Plan> {
    let below = match place.directory.as_str() {
        "." => String::new(),
        directory => format!("/{}", shell_words::quote(directory)),
    };
    // Some shells end a failed `cd` with 2, which would hold the agent back for ever. The check
    // gives up before the agent gives up on the hook, so that it has its say.
    let command = format!(
        r#"cd "${{CLAUDE_PROJECT_DIR:-.}}"{below} || exit 1; cargo mutate hook -- --max-time 9m"#
    );
    let hook = json!({ "type": "command", "command": command, "timeout": 600 });
    let settings = json!({ "hooks": { "Stop": [{ "hooks": [hook] }] } });
    let mut plan = Plan::default();
    plan.add(place.repository.join(".claude/settings.json"), &format!("{settings:#}\n"));
    Ok(plan)
}

impl<'a> Place<'a> {
    fn of(workspace_root: &'a Utf8Path) -> Place<'a> {
        let repository = workspace_root.ancestors().find(|path| path.join(".git").exists());
        let repository = repository.unwrap_or(workspace_root);
        let below: Vec<&str> = workspace_root.iter().skip(repository.iter().count()).collect();
        Place { repository, directory: if below.is_empty() { ".".into() } else { below.join("/") } }
    }
}

impl Plan {
    fn add(&mut self, path: Utf8PathBuf, text: &str) {
        self.files.push((path, text.to_owned()));
    }

    fn listing(&self) -> String {
        match self.files.as_slice() {
            [(_, only)] => only.clone(),
            files => files.iter().map(|(path, text)| format!("# ==> {path}\n{text}\n")).collect(),
        }
    }

    /// Writes all of the files or, if one is in the way, none. Returns what to tell the user.
    fn write(&self) -> anyhow::Result<String> {
        let is_written = |path, text: &str| fs::read(path).is_ok_and(|old| old == text.as_bytes());
        let missing: Vec<_> = self.files.iter().filter(|(p, text)| !is_written(p, text)).collect();
        if let Some((path, _)) = missing.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            bail!("{path} exists, so nothing was written; `--print` shows what to add to it");
        }
        if missing.is_empty() {
            return Ok("Nothing to write: the files are there already.\n".to_owned());
        }
        let mut said = String::new();
        for (path, text) in missing {
            create(path, text).with_context(|| format!("could not write {path}"))?;
            said += &format!("Wrote {path}\n");
        }
        said.extend(self.next.iter().map(|step| format!("Next: {step}\n")));
        Ok(said)
    }
}

fn create(path: &Utf8Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path)?.write_all(text.as_bytes())
}

/// Replaces each `@NAME@` in one pass, so that a value is never itself searched.
fn fill(template: &str, values: &[(&str, String)]) -> String {
    let placeholder = regex::Regex::new("@([A-Z_]+)@").expect("the pattern is valid");
    let value_of = |found: &regex::Captures| {
        let known = values.iter().find(|(name, _)| *name == &found[1]);
        known.map_or(&found[0], |(_, value)| value).to_owned()
    };
    placeholder.replace_all(template, value_of).into_owned()
}
