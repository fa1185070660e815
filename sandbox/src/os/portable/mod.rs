//! The back end that uses only what Linux, macOS and Windows all have: a process for each run, in a
//! process group or a job object. It cannot see what a run does to files and sockets.

#[cfg_attr(unix, path = "unix_group.rs")]
#[cfg_attr(windows, path = "windows_group.rs")]
mod group;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(any(not(target_os = "linux"), test))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "only its tests run here"))]
mod seatbelt;
mod usage;

use std::{
    io::{self, PipeReader, Read},
    process::{Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

#[cfg(unix)]
pub(super) use self::group::{REAPER, reap};
#[cfg(target_os = "linux")]
use self::landlock::Launcher;
#[cfg(not(target_os = "linux"))]
use self::seatbelt::Launcher;
use self::{group::Group, usage::Usage};
use super::{
    backend::Backend,
    meter::Meter,
    output::Captured,
    plan::{Boundary, Plan},
    process::{End, Finished, Redirects, Watch, full_disk, stand_in_for},
    sample::Sample,
};
use crate::{
    error::{At, Error},
    schedule::locked,
};

/// How often a run is asked whether it has ended, while something holds its output open.
const TICK: Duration = Duration::from_millis(10);
/// A process that has left its group can hold the output open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(2);

pub(super) struct Portable;

impl Backend for Portable {
    fn run(
        &self,
        command: &Command,
        redirects: Redirects,
        plan: &Plan,
        watch: Watch,
    ) -> Result<Finished, Error> {
        watch.stop.check()?;
        let program = command.get_program();
        let arguments: Vec<_> = command.get_args().collect();
        tracing::debug!("starting {program:?} {arguments:?}, {}", plan.boundary.name());
        let (mut outer, launcher) = behind(plan, command).at(program)?;
        let (reader, writer) = io::pipe().at(program)?;
        let (stdout, stderr) = redirects.or(writer).at(program)?;
        outer.stdout(stdout).stderr(stderr);
        let (output, started) = (Output::of(reader).at(program)?, Instant::now());
        let group = Group::start(outer, launcher.is_some() && Launcher::ENDS_ITS_PROCESSES);
        let run = Run { group: group.at(program)?, launcher, output, started };
        run.launcher.as_ref().map_or(Ok(()), |it| it.begin(plan)).at(program)?;
        let finished = run.finish(plan, watch)?;
        tracing::debug!("{:?} after {:?}", finished.end, finished.elapsed);
        Ok(finished)
    }

    fn available_memory(&self) -> Option<u64> {
        usage::available_memory()
    }

    #[cfg(target_os = "linux")]
    fn is_listening(
        &self,
        address: &super::observed::Address,
        transport: super::observed::Transport,
    ) -> Option<bool> {
        super::linux::Linux.is_listening(address, transport)
    }

    fn advice(&self) -> &'static str {
        match std::env::consts::OS {
            "linux" => "To isolate them, use `--backend auto`.",
            "windows" => "To isolate them, run the tool under WSL 2.",
            _ => "To isolate them, run the tool on Linux, such as in a container.",
        }
    }
}

fn behind(plan: &Plan, command: &Command) -> io::Result<(Command, Option<Launcher>)> {
    if !matches!(plan.boundary, Boundary::None) {
        return Launcher::of(command, plan).map(|(outer, launcher)| (outer, Some(launcher)));
    }
    let mut outer = Command::new(command.get_program());
    outer.args(command.get_args()).stdin(Stdio::null());
    stand_in_for(&mut outer, command);
    Ok((outer, None))
}

struct Run {
    /// It goes first, which tells a supervisor to end the run.
    launcher: Option<Launcher>,
    group: Group,
    output: Output,
    started: Instant,
}

impl Run {
    fn finish(mut self, plan: &Plan, watch: Watch) -> Result<Finished, Error> {
        let mut meter = Meter::new(watch.limits, watch.has_outside_peers);
        let is_measured = watch.limits.timeout.is_some() || watch.permit.is_some();
        let (mut usage, mut sampled_at) = (Usage::of(self.group.id()), self.started);
        let end = loop {
            if let Some(status) = self.wait().at("a process")? {
                break Ok(status);
            }
            watch.stop.check()?;
            let passed = sampled_at.elapsed();
            if is_measured && passed >= meter.pause().max(usage::SHORTEST_PAUSE) {
                sampled_at = Instant::now();
                if std::mem::take(&mut locked(&self.output.so_far).is_new) {
                    meter.note_output();
                }
                let sample = usage.sample();
                watch.permit.inspect(|permit| permit.note(sample.is_busy, sample.resident_bytes));
                if let Some(overrun) =
                    meter.read(Sample { progress: (watch.progress)(), ..sample }, passed)
                {
                    break Err(overrun);
                }
            }
        };
        let elapsed = self.started.elapsed();
        let mut finished =
            Finished::new(end.map_or_else(End::Overran, End::from), String::new(), elapsed);
        if let Some(launcher) = self.launcher {
            finished = launcher.finish(end, finished).at("the sandbox")?;
        }
        if plan.keeps_daemons {
            finished.daemons = Some(Box::new(Mutex::new(self.group)));
        } else {
            drop(self.group);
        }
        let _ = self.output.closed.recv_timeout(LAST_OUTPUT);
        if !finished.succeeded() {
            finished.full_disk = finished.full_disk.or_else(|| full_disk(&plan.disks, 0));
        }
        Ok(Finished {
            output: std::mem::take(&mut locked(&self.output.so_far).captured).into_text(),
            processor_time: usage.processor_time().unwrap_or(elapsed),
            peak_memory: meter.peak_memory,
            ..finished
        })
    }

    /// For about one tick at most.
    fn wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let is_closed = self.output.closed.recv_timeout(TICK) != Err(RecvTimeoutError::Timeout);
        // A process closes its output a moment before it has a status.
        let mut pause = Duration::from_micros(20);
        loop {
            match self.group.status()? {
                None if is_closed && pause < TICK => std::thread::sleep(pause),
                status => return Ok(status),
            }
            pause *= 2;
        }
    }
}

/// No call waits for a pipe with a time limit on every system, so a thread reads it.
struct Output {
    so_far: Arc<Mutex<SoFar>>,
    /// Nothing is sent on it. It is cut once the pipe has no writer left.
    closed: Receiver<()>,
}

#[derive(Default)]
struct SoFar {
    captured: Captured,
    is_new: bool,
}

impl Output {
    fn of(mut pipe: PipeReader) -> io::Result<Output> {
        let ((is_open, closed), so_far) = (mpsc::channel(), Arc::<Mutex<SoFar>>::default());
        let output = Output { so_far: Arc::clone(&so_far), closed };
        std::thread::Builder::new().spawn(move || {
            let (_is_open, mut bytes) = (is_open, [0; 16 * 1024]);
            while let Ok(length @ 1..) = pipe.read(&mut bytes) {
                let mut so_far = locked(&so_far);
                so_far.is_new = so_far.captured.drain(&bytes[..length]);
            }
        })?;
        Ok(output)
    }
}
