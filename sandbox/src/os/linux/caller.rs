//! A thread that waits in a watched system call, and what its arguments point to.

use std::{
    ffi::OsStr,
    fs,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, MetadataExt},
    },
    path::{Path, PathBuf},
};

use camino::Utf8PathBuf;
use procfs::process::Process;

use super::{calls::Name, processes, sockets::BoundSocket};
use crate::os::observed::{Address, Transport};

pub(super) struct Caller {
    pub thread: u32,
    pub arguments: [u64; 6],
}

impl Caller {
    /// As many of the bytes as can be read.
    pub fn memory(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0u8; length];
        let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: the local range is the buffer's own, and the kernel checks the other.
        let read = unsafe { libc::process_vm_readv(self.thread as _, &local, 1, &remote, 1, 0) };
        // Older containers forbid that call.
        let read = usize::try_from(read)
            .or_else(|_| fs::File::open(self.entry("mem"))?.read_at(&mut bytes, address));
        bytes.truncate(read.unwrap_or(0));
        bytes
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        self.memory(address, 8).try_into().ok().map(u64::from_ne_bytes)
    }

    /// Absolute, with links and `..` as they were given. `None` if it cannot be read.
    pub fn path(&self, name: Name) -> Option<PathBuf> {
        let (folder, address) = match name {
            Name::Path(at) => (libc::AT_FDCWD, self.arguments[at]),
            Name::At(at) => (self.arguments[at] as i32, self.arguments[at + 1]),
            Name::Descriptor(at) => (self.arguments[at] as i32, 0),
        };
        let text = if address == 0 { Vec::new() } else { self.text(address)? };
        self.resolve(folder, Path::new(OsStr::from_bytes(&text)))
    }

    /// Whether the call is about a file that is open already.
    pub fn names_no_path(&self, name: Name) -> bool {
        let Name::At(at) = name else { return false };
        self.memory(self.arguments[at + 1], 1).first().is_none_or(|first| *first == 0)
    }

    fn text(&self, address: u64) -> Option<Vec<u8>> {
        [256, libc::PATH_MAX as usize].into_iter().find_map(|length| {
            let mut bytes = self.memory(address, length);
            bytes.truncate(memchr::memchr(0, &bytes)?);
            Some(bytes)
        })
    }

    fn resolve(&self, folder: i32, path: &Path) -> Option<PathBuf> {
        // In the supervisor, these would name its own descriptors and folders.
        for (own, below) in [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd")] {
            if let Ok(rest) = path.strip_prefix(own) {
                return Some(Path::new(&self.entry(below)).join(rest));
            }
        }
        if path.is_absolute() {
            return Some(path.to_owned());
        }
        let start = if folder == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") };
        Some(fs::read_link(self.entry(&start)).ok()?.join(path).components().collect())
    }

    /// The socket address in the argument at this position.
    pub fn address(&self, at: usize) -> Option<Address> {
        self.address_at(self.arguments[at], self.arguments[at + 1] as u32)
    }

    pub fn address_in_message(&self) -> Option<Address> {
        let header = self.arguments[1];
        let name = self.word(header).filter(|name| *name != 0)?;
        let length = self.memory(header + 8, 4).try_into().ok().map(u32::from_ne_bytes)?;
        self.address_at(name, length)
    }

    /// The inode of the socket in the first argument.
    pub fn socket(&self) -> Option<u64> {
        fs::metadata(self.first_descriptor()).ok().map(|found| found.ino())
    }

    /// The socket in the first argument, if it has an IP address.
    pub fn bound_socket(&self) -> Option<BoundSocket> {
        let process = Process::new(self.thread as i32).and_then(|it| it.status()).ok()?.tgid;
        let copy = processes::copy_of_descriptor(process, self.arguments[0] as i32)?;
        let address = SocketAddr::try_from(rustix::net::getsockname(&copy).ok()?).ok()?;
        if address.port() == 0 {
            return None;
        }
        let descriptor = format!("/proc/{process}/fd/{}", self.arguments[0] as i32).into();
        Some(BoundSocket { address, descriptor, inode: self.socket()? })
    }

    /// Of the socket in the first argument.
    pub fn transport(&self) -> Transport {
        let mut name = [0; 32];
        let _ =
            rustix::fs::getxattr(self.first_descriptor(), "system.sockprotoname", &mut name[..]);
        let is_datagram = [&b"UDP"[..], b"PING", b"RAW"].iter().any(|it| name.starts_with(it));
        if is_datagram { Transport::Datagram } else { Transport::Stream }
    }

    fn first_descriptor(&self) -> String {
        self.entry(&format!("fd/{}", self.arguments[0] as i32))
    }

    fn address_at(&self, place: u64, length: u32) -> Option<Address> {
        let bytes = self.memory(place, (length as usize).min(128));
        let (family, rest) = bytes.split_first_chunk()?;
        let with_port = |ip: IpAddr| {
            // A connection to no address in particular goes to the loopback.
            let ip = match ip.to_canonical() {
                IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
                IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
                ip => ip,
            };
            Some(Address::Ip(SocketAddr::new(ip, u16::from_be_bytes(*rest.first_chunk()?))))
        };
        match (u16::from_ne_bytes(*family).into(), rest) {
            (libc::AF_INET, _) => with_port((*rest.get(2..)?.first_chunk::<4>()?).into()),
            (libc::AF_INET6, _) => with_port((*rest.get(6..)?.first_chunk::<16>()?).into()),
            (libc::AF_UNIX, [0, name @ ..]) => {
                Some(Address::Abstract(String::from_utf8_lossy(name).into_owned()))
            }
            (libc::AF_UNIX, [_, ..]) => {
                let path = OsStr::from_bytes(rest.split(|byte| *byte == 0).next()?);
                let path = self.resolve(libc::AT_FDCWD, path.as_ref())?;
                Utf8PathBuf::try_from(path).ok().map(Address::Path)
            }
            _ => None,
        }
    }

    /// The file name of its program.
    pub fn program(&self) -> Option<String> {
        Some(fs::read_link(self.entry("exe")).ok()?.file_name()?.to_str()?.to_owned())
    }

    /// The process that the descriptor in the first argument stands for.
    pub fn process_behind_descriptor(&self) -> Option<i32> {
        let facts =
            fs::read_to_string(self.entry(&format!("fdinfo/{}", self.arguments[0] as i32))).ok()?;
        facts.lines().find_map(|line| line.strip_prefix("Pid:"))?.trim().parse().ok()
    }

    fn entry(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.thread)
    }
}
