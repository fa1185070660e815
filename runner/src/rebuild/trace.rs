//! What a test reaches that passes only in a plain build, as one that runs the compiler does.
//!
//! It is run once on a text that plain cargo can build, and in which each function asks the system
//! about a path of its own. A survivor that the test cannot notice then needs no rebuild.

use std::collections::HashSet;

use model::TestName;
use mutator::{Catalog, MutantKey, Switchboard, Visibility, words_in};
use sandbox::{Finished, Observed, Permit};

use super::{
    selection,
    slot::{Slot, TestOrder},
    terms::UnmutatedRun,
};
use crate::{
    error::Error,
    job::Job,
    limits::{self, MAX_WAIT},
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
        job: &Job,
        slot: &mut Slot,
        permit: &Permit,
        unmutated: &UnmutatedRun,
        (tests, boards): (&[&TestName], &[Switchboard]),
    ) -> Result<Option<Trace>, Error> {
        let files = &job.version.catalog.files;
        for (at, (file, board)) in files.iter().zip(boards).enumerate() {
            slot.write(file, board.traced(&format!("{FOLDER}/{at}/")))?;
        }
        let trace = Trace::run(job, slot, permit, unmutated, tests);
        files.iter().try_for_each(|file| slot.write(file, file.text.clone()))?;
        trace
    }

    fn run(
        job: &Job,
        slot: &Slot,
        permit: &Permit,
        unmutated: &UnmutatedRun,
        tests: &[&TestName],
    ) -> Result<Option<Trace>, Error> {
        let programs = &match slot.build_unmutated() {
            Err(Error::DoesNotBuild(_)) => return Ok(None),
            built => slot.programs(&built?),
        };
        let (mut trace, access) = (Trace::default(), &unmutated.access);
        let limits = limits::only(MAX_WAIT + 4 * unmutated.elapsed);
        for test in tests {
            let Some((for_cargo, for_harness)) = selection::of(test, programs, &job.settings)
            else {
                return Ok(None);
            };
            let arguments = (&for_cargo[..], &for_harness[..]);
            let run = slot.test(TestOrder {
                programs,
                arguments,
                access,
                limits,
                is_unmutated: true,
                permit,
            })?;
            let Finished { seen, needs, .. } = &run.finished;
            if !run.finished.succeeded() || !seen.is_complete || !needs.is_empty() {
                tracing::debug!("`{test}` could not be traced:\n{}", run.finished.output);
                return Ok(None);
            }
            trace.add(job, slot, seen);
        }
        Ok(Some(trace))
    }

    fn add(&mut self, job: &Job, slot: &Slot, seen: &Observed) {
        let unit = |path: &camino::Utf8PathBuf| {
            let (file, unit) = path.strip_prefix(FOLDER).ok()?.as_str().split_once('/')?;
            file.parse().ok().zip(unit.parse().ok())
        };
        self.entered.extend(seen.looked_at.iter().filter_map(unit));
        let own = seen
            .compiled
            .iter()
            .filter_map(|path| Some((path, path.strip_prefix(&slot.tree.root).ok()?)));
        for (path, _) in own.filter(|(_, name)| job.version.catalog.file(name.as_str()).is_none()) {
            let text = std::fs::read_to_string(slot.tree.stored_at(path)).unwrap_or_default();
            self.named.extend(words_in(&text).map(Into::into));
        }
    }

    pub fn may_notice(&self, catalog: &Catalog, boards: &[Switchboard], key: MutantKey) -> bool {
        let (file, mutant) = catalog.get(key);
        let name = file.units[mutant.unit].name.rsplit("::").next().unwrap_or_default();
        self.entered.contains(&(key.file, mutant.unit))
            || match boards[key.file].visibility(mutant.unit) {
                Visibility::WhenEntered => false,
                Visibility::InItsType => self.named.contains(name),
                Visibility::WhenExpanded | Visibility::Anywhere => true,
            }
    }
}
