//! Runs a command under a supervisor and within limits. No process of it is left afterwards.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    net::Shutdown,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{Child, Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{
    processes,
    supervisor::{Answer, Ending, SUPERVISOR},
};
use crate::{
    error::{At, Error},
    limits::Overrun,
    os::{
        map::SharedMap,
        meter::Meter,
        output::Captured,
        plan::{Boundary, Plan},
        process::{End, Finished, Watch, stand_in_for},
        sample::Sample,
    },
};

/// Most runs end sooner, and are spared a waking of this thread for each line that they print.
const QUIET_START: Duration = Duration::from_millis(5);

/// Reading it never waits.
pub(super) fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    Ok((reader, writer))
}

pub(super) fn run(
    command: &Command,
    stdout: Option<Stdio>,
    plan: &Plan,
    watch: Watch,
) -> Result<Finished, Error> {
    watch.stop.check()?;
    let program = command.get_program();
    let arguments: Vec<_> = command.get_args().collect();
    tracing::debug!("starting {program:?} {arguments:?}, {}", plan.boundary.name());
    let (reader, writer) = pipe().at(program)?;
    let stdout = stdout.map_or_else(|| writer.try_clone().map(Stdio::from), Ok).at(program)?;
    let mut running = Supervised::start(command, plan, stdout, writer.into()).at(program)?;
    let watched = running.watch(running.line.as_fd(), &reader, watch)?;
    let ending = running.end().at(program)?;
    let finished = watched.finish(ending, &reader);
    tracing::debug!("{:?} after {:?}", finished.end, finished.elapsed);
    Ok(finished)
}

/// A supervisor, which ends its command and all that this started once `line` is closed. That
/// happens too if the tool is killed.
pub(super) struct Supervised {
    supervisor: Child,
    line: UnixStream,
    /// How many processes lie between the tool and the command.
    depth: usize,
}

impl Supervised {
    pub fn start(command: &Command, plan: &Plan, stdout: Stdio, stderr: Stdio) -> io::Result<Self> {
        let (mut line, theirs) = UnixStream::pair()?;
        let mut outer = Command::new(processes::own_program()?);
        outer.arg0(SUPERVISOR).arg(command.get_program()).args(command.get_args());
        stand_in_for(&mut outer, command);
        // In a group of its own, it does not get the terminal's Ctrl-C before the tool does.
        outer.process_group(0).stdin(OwnedFd::from(theirs)).stdout(stdout).stderr(stderr);
        let supervisor = outer.spawn()?;
        drop(outer);
        let sent = line.write_all((serde_json::to_string(plan)? + "\n").as_bytes());
        let depth = if matches!(plan.boundary, Boundary::Isolated(_)) { 2 } else { 1 };
        let supervised = Supervised { supervisor, line, depth };
        sent.map(|()| supervised)
    }

    /// Waits until `done` is readable or a limit is passed.
    pub fn watch(
        &self,
        done: BorrowedFd,
        output: &PipeReader,
        watch: Watch,
    ) -> Result<Watched, Error> {
        let (started, mut meter) =
            (Instant::now(), Meter::new(watch.limits, watch.has_outside_peers));
        let is_measured = watch.limits.clock.is_some() || watch.permit.is_some();
        let (mut captured, mut is_open, mut overrun) = (Captured::default(), true, None);
        let mut sampled_at = started;
        while overrun.is_none() {
            let is_quiet = started.elapsed() < QUIET_START;
            let sources = [done].into_iter().chain((is_open && !is_quiet).then(|| output.as_fd()));
            let mut sources: Vec<_> =
                sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
            let pause = if is_quiet { QUIET_START } else { meter.pause() };
            let pause = Timespec::try_from(pause.saturating_sub(sampled_at.elapsed()));
            // A signal only makes it return early.
            let _ = poll(&mut sources, pause.ok().as_ref());
            if !sources[0].revents().is_empty() {
                break;
            }
            if sources.get(1).is_some_and(|output| !output.revents().is_empty()) {
                meter.note_output();
            }
            is_open = captured.drain(output);
            watch.stop.check()?;
            let passed = sampled_at.elapsed();
            if passed >= meter.pause() {
                sampled_at = Instant::now();
                let sample =
                    is_measured.then(|| processes::sample(self.supervisor.id(), self.depth));
                let steps = watch.map.map_or(0, SharedMap::steps);
                let sample = Sample { steps, ..sample.unwrap_or_default() };
                watch.permit.inspect(|permit| permit.note(sample.is_busy, sample.resident_bytes));
                overrun = meter.read(sample, passed);
            }
        }
        Ok(Watched {
            overrun,
            captured,
            elapsed: started.elapsed(),
            peak_memory: meter.peak_memory,
        })
    }

    /// Ends the command if it still runs.
    pub fn end(&mut self) -> io::Result<Ending> {
        let _ = self.line.shutdown(Shutdown::Write);
        let mut answer = Vec::new();
        let read = self.line.read_to_end(&mut answer);
        let status = self.supervisor.wait()?;
        match read.ok().and_then(|_| serde_json::from_slice(&answer).ok()) {
            Some(Answer::Ended(ending)) => Ok(ending),
            Some(Answer::Failed(why)) => Err(io::Error::other(why)),
            None => Err(io::Error::other(format!("its supervisor ended with {status}"))),
        }
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        let _ = self.line.shutdown(Shutdown::Both);
        let _ = self.supervisor.wait();
    }
}

pub(super) struct Watched {
    /// The limit that ended it, if one did.
    pub overrun: Option<Overrun>,
    captured: Captured,
    pub elapsed: Duration,
    peak_memory: u64,
}

impl Watched {
    pub fn finish(mut self, ending: Ending, output: &PipeReader) -> Finished {
        self.captured.drain(output);
        let status = ExitStatus::from_raw(ending.status);
        Finished {
            end: self.overrun.map_or(status.into(), End::Overran),
            output: self.captured.into_text(),
            elapsed: self.elapsed,
            processor_time: ending.processor_time,
            peak_memory: self.peak_memory,
            seen: ending.seen,
        }
    }
}
