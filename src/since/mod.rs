//! A change: everything between the merge base and the working tree.

pub mod base;
mod causes;
pub mod change;
mod inputs;
mod loosening;
mod measure;
pub mod premerge;
mod scope;
pub mod test_set;
mod unjudged;
pub mod weakened;
mod widen;
