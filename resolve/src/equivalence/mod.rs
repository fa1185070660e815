//! Proves that no test can kill a mutant: the optimiser makes the same code of its function as of
//! the original, with the checks that the tests have.

mod copies;
mod llvm;
pub(crate) mod proof;
mod sameness;
