//! Writes an assertion that holds for today's value, and not for a mutant's.

pub(crate) mod choice;
mod comparison;
mod debug_text;
mod expected;
mod pattern;
