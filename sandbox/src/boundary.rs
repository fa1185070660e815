//! Turns a request into the plan that a back end carries out: what the run sees, and may change.

use camino::Utf8PathBuf;

use crate::{
    access::{Level, Purpose},
    error::Error,
    executor::Sandbox,
    files,
    os::{
        observed::Address,
        plan::{Boundary, Confinement, Mount, Mounts, NetworkRules, Plan, Source},
    },
    places::outer_first,
    request::Request,
    slot::Slot,
    tree::Tree,
};

impl Sandbox {
    pub(crate) fn plan(&self, slot: &Slot, request: Request) -> Result<Plan, Error> {
        let Request { tree, access, purpose, shared, .. } = request;
        let level = if access.outside.has_no_sandbox { Level::None } else { self.level };
        let is_watched = self.can_watch && !access.is_unwatched;
        let mut plan = Plan {
            observes: (request.is_trusted || request.reports_reads) && is_watched,
            mount_points: self.mount_points(tree),
            stack: request.limits.stack,
            disks: [tree.disks(), vec![slot.temporary.clone()]].concat(),
            ..Plan::default()
        };
        if self.leaves_files_open() {
            plan.descriptor = shared.iter().find_map(|it| Some((it.path.into(), it.descriptor?)));
        }
        if level == Level::Confined || (level == Level::Isolated && is_watched) {
            plan.network = Some(NetworkRules {
                allowed: self.services.allowed().clone(),
                has_turn: access.has_network,
                is_open: access.outside.has_open_network,
            });
        }
        let shared = shared.iter().map(|file| file.path.to_owned());
        plan.boundary = match level {
            Level::None => self.view(slot, request)?,
            Level::Isolated => {
                if purpose == Purpose::Try && !access.is_on_disk && !access.has_real_temporary {
                    plan.disks.clear();
                }
                self.isolation(slot, request, shared.collect(), is_watched)?
            }
            Level::Confined => {
                let mut files = Confinement {
                    own: shared.chain([slot.temporary.clone()]).collect(),
                    is_tree_shared: tree.is_shared(),
                    backups: slot.changes.clone(),
                    ..Confinement::default()
                };
                let list = if purpose == Purpose::Try { &mut files.tree } else { &mut files.own };
                list.extend(tree.disks());
                Boundary::Confined(self.places.confinement(&tree.users(), access, files))
            }
        };
        Ok(plan)
    }

    /// See [`Plan::mount_points`].
    pub(crate) fn mount_points(&self, tree: &Tree) -> Vec<(Utf8PathBuf, Utf8PathBuf)> {
        let all = self
            .places
            .mount_points
            .iter()
            .filter(|it| !it.starts_with("/proc") && !it.starts_with("/sys"));
        let mount_of = |(seen, users): (Utf8PathBuf, Utf8PathBuf)| {
            Some((seen, all.clone().rfind(|mount| users.starts_with(mount))?.clone()))
        };
        let moved = tree.moved_folders().into_iter().filter_map(mount_of);
        all.clone().map(|mount| (mount.clone(), mount.clone())).chain(moved).collect()
    }

    /// Shows a command its tree, and protects nothing else.
    pub(crate) fn view(&self, slot: &Slot, request: Request) -> Result<Boundary, Error> {
        if request.tree.is_copy() {
            return Ok(Boundary::None);
        }
        let state = &self.places.state;
        let mut list = request.tree.mounts(request.purpose)?;
        list.push(Mount { at: state.clone(), source: Source::Writable(state.clone()) });
        let (user_namespace, changes) = (self.own_slot.namespaces()?.0, slot.changes.clone());
        Ok(Boundary::View(Mounts {
            user_namespace,
            list: outer_first(list),
            changes,
            is_in_memory: true,
        }))
    }

    fn isolation(
        &self,
        slot: &Slot,
        Request { tree, access, purpose, .. }: Request,
        mut shared: Vec<Utf8PathBuf>,
        is_watched: bool,
    ) -> Result<Boundary, Error> {
        let (state, mut others) = (&self.places.state, tree.mounts(purpose)?);
        if !tree.is_copy() {
            others.push(Mount { at: state.clone(), source: Source::ReadOnly(state.clone()) });
        }
        // Through an overlay a socket's file leads nowhere.
        let allowed = self.services.allowed().clone();
        shared.extend(allowed.iter().filter_map(|address| match address {
            Address::Path(path) if is_watched => Some(path.clone()),
            _ => None,
        }));
        if access.has_real_temporary {
            shared.push(slot.temporary.clone());
        }
        if access.hides_sockets || !is_watched {
            let hidden = self.backend.socket_files().into_iter().filter(|it| !shared.contains(it));
            others.extend(
                hidden.map(|at| Mount { at, source: Source::ReadOnly("/dev/null".into()) }),
            );
        }
        others.extend(
            shared.into_iter().map(|at| Mount { source: Source::Writable(at.clone()), at }),
        );
        let mut changes = slot.changes.clone();
        if access.is_on_disk {
            changes = state.join("changes").join(slot.folder.file_name().unwrap_or_default());
            files::make_empty(changes.as_ref())?;
        }
        let (user_namespace, own_network) = slot.namespaces()?;
        let list = self.places.mounts(&tree.users(), access, others);
        let mounts = Mounts { user_namespace, list, changes, is_in_memory: !access.is_on_disk };
        Ok(Boundary::Isolated(mounts, if access.has_network { None } else { Some(own_network) }))
    }
}
