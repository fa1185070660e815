//! The operators, a family to a file. An operator is a function that gets one [`Node`] and a
//! [`Context`], and returns the edits that it would make there. It visits no other node and keeps
//! no state: the walker decides which edits become mutants, and how each gets into the build.

mod arithmetic;
mod binary;
mod bitwise;
mod body;
mod body_values;
mod comparison;
mod condition;
mod deletion;
mod earlier_arms;
mod error;
mod literal;
mod logical;
mod method;
mod node;
mod proposal;
mod same_value;
mod text;

pub(crate) use self::{
    earlier_arms::EarlierArms,
    node::{ConditionOf, Context, Ending, Node, RangeUse},
    proposal::{Guard, Proposal},
};

pub(crate) const OPERATORS: &[fn(Node, &Context) -> Vec<Proposal>] = &[
    comparison::propose,
    arithmetic::propose,
    bitwise::propose,
    logical::propose,
    condition::propose,
    deletion::propose,
    body::propose,
    literal::propose,
    text::propose,
    method::propose,
    error::propose,
];
