//! The changed code that no mutant judged.

use std::collections::{BTreeMap, HashMap, HashSet};

use model::{Status, TestPart, Verdict};
use mutator::{Mutant, MutantKey, Problem, Skip, SourceFile};
use report::Unjudged;

use super::{
    edits::Edits,
    scope::{Inputs, Judged},
};

pub fn find(inputs: &Inputs, judged: &Judged) -> Vec<Unjudged> {
    let edits = &Edits::new(inputs);
    let mut all = of_mutants(inputs, judged, edits);
    all.extend(without_mutants(inputs, judged, edits));
    all.extend(unmutated(inputs, judged, edits));
    all.extend(outside_the_members(inputs, judged));
    all.sort();
    // A file that is listed whole has one reason.
    all.dedup_by(|one, other| {
        (&one.file, one.line, one.end_line) == (&other.file, other.line, other.end_line)
    });
    all
}

fn place(file: &str, (line, end_line): (usize, usize), reason: &str) -> Unjudged {
    Unjudged { file: file.to_owned(), line, end_line, reason: reason.to_owned() }
}

/// One place for each function and reason.
fn of_mutants(inputs: &Inputs, judged: &Judged, edits: &Edits) -> Vec<Unjudged> {
    let Inputs { catalog, allowed, .. } = inputs;
    let verdicts: HashMap<&str, &Verdict> =
        judged.report.mutants.iter().map(|it| (&*it.id, &it.verdict)).collect();
    let is_allowed: HashSet<&MutantKey> = allowed.mutants.iter().collect();
    let tested: HashSet<_> = catalog
        .keys()
        .filter(|key| catalog.get(*key).1.skip.is_none())
        .map(|key| (key.file, catalog.get(key).1.unit))
        .collect();

    let mut places: BTreeMap<(usize, usize, &str), (usize, usize)> = BTreeMap::new();
    for key in catalog.keys() {
        let (file, mutant) = catalog.get(key);
        let is_left_out = !is_allowed.contains(&key) && !allowed.is_one_of_several;
        let verdict = verdicts.get(&*mutant.id);
        let reason = match (verdict.map(|it| it.status), &mutant.skip) {
            _ if verdict.is_some_and(|it| runner::is_of_unchosen_target(it)) => {
                "none of the chosen tests builds its target"
            }
            (Some(Status::NotCompiled), _) => "this build's `cfg` leaves it out",
            (Some(Status::Flaky), _) => "only unstable tests reach it or fail on it",
            (_, None) if is_left_out => "the settings leave it out",
            (_, None) => continue,
            // A new marker is loosening, which a reviewer may allow.
            (_, Some(skip)) if skip.is_marker() && has_a_new_marker(inputs, file, mutant) => {
                continue;
            }
            (_, Some(skip)) if skip.is_marker() => "a marker skips it",
            (_, Some(Skip::Entry { .. })) => "the settings leave it out",
            // A line of logging in a function that is judged is no news.
            (_, Some(_)) if tested.contains(&(key.file, mutant.unit)) => continue,
            (_, Some(skip)) if *skip == Skip::GENERATED => "its header says that a tool wrote it",
            (_, Some(_)) => "a default filter skips all of it",
        };
        let span = &mutant.edit.span;
        let was_judged = judged.comparison.as_ref().is_some_and(|it| it.was_judged.contains(&key));
        let unjudged = match edits.within(file, span) {
            Some(changed) => Some(changed),
            // Unchanged code counts too, if the merge base judged it and this build no longer does.
            _ if was_judged && !is_left_out && mutant.skip.is_none() => {
                Some((file.line_of(span.start), file.line_of(span.end)))
            }
            _ => None,
        };
        if let Some((first, last)) = unjudged {
            let place = places.entry((key.file, mutant.unit, reason)).or_insert((first, last));
            *place = (place.0.min(first), place.1.max(last));
        }
    }
    let listed = |((file, _, why), lines): ((usize, usize, &str), _)| {
        place(&catalog.files[file].name, lines, why)
    };
    places.into_iter().map(listed).collect()
}

