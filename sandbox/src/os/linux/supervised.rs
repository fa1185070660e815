//! Runs a command under a supervisor and within limits. No process of it is left afterwards.

use std::{
    io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write},
    net::Shutdown,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::{net::UnixStream, process::CommandExt},
    },
    process::{Child, Command, Stdio},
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
        meter::Meter,
        output::Captured,
        plan::{Boundary, Plan},
        process::{Finished, Redirects, Watch, stand_in_for},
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
    redirects: Redirects,
    plan: &Plan,
    watch: Watch,
) -> Result<Finished, Error> {
    watch.stop.check()?;
    let program = command.get_program();
    let arguments: Vec<_> = command.get_args().collect();
    tracing::debug!("starting {program:?} {arguments:?}, {}", plan.boundary.name());
    let (reader, writer) = pipe().at(program)?;
    let (stdout, stderr) = redirects.or(writer).at(program)?;
    let mut running = Supervised::start(command, plan, stdout, stderr).at(program)?;
    let watched = running.watch(running.line.0.as_fd(), &reader, watch)?;
    let keeps_daemons = plan.keeps_daemons && watched.overrun.is_none();
    let ending = if keeps_daemons { running.line.answer() } else { running.end() };
    let mut finished = watched.finish(ending.at(program)?, &reader);
    if keeps_daemons {
        // A daemon may go on printing, and must find a reader.
        rustix::io::ioctl_fionbio(&reader, false).map_err(io::Error::from).at(program)?;
        std::thread::spawn(move || io::copy(&mut &reader, &mut io::sink()));
        finished.daemons = Some(Box::new(running));
    }
    tracing::debug!("{:?} after {:?}", finished.end, finished.elapsed);
    Ok(finished)
}

/// A supervisor, which ends its command and all that this started once `line` is closed. That
/// happens too if the tool is killed.
pub(super) struct Supervised {
    supervisor: Child,
    line: Line,
    /// How many processes lie between the tool and the command.
    depth: usize,
}

/// The socket to a supervisor.
pub(crate) struct Line(UnixStream);

impl Line {
    /// The command that starts a supervisor for `command`. It waits for [`Self::send`].
    pub fn supervisor_of(command: &Command) -> io::Result<(Command, Line)> {
        let (line, theirs) = UnixStream::pair()?;
        let mut outer = Command::new(processes::own_program()?);
        outer.arg0(SUPERVISOR).arg(command.get_program()).args(command.get_args());
        stand_in_for(&mut outer, command);
        outer.stdin(OwnedFd::from(theirs));
        Ok((outer, Line(line)))
    }

    pub fn send(&self, plan: &Plan) -> io::Result<()> {
        (&self.0).write_all((serde_json::to_string(plan)? + "\n").as_bytes())
    }

    /// Ends the command if it still runs.
    pub fn end(&self) -> io::Result<Ending> {
        let _ = self.0.shutdown(Shutdown::Write);
        self.answer()
    }

    fn answer(&self) -> io::Result<Ending> {
        let mut answer = String::new();
        BufReader::new(&self.0).read_line(&mut answer)?;
        match serde_json::from_str(&answer) {
            Ok(Answer::Ended(ending)) => Ok(*ending),
            Ok(Answer::Failed(why)) => Err(io::Error::other(why)),
            Err(_) => Err(io::Error::other("its supervisor ended with no answer")),
        }
    }
}

impl Supervised {
    pub fn start(command: &Command, plan: &Plan, stdout: Stdio, stderr: Stdio) -> io::Result<Self> {
        let (mut outer, line) = Line::supervisor_of(command)?;
        // In a group of its own, it does not get the terminal's Ctrl-C before the tool does.
        let supervisor = outer.process_group(0).stdout(stdout).stderr(stderr).spawn()?;
        drop(outer);
        let depth = if matches!(plan.boundary, Boundary::Isolated(..)) { 2 } else { 1 };
        let supervised = Supervised { supervisor, line, depth };
        supervised.line.send(plan)?;
        Ok(supervised)
    }

    /// Waits until `done` is readable or a limit is exceeded.
    pub fn watch(
        &self,
        done: BorrowedFd,
        output: &PipeReader,
        watch: Watch,
    ) -> Result<Watched, Error> {
        let (started, mut meter) =
            (Instant::now(), Meter::new(watch.limits, watch.has_outside_peers));
        let is_measured = watch.limits.timeout.is_some() || watch.permit.is_some();
        let (mut captured, mut is_open, mut overrun) = (Captured::default(), true, None);
        let mut sampled_at = started;
        while overrun.is_none() {
            let is_quiet = started.elapsed() < QUIET_START;
            let mut sources = vec![PollFd::from_borrowed_fd(done, PollFlags::IN)];
            if is_open && !is_quiet {
                sources.push(PollFd::new(output, PollFlags::IN));
            }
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
                let mut sample = Sample::default();
                if is_measured {
                    sample = processes::sample(self.supervisor.id(), self.depth);
                }
                sample.progress = (watch.progress)();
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

    pub fn end(&mut self) -> io::Result<Ending> {
        let ending = self.line.end();
        self.supervisor.wait().and(ending)
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        let _ = self.line.0.shutdown(Shutdown::Both);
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
        let finished = ending.finished(self.overrun, self.captured.into_text(), self.elapsed);
        Finished { peak_memory: self.peak_memory, ..finished }
    }
}
