//! Folds the findings of a file or a type that no test runs into one.

use std::collections::{HashMap, HashSet};

use model::{Cause, Status};

use super::Kind;
use super::declaration::owner;
use super::groups::Group;
use crate::{Mutant, Report};

/// A file, or one of its types.
type Part<'r> = (&'r str, Option<&'r str>);

/// Keeps the source order, and new survivors apart from old ones.
pub(super) fn fold<'r>(
    report: &'r Report,
    groups: Vec<Group<'r>>,
    is_new: impl Fn(&Mutant) -> bool,
) -> Vec<Group<'r>> {
    let may_run = |it: &&Mutant| match it.verdict.status {
        Status::Unviable | Status::NotCompiled | Status::Skipped => false,
        _ => it.verdict.cause != Some(Cause::FunctionUnreached),
    };
    let tested: HashSet<Part> = report.mutants.iter().filter(may_run).flat_map(parts).collect();

    let mut folded: Vec<Group> = Vec::new();
    let mut positions = HashMap::new();
    for (kind, mutants) in groups {
        let part = parts(mutants[0]).into_iter().find(|part| !tested.contains(part));
        let at = part.map_or(folded.len(), |part| {
            *positions.entry((part, is_new(mutants[0]))).or_insert(folded.len())
        });
        match folded.get_mut(at) {
            Some((kind, all)) => {
                let is_type = matches!(part, Some((_, Some(_))));
                *kind = if is_type { Kind::UnreachedType } else { Kind::UnreachedFile };
                all.extend(mutants);
            }
            None => folded.push((kind, mutants)),
        }
    }
    folded
}

/// What holds the mutant, the larger first. For a free function, both are its file.
fn parts(mutant: &Mutant) -> [Part<'_>; 2] {
    [(&mutant.file, None), (&mutant.file, owner(&mutant.function))]
}
