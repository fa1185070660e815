//! Measures a run against its limits, from samples of its processes.

use std::time::Duration;

use super::sample::Sample;
use crate::limits::{Limits, LoopLimit, Overrun};

const SHORTEST_PAUSE: Duration = Duration::from_millis(12);
const LONGEST_PAUSE: Duration = Duration::from_millis(150);
/// The kernel may hold back data on a local connection for 200 ms.
const SOCKETS_SETTLE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Meter {
    limits: Limits,
    /// Whether a process outside the run may write to one of its sockets.
    has_outside_peers: bool,
    last: Sample,
    elapsed: Duration,
    /// For how long the run has been as busy or as idle as it is now.
    unchanged: Duration,
    blocked: Duration,
    charged: Duration,
    /// Since the first sample, which can hold the earlier runs of a server.
    kernel_time: Duration,
    pub peak_memory: u64,
}

impl Meter {
    pub fn new(limits: Limits, has_outside_peers: bool) -> Meter {
        Meter { limits, has_outside_peers, ..Meter::default() }
    }

    /// Until the next sample. A run that stays as it is needs fewer.
    pub fn pause(&self) -> Duration {
        (self.unchanged / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }

    pub fn note_output(&mut self) {
        if self.limits.is_timeout_for_each {
            self.charged = Duration::ZERO;
        }
    }

    /// `passed` is the time since the last sample.
    pub fn read(&mut self, now: Sample, passed: Duration) -> Option<Overrun> {
        let used = now.processor_time.saturating_sub(self.last.processor_time);
        // A busy run is not charged for waiting for a processor, nor an idle one for a suspension.
        self.charged += passed.min(if now.is_busy { used } else { 2 * LONGEST_PAUSE });
        if now.is_compiling {
            self.note_output();
        }
        if !self.elapsed.is_zero() {
            self.kernel_time += now.kernel_time.saturating_sub(self.last.kernel_time);
        }
        self.elapsed += passed;
        let lasting =
            |is_same, time: Duration| if is_same { time + passed } else { Duration::ZERO };
        self.unchanged = lasting(now.is_busy == self.last.is_busy, self.unchanged);
        self.blocked =
            lasting(now.blocked.is_some() && now.blocked == self.last.blocked, self.blocked);
        self.peak_memory = self.peak_memory.max(now.resident_bytes);
        self.last = now;
        if let Some(limit) = self.limits.net_timeout
            && self.charged > limit + self.last.progress.overhead
        {
            return Some(Overrun::Timeout(limit));
        }
        match (self.limits.memory, self.limits.timeout) {
            (Some(limit), _) if self.peak_memory > limit => Some(Overrun::Memory(limit)),
            _ if self.exceeds_a_loop_limit() => Some(Overrun::Loop),
            (_, Some(limit)) if self.charged > limit || self.has_too_much_overhead(limit) => {
                Some(Overrun::Timeout(limit))
            }
            (_, Some(limit)) if self.outlasts(limit - self.charged) => Some(Overrun::Deadlock),
            _ if self.is_idle_for_too_long() => Some(Overrun::Deadlock),
            _ => None,
        }
    }

    /// By its pace over an eighth of the net timeout.
    fn has_too_much_overhead(&self, whole: Duration) -> bool {
        let own = self.charged.saturating_sub(self.last.progress.overhead);
        self.limits.net_timeout.is_some_and(|net| {
            8 * self.charged > net
                && own.div_duration_f64(self.charged) < net.div_duration_f64(whole)
                && net < whole
        })
    }

    fn exceeds_a_loop_limit(&self) -> bool {
        let is_beyond = |limit: Option<LoopLimit>, time: Duration| {
            limit.is_some_and(|it| time > it.time && self.last.progress.steps > it.steps)
        };
        is_beyond(self.limits.kernel, self.kernel_time)
            || is_beyond(self.limits.processor, self.charged)
    }

    fn is_idle_for_too_long(&self) -> bool {
        !self.last.is_busy && self.limits.idleness.is_some_and(|limit| self.unchanged > limit)
    }

    /// Whether no thread can wake in the time that is `left`.
    fn outlasts(&self, left: Duration) -> bool {
        self.last.blocked.is_some_and(|blocked| {
            let has_settled = match blocked.has_sockets {
                true => !self.has_outside_peers && self.blocked >= SOCKETS_SETTLE,
                false => !self.blocked.is_zero(),
            };
            // At the earliest, a wait began when the run did.
            has_settled && blocked.timeout.is_none_or(|timeout| timeout > self.elapsed + left)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::sample::Blocked, *};
    use crate::limits::Progress;

    const TIMEOUT: Duration = Duration::from_secs(4);
    const STEP: Duration = Duration::from_millis(100);
    const WAITING: Blocked = Blocked { wakings: 7, has_sockets: false, timeout: None };

    /// The limit that ends the run, and the number of samples that it takes.
    fn end(has_outside_peers: bool, sample: impl Fn(u32) -> Sample) -> (Overrun, u32) {
        let mut meter = Meter::new(
            Limits { timeout: Some(TIMEOUT), memory: Some(1 << 30), ..Limits::default() },
            has_outside_peers,
        );
        (1..).find_map(|nth| Some((meter.read(sample(nth), STEP)?, nth))).unwrap()
    }

    fn blocked(blocked: Blocked) -> Sample {
        Sample { blocked: Some(blocked), ..Sample::default() }
    }

    #[test]
    fn a_run_with_a_tenth_of_a_processor_gets_ten_times_as_long() {
        let busy = |share: u32| {
            move |nth| Sample {
                processor_time: STEP * nth / share,
                is_busy: true,
                ..Sample::default()
            }
        };
        assert_eq!(end(false, busy(1)), (Overrun::Timeout(TIMEOUT), 41));
        assert_eq!(end(false, busy(10)), (Overrun::Timeout(TIMEOUT), 401));
        assert_eq!(end(false, |_| Sample::default()), (Overrun::Timeout(TIMEOUT), 41));
    }

    #[test]
    fn a_run_that_nothing_can_wake_ends_early() {
        let on_sockets = Blocked { has_sockets: true, ..WAITING };
        let for_an_hour = Blocked { timeout: Some(Duration::from_secs(3600)), ..WAITING };
        assert_eq!(end(true, |_| blocked(WAITING)), (Overrun::Deadlock, 2));
        assert_eq!(end(false, |_| blocked(on_sockets)), (Overrun::Deadlock, 4));
        assert_eq!(end(false, |_| blocked(for_an_hour)), (Overrun::Deadlock, 2));
    }

    #[test]
    fn a_run_that_something_may_wake_gets_its_timeout() {
        let by_the_timeout = (Overrun::Timeout(TIMEOUT), 41);
        assert_eq!(
            end(true, |_| blocked(Blocked { has_sockets: true, ..WAITING })),
            by_the_timeout
        );
        assert_eq!(
            end(false, |_| blocked(Blocked { timeout: Some(TIMEOUT), ..WAITING })),
            by_the_timeout
        );
        assert_eq!(
            end(false, |nth| blocked(Blocked { wakings: nth.into(), ..WAITING })),
            by_the_timeout
        );
    }

    #[test]
    fn a_loop_in_the_kernel_needs_both_time_of_its_own_and_steps() {
        let end = |steps_in_each: u64| {
            let kernel = Some(LoopLimit { time: 3 * STEP, steps: 100 });
            let mut meter = Meter::new(Limits { kernel, ..Limits::default() }, false);
            let sample = |nth: u32| Sample {
                kernel_time: TIMEOUT + STEP * nth,
                progress: Progress { steps: steps_in_each * u64::from(nth), ..Progress::default() },
                ..Sample::default()
            };
            (1..1000).find_map(|nth| Some((meter.read(sample(nth), STEP)?, nth)))
        };
        assert_eq!(end(1000), Some((Overrun::Loop, 5)));
        assert_eq!(end(10), Some((Overrun::Loop, 11)));
        assert_eq!(end(0), None);
    }

    #[test]
    fn overhead_puts_off_only_the_net_timeout() {
        let end = |tenths: u32| {
            let limits = Limits {
                timeout: Some(TIMEOUT),
                net_timeout: Some(10 * STEP),
                ..Limits::default()
            };
            let mut meter = Meter::new(limits, false);
            let progress = |nth| Progress { overhead: STEP * nth * tenths / 10, steps: 0 };
            let sample = |nth| Sample { progress: progress(nth), ..Sample::default() };
            (1..).find_map(|nth| Some((meter.read(sample(nth), STEP)?, nth))).unwrap()
        };
        assert_eq!(end(0), (Overrun::Timeout(10 * STEP), 11));
        assert_eq!(end(5), (Overrun::Timeout(10 * STEP), 21));
        assert_eq!(end(9), (Overrun::Timeout(TIMEOUT), 2));
    }

    #[test]
    fn only_unbroken_idleness_counts() {
        let mut meter = Meter::new(Limits { idleness: Some(3 * STEP), ..Limits::default() }, true);
        let sample = |nth| Sample { is_busy: nth == 3, ..Sample::default() };
        let end = (1..).find_map(|nth| Some((meter.read(sample(nth), STEP)?, nth)));
        assert_eq!(end, Some((Overrun::Deadlock, 8)));
    }

    #[test]
    fn memory_has_a_limit() {
        let growing = |nth| Sample { resident_bytes: u64::from(nth) << 28, ..Sample::default() };
        assert_eq!(end(false, growing), (Overrun::Memory(1 << 30), 5));
    }
}
