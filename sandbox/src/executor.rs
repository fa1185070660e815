//! Runs commands: has them take turns, and repeats one that needs more room.

use std::{any::Any, collections::BTreeSet, fs::File};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    access::{Access, Level, Need, Purpose},
    error::{At, Error},
    files,
    os::{
        backend::Backend,
        family,
        observed::{Address, Observed},
        plan::{Boundary, Plan},
        process::{End, Finished, Redirects, Watch},
    },
    places::Places,
    request::{Doubt, Request},
    schedule::Capacity,
    services::Services,
    slot::{Slot, name_alike},
    stop::Stop,
    temporary::Temporary,
    turns::Turns,
};

/// Each repeat lets a run get further, and so ask for more.
const MOST_REPEATS: usize = 16;

pub struct Sandbox {
    pub(crate) level: Level,
    /// Whether a run's system calls can be looked at as it makes them.
    pub(crate) can_watch: bool,
    /// Why the machine allows nothing stronger, in the system's own words.
    pub(crate) refusals: Vec<String>,
    pub(crate) backend: &'static dyn Backend,
    pub(crate) stop: Stop,
    pub(crate) places: Places,
    pub(crate) services: Services,
    pub(crate) turns: Turns,
    /// For the commands that get no sandbox.
    pub(crate) own_slot: Slot,
    pub(crate) temporary: Temporary,
}

/// What a command has started, and what therefore every run may reach. It ends when it is dropped.
pub struct Daemons<'s> {
    sandbox: &'s Sandbox,
    addresses: BTreeSet<Address>,
    _processes: Option<Box<dyn Any + Send + Sync>>,
}

impl Drop for Daemons<'_> {
    fn drop(&mut self) {
        self.sandbox.services.allowed().retain(|address| !self.addresses.contains(address));
    }
}

impl Sandbox {
    pub fn level(&self) -> Level {
        self.level
    }

    /// Whether it can see which files a run reads.
    pub fn can_observe(&self) -> bool {
        self.can_watch
    }

    /// Whether it heeds [`SharedFile::descriptor`](crate::SharedFile::descriptor).
    pub fn leaves_files_open(&self) -> bool {
        self.backend.can_observe()
    }

    /// For files that last as long as the sandbox.
    pub fn temporary(&self) -> &Temporary {
        &self.temporary
    }

    pub fn slot(&self) -> Result<Slot, Error> {
        Slot::new(&self.temporary, self.backend)
    }

    /// For a pool of slots. With `is_serial`, no run starts while another waits.
    pub fn capacity(&self, processors: usize, is_serial: bool) -> Capacity {
        Capacity::new(processors, is_serial, self.backend.available_memory())
    }

    /// Whether another run can have left something that one with this access will find.
    pub fn may_share(&self, access: &Access) -> bool {
        access.has_network || !self.keeps_runs_apart()
    }

    fn keeps_runs_apart(&self) -> bool {
        self.level == Level::Isolated || (self.level == Level::Confined && self.can_watch)
    }

    /// Runs a command that the user would run anyway, with no sandbox. It sees its tree.
    pub fn run_trusted(&self, request: Request) -> Result<Finished, Error> {
        self.start_trusted(request, false)
    }

    /// The same, and what it starts lives on.
    pub fn start_daemons(&self, request: Request) -> Result<(Finished, Daemons<'_>), Error> {
        let mut finished = self.start_trusted(request, true)?;
        let mut addresses = std::mem::take(&mut finished.seen.listening);
        addresses.retain(|address| self.services.allowed().insert(address.clone()));
        let _processes = finished.daemons.take();
        Ok((finished, Daemons { sandbox: self, addresses, _processes }))
    }

    fn start_trusted(&self, request: Request, keeps_daemons: bool) -> Result<Finished, Error> {
        let plan = Plan {
            boundary: self.view(&self.own_slot, request)?,
            observes: request.is_trusted,
            disks: request.tree.disks(),
            mount_points: self.mount_points(request.tree),
            keeps_daemons,
            ..Plan::default()
        };
        self.start(request, &plan, true)
    }

