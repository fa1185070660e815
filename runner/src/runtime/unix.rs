// What the runtime needs of Linux and macOS. `windows.rs` has the same functions.

use crate::attach::header_at;
use crate::layout::Header;
use core::ptr::null_mut;

#[link(name = "c")]
extern "C" {
    pub fn open(path: *const u8, flags: i32, ...) -> i32;
    pub fn close(file: i32) -> i32;
    fn getenv(name: *const u8) -> *const u8;
    fn strlen(text: *const u8) -> usize;
    fn lseek(file: i32, offset: isize, whence: i32) -> isize;
    fn mmap(at: *mut u8, length: usize, access: i32, flags: i32, file: i32, from: isize) -> *mut u8;
    fn _exit(status: i32) -> !;
}

pub fn exit(status: i32) -> ! {
    // SAFETY: it takes no pointer, and is safe even in a signal handler.
    unsafe { _exit(status) }
}

/// `None` if the variable, whose name ends in a zero, is not set.
pub fn map_named_by(variable: &str) -> Option<Option<&'static Header>> {
    // SAFETY: the name ends in a zero, and so does the value. No thread could change it yet.
    let path = unsafe {
        let value = getenv(variable.as_ptr()).as_ref()?;
        core::slice::from_raw_parts(value, strlen(value) + 1)
    };
    Some(map_path(path))
}

/// The path goes up to the first zero.
pub fn map_path(path: &[u8]) -> Option<&'static Header> {
    const READ_WRITE: i32 = 2;
    path.iter().find(|byte| **byte == 0)?;
    // SAFETY: the path ends in a zero, and the descriptor is this function's own.
    unsafe {
        let file = open(path.as_ptr(), READ_WRITE);
        let header = map(file);
        close(file);
        header
    }
}

/// `None` unless the descriptor is open on a shared map.
pub fn map(file: i32) -> Option<&'static Header> {
    const FROM_END: i32 = 2;
    const READABLE_AND_WRITABLE: i32 = 3;
    const SHARED: i32 = 1;
    // SAFETY: the mapping is as long as the file, and it stays.
    unsafe {
        let length = lseek(file, 0, FROM_END).max(0) as usize;
        let at = mmap(null_mut(), length, READABLE_AND_WRITABLE, SHARED, file, 0);
        header_at(if at as isize == -1 { null_mut() } else { at }, length)
    }
}

#[cfg(target_os = "linux")]
pub use crate::linux::thread_count;

#[cfg(target_os = "macos")]
pub fn thread_count() -> u32 {
    extern "C" {
        fn getpid() -> i32;
        fn proc_pidinfo(process: i32, kind: i32, argument: u64, into: *mut u64, size: i32) -> i32;
    }
    const TASK_INFO: i32 = 4;
    // A `proc_taskinfo` is six long numbers and twelve short ones. The tenth of those is the count.
    let mut info = [0u64; 12];
    // SAFETY: the size is the buffer's own.
    unsafe { proc_pidinfo(getpid(), TASK_INFO, 0, info.as_mut_ptr(), 96) };
    (info[10] >> 32) as u32
}

/// The system does not say.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn thread_count() -> u32 {
    0
}
