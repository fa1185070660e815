//! A source file, with everything that was found in it.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use model::Operator;
use serde::{Deserialize, Serialize};

use crate::{
    CompileTime, Features, Item, Mutant, Skip, Span, TestItem,
    site::{Presence, Site, Tick},
};

const PRESENCE: &str = "MUTATE_";

/// See [`SourceFile::presence_variable`].
pub fn is_presence_variable(name: &str) -> bool {
    let parts = name.strip_prefix(PRESENCE).and_then(|rest| rest.split_once('_'));
    parts.is_some_and(|(file, at)| {
        u64::from_str_radix(file, 16).is_ok() && at.parse::<usize>().is_ok()
    })
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SourceFile {
    /// Absolute, with symbolic links resolved.
    pub path: Utf8PathBuf,
    /// Relative to the workspace root, with `/`.
    pub name: String,
    pub package: String,
    pub text: String,
    pub compile_time: CompileTime,
    pub mutants: Vec<Mutant>,
    pub units: Vec<Unit>,
    pub markers: Vec<Marker>,
    /// The [entries](Skip::Entry) of settings that match something here.
    pub used_entries: Vec<Skip>,
    pub tests: Vec<TestItem>,
    pub outline: Vec<Item>,
    /// The code below each `cfg`, with all that it takes to compile that. The outer comes first.
    pub conditional: Vec<(Span, Features)>,
    /// The units among product code that only an attribute's name shows to be tests.
    pub presumed_tests: Vec<usize>,
    /// The files that its documentation includes.
    pub documents: Vec<Utf8PathBuf>,
    /// The root file of the crate that it was read as part of.
    pub root: Utf8PathBuf,
    /// Its module's path there, with `::` after each name.
    pub module: String,
    /// In order, and with no line in two of them.
    pub unmutated: Vec<Unmutated>,
    /// It has a `static` that tests could change, and so share when they run in one process.
    pub has_global_state: bool,
    pub(crate) edition_2015: bool,
    pub(crate) sites: Vec<Site>,
    pub(crate) ticks: Vec<Tick>,
    pub(crate) presences: Vec<Presence>,
    pub(crate) line_starts: Vec<usize>,
    /// The offsets of the calls by which a macro can call itself again, in order.
    pub(crate) recursive_calls: Vec<usize>,
}

/// A `// mutate: skip` comment, a `#[mutants::skip]` or a `#[mutants::exclude_re]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Marker {
    pub line: usize,
    /// The one family that it skips, or `None` for all.
    pub family: Option<Operator>,
    pub reason: String,
    /// Whether it skips a mutant or a module.
    pub used: bool,
    pub(crate) covers: Span,
}

/// Lines in a row, each with logic that no mutant could be made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unmutated {
    pub span: Span,
    pub obstacle: Obstacle,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    MacroInput,
    InnerMacro,
    Assembly,
    Syntax,
    Type,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Obstacle::MacroInput => "it is in a macro, and is no item, statement or expression",
            Obstacle::InnerMacro => "it is in a macro that another macro defines",
            Obstacle::Assembly => "it is in assembly code",
            Obstacle::Syntax => "the parser does not know this syntax",
            Obstacle::Type => "it is a function within a type",
        }
    }
}

