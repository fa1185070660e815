//! Answers the watched system calls of one run: notes what they touch, and refuses what a confined
//! run may not do.
//!
//! A call goes on after it has been looked at, so a program that means to could change its
//! arguments in between. A mutant is a bug, and means nothing.

use std::{
    collections::BTreeSet,
    os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
    path::{Path, PathBuf},
};

use camino::{Utf8Path, Utf8PathBuf};

use super::{
    caller::Caller,
    calls::{self, Meaning, Name},
    filter::WRITING,
    processes,
};
use crate::{
    files,
    os::{
        plan::{Address, Confinement, Observed, Permission, Write},
        sample::is_compiler,
    },
};

pub(crate) struct Listener {
    calls: Option<OwnedFd>,
    confinement: Option<Confinement>,
    /// The outermost entries that the run has made.
    created: BTreeSet<Utf8PathBuf>,
    seen: Observed,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reply {
    GoOn,
    Refuse(i32),
    /// It needs something that another run may be using.
    EndRun,
}

/// Whether a call acts on a link, or on what the link leads to.
#[derive(Clone, Copy)]
enum Links {
    Kept,
    Followed,
}

impl Listener {
    pub(super) fn new(calls: OwnedFd, observes: bool, confinement: Option<Confinement>) -> Self {
        const SET_FLAGS: u32 = 0x4008_2104;
        const WAKE_ON_THE_SAME_PROCESSOR: u64 = 1;
        // SAFETY: it takes no pointer. Before Linux 6.6 it fails, and each call is slower.
        unsafe { libc::ioctl(calls.as_raw_fd(), SET_FLAGS as _, WAKE_ON_THE_SAME_PROCESSOR) };
        let seen = Observed { is_complete: observes, ..Observed::default() };
        Listener { calls: Some(calls), confinement, created: BTreeSet::new(), seen }
    }

    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.calls.as_ref().map(AsFd::as_fd)
    }

