//! What `/proc` tells of the processes of a run.

use std::{fs, io, os::fd::OwnedFd, path::PathBuf, time::Duration};

use procfs::process::{FDTarget, Process, Syscall, Task};
use rustix::{
    net::sockopt::{Timeout, socket_timeout},
    process::{Pid, PidfdFlags, PidfdGetfdFlags},
};

use crate::os::sample::{Blocked, Sample, is_compiler};

/// It can be started even if its file has been replaced or removed meanwhile.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

pub(crate) fn own_children() -> Vec<Pid> {
    let threads = Process::myself().and_then(|own| own.tasks()).into_iter().flatten().flatten();
    let children = threads.flat_map(|thread| thread.children().unwrap_or_default());
    children.filter_map(|child| Pid::from_raw(child as i32)).collect()
}

/// Whether a process or a thread descends from this process, or does not exist.
pub(super) fn is_own_or_gone(process: i32) -> bool {
    let parent = |process: &i32| Some(Process::new(*process).ok()?.stat().ok()?.ppid);
    let mut above = std::iter::successors(parent(&process), parent).peekable();
    above.peek().is_none() || above.any(|other| other as u32 == std::process::id())
}

pub(super) fn is_own_group(group: i32) -> bool {
    let all = procfs::process::all_processes().into_iter().flatten().flatten();
    all.filter(|process| process.stat().is_ok_and(|stat| stat.pgrp == group))
        .all(|member| is_own_or_gone(member.pid))
}

/// Of a supervisor and all below it. The first `depth` processes are the supervisor's own.
pub(crate) fn sample(supervisor: u32, depth: usize) -> Sample {
    let (mut sample, mut asleep) = (Sample::default(), Vec::new());
    let time = |own: u64, of_children: i64| {
        Duration::from_millis(
            1000 * (own + of_children.unsigned_abs()) / procfs::ticks_per_second(),
        )
    };
    let mut waiting = vec![(supervisor, 0)];
    while let Some((id, level)) = waiting.pop() {
        let Ok((process, stat)) = Process::new(id as i32).and_then(|p| p.stat().map(|s| (p, s)))
        else {
            // Its children have moved, and may be missed.
            sample.is_busy = true;
            continue;
        };
        sample.kernel_time += time(stat.stime, stat.cstime);
        sample.processor_time += time(stat.utime + stat.stime, stat.cutime + stat.cstime);
        if level >= depth && !is_compiler(&stat.comm) {
            sample.resident_bytes += stat.rss * procfs::page_size();
        }
        sample.is_compiling |= stat.comm == "rustc";
        let is_running = |state| matches!(state, 'R' | 'D');
        sample.is_busy |= is_running(stat.state);
        for thread in process.tasks().into_iter().flatten().flatten() {
            let children = thread.children().unwrap_or_default();
            waiting.extend(children.into_iter().map(|child| (child, level + 1)));
            if !sample.is_busy && thread.tid != process.pid {
                sample.is_busy = thread.stat().is_ok_and(|stat| is_running(stat.state));
            }
            if !sample.is_busy && level >= depth && (stat.state, stat.num_threads) != ('Z', 1) {
                asleep.push((thread.pid, thread.tid));
            }
        }
    }
    sample.blocked = if sample.is_busy { None } else { blocked(&asleep) };
    sample
}

