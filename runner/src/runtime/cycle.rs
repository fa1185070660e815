// Ends a run whose only working thread comes back to the same state: the same registers, and the
// same bytes in all of its writable memory. Such a loop would go on to the end of its step limit.

use crate::attach::give_up;
use crate::layout::*;
use crate::linux::{read, thread_count, READ_ONLY};
use crate::system::{close, open};
use core::sync::atomic::Ordering::Relaxed;

/// The steps that the stack gets to settle, and those after which to give up. A loop whose turn
/// takes longer than the first is not found.
const SETTLED: u64 = 200;
const LAST: u64 = 4 * SETTLED;
/// So much of the stack shows cheaply when all of the memory is worth a look.
const NEAR: usize = 1024;
/// What this module uses of the stack.
const OWN_STACK: usize = 6 * PAGE;
/// Below the top frame, so much of a test's 2 MiB of stack is no part of the state.
const DEAD_STACK: usize = 1900 * 1024;
const MOST_BYTES: usize = 32 << 20;
const PAGE: usize = 4096;

extern "C" {
    fn _setjmp(registers: *mut [u64; 64]) -> i32;
    fn lseek(file: i32, offset: isize, whence: i32) -> isize;
}

/// Called at each step while `header.step_limit` is the lower of the two. It raises that when done.
#[inline(never)]
pub fn look(header: &Header) {
    let stop_looking = || header.step_limit.store(header.full_step_limit.load(Relaxed), Relaxed);
    if header.looks.load(Relaxed) == 0 && !is_alone(header) {
        return stop_looking();
    }
    let mut registers = [0; 64];
    // SAFETY: the buffer is larger than a `jmp_buf`, and nothing jumps back to it.
    unsafe { _setjmp(&mut registers) };
    if !goes_on_looking(header, &registers) {
        stop_looking();
    }
    // The program's frames pick up what is left in registers and on the stack, so the count of steps
    // stands still, and this module leaves only zeros.
    header.steps.fetch_sub(1, Relaxed);
    clear_stack();
}

/// Only the standard harness gets arguments, and it has a thread that just waits for the test.
#[inline(never)]
fn is_alone(header: &Header) -> bool {
    thread_count() == 1 + (header.argument_count.load(Relaxed) > 0) as u32
}

#[inline(never)]
fn clear_stack() {
    core::hint::black_box(&mut [0u8; OWN_STACK]);
}

/// `registers` lies in the caller's frame, so all that is live on the stack lies from there up.
#[inline(never)]
fn goes_on_looking(header: &Header, registers: &[u64; 64]) -> bool {
    let nth = header.looks.fetch_add(1, Relaxed);
    if !(SETTLED..=LAST).contains(&nth) {
        return nth < SETTLED;
    }
    let stack = registers.as_ptr() as usize;
    let words = (stack..stack + core::mem::size_of_val(registers) + NEAR).step_by(8);
    // SAFETY: the frames that start a test or a program take more than that much of its stack.
    let near = words.fold(stack as u64, |sum, at| mix(sum, unsafe { (at as *const u64).read_volatile() }));
    if nth == SETTLED {
        header.near.store(near, Relaxed);
    }
    if nth == SETTLED || near != header.near.load(Relaxed) {
        return true;
    }
    let state = match digest_of_memory(header, stack) {
        Some(state) if is_alone(header) => state | 1,
        _ => return false,
    };
    if header.states.iter().any(|earlier| earlier.load(Relaxed) == state) {
        give_up(OVER_STEP_LIMIT | CAME_BACK);
    }
    let free = header.states.iter().find(|place| place.load(Relaxed) == 0);
    free.map(|place| place.store(state, Relaxed)).is_some()
}

/// `None` if there is too much of it, or the system does not show it.
#[inline(never)]
fn digest_of_memory(header: &Header, stack: usize) -> Option<u64> {
    let (maps, memory) = (File::open(b"/proc/self/maps\0")?, File::open(b"/proc/self/mem\0")?);
    let (mut list, mut length) = ([0u8; 4 * PAGE], 0);
    while let more @ 1..=usize::MAX = maps.read(&mut list[length..])? {
        length += more;
    }
    let (mut sum, mut bytes, mut chunk) = (0, 0, [0u8; PAGE]);
    if length == list.len() {
        return None;
    }
    for line in list.get(..length)?.split(|byte| *byte == b'\n') {
        let (start, end) = match writable_range(line) {
            Some(range) if range.0 != header as *const Header as usize => range,
            _ => continue,
        };
        bytes = Some(bytes + end - start).filter(|bytes| *bytes <= MOST_BYTES)?;
        let own = if start <= stack && stack < end { stack.saturating_sub(DEAD_STACK)..stack } else { 0..0 };
        let mut at = start;
        while at < end {
            let next = (at / PAGE + 1) * PAGE;
            if own.contains(&at) {
                at = next.min(stack);
                continue;
            }
            // Through the file, a guard page gives an error and not a crash.
            let length = memory.read_at(at, &mut chunk[..next - at]).unwrap_or(0);
            let words = chunk[..length].chunks_exact(8);
            let word = |it: &[u8]| u64::from_ne_bytes([it[0], it[1], it[2], it[3], it[4], it[5], it[6], it[7]]);
            sum = words.fold(mix(sum, at as u64), |sum, bytes| mix(sum, word(bytes)));
            if at == stack && length == 0 {
                return None;
            }
            at = next;
        }
    }
    if bytes > 0 { Some(sum) } else { None }
}

/// Of a line such as `7f3a0000-7f3a2000 rw-p 00000000 00:00 0`.
fn writable_range(line: &[u8]) -> Option<(usize, usize)> {
    let mut fields = line.split(|byte| *byte == b'-' || *byte == b' ');
    let mut number = || {
        let digit = |sum: usize, it: &u8| Some(sum << 4 | (*it as char).to_digit(16)? as usize);
        fields.next()?.iter().try_fold(0, digit)
    };
    let range = (number()?, number()?);
    if fields.next()?.starts_with(b"rw") { Some(range) } else { None }
}

struct File(i32);

impl File {
    /// `path` ends in a zero.
    fn open(path: &[u8]) -> Option<File> {
        // SAFETY: the path ends in a zero.
        Some(unsafe { open(path.as_ptr(), READ_ONLY) }).filter(|file| *file >= 0).map(File)
    }

    fn read(&self, into: &mut [u8]) -> Option<usize> {
        // SAFETY: the length is the buffer's own.
        let length = unsafe { read(self.0, into.as_mut_ptr(), into.len()) };
        if length >= 0 { Some(length as usize) } else { None }
    }

    fn read_at(&self, offset: usize, into: &mut [u8]) -> Option<usize> {
        // SAFETY: it takes no pointer.
        let reached = unsafe { lseek(self.0, offset as isize, 0) };
        Some(reached).filter(|reached| *reached == offset as isize).and_then(|_| self.read(into))
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this value's own.
        unsafe { close(self.0) };
    }
}
