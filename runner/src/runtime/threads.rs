// Sees each thread start. Gives it the larger stack that the tool asks for, also if the program sets a size.

use crate::attach::header;
use crate::layout::*;
use core::sync::atomic::Ordering::Relaxed;

/// The system may refuse a larger one.
const LARGEST: u64 = 1 << 30;

#[link(name = "dl")]
extern "C" {
    fn dlsym(library: isize, name: *const u8) -> Option<unsafe extern "C" fn(*mut u8, usize) -> i32>;
}

/// Takes the place of the C library's, which the standard library calls for each thread.
///
/// SAFETY: as for the C library's, which gets the same attributes.
#[no_mangle]
pub unsafe extern "C" fn pthread_attr_setstacksize(attributes: *mut u8, mut size: usize) -> i32 {
    const NEXT_LIBRARY: isize = -1;
    const NOT_IMPLEMENTED: i32 = 38;
    if let Some(header) = header() {
        crate::trap::rewind_for_a_test(header);
        let scaled = (size as u64).saturating_mul(header.stack_percent.load(Relaxed).into()) / 100;
        if scaled > LARGEST.max(size as u64) {
            header.events.fetch_or(STACK_CAPPED, Relaxed);
        }
        size = size.max(scaled.min(LARGEST) as usize);
    }
    let original = dlsym(NEXT_LIBRARY, b"pthread_attr_setstacksize\0".as_ptr());
    original.map_or(NOT_IMPLEMENTED, |original| original(attributes, size))
}
