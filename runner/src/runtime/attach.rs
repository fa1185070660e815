// Maps the shared memory before `main`, and can turn the process into a server that forks one
// sealed copy of itself for each run. With no map to find, every guard takes the original.

use crate::layout::*;
use core::fmt;
use core::mem::size_of;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, Ordering::Relaxed};

#[link(name = "c")]
extern "C" {
    fn getenv(name: *const u8) -> *const u8;
    fn open(path: *const u8, flags: i32, ...) -> i32;
    fn close(file: i32) -> i32;
    fn read(file: i32, into: *mut u8, length: usize) -> isize;
    fn lseek(file: i32, offset: isize, whence: i32) -> isize;
    fn mmap(at: *mut u8, length: usize, access: i32, flags: i32, file: i32, from: isize) -> *mut u8;
    fn _exit(status: i32) -> !;
}

const READ_ONLY: i32 = 0;
const READ_WRITE: i32 = 2;

static HEADER: AtomicPtr<Header> = AtomicPtr::new(null_mut());
static IS_TEST_PROCESS: AtomicBool = AtomicBool::new(false);

#[used]
#[cfg_attr(target_vendor = "apple", link_section = "__DATA,__mod_init_func")]
#[cfg_attr(not(target_vendor = "apple"), link_section = ".init_array.00001")]
static BEFORE_MAIN: unsafe extern "C" fn(i32, *mut *const u8) = attach;

#[inline(always)]
pub fn header() -> Option<&'static Header> {
    // SAFETY: `attach` stores only a mapping that starts with a header, and never unmaps it.
    unsafe { HEADER.load(Relaxed).as_ref() }
}

#[inline(always)]
pub fn sites(header: &'static Header) -> &'static [AtomicU8] {
    let first = HEADER.load(Relaxed).wrapping_add(1) as *const AtomicU8;
    // SAFETY: the only header is the mapping's, and it counts the sites that follow it there.
    unsafe { core::slice::from_raw_parts(first, header.sites.load(Relaxed) as usize) }
}

pub fn give_up(event: u32) -> ! {
    if let Some(header) = header() {
        header.events.fetch_or(event, Relaxed);
    }
    // SAFETY: it takes no pointer, and is safe even in a signal handler.
    unsafe { _exit(125) }
}

#[inline(always)]
pub fn is_test_process() -> bool {
    IS_TEST_PROCESS.load(Relaxed)
}

/// 0 where the system does not say.
pub fn thread_count() -> u32 {
    stat_field(b"/proc/self/stat\0", 18)
}

/// A number in a process's `stat` file, counted from its name. `path` ends in a zero.
fn stat_field(path: &[u8], position: usize) -> u32 {
    let mut stat = [0u8; 512];
    // SAFETY: the path ends in a zero, and the length is the buffer's own.
    unsafe {
        let file = open(path.as_ptr(), READ_ONLY);
        read(file, stat.as_mut_ptr(), stat.len());
        close(file);
    }
    let after_name = stat.rsplit(|byte| *byte == b')').next().unwrap_or(&[]);
    let field = after_name.split(|byte| *byte == b' ').nth(position).unwrap_or(&[]);
    core::str::from_utf8(field).ok().and_then(|count| count.parse().ok()).unwrap_or(0)
}

/// SAFETY: the loader calls it once, before `main`. Only glibc passes the arguments, and they are
/// read on glibc only.
unsafe extern "C" fn attach(_count: i32, _arguments: *mut *const u8) {
    let named = getenv(MAP_VARIABLE.as_ptr());
    let found = if named.is_null() {
        map(MAP_DESCRIPTOR).or_else(map_of_an_ancestor)
    } else {
        // A switch that cannot be read must not pass for a survivor.
        map_path(named).or_else(|| map(MAP_DESCRIPTOR)).or_else(|| _exit(125))
    };
    if let Some(header) = found {
        HEADER.store(header as *const Header as *mut Header, Relaxed);
        let events = header.events.fetch_or(TEST_PROCESS_TAKEN, Relaxed);
        IS_TEST_PROCESS.store(events & TEST_PROCESS_TAKEN == 0, Relaxed);
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        serve(header, _count as usize, _arguments);
    }
}

/// A launcher may pass on neither the environment nor the open file. The test still has that open.
fn map_of_an_ancestor() -> Option<&'static Header> {
    let mut process = stat_field(b"/proc/self/stat\0", 2);
    while process != 0 {
        let file = Path::new(format_args!("/proc/{}/fd/{}", process, MAP_DESCRIPTOR));
        // SAFETY: the path ends in a zero.
        if let Some(header) = unsafe { map_path(file.bytes.as_ptr()) } {
            return Some(header);
        }
        process = stat_field(&Path::new(format_args!("/proc/{}/stat", process)).bytes, 2);
    }
    None
}

