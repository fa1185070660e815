//! The code that weakened tests reached at the merge base, which the gate has to judge again.

use std::collections::HashSet;

use mutator::Catalog;
use runner::{Error, Findings, Outcome, Study};

use super::{Base, weakened::Weakening};
use crate::{output::count, trial::Trial};

/// How many reasons for a wider scope are spelled out.
const MOST_NOTES: usize = 10;

/// Positions of a file in today's catalog, and of a unit in it.
type Units = HashSet<(usize, usize)>;

/// What the weakened tests ran.
#[derive(Default)]
struct Reached<'b> {
    /// By the names of the file and of the function.
    functions: HashSet<(&'b str, &'b str)>,
    /// Those of the tests.
    packages: HashSet<&'b str>,
    notes: Vec<String>,
}

/// Says in `notes` why the scope grew, or why it did not.
pub fn units(
    trial: &Trial,
    base: &Base,
    catalog: &Catalog,
    weakened: &[Weakening],
    notes: &mut Vec<String>,
) -> anyhow::Result<Units> {
    let Some((version, Weakening { why, .. })) = base.version().zip(weakened.first()) else {
        return Ok(Units::new());
    };
    if trial.workspace.config.widen == Some(false) {
        notes.push(format!("{why}, but `widen = false` keeps the scope as it is."));
        return Ok(Units::new());
    }
    let files = catalog.files.iter().enumerate();
    let all = files.flat_map(|(at, file)| (0..file.units.len()).map(move |unit| (at, unit)));
    let outcome = match trial.study(version, &[], Study::Reach) {
        Err(Error::DoesNotBuild(_) | Error::Usage(_) | Error::Internal(_)) => {
            let note =
                format!("{why}, and the merge base does not build, so everything is in scope.");
            notes.push(note);
            return Ok(all.collect());
        }
        outcome => outcome?,
    };
    let reached = Reached::by(weakened, &outcome, &base.catalog);
    notes.extend(reached.notes.iter().take(MOST_NOTES).cloned());
    if let unsaid @ 1.. = reached.notes.len().saturating_sub(MOST_NOTES) {
        notes.push(format!("{} to tests brought code into scope.", count(unsaid, "more change")));
    }

    // No record shows who uses a constant or a proc-macro, so those of the tests' packages come too.
    let project = &trial.workspace.project;
    let is_used = |package: &String| {
        let users = project.with_dependents([package.clone()]);
        users.iter().any(|user| reached.packages.contains(user.as_str()))
    };
    let used: HashSet<String> = project.members().into_iter().filter(is_used).collect();
    let was_reached = |(file, unit): &(usize, usize)| {
        let (file, unit) = (&catalog.files[*file], &catalog.files[*file].units[*unit]);
        reached.functions.contains(&(&file.name, &unit.name))
            || (unit.entry.is_none() && used.contains(&file.package))
    };
    Ok(all.filter(was_reached).collect())
}

impl<'b> Reached<'b> {
    fn by(weakened: &[Weakening], outcome: &'b Outcome, base: &'b Catalog) -> Reached<'b> {
        let mut all = Reached::default();
        let Findings::Reach(tests) = &outcome.findings else { return all };
        let names = |&(file, unit): &(usize, usize)| {
            (base.files[file].name.as_str(), base.files[file].units[unit].name.as_str())
        };
        for Weakening { tests: set, why } in weakened {
            let mut functions = HashSet::new();
            for test in tests.iter().filter(|t| set.has(&t.package, &outcome.tests[t.test].name)) {
                all.packages.insert(&test.package);
                functions.extend(test.units.iter().map(names));
            }
            let number = count(functions.len(), "function");
            let note = format!("{why}, so the {number} reached before came into scope.");
            if !functions.is_empty() && !all.notes.contains(&note) {
                all.notes.push(note);
            }
            all.functions.extend(functions);
        }
        all
    }
}
