//! The panics of the unmutated code that the user should hear of.

use runner::{Error, Job, line_without_additions, search::SearchBuild};

use super::{answer::Panic, prepare::Prepared};
use crate::{
    api::items::Api,
    assertion::choice::Asserter,
    probe::steps::Origin,
    search::{cases::Refiner, explorer::Explorer},
    writing::draft,
};

/// The standard library's words for what nobody means to happen.
const ACCIDENTS: [&str; 9] = [
    "attempt to ",
    "out of bounds",
    "out of range",
    "is not a char boundary",
    "::unwrap()` on",
    "slice index starts at",
    "entered unreachable code",
    "capacity overflow",
    "overflow when ",
];

pub(super) fn worth_telling(
    job: &Job,
    api: &Api,
    build: &SearchBuild,
    prepared: &Prepared,
    explorer: &Explorer,
    asserter: &Asserter,
) -> Result<Vec<Panic>, Error> {
    let (catalog, additions) =
        (job.version.catalog, Vec::from_iter(prepared.probes.iter().map(|it| it.addition.clone())));
    let located = explorer.panics.values().filter_map(|(panic, find)| {
        let file = catalog.files.iter().position(|it| it.path.ends_with(&panic.file))?;
        let line = line_without_additions(file, &additions, panic.line as usize)?;
        let is_there = |it: &&crate::api::items::Function| {
            it.file == file
                && (catalog.files[file].line_of(it.span.start)
                    ..=catalog.files[file].line_of(it.span.end))
                    .contains(&line)
        };
        let function = api
            .functions
            .iter()
            .find(is_there)
            .filter(|it| !it.may_panic && !api.is_test(it.module))?;
        let is_foretold = match prepared.probes[find.probe].probe.origin {
            Origin::Call(at) => api.functions[at].may_panic,
            // A test may call what is private, and need not keep to its terms.
            Origin::Slice { test, .. } => {
                api.modules[api.tests[test].module].of_crate
                    == api.modules[function.module].of_crate
            }
        };
        (!is_foretold && ACCIDENTS.iter().any(|it| panic.message.contains(it)))
            .then_some((panic, find, file, line))
    });
    build.map(&Vec::from_iter(located), |searcher, (panic, find, file, line)| {
        let (runnable, is_read_only) =
            (&prepared.probes[find.probe], explorer.is_read_only(find.probe));
        let message = std::cell::RefCell::new(panic.message.clone());
        let input = Refiner { searcher, runnable, is_read_only, wanted: &[], asserter }.shrink(
            &find.input,
            &[],
            |_, outcome| {
                let same = outcome.panics.first().filter(|it| {
                    (&it.file, it.line) == (&panic.file, panic.line) && !outcome.is_valid
                });
                same.inspect(|it| message.borrow_mut().clone_from(&it.message)).is_some()
            },
        )?;
        let code = draft::call(&runnable.probe, &input);
        Ok(Panic {
            file: catalog.files[*file].name.clone(),
            line: *line,
            message: message.take(),
            code,
        })
    })
}
