//! Shows whether a test needs something that another run of it could hold: a file outside its own
//! folder, or a fixed port. Like the seal, this is a detector, and no defence.

use std::path::Path;

/// Does `work` on a thread whose processes can write only below `folders`, and can listen only on
/// ports that the system chooses. `None` where the system has no such fence.
pub(crate) fn fenced<T: Send>(folders: &[&Path], work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        let done = scope.spawn(|| enter(folders).map(|()| work())).join();
        done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(not(target_os = "linux"))]
fn enter(_folders: &[&Path]) -> Option<()> {
    None
}

/// Landlock binds the calling thread and its children. It has known ports since its version 4.
#[cfg(target_os = "linux")]
fn enter(folders: &[&Path]) -> Option<()> {
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

    use libc::{SYS_landlock_add_rule, SYS_landlock_create_ruleset, SYS_landlock_restrict_self};
    use rustix::fs::{Mode, OFlags};

    #[repr(C, packed)]
    struct Beneath(u64, i32);
    const WRITE_FILE: u64 = 1 << 1;
    /// Removing or making an entry of any kind.
    const CHANGE_FOLDER: u64 = 0x1ff << 4;
    const MOVE: u64 = 1 << 13;
    const BIND_TCP: u64 = 1;
    const DEVICES: [&str; 6] =
        ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];

    // SAFETY: each pointer is to a live value of the layout and size that its call expects, and
    // the descriptor is a new one.
    unsafe {
        let version = libc::syscall(SYS_landlock_create_ruleset, 0usize, 0usize, 1usize);
        let writing = WRITE_FILE | CHANGE_FOLDER | if version >= 2 { MOVE } else { 0 };
        let handled = [writing, if version >= 4 { BIND_TCP } else { 0 }];
        let rules = libc::syscall(SYS_landlock_create_ruleset, &handled, 16usize, 0usize);
        let _open = OwnedFd::from_raw_fd(i32::try_from(rules).ok().filter(|rules| *rules >= 0)?);
        let devices = DEVICES.map(|device| (Path::new(device), WRITE_FILE));
        for (path, access) in
            devices.into_iter().chain(folders.iter().map(|folder| (*folder, writing)))
        {
            if let Ok(open) = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
            {
                let rule = Beneath(access, open.as_raw_fd());
                libc::syscall(SYS_landlock_add_rule, rules, 1usize, &rule, 0usize);
            }
        }
        libc::syscall(SYS_landlock_add_rule, rules, 2usize, &[BIND_TCP, 0], 0usize);
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize);
        (libc::syscall(SYS_landlock_restrict_self, rules, 0usize) == 0).then_some(())
    }
}
