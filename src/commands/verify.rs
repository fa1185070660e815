//! `cargo mutate verify`: asks plain `cargo test` about the last run's mutants, and compares.

use std::{collections::HashMap, num::NonZeroU16};

use anyhow::{Context, bail};
use report::{Engine, Mutant, Status};
use runner::Study;

use super::report::Saved;
use crate::{
    cli::{Printing, Scope},
    config::Config,
    exit::Exit,
    output::{self, count},
    selection::{Extent, Reach, Selection},
    trial::{PARTIAL, Trial},
    workspace,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only this many, the same ones each time
    #[arg(long, value_name = "N")]
    sample: Option<std::num::NonZeroUsize>,

    /// How many mutants to test at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroU16>,

    #[command(flatten)]
    saved: Saved,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (mut report, view) = args.saved.open(None)?;
    report.run.options.remove(PARTIAL);
    let config = Config::from_entries(report.run.options.clone())
        .context("the report has options that this release lacks")?;
    let config =
        Config { engine: Some(Engine::Rebuild), jobs: args.jobs, exclude: Vec::new(), ..config };
    let scope =
        Scope { config, fresh: true, common: args.saved.common.clone(), ..Scope::default() };
    let printing = Printing { out: args.saved.out.clone(), ..Printing::default() };
    let trial = Trial::new(&scope, &printing)?;
    let catalog = trial.discover()?;

    let has_verdict = |m: &&Mutant| {
        m.verdict.status.is_detected()
            || m.verdict.status.is_survivor()
            || m.verdict.status == Status::Unviable
    };
    let mut sample: Vec<&Mutant> = report.mutants.iter().filter(has_verdict).collect();
    if !sample.is_empty() && workspace::digest_of_sources(&catalog) != report.run.sources {
        bail!("the sources have changed since the last run; run `cargo mutate` again first");
    }
    // An id is a hash, so the first by id are as good as random.
    sample.sort_by_key(|mutant| &mutant.id);
    sample.truncate(args.sample.map_or(usize::MAX, usize::from));
    let claims: HashMap<&str, &Mutant> =
        sample.into_iter().map(|mutant| (&*mutant.id, mutant)).collect();
    let defaults = trial.workspace.project.default_members();
    let reach = if claims.values().all(|m| defaults.contains(&m.package)) {
        Reach::AsCargoTest
    } else {
        Reach::WholeWorkspace
    };
    let mut selection = Selection::new(&trial.workspace, &catalog, &scope, reach)?;
    selection.retain(|key| claims.contains_key(&*catalog.get(*key).1.id));
    selection.unparsed.clear();
    let (mut rebuilt, _) = trial.judge(&catalog, &selection, Study::Verdicts)?;
    trial.seal(&mut rebuilt);

    let (mut text, mut agreed, mut slow, mut disagreed, mut unknown) = (String::new(), 0, 0, 0, 0);
    for truth in &rebuilt.mutants {
        let (claim, status) = (&claims[&*truth.id].verdict, truth.verdict.status);
        let is_by_budget = claim.status == Status::Timeout
            && claim.reason.as_ref().is_some_and(|why| why.contains("step budget"));
        if matches!(status, Status::Pending | Status::Flaky) {
            unknown += 1;
        } else if (claim.status.is_detected(), claim.status.is_survivor())
            == (status.is_detected(), status.is_survivor())
        {
            agreed += 1;
        } else if is_by_budget && status.is_survivor() {
            slow += 1;
        } else {
            disagreed += 1;
            let why = truth
                .verdict
                .killed_by
                .as_ref()
                .or(truth.verdict.reason.as_ref())
                .map_or("", String::as_str);
            text += &format!(
                "{}{}:{}:{}: {} [{}]\n",
                view.path_prefix, truth.file, truth.line, truth.column, truth.description, truth.id
            );
            text += &format!(
                "  the run said {}, and a rebuild says {} ({why})\n",
                claim.status.name(),
                status.name()
            );
        }
    }
    text += &format!(
        "Rebuilt {}: {agreed} agree, {disagreed} disagree",
        count(rebuilt.mutants.len(), "mutant")
    );
    text.extend((slow > 0).then(|| format!(", {slow} passed the step budget but end in time")));
    text.extend((unknown > 0).then(|| format!(", {unknown} got no verdict")));
    output::print(&(text + ".\n"))?;
    Ok(match trial.exit(&rebuilt, Extent::SomeMutants) {
        Exit::Passed | Exit::NoFullAnswer if disagreed > 0 => Exit::GateFailed,
        exit => exit,
    })
}
