//! `cargo mutate audit`: turns the question round, and asks what each test is worth.

mod builds;
mod changed_tests;
mod hollow;
mod test_code;
mod test_set;

use anyhow::bail;
use model::{TestName, Verdict};
use mutator::MutantKey;
use report::Audit;
use runner::Verdicts;

use self::{
    builds::{Builds, SoleKiller},
    test_code::TestCode,
};
use crate::{
    exit::Exit,
    invocation::Invocation,
    options::{Printing, Scope},
    output::{self, count},
    selection::{Reach, Selection, name_of},
    stages,
    workspace::Workspace,
};

#[derive(clap::Args)]
#[group(skip)]
// Here `--test` names one test, and not a target. The setting `test` still chooses targets.
#[command(mut_arg("test", |test| {
    let test = test.help("Instead, list the mutants that only this test kills");
    test.action(clap::ArgAction::Set).conflicts_with_all(["since", "gate"]).help_heading("Audit")
}))]
pub struct Args {
    /// Only the tests that are new or changed since the merge base with this branch or commit
    #[arg(long, value_name = "REF", help_heading = "Audit")]
    since: Option<String>,

    /// Exit with 2 if a test is hollow
    #[arg(long, help_heading = "Audit")]
    gate: bool,

    /// Instead, list every test that kills this mutant
    #[arg(long, value_name = "ID", conflicts_with_all = ["since", "gate", "test"], help_heading = "Audit")]
    mutant: Option<String>,

    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let mut scope = args.scope.clone();
    scope.id.extend(args.mutant.clone());
    let test = scope.config.test.pop();
    if scope.shard.is_some() {
        bail!(
            "an audit cannot be sharded: a test is hollow only if it catches nothing in any shard"
        );
    }
    let workspace = &Workspace::open(&scope.common, &scope.config)?;
    let invocation = &Invocation::new(workspace, &scope, &args.printing)?;
    let catalog = invocation.discover()?;
    let reach = if args.since.is_some() || args.mutant.is_some() {
        Reach::WholeWorkspace
    } else {
        Reach::AsCargoTest
    };
    let mut selection = Selection::new(workspace, &catalog, &scope, reach)?;
    let is_narrowed = selection.is_partial;
    let changed = args
        .since
        .as_ref()
        .map(|it| changed_tests::narrow_to(invocation, it, &catalog, &mut selection));
    let changed = changed.transpose()?;
    let version = stages::working_tree(invocation, &catalog, &selection)?;
    let builds = Builds { invocation, version, mutants: &selection.mutants };
    let report_of = |verdicts| {
        let mut report = stages::report(invocation, &catalog, &selection, verdicts);
        // An audit compares with nothing, and calls no survivor new.
        report.gate.passed = true;
        report
    };
    let name = |key| {
        let (prefix, id) = (workspace.path_prefix(), &catalog.get(key).1.id);
        format!("{prefix}{} [{id}]", name_of(&catalog, key))
    };
    let answer = match (&args.mutant, &test) {
        (Some(_), _) => Some(killers(&builds, &name)?),
        (_, Some(test)) => Some(only_killed_by(&builds, test, &name)?),
        _ => None,
    };
    if let Some((verdicts, text)) = answer {
        let report = stages::completed(invocation, report_of(verdicts));
        // An answer to one question does not take the place of the last run's report.
        args.printing.out.as_ref().map(|out| output::save(&report, out)).transpose()?;
        output::print(&text)?;
        return Ok(stages::exit(invocation, &report, selection.extent));
    }

    let (verdicts, tests) = builds.hollow_tests(changed.as_deref())?;
    let mut report = report_of(verdicts);
    let code = TestCode::of(&catalog);
    let hollow_tests: Vec<_> = tests.iter().map(|test| hollow::label(&code, test)).collect();
    if is_narrowed && !hollow_tests.is_empty() {
        report.notes.push("Only some mutants were tried, and these tests may catch others.".into());
    }
    let fails = args.gate && !hollow_tests.is_empty();
    report.gate.passed = !fails;
    report.audit = Some(Audit { hollow_tests, pseudo_tested: hollow::pseudo_tested(&report) });
    let exit = stages::finish(invocation, report, &args.printing, selection.extent)?;
    Ok(if fails && exit != Exit::Interrupted { Exit::GateFailed } else { exit })
}

/// With what to print for `--mutant`.
fn killers(
    builds: &Builds,
    name: &dyn Fn(MutantKey) -> String,
) -> anyhow::Result<(Verdicts, String)> {
    let (verdicts, kills) = builds.killers()?;
    let describe = |(key, verdict): (&MutantKey, &Verdict)| {
        let tests = kills.iter().filter(|(killed, _)| killed == key).map(|(_, test)| test);
        killers_of(&name(*key), verdict, &Vec::from_iter(tests))
    };
    let text = verdicts.mutants.iter().zip(&verdicts.all).map(describe).collect();
    Ok((verdicts, text))
}

/// With what to print for `--test`.
fn only_killed_by(
    builds: &Builds,
    test: &str,
    name: &dyn Fn(MutantKey) -> String,
) -> anyhow::Result<(Verdicts, String)> {
    let (verdicts, found) = builds.only_killed_by(test)?;
    let Some(SoleKiller { test, mutants }) = found else {
        return Ok((verdicts, "No mutant was tried against that test.\n".to_owned()));
    };
    let lines: String = mutants.iter().map(|key| format!("  {}\n", name(*key))).collect();
    Ok((verdicts, format!("Only `{test}` kills {}.\n{lines}", count(mutants.len(), "mutant"))))
}

fn killers_of(name: &str, verdict: &Verdict, tests: &[&TestName]) -> String {
    let answer = match (&verdict.killed_by, tests) {
        (Some(first), []) => format!("  killed by `{first}`; no other test was tried on its own\n"),
        (None, []) => format!("  {}: no test kills it\n", verdict.status.name()),
        _ => {
            let lines: String = tests.iter().map(|test| format!("    {test}\n")).collect();
            format!(
                "  killed by {} of the {} that reach it:\n{lines}",
                tests.len(),
                count(verdict.reached_by.unwrap_or(0), "test")
            )
        }
    };
    format!("{name}\n{answer}")
}
