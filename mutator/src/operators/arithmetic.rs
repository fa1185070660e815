//! `a + b` → `a - b`, `a & b` → `a | b`, and their assigning forms.

use proc_macro2::TokenStream;
use quote::{ToTokens, TokenStreamExt, quote};
use syn::{Expr, ExprBinary, visit::Visit};

use super::operator_edit;
use crate::{
    Change, Family, Sign, Span, Watch,
    identity::Context,
    mutant::Placement,
    source::Shape,
    syntax::{end_of, expr_span, integer, is_integer, span_of},
    walk::{Proposal, Walker},
};

/// An operator, how tightly it binds, its family, and what it becomes.
const OPERATORS: [(&str, u8, Family, &[&str]); 10] = [
    ("*", 6, Family::Arithmetic, &["+", "/"]),
    ("/", 6, Family::Arithmetic, &["*", "%"]),
    ("%", 6, Family::Arithmetic, &["/", "+"]),
    ("+", 5, Family::Arithmetic, &["-", "*"]),
    ("-", 5, Family::Arithmetic, &["+", "/"]),
    ("<<", 4, Family::Bitwise, &[">>"]),
    (">>", 4, Family::Bitwise, &["<<"]),
    ("&", 3, Family::Bitwise, &["|", "^"]),
    ("^", 2, Family::Bitwise, &["&", "|"]),
    ("|", 1, Family::Bitwise, &["&", "^"]),
];

/// A guard spells its run once for each mutant, so a longer run is cut into several guards.
const LONGEST_RUN: usize = 10;

fn row(operator: &str) -> Option<(u8, Family, &'static [&'static str])> {
    let (_, binding, family, becomes) = OPERATORS.iter().find(|row| row.0 == operator)?;
    Some((*binding, *family, becomes))
}

pub(crate) fn propose(walker: &mut Walker, whole: &Expr, binary: &ExprBinary) {
    match walker.text[span_of(&binary.op)].strip_suffix('=') {
        Some(operator) => assignment(walker, whole, binary, operator),
        None => run(walker, whole, expr_span(whole), false),
    }
}

fn assignment(walker: &mut Walker, whole: &Expr, binary: &ExprBinary, old: &str) {
    if let Some((_, family, becomes)) = row(old) {
        let (span, context) = (expr_span(whole), Context::of(whole));
        let placement = Placement::at(walker.site(span.clone(), Shape::Swap));
        for new in becomes.iter().filter(|new| is_worth_trying(old, new, &binary.right)) {
            let description =
                format!("replace `{old}=` with `{new}=` in `{}`", walker.quote(&span));
            let edit = crate::Edit::new(span_of(&binary.op), format!("{new}="));
            let reverses = matches!((old, *new), ("+", "-") | ("-", "+"));
            let is_certain = reverses && integer(&binary.right).is_some();
            let change = if is_certain { Change::Certain } else { Change::Unknown };
            let proposal = Proposal::new(family, edit, description, &context);
            walker.propose(proposal.placed(placement).changing(change));
        }
    }
    walker.visit_expr(&binary.left);
    walker.visit_expr(&binary.right);
}

/// A run of operators with no parentheses between them. An edit can regroup it, so its mutants
/// share a guard that spells out the whole run. `is_inner` is for the far part of a cut one.
fn run(walker: &mut Walker, whole: &Expr, span: Span, is_inner: bool) {
    let (mut operands, mut operators) = (Vec::new(), Vec::new());
    flatten(walker.text, whole, &mut { LONGEST_RUN }, &mut operands, &mut operators);
    operands.reverse();
    operators.reverse();
    let shape = Shape::Chain { operators: operators.clone() };
    let uncut = operands.iter().filter(|operand| as_run(walker.text, operand).is_none());
    let guard = walker.guard(&Operands(uncut.copied().collect()), span.clone(), shape);
    for (at, operator) in operators.iter().enumerate() {
        let old = &walker.text[operator.clone()];
        let Some((binding, family, becomes)) = row(old) else { continue };
        let (left, right) = (nearest(walker.text, operands[at]), operands[at + 1]);
        let symbol = old.to_owned();
        let context = Context::of(quote!(#left #symbol #right));
        let shown = walker.quote(&(expr_span(left).start..expr_span(right).end));
        for new in becomes.iter().filter(|new| is_worth_trying(old, new, right)) {
            let new_binding = row(new).map_or(binding, |row| row.0);
            let borders_cut =
                [operands[at], right].iter().any(|o| as_run(walker.text, o).is_some());
            let escapes =
                (new_binding > binding && borders_cut) || (new_binding < binding && is_inner);
            let change = match guard {
                Placement::Guard { site, .. } if operators.len() == 1 && !is_inner => {
                    Change::Watched(Watch {
                        site,
                        sign: Sign::Operator(new.as_bytes()[0]),
                        conclusive: true,
                        absent: format!("none where `{new}` gives another result than `{shown}`"),
                    })
                }
                _ => Change::Unknown,
            };
            let edit = operator_edit(walker.text, left, operator.clone(), new);
            let description = format!("replace `{old}` with `{new}` in `{shown}`");
            let proposal = Proposal::new(family, edit, description, &context).changing(change);
            walker.propose(proposal.placed(if escapes { Placement::Copy } else { guard }));
        }
    }
    for (at, operand) in operands.into_iter().enumerate() {
        match as_run(walker.text, operand) {
            Some(_) if at == 0 => run(walker, operand, span.start..end_of(operand), true),
            Some(_) => run(walker, operand, expr_span(operand), true),
            None => walker.visit_expr(operand),
        }
    }
}

/// Spelled only if a guard asks for their tokens.
struct Operands<'e>(Vec<&'e Expr>);

impl ToTokens for Operands<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.append_all(&self.0);
    }
}

fn as_run<'e>(text: &str, expr: &'e Expr) -> Option<&'e ExprBinary> {
    match expr {
        Expr::Binary(binary) if row(&text[span_of(&binary.op)]).is_some() => Some(binary),
        _ => None,
    }
}

/// The last operand of a run, or the expression itself.
fn nearest<'e>(text: &str, expr: &'e Expr) -> &'e Expr {
    as_run(text, expr).map_or(expr, |binary| nearest(text, &binary.right))
}

/// Collects from right to left, until `budget` operators are taken.
fn flatten<'e>(
    text: &str,
    expr: &'e Expr,
    budget: &mut usize,
    operands: &mut Vec<&'e Expr>,
    operators: &mut Vec<Span>,
) {
    match as_run(text, expr) {
        Some(binary) if *budget > 0 => {
            *budget -= 1;
            flatten(text, &binary.right, budget, operands, operators);
            operators.push(span_of(&binary.op));
            flatten(text, &binary.left, budget, operands, operators);
        }
        _ => operands.push(expr),
    }
}

/// False where the edit is plainly no change, or plainly does not compile.
fn is_worth_trying(old: &str, new: &str, right: &Expr) -> bool {
    let neutral = |operator: &str| match operator {
        "*" | "/" => is_integer(right, "1"),
        "+" | "-" | "<<" | ">>" | "|" | "^" => is_integer(right, "0"),
        _ => false,
    };
    let is_text = matches!(right, Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(_), .. }));
    !(is_text || neutral(old) && neutral(new))
}
