//! Makes runs take turns at what they share: a service, and below `isolated` the tree and the ports.

use std::collections::HashSet;
use std::sync::{
    Condvar, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
    TryLockResult,
};

use super::access::Access;
use crate::schedule::{Permit, locked};

#[derive(Default)]
pub(super) struct Turns {
    /// Every run takes the read lock. One that changes shared files takes the write lock.
    files: RwLock<()>,
    /// For a run that uses a service or a fixed port of the machine's.
    network: Mutex<()>,
    /// The names of the unwatched tests that are running. Each would be in its own way.
    running: Mutex<HashSet<String>>,
    has_ended: Condvar,
}

/// Keeps other runs of these tests from starting.
pub(super) struct Claim<'t> {
    turns: &'t Turns,
    tests: &'t [String],
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut running = locked(&self.turns.running);
        self.tests.iter().for_each(|name| _ = running.remove(name));
        self.turns.has_ended.notify_all();
    }
}

pub(crate) struct Turn<'t> {
    _network: Option<MutexGuard<'t, ()>>,
    _beside_others: Option<RwLockReadGuard<'t, ()>>,
    _alone: Option<RwLockWriteGuard<'t, ()>>,
}

impl Turns {
    /// Comes before [`Self::take`].
    pub fn claim<'t>(&'t self, tests: &'t [String], permit: &Permit) -> Claim<'t> {
        let mut running = locked(&self.running);
        while tests.iter().any(|name| running.contains(name)) {
            permit.note(false, 0);
            running = self.has_ended.wait(running).unwrap_or_else(PoisonError::into_inner);
        }
        running.extend(tests.iter().cloned());
        Claim { turns: self, tests }
    }

    /// `None` is for a run that can change nothing.
    pub fn take(&self, access: Option<&Access>, permit: &Permit) -> Turn<'_> {
        let needs_network = access.is_some_and(|access| access.uses_service || access.needs_ports);
        let is_alone = access.is_some_and(|access| access.needs_to_be_alone);
        permit.resume();
        let turn = Turn {
            _network: needs_network
                .then(|| wait(self.network.try_lock(), || self.network.lock(), permit)),
            _beside_others: (!is_alone)
                .then(|| wait(self.files.try_read(), || self.files.read(), permit)),
            _alone: is_alone.then(|| wait(self.files.try_write(), || self.files.write(), permit)),
        };
        // Others wait for this turn to end, so it does not wait for a processor as well.
        permit.note(true, 0);
        turn
    }
}

/// A worker that has to wait leaves its processor to another.
fn wait<G>(
    at_once: TryLockResult<G>,
    later: impl FnOnce() -> Result<G, PoisonError<G>>,
    permit: &Permit,
) -> G {
    at_once.ok().unwrap_or_else(|| {
        permit.note(false, 0);
        later().unwrap_or_else(PoisonError::into_inner)
    })
}
