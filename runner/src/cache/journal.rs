//! Verdicts as they come, each with its evidence. A later run takes those whose evidence holds,
//! whether this one finished or was killed.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::Write,
};

use camino::Utf8PathBuf;
use report::{Engine, Verdict};
use serde::{Deserialize, Serialize};

use super::{Digest, keys::with_files, seal, unseal, write_atomically};
use crate::{Error, context::Context, error::At};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub id: String,
    /// For the switch engine, `None` means that every test passed.
    pub verdict: Option<Verdict>,
    /// How many of the mutant's tests were needed, and the digest of those and what they enter.
    pub tests: (usize, Digest),
    /// The functions that only the mutant led them into.
    pub detours: Vec<Digest>,
}

pub(crate) struct Journal {
    earlier: HashMap<String, Entry>,
    file: File,
    path: Utf8PathBuf,
}

impl Journal {
    pub fn open(context: &Context, engine: Engine) -> Result<Journal, Error> {
        // Nothing shows which code a rebuilt mutant's tests ran.
        let (name, key) = match engine {
            Engine::Switch => ("switched", context.keys.frame),
            Engine::Rebuild => ("rebuilt", context.keys.whole),
        };
        let (path, heading) = (context.kept(name), seal(&with_files(key, &context.keys.outside())));
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
        let lines = text.strip_prefix(&heading).filter(|_| !context.job.settings.fresh);
        let entries = lines.unwrap_or_default().lines().filter_map(unseal::<Entry>);
        let earlier: HashMap<_, _> = entries.map(|entry| (entry.id.clone(), entry)).collect();
        let compact: String = earlier.values().map(seal).collect();
        write_atomically(&path, (heading + &compact).as_bytes())?;
        Ok(Journal { earlier, file: File::options().append(true).open(&path).at(&path)?, path })
    }

    pub fn earlier(&self, id: &str) -> Option<&Entry> {
        self.earlier.get(id)
    }

    pub fn add(&self, entry: &Entry) -> Result<(), Error> {
        (&self.file).write_all(seal(entry).as_bytes()).at(&self.path)
    }
}
