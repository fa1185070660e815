//! When a test's pass in the optimised build stands for one in the usual build. A failure there never
//! counts: it only has the tests run in the usual build.
//!
//! Optimising keeps the meaning of safe code, but for its speed and the depth of its stack. So a pass
//! counts if the run took about the steps and the time of the record, on a smaller stack.

use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

use model::Stage;
use mutator::{Catalog, Item, MutantKey, Name};
use sandbox::{Leftovers, Permit, Tree};

use crate::{
    build::variant::{self, Recipe, Variant},
    error::Error,
    limits,
    policy::runs::TestId,
    record::{
        Recording,
        recorded::Recorded,
        worker::{Binary, Ended, Order, Worker},
    },
    runtime::map::Setup,
    session::Event,
};

/// Beyond half as many again as the record has.
const SPARE_STEPS: u64 = 2_000;
const SPARE_TIME: Duration = Duration::from_millis(250);
/// What it costs to start a test, however it was built: a read-only one, and one in the sandbox.
const START: [Duration; 2] = [Duration::from_millis(2), Duration::from_millis(6)];

/// What one run of a test is expected to take less. Optimised code takes about a third of the time.
pub(super) fn saving(test: &Recorded) -> Duration {
    let start = START[usize::from(test.access.is_some())];
    if test.waits() || test.test.name.is_doctest() {
        return Duration::ZERO;
    }
    test.elapsed.saturating_sub(start) * 2 / 3
}

/// Builds these programs of the suite, and learns which of their tests do there what they did in the
/// record.
pub(super) fn build(
    recording: &Recording,
    programs: &BTreeSet<usize>,
) -> Result<Option<(Variant, HashSet<TestId>)>, Error> {
    let Some((switched, coverage)) = recording.switched() else { return Ok(None) };
    let built = variant::build(&recording.build.cargo, switched, Recipe::Optimised, programs)?;
    let (Some(built), job) = (built, recording.job()) else { return Ok(None) };
    let is_wanted = |test: &Recorded| built.programs[test.test.program].is_some() && test.steps > 0;
    let tests = Vec::from_iter(coverage.tests().filter(|(_, it)| is_wanted(it)));
    job.session.begin(Stage::Record, Some(tests.len()));
    let suitable =
        Worker::pool(job, switched, Some(&built))?.map(&tests, |worker, permit, (id, test)| {
            let has_passed = pass(worker, permit, &[test], None)?.is_some();
            job.session.tell(Event::Advanced(None));
            // One that misses a program which it starts may skip itself.
            Ok(if has_passed && 2 * worker.map.steps() >= test.steps { Some(*id) } else { None })
        })?;
    let suitable = HashSet::<TestId>::from_iter(suitable.into_iter().flatten());
    tracing::debug!("{} of {} tests do the same when optimised", suitable.len(), tests.len());
    Ok(Some((built, suitable)))
}

/// `None` unless they pass in a way that counts. `mutant` is a site and a choice.
pub(super) fn pass(
    worker: &mut Worker,
    permit: &Permit,
    tests: &[&Recorded],
    mutant: Option<(usize, usize)>,
) -> Result<Option<Ended>, Error> {
    let steps = tests.iter().map(|it| it.steps).sum::<u64>();
    let step_limit = steps + steps / 2 + SPARE_STEPS;
    let timeout = tests.iter().map(|it| it.elapsed).sum::<Duration>() + SPARE_TIME;
    let order = Order {
        tests: &Vec::from_iter(tests.iter().map(|it| &it.test)),
        setup: Setup { mutant, step_limit, ..Setup::PLAIN },
        limits: limits::for_test(timeout, tests.iter().map(|it| it.peak_memory).max().unwrap_or(0)),
        permit,
        doubts_failure: false,
        binary: Binary::Variant,
    };
    let ended = worker.run(order, tests[0].access.as_ref())?;
    // What a run leaves in another copy cannot be compared with the record.
    let [usual, own] = [false, true].map(|it| worker.as_built(tests[0].test.program, it).1);
    let has_left_files = own.is_copy()
        && (lie_in(own, &ended.finished.seen.left)
            || tests.iter().any(|it| lie_in(usual, &it.files.left)));
    let counts = ended.failure.is_none()
        && ended.finished.needs.is_empty()
        && (1..=step_limit).contains(&worker.map.steps())
        && !has_left_files;
    tracing::debug!("that was optimised, and {}", if counts { "counts" } else { "does not count" });
    Ok(if counts { Some(ended) } else { None })
}

fn lie_in(tree: &Tree, left: &Leftovers) -> bool {
    left.keys().any(|path| path.starts_with(&tree.root) || path.starts_with(&tree.output))
}

/// Whether `unsafe` code may rely on what the mutant breaks: some in its file, or a function of its
/// package that names the mutant's. What happens then depends on how it is compiled.
pub(super) fn is_near_unsafe(catalog: &Catalog, key: MutantKey) -> bool {
    let ((own, mutant), word) = (catalog.get(key), Name::word("unsafe"));
    let name = Name::word(own.units[mutant.unit].name.rsplit("::").next().unwrap_or_default());
    let is_unsafe = |item: &Item| item.mentions(word) && !item.is_test_code;
    let of_package = catalog.files.iter().filter(|it| it.package == own.package);
    own.outline.iter().any(is_unsafe)
        || of_package.flat_map(|it| &it.outline).any(|it| is_unsafe(it) && it.mentions(name))
}
