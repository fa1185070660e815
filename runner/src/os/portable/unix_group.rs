//! One run's processes, as a process group. A helper process ends the groups if the tool is killed.

use std::{
    collections::HashSet,
    io::{self, Write},
    os::unix::process::CommandExt,
    process::{ChildStdin, Command, ExitStatus, Stdio},
    sync::LazyLock,
};

use process_wrap::std::{ChildWrapper, CommandWrap, ProcessGroup};
use rustix::process::{Pid, Signal, kill_process_group};

/// The name under which this program calls [`reap`].
pub(crate) const REAPER: &str = "cargo-mutate-reaper";

/// All that is left of it is ended when it is dropped.
pub(super) struct Group(Box<dyn ChildWrapper>);

impl Group {
    /// In a group of its own, it does not get the terminal's Ctrl-C before the tool does.
    pub fn start(command: Command) -> io::Result<Group> {
        let mut reaper = reaper()?;
        let group = Group(CommandWrap::from(command).wrap(ProcessGroup::leader()).spawn()?);
        reaper.write_all(format!("{}\n", group.id()).as_bytes())?;
        Ok(group)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Of its first process.
    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.inner_mut().try_wait()
    }
}

impl Drop for Group {
    // mutate: skip it signals processes
    fn drop(&mut self) {
        let _ = self.0.start_kill();
        let _ = self.0.wait();
        let _ = reaper().and_then(|mut it| it.write_all(format!("{}\n", self.id()).as_bytes()));
    }
}

fn reaper() -> io::Result<&'static ChildStdin> {
    static LINE: LazyLock<io::Result<ChildStdin>> = LazyLock::new(|| {
        let mut reaper = Command::new(std::env::current_exe()?);
        reaper.arg0(REAPER).process_group(0).current_dir("/");
        reaper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        reaper.spawn()?.stdin.ok_or(io::ErrorKind::BrokenPipe.into())
    });
    LINE.as_ref().map_err(|error| io::Error::new(error.kind(), format!("{REAPER}: {error}")))
}

/// Reads each group's id when it starts and again when it ends. The input closes with the tool.
// mutate: skip it signals processes
pub(crate) fn reap() -> io::Result<()> {
    let mut running = HashSet::new();
    for line in io::stdin().lines() {
        let group = line?.parse().ok().filter(|id| *id > 1).and_then(Pid::from_raw);
        if !running.remove(&group) {
            running.insert(group);
        }
    }
    running.into_iter().flatten().for_each(|group| _ = kill_process_group(group, Signal::KILL));
    Ok(())
}
