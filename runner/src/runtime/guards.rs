// What the guards in the switchable text call. It is compiled by the project's own toolchain,
// which may be years old, and optimised, so nothing that matters is left to inline into tests.

use crate::attach::{give_up, header, is_test_process, sites};
use crate::layout::*;
use crate::system::thread_count;
use core::ops::RangeInclusive;
use core::sync::atomic::Ordering::Relaxed;

/// Notes that a site is reached. Gives the choice of the mutant there, or 0 for the original.
#[inline(never)]
pub fn pick(site: u32) -> u32 {
    observed(site, REACHED)
}

/// A run with a mutant notes its functions too, since its verdict rests on their text.
#[inline(never)]
pub fn enter(site: u32) -> u32 {
    header().map_or(0, |header| {
        step(header);
        if header.observing.load(Relaxed) != 0 {
            note_entry(header);
        }
        match mark(header, site, REACHED) {
            CANARY => give_up(MET_CANARY),
            choice => choice,
        }
    })
}

#[inline(always)]
fn note_entry(header: &Header) {
    if header.events.load(Relaxed) & ENTERED_BY_TEST_PROCESS == 0 && is_test_process() {
        header.events.fetch_or(ENTERED_BY_TEST_PROCESS, Relaxed);
    }
}

#[inline(never)]
pub fn tick() {
    if let Some(header) = header() {
        step(header);
    }
}

#[inline(never)]
pub fn saw(site: u32, value: bool) -> bool {
    observed(site, OBSERVED | value_sign(value));
    value
}

/// Stands around a `?`, and notes whether that returned early.
pub struct Attempt(pub u32, pub bool);

impl Drop for Attempt {
    fn drop(&mut self) {
        saw(self.0, self.1);
    }
}

#[inline(always)]
fn observed(site: u32, bits: u8) -> u32 {
    match header() {
        Some(header) if header.observing.load(Relaxed) != 0 => mark(header, site, bits),
        Some(header) => choice(header, site),
        None => 0,
    }
}

#[inline(always)]
pub(crate) fn mark(header: &'static Header, site: u32, bits: u8) -> u32 {
    if let Some(byte) = sites(header).get(site as usize) {
        if byte.load(Relaxed) & bits != bits {
            byte.fetch_or(bits, Relaxed);
        }
    }
    choice(header, site)
}

#[inline(always)]
pub(crate) fn choice(header: &Header, site: u32) -> u32 {
    let guards = header.guards.load(Relaxed);
    if guards != 0 {
        header.guards.store(guards + 1, Relaxed);
    }
    if header.active_site.load(Relaxed) == site {
        header.choice.load(Relaxed)
    } else {
        0
    }
}

#[inline(always)]
fn step(header: &Header) {
    // Threads can lose a few counts here, which costs less than a locked add on every step.
    let steps = header.steps.load(Relaxed) + 1;
    header.steps.store(steps, Relaxed);
    if steps > header.step_limit.load(Relaxed) {
        over_step_limit(header);
    }
}

#[cold]
#[inline(never)]
fn over_step_limit(header: &Header) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if header.step_limit.load(Relaxed) < header.full_step_limit.load(Relaxed) {
        return crate::cycle::look(header);
    }
    // A thread that spins until another is scheduled takes more steps on a busy machine.
    // The test harness itself has two threads.
    let was_raised = header.events.load(Relaxed) & LIMIT_RAISED != 0;
    if !was_raised && thread_count() > 2 {
        if header.events.load(Relaxed) & LIMIT_RAISED == 0 {
            header.step_limit.store(header.steps.load(Relaxed).saturating_mul(20), Relaxed);
            header.events.fetch_or(LIMIT_RAISED, Relaxed);
        }
    } else if header.steps.load(Relaxed) > header.step_limit.load(Relaxed) {
        give_up(OVER_STEP_LIMIT);
    }
}

/// Evaluates a run of `&&` and `||` operand by operand, with the precedence of the edited text.
pub struct Logic {
    pub last: bool,
    settled: bool,
}

impl Logic {
    pub const START: Logic = Logic { last: false, settled: false };

    /// Whether the operand after this operator is evaluated.
    #[inline(never)]
    pub fn goes_on(&mut self, site: u32, is_or: bool) -> bool {
        if self.settled {
            false
        } else if is_or == (observed(site, REACHED) == 0) {
            self.settled = self.last;
            !self.last
        } else {
            self.last
        }
    }
}

pub trait Bound: Copy + PartialOrd {
    const EMPTY: RangeInclusive<Self>;
    fn next(self) -> Option<Self>;
    fn previous(self) -> Self;
}

macro_rules! bounds {
    ($($int:ty)*) => {$(
        impl Bound for $int {
            const EMPTY: RangeInclusive<Self> = RangeInclusive::new(1, 0);
            fn next(self) -> Option<Self> {
                self.checked_add(1)
            }
            fn previous(self) -> Self {
                self.wrapping_sub(1)
            }
        }
    )*};
}
bounds!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The end of a `..` that stands for a `..=`.
pub fn include_end<T: Bound>(site: u32, end: T) -> T {
    if pick(site) == 0 {
        return end;
    }
    match end.next() {
        Some(next) => next,
        None => cannot_vouch(),
    }
}

/// A `..=` that stands for a `..`.
pub fn exclude_end<T: Bound>(site: u32, range: RangeInclusive<T>) -> RangeInclusive<T> {
    if pick(site) == 0 {
        range
    } else if range.start() < range.end() {
        *range.start()..=range.end().previous()
    } else {
        T::EMPTY
    }
}

#[inline(never)]
pub fn cannot_vouch() -> ! {
    give_up(CANNOT_VOUCH)
}

/// Lets a function that returns `impl Iterator` have two bodies.
#[derive(Clone, Debug)]
pub enum Either<M, O> {
    Mutant(M),
    Original(O),
}

macro_rules! either {
    ($value:expr, $inner:ident => $call:expr) => {
        match $value {
            Either::Mutant($inner) => $call,
            Either::Original($inner) => $call,
        }
    };
}

impl<M: Iterator<Item = O::Item>, O: Iterator> Iterator for Either<M, O> {
    type Item = O::Item;

    fn next(&mut self) -> Option<O::Item> {
        either!(self, inner => inner.next())
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        either!(self, inner => inner.size_hint())
    }
    fn nth(&mut self, n: usize) -> Option<O::Item> {
        either!(self, inner => inner.nth(n))
    }
    fn count(self) -> usize {
        either!(self, inner => inner.count())
    }
    fn last(self) -> Option<O::Item> {
        either!(self, inner => inner.last())
    }
}

impl<M, O> DoubleEndedIterator for Either<M, O>
where
    M: DoubleEndedIterator<Item = O::Item>,
    O: DoubleEndedIterator,
{
    fn next_back(&mut self) -> Option<O::Item> {
        either!(self, inner => inner.next_back())
    }
}

impl<M: ExactSizeIterator<Item = O::Item>, O: ExactSizeIterator> ExactSizeIterator
    for Either<M, O>
{
}

impl<M, O> core::iter::FusedIterator for Either<M, O>
where
    M: core::iter::FusedIterator<Item = O::Item>,
    O: core::iter::FusedIterator,
{
}
