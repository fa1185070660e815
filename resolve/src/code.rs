//! Rust code that is being put together, with the holes that the search fills.

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Code(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Text(String),
    /// Of an item. A test may import it.
    Path(String),
    /// Only the search needs it, where several pieces have to be of one type.
    ForSearch(&'static str),
    /// A `use` item that the code needs.
    Import(&'static str),
    /// A variable of the probe's own, and whether this use changes it.
    Local(String, bool),
    /// A position among the probe's holes, as each number below is.
    Hole(usize),
    /// The one that the hole chooses.
    Either(usize, Vec<Code>),
    /// A builder, and the calls that may follow it.
    Builder(Code, Vec<Setter>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setter {
    /// It says whether the call is made.
    pub hole: usize,
    /// From the dot on.
    pub call: Code,
    pub takes_builder: bool,
}

/// Joins texts, pieces and other code.
macro_rules! code {
    ($($part:expr),* $(,)?) => {
        $crate::code::Code([$($crate::code::Code::from($part).0),*].concat())
    };
}
pub(crate) use code;

impl From<Piece> for Code {
    fn from(piece: Piece) -> Code {
        Code(vec![piece])
    }
}

impl From<&str> for Code {
    fn from(text: &str) -> Code {
        Piece::Text(text.into()).into()
    }
}

impl From<String> for Code {
    fn from(text: String) -> Code {
        Piece::Text(text).into()
    }
}

impl From<&Code> for Code {
    fn from(code: &Code) -> Code {
        code.clone()
    }
}

impl Piece {
    /// `None` for one that depends on a hole.
    pub fn text(&self) -> Option<&str> {
        match self {
            Piece::Text(it) | Piece::Path(it) | Piece::Local(it, _) => Some(it),
            Piece::ForSearch(it) => Some(it),
            Piece::Import(_) => Some(""),
            _ => None,
        }
    }
}

impl Code {
    pub fn path(path: impl Into<String>) -> Code {
        Piece::Path(path.into()).into()
    }

    pub fn local(name: &str) -> Code {
        Piece::Local(name.into(), false).into()
    }

    pub fn changed(name: &str) -> Code {
        Piece::Local(name.into(), true).into()
    }

    pub fn list(items: impl IntoIterator<Item = Code>) -> Code {
        let pieces = Vec::from_iter(items.into_iter().map(|it| it.0));
        Code(pieces.join(&Piece::Text(", ".into())))
    }

    /// For code whose holes are filled.
    pub fn text(&self) -> String {
        self.0.iter().filter_map(Piece::text).collect()
    }

    pub fn imports(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|it| if let Piece::Import(item) = it { Some(*item) } else { None })
    }

    pub fn uses(&self, local: &str) -> usize {
        self.0.iter().filter(|it| matches!(it, Piece::Local(name, _) if name == local)).count()
    }

    pub fn changes(&self, local: &str) -> bool {
        self.0.iter().any(|it| matches!(it, Piece::Local(name, true) if name == local))
    }

    /// In parentheses, if a `.` could not follow it otherwise.
    pub fn before_a_dot(&self) -> Code {
        if self.takes_a_dot() { self.clone() } else { code!["(", self, ")"] }
    }

    /// Whether a `.` can follow it with no parentheses around it.
    pub fn takes_a_dot(&self) -> bool {
        use syn::Expr::*;
        let is_tight = |expr| match expr {
            Call(_) | MethodCall(_) | Path(_) | Field(_) | Index(_) | Macro(_) | Await(_)
            | Try(_) | Paren(_) => true,
            Lit(it) => !matches!(it.lit, syn::Lit::Int(_) | syn::Lit::Float(_)),
            _ => false,
        };
        syn::parse_str(&self.text()).is_ok_and(is_tight)
    }
}
