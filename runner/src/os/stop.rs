//! The reasons to end a whole run early.

use std::{
    fs::{File, Metadata},
    io,
    os::unix::fs::MetadataExt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Instant,
};

use camino::Utf8PathBuf;

use crate::error::Error;

pub(crate) struct Stop {
    interrupted: Arc<AtomicBool>,
    deadline: Option<Instant>,
    /// The lock on the tool's state, which goes if somebody empties the build folder.
    pub lock: Option<Lock>,
}

pub(crate) struct Lock {
    pub file: File,
    pub path: Utf8PathBuf,
}

impl Lock {
    pub fn is_in_place(&self) -> bool {
        let identity = |found: Metadata| (found.dev(), found.ino());
        self.path.metadata().ok().map(identity) == self.file.metadata().ok().map(identity)
    }
}

impl Stop {
    /// From here on, Ctrl-C and its like ask for an orderly end.
    pub fn arm(deadline: Option<Instant>) -> io::Result<Stop> {
        let interrupted = Arc::new(AtomicBool::new(false));
        // Under `nohup`, the run is meant to outlive its terminal.
        let hang_up = Some(libc::SIGHUP).filter(|signal| !is_ignored(*signal));
        for signal in [libc::SIGINT, libc::SIGTERM].into_iter().chain(hang_up) {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        Ok(Stop { interrupted, deadline, lock: None })
    }

    pub fn check(&self) -> Result<(), Error> {
        if self.interrupted.load(Relaxed) {
            Err(Error::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Error::OutOfTime)
        } else {
            self.check_state()
        }
    }

    pub fn check_state(&self) -> Result<(), Error> {
        match self.lock.as_ref().filter(|lock| !lock.is_in_place()) {
            Some(Lock { path, .. }) => {
                Err(Error::StateRemoved(path.parent().unwrap_or(path).to_string()))
            }
            None => Ok(()),
        }
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid action, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
