//! The tool's side of the memory that it shares with one worker's test processes.

use std::{
    fs::File,
    io::Write,
    sync::atomic::{AtomicU8, Ordering::Relaxed},
    time::Duration,
};

use camino::{Utf8Path, Utf8PathBuf};
use memmap2::MmapRaw;
use sandbox::Progress;

use super::guard_time;
use super::layout::{
    ARGUMENT_BYTES, Header, MAGIC, MAILBOX_START, MAP_VARIABLE, RANDOM_AT_TEST, TEST_PROCESS_TAKEN,
};
use crate::{
    error::{At, Error},
    stack::Stack,
};

pub(crate) struct SharedMap {
    map: MmapRaw,
    site_count: usize,
    pub path: Utf8PathBuf,
}

/// What the next run is to do.
#[derive(Clone, Copy)]
pub(crate) struct Setup {
    /// The site and the choice of the mutant that is on.
    pub mutant: Option<(usize, usize)>,
    pub step_limit: u64,
    /// A lower one, for a read-only run that comes back to the same state.
    pub cycle_limit: Option<u64>,
    pub observing: bool,
    pub counts_guards: bool,
    /// Decides the random bytes that a read-only run gets.
    pub seed: u32,
    pub stack: Stack,
}

impl Setup {
    /// No mutant, and no step limit.
    pub const PLAIN: Setup = Setup {
        mutant: None,
        step_limit: u64::MAX,
        cycle_limit: None,
        observing: false,
        counts_guards: false,
        seed: 0,
        stack: Stack::USUAL,
    };
}

impl SharedMap {
    pub fn create(path: &Utf8Path, sites: usize, mailbox: usize) -> Result<SharedMap, Error> {
        let mut file =
            File::options().read(true).write(true).create_new(true).open(path).at(path)?;
        // Real blocks, since a hole that a full disk cannot fill would crash whoever touched it.
        file.write_all(&vec![0; size_of::<Header>() + sites + mailbox]).at(path)?;
        let shared = SharedMap {
            map: MmapRaw::map_raw(&file).at(path)?,
            site_count: sites,
            path: path.to_owned(),
        };
        shared.header().magic.store(MAGIC, Relaxed);
        shared.header().sites.store(sites as u32, Relaxed);
        shared.header().mailbox.store(mailbox as u32, Relaxed);
        Ok(shared)
    }

    /// The first process to find the map is taken for the test's own, if that `has_runtime`.
    pub fn reset(&self, setup: Setup, has_runtime: bool) {
        let header = self.header();
        let (site, choice) = setup.mutant.map_or((u32::MAX, 0), |(s, c)| (s as u32, c as u32));
        header.active_site.store(site, Relaxed);
        header.choice.store(choice, Relaxed);
        header.step_limit.store(setup.cycle_limit.unwrap_or(setup.step_limit), Relaxed);
        header.full_step_limit.store(setup.step_limit, Relaxed);
        let counts = [&header.looks, &header.expanded, &header.expansion_steps];
        header.states.iter().chain(counts).for_each(|it| it.store(0, Relaxed));
        header.observing.store(setup.observing.into(), Relaxed);
        header.random.store(u64::from(setup.seed) << 32, Relaxed);
        header.stack_percent.store(setup.stack.0, Relaxed);
        header.steps.store(0, Relaxed);
        header.guards.store(setup.counts_guards.into(), Relaxed);
        header.events.store(if has_runtime { 0 } else { TEST_PROCESS_TAKEN }, Relaxed);
        // SAFETY: the range is the part of the mapping after the header, and no run is going on.
        unsafe { self.map.as_mut_ptr().add(size_of::<Header>()).write_bytes(0, self.sites().len()) }
    }

    pub fn steps(&self) -> u64 {
        self.header().steps.load(Relaxed)
    }

    /// The random bytes that the last test of the standard harness has drawn, if its start was seen.
    pub fn drawn_by_test(&self) -> Option<u32> {
        (self.header().random.load(Relaxed) as u32).checked_sub(RANDOM_AT_TEST)
    }

