//! What one invocation holds while it works: the lock on its state, and a temporary folder.

use std::{
    collections::HashSet,
    fs::{self, File, TryLockError},
    sync::Mutex,
    time::{Duration, Instant},
};

use camino::{Utf8Path, Utf8PathBuf};
use mutator::real_path;

use crate::{
    error::{At, Error},
    files,
    job::Event,
    os::{
        family,
        stop::{Lock, Stop},
    },
    schedule::locked,
    shim::role::Role,
};

const TEMPORARY_PREFIX: &str = "mutate-";

pub struct Session {
    pub(crate) stop: Stop,
    /// Short, free of spaces and outside any project, as tests expect of a temporary folder.
    pub(crate) temporary: Utf8PathBuf,
    pub(crate) state: Utf8PathBuf,
    observer: Box<dyn Fn(Event) + Send + Sync>,
    notices: Mutex<HashSet<String>>,
    /// Shows a later session that the temporary folder is still in use.
    in_use: Option<File>,
}

impl Session {
    /// Waits for any other session on the same `state` folder.
    pub fn start(
        state: &Utf8Path,
        deadline: Option<Instant>,
        observer: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Session, Error> {
        let mut stop = Stop::arm(deadline).at("signals")?;
        stop.lock = Some(lock(state, &stop, &observer)?);
        let state = real_path(state).at(state)?;
        // Backup tools, git and our own copy of the tree all leave such a folder alone.
        let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
        fs::write(state.join("CACHEDIR.TAG"), tag).at(&state)?;
        fs::write(state.join(".gitignore"), "*\n").at(&state)?;
        files::make_folder(state.join("bin").as_ref()).at(&state)?;
        family::forbid_crash_reports();

        let (temporary, in_use) = new_temporary(&state.join("temporary"))?;
        let (observer, notices) = (Box::new(observer), Mutex::default());
        let session = Session { stop, temporary, state, observer, notices, in_use: Some(in_use) };
        let program = std::env::current_exe().at("this program")?;
        for link in Role::ALL.map(|role| session.shim(role)) {
            files::make_link(&program, link.as_ref()).at(&link)?;
        }
        files::make_empty(session.changes().as_ref())?;
        Ok(session)
    }

    /// Removes every scratch tree, build and cache.
    pub fn remove_state(mut self) -> Result<(), Error> {
        if !family::CAN_MOVE_FOLDER_IN_USE {
            self.stop.lock = None;
        }
        // It goes in one step, so that a session that waits for the lock starts from nothing.
        let above = self.state.parent().unwrap_or(&self.state);
        let bin = tempfile::Builder::new().prefix(".removed-").tempdir_in(above).at(above)?;
        let moved = bin.path().join("state");
        let was_moved = family::replace(self.state.as_ref(), &moved);
        was_moved.and_then(|()| files::remove(&moved)).at(&self.state)
    }

    pub(crate) fn tell(&self, event: Event) {
        (self.observer)(event);
    }

    /// Several jobs may have the same notice to give.
    pub(crate) fn tell_once(&self, notice: String) {
        if locked(&self.notices).insert(notice.clone()) {
            self.tell(Event::Notice(&notice));
        }
    }

    /// Cargo hashes the path of a compiler wrapper, and splits that of a runner at spaces.
    pub(crate) fn shim(&self, role: Role) -> Utf8PathBuf {
        match role {
            Role::Runner => self.temporary.join(role.file_name()),
            _ => self.state.join("bin").join(role.file_name()),
        }
    }

    /// On the project's own disk, for what isolated runs write.
    pub(crate) fn changes(&self) -> Utf8PathBuf {
        self.state.join("changes")
    }

    /// A new, empty folder that goes when the session ends.
    pub(crate) fn new_folder(&self) -> Result<Utf8PathBuf, Error> {
        folder_in(&self.temporary, "")
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.in_use = None;
        let _ = files::remove(self.temporary.as_ref());
    }
}

fn folder_in(parent: &Utf8Path, prefix: &str) -> Result<Utf8PathBuf, Error> {
    let made = tempfile::Builder::new().prefix(prefix).tempdir_in(parent).at(parent)?.keep();
    Ok(parent.join(&*made.file_name().unwrap_or_default().to_string_lossy()))
}

/// `note` holds the folder's path, so that the next session can remove it if this one is killed.
fn new_temporary(note: &Utf8Path) -> Result<(Utf8PathBuf, File), Error> {
    let last = Utf8PathBuf::from(fs::read_to_string(note).unwrap_or_default());
    let is_ours = last.file_name().is_some_and(|name| name.starts_with(TEMPORARY_PREFIX));
    if is_ours && File::open(last.join("in-use")).is_ok_and(|file| file.try_lock().is_ok()) {
        let _ = files::remove(last.as_ref());
    }
    // A socket's path has about 100 bytes, and tests put theirs some folders below this one.
    let is_plain = |path: &Utf8PathBuf| {
        path.is_dir() && path.as_str().len() < 48 && !path.as_str().contains(char::is_whitespace)
    };
    let choices = [std::env::temp_dir()].into_iter().chain(family::temporary_folders());
    let (plain, others): (Vec<_>, Vec<_>) = choices.flat_map(real_path).partition(is_plain);
    let mut made = plain.iter().chain(&others).map(|it| folder_in(it, TEMPORARY_PREFIX));
    let none = || Error::Usage("no temporary folder can be written to; set TMPDIR".into());
    let folder = made.find_map(Result::ok).ok_or_else(none)?;
    let in_use = File::create(folder.join("in-use")).at(&folder)?;
    in_use.lock().at(&folder)?;
    fs::write(note, folder.as_str()).at(note)?;
    Ok((folder, in_use))
}

fn lock(state: &Utf8Path, stop: &Stop, observer: &impl Fn(Event)) -> Result<Lock, Error> {
    let (path, mut has_told) = (state.join("lock"), false);
    loop {
        // Opened anew each time, since `clean` may remove it meanwhile.
        match fs::create_dir_all(state).and_then(|()| File::create(&path)) {
            Err(error) if has_told && error.kind() == std::io::ErrorKind::NotFound => {}
            opened => {
                let lock = Lock { file: opened.at(&path)?, path: path.clone() };
                match lock.file.try_lock() {
                    Ok(()) if lock.is_in_place() => return Ok(lock),
                    Err(TryLockError::Error(error)) => return Err(error).at(path),
                    _ if has_told => {}
                    _ => observer(Event::WaitingForLock),
                }
            }
        }
        has_told = true;
        // A blocking wait could not be interrupted.
        std::thread::sleep(Duration::from_millis(100));
        stop.check()?;
    }
}
