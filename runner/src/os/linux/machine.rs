//! Facts about the machine around the runs.

use std::{collections::BTreeSet, fs, os::unix::fs::FileTypeExt};

use camino::Utf8PathBuf;
use procfs::{Current, Meminfo, net, process::Process};

use crate::os::plan::Address;

pub(crate) fn mount_points() -> BTreeSet<Utf8PathBuf> {
    let mounts = Process::myself().and_then(|own| own.mountinfo()).into_iter().flatten();
    // The kernel writes a space as an octal number.
    mounts
        .filter_map(|mount| Some(mount.mount_point.to_str()?.replace("\\040", " ").into()))
        .collect()
}

/// Whether something that no run has started may answer at an address.
pub(crate) fn is_served_outside(address: &Address) -> bool {
    match address {
        Address::Ip(address) if address.ip().is_loopback() || address.ip().is_unspecified() => {
            let tcp = [net::tcp(), net::tcp6()].into_iter().flatten().flatten();
            let tcp = tcp.filter(|socket| socket.state == net::TcpState::Listen);
            let udp = [net::udp, net::udp6].into_iter().flat_map(|list| list().unwrap_or_default());
            let mut local = tcp.map(|s| s.local_address).chain(udp.map(|s| s.local_address));
            local.any(|local| local.port() == address.port())
        }
        Address::Ip(_) => true,
        Address::Path(path) => path.metadata().is_ok_and(|found| found.file_type().is_socket()),
        Address::Abstract(name) => {
            let listed = format!("@{}", name.replace('\0', "@"));
            let mut paths = net::unix().into_iter().flatten().filter_map(|socket| socket.path);
            paths.any(|path| path.as_os_str() == &*listed)
        }
    }
}

/// Within a container's limit, if there is one.
pub(crate) fn available_memory() -> Option<u64> {
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits =
        limits.iter().filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok());
    limits.chain(Meminfo::current().ok()?.mem_available).min()
}
