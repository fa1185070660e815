//! What a test reaches that passes only in a plain build, as one that runs the compiler does.
//!
//! It is run once on a text that plain cargo can build, and in which each function asks the system
//! about a path of its own. A survivor that the test cannot notice then needs no rebuild.

use std::collections::HashSet;

use mutator::{MutantKey, Switchboard, Visibility};

use super::{
    selection,
    slot::{Slot, TestOrder},
    unmutated::UnmutatedRun,
};
use crate::{
    error::Error,
    limits::{Limits, PATIENCE},
    os::plan::Observed,
    schedule::Permit,
    task::Task,
};

/// No such folder exists.
const FOLDER: &str = "/cargo-mutate-entered";

#[derive(Default)]
pub(crate) struct Trace {
    /// Positions of files in the catalog, and of units in those.
    entered: HashSet<(usize, usize)>,
    /// The words of the files that the tests compile, beyond the project's crates.
    named: HashSet<String>,
}

impl Trace {
    /// `None` if one of the tests does not pass so, or was not seen whole.
    pub(super) fn of(
        task: Task,
        slot: &mut Slot,
        permit: &Permit,
        unmutated: &UnmutatedRun,
        (tests, boards): (&[&str], &[Switchboard]),
    ) -> Result<Option<Trace>, Error> {
        let files = &task.job.catalog.files;
        for (at, (file, board)) in files.iter().zip(boards).enumerate() {
            slot.tree.rewrite(&file.path, board.traced(&format!("{FOLDER}/{at}/")), false)?;
        }
        let trace = Trace::run(task, slot, permit, unmutated, tests);
        files
            .iter()
            .try_for_each(|file| slot.tree.rewrite(&file.path, file.text.clone(), false))?;
        trace
    }

    fn run(
        task: Task,
        slot: &Slot,
        permit: &Permit,
        unmutated: &UnmutatedRun,
        tests: &[&str],
    ) -> Result<Option<Trace>, Error> {
        let programs = &match slot.build_unmutated() {
            Err(Error::DoesNotBuild(_)) => return Ok(None),
            built => slot.programs(&built?),
        };
        let (mut trace, access) = (Trace::default(), &unmutated.access);
        let limits = Limits { clock: Some(PATIENCE + 4 * unmutated.elapsed), ..Limits::default() };
        for test in tests {
            let Some((for_cargo, for_harness)) = selection::of(test, programs, task.job.settings)
            else {
                return Ok(None);
            };
            let arguments = (&for_cargo[..], &for_harness[..]);
            let run = slot.test(TestOrder {
                programs,
                arguments,
                access,
                limits,
                observes: true,
                permit,
            })?;
            if !run.finished.succeeded() || !run.finished.seen.is_complete {
                tracing::debug!("`{test}` could not be traced:\n{}", run.finished.output);
                return Ok(None);
            }
            trace.add(task, slot, &run.finished.seen);
        }
        Ok(Some(trace))
    }

    fn add(&mut self, task: Task, slot: &Slot, seen: &Observed) {
        let unit = |path: &camino::Utf8PathBuf| {
            let (file, unit) = path.strip_prefix(FOLDER).ok()?.as_str().split_once('/')?;
            file.parse().ok().zip(unit.parse().ok())
        };
        self.entered.extend(seen.looked_at.iter().filter_map(unit));
        let own = seen
            .compiled
            .iter()
            .filter_map(|path| Some((path, path.strip_prefix(&slot.tree.root).ok()?)));
        for (path, _) in own.filter(|(_, name)| task.job.catalog.file(name.as_str()).is_none()) {
            let text = std::fs::read_to_string(path).unwrap_or_default();
            self.named
                .extend(text.split(|c: char| !c.is_alphanumeric() && c != '_').map(Into::into));
        }
    }

    pub fn may_notice(&self, task: Task, boards: &[Switchboard], key: MutantKey) -> bool {
        let (file, mutant) = task.job.catalog.get(key);
        let name = file.units[mutant.unit].name.rsplit("::").next().unwrap_or_default();
        self.entered.contains(&(key.file, mutant.unit))
            || match boards[key.file].visibility(mutant.unit) {
                Visibility::WhenEntered => false,
                Visibility::InItsType => self.named.contains(name),
                Visibility::Anywhere => true,
            }
    }
}
