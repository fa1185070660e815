//! The tool's side of the compiler's wrapper: blames each error on a mutant, withdraws it from the
//! text, and has the crate compiled again.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fs,
    io::{self, BufRead, BufReader, Write},
    sync::Mutex,
    thread::{self, ThreadId},
};

use camino::Utf8PathBuf;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use mutator::{Catalog, SourceFile, Switchboard};
use sandbox::{Time, Tree, family::UnixStream, locked};

use super::{
    arguments,
    errors::{self, Located},
    values,
};
use crate::{
    cargo::dep_info::DepInfo,
    error::Error,
    job::Job,
    session::{Event, Session},
    shim::rustc::{ABANDON, Attempt, COMPILE},
};

/// A constant calls a function that is not `const`.
const NEEDS_CONST: &str = "E0015";

pub(super) struct Converger<'t, 'a> {
    tree: &'t Tree,
    pub boards: Vec<Switchboard<'a>>,
    catalog: &'a Catalog,
    session: &'a Session,
    /// Positions in the catalog, by the file's path.
    places: HashMap<Utf8PathBuf, usize>,
    /// Counts the rewrites in this run of cargo.
    rewrites: usize,
    rewritten_at: BTreeMap<usize, usize>,
    /// When each crate's successful compilation began.
    compiled_at: HashMap<String, usize>,
    /// Each wrapper that is compiling, with its crate's root file.
    compiling: HashMap<ThreadId, (String, UnixStream)>,
    /// The constants that have got their declarations back in this run of cargo. A crate that was built
    /// before that still has the others.
    restored: HashSet<String>,
    blamed_macros: BTreeSet<String>,
    pub failure: Option<Error>,
}

/// Talks to one wrapper until its crate compiles, or nothing more can be withdrawn.
pub(super) fn attend(converger: &Mutex<Converger>, wrapper: UnixStream) -> io::Result<()> {
    let (mut lines, mut wrapper) = (BufReader::new(wrapper.try_clone()?).lines(), wrapper);
    let (first, this) = (lines.next().transpose()?.unwrap_or_default(), thread::current().id());
    let (id, root) = first.split_once(' ').map_or((None, ""), |(id, root)| (id.parse().ok(), root));
    for round in 1.. {
        let began = {
            let mut converger = locked(converger);
            converger.session.tell(Event::Compiling { root, round });
            writeln!(wrapper, "{COMPILE}")?;
            converger.compiling.insert(this, (root.to_owned(), wrapper.try_clone()?));
            converger.rewrites
        };
        let attempt =
            lines.next().and_then(|line| serde_json::from_str::<Attempt>(&line.ok()?).ok());
        let mut converger = locked(converger);
        converger.compiling.remove(&this);
        let Some(attempt) = attempt else { return Ok(()) };
        if attempt.succeeded {
            converger.compiled_at.insert(attempt.unit, began);
            return Ok(());
        }
        let before = converger.rewrites;
        converger.failure =
            converger.withdraw(&attempt, began, id).err().or(converger.failure.take());
        if converger.rewrites > before {
            converger.abandon(root);
        }
        if converger.rewrites == began || attempt.was_announced || converger.failure.is_some() {
            break;
        }
    }
    Ok(())
}

impl<'t, 'a> Converger<'t, 'a> {
    pub fn new(tree: &'t Tree, boards: Vec<Switchboard<'a>>, job: &'a Job) -> Self {
        let catalog = job.version.catalog;
        Converger {
            places: catalog
                .files
                .iter()
                .enumerate()
                .map(|(at, file)| (file.path.clone(), at))
                .collect(),
            tree,
            boards,
            catalog,
            session: job.session,
            rewrites: 0,
            rewritten_at: BTreeMap::new(),
            compiled_at: HashMap::new(),
            compiling: HashMap::new(),
            restored: HashSet::new(),
            blamed_macros: BTreeSet::new(),
            failure: None,
        }
    }

    /// Ends a run of cargo, given what it built if it built everything. True if it must run again.
    ///
    /// Rewrites are hidden from cargo, which would otherwise build each crate once more. So a crate
    /// that was built from an older text has to be pointed out to it.
    pub fn end_round(&mut self, built: Option<&[DepInfo]>) -> Result<bool, Error> {
        if built.is_none() && self.rewritten_at.is_empty() {
            // Nothing else explains the failure, which may be the linker's.
            let changed = self.restore_values(|_| true);
            self.rewrite(changed, None)?;
        }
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
        self.rewrites = 0;
        self.rewritten_at.clear();
        self.compiled_at.clear();
        self.restored.clear();
        self.blamed_macros.clear();
        Ok(!stale.is_empty())
    }

