//! Source text in, a catalog out, and short ways to spell what it holds.

use camino::Utf8PathBuf;
use cargo_mutate_mutator::{
    Catalog, CrateRoot, Form, Mutant, Options, RootKind, SourceFile, Switchboard,
};
use model::Operator;

/// A function with no body mutant and no `()` value, to put code in.
const OPENING: &str = "fn f() -> ! { ";
const CLOSING: &str = " }";

pub struct Project {
    pub dir: Utf8PathBuf,
    _removed_on_drop: tempfile::TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let temporary = tempfile::tempdir().unwrap();
        let dir = cargo_mutate_mutator::real_path(temporary.path()).unwrap();
        for (name, text) in files {
            std::fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
            std::fs::write(dir.join(name), text).unwrap();
        }
        Project { dir, _removed_on_drop: temporary }
    }

    pub fn root(&self, name: &str, kind: RootKind) -> CrateRoot {
        CrateRoot {
            package: "shop".to_owned(),
            package_dir: self.dir.clone(),
            path: self.dir.join(name),
            kind,
            edition_2015: false,
            compile_time: cargo_mutate_mutator::CompileTime::Never,
        }
    }

    pub fn library(&self) -> CrateRoot {
        self.root("lib.rs", RootKind::Library)
    }

    pub fn discover(&self, roots: &[CrateRoot]) -> Catalog {
        Catalog::discover(&self.dir, roots, &Options::default()).unwrap()
    }
}

/// The library whose root is `lib.rs`.
pub fn catalog(files: &[(&str, &str)]) -> Catalog {
    let project = Project::new(files);
    project.discover(&[project.library()])
}

pub fn file(text: &str) -> SourceFile {
    file_with(text, &Options::default())
}

pub fn file_with(text: &str, options: &Options) -> SourceFile {
    let project = Project::new(&[("lib.rs", text)]);
    only_file(Catalog::discover(&project.dir, &[project.library()], options).unwrap())
}

pub fn file_of(family: Operator, text: &str) -> SourceFile {
    file_with(text, &Options { families: vec![family], ..Options::default() })
}

pub fn only_file(mut catalog: Catalog) -> SourceFile {
    assert!(catalog.problems.is_empty(), "{:?}", catalog.problems);
    assert_eq!(catalog.files.len(), 1);
    catalog.files.remove(0)
}

pub fn in_function(code: &str) -> String {
    [OPENING, code, CLOSING].concat()
}

pub fn original<'a>(file: &'a SourceFile, mutant: &Mutant) -> &'a str {
    &file.text[mutant.edit.span.clone()]
}

pub fn each<T>(file: &SourceFile, fact: impl Fn(&Mutant) -> T) -> Vec<T> {
    file.mutants.iter().map(fact).collect()
}

/// The name of each mutant's unit.
pub fn units(file: &SourceFile) -> Vec<String> {
    each(file, |mutant| file.units[mutant.unit].name.clone())
}

pub fn forms(file: &SourceFile, board: &Switchboard) -> Vec<Form> {
    (0..file.mutants.len()).map(|index| board.form(index).clone()).collect()
}

/// Checks all that a family makes of some code in a function, and that each result parses.
#[track_caller]
pub fn check(family: Operator, code: &str, expected: &[&str]) {
    let file = file_of(family, &in_function(code));
    let mutated = each(&file, |mutant| {
        let text = mutant.edit.apply(&file.text);
        assert!(syn::parse_file(&text).is_ok(), "{text}");
        text[OPENING.len()..text.len() - CLOSING.len()].to_owned()
    });
    assert_eq!(mutated, expected, "in {code}");
}
