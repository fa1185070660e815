//! What the families that replace a binary operator share.

use model::Operator;
use proc_macro2::TokenStream;
use quote::{ToTokens, TokenStreamExt, quote};
use syn::{Expr, ExprBinary};

use super::{Context, Guard, Node, Proposal};
use crate::{
    Change, Edit, Sign, Span, Watch,
    identity::Spelling,
    runs::{Run, as_arithmetic, precedence},
    site::Shape,
    syntax::{expr_span, integer, is_assignment, is_integer, span_of},
};

/// Each operator, and those that take its place.
pub(super) type Table = [(&'static str, &'static [&'static str])];

/// Replaces the operators of `a + b * c` or of `a += b` as the table says.
pub(super) fn replace_operators(
    node: Node,
    context: &Context,
    family: Operator,
    table: &Table,
) -> Vec<Proposal> {
    match node {
        Node::ArithmeticRun(run) => in_run(run, context, family, table),
        Node::Expression(whole @ Expr::Binary(binary)) if is_assignment(whole) => {
            in_assignment(binary, context, family, table)
        }
        _ => Vec::new(),
    }
}

/// Replaces the binary operator after `left`, with what the new one needs in order to parse.
pub(super) fn operator_edit(text: &str, left: &Expr, operator: Span, new: &str) -> Edit {
    // `a*/b`, `a|&b` and `a<-b` would each make a new token.
    let glues = text[operator.end..].starts_with(['*', '&', '|', '-', '<', '/']);
    let new = if glues { format!("{new} ") } else { new.to_owned() };
    let mut last = left;
    while let Expr::Binary(binary) = last {
        last = &binary.right;
    }
    // After a cast, `<` would open the type's generic arguments.
    if matches!(last, Expr::Cast(_)) && matches!(new.trim(), "<" | "<<") {
        let cast = expr_span(last);
        let (operand, gap) = (&text[cast.clone()], &text[cast.end..operator.start]);
        let space = if gap.ends_with(char::is_whitespace) { "" } else { " " };
        return Edit::new(cast.start..operator.end, format!("({operand}){gap}{space}{new}"));
    }
    Edit::new(operator, new)
}

fn in_assignment(
    binary: &ExprBinary,
    context: &Context,
    family: Operator,
    table: &Table,
) -> Vec<Proposal> {
    let old = context.text[span_of(&binary.op)].trim_end_matches('=');
    let mut proposals = Vec::new();
    for new in replacements(table, old, &binary.right) {
        let span = span_of(binary);
        let description = format!("replace `{old}=` with `{new}=` in `{}`", context.quote(&span));
        let edit = Edit::new(span_of(&binary.op), format!("{new}="));
        let reverses = matches!((old, new), ("+", "-") | ("-", "+"));
        let is_certain = reverses && integer(&binary.right).is_some();
        let change = if is_certain { Change::Certain } else { Change::Unknown };
        let proposal = Proposal::new(family, edit, description, &Spelling::of(binary));
        proposals.push(proposal.behind(Guard::new(span, Shape::Swap)).changing(change));
    }
    proposals
}

/// An edit can regroup a run, so its mutants share a guard that spells out the whole run.
fn in_run(run: &Run, context: &Context, family: Operator, table: &Table) -> Vec<Proposal> {
    let shape = Shape::Chain { operators: run.operators.clone() };
    let guard = context.guard_unless_constant(&Operands(run), run.span.clone(), shape);
    let mut proposals = Vec::new();
    for (at, operator) in run.operators.iter().enumerate() {
        let old = &context.text[operator.clone()];
        let (left, right) = (last_operand(run.operands[at]), run.operands[at + 1]);
        let replacements = replacements(table, old, right);
        if replacements.is_empty() {
            continue;
        }
        let spelling = Spelling::of(quote!(#left #old #right));
        let shown = run.quote(at, left, context.text);
        for new in replacements {
            let change = match &guard {
                Some(guard) if run.operators.len() == 1 && !run.is_inner => {
                    Change::Watched(Watch {
                        site: guard.clone(),
                        sign: Sign::Operator(new.as_bytes()[0]),
                        conclusive: true,
                        absent: format!("none where `{new}` gives another result than `{shown}`"),
                    })
                }
                _ => Change::Unknown,
            };
            let edit = operator_edit(context.text, left, operator.clone(), new);
            let description = format!("replace `{old}` with `{new}` in `{shown}`");
            let proposal = Proposal::new(family, edit, description, &spelling).changing(change);
            if regroups_across_a_cut(run, at, old, new) {
                proposals.push(proposal);
            } else {
                proposals.push(proposal.behind(guard.clone()));
            }
        }
    }
    proposals
}

/// Whether the new operator would take an operand from another part of a run that was cut.
fn regroups_across_a_cut(run: &Run, at: usize, old: &str, new: &str) -> bool {
    let borders_cut = run.operands[at..=at + 1].iter().any(|it| as_arithmetic(it).is_some());
    let (old, new) = (precedence(old), precedence(new));
    (new > old && borders_cut) || (new < old && run.is_inner)
}

/// Leaves out the edits that are plainly no change, or that plainly do not compile.
fn replacements(table: &Table, old: &str, right: &Expr) -> Vec<&'static str> {
    if matches!(right, Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(_), .. })) {
        return Vec::new();
    }
    let is_neutral = |operator: &str| match operator {
        "*" | "/" => is_integer(right, "1"),
        "+" | "-" | "<<" | ">>" | "|" | "^" => is_integer(right, "0"),
        _ => false,
    };
    let all = table.iter().filter(|row| row.0 == old).flat_map(|row| row.1).copied();
    all.filter(|new| !(is_neutral(old) && is_neutral(new))).collect()
}

/// The last operand of a run, or else the expression itself.
fn last_operand(expr: &Expr) -> &Expr {
    as_arithmetic(expr).map_or(expr, |binary| last_operand(&binary.right))
}

/// The operands of a run, without the parts that were cut off. They are spelled only on demand.
struct Operands<'a>(&'a Run<'a>);

impl ToTokens for Operands<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.append_all(self.0.operands.iter().filter(|it| as_arithmetic(it).is_none()));
    }
}
