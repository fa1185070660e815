//! Which survivors one test is likely to kill together.

use std::collections::{HashMap, HashSet};

use model::{Cause, Operator, Status};

use super::Kind;
use super::functions::Functions;
use crate::{Branch, Mutant};

pub(super) type Group<'r> = (Kind, Vec<&'r Mutant>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Function,
    Statement(usize),
    /// By how many reached mutants come before it.
    Unreached(usize),
}

/// Each group has a mutant, in source order. A new survivor is never grouped with an old one.
pub(super) fn of<'r>(
    functions: &Functions<'r>,
    is_new: impl Fn(&Mutant) -> bool,
) -> Vec<Group<'r>> {
    let mut groups =
        Vec::from_iter(functions.all().flat_map(|it| in_function(&it.mutants, &is_new)));
    groups.sort_by_key(|(_, all)| (&all[0].file, all[0].start, all[0].end, &all[0].id));
    groups
}

fn in_function<'r>(mutants: &[&'r Mutant], is_new: impl Fn(&Mutant) -> bool) -> Vec<Group<'r>> {
    let survived = || mutants.iter().filter(|it| it.verdict.status == Status::Survived);
    let is_unchecked = survived().any(|it| it.operator == Operator::Body)
        && !mutants
            .iter()
            .any(|it| it.verdict.status.is_detected() || it.verdict.status == Status::Pending);
    // If no test notices an empty body, whatever survives within the body is the same gap.
    let can_lose_body = survived().any(|it| {
        it.operator == Operator::Body && ["{}", "{ Ok(()) }"].contains(&&*it.replacement)
    });
    // The branches that can be left out altogether.
    let needless: HashSet<Branch> = survived()
        .filter(|it| it.operator == Operator::Condition)
        .map(|it| Branch { condition: it.statement, taken_if: it.replacement.trim() == "false" })
        .collect();

    let mut groups: Vec<Group> = Vec::new();
    let (mut positions, mut reached) = (HashMap::new(), 0);
    for &mutant in mutants {
        let status = mutant.verdict.status;
        reached += usize::from(status.is_detected() || status == Status::Survived);
        let (kind, key) = match (status, mutant.verdict.cause) {
            (Status::Unreached, Some(Cause::FunctionUnreached)) => {
                (Kind::UnreachedFunction, Key::Function)
            }
            (Status::Survived | Status::Unreached, _) if is_unchecked => {
                (Kind::UncheckedFunction, Key::Function)
            }
            (Status::Unreached, _) => (Kind::UnreachedBranch, Key::Unreached(reached)),
            (Status::Survived, _) if can_lose_body => (Kind::Statement, Key::Function),
            (Status::Survived, _) => (Kind::Statement, Key::Statement(mutant.statement)),
            _ => continue,
        };
        let is_new = is_new(mutant);
        let of_condition = mutant.branch.filter(|it| needless.contains(it)).and_then(|branch| {
            let key = if can_lose_body { Key::Function } else { Key::Statement(branch.condition) };
            positions.get(&(key, is_new)).copied()
        });
        let at = *positions.entry((key, is_new)).or_insert(of_condition.unwrap_or(groups.len()));
        match groups.get_mut(at) {
            Some((_, group)) => group.push(mutant),
            None => groups.push((kind, vec![mutant])),
        }
    }
    groups
}
