//! The output formats, `patch` and `merge`, through the crate's public functions.

mod audit;
mod explain;
mod findings;
mod github;
mod hostile;
mod html;
mod layout;
mod machine;
mod markdown;
mod merge;
mod packages;
mod patch;
mod rank;
mod samples;
mod suggestions;
mod text;
mod wording;
