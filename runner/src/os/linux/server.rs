//! A test program that has been loaded once, and forks a sealed copy of itself for each run.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    process::Command,
    sync::Arc,
    time::Duration,
};

use super::{
    filter::seal,
    supervised::{Supervised, pipe},
    supervisor::Ending,
};
use crate::{
    error::Error,
    os::{
        backend::{Server, Servers},
        map::SharedMap,
        plan::{Observed, Plan},
        process::{End, Finished, Watch},
    },
    runtime::layout::BROKE_SEAL,
};

/// One worker's, which all print to one pipe.
pub(super) struct ForkServers(Arc<PipeReader>, PipeWriter);

struct ForkServer {
    running: Supervised,
    control: UnixStream,
    output: Arc<PipeReader>,
    is_alive: bool,
    /// Known once it has ended.
    seen: Option<Observed>,
}

impl ForkServers {
    pub fn new() -> io::Result<Option<ForkServers>> {
        let servers = |(reader, writer)| ForkServers(Arc::new(reader), writer);
        seal().map(|_| pipe().map(servers)).transpose()
    }
}

impl Servers for ForkServers {
    fn start(&self, command: &Command, map: &SharedMap, observes: bool) -> Option<Box<dyn Server>> {
        let (mut control, theirs) = UnixStream::pair().ok()?;
        control.set_read_timeout(Some(Duration::from_secs(20))).ok()?;
        let (stdout, stderr) = (OwnedFd::from(theirs).into(), self.1.try_clone().ok()?.into());
        map.set_filters(seal()?);
        tracing::debug!("starting {:?}, sealed, as a server", command.get_program());
        let plan = Plan { observes, serves: true, ..Plan::default() };
        let running = Supervised::start(command, &plan, stdout, stderr).ok();
        let is_ready = control.read_exact(&mut [0; 4]).is_ok();
        map.set_filters(&Default::default());
        let (running, output) = (running.filter(|_| is_ready)?, Arc::clone(&self.0));
        Some(Box::new(ForkServer { running, control, output, is_alive: true, seen: None }))
    }
}

impl Server for ForkServer {
    fn is_alive(&self) -> bool {
        self.is_alive
    }

    fn run(
        &mut self,
        arguments: &[&str],
        map: &SharedMap,
        watch: Watch,
    ) -> Result<Option<Finished>, Error> {
        let output = &*self.output;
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

    fn stop(mut self: Box<Self>) -> Observed {
        let seen = self.seen.take();
        seen.or_else(|| self.running.end().ok().map(|ending| ending.seen)).unwrap_or_default()
    }
}
