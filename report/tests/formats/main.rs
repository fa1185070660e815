//! The output formats, `patch` and `merge`, through the crate's public functions.

mod hostile;
mod machine;
mod markdown;
mod merge;
mod patch;
mod samples;
mod text;
