//! The project's items. They refer to each other by their positions in the [`Api`].

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use mutator::Span;
use runner::search::messages::Value;

use super::ty::Ty;
use crate::hole::Hole;

#[derive(Default)]
pub(crate) struct Api {
    pub crates: Vec<Crate>,
    pub modules: Vec<Module>,
    pub types: Vec<Type>,
    pub functions: Vec<Function>,
    pub constants: Vec<Constant>,
    pub tests: Vec<Test>,
}

pub(crate) struct Crate {
    pub root: Utf8PathBuf,
    pub name: String,
    pub package: String,
    pub edition: String,
    pub is_library: bool,
    pub module: usize,
    /// The workspace's libraries that it can name, each with its root module.
    pub dependencies: BTreeMap<String, usize>,
}

#[derive(Default)]
pub(crate) struct Module {
    pub of_crate: usize,
    pub parent: Option<usize>,
    pub name: String,
    /// A position in the catalog.
    pub file: Option<usize>,
    /// Where a last item could go.
    pub end: Option<Spot>,
    pub is_test: bool,
    /// Its own `cfg` attributes, apart from `cfg(test)`.
    pub conditions: Vec<String>,
    pub names: BTreeMap<String, Vec<(Def, Visibility)>>,
}

/// Between two lines of a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spot {
    pub after_line: usize,
    pub indent: String,
}

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Def {
    Module(usize),
    Type(usize),
    Function(usize),
    Constant(usize),
    /// By its path. That of the standard library starts with `std`.
    Outside(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Visibility {
    Everywhere,
    Within(usize),
}

pub(crate) struct Type {
    pub name: String,
    pub module: usize,
    pub shape: Shape,
    /// It has a lifetime, so what it is made from has to outlive it.
    pub borrows: bool,
    pub derives: BTreeSet<String>,
    /// The names of those that it implements by hand.
    pub traits: BTreeSet<String>,
    /// Those of its `impl` blocks.
    pub functions: Vec<usize>,
}

pub(crate) enum Shape {
    Struct(Fields),
    Enum(Vec<(String, Fields)>),
    /// A trait, an alias or a union.
    Other,
}

#[derive(Default)]
pub(crate) struct Fields {
    pub all: Vec<Field>,
    pub are_named: bool,
}

pub(crate) struct Field {
    /// Or its position.
    pub name: String,
    pub ty: Ty,
    pub visibility: Visibility,
}

pub(crate) struct Constant {
    pub name: String,
    pub ty: Ty,
    pub literals: Vec<Value>,
}

pub(crate) struct Function {
    pub name: String,
    pub module: usize,
    pub file: usize,
    pub span: Span,
    pub visibility: Visibility,
    /// The type of its `impl` block.
    pub owner: Option<Ty>,
    pub of_trait: Option<Trait>,
    pub receiver: Option<Receiver>,
    pub parameters: Vec<Local>,
    pub output: Ty,
    pub is_async: bool,
    /// It is not unsafe, deprecated, a test or a `main`.
    pub is_callable: bool,
    pub is_hidden: bool,
    /// Its documentation speaks of a panic.
    pub may_panic: bool,
    pub conditions: Vec<String>,
    pub mentions: Mentions,
}

pub(crate) struct Trait {
    pub name: String,
    pub def: Option<Def>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Receiver {
    Owned,
    Shared,
    Mutable,
}

#[derive(Clone, Debug)]
pub(crate) struct Local {
    pub name: String,
    pub ty: Ty,
    pub is_mutable: bool,
}

/// What some code names and spells out.
#[derive(Clone, Default)]
pub(crate) struct Mentions {
    pub words: BTreeSet<String>,
    pub literals: Vec<Value>,
}

pub(crate) struct Test {
    pub name: String,
    pub module: usize,
    pub file: usize,
    /// Just after it.
    pub end: Option<Spot>,
    /// `None` for one that a macro makes of data.
    pub frame: Option<Frame>,
    /// Those that its frame gives it.
    pub parameters: Vec<Local>,
    pub statements: Vec<Statement>,
    pub mentions: Mentions,
}

/// The text around a test's name and its statements.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    pub before_name: String,
    pub after_name: String,
    /// The `Result` that it returns, for when its statements have a `?`.
    pub output: Option<String>,
    pub closing: String,
    pub is_async: bool,
}

pub(crate) struct Statement {
    pub role: Role,
    pub text: Vec<Fragment>,
    pub binds: Vec<Local>,
    pub words: BTreeSet<String>,
    /// The values that it checks, or else computes and drops.
    pub subjects: Vec<Subject>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Import,
    Binding,
    Assertion,
    Other,
}

pub(crate) struct Subject {
    pub text: Vec<Fragment>,
    pub words: BTreeSet<String>,
    pub ty: Ty,
    pub is_call: bool,
    /// The last function or field that it names.
    pub name: String,
}

#[derive(Clone)]
pub(crate) enum Fragment {
    Text(String),
    Literal(Hole),
}

impl Api {
    pub fn crate_of(&self, module: usize) -> &Crate {
        &self.crates[self.modules[module].of_crate]
    }

    /// The module itself comes first.
    pub fn ancestors(&self, module: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(module), |at| self.modules[*at].parent)
    }

    /// `None` stands for a crate outside the workspace.
    pub fn sees(&self, from: Option<usize>, visibility: Visibility) -> bool {
        match visibility {
            Visibility::Everywhere => true,
            Visibility::Within(outer) => {
                from.is_some_and(|it| self.ancestors(it).any(|it| it == outer))
            }
        }
    }

    pub fn is_test(&self, module: usize) -> bool {
        self.ancestors(module).any(|at| self.modules[at].is_test)
    }

    /// Within its crate.
    pub fn path_of(&self, module: usize, name: &str) -> String {
        let outer = self.ancestors(module).filter(|at| self.modules[*at].parent.is_some());
        outer.fold(name.to_owned(), |path, at| format!("{}::{path}", self.modules[at].name))
    }

    pub fn function_at(&self, file: usize, offset: usize) -> Option<usize> {
        self.functions.iter().position(|it| it.file == file && it.span.contains(&offset))
    }

    pub fn functions_of(&self, ty: usize) -> impl Iterator<Item = (usize, &Function)> {
        self.types[ty].functions.iter().map(|at| (*at, &self.functions[*at]))
    }
}

impl Type {
    pub fn implements(&self, name: &str) -> bool {
        self.derives.contains(name) || self.traits.contains(name)
    }
}

impl Function {
    pub fn own_type(&self) -> Option<usize> {
        self.owner.as_ref()?.own()
    }

    pub fn trait_name(&self) -> &str {
        self.of_trait.as_ref().map_or("", |it| &it.name)
    }

    /// It takes its receiver and gives it back, as a builder's methods do.
    pub fn is_setter(&self) -> bool {
        let is_same = self.own_type().is_some() && self.output.own() == self.own_type();
        let gives_it_back = match self.receiver {
            Some(Receiver::Mutable) => matches!(self.output, Ty::RefMut(_)),
            Some(Receiver::Owned) => matches!(self.output, Ty::Own(..)),
            _ => false,
        };
        is_same && gives_it_back && self.of_trait.is_none() && !self.is_async
    }
}

impl Frame {
    pub fn plain() -> Frame {
        Frame {
            before_name: "#[test]\nfn ".into(),
            after_name: "()".into(),
            output: None,
            closing: "}".into(),
            is_async: false,
        }
    }
}
