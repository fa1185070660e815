//! Work on files and folders that more than one part of the runner needs.

use std::{
    fs::{self, File, Metadata},
    io::{self, Write},
    path::Path,
    time::SystemTime,
};

use camino::Utf8Path;
use walkdir::WalkDir;

use crate::{
    error::{At, Error},
    os::family,
};

/// Replaces the file whole, or not at all.
pub fn write_atomically(path: &Utf8Path, contents: &[u8]) -> Result<(), Error> {
    let folder = path.parent().filter(|folder| !folder.as_str().is_empty()).unwrap_or(".".as_ref());
    fs::create_dir_all(folder).at(folder)?;
    // Made like any other file, since the crate's own are for their owner alone.
    let mut next = tempfile::Builder::new().make_in(folder, |at| File::create_new(at)).at(path)?;
    next.write_all(contents).at(path)?;
    family::replace(&next.into_temp_path(), path.as_ref()).at(path)
}

/// Visits what is below `folder`, and enters each folder for which `visit` is true.
pub(crate) fn walk(folder: &Path, mut visit: impl FnMut(&Path, &Metadata) -> bool) {
    let enters =
        |entry: &walkdir::DirEntry| entry.metadata().is_ok_and(|it| visit(entry.path(), &it));
    WalkDir::new(folder).min_depth(1).into_iter().filter_entry(enters).for_each(drop);
}

pub(crate) fn write_if_changed(path: &Path, contents: &[u8]) -> io::Result<()> {
    if !path.is_symlink() && fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    remove(path)?;
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, contents)
}

pub(crate) fn set_time(path: &Path, time: SystemTime) -> io::Result<()> {
    filetime::set_file_mtime(path, time.into())
}

pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        remove(path)?;
    }
    fs::create_dir_all(path)
}

pub(crate) fn make_link(to: &Path, link: &Path) -> io::Result<()> {
    if fs::read_link(link).is_ok_and(|old| old == to) {
        return Ok(());
    }
    remove(link)?;
    family::link(to, link)
}

/// Leaves a folder with nothing in it, whatever was there.
pub(crate) fn make_empty(folder: &Path) -> Result<(), Error> {
    remove(folder).and_then(|()| fs::create_dir_all(folder)).at(folder)
}

/// Removes whatever is there, following no link.
// mutate: skip it deletes folders
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            // A test may have left a folder that cannot be read or written.
            family::set_mode(path, 0o700)?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
        Ok(_) => family::remove_file(path),
        Err(_) => Ok(()),
    }
}
