//! Which parts of `cargo test` can kill a rebuilt mutant on their own, by the build and the record.

use mutator::MutantKey;
use sandbox::locked;

use crate::{
    build::suite::Kind,
    fingerprint::Affected,
    rebuild::part::{Parts, Programs},
    record::Recording,
};

pub(super) fn programs(recording: &Recording) -> Programs {
    let (job, mut programs) = (recording.job(), Programs::default());
    let Some((switched, coverage)) = recording.switched() else { return programs };
    for (at, program) in switched.suite.programs.iter().enumerate() {
        let (selection, seen) = (switched.selection_of(job, at), locked(&program.seen));
        if seen.is_partial
            || program.runs_cargo()
            || !coverage.using_leftovers.is_empty()
            || coverage.failing.iter().any(|it| it.program == at)
            || seen
                .read
                .iter()
                .chain(&seen.looked_at)
                .any(|it| switched.is_other_output(job, program, it))
        {
            programs.dependent.insert(selection.clone());
        }
        if !matches!(program.kind, Kind::Doctest { .. }) {
            programs.all.insert(selection);
        }
    }
    programs.too_wide = job.version.project.selections_of_untested().collect();
    programs
}

/// `None` if only a whole build can show that the mutant is viable.
pub(super) fn of<'p>(
    recording: &'p Recording,
    programs: &'p Programs,
    key: MutantKey,
) -> Option<Parts<'p>> {
    let (job, (switched, coverage)) = (recording.job(), recording.switched()?);
    if job.version.catalog.get(key).0.runs_in_builds() {
        return None;
    }
    let crates = coverage.fingerprints.viability_of(job, key)?.crates.as_ref();
    tracing::debug!("the crates that {} affects: {crates:?}", job.version.catalog.get(key).1.id);
    let crates = crates?;
    let is_affected = |label: String| crates.contains(&Affected { label, is_test: true });
    let tests = switched.built.test_programs(job.version.project, &switched.tree);
    Some(Parts {
        affected_tests: tests
            .filter(|it| is_affected(it.label.clone()))
            .map(|it| it.selection())
            .collect(),
        affected_product: crates.iter().filter(|it| !it.is_test).map(|it| &*it.label).collect(),
        programs,
    })
}
