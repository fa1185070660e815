//! What one invocation holds while it works: the lock on its state, a temporary folder, and the
//! means to end everything that it starts.

use std::{
    fs::{self, File, TryLockError},
    os::unix::fs::symlink,
    process::Command,
    time::{Duration, Instant},
};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    Error, Event,
    error::At,
    os::{self, Stop, Warden},
    shim::Role,
};

pub struct Session {
    pub(crate) stop: Stop,
    /// Short, free of spaces and outside any project, as tests expect of a temporary folder.
    pub(crate) temporary: Utf8PathBuf,
    pub(crate) state: Utf8PathBuf,
    observer: Box<dyn Fn(Event) + Send + Sync>,
    _folder: tempfile::TempDir,
    _warden: Warden,
    _lock: File,
}

impl Session {
    /// Waits for any other session on the same `state` folder.
    pub fn start(
        state: &Utf8Path,
        deadline: Option<Instant>,
        observer: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Session, Error> {
        let stop = Stop::arm(deadline).at("signals")?;
        let lock = lock(state, &stop, &observer)?;
        // Backup tools, git and our own copy of the tree all leave such a folder alone.
        let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
        fs::write(state.join("CACHEDIR.TAG"), tag).at(state)?;
        fs::write(state.join(".gitignore"), "*\n").at(state)?;

        let is_plain = |path: &Utf8PathBuf| {
            path.is_absolute()
                && path.is_dir()
                && path.as_str().len() < 60
                && !path.as_str().contains(char::is_whitespace)
        };
        let system = Utf8PathBuf::try_from(std::env::temp_dir()).ok().filter(is_plain);
        let system = system.unwrap_or_else(|| "/tmp".into());
        let folder = tempfile::Builder::new().prefix("mutate-").tempdir_in(&system).at(&system)?;
        let temporary =
            system.join(&*folder.path().file_name().unwrap_or_default().to_string_lossy());
        let warden =
            Warden::start(Role::Warden.name(), folder.path(), &lock).at("the warden process")?;
        os::forbid_core_dumps();
        let session = Session {
            stop,
            temporary,
            state: state.to_owned(),
            observer: Box::new(observer),
            _folder: folder,
            _warden: warden,
            _lock: lock,
        };
        let program = std::env::current_exe().at("this program")?;
        for link in Role::LINKED.map(|role| session.shim(role)) {
            if fs::read_link(&link).ok().as_ref() != Some(&program) {
                let _ = fs::remove_file(&link);
                symlink(&program, &link).at(&link)?;
            }
        }
        Ok(session)
    }

    /// Removes every scratch tree, build and cache.
    pub fn remove_state(self) -> Result<(), Error> {
        crate::tree::remove(self.state.as_ref()).at(&self.state)
    }

    pub(crate) fn tell(&self, event: Event) {
        (self.observer)(event);
    }

    /// Cargo hashes the path of a compiler wrapper, and splits that of a runner at spaces.
    pub(crate) fn shim(&self, role: Role) -> Utf8PathBuf {
        match role {
            Role::Runner => self.temporary.join(role.name()),
            _ => self.state.join("bin").join(role.name()),
        }
    }

    /// Makes the command's processes known as this session's.
    pub(crate) fn mark(&self, command: &mut Command) {
        command.env(os::RUN_VARIABLE, &self.temporary);
    }

    /// A new, empty folder that goes when the session ends.
    pub(crate) fn new_folder(&self) -> Result<Utf8PathBuf, Error> {
        let made = tempfile::Builder::new().prefix("").tempdir_in(&self.temporary);
        let path = made.at(&self.temporary)?.keep();
        Ok(self.temporary.join(&*path.file_name().unwrap_or_default().to_string_lossy()))
    }
}

fn lock(state: &Utf8Path, stop: &Stop, observer: &impl Fn(Event)) -> Result<File, Error> {
    let (path, mut has_told) = (state.join("lock"), false);
    loop {
        // Opened anew each time, since `clean` may remove it meanwhile.
        fs::create_dir_all(state.join("bin")).at(state)?;
        let file = File::create(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error).at(path),
            Err(TryLockError::WouldBlock) if has_told => {}
            Err(TryLockError::WouldBlock) => observer(Event::WaitingForLock),
        }
        has_told = true;
        // A blocking wait could not be interrupted.
        std::thread::sleep(Duration::from_millis(100));
        stop.check()?;
    }
}
