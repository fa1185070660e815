//! Reads code that is no plain Rust: the rules of a macro, the input of a call, and syntax that
//! the parser does not know. Every token keeps its place in the file.

pub(crate) mod definitions;
pub(crate) mod fragments;
pub(crate) mod known;
pub(crate) mod logic;
pub(crate) mod repair;
pub(crate) mod repetitions;
pub(crate) mod rules;
pub(crate) mod templates;
pub(crate) mod text;
