//! The limits on one run, and the ways in which it can pass them.

use std::time::Duration;

/// With no mutant and no `--timeout`, a test that takes longer is taken to hang.
pub(crate) const PATIENCE: Duration = Duration::from_secs(600);
/// A failing run that takes longer is not repeated often.
pub(crate) const DEAR: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    /// Time spent waiting for a processor does not count, so load does not shorten it.
    pub clock: Option<Duration>,
    pub memory: Option<u64>,
    pub kernel: Option<KernelLimit>,
    /// For how long on end it may use no processor, where a deadlock cannot be seen.
    pub idleness: Option<Duration>,
    /// For a run of many tests, each of which prints a line when it ends: the clock starts again
    /// with any output, and stands while the compiler runs.
    pub is_clock_for_each: bool,
}

/// Ends a loop of system calls, once the run has passed both. The time alone proves nothing, since a
/// busy host can stall a virtual machine in the middle of any call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelLimit {
    pub time: Duration,
    pub steps: u64,
}

impl Limits {
    /// For tests that take `usual_memory` bytes with no mutant.
    pub fn for_test(clock: Duration, usual_memory: u64) -> Limits {
        Limits {
            clock: Some(clock),
            memory: Some((1 << 30) + 4 * usual_memory),
            ..Limits::default()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Overrun {
    Clock(Duration),
    /// Every thread waits, and nothing will wake one before the clock runs out.
    Deadlock,
    /// With the limit, in bytes.
    Memory(u64),
    KernelTime,
}