    /// Its overhead is at most the time of its guards, if they are counted.
    pub fn progress(&self) -> Progress {
        let (steps, guards) = (self.steps(), self.header().guards.load(Relaxed));
        // A loop's turn is a call too.
        let overhead = if guards == 0 { Duration::ZERO } else { guard_time::of(guards + steps) };
        Progress { steps, overhead }
    }

    /// A digest of what the proc-macros have expanded to. `None` if some of their code ran otherwise.
    pub fn expanded(&self) -> Option<u64> {
        let Header { expanded, expansion_steps, .. } = self.header();
        if expansion_steps.load(Relaxed) == self.steps() {
            Some(expanded.load(Relaxed))
        } else {
            None
        }
    }

    pub fn happened(&self, event: u32) -> bool {
        self.header().events.load(Relaxed) & event != 0
    }

    pub fn site(&self, site: usize) -> u8 {
        self.sites()[site].load(Relaxed)
    }

    /// Each site that was reached, with the bits that were left there.
    pub fn reached(&self) -> Vec<(u32, u8)> {
        let sites = (0..).zip(self.sites()).map(|(site, bits)| (site, bits.load(Relaxed)));
        sites.filter(|(_, bits)| *bits != 0).collect()
    }

    /// The entry in a process's environment that leads it here.
    pub fn variable(&self) -> (&'static str, &Utf8Path) {
        (MAP_VARIABLE.trim_end_matches('\0'), &self.path)
    }

    pub fn set_filters(&self, filters: &[Vec<u64>; 2]) {
        let header = self.header();
        let words = header.filters.iter().zip(filters.iter().flatten());
        words.for_each(|(place, word)| place.store(*word, Relaxed));
        let lengths = header.filter_lengths.iter().zip(filters);
        lengths.for_each(|(place, filter)| place.store(filter.len() as u32, Relaxed));
    }

    /// False if they do not fit.
    pub fn set_arguments(&self, arguments: &[&str]) -> bool {
        let header = self.header();
        let bytes = arguments.iter().flat_map(|argument| argument.bytes().chain([0]));
        header.arguments.iter().zip(bytes.clone()).for_each(|(place, b)| place.store(b, Relaxed));
        header.argument_count.store(arguments.len() as u32, Relaxed);
        bytes.count() <= ARGUMENT_BYTES
    }

    /// Leaves an order for the next run. One that does not fit is cut, and gets no answer.
    pub fn post(&self, order: &[u8]) {
        let lengths = [(order.len() as u32).to_le_bytes(), [0; 4]].concat();
        self.mailbox()
            .iter()
            .zip(lengths.iter().chain(order))
            .for_each(|(place, byte)| place.store(*byte, Relaxed));
    }

    /// What the last run has left in place of its order.
    pub fn answers(&self) -> Vec<u8> {
        let bytes =
            |from, length| self.mailbox().iter().skip(from).take(length).map(|it| it.load(Relaxed));
        let length = Vec::from_iter(bytes(4, 4)).try_into().map_or(0, u32::from_le_bytes);
        bytes(MAILBOX_START, length as usize).collect()
    }

    /// The site and the choice of the mutant that was on last.
    pub fn mutant(&self) -> Option<(u32, u32)> {
        let Header { active_site, choice, .. } = self.header();
        Some((active_site.load(Relaxed), choice.load(Relaxed)))
            .filter(|(site, _)| *site != u32::MAX)
    }

    fn header(&self) -> &Header {
        // SAFETY: the mapping is aligned to a page and starts with a header, which is all atomics.
        unsafe { &*self.map.as_ptr().cast() }
    }

    fn sites(&self) -> &[AtomicU8] {
        &self.after_header()[..self.site_count]
    }

    fn mailbox(&self) -> &[AtomicU8] {
        &self.after_header()[self.site_count..]
    }

    fn after_header(&self) -> &[AtomicU8] {
        let (start, length) = (size_of::<Header>(), self.map.len());
        // SAFETY: the range lies within the mapping, and any byte is a valid atomic.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(start).cast(), length - start) }
    }
}
