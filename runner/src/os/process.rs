//! Runs a command in a process group of its own, within limits, and ends the whole group.

use std::{
    io::{self, PipeReader, Read},
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{Pid, Resource, Signal, WaitId, WaitIdOptions},
};

use super::procfs;
use crate::{Error, error::At};

/// How often a run that lasts is looked at.
const TICK: Duration = Duration::from_millis(40);
/// Most runs end sooner, and are spared a waking of this thread for each line that they print.
const QUIET_START: Duration = Duration::from_millis(5);
/// Kept of the start of the output, and again of its end.
const OUTPUT_KEPT: usize = 64 * 1024;

/// The reasons to end a whole run early.
pub(crate) struct Stop {
    interrupted: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Stop {
    /// From here on, Ctrl-C and its like ask for an orderly end.
    pub fn arm(deadline: Option<Instant>) -> io::Result<Stop> {
        let interrupted = Arc::new(AtomicBool::new(false));
        // Under `nohup`, the run is meant to outlive its terminal.
        let hang_up = Some(libc::SIGHUP).filter(|signal| !is_ignored(*signal));
        for signal in [libc::SIGINT, libc::SIGTERM].into_iter().chain(hang_up) {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        Ok(Stop { interrupted, deadline })
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.interrupted.load(Relaxed) {
            Err(Error::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Error::OutOfTime)
        } else {
            Ok(())
        }
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid action, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    /// Time spent waiting for a processor does not count, so load does not shorten it.
    pub clock: Option<Duration>,
    pub memory: Option<u64>,
}

impl Limits {
    /// For tests that take `usual_memory` bytes with no mutant.
    pub fn for_test(clock: Duration, usual_memory: u64) -> Limits {
        Limits { clock: Some(clock), memory: Some((1 << 30) + 4 * usual_memory) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Exited(ExitStatus),
    /// `idle` if it mostly waited, perhaps for something that another process holds.
    Clock {
        limit: Duration,
        idle: bool,
    },
    Deadlock,
    Memory {
        limit: u64,
    },
}

pub(crate) struct Finished {
    pub end: End,
    pub output: String,
    pub elapsed: Duration,
    pub peak_memory: u64,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        matches!(self.end, End::Exited(status) if status.success())
    }
}

/// The output holds stderr, and stdout too unless `stdout` says where that goes.
pub(crate) fn run(
    mut command: Command,
    stdout: Option<Stdio>,
    limits: Limits,
    stop: &Stop,
) -> Result<Finished, Error> {
    stop.check()?;
    let program = command.get_program().to_owned();
    let (mut reader, writer) = output_pipe().at(&program)?;
    command.stdout(stdout.map_or_else(|| writer.try_clone().map(Stdio::from), Ok).at(&program)?);
    let mut group = Group::spawn(command.stdin(Stdio::null()).stderr(writer)).at(&program)?;
    drop(command);
    let (leader, handle) = (group.id(), exit_handle(group.id()));
    let has_exited = || {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(rustix::process::waitid(WaitId::Pid(leader), peek), Ok(None))
    };
    let done = handle.as_ref().map(AsFd::as_fd);
    let watched = watch(leader, done, has_exited, &mut reader, limits, stop)?;
    let status = group.end().at(&program)?;
    Ok(watched.finish(status, &mut reader))
}

pub(super) fn output_pipe() -> io::Result<(PipeReader, io::PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    Ok((reader, writer))
}

/// A child that leads a process group. The group ends when this is dropped.
pub(super) struct Group(Child, Option<ExitStatus>);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Group> {
        command.process_group(0).spawn().map(|child| Group(child, None))
    }

    pub fn id(&self) -> Pid {
        Pid::from_child(&self.0)
    }

    /// The leader is reaped only afterwards, so its id cannot have passed to a stranger.
    // mutate: skip it signals processes
    pub fn end(&mut self) -> io::Result<ExitStatus> {
        if let Some(status) = self.1 {
            return Ok(status);
        }
        let _ = rustix::process::kill_process_group(self.id(), Signal::KILL);
        let _ = self.0.kill();
        Ok(*self.1.insert(self.0.wait()?))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// Readable once the process has exited.
#[cfg(target_os = "linux")]
fn exit_handle(process: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(process, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_handle(_process: Pid) -> Option<OwnedFd> {
    None
}

pub(super) struct Watched {
    /// The limit that ended it, if one did.
    pub cut_short: Option<End>,
    kept: Kept,
    elapsed: Duration,
    peak_memory: u64,
}

impl Watched {
    pub fn finish(mut self, status: ExitStatus, output: &mut PipeReader) -> Finished {
        self.kept.drain(output);
        Finished {
            end: self.cut_short.unwrap_or(End::Exited(status)),
            output: self.kept.into_text(),
            elapsed: self.elapsed,
            peak_memory: self.peak_memory,
        }
    }
}

/// Waits until `done` is readable or a limit is passed. With no `done`, it asks `has_exited`.
pub(super) fn watch(
    group: Pid,
    done: Option<BorrowedFd>,
    has_exited: impl Fn() -> bool,
    output: &mut PipeReader,
    limits: Limits,
    stop: &Stop,
) -> Result<Watched, Error> {
    let started = Instant::now();
    let mut meter = Meter::new(started);
    let (mut kept, mut is_open, mut cut_short) = (Kept::default(), true, None);
    while cut_short.is_none() {
        let listens = is_open && started.elapsed() >= QUIET_START;
        let sources = done.into_iter().chain(listens.then(|| output.as_fd()));
        let mut sources: Vec<_> =
            sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
        let patience = if listens && done.is_some() { TICK } else { QUIET_START };
        // A signal only makes it return early.
        let _ = poll(&mut sources, Timespec::try_from(patience).ok().as_ref());
        if if done.is_some() { !sources[0].revents().is_empty() } else { has_exited() } {
            break;
        }
        is_open = kept.drain(output);
        stop.check()?;
        cut_short = meter.read(group, limits);
    }
    Ok(Watched { cut_short, kept, elapsed: started.elapsed(), peak_memory: meter.peak_memory })
}

/// Measures a running group against its limits.
struct Meter {
    read_at: Instant,
    last: Option<procfs::Sample>,
    charged: Duration,
    idle: Duration,
    peak_memory: u64,
}

impl Meter {
    fn new(started: Instant) -> Meter {
        let zero = Duration::ZERO;
        Meter { read_at: started, last: None, charged: zero, idle: zero, peak_memory: 0 }
    }

    fn read(&mut self, group: Pid, limits: Limits) -> Option<End> {
        let passed = self.read_at.elapsed();
        if passed < TICK {
            return None;
        }
        self.read_at = Instant::now();
        let now = procfs::sample(group.as_raw_nonzero().get());
        let before = self.last.take();
        let used = before.as_ref().map_or(0.0, |b| now.processor_seconds - b.processor_seconds);
        if now.busy {
            self.charged += passed.min(Duration::from_secs_f64(used.max(0.0)));
        } else {
            // A machine that was suspended has not been waiting.
            self.charged += passed.min(4 * TICK);
            self.idle += passed.min(4 * TICK);
        }
        self.peak_memory = self.peak_memory.max(now.resident_bytes);
        let is_stuck =
            now.stuck.is_some() && before.is_some_and(|before| before.stuck == now.stuck);
        self.last = Some(now);
        match (limits.memory, limits.clock) {
            (Some(limit), _) if self.peak_memory > limit => Some(End::Memory { limit }),
            (_, Some(_)) if is_stuck => Some(End::Deadlock),
            (_, Some(limit)) if self.charged > limit => {
                Some(End::Clock { limit, idle: self.idle > limit / 2 })
            }
            _ => None,
        }
    }
}

/// The start and the end of what a process printed.
#[derive(Default)]
struct Kept {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl Kept {
    /// Reads what is waiting, up to a bound so that a flood cannot hold off the limits.
    /// False once the pipe has no writer left.
    fn drain(&mut self, pipe: &mut PipeReader) -> bool {
        let read = pipe.take(16 * OUTPUT_KEPT as u64).read_to_end(&mut self.bytes);
        if self.bytes.len() > 2 * OUTPUT_KEPT {
            self.bytes.drain(OUTPUT_KEPT..self.bytes.len() - OUTPUT_KEPT);
            self.is_cut = true;
        }
        !matches!(read, Ok(0))
    }

    fn into_text(mut self) -> String {
        if self.is_cut {
            self.bytes.splice(OUTPUT_KEPT..OUTPUT_KEPT, "\n[…]\n".bytes());
        }
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

/// For this process and its children. Linux pipes a core to a collector at any limit but 1.
pub(crate) fn forbid_core_dumps() {
    let mut limit = rustix::process::getrlimit(Resource::Core);
    limit.current = Some(limit.maximum.map_or(1, |maximum| maximum.min(1)));
    let _ = rustix::process::setrlimit(Resource::Core, limit);
}