    /// Runs a command so that it changes no file of the user's, signals no process of theirs, and
    /// reaches no service of theirs but those that are allowed.
    pub fn run(&self, slot: &Slot, request: Request) -> Result<Finished, Error> {
        let is_in_its_own_way = !self.keeps_runs_apart() && request.purpose == Purpose::Try;
        let _claim =
            self.turns.claim(if is_in_its_own_way { request.names } else { &[] }, request.permit);
        let mut access = request.access.clone();
        let (mut finished, mut doubt) =
            self.run_once(slot, Request { access: &access, ..request })?;
        for _ in 0..MOST_REPEATS {
            let mut wider = self.widened(slot, &access, &finished.seen);
            wider.is_alone |= doubt != Doubt::None;
            wider.is_unwatched |= self.may_have_failed_by_the_watch(request, &wider, &finished);
            if wider == access {
                break;
            }
            tracing::debug!("running it again with {wider:?}");
            match self.run_once(slot, Request { access: &wider, ..request }) {
                // Not every file system can lie below an overlay.
                Err(Error::Io { source, .. }) if wider.overlays != access.overlays => {
                    tracing::debug!("that cannot be set up: {source}");
                    break;
                }
                again => (finished, doubt) = again?,
            }
            access = wider;
        }
        let needs = self.needs(&access, &mut finished.seen, request.is_trusted);
        finished.needs.extend(needs);
        // Whether a signal arrives is seldom checked, so a pass stands.
        let mut signalled = finished.seen.refused.processes.iter();
        if !finished.succeeded() && signalled.any(|id| self.backend.has_process(*id)) {
            finished.needs.insert(Need::Process);
        }
        let has_to_be_alone = doubt == Doubt::EachTime || finished.seen.wants_to_be_alone;
        finished.access = Access { is_alone: request.access.is_alone || has_to_be_alone, ..access };
        request.shared.iter().for_each(|file| finished.seen.forget_write(file.path));
        name_alike(&mut finished.seen, &slot.temporary);
        Ok(finished)
    }

    /// With what a run has asked for, as far as that stays within the sandbox.
    fn widened(&self, slot: &Slot, access: &Access, seen: &Observed) -> Access {
        let mut wider = access.clone();
        wider.is_alone |= seen.wants_to_be_alone;
        wider.has_network |= seen.wants_network;
        if self.level == Level::Isolated {
            // A file system in memory lists a folder in another order than a disk does.
            for folder in &seen.listed {
                wider.has_real_temporary |= folder.starts_with(&slot.temporary);
                wider.is_on_disk |= !folder.starts_with(&slot.temporary);
            }
            wider.hides_sockets |= seen.uses_io_uring;
            let written = refused_writes(seen).filter_map(|(path, _)| path.parent());
            // Nothing can be laid on the root.
            wider.overlays.extend(written.filter(|it| it.parent().is_some()).map(Into::into));
        }
        wider
    }

    /// Only an isolated run with no use for the network is as safe without the watch.
    fn may_have_failed_by_the_watch(
        &self,
        request: Request,
        access: &Access,
        finished: &Finished,
    ) -> bool {
        let has_failed = !finished.succeeded() && !matches!(finished.end, End::Overran(_));
        let Observed { was_interrupted, refused, .. } = &finished.seen;
        (self.level, request.purpose) == (Level::Isolated, Purpose::Try)
            && has_failed
            && *was_interrupted
            && !access.has_network
            && refused.connections.is_empty()
    }

