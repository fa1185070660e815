//! The common kinds of survivor that are seldom worth a test. These are guesses from the text, so
//! they only ever rank a finding last.

use model::{Cause, Operator, Status};

use super::bits;
use crate::Mutant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Noise {
    Message,
    Tuning,
    FastPath,
    EarlyRelease,
    Target,
    DisjointBits,
    Hash,
    Impossible,
    TestHelper,
}

const MESSAGES: [&str; 8] = [
    "panic!(",
    "unreachable!(",
    "todo!(",
    "bail!(",
    "anyhow!(",
    ".expect(",
    "Err(format!(",
    "eprintln!(",
];
const TUNING: [&str; 15] = [
    "backoff",
    "back_off",
    "jitter",
    "capacity",
    "shrink_to_fit",
    "shrink_to(",
    ".reserve(",
    ".reserve_exact(",
    "buf_size",
    "buffer_size",
    "chunk_size",
    "size_hint",
    "sleep(",
    "spin_loop",
    "yield_now",
];
const TARGET: [&str; 4] = ["size_of::<usize>", "cfg!(", "usize::bits", "align_of"];
/// How a branch starts that no test can take, and go on.
const DEAD_ENDS: [&str; 4] =
    ["unreachable!(", "unreachable_unchecked(", "handle_alloc_error(", "abort()"];

impl Noise {
    /// Completes "likely noise: ".
    pub fn explanation(self) -> &'static str {
        match self {
            Noise::Message => "it changes only the wording of an error message",
            Noise::Tuning => "it changes only a wait or a size that is there for speed",
            Noise::FastPath => "tests take this early exit, and get the same result without it",
            Noise::EarlyRelease => "it only releases a value later",
            Noise::Target => "it makes no difference on this target",
            Noise::DisjointBits => "the two sides have no bit in common, so `|` and `^` agree",
            Noise::Hash => "a weaker hash is only slower",
            Noise::Impossible => "it guards against a failure that a test cannot cause",
            Noise::TestHelper => "only tests use this code",
        }
    }

    /// Whether the guess is that no test can tell, and not only that none would care.
    pub fn claims_no_effect(self) -> bool {
        matches!(self, Noise::FastPath | Noise::Target | Noise::DisjointBits | Noise::Impossible)
    }
}

/// Of a group of survivors in one file, which has this `source`.
pub(super) fn of(group: &[&Mutant], source: &str) -> Option<Noise> {
    let is_skipped_exit = |mutant: &&Mutant| {
        let is_exit =
            mutant.operator == Operator::Deletion && mutant.original.starts_with("return");
        (is_exit || skips_plain_exit(mutant, source))
            && mutant.verdict.cause == Some(Cause::MissingAssertion)
    };
    // Where an error goes unnoticed, the check may well be the only one.
    let drops_an_error = |mutant: &&Mutant| mutant.original.starts_with("return Err");
    if group.iter().any(is_skipped_exit) && !group.iter().any(drops_an_error) {
        return Some(Noise::FastPath);
    }
    // What lies in a branch that cannot be taken goes with its condition.
    for condition in group.iter().filter(|it| it.verdict.cause == Some(Cause::MissingInput)) {
        let Some(line) = skipped_line(condition, source) else { continue };
        if DEAD_ENDS.iter().any(|call| line.contains(call)) {
            return Some(Noise::Impossible);
        } else if of_one(condition, source) == Some(Noise::Target) {
            return Some(Noise::Target);
        }
    }
    let kinds: Option<Vec<Noise>> = group.iter().map(|mutant| of_one(mutant, source)).collect();
    kinds?.first().copied()
}

/// Whether it makes a condition `false` that guards a `return` of anything but an error.
pub(super) fn skips_plain_exit(mutant: &Mutant, source: &str) -> bool {
    skipped_line(mutant, source)
        .is_some_and(|line| line.starts_with("return") && !line.starts_with("return Err"))
}

/// For a condition that is made `false`, the first line of code in the block that it guards.
fn skipped_line<'s>(mutant: &Mutant, source: &'s str) -> Option<&'s str> {
    if mutant.operator != Operator::Condition || mutant.replacement.trim() != "false" {
        return None;
    }
    let block = source.get(mutant.end..)?.trim_start().strip_prefix('{')?;
    block.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"))
}

fn of_one(mutant: &Mutant, source: &str) -> Option<Noise> {
    let before = source.get(mutant.statement..mutant.start).unwrap_or_default();
    let named = format!("{} {}", mutant.function, mutant.description).to_lowercase();
    let is_of_an_error = ["error as display>", "errorkind as display>", " as error>::description"]
        .iter()
        .any(|owner| named.contains(owner));
    if mutant.verdict.cause == Some(Cause::SameValue) || TARGET.iter().any(|it| named.contains(it))
    {
        Some(Noise::Target)
    } else if joins_disjoint_bits(mutant, source) {
        Some(Noise::DisjointBits)
    } else if [" as Hash>", " as Hasher>"].iter().any(|it| mutant.function.contains(it)) {
        Some(Noise::Hash)
    } else if is_of_an_error || MESSAGES.iter().any(|call| is_within(call, before)) {
        Some(Noise::Message)
    } else if TUNING.iter().any(|word| named.contains(word)) {
        Some(Noise::Tuning)
    } else if mutant.original.starts_with("drop(") && mutant.verdict.status == Status::Survived {
        Some(Noise::EarlyRelease)
    } else {
        None
    }
}

fn joins_disjoint_bits(mutant: &Mutant, source: &str) -> bool {
    (mutant.original.trim(), mutant.replacement.trim()) == ("|", "^")
        // A test in which the value changed has shown an overlap.
        && mutant.verdict.cause != Some(Cause::MissingAssertion)
        && bits::are_disjoint(source, mutant.start)
}

/// Whether the last `call` in `before` has not yet closed its bracket.
fn is_within(call: &str, before: &str) -> bool {
    let Some((_, arguments)) = before.rsplit_once(call) else { return false };
    let mut depths = arguments.chars().scan(0, |depth, next| {
        *depth += i32::from(next == '(') - i32::from(next == ')');
        Some(*depth)
    });
    depths.all(|depth| depth >= 0)
}
