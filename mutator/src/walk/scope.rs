//! Where the walk is. Each level changes what it needs, and inherits the rest.

use std::{rc::Rc, sync::Arc};

use camino::Utf8PathBuf;
use model::Operator;
use regex::Regex;

use super::captures::Captures;
use crate::{
    Features, Skip, Span, filters::branches::SkippedBranch, inference::Clues, locals::Locals,
    macros::repetitions::Repetitions, mutant::Placement,
};

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub item: ItemScope,
    pub macros: MacroScope,
    /// The position of the enclosing unit among those of the file.
    pub unit: Option<usize>,
    pub code: CodeScope,
    /// The variables of the enclosing function, which a macro that it defines can name too.
    pub locals: Rc<Locals>,
    /// The type of the enclosing `impl`.
    pub self_type: Option<String>,
    /// The inline modules around this point, as folders.
    pub folder: Option<Utf8PathBuf>,
    /// The path within the file as cargo-mutants writes it, ending in `::`.
    pub foreign_path: String,
}

/// What comes down from the enclosing items, also into the files of their modules.
#[derive(Clone, Default)]
pub(crate) struct ItemScope {
    /// The path of the enclosing module, type or function, ending in `::`.
    pub path: String,
    pub is_test: bool,
    /// A digest of the `cfg`s above, which can switch a test off.
    pub cfg_digest: String,
    /// Those `cfg`s above that `test` can satisfy, as attributes with `test` taken for false.
    pub beyond_tests: String,
    /// What the `cfg`s above ask for. `None` below none.
    pub features: Option<Arc<Features>>,
    /// Each is for one family, or for all.
    pub skips: Vec<(Option<Operator>, Skip)>,
    pub exclusions: Vec<Exclusion>,
}

/// A `#[mutants::exclude_re(..)]`.
#[derive(Clone)]
pub(crate) struct Exclusion {
    pub pattern: Regex,
    /// Its position among the file's markers. `None` in the file of a module below it.
    pub marker: Option<usize>,
}

impl Exclusion {
    pub(super) fn in_another_file(&self) -> Exclusion {
        Exclusion { pattern: self.pattern.clone(), marker: None }
    }
}

#[derive(Clone, Default)]
pub(super) struct MacroScope {
    /// The walk is in a macro's rules or input.
    pub is_inside: bool,
    /// Other crates can expand the macro, doctests among them.
    pub is_exported: bool,
    /// The repetitions of the enclosing rule of a `macro_rules!`.
    pub rule: Option<Rc<Repetitions>>,
    /// The end of the item around the macro, and the `cfg` attributes since that item's start.
    pub holder: Option<(usize, Vec<Span>)>,
}

/// What starts afresh in each unit.
#[derive(Clone, Default)]
pub(super) struct CodeScope {
    /// The last site that a run passes before this point.
    pub anchor: usize,
    /// See [`crate::Mutant::statement`].
    pub statement: Option<usize>,
    /// See [`crate::Mutant::branch`].
    pub branch: Option<(usize, bool)>,
    /// The site around the code that is copied for a mutant, where that is no function.
    pub region: Option<usize>,
    /// The placement that a mutant here gets instead of a guard of its own.
    pub limit: Option<Placement>,
    /// The `cfg` attributes since the start of the unit.
    pub conditions: Vec<Span>,
    /// The unit's presence marks stand after the item that holds its macro.
    pub marks_outside: bool,
    /// The compiler evaluates this code.
    pub is_evaluated: bool,
    /// See [`crate::operators::Context::is_borrowed`].
    pub is_borrowed: bool,
    /// See [`crate::operators::Context::is_needed_whole`].
    pub is_needed_whole: bool,
    /// One for each closure and async block around this point, the outermost first.
    pub captures: Vec<Rc<Captures>>,
    pub clues: Rc<Clues>,
    /// That of the function or closure which a `return` leaves, if its type is written down.
    pub signature: Option<Rc<syn::Signature>>,
    /// The branches around this point that do only what a filter skips.
    pub skipped_branches: Vec<Rc<SkippedBranch>>,
}
