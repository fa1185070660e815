//! The literals in a piece of code, as values and as holes.

use mutator::Span;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use runner::search::messages::Value;
use syn::{
    Expr, Lit, Token,
    punctuated::Punctuated,
    spanned::Spanned,
    visit::{self, Visit},
};

use super::items::{Fragment, Mentions};
use crate::hole::{Hole, Kind, Number};

/// A longer one is data, which a test does not spell out again.
const LONGEST_TEXT: usize = 300;

pub(super) fn mentions(code: &impl ToTokens) -> Mentions {
    fn add(tokens: TokenStream, to: &mut Mentions) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => add(group.stream(), to),
                TokenTree::Ident(word) => _ = to.words.insert(word.to_string()),
                TokenTree::Literal(it) => to.literals.extend(scalar(&Lit::new(it)).map(|it| it.1)),
                TokenTree::Punct(_) => {}
            }
        }
    }
    let mut all = Mentions::default();
    add(code.to_token_stream(), &mut all);
    all
}

fn scalar(literal: &Lit) -> Option<(Kind, Value)> {
    let number = Number {
        type_name: literal.suffix().into(),
        has_suffix: true,
        is_hexadecimal: literal.to_token_stream().to_string().starts_with("0x"),
    };
    Some(match literal {
        Lit::Str(it) if it.value().len() <= LONGEST_TEXT => (Kind::Text, Value::Text(it.value())),
        Lit::ByteStr(it) if it.value().len() <= LONGEST_TEXT => {
            (Kind::Bytes, Value::Bytes(it.value()))
        }
        Lit::Byte(it) => (Kind::Byte, Value::Whole(it.value().into())),
        Lit::Char(it) => (Kind::Char, Value::Whole(it.value() as i128)),
        Lit::Bool(it) => (Kind::Bool, Value::Whole(it.value.into())),
        Lit::Int(it) if it.suffix().starts_with('f') => {
            (Kind::Real(number), Value::Real(it.base10_parse().ok()?))
        }
        Lit::Int(it) => (Kind::Whole(number), Value::Whole(it.base10_parse().ok()?)),
        Lit::Float(it) => (Kind::Real(number), Value::Real(it.base10_parse().ok()?)),
        _ => return None,
    })
}

pub(super) fn arguments(call: &syn::Macro) -> Vec<Expr> {
    let parsed = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
    parsed.map(Vec::from_iter).unwrap_or_default()
}

pub(super) fn macro_name(call: &syn::Macro) -> String {
    call.path.segments.last().map(|it| it.ident.to_string()).unwrap_or_default()
}

/// The text within `span`, cut at each literal that `visit` comes to and that could be a variable.
pub(super) fn fragments(text: &str, span: Span, visit: impl FnOnce(&mut Holes)) -> Vec<Fragment> {
    let (mut holes, mut done, mut all) = (Holes(Vec::new()), span.start, Vec::new());
    visit(&mut holes);
    holes.0.sort_by_key(|(at, _)| at.start);
    let between = |from, to| Fragment::Text(text.get(from..to).unwrap_or("").replace("\r\n", "\n"));
    for (at, hole) in holes.0 {
        all.extend([between(done, at.start), Fragment::Literal(hole)]);
        done = at.end;
    }
    all.push(between(done, span.end));
    all
}

pub(super) struct Holes(Vec<(Span, Hole)>);

fn value_of(expr: &Expr) -> Option<(Kind, Value)> {
    let list = |items: Vec<&Expr>| {
        let items: Vec<_> = items.into_iter().map(value_of).collect::<Option<_>>()?;
        let kind = items.first()?.0.clone();
        let is_flat = !matches!(kind, Kind::Slice(_) | Kind::Vector(_) | Kind::Bytes);
        is_flat.then(|| (Box::new(kind), Value::List(items.into_iter().map(|it| it.1).collect())))
    };
    match expr {
        Expr::Lit(it) => scalar(&it.lit),
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Neg(_)) => match value_of(&it.expr)? {
            (kind, Value::Whole(value)) => Some((kind, Value::Whole(-value))),
            (kind, Value::Real(value)) => Some((kind, Value::Real(-value))),
            _ => None,
        },
        Expr::Reference(it) if let (Expr::Array(array), None) = (&*it.expr, it.mutability) => {
            list(array.elems.iter().collect()).map(|(kind, value)| (Kind::Slice(kind), value))
        }
        Expr::Macro(it) if macro_name(&it.mac) == "vec" => {
            list(arguments(&it.mac).iter().collect())
                .map(|(kind, value)| (Kind::Vector(kind), value))
        }
        _ => None,
    }
}

impl Visit<'_> for Holes {
    fn visit_expr(&mut self, expr: &Expr) {
        match (value_of(expr), expr) {
            (Some((kind, initial)), _) => {
                self.0.push((
                    expr.span().byte_range(),
                    Hole { kind, initial, name: None, maker: None },
                ));
            }
            (_, Expr::Repeat(it)) => self.visit_expr(&it.expr),
            (_, Expr::MethodCall(it)) if it.method.to_string().starts_with("expect") => {
                self.visit_expr(&it.receiver);
            }
            (_, Expr::Const(_)) => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if macro_name(call) == "vec" {
            arguments(call).iter().for_each(|it| self.visit_expr(it));
        }
    }

    fn visit_pat(&mut self, _: &syn::Pat) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_path(&mut self, _: &syn::Path) {}
    fn visit_item(&mut self, _: &syn::Item) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}
