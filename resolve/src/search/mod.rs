//! Looks for inputs on which a probe shows a mutant, and then for the smallest.

pub(crate) mod cases;
mod corpus;
pub(crate) mod explorer;
pub(crate) mod goals;
mod operands;
mod smaller;
mod variation;
