//! Decides each connection of a run: it reaches what it started itself, and what the user allowed.

use std::{collections::BTreeSet, os::unix::fs::FileTypeExt};

use super::{
    calls::Reply,
    sockets::{self, BoundSocket},
};
use crate::{
    files::real_path,
    os::{
        observed::{Address, Observed, Transport},
        plan::NetworkRules,
    },
};

/// They answer questions about names and users, or take a line for the log.
const SYSTEM_SOCKETS: [&str; 7] = [
    "/run/nscd",
    "/var/run/nscd",
    "/run/systemd/resolve",
    "/run/systemd/userdb",
    "/run/systemd/journal",
    "/var/lib/sss",
    "/dev/log",
];

pub(super) struct Connections {
    /// `None` lets everything through.
    rules: Option<NetworkRules>,
    /// Whether other runs and the user's programs are on its network.
    is_shared: bool,
    /// The inodes of the sockets that the run has bound.
    own_sockets: BTreeSet<u64>,
    own_listeners: Vec<BoundSocket>,
    own_addresses: BTreeSet<(Address, Transport)>,
}

impl Connections {
    pub fn new(rules: Option<NetworkRules>, is_shared: bool) -> Connections {
        let (own_sockets, own_listeners, own_addresses) = Default::default();
        Connections { rules, is_shared, own_sockets, own_listeners, own_addresses }
    }

    pub fn note_own(&mut self, socket: Option<u64>) {
        self.own_sockets.extend(socket);
    }

    /// Only in a network of its own is it sure that no other socket listens there already.
    pub fn note_listener(&mut self, socket: impl FnOnce() -> Option<BoundSocket>) {
        if self.rules.is_some() && !self.is_shared {
            self.own_listeners.extend(socket());
        }
    }

    pub fn listening(&self) -> BTreeSet<Address> {
        sockets::addresses_of(&self.own_sockets)
    }

    /// For a port or a name that another run may want too.
    pub fn bind_fixed(&self, seen: &mut Observed) -> Reply {
        if self.is_shared { self.take_turn(seen) } else { Reply::GoOn }
    }

    /// `address` is no socket's file that the run has made.
    pub fn connect(
        &mut self,
        address: Address,
        transport: Transport,
        seen: &mut Observed,
    ) -> Reply {
        let Some(rules) = &self.rules else { return Reply::GoOn };
        let address = match address {
            // The C library sorts a host's addresses so, and sends nothing.
            Address::Ip(address) if address.port() == 0 => return Reply::GoOn,
            Address::Path(path) if SYSTEM_SOCKETS.iter().any(|it| path.starts_with(it)) => {
                return Reply::GoOn;
            }
            Address::Path(path) => match real_path(&path) {
                Some(real) if real.metadata().is_ok_and(|it| it.file_type().is_socket()) => {
                    Address::Path(real)
                }
                _ => return Reply::GoOn,
            },
            other => other,
        };
        let target = (address, transport);
        let has_listener = matches!(&target, (Address::Ip(address), Transport::Stream)
            if self.own_listeners.iter().any(|it| it.gets(address)));
        if has_listener || self.own_addresses.contains(&target) {
            return Reply::GoOn;
        }
        let listeners = sockets::listeners_at(&target.0, transport);
        let is_unused = listeners.as_ref().is_some_and(Vec::is_empty);
        let is_own = |all: &[u64]| all.iter().all(|socket| self.own_sockets.contains(socket));
        if !is_unused && listeners.as_deref().is_some_and(is_own) {
            self.own_addresses.insert(target);
            return Reply::GoOn;
        } else if rules.allowed.contains(&target.0) {
            return self.take_turn(seen);
        } else if self.is_shared && is_unused {
            seen.unanswered.insert(target.0);
            // Something could begin to listen there between this look and the call.
            let is_stream = transport == Transport::Stream;
            return if is_stream { Reply::Fail(libc::ECONNREFUSED) } else { Reply::GoOn };
        } else if self.is_shared && !rules.has_turn {
            // The listener may be another run's.
            return self.take_turn(seen);
        }
        let is_remote = matches!(target.0, Address::Ip(_)) && listeners.is_none();
        // In a network of its own, the kernel's answer is as harmless, and the true one.
        let is_harmless = !self.is_shared && !matches!(target.0, Address::Path(_));
        seen.refused.connections.insert(target);
        if rules.is_open || is_harmless {
            Reply::GoOn
        } else {
            Reply::Fail(if is_remote { libc::ENETUNREACH } else { libc::ECONNREFUSED })
        }
    }

    /// Nothing that is sent through a ring can be seen, so it is only for a network of its own.
    pub fn forbids_rings(&self) -> bool {
        self.is_shared && self.rules.is_some()
    }

    fn take_turn(&self, seen: &mut Observed) -> Reply {
        seen.wants_network = true;
        if self.rules.as_ref().is_none_or(|it| it.has_turn) { Reply::GoOn } else { Reply::EndRun }
    }
}
