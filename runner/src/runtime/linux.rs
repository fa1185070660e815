// What the runtime learns from Linux's `/proc`.

use crate::layout::*;
use crate::system::{close, map, map_path, open};
use core::fmt;

extern "C" {
    pub fn read(file: i32, into: *mut u8, length: usize) -> isize;
}

pub const READ_ONLY: i32 = 0;

/// Where Linux's back end has left it open, for a process that gets no environment.
pub fn inherited_map() -> Option<&'static Header> {
    map(MAP_DESCRIPTOR).or_else(map_of_an_ancestor)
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

/// A launcher may pass on neither the environment nor the open file. The test still has that open.
fn map_of_an_ancestor() -> Option<&'static Header> {
    let mut process = stat_field(b"/proc/self/stat\0", 2);
    while process != 0 {
        let file = Path::new(format_args!("/proc/{}/fd/{}", process, MAP_DESCRIPTOR));
        if let Some(header) = map_path(&file.bytes) {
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
