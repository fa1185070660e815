//! `cargo mutate suggest`: finds tests that kill the last run's survivors.

mod apply;
mod search;
mod state;
mod summary;

use std::collections::HashSet;

use anyhow::bail;
use model::Engine;
use report::{Mutant, Report};
use runner::TestTool;

use self::{state::State, summary::Summary};
use super::{
    report::Saved,
    rerun::{Running, config_of},
};
use crate::{
    config::{Config, Time},
    exit::Exit,
    invocation::Invocation,
    name::Name,
    options::{Printing, Scope},
    output,
    selection::{Reach, Selection},
    workspace::Workspace,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only these survivors: an id, the start of an id, or FILE:LINE
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only the survivors in files that match
    #[arg(short, long, value_name = "GLOB")]
    file: Vec<String>,
    /// Only the survivors whose line in `list` matches
    #[arg(short = 'F', long, value_name = "REGEX")]
    re: Vec<String>,
    /// Search for up to this long, and stop with the tests that are confirmed by then
    #[arg(long, value_name = "TIME")]
    max_time: Option<Time>,
    /// Search again for what an earlier search has tried
    #[arg(long)]
    fresh: bool,
    /// Print only a patch that adds the tests, for `git apply` in the workspace root
    #[arg(long, conflicts_with_all = ["apply", "format"])]
    patch: bool,
    /// Add the tests to the sources
    #[arg(long)]
    apply: bool,
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    /// Do not shorten long lists
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    saved: Saved,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (last, view) = args.saved.open(None)?;
    let names = Vec::from_iter(args.ids.iter().map(|it| Name::parse(it, &view.path_prefix)));
    let has_all =
        |report: &Report| names.iter().all(|name| report.mutants.iter().any(|it| fits(name, it)));
    let is_last = has_all(&last) && !args.saved.last_complete;
    let mut report =
        if has_all(&last) { last } else { args.saved.displaced().find(has_all).unwrap_or(last) };
    if let Some(at) = names.iter().position(|name| !report.mutants.iter().any(|it| fits(name, it)))
    {
        bail!(
            "the last run has no mutant `{0}`; `cargo mutate --id {0}` judges it if it exists",
            args.ids[at]
        );
    }
    // Probes are tests of the standard harness, in the build with every mutant in it.
    let (engine, test_tool) = (Some(Engine::Switch), Some(TestTool::Cargo));
    let (file, re, max_time) = (args.file.clone(), args.re.clone(), args.max_time);
    let config = args.running.added_to(Config {
        file,
        re,
        max_time,
        engine,
        test_tool,
        ..config_of(&report)?
    });
    let scope = Scope { config, common: args.saved.common.clone(), ..Scope::default() };
    let workspace = &Workspace::open(&scope.common, &scope.config)?;
    let invocation = &Invocation::new(
        workspace,
        &scope,
        &Printing { out: args.saved.out.clone(), ..Printing::default() },
    )?;
    invocation.session()?;
    let catalog = &invocation.discover()?;
    let mut state = State::open(workspace, catalog, &report, args.fresh)?;
    let defaults = workspace.project.default_members();
    let is_default = report.mutants.iter().all(|mutant| defaults.contains(&mutant.package));
    let selection = Selection::new(
        workspace,
        catalog,
        &scope,
        if is_default { Reach::AsCargoTest } else { Reach::WholeWorkspace },
    )?;
    let selected =
        HashSet::<&String>::from_iter(selection.mutants.iter().map(|key| &catalog.get(*key).1.id));
    let is_asked = |it: &&Mutant| {
        selected.contains(&it.id) && (names.is_empty() || names.iter().any(|name| fits(name, it)))
    };
    let mut asked = Vec::from_iter(
        report
            .mutants
            .iter()
            .filter(is_asked)
            .filter(|it| it.verdict.status.is_survivor() || it.verdict.is_equivalent()),
    );
    asked.sort_by_key(|it| it.finding.unwrap_or(usize::MAX));
    let asked = Vec::from_iter(
        asked.into_iter().map(|it| it.id.clone()).filter(|id| !state.applied.contains(id)),
    );
    let searches_again = !names.is_empty() && !args.patch && !args.apply || args.max_time.is_some();
    let version = invocation.working_tree(catalog, &selection.packages);
    search::resolve(invocation, version, &mut report, &asked, &mut state.answer, searches_again)?;
    state.save(workspace)?;
    if is_last && state.is_of_the_run() {
        report.suggestions.clone_from(&state.answer.suggestions);
        report.rescore();
        report.note_findings();
        output::replace(&report, args.saved.out.as_deref(), &workspace.project)?;
    }
    let stop = invocation.stop();
    let mut summary = Summary::of(&report, &asked, &state.answer, stop.as_ref().map(|it| &*it.0));
    if args.apply {
        apply::write(catalog, &summary.suggestions)?;
        state.after_adding(workspace, &summary.suggestions)?;
        summary.is_applied = true;
    }
    match args.format {
        _ if args.patch => {
            output::print_verbatim(&apply::patch(catalog, &summary.suggestions))?;
            output::complain("note", &summary.tally());
        }
        Format::Text => output::print(
            &summary.text(&report, &report::View { all: args.all || !names.is_empty(), ..view }),
        )?,
        Format::Json => {
            output::print_verbatim(&format!("{:#}\n", serde_json::to_value(&summary)?))?
        }
    }
    Ok(if matches!(stop, Some((_, Exit::Interrupted))) { Exit::Interrupted } else { Exit::Passed })
}

fn fits(name: &Name, mutant: &Mutant) -> bool {
    name.fits(&mutant.id, &mutant.file, (mutant.line, mutant.column))
}
