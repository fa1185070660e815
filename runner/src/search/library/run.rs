// One call of a probe, with one mutant on or none.

use crate::messages::{Panic, Value, View};
use std::panic::{catch_unwind, set_hook};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A long loop compares much, and mostly the same.
const MOST_COMPARISONS: usize = 20_000;

#[derive(Default)]
pub struct Run {
    pub input: Vec<Value>,
    pub is_done: bool,
    pub views: Vec<View>,
    pub panics: Vec<Panic>,
    pub limits: Vec<(u32, (i128, i128))>,
    /// Each with its site.
    pub comparisons: Vec<(u32, i128, i128)>,
    pub steps: u64,
}

static CURRENT: Mutex<Option<Run>> = Mutex::new(None);

fn current() -> MutexGuard<'static, Option<Run>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn with_current<T>(work: impl FnOnce(&mut Run) -> T) -> T {
    work(current().get_or_insert_with(Run::default))
}

/// A probe calls it last.
pub fn done() {
    with_current(|run| run.is_done = true);
}

/// From now on, panics and comparisons are noted, and no panic is printed.
pub fn listen() {
    set_hook(Box::new(|panic| {
        let (payload, place) = (panic.payload(), panic.location());
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let panic = Panic {
            file: place.map_or("", |it| it.file()).to_owned(),
            line: place.map_or(0, |it| it.line()),
            message: message.or(payload.downcast_ref().copied()).unwrap_or("").to_owned(),
        };
        with_current(|run| run.panics.push(panic));
    }));
    __mutate::steering::on_comparison(|site, left, right| {
        with_current(|run| {
            if run.comparisons.len() < MOST_COMPARISONS {
                run.comparisons.push((site, left, right));
            }
        })
    });
}

/// `mutant` is a site and a choice. A run that `observes` notes each site and each comparison.
pub fn once(
    probe: fn(),
    input: &[Value],
    mutant: Option<(u32, u32)>,
    step_limit: u64,
    observes: bool,
) -> Run {
    *current() = Some(Run { input: input.to_vec(), ..Run::default() });
    __mutate::steering::begin(mutant, step_limit, observes);
    let has_returned = catch_unwind(probe).is_ok();
    let steps = __mutate::steering::end();
    let run = current().take().unwrap_or_default();
    Run { steps, is_done: run.is_done && has_returned && run.limits.is_empty(), ..run }
}
