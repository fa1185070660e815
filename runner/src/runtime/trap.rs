// Handles the system calls that a read-only process may not make. A request for random bytes is
// answered from a seed, so that a test with random inputs gives the same verdicts on every run.
// Any other call ends the run.

use crate::attach::{give_up, header};
use crate::layout::*;
use core::sync::atomic::Ordering::Relaxed;

/// The number of `getrandom`. Then, in words from the start of a signal's context,
/// the places of a call's first two arguments and of its result.
#[cfg(target_arch = "x86_64")]
const MACHINE: (i32, [usize; 3]) = (318, [13, 14, 18]);
#[cfg(not(target_arch = "x86_64"))]
const MACHINE: (i32, [usize; 3]) = (278, [23, 24, 23]);

const GETTID: isize = if cfg!(target_arch = "x86_64") { 186 } else { 178 };

#[repr(C)]
struct Action {
    handler: unsafe extern "C" fn(i32, *const i32, *mut usize),
    mask: [u64; 16],
    flags: i32,
    restorer: usize,
}

extern "C" {
    fn sigaction(signal: i32, action: *const Action, old: *mut Action) -> i32;
    fn getpid() -> i32;
    fn syscall(number: isize, ...) -> isize;
}

pub fn install() {
    const SIGSYS: i32 = 31;
    const WITH_CONTEXT: i32 = 4;
    let action = Action { handler: trapped, mask: [0; 16], flags: WITH_CONTEXT, restorer: 0 };
    // SAFETY: the structure is glibc's, on both of the architectures that have a filter.
    unsafe { sigaction(SIGSYS, &action, core::ptr::null_mut()) };
}

/// For when a thread is started. The first thread of the standard harness starts one for each test,
/// which so gets the same bytes after other tests as on its own.
pub fn rewind_for_a_test(header: &Header) {
    if header.argument_count.load(Relaxed) > 0 && is_main_thread() {
        let seed = header.random.load(Relaxed) >> 32;
        header.random.store(seed << 32 | u64::from(RANDOM_AT_TEST), Relaxed);
    }
}

fn is_main_thread() -> bool {
    // SAFETY: neither call takes an argument.
    unsafe { syscall(GETTID) == getpid() as isize }
}

/// SAFETY: the kernel passes the signal's details and the registers of the thread that it stopped.
/// The buffer is the one that this thread asked the kernel to fill.
unsafe extern "C" fn trapped(_signal: i32, details: *const i32, context: *mut usize) {
    const CALL_NUMBER: usize = 6;
    let (getrandom, [buffer, length, result]) = MACHINE;
    let header = match header() {
        Some(header) if *details.add(CALL_NUMBER) == getrandom => header,
        _ => give_up(TRIED_TO_WRITE),
    };
    let drew = if is_main_thread() { DREW_ON_MAIN_THREAD } else { DREW_ON_OTHER_THREAD };
    header.events.fetch_or(drew, Relaxed);
    let (buffer, length) = (*context.add(buffer) as *mut u8, *context.add(length));
    for at in 0..length {
        let count = header.random.fetch_add(1, Relaxed);
        let mix = |bits: u64, _| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        *buffer.add(at) = ((0..3).fold(count + 1, mix) >> 56) as u8;
    }
    *context.add(result) = length;
}
