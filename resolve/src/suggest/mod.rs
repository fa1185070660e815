//! Finds tests for survivors, stage by stage: probes, inputs, cases, drafts, and plain builds.

pub(crate) mod answer;
mod conclude;
mod explore;
mod panics;
mod prepare;
pub(crate) mod stages;
