//! One pass over a file. The walker keeps track of where it is, offers each node to the operators,
//! and makes mutants of their edits.

mod captures;
mod constants;
mod exclusions;
mod expressions;
mod file;
mod findings;
mod functions;
mod items;
mod macro_units;
mod macros;
mod modules;
mod mutants;
mod patterns;
mod placement;
mod returns;
mod scope;
mod statements;
mod unwalked;
mod visit;
mod walker;

pub(crate) use self::{
    file::read,
    findings::{Findings, Module},
};
