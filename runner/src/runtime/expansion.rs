// Tells the tool what a proc-macro has expanded to.

use crate::attach::header;
use core::fmt::{self, Write};
use core::sync::atomic::Ordering::Relaxed;

/// Stands around the body of a proc-macro. The `Debug` text of tokens has their places and their
/// hygiene too.
pub fn expansion<T: fmt::Debug>(expand: impl FnOnce() -> T) -> T {
    let header = match header() {
        Some(header) => header,
        None => return expand(),
    };
    let before = header.steps.load(Relaxed);
    let tokens = expand();
    header.expansion_steps.fetch_add(header.steps.load(Relaxed) - before, Relaxed);
    let mut digest = Digest(header.expanded.load(Relaxed));
    let _ = write!(digest, "{:?}", tokens);
    header.expanded.store(digest.0, Relaxed);
    tokens
}

struct Digest(u64);

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = text.bytes().fold(self.0, |sum, byte| crate::layout::mix(sum, byte.into()));
        Ok(())
    }
}
