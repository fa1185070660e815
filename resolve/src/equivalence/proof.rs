//! Compiles the copies of many functions at once, and compares each mutant's with the original's.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use camino::Utf8Path;
use model::Stage;
use mutator::{Catalog, MutantKey};
use regex::Regex;
use runner::{Addition, Build, Error, Job, Optimisation};

use super::{
    copies::{Original, STD, originals},
    llvm::{Module, Symbol},
    sameness::{Shift, are_same},
};

/// Each round drops the copies that the compiler has refused.
const MOST_ROUNDS: usize = 4;
/// Unit tests and integration tests then run different code, and only one of the two is compiled here.
static DIFFERS_IN_TESTS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(cfg!\s*\(|#\[cfg(_attr)?\(.*\bnot\()[^)]*\btest\b").ok());

/// A mutant, and the position of one of its [edits](Original::edits).
type Variant = (MutantKey, usize);

/// One function, and some of its mutants.
struct Subject {
    file: usize,
    original: Original,
    mutants: Vec<Variant>,
}

/// The mutants that a proof may be found for. That takes no build.
pub struct Candidates(Vec<Subject>);

impl Candidates {
    pub fn among(catalog: &Catalog, mutants: &[MutantKey]) -> Result<Candidates, Error> {
        let differs = |text: &str| DIFFERS_IN_TESTS.as_ref().is_none_or(|it| it.is_match(text));
        let two_faced = BTreeSet::from_iter(
            catalog.files.iter().filter(|it| differs(&it.text)).map(|it| &it.root),
        );
        let files = BTreeSet::from_iter(mutants.iter().map(|key| key.file));
        let files = files.into_iter().filter(|at| {
            !catalog.files[*at].runs_in_builds() && !two_faced.contains(&catalog.files[*at].root)
        });
        let subjects = |file: usize| {
            originals(&catalog.files[file]).into_iter().map(move |original| {
                let is_inside = |key: &&MutantKey| {
                    let span = &catalog.get(**key).1.edit.span;
                    key.file == file
                        && original.body.start <= span.start
                        && span.end <= original.body.end
                };
                let variants = |key: &MutantKey| {
                    let (key, count) = (
                        *key,
                        original.edits(&catalog.files[file].text, &catalog.get(*key).1.edit).len(),
                    );
                    (0..count).map(move |nth| (key, nth))
                };
                Subject {
                    file,
                    mutants: mutants.iter().filter(is_inside).flat_map(variants).collect(),
                    original,
                }
            })
        };
        let all = mutator::on_large_stack(|| {
            files.flat_map(subjects).filter(|it| !it.mutants.is_empty()).collect()
        });
        all.map(Candidates).map_err(|error| Error::Internal(error.to_string()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives those that no test can kill.
    pub fn prove(self, job: &Job, build: &Build) -> Result<Vec<MutantKey>, Error> {
        let (mut subjects, catalog) = (self.0, job.version.catalog);
        subjects.retain(|it| build.has_crate(&catalog.files[it.file].root));
        job.session.begin(Stage::Prove, None);
        keep(job, build, &mut subjects, Optimisation::Full, |module, subject, key, shift| {
            are_same(
                module,
                &format!("@{}", subject.symbol(None)),
                &format!("@{}", subject.symbol(Some(key))),
                shift,
            )
        })?;
        keep(job, build, &mut subjects, Optimisation::None, |module, subject, key, _| {
            let root = &catalog.files[subject.file].root;
            let of_crate = job
                .version
                .project
                .target_at(root)
                .map(|(_, it)| it.name.replace('-', "_"))
                .unwrap_or_default();
            [None, Some(key)].iter().all(|it| {
                stands_alone(
                    module,
                    &format!("@{}", subject.symbol(*it)),
                    &of_crate,
                    &subject.original.name,
                )
            })
        })?;
        Ok(subjects.into_iter().flat_map(|it| it.mutants).map(|(key, _)| key).collect())
    }
}

/// False if the unoptimised copy can come to a variable or to the function that it is a copy of. The
/// optimiser sees none of the code that writes to the first, and the second would have the mutant too.
fn stands_alone(module: &Module, symbol: &str, of_crate: &str, function: &str) -> bool {
    let Some((symbol, _)) = module.symbols.get_key_value(symbol) else { return false };
    let spellings = ["", "_"].map(|between| format!("{}{between}{function}", function.len()));
    module.closure(symbol).into_iter().all(|name| match module.symbols[name] {
        Symbol::Variable => false,
        _ => !(name.contains(of_crate) && spellings.iter().any(|it| name.contains(it))),
    })
}

impl Subject {
    fn symbol(&self, mutant: Option<Variant>) -> String {
        let (index, nth) = mutant.map_or((0, 0), |(key, nth)| (key.index + 1, nth));
        format!("__mutate_{}_{}_{index}_{nth}", self.file, self.original.body.start)
    }
}

/// Compiles the subjects, and keeps the mutants whose code `holds`.
fn keep(
    job: &Job,
    build: &Build,
    subjects: &mut Vec<Subject>,
    optimisation: Optimisation,
    holds: impl Fn(&Module, &Subject, Variant, Shift) -> bool,
) -> Result<(), Error> {
    let (catalog, mut waiting) = (job.version.catalog, std::mem::take(subjects));
    let root_of = |subject: &Subject| &*catalog.files[subject.file].root;
    for _ in 0..MOST_ROUNDS {
        waiting.retain(|it| !it.mutants.is_empty());
        let roots = Vec::from_iter(BTreeSet::from_iter(waiting.iter().map(root_of)));
        if roots.is_empty() {
            break;
        }
        let (additions, copies) = additions(job, &roots, &waiting);
        let mut is_done = BTreeSet::new();
        for (root, generated) in
            roots.iter().zip(build.generate(&roots, &additions, optimisation)?)
        {
            let own =
                copies.iter().filter(|it| catalog.files[waiting[it.subject].file].root == *root);
            let refused = match &generated {
                Ok(code) => {
                    is_done.insert(*root);
                    let module = Module::parse(code);
                    Vec::from_iter(own.filter(|it| {
                        it.mutant
                            .is_some_and(|key| !holds(&module, &waiting[it.subject], key, it.shift))
                    }))
                }
                Err(compiled) if compiled.failures.is_empty() => {
                    compiled.complaints.iter().filter_map(|it| copies.get(it.addition)).collect()
                }
                Err(compiled) => {
                    tracing::debug!("the copies in {root} do not compile: {:?}", compiled.failures);
                    own.collect()
                }
            };
            refused.iter().for_each(|it| {
                waiting[it.subject].mutants.retain(|key| it.mutant.is_some_and(|it| it != *key))
            });
        }
        subjects.extend(
            waiting.extract_if(.., |it| is_done.contains(root_of(it)) && !it.mutants.is_empty()),
        );
    }
    Ok(())
}

/// What an addition is a copy of.
struct Copy {
    subject: usize,
    mutant: Option<Variant>,
    shift: Shift,
}

fn additions(job: &Job, roots: &[&Utf8Path], subjects: &[Subject]) -> (Vec<Addition>, Vec<Copy>) {
    let (catalog, mut additions, mut copies) = (job.version.catalog, Vec::new(), Vec::new());
    let editions = BTreeMap::from_iter(
        roots.iter().filter_map(|it| Some((*it, job.version.project.target_at(it)?.1.edition))),
    );
    for (at, subject) in subjects.iter().enumerate() {
        let (file, mut lines) = (&catalog.files[subject.file], 0);
        let is_2024 =
            editions.get(&*file.root).is_some_and(|it| *it >= cargo_metadata::Edition::E2024);
        for mutant in [None].into_iter().chain(subject.mutants.iter().copied().map(Some)) {
            let edit = mutant.map(|(key, nth)| {
                subject.original.edits(&file.text, &catalog.get(key).1.edit).swap_remove(nth)
            });
            let text =
                subject.original.copy(&file.text, edit.as_ref(), &subject.symbol(mutant), is_2024);
            let columns = edit.map_or(0, |it| {
                it.replacement.chars().count() as i64
                    - file.text[it.span.clone()].chars().count() as i64
            });
            copies.push(Copy { subject: at, mutant, shift: Shift { lines, columns } });
            lines += text.lines().count() as i64;
            additions.push(Addition {
                file: subject.file,
                after_line: subject.original.after_line,
                text,
            });
        }
    }
    // Code can only be made for a `no_std` library that has something to handle its panics.
    for (file, it) in catalog.files.iter().enumerate().filter(|(_, it)| {
        roots.iter().any(|root| mutator::real_path(root).is_ok_and(|root| root == it.path))
    }) {
        additions.push(Addition {
            file,
            after_line: it.text.lines().count(),
            text: format!("extern crate std as {STD};\n"),
        });
    }
    (additions, copies)
}
