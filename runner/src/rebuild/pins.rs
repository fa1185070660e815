//! Finds the tests that fail on any edit of the source text, whatever it means. They would kill
//! every mutant that is rebuilt.

use super::slot::{Slot, TestRun};
use crate::{
    cache::keys::includes_source_text,
    error::Error,
    policy::health::{Health, Stability},
    task::Task,
};

/// As far as the runs with no mutant show, or where those are unwatched, the tests' sources.
pub(crate) fn may_exist(task: Task, reads_no_file: bool) -> bool {
    task.job.catalog.files.iter().any(|file| {
        includes_source_text(&file.text)
            || (!reads_no_file
                && !file.mutants.is_empty()
                && task.cache.inputs.has_read_as_text(&file.path))
    })
}

/// `test` runs all the tests, which pass with no edit but for those that are set aside.
pub(super) fn set_aside(
    task: Task,
    health: &Health,
    slot: &mut Slot,
    test: impl Fn(&Slot) -> Result<TestRun, Error>,
) -> Result<(), Error> {
    let files = || task.job.catalog.files.iter().filter(|file| !file.mutants.is_empty());
    files().try_for_each(|it| slot.tree.rewrite(&it.path, it.with_edits_of_no_meaning(), false))?;
    match slot.build_unmutated() {
        Err(Error::DoesNotBuild(complaint)) => {
            let why = "the project does not build once comments and empty statements are added to \
                       its code, so no mutant can be told from one that does not compile";
            return Err(Error::SelfCheck(format!("{why}:\n\n{complaint}")));
        }
        built => built?,
    };
    let mut failed = test(slot)?.failed;
    failed.retain(|name| health.is_steady(health.named(name)));
    let again = if failed.is_empty() { Vec::new() } else { test(slot)?.failed };
    for name in &failed {
        let stability =
            if again.contains(name) { Stability::PinsText } else { Stability::Unstable };
        health.set_aside(health.named(name), stability);
    }
    files().try_for_each(|file| slot.tree.rewrite(&file.path, file.text.clone(), false))
}