    /// A library and its unit tests are compiled side by side from one text, and meet the same errors.
    fn abandon(&mut self, root: &str) {
        for (_, wrapper) in self.compiling.values_mut().filter(|(other, _)| other == root) {
            let _ = writeln!(wrapper, "{ABANDON}");
        }
    }

    fn is_newer(&self, file: usize, than: usize) -> bool {
        self.rewritten_at.get(&file).is_some_and(|at| *at > than)
    }

    /// `wrapper` is the id of the process that waits for the new text.
    fn withdraw(
        &mut self,
        attempt: &Attempt,
        began: usize,
        wrapper: Option<u32>,
    ) -> Result<(), Error> {
        let errors = errors_in(&attempt.diagnostics);
        let codes = || errors.iter().filter_map(|error| Some(&*error.code.as_ref()?.code));
        tracing::debug!(
            "{} has {} errors: {:?}",
            attempt.unit,
            errors.len(),
            BTreeSet::from_iter(codes())
        );
        let changed = self.blame(&errors, began);
        self.rewrite(changed, wrapper)
    }

    /// Gives the files whose text has changed.
    fn blame(&mut self, errors: &[Diagnostic], began: usize) -> BTreeSet<usize> {
        // The other errors may only follow from those.
        if let Some(changed) = self.blame_values(errors, began) {
            return changed;
        }
        // A call of the runtime is no function of the user's.
        let needs_const = |error: &&Diagnostic| {
            error.code.as_ref().is_some_and(|it| it.code == NEEDS_CONST)
                && !self.is_in_a_guard(error, began)
        };
        let (early_calls, others): (Vec<_>, Vec<_>) = errors.iter().partition(needs_const);
        let mut changed =
            self.restore_const(early_calls.iter().map(|it| &*it.message), self.rewrites == began);
        let is_explained = !changed.is_empty() || self.rewrites > began;
        let unexplained = if is_explained { others } else { [others, early_calls].concat() };
        let mut located =
            Vec::from_iter(unexplained.into_iter().filter_map(|error| self.locate(error, began)));
        let (tree, files) = (self.tree, &self.catalog.files);
        let text_of = |at: usize| written_text(tree, &files[at]);
        changed.extend(arguments::blame(
            &mut self.boards,
            &mut located,
            &mut self.blamed_macros,
            &text_of,
        ));
        let places = located.iter().filter_map(arguments::place_of).collect();
        for (file, errors) in errors::by_file(located, |file, span| self.boards[file].holder(span))
        {
            if self.boards[file].blame(&errors) {
                changed.insert(file);
            }
        }
        if changed.is_empty() && self.rewrites == began {
            return arguments::strip(&mut self.boards, places, &text_of);
        }
        changed
    }

    /// `None` if no error comes of a constant whose value is chosen when the program starts.
    fn blame_values(&mut self, errors: &[Diagnostic], began: usize) -> Option<BTreeSet<usize>> {
        let mut names = HashSet::new();
        for error in errors {
            let Some(Located { primary, .. }) = self.locate(error, began) else {
                names.extend(&values::suspects(error, true) & &self.restored);
                continue;
            };
            let is_in_a_mutant =
                primary.iter().any(|(at, it)| self.boards[*at].holder(it).is_mutant);
            names.extend(values::suspects(error, is_in_a_mutant));
            if !is_in_a_mutant {
                let within = primary.iter().filter_map(|(at, it)| self.boards[*at].value_at(it));
                names.extend(within.map(str::to_owned));
            }
        }
        let changed = self.restore_values(|name| names.contains(name));
        if names.is_disjoint(&self.restored) { None } else { Some(changed) }
    }

    fn restore_values(&mut self, is_needed: impl Fn(&str) -> bool) -> BTreeSet<usize> {
        let mut changed = BTreeSet::new();
        for (at, board) in self.boards.iter_mut().enumerate() {
            for name in board.restore_values(&is_needed) {
                tracing::debug!("`{name}` has to stay a constant");
                self.restored.insert(name);
                changed.insert(at);
            }
        }
        changed
    }

