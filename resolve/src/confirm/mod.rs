//! Shows by plain builds that a test passes today, harms nothing, and fails on its mutants.

mod batches;
mod effects;
pub(crate) mod trial;
