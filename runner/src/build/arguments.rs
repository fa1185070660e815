//! Tells the errors in a macro's arguments that may come of what was added to the macro.

use std::collections::{BTreeMap, BTreeSet};

use mutator::{Switchboard, macros_around};

use super::errors::Located;

/// A repeated argument, such as `None`, may have lost the code that gave it a type. The compiler
/// reports one such error for each function, so the original text need not show it.
const NEEDS_A_TYPE: [&str; 4] = ["E0282", "E0283", "E0284", "E0790"];

/// The macros that are called around an error, and those that they call.
type Suspects = BTreeSet<String>;

/// Where an error lies in a switchable text: the file's position, and an offset.
pub(super) type Place = (usize, usize);

pub(super) fn place_of(error: &Located) -> Option<Place> {
    error.primary.first().map(|(file, span)| (*file, span.start))
}

/// Where a macro is the likeliest cause, takes the error off its caller. Gives the changed files.
/// `blamed` has the macros that were changed so in this run of cargo, which may still have the old ones.
pub(super) fn blame(
    boards: &mut [Switchboard],
    errors: &mut Vec<Located>,
    blamed: &mut BTreeSet<String>,
    text_of: &dyn Fn(usize) -> String,
) -> BTreeSet<usize> {
    let places = errors.iter().filter(|it| needs_a_type(it)).filter_map(place_of).collect();
    let (suspects, mut changed) = (suspects(boards, places, text_of), BTreeSet::new());
    for macros in BTreeSet::from_iter(suspects.values()) {
        for at in (0..boards.len()).filter(|at| boards[*at].withdraw_repetitions(macros)) {
            changed.insert(at);
            blamed.extend(macros.iter().cloned());
        }
    }
    errors.retain(|error| {
        let macros = place_of(error).and_then(|it| suspects.get(&it));
        !macros.into_iter().flatten().any(|it| blamed.contains(it))
    });
    changed
}

/// For errors that are left when nothing else can be withdrawn. Gives the changed files.
pub(super) fn strip(
    boards: &mut [Switchboard],
    places: Vec<Place>,
    text_of: &dyn Fn(usize) -> String,
) -> BTreeSet<usize> {
    let macros = suspects(boards, places, text_of).into_values().flatten().collect();
    (0..boards.len()).filter(|at| boards[*at].strip_macros(&macros)).collect()
}

fn suspects(
    boards: &[Switchboard],
    places: Vec<Place>,
    text_of: &dyn Fn(usize) -> String,
) -> BTreeMap<Place, Suspects> {
    let mut by_file = BTreeMap::<usize, Vec<usize>>::new();
    places.into_iter().for_each(|(file, offset)| by_file.entry(file).or_default().push(offset));
    let mut all = BTreeMap::new();
    for (file, offsets) in by_file {
        for (offset, macros) in offsets.iter().zip(macros_around(&text_of(file), &offsets)) {
            all.insert((file, *offset), with_callees(boards, macros));
        }
    }
    all
}

fn needs_a_type(error: &Located) -> bool {
    error.code.as_deref().is_some_and(|code| NEEDS_A_TYPE.contains(&code))
}

fn with_callees(boards: &[Switchboard], mut new: BTreeSet<String>) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    while !new.is_empty() {
        all.extend(new.iter().cloned());
        new = &BTreeSet::from_iter(boards.iter().flat_map(|it| it.called_by(&new))) - &all;
    }
    all
}
