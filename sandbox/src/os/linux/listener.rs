//! Answers the watched system calls of one run: notes what they touch, and refuses what the run may
//! not do.
//!
//! A call goes on after it has been looked at, so a program that means to could change its
//! arguments in between. The sandbox stops accidents, and is no defence against that.

use std::{
    io,
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
        unix::fs::FileTypeExt,
    },
    path::PathBuf,
};

use camino::Utf8PathBuf;
use rustix::fs::RenameFlags;

use super::{
    caller::Caller,
    calls::{self, Meaning, Name, Reply},
    connections::Connections,
    filter::WRITING,
    moves::{Move, Moves},
    neighbours::Neighbours,
    writes::{self, Links, Writes, as_text, has_made, is_of_the_kernel},
};
use crate::{
    files::real_path,
    os::{
        observed::{Address, Observed},
        plan::{Boundary, Plan, Write},
        sample::is_compiler,
    },
};

pub(crate) struct Listener {
    calls: Option<OwnedFd>,
    writes: Writes,
    connections: Connections,
    observes: bool,
    moves: Moves,
    neighbours: Neighbours,
    seen: Observed,
    last_call: Option<u64>,
}

impl Listener {
    pub(super) fn new(calls: OwnedFd, plan: &Plan, can_move_files: bool) -> Listener {
        const SET_FLAGS: u32 = 0x4008_2104;
        const WAKE_ON_THE_SAME_PROCESSOR: u64 = 1;
        // SAFETY: it takes no pointer. Before Linux 6.6 it fails, and each call is slower.
        unsafe { libc::ioctl(calls.as_raw_fd(), SET_FLAGS as _, WAKE_ON_THE_SAME_PROCESSOR) };
        let confinement = match &plan.boundary {
            Boundary::Confined(confinement) => Some(confinement.clone()),
            _ => None,
        };
        let has_own_network = matches!(plan.boundary, Boundary::Isolated(_, Some(_)));
        Listener {
            calls: Some(calls),
            writes: Writes::new(confinement),
            connections: Connections::new(plan.network.clone(), !has_own_network),
            observes: plan.observes,
            moves: Moves {
                mount_points: plan.mount_points.clone(),
                has_overlays: matches!(plan.boundary, Boundary::Isolated(..) | Boundary::View(_)),
                can_change_folder: can_move_files,
            },
            neighbours: Neighbours::new(matches!(plan.boundary, Boundary::Confined(_))),
            seen: Observed { is_complete: plan.observes, ..Observed::default() },
            last_call: None,
        }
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
        // The kernel numbers the calls, and takes back one that a signal ends before it is received.
        let before = self.last_call.replace(request.id);
        self.seen.was_interrupted |= before.is_some_and(|id| id.wrapping_add(1) != request.id);
        let caller = Caller { thread: request.pid, arguments: request.data.args };
        let meaning = calls::meaning(request.data.nr.into());
        let (error, flags) =
            match meaning.map_or(Reply::GoOn, |meaning| self.reply(&caller, meaning)) {
                Reply::GoOn => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Reply::Succeed => (0, 0),
                Reply::Fail(error) => (-error, 0),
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

    /// While what the command has started lives on.
    pub fn so_far(&self) -> Observed {
        let is_socket =
            |path: &&Utf8PathBuf| path.metadata().is_ok_and(|it| it.file_type().is_socket());
        let left = writes::leftovers(&self.seen);
        let mut listening = self.connections.listening();
        listening.extend(left.keys().filter(is_socket).cloned().map(Address::Path));
        Observed { listening, ..self.seen.clone() }
    }

    /// Once every process of the run has ended.
    pub fn finish(self) -> io::Result<Observed> {
        let left = writes::leftovers(&self.seen);
        self.writes.undo()?;
        Ok(Observed { left, ..self.seen })
    }

    fn reply(&mut self, caller: &Caller, meaning: Meaning) -> Reply {
        use {Links::*, Write::*};
        let [first, second, ..] = caller.arguments.map(|argument| argument as i32);
        let (neighbours, refused) = (&self.neighbours, &mut self.seen.refused);
        match meaning {
            Meaning::Opens(name, flags) => self.open(caller, name, caller.arguments[flags] as i32),
            Meaning::OpensByStructure => {
                self.open(caller, Name::At(0), caller.word(caller.arguments[2]).unwrap_or(0) as i32)
            }
            Meaning::Starts(name) => {
                self.seen.started.extend(caller.path(name).as_deref().map(as_text));
                self.read(caller, name)
            }
            Meaning::LooksAt(name) if caller.names_no_path(name) => Reply::GoOn,
            Meaning::LooksAt(name) => {
                let path = self.input(caller.path(name));
                self.seen.looked_at.extend(path);
                Reply::GoOn
            }
            Meaning::Creates(name) => self.write(caller.path(name), Kept, &[Creates]),
            Meaning::Removes(name) => self.alter(caller.path(name), Kept),
            Meaning::Alters(name) => self.alter(caller.path(name), Followed),
            Meaning::Overwrites(name) => {
                self.write(caller.path(name), Followed, &[Creates, Changes])
            }
            Meaning::Links(from, to) => {
                self.transfer(Move::Link, caller.path(from), caller.path(to))
            }
            Meaning::Renames(from, to, flags) => {
                let flags = flags.map_or(0, |at| caller.arguments[at] as u32);
                let how = Move::Rename(RenameFlags::from_bits_retain(flags));
                self.transfer(how, caller.path(from), caller.path(to))
            }
            Meaning::Connects(at) => self.connect(caller, caller.address(at)),
            Meaning::SendsMessage => self.connect(caller, caller.address_in_message()),
            Meaning::Binds => self.bind(caller),
            Meaning::Listens => {
                self.connections.note_own(caller.socket());
                self.connections.note_listener(|| caller.bound_socket());
                Reply::GoOn
            }
            Meaning::MakesRing => {
                (self.seen.uses_io_uring, self.seen.is_complete) = (true, false);
                if self.connections.forbids_rings() {
                    Reply::Fail(libc::ENOSYS)
                } else {
                    Reply::GoOn
                }
            }
            Meaning::Signals(at) => {
                neighbours.signal(Some(first), caller.arguments[at] as i32, refused)
            }
            Meaning::SignalsByDescriptor => {
                neighbours.signal(caller.process_behind_descriptor(), second, refused)
            }
            Meaning::Adjusts => neighbours.adjust(Some(first), refused),
            Meaning::SetsPriority => {
                let as_process_and_group = [second, second.saturating_neg()];
                neighbours.adjust(as_process_and_group.get(first as usize).copied(), refused)
            }
            Meaning::FindsObject(table) => neighbours.find_object(table, first, refused),
            Meaning::UsesObject(table) => neighbours.use_object(table, first, refused),
            // Nothing shows whose it is.
            Meaning::NamesQueue => neighbours.refuse_object(true, refused),
        }
    }

    fn write(&mut self, path: Option<PathBuf>, links: Links, possible: &[Write]) -> Reply {
        self.writes.decide((path, links), possible, &mut self.seen)
    }

    fn alter(&mut self, path: Option<PathBuf>, links: Links) -> Reply {
        self.writes.decide_on_entry((path, links), &mut self.seen)
    }

    fn transfer(&mut self, how: Move, from: Option<PathBuf>, to: Option<PathBuf>) -> Reply {
        let possible: &[Write] =
            if how == Move::Link { &[Write::Creates] } else { &[Write::Creates, Write::Changes] };
        let real = |path: &Option<PathBuf>| writes::real_path(path.as_ref()?, Links::Kept);
        let paths = real(&from).zip(real(&to));
        let is_new = paths.as_ref().is_some_and(|(from, _)| has_made(&self.seen, &as_text(from)));
        // A write to a new link would change the old file too.
        let mut reply = self.write(from, Links::Kept, &[Write::Changes]);
        if reply == Reply::GoOn {
            reply = self.write(to, Links::Kept, possible);
        }
        match (reply, paths) {
            (Reply::GoOn, Some((from, to)))
                if [&from, &to].iter().all(|it| !is_of_the_kernel(&as_text(it))) =>
            {
                self.moves.carry_out(how, (&from, &to), is_new)
            }
            _ => reply,
        }
    }

    fn open(&mut self, caller: &Caller, name: Name, flags: i32) -> Reply {
        if self.observes && flags & (libc::O_WRONLY | libc::O_TRUNC) == 0 {
            self.read(caller, name);
            // A folder that is being removed is opened with the second flag too.
            if flags & (libc::O_DIRECTORY | libc::O_NOFOLLOW) == libc::O_DIRECTORY {
                let folder = caller.path(name).map(|path| as_text(&path));
                let made = folder
                    .iter()
                    .flat_map(|it| it.ancestors())
                    .find(|it| self.seen.created.contains(*it));
                self.seen.listed.extend(made.map(Into::into));
            }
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
        Some(as_text(&path?)).filter(|path| !is_of_the_kernel(path) && !has_made(&self.seen, path))
    }

    fn connect(&mut self, caller: &Caller, address: Option<Address>) -> Reply {
        match address {
            Some(Address::Path(path))
                if real_path(&path).is_some_and(|it| has_made(&self.seen, &it)) =>
            {
                Reply::GoOn
            }
            Some(address) => self.connections.connect(address, caller.transport(), &mut self.seen),
            None => Reply::GoOn,
        }
    }

    fn bind(&mut self, caller: &Caller) -> Reply {
        self.connections.note_own(caller.socket());
        match caller.address(1) {
            Some(Address::Path(path)) => {
                self.write(Some(path.into()), Links::Kept, &[Write::Creates])
            }
            Some(Address::Ip(address)) if address.port() == 0 => Reply::GoOn,
            Some(_) => self.connections.bind_fixed(&mut self.seen),
            None => Reply::GoOn,
        }
    }
}
