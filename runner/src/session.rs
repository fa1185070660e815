//! What one invocation holds while it works: the lock on its state, its sandbox, and its times.

use std::{
    collections::HashSet,
    fs::{self, File, TryLockError},
    sync::{Mutex, OnceLock},
    time::{Duration, Instant},
};

use camino::{Utf8Path, Utf8PathBuf};
use model::{Stage, Status};
use mutator::{Mutant, SourceFile, real_path};
use sandbox::{Level, Lock, Mode, Sandbox, Stop, family, files, locked};

use crate::{
    error::{At, Error},
    runtime::{self, map::SharedMap},
    settings::Settings,
    shim::role::Role,
    toolchain::Toolchain,
};

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    WaitingForLock,
    /// Something that the user has to know before the run goes on.
    Warning(&'a str),
    /// Something that explains why the run takes as long as it does.
    Note(&'a str),
    /// With the number of steps in it, where that is known.
    Stage(Stage, Option<usize>),
    /// Cargo has finished so many crates. It comes several times a second.
    Built(usize),
    /// The compiler starts on the crate with this root file. In each further round, that has fewer mutants.
    Compiling {
        root: &'a str,
        round: usize,
    },
    /// How long the mutants that are left will take to judge, roughly.
    Estimate(Duration),
    /// A better figure for the stage than its count of steps gives.
    TimeLeft(Duration),
    /// One step of the stage is done, with the verdict if it gave one.
    Advanced(Option<Status>),
    /// Tests reach this mutant, and pass. The verdict can still fall with those tests.
    Survived(&'a SourceFile, &'a Mutant),
}

pub struct Session {
    /// Opened when something first has to run. It goes before the lock does.
    sandbox: OnceLock<(Sandbox, Option<SharedMap>)>,
    pub(crate) stop: Stop,
    pub(crate) state: Utf8PathBuf,
    observer: Box<dyn Fn(Event) + Send + Sync>,
    told: Mutex<HashSet<String>>,
    /// Each stage with its start.
    stages: Mutex<Vec<(Stage, Instant)>>,
}

impl Session {
    /// Waits for any other session on the same `state` folder.
    pub fn start(
        state: &Utf8Path,
        deadline: Option<Instant>,
        observer: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Session, Error> {
        let mut stop = Stop::arm(deadline).at("signals")?;
        stop.lock = Some(lock(state, &stop, &observer)?.into());
        let state = real_path(state).at(state)?;
        // Backup tools, git and our own copy of the tree all leave such a folder alone.
        let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
        fs::write(state.join("CACHEDIR.TAG"), tag).at(&state)?;
        fs::write(state.join(".gitignore"), "*\n").at(&state)?;
        files::make_folder(state.join("bin").as_ref()).at(&state)?;
        // Earlier releases kept copies there, with links to the user's folders.
        files::remove(state.join("target").as_ref()).at(&state)?;
        for role in Role::ALL.into_iter().filter(|role| *role != Role::Runner) {
            link_to_this_program(&state.join("bin").join(role.file_name()))?;
        }
        let (sandbox, told, stages) = Default::default();
        Ok(Session { sandbox, stop, state, observer: Box::new(observer), told, stages })
    }

    /// Removes every build and cache.
    pub fn remove_state(mut self) -> Result<(), Error> {
        if !family::CAN_MOVE_FOLDER_IN_USE {
            self.stop.lock = None;
        }
        // It goes in one step, so that a session that waits for the lock starts from nothing.
        let above = self.state.parent().unwrap_or(&self.state);
        let bin = tempfile::Builder::new().prefix(".removed-").tempdir_in(above).at(above)?;
        let moved = bin.path().join("state");
        let was_moved = family::replace(self.state.as_ref(), &moved);
        Ok(was_moved.and_then(|()| files::remove(&moved)).at(&self.state)?)
    }

    /// Ends the stage that is going on, and gives how long each has taken since the last call.
    pub fn take_times(&self) -> Vec<(Stage, Duration)> {
        let stages = std::mem::take(&mut *locked(&self.stages));
        let ends = stages.iter().skip(1).map(|(_, start)| *start).chain([Instant::now()]);
        stages.iter().zip(ends).map(|((stage, start), end)| (*stage, end - *start)).collect()
    }

    /// All jobs of one session have the same settings for it.
    pub(crate) fn sandbox(
        &self,
        settings: &Settings,
        toolchain: &Toolchain,
        root: &Utf8Path,
    ) -> Result<&Sandbox, Error> {
        if let Some((sandbox, _)) = self.sandbox.get() {
            return Ok(sandbox);
        }
        let cargo_home = toolchain.cargo_home.as_ref().and_then(|home| real_path(home).ok());
        let caches = [".package-cache", ".global-cache", "registry/", "git/"];
        let sandbox = Sandbox::open(
            &sandbox::Settings {
                mode: settings.sandbox,
                backend: settings.backend,
                services: settings.services.clone(),
                folder: root.to_owned(),
                state: self.state.clone(),
                caches: cargo_home
                    .iter()
                    .flat_map(|home| caches.map(|it| home.join(it).into()))
                    .collect(),
                users: cargo_home.into_iter().chain([root.to_owned()]).collect(),
            },
            self.stop.clone(),
        )?;
        link_to_this_program(&sandbox.temporary().path.join(Role::Runner.file_name()))?;
        if sandbox.level() == Level::Confined && settings.sandbox == Mode::Auto {
            let (why, advice) = sandbox.shortfall();
            self.warn_once(format!(
                "mutants can only be confined here, and not isolated ({why}). Your files, processes \
                 and services are safe, but tests that share a file or a port take turns, which is \
                 slower. {advice}"
            ));
        }
        let path = runtime::finder(&self.state);
        files::remove(path.as_ref()).at(&path)?;
        let finder =
            if sandbox.leaves_files_open() { None } else { Some(SharedMap::create(&path, 0, 0)?) };
        Ok(&self.sandbox.get_or_init(|| (sandbox, finder)).0)
    }

    /// See [`runtime::finder`]. `None` where the sandbox leaves each run's map open for it.
    pub(crate) fn finder(&self) -> Option<&SharedMap> {
        self.sandbox.get()?.1.as_ref()
    }

    pub fn begin(&self, stage: Stage, steps: Option<usize>) {
        tracing::debug!("the stage {stage:?} begins");
        locked(&self.stages).push((stage, Instant::now()));
        self.tell(Event::Stage(stage, steps));
    }

    pub fn tell(&self, event: Event) {
        (self.observer)(event);
    }

    /// Fails once the user has interrupted the run, or its time is up.
    pub fn check_stop(&self) -> Result<(), Error> {
        Ok(self.stop.check()?)
    }

    /// Where it keeps its builds and caches.
    pub fn state(&self) -> &Utf8Path {
        &self.state
    }

    /// Several jobs may have the same warning to give.
    pub(crate) fn warn_once(&self, text: String) {
        if locked(&self.told).insert(text.clone()) {
            self.tell(Event::Warning(&text));
        }
    }

    pub(crate) fn note_once(&self, text: String) {
        if locked(&self.told).insert(text.clone()) {
            self.tell(Event::Note(&text));
        }
    }

    /// Cargo hashes the path of a compiler wrapper, and splits that of a runner at spaces.
    pub(crate) fn shim(&self, role: Role) -> Utf8PathBuf {
        match (role, self.sandbox.get()) {
            (Role::Runner, Some((sandbox, _))) => sandbox.temporary().path.join(role.file_name()),
            _ => self.state.join("bin").join(role.file_name()),
        }
    }
}

fn link_to_this_program(link: &Utf8Path) -> Result<(), Error> {
    let program = std::env::current_exe().at("this program")?;
    Ok(files::make_link(&program, link.as_ref()).at(link)?)
}

fn lock(state: &Utf8Path, stop: &Stop, observer: &impl Fn(Event)) -> Result<Lock, sandbox::Error> {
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
