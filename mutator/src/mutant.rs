//! One edit of the source text, and what is known about it before anything runs.

use std::{fmt, sync::Arc};

use model::{Marks, Names, Operator};
use serde::{Deserialize, Serialize};

use crate::{Span, shape::Draft};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutant {
    /// Unique. Made from the package, the item's path, the family and the tokens.
    pub id: String,
    /// The same for this edit of these tokens wherever they stand, whatever they call.
    pub fingerprint: String,
    /// The same for this edit of these tokens whatever their names, and however they are formatted.
    pub shape: String,
    /// The names that the shape leaves out.
    pub names: Names,
    pub family: Operator,
    pub edit: Edit,
    pub description: String,
    /// The function or constant that holds it, as a position in [`crate::SourceFile::units`].
    pub unit: usize,
    pub skip: Option<Skip>,
    pub change: Change,
    /// Where the innermost statement, condition or field that holds it starts, or its match arm's
    /// `=>`.
    pub statement: usize,
    /// Where the condition of the innermost `if` or `while` around it starts, and with which value
    /// that leads here.
    pub branch: Option<(usize, bool)>,
    #[serde(with = "crate::packed::marks")]
    pub marks: Marks,
    pub(crate) placement: Placement,
    /// The edit may drop the only clue to a type, so its guard does not show that it compiles.
    pub(crate) needs_probe: bool,
    /// The site around the code that is copied for it, where that is no function.
    pub(crate) region: Option<usize>,
    /// A site that is passed just before the edit, for when it has no guard of its own.
    pub(crate) anchor: usize,
    /// Which of the file's presence marks tells whether a build compiles it.
    pub(crate) presence: usize,
    /// The type whose `Default` the edit calls for.
    pub(crate) needs_default: Option<String>,
    /// If that type derives its `Default`, the edit only spells the old code another way.
    pub(crate) repeats_derived: bool,
    /// What the names are made from, until every file has been read.
    #[serde(skip)]
    pub(crate) draft: Option<Arc<Draft>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

impl Edit {
    pub(crate) fn new(span: Span, replacement: impl Into<String>) -> Edit {
        Edit { span, replacement: replacement.into() }
    }

    /// The mutated text of the file.
    pub fn apply(&self, text: &str) -> String {
        [&text[..self.span.start], &self.replacement, &text[self.span.end..]].concat()
    }

    /// The replacement and the line breaks that it loses, so that no later line moves up.
    pub fn padded_replacement(&self, text: &str) -> String {
        let breaks = |text: &str| text.matches('\n').count();
        let lost = breaks(&text[self.span.clone()]).saturating_sub(breaks(&self.replacement));
        self.replacement.clone() + &"\n".repeat(lost)
    }
}

/// Why a mutant is not tested.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skip {
    /// A `// mutate: skip` comment, with its reason.
    Marker(String),
    /// `#[mutants::skip]`.
    Attribute,
    /// `#[mutants::exclude_re]`, with its pattern.
    Pattern(String),
    /// An entry of a setting that lists what to skip.
    Entry { setting: String, entry: String },
    /// A default filter: what it found, and the setting that turns it off.
    Filter { what: &'static str, setting: &'static str },
}

impl Skip {
    pub(crate) const LOGGING: Skip = Skip::Filter { what: "logging", setting: "skip-logging" };
    pub(crate) const DEBUG_ASSERT: Skip =
        Skip::Filter { what: "a debug assertion", setting: "skip-debug-assert" };
    pub(crate) const CAPACITY: Skip =
        Skip::Filter { what: "a capacity hint", setting: "skip-capacity-hints" };
    pub(crate) const DEBUG_IMPL: Skip =
        Skip::Filter { what: "a `Debug` impl", setting: "skip-debug-impls" };
    pub const GENERATED: Skip =
        Skip::Filter { what: "a file that a tool wrote", setting: "skip-generated" };
    pub(crate) const FILTERS: [Skip; 5] =
        [Skip::LOGGING, Skip::DEBUG_ASSERT, Skip::CAPACITY, Skip::DEBUG_IMPL, Skip::GENERATED];

    pub fn by_call(name: &str) -> Skip {
        Skip::Entry { setting: "skip-calls".to_owned(), entry: name.to_owned() }
    }

    pub fn by_stored_pattern(pattern: &str) -> Skip {
        Skip::Entry { setting: "cargo-mutants-exclude-re".to_owned(), entry: pattern.to_owned() }
    }

    /// Whether it is written beside the code.
    pub fn is_marker(&self) -> bool {
        matches!(self, Skip::Marker(_) | Skip::Attribute | Skip::Pattern(_))
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Skip::Marker(reason) => write!(f, "marked `mutate: skip`: {reason}"),
            Skip::Attribute => f.write_str("marked `#[mutants::skip]`"),
            Skip::Pattern(pattern) => write!(f, "marked `#[mutants::exclude_re({pattern:?})]`"),
            Skip::Entry { setting, entry } => write!(f, "`{setting}` has `{entry}`"),
            Skip::Filter { what, setting } => write!(f, "{what} (`{setting} = false` tests it)"),
        }
    }
}

/// Whether the mutant changes anything each time that it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change<Site = usize> {
    Unknown,
    /// It always gives another value, or always drops code that would have run.
    Certain,
    /// It does for some inputs, and a run with no mutant can see which.
    Watched(Watch<Site>),
}

impl<Site> Change<Site> {
    pub(crate) fn map_site<Other>(self, map: impl FnOnce(Site) -> Other) -> Change<Other> {
        match self {
            Change::Unknown => Change::Unknown,
            Change::Certain => Change::Certain,
            Change::Watched(Watch { site, sign, conclusive, absent }) => {
                Change::Watched(Watch { site: map(site), sign, conclusive, absent })
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch<Site = usize> {
    /// The site, numbered within the file, whose observations tell.
    pub site: Site,
    pub sign: Sign,
    /// The mutant drops no effect, so a test that never shows the sign cannot notice it.
    pub conclusive: bool,
    /// Completes "4 tests reach this, …" when none shows the sign.
    pub absent: String,
}

/// An observation that tells a mutant from the original.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sign {
    /// The condition had this value.
    Value(bool),
    /// The left operand minus the right one was this: -1, 0 or 1.
    Gap(i8),
    /// This operator, by its first character, would have given another result.
    Operator(u8),
}

/// How a mutant gets into the one build.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Placement {
    /// Behind the guard at this site. `slot` is the site itself, or one that it reserves.
    Guard { site: usize, slot: usize },
    /// In an edited copy of its function's body, or of its region.
    Copy,
    /// The compiler evaluates the code, so neither a guard nor a copy can hold it.
    Rebuild,
}

impl Placement {
    pub fn at(site: usize) -> Placement {
        Placement::Guard { site, slot: site }
    }
}