impl SourceFile {
    /// The line and column of a byte offset, both from 1, the column in characters.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line_of(offset);
        let before = &self.text[self.line_starts[line - 1]..offset];
        (line, before.trim_start_matches('\u{feff}').chars().count() + 1)
    }

    /// With offsets into its text. It needs [`on_large_stack`](crate::on_large_stack).
    pub fn syntax(&self) -> Option<syn::File> {
        crate::parse::file(&crate::parse::tokenize(&self.text, self.edition_2015).ok()?).ok()
    }

    pub fn runs_in_builds(&self) -> bool {
        self.compile_time != CompileTime::Never
    }

    /// The site that tells whether a test depends on a unit. `None` if a build may run the unit too.
    pub fn entry_of(&self, unit: usize) -> Option<usize> {
        if self.runs_in_builds() { None } else { self.units[unit].entry }
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// With its line break. Lines count from 1.
    pub fn text_of_line(&self, line: usize) -> Option<&str> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        self.text[start..].split_inclusive('\n').next()
    }

    pub(crate) fn note_used(&mut self, entry: &Skip) {
        if !self.used_entries.contains(entry) {
            self.used_entries.push(entry.clone());
        }
    }

    /// The lines that hold logic: those where a mutant starts, and those that are unmutated.
    pub fn logic_lines(&self) -> usize {
        let lines = |it: &Unmutated| self.line_of(it.span.start)..=self.line_of(it.span.end);
        let mutated = self.mutants.iter().map(|mutant| self.line_of(mutant.edit.span.start));
        mutated.chain(self.unmutated.iter().flat_map(lines)).collect::<BTreeSet<_>>().len()
    }

    /// The position in the outline of the innermost item around an offset.
    pub fn item_at(&self, offset: usize) -> usize {
        let before = self.outline.partition_point(|item| item.span.start <= offset);
        let mut at = before.saturating_sub(1);
        while let Some(outer) = self.outline.get(at).and_then(|item| item.within)
            && !self.outline[at].span.contains(&offset)
        {
            at = outer;
        }
        at
    }

    /// A digest of an item that `cargo fmt` leaves as it is, though it moves commas and braces.
    pub fn spelling_of(&self, item: &Item) -> Option<String> {
        let tokens: proc_macro2::TokenStream = self.text.get(item.span.clone())?.parse().ok()?;
        Some(crate::identity::Spelling::of(tokens).exact)
    }

    /// What it takes to compile the code at an offset. `None` below no `cfg`.
    pub fn features_at(&self, offset: usize) -> Option<&Features> {
        self.conditional.iter().rfind(|(span, _)| span.contains(&offset)).map(|(_, it)| it)
    }

    /// The unit that a site lies in. `None` past the last site.
    pub fn unit_of_site(&self, site: usize) -> Option<usize> {
        self.sites.get(site).map(|site| site.unit)
    }

    /// How many places in this file can report to the runtime.
    pub fn site_count(&self) -> usize {
        self.sites.len()
    }

    /// The name of the variable that a build reads if, and only if, it compiles this mutant.
    pub fn presence_variable(&self, mutant: &Mutant) -> String {
        self.presence_name(mutant.presence)
    }

    pub(crate) fn presence_name(&self, presence: usize) -> String {
        format!("{PRESENCE}{}_{presence}", &blake3::hash(self.name.as_bytes()).to_hex()[..12])
    }
}

/// A function, the value of a `const` or `static`, or other code in a macro's rules or input.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unit {
    /// Its path within the crate: `fee::is_free`, `Cart::total`, `<Cart as Display>::fmt`.
    pub name: String,
    /// The function's block with its braces, or the constant's expression.
    pub body: Span,
    /// The site that reports a call. Constants, and functions that the compiler calls, have none.
    pub(crate) entry: Option<usize>,
    /// A macro decides where it is compiled, and how often.
    pub is_macro: bool,
    /// Other crates can expand that macro.
    pub(crate) is_exported: bool,
    /// It has a `const { .. }`, which the compiler evaluates for each caller's generic arguments.
    pub(crate) has_inline_const: bool,
    /// It lies in the input of `quote!` or its like, where nothing may be added.
    pub(crate) is_template: bool,
    pub(crate) function: Option<Function>,
    /// For code that is no function: where a first statement can go, if one can.
    pub(crate) opening: Option<usize>,
    /// The type that a probe gives its copy of a constant, or of a body that it cannot return.
    pub(crate) value_type: Option<String>,
    /// The unit is a constant whose values the compiler can compare: an integer, `bool` or `char`.
    pub(crate) is_comparable: bool,
    pub(crate) value: Option<Value>,
}

/// A module's constant or static, whose declaration can be replaced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Value {
    pub name: String,
    /// From after its attributes to the end of its `;`.
    pub span: Span,
    pub visibility: String,
    pub is_constant: bool,
    /// It is a constant that another can have a copy of: one with no `cfg`, and no code that runs later.
    pub can_be_repeated: bool,
    pub site: usize,
    /// The names that the units would have, if its expression's words were items of its module.
    pub uses: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Function {
    /// From where a first statement can go, after any inner attributes, to the closing brace.
    pub inside: Span,
    /// Its body is no `$block` of a macro.
    pub has_braces: bool,
    pub is_async: bool,
    /// The compiler calls it to expand a proc-macro.
    pub is_proc_macro: bool,
    pub const_keyword: Option<Span>,
    /// The `(always)` of its `#[inline(always)]`.
    pub always_inlined: Option<Span>,
    pub returns: Returns,
}

/// What the return type allows a second body to do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Returns {
    /// A named type: any body can return it.
    Named,
    /// `impl Iterator`, from a body with no `return`: two bodies can share a wrapper.
    Iterator,
    /// The same within an `Option` or a `Result`.
    HeldIterator,
    /// Any other `impl Trait`: there can be one body only.
    Opaque,
}