/// Longer than any path that is made here, so it ends in a zero.
struct Path {
    bytes: [u8; 48],
    length: usize,
}

impl Path {
    fn new(text: fmt::Arguments) -> Path {
        let mut path = Path { bytes: [0; 48], length: 0 };
        let _ = fmt::write(&mut path, text);
        path
    }
}

impl fmt::Write for Path {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let free = self.bytes.iter_mut().skip(self.length);
        free.zip(text.bytes()).for_each(|(place, byte)| *place = byte);
        self.length += text.len();
        Ok(())
    }
}

/// SAFETY: the path must end in a zero.
unsafe fn map_path(path: *const u8) -> Option<&'static Header> {
    let file = open(path, READ_WRITE);
    let header = map(file);
    close(file);
    header
}

/// `None` unless the descriptor is open on a shared map.
fn map(file: i32) -> Option<&'static Header> {
    const FROM_END: i32 = 2;
    const READABLE_AND_WRITABLE: i32 = 3;
    const SHARED: i32 = 1;
    // SAFETY: the mapping is at least as long as a header, which is all atomics, and it stays.
    unsafe {
        let length = lseek(file, 0, FROM_END);
        if length < size_of::<Header>() as isize {
            return None;
        }
        let at = mmap(null_mut(), length as usize, READABLE_AND_WRITABLE, SHARED, file, 0);
        let header = if at as isize == -1 { None } else { (at as *const Header).as_ref() };
        header.filter(|header| header.magic.load(Relaxed) == MAGIC)
    }
}

/// Returns at once unless asked to serve, and then only in the forked copies. Standard input is
/// a socket: each byte on it asks for a run, and is answered with that run's wait status.
///
/// SAFETY: `arguments` must be the process's own, `count` long. No thread has been started yet.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
unsafe fn serve(header: &Header, count: usize, arguments: *mut *const u8) {
    extern "C" {
        fn dup(file: i32) -> i32;
        fn write(file: i32, from: *const u8, length: usize) -> isize;
        fn fork() -> i32;
        fn waitpid(child: i32, status: *mut i32, options: i32) -> i32;
        fn prctl(option: i32, ...) -> i32;
        fn pthread_atfork(before: extern "C" fn(), parent: usize, child: usize) -> i32;
    }
    extern "C" fn broke_seal() {
        give_up(BROKE_SEAL)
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
        _exit(125);
    }
    let mut status = 0i32;
    loop {
        let answered = write(control, &status as *const i32 as *const u8, 4) == 4;
        if !answered || read(control, &mut 0, 1) != 1 {
            _exit(0);
        }
        match fork() {
            0 => break,
            child if child > 0 && waitpid(child, &mut status, 0) == child => {}
            _ => _exit(125),
        }
    }
    close(control);
    header.events.fetch_or(TEST_PROCESS_TAKEN, Relaxed);
    pthread_atfork(broke_seal, 0, 0);
    // The number of arguments is fixed by now, so the last one fills the places that are left.
    let given = header.argument_count.load(Relaxed) as usize;
    let mut next = header.arguments.as_ptr() as *const u8;
    for place in (1..count).filter(|_| given > 0) {
        *arguments.add(place) = next;
        if place < given {
            while *next != 0 {
                next = next.add(1);
            }
            next = next.add(1);
        }
    }
}
