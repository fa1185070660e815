//! Folders in one file, with their modes and exact times. Cargo goes by those, and the artifacts of CI
//! services lose them.
//!
//! The file has each distinct content once, then an index, and then the index's [`Span`].

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use sandbox::{
    family,
    files::{set_time, walk},
};
use serde::{Deserialize, Serialize};

/// The first bytes of the file.
const SIGNATURE: &[u8] = b"cargo-mutate prepared\n";
/// The index's start, length and checksum, as the last bytes.
const TRAILER: usize = 24;

/// Where some contents lie.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    start: u64,
    length: u64,
    checksum: u64,
}

/// By path below the folder. A folder comes before what is in it.
pub(super) type Entries = Vec<(PathBuf, Entry)>;

#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    Folder,
    File { contents: Span, mode: u32, time: SystemTime },
    Link(PathBuf),
}

pub(super) struct Writer {
    file: File,
    written: HashMap<blake3::Hash, Span>,
}

impl Writer {
    pub fn new(mut file: File) -> io::Result<Writer> {
        file.write_all(SIGNATURE)?;
        Ok(Writer { file, written: HashMap::new() })
    }

    pub fn add_folder(&mut self, folder: &Path) -> io::Result<Entries> {
        let (mut found, mut entries) = (Vec::new(), Vec::new());
        walk(folder, |path, metadata| {
            found.push((path.to_owned(), metadata.clone()));
            true
        });
        for (path, metadata) in found {
            let entry = if metadata.is_dir() {
                Entry::Folder
            } else if metadata.is_symlink() {
                Entry::Link(fs::read_link(&path)?)
            } else if metadata.is_file() {
                let contents = self.add(&fs::read(&path)?)?;
                Entry::File { contents, mode: family::mode(&metadata), time: metadata.modified()? }
            } else {
                continue;
            };
            entries.push((path.strip_prefix(folder).unwrap_or(&path).to_owned(), entry));
        }
        Ok(entries)
    }

    pub fn finish(mut self, index: &[u8]) -> io::Result<()> {
        let Span { start, length, checksum } = self.add(index)?;
        self.file.write_all([start, length, checksum].map(u64::to_le_bytes).as_flattened())
    }

    fn add(&mut self, bytes: &[u8]) -> io::Result<Span> {
        let hash = blake3::hash(bytes);
        if let Some(span) = self.written.get(&hash) {
            return Ok(*span);
        }
        let start = self.file.stream_position()?;
        self.file.write_all(bytes)?;
        let span = Span { start, length: bytes.len() as u64, checksum: checksum_of(hash) };
        self.written.insert(hash, span);
        Ok(span)
    }
}

pub(super) fn index(mut file: &File) -> io::Result<Vec<u8>> {
    let mut signature = Vec::new();
    file.rewind()?;
    file.take(SIGNATURE.len() as u64).read_to_end(&mut signature)?;
    if signature != SIGNATURE {
        return Err(io::Error::other("`cargo mutate prepare` did not write it"));
    }
    let mut trailer = [[0; 8]; 3];
    file.seek(SeekFrom::End(-(TRAILER as i64))).map_err(|_| damaged())?;
    file.read_exact(trailer.as_flattened_mut())?;
    let [start, length, checksum] = trailer.map(u64::from_le_bytes);
    read(file, Span { start, length, checksum })
}

/// Makes `folder`, and writes nothing outside it.
pub(super) fn unpack(file: &File, entries: &Entries, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut made = HashSet::from([Path::new("")]);
    for (below, entry) in entries {
        // So no path leads through a link or through `..`.
        if below.file_name().is_none() || !below.parent().is_some_and(|it| made.contains(it)) {
            return Err(damaged());
        }
        let path = folder.join(below);
        match entry {
            Entry::Folder => {
                fs::create_dir(&path)?;
                made.insert(below);
            }
            Entry::File { contents, mode, time } => {
                File::create_new(&path)?.write_all(&read(file, *contents)?)?;
                set_time(&path, *time)?;
                family::set_mode(&path, mode & 0o777)?;
            }
            Entry::Link(to) => family::link(to, &path)?,
        }
    }
    Ok(())
}

fn read(mut file: &File, span: Span) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(span.start)).map_err(|_| damaged())?;
    file.take(span.length).read_to_end(&mut bytes)?;
    if checksum_of(blake3::hash(&bytes)) == span.checksum { Ok(bytes) } else { Err(damaged()) }
}

fn checksum_of(hash: blake3::Hash) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged or cut short")
}

#[test]
fn files_come_back_with_their_times_and_only_into_their_folder() {
    let top = tempfile::tempdir().unwrap();
    let (at, file) = (|name: &str| top.path().join(name), tempfile::tempfile().unwrap());
    fs::create_dir_all(at("from/deps")).unwrap();
    fs::write(at("from/deps/shop.rlib"), "code").unwrap();
    let mut writer = Writer::new(file.try_clone().unwrap()).unwrap();
    let mut entries = writer.add_folder(&at("from")).unwrap();
    writer.finish(b"index").unwrap();
    assert_eq!(index(&file).unwrap(), b"index");

    unpack(&file, &entries, &at("to")).unwrap();
    let time = |name| at(name).metadata().unwrap().modified().unwrap();
    assert_eq!(fs::read(at("to/deps/shop.rlib")).unwrap(), b"code");
    assert_eq!(time("to/deps/shop.rlib"), time("from/deps/shop.rlib"));

    entries[1].0 = "deps/../../outside".into();
    assert!(unpack(&file, &entries, &at("again")).is_err() && !at("outside").exists());
    file.set_len(file.metadata().unwrap().len() - 1).unwrap();
    assert!(index(&file).is_err());
}