    fn needs(&self, access: &Access, seen: &mut Observed, is_trusted: bool) -> BTreeSet<Need> {
        let is_cache =
            |path: &Utf8Path| self.places.caches.iter().any(|it| path.as_str().starts_with(it));
        let writes = refused_writes(seen).filter(|(path, _)| !is_cache(path));
        let mut needs: BTreeSet<Need> = writes.map(|(_, need)| need).collect();
        for connection in std::mem::take(&mut seen.refused.connections) {
            if self.services.would_answer(self.backend, &connection, is_trusted) {
                needs.insert(Need::Service(connection.0));
            } else {
                seen.unanswered.insert(connection.0);
            }
        }
        // A run is left unwatched only once its watched runs have shown no service.
        if seen.refused.has_unknown_connection && !access.is_unwatched {
            needs.insert(Need::Network);
        }
        if seen.refused.has_shared_object {
            needs.insert(Need::SharedObject);
        }
        let has_own_network = self.level == Level::Isolated && !access.has_network;
        if seen.uses_io_uring && !has_own_network && self.level != Level::None {
            needs.insert(Need::IoUring);
        }
        needs
    }

    fn run_once(&self, slot: &Slot, request: Request) -> Result<(Finished, Doubt), Error> {
        let Request { tree, access, hooks, purpose, .. } = request;
        let plan = self.plan(slot, request)?;
        let _turn = self.turns.take(access, request.permit);
        let is_checked = self.keeps_runs_apart() && !access.outside.has_no_sandbox;
        let has_to_look = purpose == Purpose::Try && !is_checked;
        let has_the_tree = !tree.is_shared() || access.is_alone;
        if has_to_look && has_the_tree {
            tree.put_back()?;
        }
        if has_to_look {
            tree.note_state();
        }
        hooks.before(access.is_alone);
        let finished = self.start(request, &plan, access.has_network || !is_checked);
        if let Boundary::Isolated(mounts, _) = &plan.boundary
            && !mounts.is_in_memory
        {
            files::remove(mounts.changes.as_ref()).at(&mounts.changes)?;
        }
        if access.has_real_temporary || !matches!(plan.boundary, Boundary::Isolated(..)) {
            files::make_empty(slot.temporary.as_ref())?;
        }
        let mut finished = finished?;
        let mut doubt = hooks.after(&finished);
        if !has_to_look {
            return Ok((finished, Doubt::None));
        } else if has_the_tree {
            finished.seen.left.extend(tree.put_back()?);
            finished.seen.wants_to_be_alone |=
                tree.is_shared() && tree.holds_any(&finished.seen.left);
        } else if tree.is_disturbed() {
            // Any of the runs may have done it.
            doubt = Doubt::ThisTime;
        }
        Ok((finished, if tree.is_shared() { doubt } else { Doubt::None }))
    }

    fn start(
        &self,
        request: Request,
        plan: &Plan,
        has_outside_peers: bool,
    ) -> Result<Finished, Error> {
        let Request { command, stdout, stderr, limits, permit, hooks, .. } = request;
        let create = |path: Option<&Utf8Path>| path.map(|it| File::create(it).at(it)).transpose();
        let redirects = Redirects { stdout: create(stdout)?, stderr: create(stderr)? };
        let (stop, progress) = (&self.stop, &|| hooks.progress());
        let watch = Watch { limits, stop, permit, progress, has_outside_peers };
        if request.purpose == Purpose::Build {
            request.tree.note_build();
        }
        self.backend.run(command, redirects, plan, watch)
    }
}

/// Those that the user could have made.
fn refused_writes(seen: &Observed) -> impl Iterator<Item = (&Utf8PathBuf, Need)> {
    let is_writable = |path: &Utf8Path| family::is_writable(path.as_ref());
    let can_create = move |path: &&Utf8PathBuf| path.parent().is_some_and(is_writable);
    let creations = seen.refused.creations.iter().filter(can_create);
    let changes = seen.refused.changes.iter().filter(move |it| is_writable(it) || can_create(it));
    let creations = creations.map(|path| (path, Need::NewFile(path.clone())));
    creations.chain(changes.map(|path| (path, Need::ChangedFile(path.clone()))))
}
