// The root of the library that probes call. The project's own compiler builds it, on top of the runtime.

// That compiler may not have the method yet.
#![allow(clippy::manual_is_multiple_of)]

mod driver;
mod inputs;
#[allow(dead_code)]
mod messages;
mod run;
mod views;

pub use {driver::search, inputs::*, run::done, views::*};
