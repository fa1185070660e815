//! What one test does with no mutant.

use std::{collections::BTreeSet, time::Duration};

use camino::Utf8PathBuf;
use sandbox::{Access, Leftovers};

use crate::{build::suite::Test, policy::stability::Stability};

pub(crate) struct Recorded {
    pub test: Test,
    /// `None` for a read-only test: one that writes no file, opens no socket and starts no program.
    pub access: Option<Access>,
    pub stability: Stability,
    /// It is read-only, and draws random bytes.
    pub is_seeded: bool,
    /// It draws just the keys of its thread's hash maps, and gets the same ones after another test.
    pub draws_only_keys: bool,
    /// It enters the code under test itself, and not only in a program that it starts.
    pub is_in_process: bool,
    pub steps: u64,
    pub elapsed: Duration,
    pub processor_time: Duration,
    pub peak_memory: u64,
    /// Each site that it reached, with the bits that it left there.
    pub sites: Vec<(u32, u8)>,
    /// Empty for a read-only test, whose reads are known only for its whole program.
    pub files: Files,
}

#[derive(Default)]
pub(crate) struct Files {
    pub read: BTreeSet<Utf8PathBuf>,
    pub looked_at: BTreeSet<Utf8PathBuf>,
    pub written: BTreeSet<Utf8PathBuf>,
    pub left: Leftovers,
}

impl Recorded {
    /// Whether it seems to sleep, and so may check how long something takes.
    pub fn waits(&self) -> bool {
        // A read-only run's own use of the processor is not measured.
        let busy = if self.access.is_none() {
            Duration::from_nanos(200 * self.steps)
        } else {
            2 * self.processor_time
        };
        self.elapsed > busy + Duration::from_millis(10)
    }

    /// With one seed, each run of it does the same, whatever else the machine is doing.
    pub fn is_steady(&self) -> bool {
        self.access.is_none() && !self.waits()
    }

    pub fn reached(&self) -> Vec<u32> {
        self.sites.iter().map(|(site, _)| *site).collect()
    }
}
