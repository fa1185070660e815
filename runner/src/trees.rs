//! A job's trees: the user's workspace as builds and tests see it, with the sources replaced.

use std::{cell::LazyCell, fs};

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::{Layout, Observed, Time, Tree};

use crate::{
    cache::inputs::{Reader, Use},
    error::{At, Error},
    job::Job,
    shim::role::Role,
    snapshot::LOCK_FILE,
};

const HOMES: &str = "trees";
const TIME_ACCESSORS: [&str; 3] = [".modified()", ".mtime", "modification_time"];

impl Job<'_> {
    /// With `text_of` each source file in it.
    pub(crate) fn tree(
        &self,
        name: &str,
        is_shared: bool,
        mut text_of: impl FnMut(usize) -> String,
    ) -> Result<Tree, Error> {
        let (project, catalog, snapshot) =
            (self.version.project, self.version.catalog, &self.snapshot);
        let home = self.session.state.join(self.home_of_tree(name));
        let layout = Layout {
            root: project.root.clone(),
            output: project.cargo_target.clone(),
            home,
            is_shared,
            repository: snapshot.repository.clone(),
            top: snapshot.top.clone(),
            left_out: snapshot.left_out.clone(),
            linked: snapshot.linked.clone(),
        };
        // Cargo goes by times. Those of replaced files follow their contents, whatever the user's do.
        let read_by_builds = self.cache.inputs.read_by_builds();
        snapshot.hold(read_by_builds.iter().filter(|real| !self.cache.is_source(real)))?;
        let mut of_builds = snapshot.held();
        of_builds.retain(|(real, _)| read_by_builds.contains(real) || real.ends_with(LOCK_FILE));
        let sources = catalog.files.iter().enumerate();
        let sources = sources.map(|(at, file)| (file.path.clone(), text_of(at).into_bytes()));
        let tree = self.sandbox()?.tree(layout, sources.chain(of_builds).collect())?;
        self.add_held_files(&tree)?;

        // Cargo does not know all that a build script or a macro reads.
        let (note, epoch) =
            (tree.own_output.join(".mutate-epoch"), self.cache.inputs.build_epoch().to_string());
        if fs::read_to_string(&note).is_ok_and(|earlier| earlier != epoch) {
            catalog.files.iter().try_for_each(|file| tree.touch(&file.path))?;
        } else if tree.has_lost_files() {
            project.build_scripts().iter().try_for_each(|script| tree.touch(script))?;
        }
        crate::cargo::seed::take(&tree, &self.session.state, &self.settings)?;
        fs::write(&note, epoch).at(&note)?;
        Ok(tree)
    }

    /// Where a tree keeps its builds, below the state folder. A tree's name has no dash.
    pub(crate) fn home_of_tree(&self, name: &str) -> Utf8PathBuf {
        Utf8Path::new(HOMES).join(format!("{}-{name}", self.cache.name))
    }

    pub(crate) fn is_home_of_tree(&self, below: &Utf8Path) -> bool {
        let parts = below.file_name().and_then(|it| it.rsplit_once('-'));
        parts.is_some_and(|(_, name)| below == self.home_of_tree(name))
    }

    /// Those that exist.
    pub(crate) fn homes_of_trees(&self) -> Vec<Utf8PathBuf> {
        let entries =
            self.session.state.join(HOMES).read_dir_utf8().into_iter().flatten().flatten();
        let homes = entries.map(|entry| Utf8Path::new(HOMES).join(entry.file_name()));
        homes.filter(|below| self.is_home_of_tree(below)).collect()
    }

    pub(crate) fn plain_tree(&self, number: usize) -> Result<Tree, Error> {
        self.tree(&number.to_string(), false, |file| self.version.catalog.files[file].text.clone())
    }

    /// Keeps the files that have been read as they are, whatever the user does to them from now on.
    pub(crate) fn add_held_files(&self, tree: &Tree) -> Result<(), Error> {
        for (real, contents) in self.snapshot.held() {
            if !tree.is_replaced(&real) {
                tree.write(&real, contents, Time::AsItWas, None)?;
            }
        }
        Ok(())
    }

    /// The job's other trees then get the versions that cargo has chosen in this one.
    pub(crate) fn note_lock_file(&self, tree: &Tree) {
        if let Ok(contents) = fs::read(tree.stored_at(&tree.root.join(LOCK_FILE))) {
            self.snapshot.hold_lock_file(contents);
        }
    }

    /// Notes what a command with no mutant has read, so that no verdict outlives a change to it.
    pub(crate) fn note_reads(
        &self,
        reader: Reader,
        tree: &Tree,
        seen: &Observed,
    ) -> Result<(), Error> {
        let temporary = &self.sandbox()?.temporary().path;
        let is_of_git = |path: &&Utf8PathBuf| path.iter().any(|part| part == ".git");
        let read = seen.read.iter().map(|path| (path, Use::Read, true));
        // Cargo asks git only which files a package has.
        let compiled = seen.compiled.iter().filter(|path| !is_of_git(path));
        let compiled = compiled.map(|path| (path, Use::Read, reader == Reader::Test));
        let looked_at = seen.looked_at.iter().filter(|path| !is_of_git(path));
        let all = read.chain(compiled).chain(looked_at.map(|path| (path, Use::LookedAt, false)));
        // These are links to this program, whose version is in every key anyway.
        let shims = Role::ALL.map(|role| self.session.shim(role));
        let all = all.filter(|(path, ..)| !shims.contains(path));
        // Every fresh checkout has new times, so they count only where the code seems to use them.
        let asks_for_times = LazyCell::new(|| {
            let mut texts = self.version.catalog.files.iter().map(|file| &file.text);
            texts.any(|text| TIME_ACCESSORS.iter().any(|call| text.contains(call)))
        });
        let (mut inputs, mut opened) = (Vec::new(), Vec::new());
        for (path, how, is_as_text) in
            all.filter(|(path, how, _)| self.cache.inputs.is_new(reader, path, *how))
        {
            let Some(real) = tree.real_of(path) else {
                self.cache.inputs.scan_program(reader, &tree.stored_at(path), how);
                continue;
            };
            if how == Use::Read && self.snapshot.name_of(&real).is_some() && real.is_file() {
                opened.push(real.clone());
            }
            let is_of_the_project = self.snapshot.name_of(&real).is_some();
            if (reader, how) == (Reader::Test, Use::LookedAt)
                && is_of_the_project
                && real.is_file()
                && *asks_for_times
            {
                inputs.push((real, Use::Timed));
            } else if self.cache.is_source(&real) {
                if is_as_text {
                    inputs.push((real, how));
                }
            } else if self.snapshot.covers(&real) {
                self.cache.inputs.scan_script(reader, &real, how);
            } else if !real.starts_with(temporary) && !self.is_no_input(&real) {
                self.cache.inputs.scan_script(reader, &real, how);
                // The link may come to lead elsewhere.
                let is_in_the_copy = tree.is_copy() && path.starts_with(temporary);
                inputs.push((if is_in_the_copy { real } else { path.clone() }, how));
            }
        }
        let is_generated = |real: &&Utf8PathBuf| real.ends_with(LOCK_FILE);
        self.snapshot
            .hold(opened.iter().filter(|it| !self.cache.is_source(it) && !is_generated(it)))?;
        self.cache.inputs.add(reader, seen, inputs, opened);
        Ok(())
    }

    /// The lock file and the configuration stand for what is in cargo's home. One of git's objects
    /// never changes, and the file that names it is an input.
    fn is_no_input(&self, real: &Utf8Path) -> bool {
        let mut folders = self.version.toolchain.cargo_home.iter().chain([&self.session.state]);
        folders.any(|folder| real.starts_with(folder)) || real.as_str().contains(".git/objects")
    }
}
