//! `cargo mutate verify`: asks plain `cargo test` about the last run's mutants, and compares.

use std::{collections::HashMap, num::NonZeroUsize};

use anyhow::bail;
use model::{Engine, Status, Verdict};
use mutator::MutantKey;
use report::{Mutant, Report};

use super::{
    report::Saved,
    rerun::{Running, config_of},
};
use crate::{
    config::Config,
    exit::Exit,
    invocation::Invocation,
    options::{Printing, Scope},
    output::{self, count},
    selection::{Extent, Reach, Selection},
    stages,
    workspace::{self, Workspace},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only this many, the same ones each time
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,

    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    saved: Saved,
}

/// The last run's verdicts, by id.
type Claims<'r> = HashMap<&'r str, &'r Mutant>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Agreement {
    Agrees,
    Disagrees,
    Unknown,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (report, view) = args.saved.open(None)?;
    let config =
        args.running.added_to(Config { engine: Some(Engine::Rebuild), ..config_of(&report)? });
    let scope =
        Scope { config, fresh: true, common: args.saved.common.clone(), ..Scope::default() };
    let printing = Printing { out: args.saved.out.clone(), ..Printing::default() };
    let workspace = &Workspace::open(&scope.common, &scope.config)?;
    let mut invocation = Invocation::new(workspace, &scope, &printing)?;
    invocation.settings.tries_every_edit = true;
    let catalog = invocation.discover()?;
    let claims = sample(&report, args.sample);
    if !claims.is_empty() && workspace::digest_of_sources(&catalog) != report.run.sources {
        bail!("the sources have changed since the last run; run `cargo mutate` again first");
    }

    let defaults = workspace.project.default_members();
    let is_default = claims.values().all(|mutant| defaults.contains(&mutant.package));
    let reach = if is_default { Reach::AsCargoTest } else { Reach::WholeWorkspace };
    let is_claimed = |key: &MutantKey| claims.contains_key(&*catalog.get(*key).1.id);
    let selection = Selection {
        mutants: catalog.keys().filter(is_claimed).collect(),
        unparsed: Vec::new(),
        ..Selection::new(workspace, &catalog, &scope, reach)?
    };
    let rebuilt = stages::judge(&invocation, &catalog, &selection)?;
    let rebuilt = stages::completed(&invocation, rebuilt);

    let (mut text, mut all) = (String::new(), Vec::new());
    for truth in &rebuilt.mutants {
        let claim = &claims[&*truth.id].verdict;
        let agreement = agreement(claim.status, truth.verdict.status);
        if agreement == Agreement::Disagrees {
            text += &(view.path_prefix.clone() + &disagreement(claim, truth));
        }
        all.push(agreement);
    }
    output::print(&(text + &tally(&all)))?;
    Ok(match stages::exit(&invocation, &rebuilt, Extent::SomeMutants) {
        Exit::Passed | Exit::NoFullAnswer if all.contains(&Agreement::Disagrees) => {
            Exit::GateFailed
        }
        exit => exit,
    })
}

fn sample(report: &Report, size: Option<NonZeroUsize>) -> Claims<'_> {
    let has_verdict = |mutant: &&Mutant| {
        let status = mutant.verdict.status;
        status.is_detected() || status.is_survivor() || status == Status::Unviable
    };
    let mut sample: Vec<&Mutant> = report.mutants.iter().filter(has_verdict).collect();
    // An id is a hash, so the first by id are as good as random.
    sample.sort_by_key(|mutant| &mutant.id);
    sample.truncate(size.map_or(usize::MAX, usize::from));
    sample.into_iter().map(|mutant| (&*mutant.id, mutant)).collect()
}

fn agreement(claim: Status, truth: Status) -> Agreement {
    let side = |status: Status| (status.is_detected(), status.is_survivor());
    match truth {
        Status::Pending | Status::Flaky => Agreement::Unknown,
        _ if side(claim) == side(truth) => Agreement::Agrees,
        _ => Agreement::Disagrees,
    }
}

fn disagreement(claim: &Verdict, truth: &Mutant) -> String {
    let Mutant { file, line, column, description, id, verdict, .. } = truth;
    let why = verdict
        .killed_by
        .as_ref()
        .map(ToString::to_string)
        .or(verdict.reason.clone())
        .unwrap_or_default();
    let (said, says) = (claim.status.name(), verdict.status.name());
    format!(
        "{file}:{line}:{column}: {description} [{id}]\n  \
         the run said {said}, and a rebuild says {says} ({why})\n"
    )
}

fn tally(all: &[Agreement]) -> String {
    let [agreed, disagreed, unknown] =
        [Agreement::Agrees, Agreement::Disagrees, Agreement::Unknown]
            .map(|kind| all.iter().filter(|other| **other == kind).count());
    let mut text =
        format!("Rebuilt {}: {agreed} agree, {disagreed} disagree", count(all.len(), "mutant"));
    if unknown > 0 {
        text += &format!(", {unknown} got no verdict");
    }
    text + ".\n"
}

#[test]
fn only_the_side_of_a_verdict_has_to_agree() {
    use {Agreement::*, Status::*};
    for (claim, truth, expected) in [
        (Unreached, Survived, Agrees),
        (Timeout, Killed, Agrees),
        (Timeout, Survived, Disagrees),
        (Survived, Unviable, Disagrees),
        (Killed, Flaky, Unknown),
    ] {
        assert_eq!(agreement(claim, truth), expected);
    }
}
