// Lets a test that searches for an input switch mutants on and off by itself, and see what each of its
// calls has reached.

use crate::attach::{header, sites};
use crate::layout::*;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU8, Ordering::Relaxed};

pub use crate::layout::MAILBOX_START;

static ON_COMPARISON: AtomicPtr<()> = AtomicPtr::new(null_mut());

/// `listener` gets the site and the whole operands of each comparison in a call that observes.
pub fn on_comparison(listener: fn(u32, i128, i128)) {
    ON_COMPARISON.store(listener as *mut (), Relaxed);
}

pub(crate) fn note_comparison(site: u32, left: i128, right: i128) {
    let listener = ON_COMPARISON.load(Relaxed);
    if !listener.is_null() {
        // SAFETY: only `on_comparison` stores there, and it stores a function of this type.
        let listener = unsafe { core::mem::transmute::<*mut (), fn(u32, i128, i128)>(listener) };
        listener(site, left, right);
    }
}

/// `mutant` is a site and a choice.
pub fn begin(mutant: Option<(u32, u32)>, step_limit: u64, observes: bool) {
    if let Some(header) = header() {
        let (site, choice) = mutant.unwrap_or((u32::MAX, 0));
        header.active_site.store(site, Relaxed);
        header.choice.store(choice, Relaxed);
        header.steps.store(0, Relaxed);
        header.step_limit.store(step_limit, Relaxed);
        header.full_step_limit.store(step_limit, Relaxed);
        header.observing.store(observes as u32, Relaxed);
        if observes {
            sites(header).iter().for_each(|site| site.store(0, Relaxed));
        }
    }
}

/// Gives the steps that were taken.
pub fn end() -> u64 {
    let steps = header().map_or(0, |header| header.steps.load(Relaxed));
    begin(None, u64::MAX, false);
    steps
}

/// Each one that has been reached, with its bits.
pub fn each_site(mut visit: impl FnMut(u32, u8)) {
    for (site, bits) in header().map_or(&[][..], sites).iter().enumerate() {
        match bits.load(Relaxed) {
            0 => {}
            bits => visit(site as u32, bits),
        }
    }
}

/// Whether the last call has reached a mutant, and may have had another value with it.
pub fn could_tell(reach: u32, watched: u32, sign: u8) -> bool {
    let bits = |site: u32| {
        header().and_then(|it| sites(it).get(site as usize)).map_or(0, |it| it.load(Relaxed))
    };
    let is_same = sign != 0 && bits(watched) & (sign | OBSERVED | OPAQUE) == OBSERVED;
    bits(reach) != 0 && !is_same
}

pub fn mailbox() -> &'static [AtomicU8] {
    header().map_or(&[], |header| {
        let start = sites(header).as_ptr_range().end;
        // SAFETY: the header counts the bytes that follow the sites in the mapping.
        unsafe { core::slice::from_raw_parts(start, header.mailbox.load(Relaxed) as usize) }
    })
}