    fn is_in_a_guard(&self, error: &Diagnostic, began: usize) -> bool {
        let first = self.locate(error, began).and_then(|it| it.primary.into_iter().next());
        let holder = first.map(|(file, span)| self.boards[file].holder(&span));
        holder.is_some_and(|it| it.is_added && !it.is_mutant)
    }

    /// A doctest can call a function in a constant too, or be alone in expanding a macro so.
    /// `diagnostics` are those of all that did not compile, also of those that are meant not to.
    pub fn heed_doctests(&mut self, transcript: &str, diagnostics: &[String]) -> Result<(), Error> {
        let mut errors = errors_in(diagnostics);
        errors.retain(|error| transcript.contains(&error.message));
        // A doctest that does not compile is a test that fails, so no mutant is unviable by it.
        errors.iter_mut().for_each(|it| _ = it.code.take_if(|code| code.code != NEEDS_CONST));
        let changed = self.blame(&errors, 0);
        self.rewrite(changed, None)
    }

    fn rewrite(&mut self, files: BTreeSet<usize>, wrapper: Option<u32>) -> Result<(), Error> {
        for file in files {
            self.rewrites += 1;
            self.rewritten_at.insert(file, self.rewrites);
            let text = self.boards[file].render().into_bytes();
            self.tree.write(&self.catalog.files[file].path, text, Time::AsItWas, wrapper)?;
        }
        Ok(())
    }

    /// Gives `const` back to the functions that the errors name. Returns their files. With
    /// `may_guess`, it tries those that a macro names if no other has the name.
    fn restore_const<'m>(
        &mut self,
        messages: impl Iterator<Item = &'m str>,
        may_guess: bool,
    ) -> BTreeSet<usize> {
        let quoted = messages.filter_map(|message| message.split('`').nth(1));
        let words: HashSet<&str> = quoted.flat_map(|path| path.split([':', '<', '>'])).collect();
        let mut restore = |is_needed: &dyn Fn(&str) -> bool| -> BTreeSet<usize> {
            (0..self.boards.len()).filter(|at| self.boards[*at].restore_const(is_needed)).collect()
        };
        match restore(&|name| words.contains(name)) {
            none if none.is_empty() && may_guess && !words.is_empty() => {
                restore(&|name| name.starts_with('$'))
            }
            files => files,
        }
    }

    /// `None` for an error in an older text, whose offsets mean nothing in the present one.
    fn locate(&self, error: &Diagnostic, began: usize) -> Option<Located> {
        let notes = error.children.iter().flat_map(|child| &child.spans);
        let (primary, secondary): (Vec<_>, Vec<_>) =
            error.spans.iter().partition(|span| span.is_primary);
        // The compiler quotes no line of a dependency that has changed since it was compiled.
        let placed = |spans: Vec<&DiagnosticSpan>| -> Vec<Option<(usize, mutator::Span)>> {
            let callers = spans.into_iter().flat_map(|span| {
                std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|e| &e.span))
            });
            let place = |span: &DiagnosticSpan| {
                let file =
                    *self.places.get(&self.tree.real_of(&self.tree.root.join(&span.file_name))?)?;
                let is_current = !span.text.is_empty() && !self.is_newer(file, began);
                let bytes = span.byte_start as usize..span.byte_end as usize;
                Some(if is_current { Some((file, bytes)) } else { None })
            };
            callers.filter_map(place).collect()
        };
        Some(Located {
            code: error.code.as_ref().map(|code| code.code.clone()),
            message: error.message.clone(),
            primary: placed(primary).into_iter().collect::<Option<_>>()?,
            secondary: placed(secondary.into_iter().chain(notes).collect())
                .into_iter()
                .flatten()
                .collect(),
        })
    }
}

/// The file's switchable text, as the compiler gets it.
pub(super) fn written_text(tree: &Tree, file: &SourceFile) -> String {
    fs::read_to_string(tree.stored_at(&tree.seen_as(&file.path))).unwrap_or_default()
}

fn errors_in(diagnostics: &[String]) -> Vec<Diagnostic> {
    let parsed = diagnostics.iter().filter_map(|line| serde_json::from_str(line).ok());
    parsed.filter(|it: &Diagnostic| it.level == DiagnosticLevel::Error).collect()
}
