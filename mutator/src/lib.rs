//! Source text in; mutants, and one text that can switch between them, out.
//!
//! This crate reads source files and starts no process. It serves `cargo-mutate`, whose command
//! line and files are the supported interface.

mod attributes;
mod catalog;
mod const_use;
mod features;
mod filters;
mod identity;
mod inference;
mod inventory;
mod limits;
mod locals;
mod lookups;
mod macros;
mod markers;
mod mutant;
mod nesting;
mod neutral_edits;
mod operators;
mod options;
mod outline;
mod overlap;
mod packed;
mod parse;
mod paths;
mod problem;
mod runs;
mod shape;
mod site;
mod source;
mod span;
mod switch;
mod syntax;
mod tokens;
mod walk;
mod words;

pub use catalog::{Catalog, MutantKey};
pub use features::Features;
pub use inventory::{Checks, TestItem, TestKind};
pub use macros::text::macro_calls;
pub use model::Operator as Family;
pub use mutant::{Change, Edit, Mutant, Sign, Skip, Watch};
pub use options::{CompileTime, CrateRoot, Filters, Options, RootKind};
pub use outline::{Body, Code, Effect, Item, Name, example_at, examples_in, examples_of_source};
pub use parse::on_large_stack;
pub use paths::{real_path, with_slashes};
pub use problem::{ParseError, Problem};
pub use source::{Marker, Obstacle, SourceFile, Unit, Unmutated, is_presence_variable};
pub use span::Span;
pub use switch::{
    CompileError, Form, Holder, RUNTIME_CRATE, Switch, Switchboard, Visibility, macros_around,
};
pub use words::{first_word, is_in_word, words_in};
