//! This same program, between the tool and one command. It sets the boundary up, answers the
//! system calls that are watched, and ends every process of the command.
//!
//! Its standard input is a socket. The plan comes on it, the answer goes back on it, and its
//! closing is the order to end.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Write},
    os::{
        fd::{AsFd, AsRawFd},
        unix::process::CommandExt,
    },
    process::{Command, Stdio},
    sync::{OnceLock, mpsc},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    io::Errno,
    process::{Pid, Signal, WaitOptions},
};

use serde::{Deserialize, Serialize};

use super::{boundary, listener::Listener, processes};
use crate::{
    os::plan::{Observed, Plan},
    runtime::layout::MAP_DESCRIPTOR,
};

/// The name under which this program acts as a supervisor.
pub(crate) const SUPERVISOR: &str = "cargo-mutate-supervisor";

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Answer {
    Ended(Ending),
    /// The boundary could not be set up, or the command could not be started.
    Failed(String),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ending {
    /// As `wait` gives it.
    pub status: i32,
    pub processor_time: Duration,
    pub seen: Observed,
}

/// One that has gained rights cannot be ended, and is not waited for any longer.
const DAEMONS_END: Duration = Duration::from_secs(10);

/// `words` are the command. If its program has no name, it only tries the boundary.
pub(crate) fn supervise(words: &[OsString]) -> io::Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let plan: Plan = serde_json::from_str(&line)?;
    let ending = leave_map_open(&plan)
        .and_then(|()| boundary::enter(&plan))
        .and_then(|()| run(words, &plan));
    let answer = ending.map_or_else(|error| Answer::Failed(error.to_string()), Answer::Ended);
    File::from(io::stdin().as_fd().try_clone_to_owned()?).write_all(&serde_json::to_vec(&answer)?)
}

fn leave_map_open(plan: &Plan) -> io::Result<()> {
    let Some(path) = &plan.map else { return Ok(()) };
    let file = File::options().read(true).write(true).open(path)?;
    // SAFETY: it takes no pointer, and nothing in this process owns that descriptor.
    let copy = unsafe { libc::dup2(file.as_raw_fd(), MAP_DESCRIPTOR) };
    if copy < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn run(words: &[OsString], plan: &Plan) -> io::Result<Ending> {
    let ((has_ended, is_running), (sender, listeners)) = (io::pipe()?, mpsc::channel());
    let group = OnceLock::new();
    let (status, listener) = std::thread::scope(|scope| {
        // Restrictions bind the thread that makes them and its children, and not this one.
        let parent = scope.spawn(|| {
            let (_is_running, sender) = (is_running, sender);
            let _ = sender.send(boundary::restrict(plan)?);
            start_and_wait(words, plan, &group)
        });
        let mut listener = listeners.recv().ok().flatten();
        if !attend(&has_ended, listener.as_mut()) {
            // A call that still waits for its answer fails now.
            listener.iter_mut().for_each(Listener::close);
            while !parent.is_finished() {
                kill_all(&group);
                std::thread::sleep(Duration::from_micros(200));
            }
        }
        (parent.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), listener)
    });
    // A daemon whose parent has ended is a child of this process.
    let since = Instant::now();
    while !matches!(rustix::process::wait(WaitOptions::NOHANG), Err(Errno::CHILD))
        && since.elapsed() < DAEMONS_END
    {
        kill_all(&OnceLock::new());
        std::thread::sleep(Duration::from_micros(200));
    }
    let seen = listener.map(Listener::finish).unwrap_or_default();
    Ok(Ending { status: status?, processor_time: time_of_children(), seen })
}

fn start_and_wait(words: &[OsString], plan: &Plan, group: &OnceLock<Pid>) -> io::Result<i32> {
    let Some((program, arguments)) = words.split_first().filter(|(first, _)| !first.is_empty())
    else {
        return Ok(0);
    };
    let mut command = Command::new(program);
    command.args(arguments).process_group(0).stdin(Stdio::null());
    if plan.serves {
        command.stdin(io::stdout().as_fd().try_clone_to_owned()?).stdout(io::stderr());
    }
    let child = Pid::from_child(&command.spawn()?);
    let _ = group.set(child);
    loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(Some((ended, status))) if ended == child => return Ok(status.as_raw()),
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// True once the command has ended, and false if it has to be ended.
fn attend(has_ended: &io::PipeReader, mut listener: Option<&mut Listener>) -> bool {
    let tool = io::stdin();
    loop {
        let sources = [has_ended.as_fd(), tool.as_fd()];
        let sources = sources.into_iter().chain(listener.as_ref().and_then(|l| l.descriptor()));
        let mut sources: Vec<_> =
            sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
        let _ = poll(&mut sources, None);
        let is_ready: Vec<bool> = sources.iter().map(|s| !s.revents().is_empty()).collect();
        if is_ready[0] || is_ready[1] {
            return is_ready[0];
        }
        if listener
            .as_mut()
            .is_some_and(|listener| is_ready.get(2) == Some(&true) && !listener.answer())
        {
            return false;
        }
    }
}

// mutate: skip it signals processes
fn kill_all(group: &OnceLock<Pid>) {
    group.get().map(|group| rustix::process::kill_process_group(*group, Signal::KILL));
    for child in processes::own_children() {
        let _ = rustix::process::kill_process(child, Signal::KILL);
    }
}

fn time_of_children() -> Duration {
    // SAFETY: all zeros are a valid usage, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    time(usage.ru_utime) + time(usage.ru_stime)
}
