//! What the walk of one file starts from, and what it gives.

use camino::{Utf8Path, Utf8PathBuf};

use super::scope::ItemScope;
use crate::{
    CrateRoot, Problem, RootKind, SourceFile, Span, attributes::DefaultSource, const_use::ConstUse,
    macros::definitions::Definition, shape::Declarations,
};

/// A file to read, with what it inherits from the place that declares it.
#[derive(Clone)]
pub(crate) struct Module<'a> {
    pub root: &'a CrateRoot,
    /// The path as rustc would spell it. The file need not exist, since a `cfg` may leave it out.
    pub file: Utf8PathBuf,
    /// Where the files of its own modules are.
    pub folder: Utf8PathBuf,
    pub inherited: ItemScope,
    /// An `include!` makes the file an expression.
    pub is_expression: bool,
    /// No plain declaration names the file. One that does knows more, and is followed first.
    pub is_guess: bool,
    pub declared_at: usize,
}

impl<'a> Module<'a> {
    pub fn root(root: &'a CrateRoot) -> Self {
        let is_test = matches!(root.kind, RootKind::Test | RootKind::BuildScript);
        Module {
            root,
            file: root.path.clone(),
            folder: folder_of(&root.path),
            inherited: ItemScope { is_test, ..ItemScope::default() },
            is_expression: false,
            is_guess: false,
            declared_at: 0,
        }
    }
}

pub(super) fn folder_of(file: &Utf8Path) -> Utf8PathBuf {
    file.parent().unwrap_or(file).to_owned()
}

/// What one file holds, before the files are put together.
#[derive(Default)]
pub(crate) struct Findings<'a> {
    pub file: SourceFile,
    pub modules: Vec<Module<'a>>,
    pub problems: Vec<Problem>,
    pub const_use: ConstUse,
    /// Names of types, each with the `Default` that this file gives it.
    pub types: Vec<(String, DefaultSource)>,
    pub declarations: Declarations,
    pub macros: Vec<Definition>,
    /// The macro calls in product code.
    pub calls: Vec<(String, Span)>,
}
