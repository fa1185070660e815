//! The user's files at one moment, and the scratch copies in which everything is built and run.

mod git;
pub(crate) mod restore;
pub(crate) mod scratch;
pub(crate) mod seed;
pub(crate) mod snapshot;
