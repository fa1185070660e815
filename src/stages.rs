//! The stages that `run`, `check`, `baseline`, `audit` and `verify` share, from a selection to an
//! exit code.

use mutator::{Catalog, SourceFile};
use report::{Report, Run};
use runner::{Verdicts, Version};

use crate::{
    builds,
    exit::Exit,
    git::Repository,
    invocation::Invocation,
    options::Printing,
    output,
    selection::{Extent, Selection},
    workspace,
};

pub use report::PARTIAL;

/// The report has no gate yet.
pub fn judge(
    invocation: &Invocation,
    catalog: &Catalog,
    selection: &Selection,
) -> anyhow::Result<Report> {
    let version = working_tree(invocation, catalog, selection)?;
    let verdicts = builds::verdicts(invocation, version, &selection.mutants)?;
    Ok(report(invocation, catalog, selection, verdicts))
}

/// Fails in the compiler's words on a syntax error, which are better than the tool's own.
pub fn working_tree<'v>(
    invocation: &'v Invocation,
    catalog: &'v Catalog,
    selection: &'v Selection,
) -> anyhow::Result<Version<'v>> {
    let version = invocation.working_tree(catalog, &selection.packages);
    if !selection.unparsed.is_empty() {
        builds::check_that_it_builds(invocation, version)?;
    }
    Ok(version)
}

/// Of the verdicts on the selection's mutants, with no gate yet.
pub fn report(
    invocation: &Invocation,
    catalog: &Catalog,
    selection: &Selection,
    verdicts: Verdicts,
) -> Report {
    let Verdicts { all: verdicts, tests, notes, .. } = verdicts;
    let judged = selection.mutants.iter().zip(verdicts);
    let mutants = judged.map(|(key, verdict)| workspace::describe(catalog, *key, verdict));
    let source_of =
        |name: &str| catalog.file(name).map(|file| file.text.clone()).unwrap_or_default();
    let report = Report::new(mutants.collect(), source_of);
    let unparsed = selection.unparsed.iter().map(|(name, fault)| {
        format!("{name} was not mutated: {fault}. Exclude it to go on without it.")
    });
    let files = || selection.files.iter().map(|at| &catalog.files[*at]);
    Report {
        unmutated: files().flat_map(workspace::unmutated).collect(),
        logic_lines: files().map(SourceFile::logic_lines).sum(),
        notes: unparsed.chain(selection.notes.iter().cloned()).chain(notes).collect(),
        complete: report.complete && selection.unparsed.is_empty(),
        tests,
        run: Run {
            shard: selection.shard,
            split: selection.split.clone(),
            ..evidence(invocation, catalog, selection.is_partial)
        },
        ..report
    }
}

pub fn evidence(invocation: &Invocation, catalog: &Catalog, is_partial: bool) -> Run {
    let config = &invocation.workspace.config;
    let mut options = config.evidence();
    if is_partial {
        options.insert(PARTIAL.to_owned(), true.into());
    }
    let repository = Repository::find(invocation.workspace.root()).ok();
    Run {
        tool: format!("cargo-mutate {}", env!("CARGO_PKG_VERSION")),
        toolchain: invocation.toolchain.name().to_owned(),
        commit: repository.as_ref().and_then(Repository::head),
        prefix: repository.map(|repository| repository.prefix).unwrap_or_default(),
        started: humantime::format_rfc3339_seconds(invocation.started.1).to_string(),
        sources: workspace::digest_of_sources(catalog),
        packages_for_tests: invocation.workspace.project.members_for_tests(),
        options,
        kinds: report::MutantKinds::of(config.families()),
        sampled: config.max_time.is_some(),
        ..Run::default()
    }
}

/// With what is only known once the last job has ended.
pub fn completed(invocation: &Invocation, mut report: Report) -> Report {
    (report.run.sandbox, report.run.phases) = (invocation.sandbox(), invocation.phases());
    report.run.seconds = invocation.started.0.elapsed().as_secs_f64();
    if report.summary.counts.missed() > 0
        && let Ok(repository) = Repository::find(invocation.workspace.root())
    {
        let mut ages = repository.commits_since_change();
        ages.retain(|path, _| report.file(path).is_some());
        report.run.commits_since_change = ages;
    }
    if let Some((stop, _)) = invocation.stop() {
        report.complete = false;
        report.notes.push(format!("The run ended early: {stop}. The next one goes on from here."));
    }
    report
}

/// Writes and prints the report, and gives the exit code that it calls for.
pub fn finish(
    invocation: &Invocation,
    report: Report,
    printing: &Printing,
    extent: Extent,
) -> anyhow::Result<Exit> {
    let mut report = completed(invocation, report);
    output::publish(&mut report, printing, Some(&invocation.workspace.project))?;
    Ok(exit(invocation, &report, extent))
}

pub fn exit(invocation: &Invocation, report: &Report, extent: Extent) -> Exit {
    match invocation.stop() {
        Some((_, Exit::Interrupted)) => Exit::Interrupted,
        _ => exit_of(report, extent == Extent::Everything),
    }
}

pub fn exit_of(report: &Report, is_whole: bool) -> Exit {
    if report.gate.enforced && !report.gate.passed {
        Exit::GateFailed
    } else if !report.complete {
        Exit::NoFullAnswer
    } else if is_whole && report.summary.score.is_none() {
        output::complain(
            "error",
            "no mutant could be scored, so this run says nothing of the tests",
        );
        Exit::NoFullAnswer
    } else {
        Exit::Passed
    }
}

#[test]
fn a_failed_gate_comes_before_an_incomplete_run() {
    let exit = |enforced, passed, complete| {
        let gate = report::Gate { enforced, passed, ..Default::default() };
        exit_of(&Report { gate, complete, ..Report::default() }, false)
    };
    assert_eq!(exit(true, false, false), Exit::GateFailed);
    assert_eq!(exit(true, true, false), Exit::NoFullAnswer);
    assert_eq!(exit(false, false, true), Exit::Passed);
}
