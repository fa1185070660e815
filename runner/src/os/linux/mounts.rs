//! The files of an isolated run: all read-only, with throw-away overlays where it may write.

use std::{
    ffi::CString,
    fs::{self, File},
    io,
    os::fd::{AsRawFd, OwnedFd},
};

use camino::Utf8Path;
use rustix::{
    fs::CWD,
    mount::{
        MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_change,
        move_mount, open_tree,
    },
};

use crate::os::plan::Isolation;

/// A mutant that writes for ever fails here, and does not fill the machine's memory.
const IN_MEMORY: &std::ffi::CStr = c"size=1g,mode=700";

/// In a new mount namespace. It changes the working directory.
pub(super) fn arrange(isolation: &Isolation) -> io::Result<()> {
    let Isolation { overlays, shared, changes, is_in_memory, .. } = isolation;
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    // These copies stay writable. A socket may have gone since it was seen.
    let shared: Vec<(OwnedFd, _)> =
        shared.iter().filter_map(|path| Some((copy_mount(path).ok()?, path))).collect();
    let on_disk = (!is_in_memory).then(|| copy_mount(changes)).transpose()?;
    make_read_only("/".into())?;
    match on_disk {
        Some(folder) => attach(&folder, changes)?,
        None => mount("none", changes.as_str(), "tmpfs", MountFlags::empty(), IN_MEMORY)?,
    }
    // An overlay may hide this folder, and the working directory still leads into it.
    std::env::set_current_dir(changes)?;
    let lower: Vec<File> = overlays.iter().map(File::open).collect::<io::Result<_>>()?;
    for (number, (folder, lower)) in overlays.iter().zip(&lower).enumerate() {
        lay_overlay(number, folder, lower).map_err(|error| {
            io::Error::new(error.kind(), format!("no overlay can lie on {folder}: {error}"))
        })?;
    }
    if !overlays.iter().any(|folder| folder == "/dev/shm") {
        let _ = mount("none", "/dev/shm", "tmpfs", MountFlags::empty(), c"size=1g");
    }
    shared.iter().try_for_each(|(copy, path)| attach(copy, path))?;
    let plain = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount("proc", "/proc", "proc", plain, None)?;
    if rustix::process::geteuid().is_root() {
        // The kernel lets root change its settings with no capability.
        let settings = Utf8Path::new("/proc/sys");
        attach(&copy_mount(settings)?, settings)?;
        make_read_only(settings)?;
    }
    Ok(())
}

fn lay_overlay(number: usize, folder: &Utf8Path, lower: &File) -> io::Result<()> {
    let (upper, work) = (format!("upper{number}"), format!("work{number}"));
    fs::create_dir(&upper)?;
    fs::create_dir(&work)?;
    // The top of an overlay looks like its upper folder.
    fs::set_permissions(&upper, lower.metadata()?.permissions())?;
    // A descriptor spares the quoting of a path. `volatile` spares a sync of the whole disk.
    let lower = format!("/proc/self/fd/{}", lower.as_raw_fd());
    let options = format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile");
    Ok(mount("overlay", folder.as_str(), "overlay", MountFlags::empty(), &*CString::new(options)?)?)
}

fn copy_mount(path: &Utf8Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    Ok(open_tree(CWD, path.as_str(), flags | OpenTreeFlags::AT_RECURSIVE)?)
}

fn attach(copy: &OwnedFd, path: &Utf8Path) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_SYMLINKS;
    Ok(move_mount(copy, "", CWD, path.as_str(), flags)?)
}

/// With every mount below it.
fn make_read_only(mount: &Utf8Path) -> io::Result<()> {
    const READ_ONLY: u64 = 1;
    let (path, attributes) = (CString::new(mount.as_str())?, [READ_ONLY, 0, 0, 0]);
    // SAFETY: the path ends in a zero, and the array has the layout and size of `mount_attr`.
    let result = unsafe {
        let (call, size) = (libc::SYS_mount_setattr, size_of_val(&attributes));
        libc::syscall(call, libc::AT_FDCWD, path.as_ptr(), libc::AT_RECURSIVE, &attributes, size)
    };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
