//! Every source file of a workspace, found as rustc finds them, with its mutants.

use std::collections::{HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;

use crate::{
    CompileTime, CrateRoot, Mutant, Options, Problem, RootKind, SourceFile, Span,
    attributes::DefaultSource,
    const_use,
    identity::digest,
    limits::STACK_BYTES,
    lookups::Lookups,
    macros::{definitions, templates},
    mutant::Placement,
    outline,
    shape::Index,
    walk::{self, Findings, Module},
};

/// A mutant's place in a [`Catalog`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MutantKey {
    pub file: usize,
    pub index: usize,
}

#[derive(Debug, Default)]
pub struct Catalog {
    /// Sorted by name.
    pub files: Vec<SourceFile>,
    pub problems: Vec<Problem>,
}

impl Catalog {
    /// Reads the crates. `workspace` must be absolute, with symbolic links resolved.
    pub fn discover(
        workspace: &Utf8Path,
        roots: &[CrateRoot],
        options: &Options,
    ) -> std::io::Result<Catalog> {
        Catalog::search(workspace, roots, options, &Lookups::default())
    }

    pub(crate) fn search(
        workspace: &Utf8Path,
        roots: &[CrateRoot],
        options: &Options,
        lookups: &Lookups,
    ) -> std::io::Result<Catalog> {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        let pool = pool.map_err(std::io::Error::other)?;
        let read = |not_logging| {
            let (found, problems) = (Vec::new(), Vec::new());
            let mut search = Search { workspace, options, lookups, not_logging, found, problems };
            pool.install(|| search.read_all(roots));
            search
        };
        let mut search = read(HashMap::new());
        // A call can be read before its macro's definition, so these rare names take a second pass.
        let not_logging = search.named_like_logging();
        if !not_logging.is_empty() {
            search = read(not_logging);
        }
        Ok(pool.install(|| search.finish(roots)))
    }

    pub fn keys(&self) -> impl Iterator<Item = MutantKey> {
        self.files.iter().enumerate().flat_map(|(file, source)| {
            (0..source.mutants.len()).map(move |index| MutantKey { file, index })
        })
    }

    pub fn get(&self, key: MutantKey) -> (&SourceFile, &Mutant) {
        let file = &self.files[key.file];
        (file, &file.mutants[key.index])
    }

    pub fn file(&self, name: &str) -> Option<&SourceFile> {
        self.files.get(self.files.binary_search_by(|file| file.name.as_str().cmp(name)).ok()?)
    }
}

/// Takes out all that the switched text would add within `calls`. Only a copy of the code around
/// one, or else a rebuild, shows its macro the plain edit.
fn keep_as_written(file: &mut SourceFile, calls: &[&Span]) {
    let is_quoted =
        |span: &Span| calls.iter().any(|call| call.start < span.start && span.end <= call.end);
    file.ticks.retain(|tick| !is_quoted(&tick.span));
    for mutant in file.mutants.iter_mut().filter(|it| is_quoted(&it.edit.span)) {
        if mutant.placement != Placement::Copy || is_quoted(&file.units[mutant.unit].body) {
            mutant.placement = Placement::Rebuild;
        }
    }
    for unit in file.units.iter_mut().filter(|it| is_quoted(&it.body)) {
        unit.entry = None;
    }
}

struct Search<'a> {
    workspace: &'a Utf8Path,
    options: &'a Options,
    lookups: &'a Lookups,
    /// By package, the macros that only have the name of a logging macro.
    not_logging: HashMap<String, Vec<String>>,
    found: Vec<Findings<'a>>,
    problems: Vec<Problem>,
}

impl<'a> Search<'a> {
    /// A file that several crates share is read once, as part of the first that can mutate it.
    fn read_all(&mut self, roots: &'a [CrateRoot]) {
        let mut waiting: Vec<Module> = roots.iter().map(Module::root).collect();
        let mut seen = HashSet::new();
        let rank = |module: &Module| {
            (module.is_guess, module.inherited.is_test, module.root.kind != RootKind::Library)
        };
        while let Some(first) = waiting.iter().map(rank).min() {
            let wave: Vec<(Module, Utf8PathBuf)> = waiting
                .extract_if(.., |module| rank(module) == first)
                .filter_map(|module| self.lookups.file(&module.file).map(|at| (module, at)))
                .filter(|(_, path)| seen.insert(path.clone()))
                .collect();
            let read = |(module, path): (Module<'a>, Utf8PathBuf)| {
                let name = relative(&path, self.workspace);
                let not_logging =
                    self.not_logging.get(&module.root.package).map_or(&[][..], |it| it);
                let findings =
                    walk::read(&module, &path, &name, self.options, not_logging, self.lookups);
                proc_macro2::extra::invalidate_current_thread_spans();
                (module, path, name, findings)
            };
            for (module, path, name, findings) in wave.into_par_iter().map(read).collect::<Vec<_>>()
            {
                match findings {
                    Ok(mut findings) => {
                        waiting.extend(findings.modules.iter().cloned());
                        self.problems.append(&mut findings.problems);
                        self.found.push(findings);
                    }
                    // A file that was only guessed at need not be Rust at all.
                    Err(_) if module.is_guess => {}
                    Err(error) => {
                        let package = module.root.package.clone();
                        self.problems.push(Problem::Unparsed { path, name, package, error });
                    }
                }
            }
        }
    }

    fn named_like_logging(&self) -> HashMap<String, Vec<String>> {
        let mut packages: HashMap<&String, Vec<_>> = HashMap::new();
        for found in &self.found {
            packages.entry(&found.file.package).or_default().extend(&found.macros);
        }
        let names = packages.into_iter().map(|(package, all)| {
            (package.clone(), definitions::named_like_logging(all.into_iter()))
        });
        names.filter(|(_, names)| !names.is_empty()).collect()
    }