/// `None` if a timer or the world outside could wake one of the threads, or if that is unknown.
fn blocked(threads: &[(i32, i32)]) -> Option<Blocked> {
    let mut all = Blocked { wakings: 0, has_sockets: false, timeout: None };
    for of_process in threads.chunk_by(|one, other| one.0 == other.0) {
        let process = Process::new(of_process[0].0).ok()?;
        let mut polls = false;
        for (_, thread) in of_process {
            let thread = process.task_from_tid(*thread).ok()?;
            match wait_of(&thread)? {
                Wait::ForAnother => {}
                Wait::ToRead(file) => all.has_sockets |= reads_a_socket(&process, file)?,
                Wait::ForEvents(timeout) => {
                    polls = true;
                    all.timeout = all.timeout.into_iter().chain(timeout).min();
                }
            }
            all.wakings += thread.status().ok()?.voluntary_ctxt_switches?;
        }
        if polls {
            for file in process.fd().ok()? {
                all.has_sockets |= is_socket(&file.ok()?.target)?;
            }
        }
        let expects_alarm = process.status().ok()?.sigcgt >> (libc::SIGALRM - 1) & 1 != 0;
        let timers = fs::read(format!("/proc/{}/timers", process.pid)).unwrap_or_default();
        if expects_alarm || !timers.is_empty() {
            return None;
        }
    }
    if threads.is_empty() { None } else { Some(all) }
}

enum Wait {
    /// For a lock or a child, with no time limit.
    ForAnother,
    ToRead(i32),
    ForEvents(Option<Duration>),
}

fn wait_of(thread: &Task) -> Option<Wait> {
    let Syscall::Blocked { syscall_number, argument_registers: arguments, .. } =
        thread.syscall().ok()?
    else {
        return None;
    };
    let in_milliseconds = |at: usize| {
        Some(Wait::ForEvents(u64::try_from(arguments[at] as i32).ok().map(Duration::from_millis)))
    };
    match syscall_number as libc::c_long {
        libc::SYS_futex if arguments[3] == 0 => Some(Wait::ForAnother),
        libc::SYS_wait4 | libc::SYS_waitid => Some(Wait::ForAnother),
        libc::SYS_read | libc::SYS_readv | libc::SYS_recvfrom | libc::SYS_recvmsg => {
            Some(Wait::ToRead(arguments[0] as i32))
        }
        libc::SYS_accept | libc::SYS_accept4 => Some(Wait::ToRead(arguments[0] as i32)),
        libc::SYS_epoll_pwait => in_milliseconds(3),
        libc::SYS_epoll_pwait2 if arguments[3] == 0 => Some(Wait::ForEvents(None)),
        libc::SYS_ppoll if arguments[2] == 0 => Some(Wait::ForEvents(None)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => in_milliseconds(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => in_milliseconds(2),
        _ => None,
    }
}

/// `None` if the read has a time limit.
fn reads_a_socket(process: &Process, file: i32) -> Option<bool> {
    let is_socket = is_socket(&process.fd_from_fd(file).ok()?.target)?;
    if is_socket {
        let copy = copy_of_descriptor(process.pid, file)?;
        socket_timeout(copy, Timeout::Recv).ok().filter(Option::is_none)?;
    }
    Some(is_socket)
}

pub(super) fn copy_of_descriptor(process: i32, file: i32) -> Option<OwnedFd> {
    let owner = rustix::process::pidfd_open(Pid::from_raw(process)?, PidfdFlags::empty()).ok()?;
    rustix::process::pidfd_getfd(owner, file, PidfdGetfdFlags::empty()).ok()
}

/// `None` for a file that can become ready with no process of the run doing anything.
fn is_socket(file: &FDTarget) -> Option<bool> {
    match file {
        FDTarget::Socket(_) => Some(true),
        FDTarget::Pipe(_) | FDTarget::MemFD(_) => Some(false),
        FDTarget::AnonInode(kind) => {
            let is_internal = ["[eventfd]", "[eventpoll]", "[pidfd]"].contains(&kind.as_str());
            if is_internal { Some(false) } else { None }
        }
        FDTarget::Path(path) => {
            let is_plain = |found: fs::Metadata| found.is_file() || found.is_dir();
            // A file of an isolated run does not exist out here.
            let is_never_waited_for = path.starts_with("/dev/null")
                || path.metadata().map_or(!path.starts_with("/dev"), is_plain);
            if is_never_waited_for { Some(false) } else { None }
        }
        _ => None,
    }
}
