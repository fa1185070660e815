//! Turns cases into the few tests that kill the most, as a maintainer would write them.

mod body;
pub(crate) mod cover;
pub(crate) mod draft;
pub(crate) mod insertion;
mod name;
pub(crate) mod rustfmt;
