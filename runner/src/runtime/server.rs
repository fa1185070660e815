// Turns a test program into a server that forks one read-only copy of itself for each run.

use crate::attach::give_up;
use crate::layout::*;
use crate::linux::{read, READ_ONLY};
use crate::system::{close, exit, open};
use core::sync::atomic::Ordering::Relaxed;

/// Returns at once unless asked to serve, and then only in the forked copies. Standard input is
/// a socket: each byte on it asks for a run, and is answered with that run's wait status.
///
/// SAFETY: `arguments` must be the process's own, `count` long. No thread has been started yet.
pub unsafe fn serve(header: &Header, count: usize, arguments: *mut *const u8) {
    extern "C" {
        fn dup(file: i32) -> i32;
        fn write(file: i32, from: *const u8, length: usize) -> isize;
        fn fork() -> i32;
        fn waitpid(child: i32, status: *mut i32, options: i32) -> i32;
        fn prctl(option: i32, ...) -> i32;
        fn pthread_atfork(before: extern "C" fn(), parent: usize, child: usize) -> i32;
    }
    extern "C" fn tried_to_write() {
        give_up(TRIED_TO_WRITE)
    }
    #[repr(C)]
    struct Filter(u16, *const u8);
    const NO_NEW_PRIVILEGES: i32 = 38;
    const SET_SECCOMP: i32 = 22;

    let length = |at: usize| header.filter_lengths[at].swap(0, Relaxed) as u16;
    let first = Filter(length(0), header.filters.as_ptr().cast());
    let second = Filter(length(1), header.filters.as_ptr().add(first.0 as usize).cast());
    if first.0 == 0 {
        return;
    }
    let control = dup(0);
    close(0);
    open(b"/dev/null\0".as_ptr(), READ_ONLY);
    crate::trap::install();
    if prctl(NO_NEW_PRIVILEGES, 1usize, 0usize, 0usize, 0usize) != 0
        || prctl(SET_SECCOMP, 2usize, &first as *const Filter) != 0
        || prctl(SET_SECCOMP, 2usize, &second as *const Filter) != 0
    {
        exit(125);
    }
    let mut status = 0i32;
    loop {
        let answered = write(control, &status as *const i32 as *const u8, 4) == 4;
        if !answered || read(control, &mut 0, 1) != 1 {
            exit(0);
        }
        match fork() {
            0 => break,
            child if child > 0 && waitpid(child, &mut status, 0) == child => {}
            _ => exit(125),
        }
    }
    close(control);
    header.events.fetch_or(TEST_PROCESS_TAKEN, Relaxed);
    pthread_atfork(tried_to_write, 0, 0);
    // The number of arguments is fixed by now, but the standard library stops at a null one.
    let given = header.argument_count.load(Relaxed) as usize;
    let mut next = header.arguments.as_ptr() as *const u8;
    let places = if given > 0 { 1..count } else { 0..0 };
    for place in places {
        *arguments.add(place) = if place <= given { next } else { core::ptr::null() };
        if place < given {
            while *next != 0 {
                next = next.add(1);
            }
            next = next.add(1);
        }
    }
}
