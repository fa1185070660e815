//! What one thread needs to run commands in the sandbox, one at a time.

use std::{fs, sync::OnceLock};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    error::{At, Error},
    os::{
        backend::{Backend, Namespaces, Servers},
        observed::Observed,
    },
    temporary::Temporary,
};

pub struct Slot {
    /// For files of the caller's.
    pub folder: Utf8PathBuf,
    /// For the run's temporary files. It is empty whenever a run begins.
    pub temporary: Utf8PathBuf,
    /// Empty, for what the sandbox keeps of a run's changes.
    pub(crate) changes: Utf8PathBuf,
    pub(crate) servers: Option<Box<dyn Servers>>,
    backend: &'static dyn Backend,
    namespaces: OnceLock<Box<dyn Namespaces>>,
}

impl Slot {
    pub(crate) fn new(within: &Temporary, backend: &'static dyn Backend) -> Result<Slot, Error> {
        let folder = within.new_folder()?;
        let (temporary, changes) = (folder.join("t"), folder.join("changes"));
        [&temporary, &changes].iter().try_for_each(|it| fs::create_dir(it).at(it))?;
        let (servers, namespaces) = (backend.servers().at("a pipe")?, OnceLock::new());
        Ok(Slot { folder, temporary, changes, servers, backend, namespaces })
    }

    /// How [`Observed`] names [`Self::temporary`].
    pub fn temporary_as_named(&self) -> Utf8PathBuf {
        common_name(&self.temporary)
    }

    /// The paths of its user namespace and of its network namespace.
    pub(crate) fn namespaces(&self) -> Result<(Utf8PathBuf, Utf8PathBuf), Error> {
        if let Some(made) = self.namespaces.get() {
            return Ok(made.paths());
        }
        let made = self.backend.namespaces().at("the sandbox's namespaces")?;
        Ok(self.namespaces.get_or_init(|| made).paths())
    }
}

/// Gives the temporary folders of all slots one name, so that what their runs did can be compared.
pub(crate) fn name_alike(seen: &mut Observed, temporary: &Utf8Path) {
    seen.rename(temporary, &common_name(temporary));
}

fn common_name(temporary: &Utf8Path) -> Utf8PathBuf {
    temporary.ancestors().nth(2).unwrap_or(temporary).join("t")
}
