// What the runtime needs of Windows. `unix.rs` has the same functions.

use crate::attach::header_at;
use crate::layout::Header;
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

type Handle = *mut u8;

#[link(name = "kernel32")]
extern "system" {
    fn GetEnvironmentVariableW(name: *const u16, into: *mut u16, size: u32) -> u32;
    fn CreateFileW(
        path: *const u16,
        access: u32,
        sharing: u32,
        security: *const u8,
        creation: u32,
        flags: u32,
        template: Handle,
    ) -> Handle;
    fn GetFileSizeEx(file: Handle, size: *mut i64) -> i32;
    fn CreateFileMappingW(
        file: Handle,
        security: *const u8,
        protection: u32,
        size_high: u32,
        size_low: u32,
        name: *const u16,
    ) -> Handle;
    fn MapViewOfFile(mapping: Handle, access: u32, high: u32, low: u32, size: usize) -> *mut u8;
    fn CloseHandle(handle: Handle) -> i32;
    fn GetCurrentProcess() -> Handle;
    fn TerminateProcess(process: Handle, status: u32) -> i32;
}

/// Text as the system takes it, ended by a zero.
type Wide = [u16; 2048];

static THREADS: AtomicU32 = AtomicU32::new(1);

/// The system's own list would also have the loader's threads, which no test has started.
#[used]
#[link_section = ".CRT$XLM"]
static ON_EACH_THREAD: extern "system" fn(Handle, u32, *mut u8) = count_threads;

extern "system" fn count_threads(_module: Handle, event: u32, _reserved: *mut u8) {
    const STARTED: u32 = 2;
    const ENDED: u32 = 3;
    match event {
        STARTED => THREADS.fetch_add(1, Relaxed),
        ENDED => THREADS.fetch_sub(1, Relaxed),
        _ => 0,
    };
}

pub fn thread_count() -> u32 {
    THREADS.load(Relaxed)
}

pub fn exit(status: i32) -> ! {
    loop {
        // SAFETY: it takes no pointer. Unlike `ExitProcess`, it runs no code that could hang.
        unsafe { TerminateProcess(GetCurrentProcess(), status as u32) };
    }
}

pub fn map_named_by(variable: &str) -> Option<Option<&'static Header>> {
    let (name, mut path): (Wide, Wide) = (wide(variable.as_bytes())?, [0; 2048]);
    // SAFETY: the name ends in a zero, and the size is the buffer's own.
    match unsafe { GetEnvironmentVariableW(name.as_ptr(), path.as_mut_ptr(), path.len() as u32) } {
        0 => None,
        length if length as usize >= path.len() => Some(None),
        _ => Some(map(&path)),
    }
}

pub fn map_path(path: &[u8]) -> Option<&'static Header> {
    map(&wide(path)?)
}

/// The text up to its first zero. `None` if it does not fit.
fn wide(text: &[u8]) -> Option<Wide> {
    let mut all: Wide = [0; 2048];
    let text = core::str::from_utf8(text.split(|byte| *byte == 0).next()?).ok()?;
    all.iter_mut().zip(text.encode_utf16()).for_each(|(place, unit)| *place = unit);
    Some(all).filter(|all| all.last() == Some(&0))
}

fn map(path: &Wide) -> Option<&'static Header> {
    const READ_WRITE: u32 = 0xc000_0000;
    const SHARE_ALL: u32 = 7;
    const OPEN_EXISTING: u32 = 3;
    const PAGE_READWRITE: u32 = 4;
    const MAP_WRITE: u32 = 2;
    let mut size = 0;
    // SAFETY: the path ends in a zero. The view is as long as the file, and outlasts its handles.
    unsafe {
        let file =
            CreateFileW(path.as_ptr(), READ_WRITE, SHARE_ALL, null(), OPEN_EXISTING, 0, null_mut());
        if file as isize == -1 {
            return None;
        }
        GetFileSizeEx(file, &mut size);
        let mapping = CreateFileMappingW(file, null(), PAGE_READWRITE, 0, 0, null());
        let at = MapViewOfFile(mapping, MAP_WRITE, 0, 0, 0);
        CloseHandle(mapping);
        CloseHandle(file);
        header_at(at, size as usize)
    }
}
