//! A test program that has been loaded once, and forks a sealed copy of itself for each run.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    process::Command,
    time::Duration,
};

use super::{
    map::SharedMap,
    output,
    plan::{Ending, Observed, Plan},
    process::{End, Finished, Supervised, Watch},
    system,
};
use crate::{error::Error, runtime::layout::BROKE_SEAL};

pub(crate) struct Server {
    running: Supervised,
    control: UnixStream,
    is_alive: bool,
    /// Known once it has ended.
    seen: Option<Observed>,
}

/// The pipe that all of one worker's servers print to.
pub(crate) struct Output(PipeReader, PipeWriter);

impl Output {
    pub fn new() -> io::Result<Output> {
        output::pipe().map(|(reader, writer)| Output(reader, writer))
    }
}

impl Server {
    pub fn is_possible() -> bool {
        cfg!(target_env = "gnu") && system::seal().is_some()
    }

    /// `None` if the program cannot be sealed. It must have the runtime, or it would just run.
    pub fn start(
        command: &Command,
        map: &SharedMap,
        output: &Output,
        observes: bool,
    ) -> Option<Server> {
        let (mut control, theirs) = UnixStream::pair().ok()?;
        control.set_read_timeout(Some(Duration::from_secs(20))).ok()?;
        let (stdout, stderr) = (OwnedFd::from(theirs).into(), output.1.try_clone().ok()?.into());
        map.set_filters(system::seal()?);
        tracing::debug!("starting {:?}, sealed, as a server", command.get_program());
        let plan = Plan { observes, serves: true, ..Plan::default() };
        let running = Supervised::start(command, &plan, stdout, stderr).ok();
        let is_ready = control.read_exact(&mut [0; 4]).is_ok();
        map.set_filters(&Default::default());
        Some(Server { running: running.filter(|_| is_ready)?, control, is_alive: true, seen: None })
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    /// With no `arguments`, the program keeps its own. `None` if the run needs more than a sealed
    /// process can do.
    pub fn run(
        &mut self,
        arguments: &[&str],
        map: &SharedMap,
        Output(output, _): &mut Output,
        watch: Watch,
    ) -> Result<Option<Finished>, Error> {
        watch.stop.check()?;
        if !map.set_arguments(arguments) {
            return Ok(None);
        }
        self.is_alive = false;
        if self.control.write_all(&[1]).is_err() {
            return Ok(None);
        }
        let watched = self.running.watch(self.control.as_fd(), output, watch)?;
        let (mut status, was_cut_short) = ([0; 4], watched.overrun.is_some());
        self.is_alive = !was_cut_short && self.control.read_exact(&mut status).is_ok();
        if !self.is_alive {
            self.seen = self.running.end().ok().map(|ending| ending.seen);
        }
        let (status, processor_time) = (i32::from_ne_bytes(status), watched.elapsed);
        let finished =
            watched.finish(Ending { status, processor_time, ..Ending::default() }, output);
        tracing::debug!("sealed {arguments:?}: {:?} after {:?}", finished.end, finished.elapsed);
        let was_trapped = map.happened(BROKE_SEAL) || finished.end == End::Signalled(libc::SIGSYS);
        Ok(((self.is_alive || was_cut_short) && !was_trapped).then_some(finished))
    }

    /// Gives what all of its runs have read, if it was started to observe that.
    pub fn stop(mut self) -> Observed {
        let seen = self.seen.take();
        seen.or_else(|| self.running.end().ok().map(|ending| ending.seen)).unwrap_or_default()
    }
}
