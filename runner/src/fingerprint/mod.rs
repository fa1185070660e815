//! One fingerprint for each test. The cache and the pre-merge check both ask it whether a test is the
//! same as it was.
//!
//! It starts from the compiler's own list of each crate's files and variables, cargo's account of how
//! each was built, and the record. All of a crate counts for all of its tests, but for what is shown to
//! matter only to some: an item that has to be named, a function that has to be entered.

mod affected;
mod all;
mod crates;
mod dependents;
mod files;
mod graph;
mod outsiders;
mod sources;
mod starts;
mod unmutated;

pub(crate) use self::{
    affected::Affected,
    all::{Fingerprints, Subject},
};
