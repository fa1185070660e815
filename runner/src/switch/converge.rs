//! The tool's side of the compiler's wrapper: blames each error on a mutant, withdraws it from the
//! text, and has the crate compiled again.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
    path::PathBuf,
    sync::Mutex,
};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use mutator::{Catalog, CompileError, Switchboard};

use crate::{
    cargo::dep_info::DepInfo, error::Error, schedule::locked, shim::rustc::Attempt,
    tree::scratch::Tree,
};

/// A constant calls a function that is not `const`.
const NEEDS_CONST: &str = "E0015";

pub(super) struct Converger<'a> {
    pub tree: Tree<'a>,
    pub boards: Vec<Switchboard<'a>>,
    catalog: &'a Catalog,
    /// Positions in the catalog, by the file's resolved place in the tree.
    places: HashMap<PathBuf, usize>,
    /// Counts the rewrites in this run of cargo.
    clock: usize,
    rewritten_at: BTreeMap<usize, usize>,
    /// When each crate's successful compilation began.
    compiled_at: HashMap<String, usize>,
    pub failure: Option<Error>,
}

/// Talks to one wrapper until its crate compiles, or nothing more can be withdrawn.
pub(super) fn attend(converger: &Mutex<Converger>, wrapper: UnixStream) {
    let mut wrapper = BufReader::new(wrapper);
    loop {
        let began = locked(converger).clock;
        let mut line = String::new();
        if wrapper.get_mut().write_all(b"\n").and_then(|()| wrapper.read_line(&mut line)).is_err() {
            return;
        }
        let Ok(attempt) = serde_json::from_str::<Attempt>(&line) else { return };
        let mut converger = locked(converger);
        if attempt.succeeded {
            converger.compiled_at.insert(attempt.unit, began);
            return;
        }
        converger.failure = converger.withdraw(&attempt, began).err().or(converger.failure.take());
        if converger.clock == began || attempt.was_announced || converger.failure.is_some() {
            return;
        }
    }
}

impl<'a> Converger<'a> {
    pub fn new(tree: Tree<'a>, boards: Vec<Switchboard<'a>>, catalog: &'a Catalog) -> Self {
        let place = |(at, file): (usize, &mutator::SourceFile)| {
            Some((tree.source_place(&file.path)?.canonicalize().ok()?, at))
        };
        Converger {
            places: catalog.files.iter().enumerate().filter_map(place).collect(),
            tree,
            boards,
            catalog,
            clock: 0,
            rewritten_at: BTreeMap::new(),
            compiled_at: HashMap::new(),
            failure: None,
        }
    }

    /// Ends a run of cargo, given what it built if it built everything. True if it must run again.
    ///
    /// Rewrites are hidden from cargo, which would otherwise build each crate once more. So a crate
    /// that was built from an older text has to be pointed out to it.
    pub fn end_round(&mut self, built: Option<&[DepInfo]>) -> Result<bool, Error> {
        let mut stale: BTreeSet<usize> = BTreeSet::new();
        match built {
            None => stale.extend(self.rewritten_at.keys()),
            Some(crates) => {
                for info in crates {
                    let began = self.compiled_at.get(&info.name).copied().unwrap_or(0);
                    let files = info.files.iter().filter_map(|file| self.places.get(file));
                    stale.extend(files.filter(|file| self.is_newer(**file, began)));
                }
            }
        }
        stale.iter().try_for_each(|file| self.tree.touch(&self.catalog.files[*file].path))?;
        self.clock = 0;
        self.rewritten_at.clear();
        self.compiled_at.clear();
        Ok(!stale.is_empty())
    }

    fn is_newer(&self, file: usize, than: usize) -> bool {
        self.rewritten_at.get(&file).is_some_and(|at| *at > than)
    }

    fn withdraw(&mut self, attempt: &Attempt, began: usize) -> Result<(), Error> {
        let parsed = attempt.diagnostics.iter().filter_map(|line| serde_json::from_str(line).ok());
        let errors: Vec<Diagnostic> =
            parsed.filter(|d: &Diagnostic| d.level == DiagnosticLevel::Error).collect();
        let needs_const =
            |error: &&Diagnostic| error.code.as_ref().is_some_and(|c| c.code == NEEDS_CONST);
        let mut changed: BTreeSet<usize> = errors
            .iter()
            .filter(needs_const)
            .flat_map(|error| self.restore_const(&error.message))
            .collect();
        let is_explained =
            |error: &&Diagnostic| needs_const(error) && (!changed.is_empty() || self.clock > began);
        let mut by_file: BTreeMap<usize, Vec<CompileError>> = BTreeMap::new();
        for (file, error) in
            errors.iter().filter(|e| !is_explained(e)).filter_map(|e| self.locate(e))
        {
            // The offsets of an error in an older text mean nothing in the present one.
            if !self.is_newer(file, began) {
                by_file.entry(file).or_default().push(error);
            }
        }
        changed.extend(
            by_file
                .iter()
                .filter(|(at, errors)| self.boards[**at].blame(errors))
                .map(|(at, _)| *at),
        );
        self.rewrite(changed)
    }

    /// A doctest can call a function in a constant too, and only rustdoc's words show that.
    pub fn heed_doctests(&mut self, transcript: &str) -> Result<(), Error> {
        let start = format!("error[{NEEDS_CONST}]: ");
        let messages = transcript.lines().filter_map(|line| line.strip_prefix(&start));
        let changed = messages.flat_map(|message| self.restore_const(message)).collect();
        self.rewrite(changed)
    }

    fn rewrite(&mut self, files: BTreeSet<usize>) -> Result<(), Error> {
        for file in files {
            self.clock += 1;
            self.rewritten_at.insert(file, self.clock);
            self.tree.rewrite(&self.catalog.files[file].path, self.boards[file].render(), true)?;
        }
        Ok(())
    }

    /// Gives `const` back to the functions that an error names. Returns their files.
    fn restore_const(&mut self, message: &str) -> Vec<usize> {
        let quoted = message.split('`').nth(1).unwrap_or_default();
        let is_named = |name: &str| quoted.split([':', '<', '>']).any(|word| word == name);
        (0..self.boards.len()).filter(|at| self.boards[*at].restore_const(is_named)).collect()
    }

    /// The file that an error is about, and its spans there. Within a macro, that is the caller's.
    fn locate(&self, error: &Diagnostic) -> Option<(usize, CompileError)> {
        let notes = error.children.iter().flat_map(|child| &child.spans);
        let (primary, secondary): (Vec<_>, Vec<_>) =
            error.spans.iter().partition(|span| span.is_primary);
        let placed = |spans: Vec<&DiagnosticSpan>| -> Vec<(usize, mutator::Span)> {
            let callers = spans.into_iter().flat_map(|span| {
                std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|e| &e.span))
            });
            let place = |span: &DiagnosticSpan| {
                let path = self.tree.root.join(&span.file_name).canonicalize().ok()?;
                Some((*self.places.get(&path)?, span.byte_start as usize..span.byte_end as usize))
            };
            callers.filter_map(place).collect()
        };
        let (primary, secondary) =
            (placed(primary), placed(secondary.into_iter().chain(notes).collect()));
        let file = primary.last().or(secondary.first())?.0;
        let within = |spans: Vec<(usize, mutator::Span)>| {
            spans.into_iter().filter(|(at, _)| *at == file).map(|(_, span)| span).collect()
        };
        let (code, message) =
            (error.code.as_ref().map(|code| code.code.clone()), error.message.clone());
        Some((
            file,
            CompileError { code, message, primary: within(primary), secondary: within(secondary) },
        ))
    }
}
