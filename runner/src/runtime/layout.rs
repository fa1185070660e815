// The memory that a test process shares with the tool. Both sides compile this file.

use core::sync::atomic::{AtomicU32, AtomicU64, AtomicU8};

/// Names the file to map. Its presence in a program also shows that the runtime is linked in.
pub const MAP_VARIABLE: &str = "CARGO_MUTATE_MAP\0";
/// Where a child whose environment was cleared finds the same file open.
pub const MAP_DESCRIPTOR: i32 = 217;
pub const MAGIC: u64 = 0x6d75_7461_7465_0006;
pub const ARGUMENT_BYTES: usize = 32 * 1024;
pub const FILTER_WORDS: usize = 1024;

/// Before it, a mailbox has the length of the tool's order, and then that of the test's answers.
pub const MAILBOX_START: usize = 8;

/// One byte for each site follows it, and then the mailbox.
#[repr(C)]
pub struct Header {
    pub magic: AtomicU64,
    pub steps: AtomicU64,
    pub step_limit: AtomicU64,
    /// If it is more than `step_limit`, that holds only for a run which comes back to the same state.
    pub full_step_limit: AtomicU64,
    /// The steps at which the runtime has looked for that.
    pub looks: AtomicU64,
    /// Digests of the states that such a run has been in: of the top of its stack, and of all.
    pub near: AtomicU64,
    pub states: [AtomicU64; 6],
    /// The state of the generator that answers a read-only process's requests for random bytes: the
    /// seed in its high half, and a count of bytes in its low half.
    pub random: AtomicU64,
    /// The guards that have run, if it was not 0 at the start. To count them always would slow
    /// threads down.
    pub guards: AtomicU64,
    /// A digest of what the proc-macros have expanded to, and the steps that they took for that.
    pub expanded: AtomicU64,
    pub expansion_steps: AtomicU64,
    pub sites: AtomicU32,
    pub mailbox: AtomicU32,
    pub active_site: AtomicU32,
    pub choice: AtomicU32,
    /// Nonzero to note every site and what its operands show. Other runs note only functions.
    pub observing: AtomicU32,
    pub events: AtomicU32,
    /// Of the stack that each new thread asks for.
    pub stack_percent: AtomicU32,
    /// Nonzero asks the next process to make itself read-only with two filters of that many instructions,
    /// and to serve.
    pub filter_lengths: [AtomicU32; 2],
    pub argument_count: AtomicU32,
    pub filters: [AtomicU64; FILTER_WORDS],
    /// For a served run, each ended by a zero.
    pub arguments: [AtomicU8; ARGUMENT_BYTES],
}

// Bits of `Header::events`.
pub const OVER_STEP_LIMIT: u32 = 1;
/// The guard could not do what the plain edit would.
pub const CANNOT_VOUCH: u32 = 2;
/// A read-only process tried something that could reach outside it.
pub const TRIED_TO_WRITE: u32 = 4;
pub const LIMIT_RAISED: u32 = 8;
/// The test's own process has found the map, so any other is a program that the test started.
pub const TEST_PROCESS_TAKEN: u32 = 16;
/// The test's own process entered the code under test. Only a run that observes notes this.
pub const ENTERED_BY_TEST_PROCESS: u32 = 32;
/// A read-only process drew random bytes: on its first thread, and on another.
pub const DREW_ON_MAIN_THREAD: u32 = 64;
pub const DREW_ON_OTHER_THREAD: u32 = 128;
pub const MET_CANARY: u32 = 256;
/// It is over the lower limit, since it came back to the same state.
pub const CAME_BACK: u32 = 512;
/// A thread has less than its share of stack, since that would have been too much.
pub const STACK_CAPPED: u32 = 1024;

/// The low half of `Header::random` when the standard harness starts a test.
pub const RANDOM_AT_TEST: u32 = 1 << 16;

/// The choice of a mutant that ends any process which enters its function. The tool must see that.
pub const CANARY: u32 = u32::MAX;

// Bits of a site's byte. The five lowest are the signs below.
pub const REACHED: u8 = 0x80;
pub const OBSERVED: u8 = 0x40;
/// The operands were of a type whose operators may be the user's own.
pub const OPAQUE: u8 = 0x20;

pub fn value_sign(value: bool) -> u8 {
    1 << (value as u8)
}

/// For a left operand that is the right one plus `gap`, which is -1, 0 or 1.
pub fn gap_sign(gap: i8) -> u8 {
    1 << (gap + 1)
}

/// For an operator that would have given another result. A site sees one family only.
pub fn operator_sign(operator: u8) -> u8 {
    match operator {
        b'+' | b'<' | b'&' => 1,
        b'-' | b'>' | b'|' => 2,
        b'*' | b'^' => 4,
        b'/' => 8,
        _ => 16,
    }
}

/// One step of a digest.
pub fn mix(sum: u64, word: u64) -> u64 {
    let product = (sum ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}
