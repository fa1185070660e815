//! The command as its users meet it: the real binary, cargo and git, on tiny projects.
//!
//! A build costs about a second, so one test often plays several steps on one project.

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod bad_input;
mod baseline;
mod checkout;
mod comparisons;
mod equivalents;
mod explain;
mod git;
mod hooks;
mod identity;
mod in_diff;
mod list;
mod loosening;
mod merges;
mod prepared;
mod rank;
mod run;
mod setup;
mod shards;
mod shop;
mod side_doors;
mod since;
mod suggest;
mod unjudged;
mod upgrade;
mod weakened;
