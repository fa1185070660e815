//! Branches that only log, or only give capacity hints. The code that chooses among them is skipped
//! with them, but for the edits that could change what else that code does.
//!
//! ```text
//! if items.len() > 9 { warn!("many"); }        all of its mutants
//! if save(n + 1).is_err() { warn!("lost"); }   `is_err` → `is_ok`, and not `n - 1` or `if false`
//! ```

use syn::{Arm, Expr};

use super::{
    effects::Effects,
    statements::{Reader, Work},
};
use crate::{Skip, Span, overlap::are_disjoint, syntax::expr_span};

pub(crate) struct SkippedBranch {
    skip: Skip,
    /// The code with an effect of its own, and that which decides whether it runs.
    kept: Vec<Span>,
}

impl SkippedBranch {
    /// For an `if`, a `match` or a `for`. A `while` that only logs waits for something.
    pub fn of(expr: &Expr, reader: Reader) -> Option<SkippedBranch> {
        let (work, heads) = match expr {
            Expr::If(_) => if_chain(expr, reader),
            Expr::Match(choice) => {
                (Work::of_all(choice.arms.iter().map(|it| reader.arm(it))), vec![&*choice.expr])
            }
            Expr::ForLoop(repeat) => (reader.block(&repeat.body), vec![&*repeat.expr]),
            _ => return None,
        };
        let Work::Skipped(skip) = work else { return None };
        let mut kept = Vec::new();
        for (nth, head) in heads.into_iter().enumerate() {
            let effects = Effects::of(head);
            // An edit of an iterator can change how far its effects go on.
            let is_loop = matches!(expr, Expr::ForLoop(_));
            if !effects.spans.is_empty() && (effects.are_conditional || is_loop) {
                kept.push(expr_span(head));
            }
            if !effects.spans.is_empty() && nth > 0 {
                kept.push(0..expr_span(head).start);
            }
            kept.extend(effects.spans);
        }
        Some(SkippedBranch { skip, kept })
    }

    /// For each arm: whether it only logs, and so does each later one that could take its values.
    pub fn of_arms(arms: &[Arm], reader: Reader) -> Vec<Option<SkippedBranch>> {
        let work = Vec::from_iter(arms.iter().map(|arm| reader.arm(arm)));
        let has_skipped = work.iter().any(|it| matches!(it, Work::Skipped(_)));
        let of_arm = |at: usize| {
            let later =
                (at + 1..arms.len()).filter(|it| !are_disjoint(&arms[at].pat, &arms[*it].pat));
            match Work::of_all(std::iter::once(at).chain(later).map(|it| work[it].clone())) {
                Work::Skipped(skip) => Some(SkippedBranch { skip, kept: Vec::new() }),
                _ => None,
            }
        };
        (0..arms.len()).map(|at| if has_skipped { of_arm(at) } else { None }).collect()
    }

    pub fn skip_of(&self, edited: &Span) -> Option<&Skip> {
        let overlaps = |kept: &Span| kept.start < edited.end && edited.start < kept.end;
        if self.kept.iter().any(overlaps) { None } else { Some(&self.skip) }
    }
}

/// What the blocks of an `if` and of its `else`s do, and the conditions.
fn if_chain<'e>(mut rest: &'e Expr, reader: Reader) -> (Work, Vec<&'e Expr>) {
    let (mut work, mut conditions) = (Work::Nothing, Vec::new());
    while work != Work::Other {
        let Expr::If(branch) = rest else {
            return (Work::of_all([work, reader.expression(rest)]), conditions);
        };
        work = Work::of_all([work, reader.block(&branch.then_branch)]);
        conditions.push(&*branch.cond);
        match &branch.else_branch {
            Some((_, otherwise)) => rest = otherwise,
            None => break,
        }
    }
    (work, conditions)
}
