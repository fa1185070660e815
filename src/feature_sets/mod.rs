//! Several sets of features in one run: each is a job of its own, and their answers are joined.

pub mod join;
pub mod set;
pub mod suggest;
