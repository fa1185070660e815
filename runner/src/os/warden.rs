//! A second process that ends whatever a run has started, if the tool dies without doing so.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, Read, Write},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal};

use super::procfs;

/// Every process of a run inherits it, set to that run's temporary folder.
pub(crate) const RUN_VARIABLE: &str = "CARGO_MUTATE_RUN";

pub(crate) struct Warden(Child);

impl Warden {
    /// `name` is what makes this program call [`keep_watch`]. It holds on to `lock`, so that the
    /// next run starts only once this one's processes have ended.
    pub fn start(name: &str, folder: &Path, lock: &File) -> io::Result<Warden> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg0(name).arg(folder).process_group(0);
        command.stdin(Stdio::piped()).stdout(lock.try_clone()?).stderr(Stdio::null());
        command.spawn().map(Warden)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        if let Some(mut pipe) = self.0.stdin.take() {
            let _ = pipe.write_all(b"done");
        }
        let _ = self.0.wait();
    }
}

/// Waits for the tool to end, and cleans up if it ended without a word.
// mutate: skip it signals processes and deletes a folder
pub(crate) fn keep_watch(folder: &Path) {
    if io::stdin().read(&mut [0]).is_ok_and(|read| read > 0) {
        return;
    }
    end_marked(RUN_VARIABLE, folder.as_os_str());
    let _ = std::fs::remove_dir_all(folder);
}

/// Ends every process that inherited this variable from us, and any group that one of them leads.
// mutate: skip it signals processes
pub(crate) fn end_marked(name: &str, value: &OsStr) {
    let entry = [name.as_bytes(), b"=", value.as_encoded_bytes()].concat();
    // One of them may start another while the list is being read.
    for _ in 0..20 {
        let mut marked =
            procfs::process_ids().filter(|id| procfs::has_variable(*id, &entry)).peekable();
        if marked.peek().is_none() {
            return;
        }
        for (id, process) in marked.filter_map(|id| Some((id, Pid::from_raw(id)?))) {
            if procfs::group_of(id) == id {
                let _ = rustix::process::kill_process_group(process, Signal::KILL);
            }
            let _ = rustix::process::kill_process(process, Signal::KILL);
        }
        std::thread::yield_now();
    }
}
