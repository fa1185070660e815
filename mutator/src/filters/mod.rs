//! The filters that have to read more than one name: what some code does, a file's header, and the
//! patterns that were written for cargo-mutants.

pub(crate) mod branches;
mod effects;
pub(crate) mod foreign_names;
pub(crate) mod header;
pub(crate) mod statements;