    /// Answers one call. False if the run has to end.
    pub fn answer(&mut self) -> bool {
        let Some(calls) = self.calls.as_ref().map(AsRawFd::as_raw_fd) else { return true };
        // SAFETY: the kernel wants all zeros, which are a valid request, and fills it in.
        let (received, request) = unsafe {
            let mut request: libc::seccomp_notif = std::mem::zeroed();
            (libc::ioctl(calls, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request), request)
        };
        if received < 0 {
            return true;
        }
        let caller = Caller { thread: request.pid, arguments: request.data.args };
        let meaning = calls::meaning(request.data.nr.into());
        let (error, flags) =
            match meaning.map_or(Reply::GoOn, |meaning| self.reply(&caller, meaning)) {
                Reply::GoOn => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Reply::Refuse(error) => (-error, 0),
                Reply::EndRun => return false,
            };
        let response = libc::seccomp_notif_resp { id: request.id, val: 0, error, flags };
        // SAFETY: the call only reads the response. It fails if the caller has died meanwhile.
        unsafe { libc::ioctl(calls, libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
        true
    }

    pub fn close(&mut self) {
        self.calls = None;
    }

    /// Once the run has ended. It removes what a confined run has left outside its folders.
    // mutate: skip it deletes files
    pub fn finish(self) -> Observed {
        if let Some(Confinement { own, shared, may_create_in, .. }) = &self.confinement {
            let is_litter = |path: &&Utf8PathBuf| {
                path.parent().is_some_and(|folder| may_create_in.contains(folder))
                    && !own.iter().chain(shared).any(|folder| path.starts_with(folder))
            };
            self.created
                .iter()
                .filter(is_litter)
                .for_each(|path| drop(files::remove(path.as_ref())));
        }
        self.seen
    }

    fn reply(&mut self, caller: &Caller, meaning: Meaning) -> Reply {
        use {Links::*, Write::*};
        match meaning {
            Meaning::Opens(name, flags) => self.open(caller, name, caller.arguments[flags] as i32),
            Meaning::OpensByStructure => {
                let flags =
                    caller.memory(caller.arguments[2], 8).try_into().map(u64::from_ne_bytes);
                self.open(caller, Name::At(0), flags.unwrap_or(0) as i32)
            }
            Meaning::Starts(name) => self.read(caller, name),
            Meaning::LooksAt(name) if caller.names_no_path(name) => Reply::GoOn,
            Meaning::LooksAt(name) => {
                let path = self.input(caller.path(name));
                self.seen.looked_at.extend(path);
                Reply::GoOn
            }
            Meaning::Creates(name) => self.write(caller.path(name), Kept, &[Creates]),
            Meaning::Removes(name) => self.write(caller.path(name), Kept, &[Changes]),
            Meaning::Alters(name) => self.write(caller.path(name), Followed, &[Changes]),
            Meaning::Overwrites(name) => {
                self.write(caller.path(name), Followed, &[Creates, Changes])
            }
            Meaning::Renames(from, to) => match self.write(caller.path(from), Kept, &[Changes]) {
                Reply::GoOn => self.write(caller.path(to), Kept, &[Creates, Changes]),
                refusal => refusal,
            },
            Meaning::Connects(at) => {
                self.seen.connected.extend(caller.address(at));
                Reply::GoOn
            }
            Meaning::Binds => self.bind(caller.address(1)),
            Meaning::Signals => signal(Some(caller.arguments[0] as i32)),
            Meaning::SignalsByDescriptor => signal(caller.process_behind_descriptor()),
        }
    }

    fn open(&mut self, caller: &Caller, name: Name, flags: i32) -> Reply {
        if self.seen.is_complete && flags & (libc::O_WRONLY | libc::O_TRUNC) == 0 {
            self.read(caller, name);
        }
        let writes: &[Write] = match (flags & libc::O_CREAT != 0, flags & libc::O_EXCL != 0) {
            _ if WRITING.iter().all(|flag| flags & flag == 0) => return Reply::GoOn,
            // A file with no name is gone when it is closed.
            _ if flags & libc::O_TMPFILE == libc::O_TMPFILE => return Reply::GoOn,
            (true, true) => &[Write::Creates],
            (true, false) => &[Write::Creates, Write::Changes],
            (false, _) => &[Write::Changes],
        };
        self.write(caller.path(name), Links::Followed, writes)
    }

    fn read(&mut self, caller: &Caller, name: Name) -> Reply {
        if let Some(path) = self.input(caller.path(name)) {
            // Only for these does it matter who reads them.
            let is_compiled = (path.extension() == Some("rs")
                || path.iter().any(|it| it == ".git"))
                && caller.program().is_some_and(|program| is_compiler(&program));
            if is_compiled { &mut self.seen.compiled } else { &mut self.seen.read }.insert(path);
        }
        Reply::GoOn
    }

    /// `None` for what the run has made itself, or the kernel makes up.
    fn input(&self, path: Option<PathBuf>) -> Option<Utf8PathBuf> {
        Some(as_text(&path?)).filter(|path| !is_of_the_kernel(path) && !self.has_made(path))
    }

    fn has_made(&self, path: &Utf8Path) -> bool {
        path.ancestors().any(|above| self.created.contains(above))
    }

    /// `possible` is what the call can do. Otherwise it fails anyway, and harms nothing.
    fn write(&mut self, path: Option<PathBuf>, links: Links, possible: &[Write]) -> Reply {
        let Some(path) = path else {
            return if self.confinement.is_some() {
                Reply::Refuse(libc::EACCES)
            } else {
                Reply::GoOn
            };
        };
        let Some(path) = real_path(&path, links).filter(|_| !is_of_the_kernel(&as_text(&path)))
        else {
            return Reply::GoOn;
        };
        let write = if path.symlink_metadata().is_ok() { Write::Changes } else { Write::Creates };
        let path = as_text(&path);
        if !possible.contains(&write) || is_of_the_kernel(&path) || self.has_made(&path) {
            return Reply::GoOn;
        }
        match write {
            Write::Creates => self.seen.created_in.extend(path.parent().map(Utf8Path::to_owned)),
            Write::Changes => self.seen.changed.extend([path.clone()]),
        }
        let permission =
            self.confinement.as_ref().map(|c| (c.permission(&path, write), c.is_alone));
        match permission {
            Some((Permission::Refused, _)) => return Reply::Refuse(libc::EACCES),
            Some((Permission::Alone, is_alone)) => {
                self.seen.wants_to_be_alone = true;
                if !is_alone {
                    return Reply::EndRun;
                }
            }
            Some((Permission::Granted, _)) | None => {}
        }
        self.created.extend((write == Write::Creates).then_some(path));
        Reply::GoOn
    }

    fn bind(&mut self, address: Option<Address>) -> Reply {
        match address {
            Some(Address::Path(path)) => {
                self.write(Some(path.into()), Links::Kept, &[Write::Creates])
            }
            Some(Address::Ip(address)) if address.port() == 0 => Reply::GoOn,
            Some(_) => {
                self.seen.wants_ports = true;
                let must_wait = self.confinement.as_ref().is_some_and(|it| !it.has_ports);
                if must_wait { Reply::EndRun } else { Reply::GoOn }
            }
            None => Reply::GoOn,
        }
    }
}

fn signal(target: Option<i32>) -> Reply {
    // 0 is the caller's own group, and -1 every process of the user's.
    let is_its_own = match target {
        Some(0) => true,
        None | Some(-1) => false,
        Some(group @ ..0) => processes::is_own_group(group.saturating_neg()),
        Some(process) => processes::is_own_or_gone(process),
    };
    if is_its_own { Reply::GoOn } else { Reply::Refuse(libc::EPERM) }
}

/// With no link left in it. `None` if its folder does not exist.
#[expect(clippy::disallowed_methods, reason = "for Linux only, and for any bytes")]
fn real_path(path: &Path, links: Links) -> Option<PathBuf> {
    let Some((folder, name)) = path.parent().zip(path.file_name()) else {
        return path.canonicalize().ok();
    };
    let mut entry = folder.canonicalize().ok()?.join(name);
    // Writing through a link that leads nowhere makes the file that it names.
    for _ in 0..if matches!(links, Links::Followed) { 40 } else { 0 } {
        let Ok(target) = entry.read_link() else { break };
        entry = real_path(&entry.parent()?.join(target), Links::Kept)?;
    }
    Some(entry)
}

/// Devices, pipes and the like. Landlock and the mounts decide about those.
fn is_of_the_kernel(path: &Utf8Path) -> bool {
    let is_below = |top: &&str| path.starts_with(top);
    !path.is_absolute()
        || (["/proc", "/sys", "/dev"].iter().any(is_below) && !is_below(&"/dev/shm"))
}

fn as_text(path: &Path) -> Utf8PathBuf {
    path.to_string_lossy().into_owned().into()
}
