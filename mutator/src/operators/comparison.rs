//! `a < b` → `a <= b` and `a >= b`; `a == b` → `a != b`.

use syn::{BinOp, Expr, ExprBinary, visit::Visit};

use super::{literal, operator_edit};
use crate::{
    Change, Family, Sign, Watch,
    identity::Context,
    mutant::Placement,
    source::Shape,
    syntax::{expr_span, span_of},
    walk::{Proposal, Walker},
};

pub(crate) fn applies(binary: &ExprBinary) -> bool {
    use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(binary.op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
}

pub(crate) fn propose(walker: &mut Walker, binary: &ExprBinary) {
    let (left, right) = (expr_span(&binary.left), expr_span(&binary.right));
    let (span, operator) = (left.start..right.end, span_of(&binary.op));
    let old = &walker.text[operator.clone()];
    let (boundary, negation) = match old {
        "<" => (Some("<="), ">="),
        "<=" => (Some("<"), ">"),
        ">" => (Some(">="), "<="),
        ">=" => (Some(">"), "<"),
        "==" => (None, "!="),
        _ => (None, "=="),
    };
    let guard =
        walker.guard(binary, span.clone(), Shape::Comparison { operator: operator.clone() });
    let watch = |gap: i8, absent: String| match guard {
        Placement::Guard { site, .. } => {
            Change::Watched(Watch { site, sign: Sign::Gap(gap), conclusive: true, absent })
        }
        _ => Change::Unknown,
    };
    let (left_text, right_text) = (walker.quote(&left), walker.quote(&right));
    let tie = watch(0, format!("none with `{left_text} == {right_text}`"));
    let context = Context::of(binary);
    for (new, change) in
        boundary.map(|new| (new, tie)).into_iter().chain([(negation, Change::Certain)])
    {
        let edit = operator_edit(walker.text, &binary.left, operator.clone(), new);
        let description = format!("replace `{old}` with `{new}` in `{}`", walker.quote(&span));
        let proposal = Proposal::new(Family::Comparison, edit, description, &context);
        walker.propose(proposal.placed(guard).changing(change));
    }

    let sides: [(&Expr, &Expr, &str, i8); 2] = [
        (&binary.right, &binary.left, &left_text, 1),
        (&binary.left, &binary.right, &right_text, -1),
    ];
    for (side, other, other_text, direction) in sides {
        // Moving a bound by one shows only to the one value that changes sides.
        let excludes_bound = matches!((old, direction), ("<" | ">=", 1) | (">" | "<=", -1));
        let change = |bound: i128, step: i8| match old {
            "==" | "!=" => Change::Unknown,
            _ => {
                let offset = if excludes_bound { step.min(0) } else { step.max(0) };
                let telling = bound + i128::from(offset);
                watch(offset * direction, format!("none with `{other_text} == {telling}`"))
            }
        };
        let unsigned = walker.locals.is_unsigned(other);
        literal::nudge(
            walker,
            side,
            &literal::Around { span: &span, context: &context, unsigned },
            change,
        );
    }
    walker.visit_expr(&binary.left);
    walker.visit_expr(&binary.right);
}