    fn finish(mut self, roots: &[CrateRoot]) -> Catalog {
        self.found.sort_by(|a, b| a.file.name.cmp(&b.file.name));
        self.mark_compile_time_files(roots);
        self.keep_evaluated_code();
        self.drop_useless_defaults();
        self.finish_names();
        self.apply_definitions();
        let mut files: Vec<SourceFile> = self.found.into_iter().map(|found| found.file).collect();
        number_twins(&mut files);
        let outlines = files.iter_mut().map(|file| (&*file.package, &mut file.outline));
        outline::settle(&mut Vec::from_iter(outlines));
        Catalog { files, problems: self.problems }
    }

    fn mark_compile_time_files(&mut self, roots: &[CrateRoot]) {
        let mut waiting = Vec::from_iter(roots.iter().map(|it| (it.path.clone(), it.compile_time)));
        let mut files: HashMap<Utf8PathBuf, &mut Findings> =
            self.found.iter_mut().map(|found| (found.file.path.clone(), found)).collect();
        while let Some((path, when)) = waiting.pop() {
            if let Some(found) = files.get_mut(&self.lookups.file(&path).unwrap_or(path))
                && found.file.compile_time < when
            {
                found.file.compile_time = when;
                waiting.extend(found.modules.iter().map(|module| (module.file.clone(), when)));
            }
        }
    }

    /// What the compiler evaluates cannot be switched while a test runs.
    fn keep_evaluated_code(&mut self) {
        let uses: Vec<_> =
            self.found.iter_mut().map(|f| std::mem::take(&mut f.const_use)).collect();
        let early = const_use::evaluated_early(&uses);
        for (at, Findings { file, .. }) in self.found.iter_mut().enumerate() {
            if file.runs_in_builds() {
                file.units.iter_mut().for_each(|unit| unit.value = None);
            }
            let is_in_scripts = file.compile_time == CompileTime::InBuildScripts;
            let is_early = |unit: usize| is_in_scripts || early.contains(&(at, unit));
            file.ticks.retain(|tick| !is_early(tick.unit));
            for mutant in file.mutants.iter_mut().filter(|mutant| is_early(mutant.unit)) {
                mutant.placement = Placement::Rebuild;
            }
            for (_, unit) in file.units.iter_mut().enumerate().filter(|(at, _)| is_early(*at)) {
                unit.entry = None;
            }
        }
    }

    fn apply_definitions(&mut self) {
        let macros: Vec<_> =
            self.found.iter_mut().map(|it| std::mem::take(&mut it.macros)).collect();
        let quoting = definitions::quoting(&macros);
        for (found, calls) in self.found.iter_mut().zip(definitions::calls_that_lead_back(&macros))
        {
            found.file.recursive_calls = calls;
            let quoted = found.calls.iter().filter(|(name, _)| quoting.contains(&**name));
            keep_as_written(&mut found.file, &Vec::from_iter(quoted.map(|(_, span)| span)));
            let templates =
                found.calls.iter().filter(|(name, _)| templates::NAMES.contains(&&**name));
            templates::leave_as_written(
                &mut found.file,
                &Vec::from_iter(templates.map(|(_, span)| span)),
            );
        }
    }

    fn finish_names(&mut self) {
        let take = |Findings { file, declarations, .. }: &mut Findings| {
            (file.package.clone(), file.name.clone(), std::mem::take(declarations))
        };
        let declared = Vec::from_iter(self.found.iter_mut().map(take));
        let index = Index::new(&declared);
        self.found.par_iter_mut().enumerate().for_each(|(at, found)| {
            for mutant in &mut found.file.mutants {
                mutant.names =
                    mutant.draft.take().map(|it| it.names(&index, at)).unwrap_or_default();
            }
        });
    }

    /// `Default::default()` for a type that plainly has none would only cost a round of the build.
    /// In place of a value whose fields are all defaults, a derived one would be no change.
    fn drop_useless_defaults(&mut self) {
        let mut sources: HashMap<(String, String), DefaultSource> = HashMap::new();
        for found in &self.found {
            for (name, source) in &found.types {
                let known = sources.entry((found.file.package.clone(), name.clone())).or_default();
                *known = (*known).max(*source);
            }
        }
        for Findings { file, .. } in &mut self.found {
            file.mutants.retain_mut(|mutant| {
                let needed = mutant.needs_default.take().map(|name| (file.package.clone(), name));
                match needed.and_then(|key| sources.get(&key)) {
                    Some(DefaultSource::None) => false,
                    Some(DefaultSource::Derived) => !mutant.repeats_derived,
                    _ => true,
                }
            });
        }
    }
}

/// Equal edits of equal tokens in one item differ by their order alone. Those in macros come last,
/// so that the ids of plain code do not depend on how much of a macro's input can be read.
/// Unbraced deletions follow those, since baselines hold ids that were counted without them.
fn number_twins(files: &mut [SourceFile]) {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let mut mutants = Vec::from_iter(files.iter_mut().flat_map(|file| &mut file.mutants));
    mutants.sort_by_key(|mutant| (mutant.marks.is_unbraced, mutant.marks.in_macro));
    for mutant in mutants {
        let earlier = seen.entry(mutant.id.clone()).or_default();
        if *earlier > 0 {
            mutant.id = digest(&[&mutant.id, &earlier.to_string()]);
        }
        *earlier += 1;
    }
}

fn relative(path: &Utf8Path, base: &Utf8Path) -> String {
    let shared = path.iter().zip(base).take_while(|(a, b)| a == b).count();
    let up = base.iter().skip(shared).map(|_| "..");
    up.chain(path.iter().skip(shared)).collect::<Vec<_>>().join("/")
}