/// The functions in which no edit was found that compiles. One that a test runs is no news, since
/// most constructors are such.
fn without_mutants(inputs: &Inputs, judged: &Judged, edits: &Edits) -> Vec<Unjudged> {
    let Inputs { catalog, allowed, .. } = inputs;
    let Some(now) = &judged.now else { return Vec::new() };
    let mutants = judged.report.mutants.iter();
    let unviable = mutants.filter(|it| it.verdict.status == Status::Unviable).map(|it| &*it.id);
    let unviable = HashSet::<&str>::from_iter(unviable);
    let viable = catalog.keys().filter(|key| !unviable.contains(&*catalog.get(*key).1.id));
    let with_mutants = viable.map(|key| (key.file, catalog.get(key).1.unit));
    let entered = now.tests.iter().flat_map(|test| test.units.iter().flatten().copied());
    let seen = HashSet::<(usize, usize)>::from_iter(with_mutants.chain(entered));
    let mut all = Vec::new();
    for (at, file) in allowed.files.iter().map(|at| (*at, &catalog.files[*at])) {
        for (nth, unit) in
            file.units.iter().enumerate().filter(|(nth, _)| file.entry_of(*nth).is_some())
        {
            let is_empty = file.text[unit.body.clone()].trim_matches(['{', '}']).trim().is_empty();
            if !is_empty
                && !seen.contains(&(at, nth))
                && !file.outline[file.item_at(unit.body.start)].is_test_code
                && let Some(changed) = edits.within(file, &unit.body)
            {
                all.push(place(&file.name, changed, "it has no mutant, and no test runs it"));
            }
        }
    }
    all
}

/// The code that the mutator could not read.
fn unmutated(inputs: &Inputs, judged: &Judged, edits: &Edits) -> Vec<Unjudged> {
    let Inputs { catalog, change, .. } = inputs;
    let tests = judged.now.iter().flat_map(|now| &now.tests);
    let paths = tests.filter_map(|test| match &test.name.part {
        TestPart::Function(path) => Some(path),
        _ => None,
    });
    let test_names: HashSet<&str> = paths.flat_map(|path| path.split("::")).collect();
    let mut all = Vec::new();
    for file in &catalog.files {
        let changed = |span, reason| Some(place(&file.name, edits.within(file, span)?, reason));
        all.extend(file.unmutated.iter().filter_map(|it| changed(&it.span, it.obstacle.reason())));
        for unit in file.presumed_tests.iter().filter_map(|at| file.units.get(*at)) {
            if unit.name.rsplit("::").next().is_some_and(|name| !test_names.contains(name)) {
                all.extend(changed(
                    &unit.body,
                    "it is marked as a test, and no test of that name runs",
                ));
            }
        }
    }
    all.extend(catalog.problems.iter().filter_map(|problem| match problem {
        Problem::Unparsed { name, .. } if change.has(name) => {
            Some(place(name, (1, 1), "the file could not be parsed"))
        }
        _ => None,
    }));
    all
}

/// Counted from the compiler's side, and from the merge base's.
fn outside_the_members(inputs: &Inputs, Judged { before, now, .. }: &Judged) -> Vec<Unjudged> {
    let Inputs { invocation, catalog, base, change, .. } = inputs;
    let is_unparsed = |name: &str| {
        catalog
            .problems
            .iter()
            .any(|it| matches!(it, Problem::Unparsed { name: other, .. } if other == name))
    };
    let mut all = Vec::new();
    for (name, file) in now.iter().flat_map(|now| &now.unmutated_files) {
        let has_changed = match before {
            Some(before) => {
                before.unmutated_files.get(name).is_none_or(|it| it.digest != file.digest)
            }
            None => file.is_generated || change.has(name),
        };
        let reason = match file.is_generated {
            true => "it includes code that a build script has written",
            false => "it is compiled, but is no module of a member",
        };
        if has_changed && !is_unparsed(name) {
            all.push(place(&file.file, (file.line, file.line), reason));
        }
    }
    let (project, root) = (&invocation.workspace.project, invocation.workspace.root());
    let members = project.members();
    let has_left = |file: &&SourceFile| {
        !file.mutants.is_empty()
            && !members.contains(&file.package)
            && catalog.file(&file.name).is_none()
            && root.join(&file.name).exists()
    };
    let left = base.catalog.files.iter().filter(has_left);
    all.extend(left.map(|file| place(&file.name, (1, 1), "its package has left the workspace")));
    all
}

fn has_a_new_marker(inputs: &Inputs, file: &SourceFile, mutant: &Mutant) -> bool {
    let skips = |old: &SourceFile| old.mutants.iter().any(|it| it.skip == mutant.skip);
    let old = inputs.base.catalog.file(&file.name);
    old.is_none_or(|old| !skips(old) || old.markers.len() < file.markers.len())
}
