//! What a test can name and call: the project's modules, types, functions and tests, as far as
//! their text shows. It may be wrong, since the compiler checks all that is written from it.

pub(crate) mod callers;
mod declare;
mod define;
mod inference;
pub(crate) mod items;
mod literals;
pub(crate) mod paths;
pub(crate) mod read;
mod resolver;
mod test_code;
pub(crate) mod ty;
mod typing;
