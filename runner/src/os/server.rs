//! A test program that has been loaded once, and forks a sealed copy of itself for each run.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::ExitStatusExt},
    },
    process::{Command, ExitStatus},
    time::Duration,
};

use super::{
    Board, End, Finished, Limits, Stop,
    process::{Group, output_pipe, watch},
    seal,
};
use crate::{Error, runtime::layout::BROKE_SEAL};

pub(crate) struct Server {
    group: Group,
    control: UnixStream,
    is_alive: bool,
}

/// The pipe that all of one worker's servers print to.
pub(crate) struct Output(PipeReader, PipeWriter);

impl Output {
    pub fn new() -> io::Result<Output> {
        output_pipe().map(|(reader, writer)| Output(reader, writer))
    }
}

impl Server {
    pub fn is_possible() -> bool {
        cfg!(target_env = "gnu") && !seal::filter().is_empty()
    }

    /// `None` if the program cannot be sealed. It must have the runtime, or it would just run.
    pub fn start(mut command: Command, board: &Board, output: &Output) -> Option<Server> {
        let (mut control, theirs) = UnixStream::pair().ok()?;
        control.set_read_timeout(Some(Duration::from_secs(20))).ok()?;
        command.stdin(OwnedFd::from(theirs));
        command.stdout(output.1.try_clone().ok()?).stderr(output.1.try_clone().ok()?);
        board.set_filter(&seal::filter());
        let group = Group::spawn(&mut command).ok();
        drop(command);
        let is_ready = control.read_exact(&mut [0; 4]).is_ok();
        board.set_filter(&[]);
        Some(Server { group: group.filter(|_| is_ready)?, control, is_alive: true })
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    /// With no `arguments`, the program keeps its own. `None` if the run needs more than a sealed
    /// process can do.
    pub fn run(
        &mut self,
        arguments: &[&str],
        board: &Board,
        Output(output, _): &mut Output,
        limits: Limits,
        stop: &Stop,
    ) -> Result<Option<Finished>, Error> {
        stop.check()?;
        if !board.set_arguments(arguments) {
            return Ok(None);
        }
        self.is_alive = false;
        if self.control.write_all(&[1]).is_err() {
            return Ok(None);
        }
        let done = Some(self.control.as_fd());
        let watched = watch(self.group.id(), done, || false, output, limits, stop)?;
        let (mut status, was_cut_short) = ([0; 4], watched.cut_short.is_some());
        self.is_alive = !was_cut_short && self.control.read_exact(&mut status).is_ok();
        if !self.is_alive {
            let _ = self.group.end();
        }
        let finished = watched.finish(ExitStatus::from_raw(i32::from_ne_bytes(status)), output);
        let was_trapped = board.happened(BROKE_SEAL)
            || matches!(finished.end, End::Exited(status) if status.signal() == Some(libc::SIGSYS));
        Ok(((self.is_alive || was_cut_short) && !was_trapped).then_some(finished))
    }
}
