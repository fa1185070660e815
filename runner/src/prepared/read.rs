//! Lets a job start from a prepared build. The job keeps its own earlier verdicts, and cargo still
//! decides what is fresh.

use std::{
    fs::{self, File},
    io,
};

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::{family, files};

use super::{
    archive,
    stored::{Build, Index, RUNTIME},
};
use crate::job::Job;

/// Below the state folder. Nothing leaves it before every checksum has held.
const UNPACKED: &str = "unpacked";

/// Comes before the job's first build. One that is missing or does not fit is left, with a warning.
pub fn start_from(path: &Utf8Path, job: &Job) {
    let unpacked = job.session.state.join(UNPACKED);
    let taken =
        open(path, job).and_then(|(file, build)| put_in_place(job, &file, build, &unpacked));
    match taken {
        Ok(()) => tracing::debug!("the job {} starts from {path}", job.cache.name),
        Err(why) => job.session.warn_once(format!("{path} is not used, since {why}")),
    }
    let _ = files::remove(unpacked.as_ref());
}

fn open(path: &Utf8Path, job: &Job) -> io::Result<(File, Build)> {
    let refuse = |why: &str| io::Error::other(why);
    let file = File::open(path).map_err(|why| refuse(&format!("it cannot be opened: {why}")))?;
    let index = serde_json::from_slice::<Index>(&archive::index(&file)?);
    let build = index.map_err(|_| refuse("another release made it"))?.remove(&job.cache.name);
    let build = build.ok_or_else(|| refuse("it has no build for these options"))?;
    let is_its_own = |below: &Utf8PathBuf| below == RUNTIME || job.is_home_of_tree(below);
    match build.misfit(job) {
        Some(why) => Err(refuse(&why)),
        None if !build.folders.keys().all(is_its_own) => Err(refuse("it is damaged")),
        None => Ok((file, build)),
    }
}

fn put_in_place(job: &Job, file: &File, build: Build, unpacked: &Utf8Path) -> io::Result<()> {
    let (state, inputs) = (&job.session.state, &job.cache.inputs);
    files::remove(unpacked.as_ref())?;
    for (below, entries) in &build.folders {
        archive::unpack(file, entries, unpacked.join(below).as_ref())?;
    }
    // The job's own trees could otherwise pass for builds of the epoch that it takes over.
    if inputs.build_epoch() != build.inputs.build_epoch() {
        job.homes_of_trees().iter().try_for_each(|it| files::remove(state.join(it).as_ref()))?;
    }
    // What the builds have read is noted before there is a build to rely on.
    inputs.add_builds(build.inputs);
    inputs.keep().and_then(|()| job.cache.keep(&build.hints)).map_err(io::Error::other)?;
    for below in build.folders.keys() {
        let place = state.join(below);
        files::remove(place.as_ref())?;
        fs::create_dir_all(place.parent().unwrap_or(state))?;
        family::replace(unpacked.join(below).as_ref(), place.as_ref())?;
    }
    Ok(())
}
