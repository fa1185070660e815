//! Runs of binary operators with no parentheses between them, such as `a + b * c` or `a && b || c`.
//! An edit of one operator can regroup its neighbours, so a run is mutated as a whole.

use syn::{BinOp, Expr, ExprBinary};

use crate::{
    Span,
    syntax::{end_of, excerpt, expr_span, span_of, start_of},
};

/// A guard spells its run once for each mutant, so a longer arithmetic run is cut into several.
const LONGEST_RUN: usize = 10;

pub(crate) struct Run<'e> {
    pub whole: &'e Expr,
    pub span: Span,
    /// One more than there are operators. Where the run was cut, an operand is the rest of it.
    pub operands: Vec<&'e Expr>,
    pub operators: Vec<Span>,
    /// For each operator, the expression that it makes of all that it binds.
    expressions: Vec<Span>,
    /// This run is what was cut off another.
    pub is_inner: bool,
}

impl<'e> Run<'e> {
    pub fn logical(whole: &'e Expr) -> Run<'e> {
        Run::of(whole, expr_span(whole), as_logical, usize::MAX)
    }

    pub fn arithmetic(whole: &'e Expr) -> Run<'e> {
        Run::of(whole, expr_span(whole), as_arithmetic, LONGEST_RUN)
    }

    /// The operand at this position, if that is a part of the run that was cut off.
    pub fn inner(&self, at: usize) -> Option<Run<'e>> {
        let operand = self.operands[at];
        as_arithmetic(operand)?;
        // Finding the start of a long sum anew would visit all of its terms.
        let span = if at == 0 { self.span.start..end_of(operand) } else { expr_span(operand) };
        Some(Run { is_inner: true, ..Run::of(operand, span, as_arithmetic, LONGEST_RUN) })
    }

    /// The expression of the operator at this position, for a description. If the operator lies past
    /// the end of the quotation, that starts from the operand `before` it.
    pub fn quote(&self, at: usize, before: &Expr, text: &str) -> String {
        let (whole, near) = (&self.expressions[at], start_of(before));
        if near > whole.start && excerpt(&text[whole.start..self.operators[at].end]).ends_with('…')
        {
            return format!("… {}", excerpt(&text[near..whole.end]));
        }
        excerpt(&text[whole.clone()])
    }

    fn of(whole: &'e Expr, span: Span, as_link: AsLink, mut budget: usize) -> Run<'e> {
        let (start, (operands, operators, expressions)) = (span.start, Default::default());
        let mut run = Run { whole, span, operands, operators, expressions, is_inner: false };
        run.collect(whole, start, as_link, &mut budget);
        run.operands.reverse();
        run.operators.reverse();
        run.expressions.reverse();
        run
    }

    /// Collects from right to left, until `budget` operators are taken.
    fn collect(&mut self, expr: &'e Expr, start: usize, as_link: AsLink, budget: &mut usize) {
        match as_link(expr) {
            Some(binary) if *budget > 0 => {
                *budget -= 1;
                self.collect(&binary.right, start_of(&binary.right), as_link, budget);
                self.operators.push(span_of(&binary.op));
                self.expressions.push(start..end_of(expr));
                self.collect(&binary.left, start, as_link, budget);
            }
            _ => self.operands.push(expr),
        }
    }
}

type AsLink = fn(&Expr) -> Option<&ExprBinary>;

pub(crate) fn as_logical(expr: &Expr) -> Option<&ExprBinary> {
    match expr {
        Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => Some(binary),
        _ => None,
    }
}

/// Bitwise operators and shifts count as arithmetic here.
pub(crate) fn as_arithmetic(expr: &Expr) -> Option<&ExprBinary> {
    use BinOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
    let Expr::Binary(binary) = expr else { return None };
    match binary.op {
        Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) => Some(binary),
        BitAnd(_) | BitOr(_) | BitXor(_) | Shl(_) | Shr(_) => Some(binary),
        _ => None,
    }
}

/// How tightly an arithmetic operator binds.
pub(crate) fn precedence(operator: &str) -> u8 {
    match operator {
        "*" | "/" | "%" => 6,
        "+" | "-" => 5,
        "<<" | ">>" => 4,
        "&" => 3,
        "^" => 2,
        _ => 1,
    }
}
