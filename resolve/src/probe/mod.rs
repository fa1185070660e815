//! A probe is a test with holes in place of its literals, which shows values in place of checking them.

mod calls;
pub(crate) mod compile;
mod constructors;
mod observers;
pub(crate) mod places;
pub(crate) mod plan;
mod search_text;
mod slices;
pub(crate) mod steps;
mod values;
mod writer;
