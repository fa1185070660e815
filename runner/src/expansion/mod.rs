//! A proc-macro's mutant acts while its callers are compiled. So each crate and doctest that could call
//! one is compiled again on its own, as cargo or rustdoc did it, with the mutant switched on.

pub(crate) mod callers;
pub(crate) mod compiler;
mod doctests;
mod outsiders;
