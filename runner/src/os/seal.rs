//! The system-call filter of a sealed test: one that cannot write a file, open a socket or start
//! a program, and so cannot disturb another test. This is a detector, and no defence.

/// The instructions, or none where this system has no such filter.
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub(super) fn filter() -> Vec<u64> {
    Vec::new()
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(super) fn filter() -> Vec<u64> {
    use libc::*;

    #[rustfmt::skip]
    let forbidden = [
        SYS_execve, SYS_execveat, SYS_socket, SYS_kill, SYS_openat2, SYS_mkdirat, SYS_unlinkat,
        SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_mknodat, SYS_truncate, SYS_fchmod,
        SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_setxattr, SYS_fsetxattr,
        SYS_flock, SYS_shmget, SYS_semget, SYS_msgget, SYS_mq_open, SYS_io_uring_setup,
        // The runtime answers this one itself.
        SYS_getrandom,
    ];
    #[cfg(target_arch = "x86_64")]
    #[rustfmt::skip]
    let (architecture, older) = (0xC000_003E, [
        SYS_vfork, SYS_creat, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat, SYS_link,
        SYS_symlink, SYS_mknod, SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes,
    ]);
    #[cfg(target_arch = "aarch64")]
    let (architecture, older) = (0xC000_00B7, []);
    let writing = (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) as u32;
    // A call, one of its arguments, and the bits in it that are forbidden.
    let by_flags = [
        (SYS_openat, 2, writing),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, 1, writing),
        (SYS_clone, 0, CLONE_VFORK as u32),
    ];

    let word = |code: u32, if_so: u64, if_not: u64, value: u32| {
        u64::from(code) | if_so << 16 | if_not << 24 | u64::from(value) << 32
    };
    let load = |offset| word(BPF_LD | BPF_W | BPF_ABS, 0, 0, offset);
    let skip_unless = |value, skipped| word(BPF_JMP | BPF_JEQ | BPF_K, 0, skipped, value);
    let answer = |action| word(BPF_RET | BPF_K, 0, 0, action);
    let (trap, allow) = (answer(SECCOMP_RET_TRAP), answer(SECCOMP_RET_ALLOW));

    let mut filter =
        vec![load(4), word(BPF_JMP | BPF_JEQ | BPF_K, 1, 0, architecture), trap, load(0)];
    // Its flags lie behind a pointer. Refused, the C library falls back on `clone`.
    filter.extend([skip_unless(SYS_clone3 as u32, 1), answer(SECCOMP_RET_ERRNO | ENOSYS as u32)]);
    for (call, argument, bits) in by_flags {
        let has_bits = word(BPF_JMP | BPF_JSET | BPF_K, 0, 1, bits);
        filter.extend([
            skip_unless(call as u32, 4),
            load(16 + 8 * argument),
            has_bits,
            trap,
            allow,
        ]);
    }
    for call in forbidden.into_iter().chain(older) {
        filter.extend([skip_unless(call as u32, 1), trap]);
    }
    filter.push(allow);
    filter
}
