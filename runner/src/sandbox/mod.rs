//! What a run can touch. The engines say what to run, and this module says where it may write,
//! which network it has, and what may run beside it.

pub(crate) mod access;
pub(crate) mod fit;
pub(crate) mod notice;
mod places;
mod plans;
pub(crate) mod run;
mod turns;
pub(crate) mod unwatched;
