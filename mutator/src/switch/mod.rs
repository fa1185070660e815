//! One text of a file that holds all of its mutants, each behind a run-time switch.
//!
//! Guards are spliced in by byte range and add no line, so `line!()` and panic locations hold.

mod arguments;
mod blame;
mod board;
mod guards;
mod one_line;
mod probes;
mod render;
mod splice;
mod trace;
mod values;
mod writer;

pub use self::{
    arguments::macros_around,
    blame::{CompileError, Holder},
    board::{Form, Switch, Switchboard},
    trace::Visibility,
    writer::RUNTIME_CRATE,
};
