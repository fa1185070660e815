//! Who listens where, in the network namespace of the caller.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{BufRead, BufReader},
    net::{IpAddr, SocketAddr, UdpSocket},
    os::unix::{fs::MetadataExt, net::UnixDatagram},
    path::PathBuf,
};

use camino::Utf8PathBuf;

use crate::os::observed::{Address, Transport};

/// The state of a TCP socket that listens, as the kernel's table writes it.
const LISTENING: &str = "0A";

/// A socket of a run's own. To ask it takes microseconds, where the kernel's table takes milliseconds.
pub(super) struct BoundSocket {
    pub address: SocketAddr,
    /// Where its process has it open.
    pub descriptor: PathBuf,
    pub inode: u64,
}

impl BoundSocket {
    pub fn gets(&self, address: &SocketAddr) -> bool {
        // One for every IPv6 address may leave those of IPv4 to another.
        self.address.is_ipv4() == address.is_ipv4()
            && is_for(&self.address, address)
            && is_local(address.ip())
            && self.descriptor.metadata().is_ok_and(|it| it.ino() == self.inode)
    }
}

fn is_for(local: &SocketAddr, address: &SocketAddr) -> bool {
    let is_any = local.ip().is_unspecified() && (local.is_ipv6() || address.is_ipv4());
    local.port() == address.port() && (is_any || local.ip() == address.ip())
}

/// The inodes of the sockets that would get what is sent to an address. `None` for an address of
/// another machine, and for a socket's file.
pub(super) fn listeners_at(address: &Address, transport: Transport) -> Option<Vec<u64>> {
    match address {
        Address::Ip(address) if is_local(address.ip()) => {
            let all = bound(transport).filter(|(local, _)| is_for(local, address));
            Some(all.map(|it| it.1).collect())
        }
        Address::Abstract(_) => {
            let listed = address.to_string().replace('\0', "@");
            Some(unix().filter(|(name, _)| *name == listed).map(|it| it.1).collect())
        }
        Address::Ip(_) | Address::Path(_) => None,
    }
}

pub(super) fn is_listening(address: &Address, transport: Transport) -> Option<bool> {
    let Address::Path(path) = address else {
        return listeners_at(address, transport).map(|all| !all.is_empty());
    };
    // A datagram socket makes no connection. One of another kind shows itself by the error.
    let tried = UnixDatagram::unbound().ok()?.connect(path);
    Some(tried.map_or_else(|error| error.raw_os_error() == Some(libc::EPROTOTYPE), |()| true))
}

/// Where these sockets can be reached.
pub(super) fn addresses_of(inodes: &BTreeSet<u64>) -> BTreeSet<Address> {
    let mut addresses = BTreeSet::new();
    for (local, inode) in bound(Transport::Stream).chain(bound(Transport::Datagram)) {
        if inodes.contains(&inode) && local.ip().is_unspecified() {
            let loopback: [IpAddr; 2] =
                [[127, 0, 0, 1].into(), std::net::Ipv6Addr::LOCALHOST.into()];
            addresses.extend(loopback.map(|ip| Address::Ip((ip, local.port()).into())));
        } else if inodes.contains(&inode) {
            addresses.insert(Address::Ip(local));
        }
    }
    let named = unix().filter(|(_, inode)| inodes.contains(inode));
    addresses.extend(
        named.filter_map(|(name, _)| Some(Address::Abstract(name.strip_prefix('@')?.into()))),
    );
    addresses
}

pub(super) fn files() -> BTreeSet<Utf8PathBuf> {
    unix().map(|(name, _)| Utf8PathBuf::from(name)).filter(|path| path.is_absolute()).collect()
}

/// How many connections have found no listener or no route.
pub(super) fn failed_connections() -> u64 {
    const COUNTERS: [&str; 3] = ["AttemptFails", "OutNoRoutes", "NoPorts"];
    let table = fs::read_to_string("/proc/self/net/snmp").unwrap_or_default();
    let lines: Vec<&str> = table.lines().collect();
    let pairs = lines.chunks_exact(2).flat_map(|it| it[0].split(' ').zip(it[1].split(' ')));
    pairs
        .filter(|(name, _)| COUNTERS.contains(name))
        .filter_map(|it| it.1.parse::<u64>().ok())
        .sum()
}

fn is_local(ip: IpAddr) -> bool {
    let is_for_many = ip.is_multicast() || matches!(ip, IpAddr::V4(ip) if ip.octets()[3] == 255);
    ip.is_loopback() || (!is_for_many && UdpSocket::bind((ip, 0)).is_ok())
}

/// The table lists the sockets that listen first. The rest can be long, and is slow to make, so
/// this reads in small pieces and stops there.
fn bound(transport: Transport) -> impl Iterator<Item = (SocketAddr, u64)> {
    let tables = if transport == Transport::Stream { ["tcp", "tcp6"] } else { ["udp", "udp6"] };
    let files = tables.into_iter().flat_map(|name| File::open(format!("/proc/self/net/{name}")));
    files.flat_map(move |file| {
        let lines = BufReader::with_capacity(160, file).lines().skip(1).map_while(Result::ok);
        lines.map_while(move |line| row(&line, transport))
    })
}

fn row(line: &str, transport: Transport) -> Option<(SocketAddr, u64)> {
    let fields: Vec<&str> = line.split_whitespace().collect();
    if transport == Transport::Stream && *fields.get(3)? != LISTENING {
        return None;
    }
    let (ip, port) = fields.get(1)?.split_once(':')?;
    let word = |at| u32::from_str_radix(ip.get(at..at + 8)?, 16).ok().map(u32::to_ne_bytes);
    let bytes = (0..ip.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(short) => IpAddr::from(short),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(&bytes[..]).ok()?).to_canonical(),
    };
    Some(((ip, u16::from_str_radix(port, 16).ok()?).into(), fields.get(9)?.parse().ok()?))
}

/// The name and the inode of each Unix socket that has a name and no peer.
fn unix() -> impl Iterator<Item = (String, u64)> {
    let all = procfs::net::unix().into_iter().flatten();
    let waiting = all.filter(|socket| socket.state != procfs::net::UnixState::CONNECTED);
    waiting.filter_map(|socket| Some((socket.path?.to_str()?.to_owned(), socket.inode)))
}

#[test]
fn a_listener_is_found_at_its_own_address_only() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap();
    let found = |at: SocketAddr| is_listening(&Address::Ip(at), Transport::Stream);
    assert_eq!([found(own), found(([127, 0, 0, 2], own.port()).into())], [Some(true), Some(false)]);

    let folder = tempfile::tempdir().unwrap();
    let path = Utf8PathBuf::try_from(folder.path().join("socket")).unwrap();
    let listener = std::os::unix::net::UnixListener::bind(&path).unwrap();
    assert_eq!(is_listening(&Address::Path(path.clone()), Transport::Stream), Some(true));
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "the question made a connection");
    drop(listener);
    assert_eq!(is_listening(&Address::Path(path), Transport::Stream), Some(false));
}
